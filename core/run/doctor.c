#include "run/doctor.h"

#include "base/dir.h"
#include "base/environ.h"
#include "client/costs.h"
#include "run/health.h"
#include "spec/torch_build.h"
#include "spec/workload.h"
#include "stages/launcher_setup.h"
#include "stages/prepare.h"
#include "toolchain/ccache.h"
#include "toolchain/gpus.h"
#include "toolchain/packages.h"
#include "wheel/version.h"

struct doctor {
	struct arena *a;
	struct error *err;
	struct work *work;
	const struct cell *cell;
	const struct build_spec *spec;
};

/* Each check gives its detail, or NULL with the error set. An empty detail means that it does not apply. */
typedef const char *check_fn(const struct doctor *d);

static const char *check_python(const struct doctor *d)
{
	const struct python_env *python = &d->work->toolchain.python;

	if (!d->spec->is_compiled || file_exists(path_join(d->a, python->include, "Python.h")))
		return arena_printf(d->a, "%s (%s)", python->version, python->executable);
	error_put(d->err, STATUS_FAILED, "%s has no Python.h; install python%s-dev", python->executable,
		  d->cell->target.python);
	return NULL;
}

static const char *check_cuda(const struct doctor *d)
{
	const struct cuda *cuda = &d->work->toolchain.cuda;

	if (!cuda->home)
		return "";
	return arena_printf(d->a, "nvcc %s (%s)%s", cuda->version, cuda->home,
			    version_meets(d->a, cuda->version, d->cell->target.cuda) == 1
				    ? ""
				    : ", of the cell's major version but another minor");
}

static const char *check_host_compiler(const struct doctor *d)
{
	const struct host_compiler *host = &d->work->toolchain.host;

	return host->cxx ? arena_printf(d->a, "%s %s (%s)", host->is_gcc ? "gcc" : "clang", host->version, host->cxx)
			 : "";
}

static const char *check_archs(const struct doctor *d)
{
	if (!d->work->toolchain.cuda.home)
		return "";
	return cuda_check_archs(d->a, &d->work->toolchain.cuda, &d->cell->target.archs, d->err) < 0
		       ? NULL
		       : archs_format(d->a, &d->cell->target.archs);
}

static const char *resolve(const struct doctor *d, const struct strings *all)
{
	const struct build_spec *spec = d->spec;
	struct strings others = { 0 };

	for (size_t i = 0; i < all->n; i++) /* Our own wheels may not be built yet. */
		STRINGS_ADD(d->a, &others, own_wheels_find(d->a, d->work->own_wheels, all->v[i]) ? NULL : all->v[i]);

	struct package_request request = work_target_packages(d->work, spec, &others);
	const char *asked = text_without_credentials(d->a, strings_join(d->a, &request.requirements, ", "));
	struct strings resolved;

	if (packages_resolve(d->a, &request, &resolved, d->err) < 0) {
		error_prefix(d->err, "Python %s can't install %s", spec->target.python, asked);
		return NULL;
	}
	return spec->is_compiled && torch_build_check_resolved(d->a, &spec->target, &resolved, d->err) < 0 ? NULL
													   : asked;
}

static const char *check_requirements(const struct doctor *d)
{
	return resolve(d, &d->cell->recipe->requirements);
}

static const char *check_added_dependencies(const struct doctor *d)
{
	const struct strings *added = &d->cell->recipe->dependencies.add;
	struct strings wanted = { 0 };

	for (size_t i = 0; i < added->n; i++)
		if (!strings_has(&d->cell->recipe->smoke.without, name_of_requirement(d->a, added->v[i])))
			strings_push(d->a, &wanted, added->v[i]);
	return wanted.n ? resolve(d, &wanted) : "";
}

static const char *check_headers(const struct doctor *d)
{
	const struct strings *headers = &d->cell->recipe->headers;
	struct strings dirs = { 0 };

	if (!d->work->toolchain.host.cxx)
		return "";
	if (d->work->toolchain.cuda.home)
		STRINGS_ADD(d->a, &dirs, path_join(d->a, d->work->toolchain.cuda.home, "include"),
			    path_join(d->a, d->work->toolchain.cuda.home, "include/cccl"));
	for (size_t i = 0; i < headers->n; i++) {
		if (!host_has_header(d->a, &d->work->toolchain.host, &dirs, headers->v[i])) {
			error_put(d->err, STATUS_FAILED,
				  "%s is missing; install the development package that has it, or add its folder to "
				  "CPATH",
				  headers->v[i]);
			return NULL;
		}
	}
	return strings_join(d->a, headers, ", ");
}

static const char *check_variables(const struct doctor *d)
{
	return d->spec->is_compiled && launcher_check_variables(d->work, d->spec) < 0 ? NULL : "";
}

static const char *check_git(const struct doctor *d)
{
	const char *use = d->cell->recipe->source.kind == SOURCE_GIT ? "fetching the source"
			  : d->cell->recipe->patch_count	     ? "applying patches"
								     : NULL;
	const char *git = use ? path_find_program(d->a, "git") : "";

	if (!git)
		error_put(d->err, STATUS_FAILED, "%s takes the git program; install it", use);
	return git;
}

static const char *check_disk(const struct doctor *d)
{
	uint64_t available = dir_free_space(d->a, d->work->dir), needed = d->cell->recipe->disk;

	if (available >= needed)
		return arena_printf(d->a, "%s free", text_bytes(d->a, available));
	error_put(d->err, STATUS_FAILED,
		  "the build needs %s, and %s are free at %s; make room, or set CUWHEEL_HOME to a larger disk",
		  text_bytes(d->a, needed), text_bytes(d->a, available), path_dir(d->a, d->work->dir));
	return NULL;
}

static const char *check_machine(const struct doctor *d)
{
	struct strings warnings = health_warnings(d->work);

	if (health_check(d->work, d->err) < 0)
		return NULL;
	if (warnings.n)
		checks_add_lines(&d->work->checks, "machine", CHECK_WARNING, &warnings);
	return "";
}

static const char *check_output(const struct doctor *d)
{
	if (dir_is_writable(d->a, d->work->settings->out))
		return d->work->settings->out;
	error_put(d->err, STATUS_INPUT, "%s is not a folder that can be written to; pass another --out",
		  d->work->settings->out);
	return NULL;
}

/* The image is part of the key, so a wheel from elsewhere would pass for one that was built in it. */
static const char *check_image(const struct doctor *d)
{
	const char *image = d->spec->is_compiled ? d->cell->image : NULL;

	if (!image || text_equal(environ_value("CUWHEEL_IMAGE"), image))
		return image ? image : "";
	error_put(d->err, STATUS_INPUT,
		  "this cell is to be built in the image %s; run cuwheel there with CUWHEEL_IMAGE set to that name, or "
		  "pass --no-config",
		  image);
	return NULL;
}

static const char *check_jobs(const struct doctor *d)
{
	struct limits limits = d->work->settings->share.limits[SCOPE_RUN];

	return arena_printf(d->a, "up to %ld at once, within %s", limits.cores, text_bytes(d->a, limits.memory));
}

static void predict(const struct doctor *d)
{
	struct arena *a = d->a;
	struct limits limits = d->work->settings->share.limits[SCOPE_RUN];
	struct costs costs = costs_load(a, &d->cell->recipe->costs);
	struct forecast forecast = workload_forecast(d->cell);
	bool is_for_others = d->cell->recipe->estimates_lag && !costs.is_complete;

	if (forecast.files == 0)
		checks_add(&d->work->checks, "forecast", CHECK_SKIPPED,
			   "the recipe has no estimates, and has not been built here");
	else
		checks_add(&d->work->checks, "forecast", CHECK_PASS,
			   "%ld files take about %s from an empty cache; the largest needs %s%s%s", forecast.files,
			   text_duration(a, forecast_seconds(&forecast, limits)), text_bytes(a, forecast.memory),
			   forecast.memory > limits.memory ? ", which is over the budget" : "",
			   is_for_others ? ". That is by estimates that were made for other options" : "");
}

int doctor_examine(struct work *work, const struct cell *cell, const struct build_spec *spec)
{
	const struct doctor *d = &(struct doctor){ work->a, work->err, work, cell, spec };
	static const struct {
		const char *name;
		check_fn *run;
	} checks[] = {
		{ "image", check_image },     { "python", check_python },
		{ "cuda", check_cuda },	      { "host-compiler", check_host_compiler },
		{ "archs", check_archs },     { "requirements", check_requirements },
		{ "headers", check_headers }, { "variables", check_variables },
		{ "git", check_git },	      { "disk", check_disk },
		{ "output", check_output },   { "jobs", check_jobs },
		{ "machine", check_machine },
	};
	enum status worst = STATUS_OK;

	for (size_t i = 0; i < COUNT_OF(checks); i++) {
		const char *detail = checks[i].run(d);

		if (!detail || *detail)
			checks_add(&d->work->checks, checks[i].name, detail ? CHECK_PASS : CHECK_FAIL, "%s",
				   detail ? detail : d->err->text);
		if (!detail && d->err->status > worst)
			worst = d->err->status;
	}

	const char *driver = gpus_driver_problem(d->a, cell->target.cuda);

	if (driver)
		checks_add(&work->checks, "driver", CHECK_WARNING, "%s. The wheel can be built here, but not run",
			   driver);
	if (d->work->toolchain.host.cxx) {
		const char *ccache = ccache_find(d->a);

		checks_add(&d->work->checks, "ccache", ccache ? CHECK_PASS : CHECK_SKIPPED, "%s",
			   ccache ? ccache
				  : "ccache 4.7 or newer is not installed, so every file is compiled every time");
		predict(d);
	}

	int rc = checks_require(d->a, &d->work->checks, d->err);

	d->err->status = worst;
	return rc;
}

int doctor_prepare(struct work *work, const struct cell *cell, struct build_spec *spec)
{
	const struct doctor *d = &(struct doctor){ work->a, work->err, work, cell, spec };
	size_t known = spec->compile.requirements.n;

	if (!spec->is_compiled)
		return 0;
	if (prepare_source(work, cell, spec) < 0 || prepare_requirements(work, spec) < 0 ||
	    (spec->compile.requirements.n > known && !resolve(d, &spec->compile.requirements)) ||
	    !check_added_dependencies(d) || prepare_variables(work, spec, NULL) < 0) {
		checks_add(&work->checks, "prepare", CHECK_FAIL, "%s", work->err->text);
		return -1;
	}
	checks_add(&work->checks, "prepare", CHECK_PASS,
		   "the patches, the edits and the plugin accept this cell, and its requirements can be met");
	checks_add(&work->checks, "metadata", CHECK_SKIPPED,
		   "upstream's build has not been asked for it; --link installs the build environment, and asks");
	return 0;
}
