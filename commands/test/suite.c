#include "test/suite.h"

#include "base/dir.h"
#include "base/environ.h"
#include "run/test_setup.h"
#include "spec/verdict.h"
#include "stages/finish.h"
#include "stages/prepare.h"
#include "stages/smoke_tests.h"
#include "test/results.h"
#include "wheel/version.h"

struct tester {
	struct work *work;
	const struct cell *cell;
	const struct test_settings *settings;
	struct smoke smoke;
	struct results_writer results;
	struct strings failures;

	/* These belong to the environment and the Python that are being tested. */
	const struct test_environment *environment;
	const char *python;
	struct strings unmet; /* These suites ran, or should have, and did not pass. */
};

static int begin(struct tester *t, const struct suite *suite)
{
	return work_step(t->work, suite->name) < 0 ? -1
						   : results_begin(&t->results, t->environment->name, t->python, suite);
}

static int conclude(struct tester *t, enum check_result result, const char *detail)
{
	struct arena *a = t->work->a;
	const char *suite = results_latest(&t->results)->name;

	if (result != CHECK_PASS)
		strings_push(a, &t->unmet, suite);
	if (result == CHECK_FAIL)
		strings_printf(a, &t->failures, "%s in %s on Python %s: %s", suite, t->environment->name, t->python,
			       detail);
	return results_end(&t->results, result, arena_strdup(a, detail));
}

/* The environment's own requirements take the place of others on those packages. */
static int install(struct tester *t)
{
	struct work *work = t->work;
	struct arena *a = work->a;
	const struct test_environment *environment = t->environment;
	struct strings usual = { 0 }, replaced = { 0 };
	struct package_request request;

	if (python_env_provide(a, t->python, &work->toolchain.python, work->err) < 0 ||
	    smoke_dependencies(work, t->smoke.spec, t->smoke.wheel->metadata, &request) < 0)
		return -1;
	strings_extend(a, &usual, &t->cell->recipe->tests.requirements);
	strings_extend(a, &usual, &request.requirements);
	request.requirements = (struct strings){ 0 };
	strings_extend(a, &request.requirements, &environment->requirements);
	for (size_t i = 0; i < environment->requirements.n; i++)
		strings_push(a, &replaced, name_of_requirement(a, environment->requirements.v[i]));
	for (size_t i = 0; i < usual.n; i++)
		if (!strings_has(&replaced, name_of_requirement(a, usual.v[i])))
			strings_push(a, &request.requirements, usual.v[i]);
	request.indexes.wants_newest = environment->wants_newest;
	if (environment->index)
		request.indexes.first =
			text_trim(a, arena_printf(a, "%s %s", target_index(a, &t->cell->target, environment->index),
						  request.indexes.first ? request.indexes.first : ""));
	return smoke_create_environment(t->work, &request, &t->smoke.env) < 0 ? -1 : smoke_install(&t->smoke);
}

/* The checks that need no GPU stand for the suite, and any that was skipped is named. */
static int run_smoke(struct tester *t, bool *is_installed)
{
	struct work *work = t->work;
	struct arena *a = work->a;

	if (begin(t, &(struct suite){ .name = SUITE_SMOKE }) < 0)
		return -1;

	size_t start = file_size(WORK_LOG);

	*is_installed = install(t) == 0;

	bool has_failed = !*is_installed || smoke_run(&t->smoke, &t->smoke.spec->record.loaded_alone) < 0;
	struct strings passed = checks_with(a, &work->checks, CHECK_PASS),
		       skipped = checks_with(a, &work->checks, CHECK_SKIPPED);
	const char *detail = has_failed ? arena_strdup(a, work->err->text)
					: arena_printf(a, "installed; %zu passed%s%s", passed.n,
						       skipped.n ? "; skipped " : "", strings_join(a, &skipped, "; "));

	work->checks = (struct checks){ .a = a };
	if (file_write_text(results_latest(&t->results)->log,
			    arena_printf(a, "%s%s\n", work_log_since(work, start), detail), work->err) < 0)
		return -1;
	return conclude(t, has_failed ? CHECK_FAIL : skipped.n && !passed.n ? CHECK_SKIPPED : CHECK_PASS, detail);
}

static const char *reason_to_skip(struct tester *t, const struct suite *suite)
{
	const char *reason = NULL;

	if (suite->needs_gpu && target_is_cpu(&t->cell->target))
		return "it needs a GPU, and this is the CPU variant";
	if (suite->needs_gpu)
		reason = gpus_choose(t->work->a, &t->smoke.spec->target).problem;
	for (size_t i = 0; !reason && i < suite->after.n; i++)
		if (strings_has(&t->unmet, suite->after.v[i]))
			reason = arena_printf(t->work->a, "it follows %s, which did not pass", suite->after.v[i]);
	t->smoke.skipped_gpu_test = t->smoke.skipped_gpu_test || (suite->needs_gpu && reason);
	return reason;
}

/* Unlike a smoke test, a suite may use the machine's profilers and compilers. */
static struct strings variables_for(const struct tester *t, const struct suite *suite)
{
	struct arena *a = t->work->a;
	struct gpu_choice gpus = gpus_choose(a, &t->smoke.spec->target);
	struct strings env = smoke_variables(&t->smoke, &gpus),
		       own = test_setup_variables(a, t->cell, t->environment, suite);

	environ_inherit(a, &env, "PATH CUDA_HOME");
	environ_prepend(a, &env, "PATH", path_join(a, t->smoke.env.dir, "bin"));
	environ_update(a, &env, &own);
	return env;
}

static int run_suite(struct tester *t, const struct suite *suite)
{
	struct arena *a = t->work->a;
	const char *reason = reason_to_skip(t, suite);
	struct strings env = variables_for(t, suite);
	struct process process = { .argv = suite->command,
				   .env = &env,
				   .dir = t->results.folder,
				   .log = results_latest(&t->results)->log,
				   .deadline = suite->timeout ? process_clock() + suite->seconds : 0 };

	if (reason)
		return conclude(t, CHECK_SKIPPED, reason);
	process_log(a, &process);

	int status = process_status(a, &process, t->work->err);

	if (status == SMOKE_EXIT_SKIPPED && suite->needs_gpu)
		t->smoke.skipped_gpu_test = true;
	if (status == 0 || status == SMOKE_EXIT_SKIPPED)
		return conclude(t, status ? CHECK_SKIPPED : CHECK_PASS, arena_printf(a, "status %d", status));
	if (suite->timeout && process_clock() >= process.deadline)
		return conclude(t, CHECK_FAIL, arena_printf(a, "it took over %s", suite->timeout));
	return conclude(t, CHECK_FAIL, status < 0 ? t->work->err->text : arena_printf(a, "status %d", status));
}

/* The named suites bring in those that they follow, which all come earlier. */
static struct strings wanted_suites(const struct tester *t)
{
	const struct recipe_tests *tests = &t->cell->recipe->tests;
	struct strings all = suites_names(t->work->a, tests), wanted = { 0 };

	strings_extend(t->work->a, &wanted, t->settings->suites.n ? &t->settings->suites : &all);
	for (size_t i = tests->suite_count; i-- > 0;)
		if (strings_has(&wanted, tests->suites[i].name))
			strings_extend(t->work->a, &wanted, &tests->suites[i].after);
	return wanted;
}

static int test_in(struct tester *t, const struct test_environment *environment, const char *python)
{
	const struct recipe_tests *tests = &t->cell->recipe->tests;
	struct strings wanted = wanted_suites(t);
	struct cell cell = *t->cell;
	bool is_installed;

	t->environment = environment;
	t->python = cell.target.python = python;
	t->unmet = (struct strings){ 0 };
	if (test_setup_folder(t->work, tests, t->results.folder) < 0 || run_smoke(t, &is_installed) < 0)
		return -1;
	for (size_t i = 0; i < tests->suite_count; i++) {
		const struct suite *suite = &tests->suites[i];

		if (!strings_has(&wanted, suite->name) || !suites_runs_in(suite, environment->name) ||
		    !cell_matches(t->work->a, &cell, &suite->when))
			continue;
		if (begin(t, suite) < 0 ||
		    (is_installed ? run_suite(t, suite) : conclude(t, CHECK_SKIPPED, "the wheel was not installed")) <
			    0)
			return -1;
	}
	return 0;
}

static struct strings pythons_of(const struct tester *t)
{
	const struct strings *others = &t->settings->pythons;
	const char *abi3 = t->cell->recipe->abi3 ? t->cell->target.python : NULL;
	struct strings pythons = strings_of(t->work->a, t->cell->target.python);

	for (size_t i = 0; abi3 && i < others->n; i++)
		if (version_compare(others->v[i], abi3) > 0)
			strings_push(t->work->a, &pythons, others->v[i]);
	strings_sort_as_versions(&pythons);
	return pythons;
}

/* The toolkit is looked for only to hide it, unless its stub has to stand in for the driver. */
static int find_toolkit(struct work *work, const struct cell *cell)
{
	struct toolchain_request wanted = { &cell->target, cell->toolchain, .pins = cell_pins(work->a, cell) };
	struct cuda *cuda = &work->toolchain.cuda;

	if (cell->recipe->smoke.needs_driver_stub && target_uses_cuda(&cell->target) && gpus_all(work->a).n == 0)
		return cuda_find(work->a, &wanted, &(struct strings){ 0 }, cuda, work->err);
	if (!cuda_find_default(work->a, cuda))
		*cuda = (struct cuda){ 0 };
	return 0;
}

/* Each run of a test kit counts as one suite. Gives 1 if one of them has run all tests that need a GPU. */
static int heed_kits(struct tester *t)
{
	struct work *work = t->work;
	static const struct test_environment kit_environment = { .name = "kit" };
	struct arena *a = work->a;
	struct verdict verdict;
	bool has_gpu_run = false;

	if (verdict_load(a, t->smoke.wheel->path, &verdict, work->err) < 0 ||
	    (verdict.runs.n == 0 && target_require(&t->cell->target, &work->machine, work->err) < 0))
		return -1;
	t->environment = &kit_environment;
	for (size_t i = 0; i < verdict.runs.n; i++) {
		const struct verdict_run *run = &verdict.runs.v[i];
		struct strings skipped = checks_with(a, &run->checks, CHECK_SKIPPED);
		size_t passed = checks_with(a, &run->checks, CHECK_PASS).n;
		bool has_failed = verdict_require(a, run, work->err) < 0;
		const char *detail =
			has_failed ? arena_strdup(a, work->err->text)
				   : arena_printf(a, "%zu passed on %s%s%s", passed,
						  run->gpu ? run->gpu : "a machine without a GPU",
						  skipped.n ? "; skipped " : "", strings_join(a, &skipped, "; "));

		t->python = t->cell->target.python;
		if (begin(t, &(struct suite){ .name = arena_printf(a, "run-%zu", i + 1) }) < 0 ||
		    file_write_text(results_latest(&t->results)->log, detail, work->err) < 0 ||
		    conclude(t,
			     has_failed ? CHECK_FAIL
			     : passed	? CHECK_PASS
					: CHECK_SKIPPED,
			     detail) < 0)
			return -1;
		has_gpu_run = has_gpu_run || !run->skipped_gpu_test;
	}
	return has_gpu_run;
}

static int test_here(struct tester *t)
{
	const struct recipe_tests *tests = &t->cell->recipe->tests;
	const struct strings *chosen = &t->settings->environments;
	struct strings pythons = pythons_of(t);

	if (work_make_home(t->work) < 0 ||
	    (tests->from_source.n && t->smoke.spec->is_compiled &&
	     prepare_source(t->work, t->cell, t->smoke.spec) < 0) ||
	    find_toolkit(t->work, t->cell) < 0)
		return -1;
	t->smoke.spec->target.archs = finish_served_archs(t->work->a, t->smoke.spec, t->smoke.wheel->path);
	for (size_t i = 0; i < tests->environment_count * pythons.n; i++) {
		const struct test_environment *environment = &tests->environments[i / pythons.n];

		if ((chosen->n == 0 || strings_has(chosen, environment->name)) &&
		    test_in(t, environment, pythons.v[i % pythons.n]) < 0)
			return -1;
	}
	return 0;
}

int suite_run_all(struct work *work, const struct cell *cell, struct build_spec *spec, const struct wheel *wheel,
		  const struct test_settings *settings)
{
	struct arena *a = work->a;
	struct tester t = {
		.work = work,
		.cell = cell,
		.settings = settings,
		.smoke = { .work = work, .spec = spec, .wheel = wheel },
		.results = { .a = a,
			     .err = work->err,
			     .dir = results_folder(a, settings->results, cell),
			     .work = work->dir,
			     .folder = work_path(work, "suites") },
	};
	bool runs_here = target_runs_on(&cell->target, &work->machine);
	int has_gpu_run = heed_kits(&t);

	if (has_gpu_run < 0 || (runs_here && test_here(&t) < 0))
		return -1;
	if (t.failures.n)
		return error_set(work->err, "%s", strings_join(a, &t.failures, "\n"));
	if (has_gpu_run || (runs_here && !t.smoke.skipped_gpu_test) || !settings->requires_gpu)
		return 0;

	const char *problem = gpus_choose(a, &spec->target).problem;

	return error_input(work->err, "--require-gpu: %s",
			   problem ? problem : "a test that needs the GPU skipped itself, or follows one that did");
}
