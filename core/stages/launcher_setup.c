#include "stages/launcher_setup.h"

#include "base/dir.h"
#include "base/environ.h"
#include "base/hash.h"
#include "base/regex.h"
#include "base/secret.h"
#include "known/known.h"
#include "os/process.h"
#include "os/state.h"
#include "stages/porting.h"

#include "client/costs.h"
#include "client/objects.h"
#include "client/queue.h"
#include "net/tools.h"
#include "spec/shared_ptx.h"
#include "toolchain/ccache.h"
#include "wheel/version.h"

/* The launcher from cuwheel's own wheel looks for its libraries in this folder beside it. */
#define OWN_LIBRARIES "cuwheel.libs"

static int link_in(struct arena *a, const char *dir, const char *name, const char *target, struct error *err)
{
	return file_symlink(target, path_join(a, dir, name), err);
}

static int link_all_but(struct arena *a, const char *from, const char *to, const char *except, struct error *err)
{
	struct strings names = dir_names(a, from);

	for (size_t i = 0; i < names.n; i++)
		if (!text_among(names.v[i], except) &&
		    link_in(a, to, names.v[i], path_join(a, from, names.v[i]), err) < 0)
			return -1;
	return 0;
}

/* The launcher is copied and not linked, since some builds resolve the compiler's path before they run it. */
static int put_launcher(struct arena *a, const char *dir, const char *name, struct error *err)
{
	const char *path = path_join(a, dir, name), *libraries = state_resource(a, "lib/cuwheel/" OWN_LIBRARIES);

	if (file_exists(libraries) && link_in(a, dir, OWN_LIBRARIES, libraries, err) < 0)
		return -1;
	return file_exists(path) ? 0 : file_copy(state_resource(a, "lib/cuwheel/launcher"), path, err);
}

static int link_programs(struct arena *a, const struct upstream_build *build, struct error *err)
{
	struct strings names = strings_split(a, LAUNCHER_HOST_NAMES " " LAUNCHER_PREFIX, " ");
	const char *bin = work_path(build->work, "bin"), *home = build->work->toolchain.cuda.home;
	const char *cuda = work_path(build->work, "cuda"), *cuda_bin = path_join(a, cuda, "bin");
	struct tools tools;

	for (size_t i = 0; i < names.n; i++)
		if (put_launcher(a, bin, names.v[i], err) < 0)
			return -1;
	if (tools_ensure(a, &tools, err) < 0 || link_in(a, bin, "ninja", tools.ninja, err) < 0 ||
	    put_launcher(a, work_path(build->work, "miss"), LAUNCHER_MISS, err) < 0)
		return -1;
	if (home && (link_all_but(a, home, cuda, "bin", err) < 0 ||
		     link_all_but(a, path_join(a, home, "bin"), cuda_bin, "nvcc " LAUNCHER_HOST_NAMES, err) < 0 ||
		     put_launcher(a, cuda_bin, "nvcc", err) < 0))
		return -1;

	const char *target = home ? cuda_target_folder(a, &build->work->toolchain.cuda) : NULL;

	if (!target)
		return 0;
	return link_in(a, cuda, "include", path_join(a, target, "include"), err) < 0
		       ? -1
		       : link_in(a, cuda, "lib64", path_join(a, target, "lib"), err);
}

static int link_aliases(struct arena *a, const struct upstream_build *build, struct launcher_settings *settings,
			struct error *err)
{
	const struct toolchain *toolchain = &build->work->toolchain;
	/* A folder comes before any that may hold it. */
	const char *const aliases[][2] = {
		{ "site", build->env.linked.site },
		{ "env", build->env.python.dir },
		{ "python", toolchain->cross.include ? toolchain->cross.include : build->env.python.include },
		{ LAUNCHER_STAND_INS, state_resource(a, "share/cuwheel/torch") },
		{ "toolkit", toolchain->cuda.home },
		{ "host", toolchain->host.binutils ? path_dir(a, path_dir(a, toolchain->host.cxx)) : NULL },
	};

	/* The user's own torch lies behind a link. */
	if (build->env.python.torch_dir && dir_link_target(a, build->env.python.torch_dir))
		STRINGS_ADD(a, &settings->aliases, path_real(a, build->env.python.torch_dir),
			    work_path(build->work, "site/torch"));
	for (size_t i = 0; i < COUNT_OF(aliases); i++) {
		const char *dir = aliases[i][1], *real = dir ? path_real(a, dir) : NULL,
			   *link = work_path(build->work, aliases[i][0]);

		if (!real)
			continue;
		if (file_symlink(real, link, err) < 0)
			return -1;
		if (!text_equal(real, "/usr")) /* System folders keep their place in the search order. */
			STRINGS_ADD(a, &settings->aliases, dir, link, real, link);
	}
	return 0;
}

static void choose_nvcc_flags(struct arena *a, const struct upstream_build *build, struct launcher_settings *settings)
{
	const struct cuda *cuda = &build->work->toolchain.cuda;

	settings->nvcc = work_path(build->work, "toolkit/bin/nvcc");
	settings->shared_ptx = shared_ptx_lists(a, &build->spec->plugin, &build->spec->record, cuda->version);
	settings->has_random_seed = cuda->has_random_seed;
	if (build->spec->device_code != DEVICE_CODE_PER_FILE && build->archs.n)
		settings->archs = archs_format(a, &build->archs);
	/* Every driver for CUDA 13 reads the stronger compression; early ones for CUDA 12 do not. */
	if (build->spec->compile.options.compress)
		strings_push(a, &settings->nvcc_flags,
			     version_compare(cuda->version, "13") >= 0 ? "--compress-mode=size"
								       : "-Xfatbin=-compress-all");
	settings->donor = build->work->donor;
	if (settings->nvcc_flags.n)
		settings->donor.compression = text_replace(a, settings->nvcc_flags.v[0], "-Xfatbin=", "");
}

static const char *value_of(const struct strings *env, const char *name)
{
	return environ_get(env, name) ? environ_get(env, name) : "";
}

static const char *cache_salt(struct arena *a, const char *compilers, const struct strings *env)
{
	struct strings variables = strings_split(a, LAUNCHER_HIDDEN_FLAGS " SOURCE_DATE_EPOCH", " ");
	struct hash *salt = hash_start(a);

	for (size_t i = 0; i < variables.n; i++)
		hash_add_text(salt, value_of(env, variables.v[i]));
	hash_add_text(salt, compilers);
	return hash_finish(a, salt);
}

/* GNU ld can write a depfile since binutils 2.35. */
static bool linker_writes_depfile(struct arena *a, const struct host_compiler *host, const struct strings *env)
{
	struct process process = { .env = env };

	STRINGS_ADD(a, &process.argv, host->cxx, "-Xlinker", "--help");
	return regex_find(a, "--dependency-file", process_answer(a, process));
}

void launcher_heed_spec(struct arena *a, const struct build_spec *spec, struct launcher_settings *settings)
{
	const struct compile_spec *compile = &spec->compile;
	const char *all = strings_join(a, &compile->variables, "\n");

	settings->torch_standard = spec->target.torch ? known_torch(spec->target.torch)->cxx : 0;
	settings->tegras = known.tegras;
	/* Flags in the user's own variables count as asked for, unlike those that upstream or Python hard-code. */
	settings->keep_lineinfo = compile->options.lineinfo ||
				  regex_find(a, "^\\w*FLAGS=(?:.*\\s)?(?:-lineinfo|--generate-line-info)\\b", all);
	settings->keep_debug =
		compile->options.debug || regex_find(a, "^\\w*FLAGS=(?:.*\\s)?-g(?:gdb)?[1-3]?(?:\\s|$)", all);
	settings->allows_fewer_features = strings_has(&spec->finish.skipped_checks, LAUNCHER_FEATURES_CHECK);
	settings->allows_native = strings_has(&spec->finish.skipped_checks, LAUNCHER_PORTABLE_CHECK) ||
				  regex_find(a, "^\\w*FLAGS=.*-m(?:arch|cpu)=native", all);
}

int launcher_check_variables(struct work *work, const struct build_spec *spec)
{
	const char *remote = environ_value("CCACHE_REMOTE_STORAGE");

	if (regex_find(work->a, "^NVCC_\\w+_FLAGS=.*(?:-ccbin|--compiler-bindir)",
		       strings_join(work->a, &spec->compile.variables, "\n")))
		return error_input(work->err,
				   "choose the host compiler with the variable CXX, not with -ccbin in nvcc's flags");
	if (remote && (strstr(remote, "bearer-token") || secret_in_text(work->a, remote)))
		return error_input(work->err,
				   "CCACHE_REMOTE_STORAGE holds credentials, which would reach upstream's build; set "
				   "remote_storage in %s/ccache.conf instead",
				   work->settings->compile_cache);
	return 0;
}

static void set_variables(struct arena *a, const struct upstream_build *build, struct strings *env)
{
	/* Build systems paste these into shell commands, so an awkward path is left to PATH. */
	bool is_plain = text_only(build->work->dir, LETTERS DIGITS "/._-");
	const char *bin = is_plain ? work_path(build->work, "bin") : "", *cuda = work_path(build->work, "cuda");
	const char *launcher = path_join(a, bin, LAUNCHER_PREFIX),
		   *jobs = arena_printf(a, "%ld", work_jobs(build->work, &build->spec->target));
	const char *const always[][2] = {
		{ "CC", path_join(a, bin, "gcc") },	      { "CXX", path_join(a, bin, "g++") },
		{ "CMAKE_C_COMPILER_LAUNCHER", launcher },    { "CMAKE_CXX_COMPILER_LAUNCHER", launcher },
		{ "CMAKE_CUDA_COMPILER_LAUNCHER", launcher }, { "MAX_JOBS", jobs },
		{ "CMAKE_BUILD_PARALLEL_LEVEL", jobs },
	};

	for (size_t i = 0; i < COUNT_OF(always); i++)
		environ_set(a, env, always[i][0], always[i][1]);
	if (build->work->toolchain.cuda.home) {
		environ_prepend(a, env, "PATH", path_join(a, cuda, "bin"));
		environ_set(a, env, "CUDA_HOME", cuda);
		environ_set(a, env, "CUDA_PATH", cuda);
		/* The stubs serve -lcuda on a machine without a driver. The linker looks here last. */
		environ_set(a, env, "LIBRARY_PATH",
			    arena_printf(a, "%s%s%s/lib64/stubs", value_of(env, "LIBRARY_PATH"),
					 *value_of(env, "LIBRARY_PATH") ? ":" : "", cuda));
		/* conda's torch names no toolkit's headers, and counts on the flags of activation, which are dropped.
		 */
		if (environ_value("CONDA_PREFIX") ||
		    file_exists(path_join(a, path_dir(a, build->env.python.executable), "../conda-meta"))) {
			environ_prepend(a, env, "C_INCLUDE_PATH", path_join(a, cuda, "include"));
			environ_prepend(a, env, "CPLUS_INCLUDE_PATH", path_join(a, cuda, "include"));
		}
		environ_set(a, env, "CUDACXX", path_join(a, cuda, "bin/nvcc"));
		/* CMake links a target of CUDA files alone with this one. */
		environ_set(a, env, "CUDAHOSTCXX", path_join(a, bin, "g++"));
		environ_set(a, env, "PYTORCH_NVCC", is_plain ? path_join(a, cuda, "bin/nvcc") : "nvcc");
	}
	if (build->work->toolchain.host.binutils)
		environ_prepend(a, env, "PATH", build->work->toolchain.host.binutils);
	environ_prepend(a, env, "PATH", path_join(a, build->env.python.dir, "bin"));
	environ_prepend(a, env, "PATH", work_path(build->work, "bin"));
}

/* A pinned compiler lies elsewhere on each machine, so it is run through the work folder's link. */
static const char *host_path(struct arena *a, const struct upstream_build *build, const char *compiler)
{
	return build->work->toolchain.host.binutils
		       ? arena_printf(a, "%s/host/bin/%s", build->work->dir, path_base(compiler))
		       : compiler;
}

/* A family's code would need a PTX of its own, and a donor has none. Plain code runs on the family's later GPUs too. */
static struct archs archs_to_compile(const struct work *work, const struct build_spec *spec)
{
	struct arena *a = work->a;
	const struct cuda *cuda = &work->toolchain.cuda;
	struct strings shared = shared_ptx_lists(a, &spec->plugin, &spec->record, cuda->version);
	struct archs archs = { 0 };

	for (size_t i = 0; i < spec->target.archs.n; i++) {
		struct arch arch = spec->target.archs.v[i], family = { arch.sm, 'f', false };
		bool is_shared =
			work->donor.cubins || archs_ptx_for(a, &spec->target.archs, &shared, arch).sm != arch.sm;

		archs_add(a, &archs,
			  !is_shared && archs_has(&spec->compile.family_archs, arch) && cuda_knows(cuda, family)
				  ? family
				  : arch);
	}
	return archs;
}

void launcher_add_variables(struct arena *a, const struct build_spec *spec, const struct strings *of_plugin,
			    const struct archs *archs, struct strings *env)
{
	environ_set(a, env, "PYTHONHASHSEED", "0");
	/* The tree has one commit at most, so setuptools-scm can't work out the version. */
	environ_set(a, env, "SETUPTOOLS_SCM_PRETEND_VERSION", spec->version);
	environ_update(a, env, &spec->compile.variables);
	environ_update(a, env, of_plugin);
	/* A second cache in front of the launcher would answer in the unsafe mode. */
	environ_set(a, env, "TORCH_NO_COMPILER_WRAPPER", "1");
	environ_set(a, env, "CCACHE_DISABLE", "1");
	if (archs->n) {
		environ_set(a, env, "TORCH_CUDA_ARCH_LIST", archs_format_for_torch(a, archs));
		environ_set(a, env, "CUDAARCHS", archs_format_for_cmake(a, archs));
	}
}

struct strings launcher_inherited_variables(const struct work *work)
{
	struct strings env = work_environment(work);

	environ_inherit(work->a, &env, TOOLCHAIN_SEARCH_VARIABLES);
	return env;
}

/* Gives the build's variables, to which set_variables then adds the launcher's. */
static struct strings build_variables(const struct upstream_build *build)
{
	struct arena *a = build->work->a;
	const struct strings *plugin = &build->spec->compile.plugin_variables;
	const char *home = build->work->toolchain.cuda.home;
	struct strings env = launcher_inherited_variables(build->work), filled = { 0 };

	/* The tree must not be taken for part of a repository above it. */
	environ_set(a, &env, "GIT_CEILING_DIRECTORIES", build->work->dir);
	for (size_t i = 0; i < plugin->n; i++) {
		const char *variable = text_replace(a, plugin->v[i], SPEC_CUDA_HOME, home ? home : "");

		strings_push(a, &filled,
			     text_replace(a, text_replace(a, variable, SPEC_SITE_PACKAGES, build->env.python.site),
					  SPEC_SOURCE, build->spec->tree));
	}
	launcher_add_variables(a, build->spec, &filled, &build->archs, &env);
	return env;
}

/* Upstream's build runs on this machine's Python and torch, and is told that they are the target's. */
static void set_up_cross(struct arena *a, const struct upstream_build *build, struct launcher_settings *settings,
			 struct strings *env)
{
	const char *folder = state_data(a, "python", "cross");

	STRINGS_ADD(a, &settings->redirects, build->env.python.site, build->env.linked.site, build->env.python.include,
		    build->work->toolchain.cross.include);
	environ_set(a, env, "_PYTHON_HOST_PLATFORM", text_replace(a, build->spec->target.platform, "_", "-"));
	environ_set(a, env, "CMAKE_TOOLCHAIN_FILE", path_join(a, folder, "toolchain.cmake"));
	environ_prepend(a, env, "PYTHONPATH", folder);
}

int launcher_set_up(struct upstream_build *build)
{
	struct work *work = build->work;
	struct arena *a = work->a;
	struct error *err = work->err;
	const struct build_spec *spec = build->spec;
	struct strings *variables = &build->variables;
	const char *compilers;

	build->archs = archs_to_compile(work, spec);
	*variables = build_variables(build);
	if (launcher_check_variables(work, spec) < 0 || toolchain_digest(a, &work->toolchain, &compilers, err) < 0 ||
	    toolchain_observe(a, &work->toolchain, &build->env.linked, &build->observed, err) < 0)
		return -1;

	const struct host_compiler *host = &work->toolchain.host;
	struct launcher_settings settings = {
		.work = work->dir,
		.source = spec->tree,
		.queue = queue_path(a),
		.share = work_share(a, work->settings, work->dir),
		.costs = costs_load(a, &spec->compile.costs),
		.remote_storage = environ_value("CCACHE_REMOTE_STORAGE"),
		.cxx = host_path(a, build, host->cxx),
		.cc = host_path(a, build, host->cc),
		.cxx_is_gcc = host->is_gcc,
		.cc_is_gcc = host->cc_is_gcc,
		.linker_writes_depfile = linker_writes_depfile(a, host, variables),
		.recompile = work->settings->recompile,
		.cache_salt = cache_salt(a, compilers, variables),
		.first = spec->compile.dispatcher,
		.python_libdir = build->env.python.libdir,
		.ccache = ccache_find(a),
		.cache_dir = work->settings->compile_cache,
		.only_reads_cache = objects_first_closed(a, work->settings->compile_cache),
	};

	if (work->toolchain.cuda.home)
		choose_nvcc_flags(a, build, &settings);
	if (build->env.linked.torch_dir) {
		settings.torch_headers = python_env_torch_headers(a, &build->env.linked);
		if (work->settings->common)
			settings.earlier_texts =
				path_join(a, work->settings->common, hash_short(a, build->env.linked.torch_version));
		settings.lean_failures = spec->compile.options.has_lean_headers ? state_path(a, "failed/lean") : NULL;
	}

	const char *specs = host_link_specs(a, host);

	if (specs && file_write_text(settings.link_specs = work_path(work, "tmp/link.specs"), specs, err) < 0)
		return -1;
	launcher_heed_spec(a, spec, &settings);
	set_variables(a, build, variables);
	if (porting_set_flags(work, &settings) < 0 || link_programs(a, build, err) < 0 ||
	    link_aliases(a, build, &settings, err) < 0 || shown_gpus_set_up(work, spec, &settings, variables) < 0 ||
	    objects_prepare(a, work->settings->compile_cache, err) < 0)
		return -1;
	if (work->toolchain.cross.python)
		set_up_cross(a, build, &settings, variables);
	build->launcher = settings;
	return 0;
}

int launcher_start_pass(const struct upstream_build *build, struct pass pass)
{
	struct work *work = build->work;
	struct launcher_settings settings = build->launcher;

	settings.pass = pass;
	if (build->bridge) {
		settings.bridge = build->bridge;
		settings.stand_ins = work_path(work, LAUNCHER_STAND_INS "/include");
	}
	return launcher_settings_save(work->a, &settings, work->err);
}
