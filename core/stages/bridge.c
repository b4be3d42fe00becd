#include "stages/bridge.h"

#include "base/file.h"
#include "base/regex.h"
#include "client/attempt.h"
#include "stages/build_checks.h"
#include "stages/launcher_setup.h"

#define ARCHIVE "tmp/libcuwheel_bridge.a"

/* Gives the exit status, or -1. */
static int run(const struct upstream_build *build, struct strings argv, struct buffer *said)
{
	struct process process = { .argv = argv, .env = &build->variables, .dir = build->work->dir, .errors = said };

	return process_status(build->work->a, &process, build->work->err);
}

int bridge_make(struct upstream_build *build)
{
	struct work *work = build->work;
	struct arena *a = work->a;
	const struct build_spec *spec = build->spec;
	const struct python_env *env = &build->env.python;
	struct strings compile = { 0 }, archive = { 0 };
	struct buffer said = { 0 };
	int status;

	if (!spec->compile.options.shares_kernels || !env->torch_dir || !work->toolchain.cuda.home)
		return 0;
	if (launcher_start_pass(build, (struct pass){ 0 }) < 0)
		return -1;
	STRINGS_ADD(a, &compile, "g++", "-O2", "-fPIC", "-fvisibility-inlines-hidden", "-I",
		    python_env_torch_headers(a, env), "-I", "cuda/include", "-c", (LAUNCHER_STAND_INS "/bridge.cpp"),
		    "-o", "tmp/bridge.o");
	/* From an archive, the bridge reaches only the libraries that need it. */
	STRINGS_ADD(a, &archive, "ar", "rcD", ARCHIVE, "tmp/bridge.o");
	if ((status = run(build, compile, &said)) == 0)
		status = run(build, archive, &said);
	if (status < 0)
		return -1;
	if (status == 0) {
		build->bridge = work_path(work, ARCHIVE);
		return 0;
	}

	const char *why = regex_find(a, "error: (?:static assertion failed: |.* attribute error: )?(.*)", said.data);

	attempt_quote(a, buffer_text(&said));
	checks_add(&work->checks, SHARED_KERNELS_CHECK, CHECK_SKIPPED,
		   "the kernels are compiled with the headers of torch %s, which does not fit cuwheel's stand-ins: %s",
		   spec->target.torch, why ? why : "the log says why");
	return 0;
}
