#include "stages/smoke_tests.h"

#include "base/dir.h"
#include "base/regex.h"
#include "stages/advice.h"

struct tests {
	struct smoke *smoke;
	struct strings undeclared; /* Only smoke.requires brings these packages. */
	struct strings loaded;	   /* The tests so far have loaded these libraries. */
};

struct test_run {
	struct smoke_report report;
	const char *last_line;
	bool has_crashed;
};

static struct test_run attempt(struct tests *tests, struct smoke_request request)
{
	const struct smoke *smoke = tests->smoke;
	const struct target *target = &smoke->spec->target;
	struct work *work = smoke->work;
	struct arena *a = work->a;

	if (!smoke->env.program)
		return (struct test_run){ { .result = CHECK_SKIPPED },
					  .last_line = arena_printf(
						  a, "pending, since it needs a %s machine%s", target->platform,
						  work->toolchain.cross.python ? " or qemu-user" : "") };

	struct gpu_choice gpus = gpus_choose(a, target);
	struct error err = { 0 };

	request.lacks_gpu = gpus.problem && target_uses_cuda(target);

	struct process process = smoke_process(smoke, &gpus, &request);
	size_t start = file_size(WORK_LOG);
	int status = process_status(a, &process, &err);
	struct strings lines = strings_split(a, status < 0 ? err.text : work_log_since(work, start), "\n");
	struct smoke_report report = smoke_driver_report(a, &request, status);

	strings_extend(a, &tests->loaded, &report.loaded);
	return (struct test_run){ report, lines.n ? lines.v[lines.n - 1] : "no output", status > 128 };
}

/* Whether the test has passed, or was skipped for something that this machine lacks. */
static bool is_settled(struct test_run run)
{
	return run.report.result == CHECK_PASS || (run.report.result == CHECK_SKIPPED && run.report.cause);
}

/* Records a test as skipped, unless the kit that built the wheel has run it. Gives whether it still has to pass. */
static bool skip(struct smoke *smoke, const char *name, const char *reason)
{
	const struct check *of_kit = smoke->kit_checks ? checks_find(smoke->kit_checks, name) : NULL;

	if (of_kit && (of_kit->result == CHECK_PASS || !smoke->env.program)) {
		checks_add(&smoke->work->checks, name, of_kit->result, "%s", of_kit->detail);
		return of_kit->result != CHECK_PASS;
	}
	checks_add(&smoke->work->checks, name, CHECK_SKIPPED, "%s", reason);
	return true;
}

static const char *advice_for_library(const struct smoke *smoke, const char *said)
{
	struct arena *a = smoke->work->a;
	const char *library = regex_find(a, "([^\\s/]+): cannot open shared object file", said);

	for (size_t i = 0; library && i < smoke->wheel->member_count; i++)
		if (text_equal(path_base(smoke->wheel->members[i].name), library))
			return arena_printf(
				a,
				"the wheel has %s, but no run path leads there. Link with -Wl,-rpath,$ORIGIN, "
				"or for CMake set CMAKE_INSTALL_RPATH to that",
				smoke->wheel->members[i].name);
	return NULL;
}

static int judge(struct smoke *smoke, const char *name, struct test_run run, struct error *err)
{
	struct work *work = smoke->work;
	const char *said = run.last_line;

	if (run.report.result == CHECK_FAIL) {
		const char *advice = advice_for_smoke(work->a, run.report.cause, said);

		advice = advice ? advice : advice_for_library(smoke, said);
		checks_add(&work->checks, name, CHECK_FAIL, "%s", said);
		return error_set(err, "%s failed%s: %s%s%s", name, run.has_crashed ? " with a crash" : "", said,
				 advice ? "\n" : "", advice ? advice : "");
	}
	if (run.report.result == CHECK_PASS) {
		checks_add(&work->checks, name, CHECK_PASS, "in a fresh environment%s",
			   work->toolchain.cross.python ? ", under qemu" : "");
	} else if (skip(smoke, name, said) && run.report.cause == SMOKE_WAITS_FOR_GPU) {
		strings_push(work->a, &smoke->pending, name);
		smoke->skipped_gpu_test = true;
	}
	return 0;
}

/* The wheel's users have only the packages that it declares, so the first attempt sees no others. */
static int import(void *context, const char *module, struct error *err)
{
	struct tests *tests = context;
	struct work *work = tests->smoke->work;
	struct strings modules = strings_of(work->a, arena_strdup(work->a, module));
	struct test_run first = attempt(tests, (struct smoke_request){ modules, .absent = tests->undeclared }),
			last = first;

	if (!is_settled(first) && tests->undeclared.n) {
		last = attempt(tests, (struct smoke_request){ .modules = modules });
		if (is_settled(last))
			checks_add(&work->checks, "dependencies", CHECK_SKIPPED,
				   "%s imports only with smoke.requires, which its users won't have (%s); move that to "
				   "the "
				   "recipe's dependencies.add",
				   module, first.last_line);
	}
	strings_extend(work->a, &tests->smoke->imported, &modules);
	return judge(tests->smoke, arena_printf(work->a, "import %s", module), last, err);
}

static int run_script(void *tests, const char *path, bool needs_gpu, struct error *err)
{
	struct smoke *smoke = ((struct tests *)tests)->smoke;
	struct work *work = smoke->work;
	const char *name = arena_printf(work->a, "script %s", path_base(path));
	/* The original may lie in a folder that is hidden. Two scripts may have one name. */
	const char *copy =
		work_path(work, arena_printf(work->a, "scripts/%zu/%s", smoke->gpu_scripts.n, path_base(path)));
	const char *problem = needs_gpu ? gpus_choose(work->a, &smoke->spec->target).problem : NULL;

	if (file_copy(path, copy, err) < 0)
		return -1;
	if (needs_gpu)
		strings_push(work->a, &smoke->gpu_scripts, copy);
	if (problem) {
		if (skip(smoke, name, problem))
			strings_push(work->a, &smoke->pending, name);
	} else if (judge(smoke, name, attempt(tests, (struct smoke_request){ .script = copy }), err) < 0) {
		return -1;
	}
	if (needs_gpu && work->checks.v[work->checks.n - 1].result == CHECK_SKIPPED)
		smoke->skipped_gpu_test = true;
	return 0;
}

/*
 * A library may clash with one that its package loads, or need one, so it is tried alone and then after the package.
 * A package that imports without the library may treat it as an optional back end, which may then need the driver.
 */
static int load(struct tests *tests, const char *library)
{
	struct smoke *smoke = tests->smoke;
	struct test_run result = attempt(tests, (struct smoke_request){ .library = library });

	if (result.report.result != CHECK_PASS && smoke->imported.n) {
		struct test_run later = attempt(
			tests, (struct smoke_request){ smoke->imported, .library = library, .may_lack_driver = true });

		result = is_settled(later) ? later : result;
	}
	return judge(smoke, arena_printf(smoke->work->a, "load %s", library), result, smoke->work->err);
}

static struct strings find_undeclared(struct smoke *smoke)
{
	struct arena *a = smoke->work->a;
	struct build_spec bare = *smoke->spec;
	struct strings installed = dir_names(a, smoke->env.site ? smoke->env.site : ""), declared, undeclared = { 0 };
	struct package_request request;

	bare.finish.smoke.requirements = (struct strings){ 0 };
	if (smoke->spec->finish.smoke.requirements.n == 0 ||
	    smoke_dependencies(smoke->work, &bare, smoke->wheel->metadata, &request) < 0 ||
	    packages_resolve(a, &request, &declared, ERROR_IGNORED) < 0)
		return undeclared;
	strings_extend(a, &declared, &bare.finish.smoke.without);
	strings_push(a, &declared, smoke->spec->name);
	for (size_t i = 0; i < declared.n; i++)
		declared.v[i] = name_of_requirement(a, declared.v[i]);
	for (size_t i = 0; i < installed.n; i++) {
		const char *name = name_normalize(a, text_before(a, installed.v[i], "-"));

		/* A link stands for a package that the user has anyway. */
		if (text_ends(installed.v[i], ".dist-info") && !strings_has(&declared, name) &&
		    !dir_link_target(a, path_join(a, smoke->env.site, installed.v[i])))
			strings_push(a, &undeclared, name);
	}
	return undeclared;
}

int smoke_run(struct smoke *smoke, const struct strings *libraries)
{
	const struct smoke_spec *listed = &smoke->spec->finish.smoke;
	struct work *work = smoke->work;
	struct tests tests = { .smoke = smoke, .undeclared = find_undeclared(smoke) };
	struct cw_job job = work_hooks(work, smoke->spec, smoke->build_env);
	size_t checks = work->checks.n;

	smoke->imported = smoke->loaded_alone = smoke->gpu_scripts = (struct strings){ 0 };
	job.wheel = smoke->wheel;
	job.smoke = (struct smoke_services){ import, run_script, &tests };
	if (hooks_run(&job, HOOK_SMOKE) < 0)
		return -1;
	for (size_t i = 0; i < listed->imports.n; i++)
		if (import(&tests, listed->imports.v[i], work->err) < 0)
			return -1;
	for (size_t i = 0; i < listed->scripts.n; i++)
		if (run_script(&tests, listed->scripts.v[i].file, listed->scripts.v[i].needs_gpu, work->err) < 0)
			return -1;
	/* A recipe that skips `symbols` expects libraries that can't be loaded here, so only its own tests count. */
	if (work->checks.n > checks && strings_has(&smoke->spec->finish.skipped_checks, "symbols"))
		return 0;
	for (size_t i = 0; i < libraries->n; i++)
		if (!strstr(libraries->v[i], ".data/") && !strings_has(&tests.loaded, libraries->v[i]))
			strings_push(work->a, &smoke->loaded_alone, libraries->v[i]);
	for (size_t i = 0; i < smoke->loaded_alone.n; i++)
		if (load(&tests, smoke->loaded_alone.v[i]) < 0)
			return -1;
	return 0;
}
