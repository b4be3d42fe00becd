#include "toolchain/trial.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/regex.h"
#include "os/process.h"
#include "os/state.h"

#define HOST_SOURCE \
	"#include <cmath>\n#include <string>\nstd::string name(double x) { return std::to_string(exp(x)); }\n"
#define CUDA_SOURCE                                                         \
	"#include <cmath>\n#include <functional>\n#include <cuda_fp16.h>\n" \
	"__global__ void kernel(half *x) { *x = __float2half(rsqrtf(2)); }\n"
/* ATen/cuda/CUDAContext.h includes these. */
#define LIBRARIES_SOURCE "#include <cublas_v2.h>\n#include <cusolverDn.h>\n#include <cusparse.h>\n"
/* A program that is missing, or a header, gives no such error. */
#define ERROR_IN_CODE "^\\S.*(?::\\d+|\\(\\d+\\)): error"

#define MACHINES_FAULT "No space left|quota exceeded|temporarily unavailable|Killed|signal 9|[Oo]ut of memory"

struct trial {
	struct arena *a;
	const char *dir;
	struct strings env;
	const char *said; /* This is the first error of the step that has failed. */
};

static bool compiles(struct trial *t, const char *file, const char *text, struct strings argv)
{
	struct buffer said = { 0 };
	struct process process = { .argv = argv, .env = &t->env, .dir = t->dir, .out = &said, .errors = &said };
	struct error err;

	STRINGS_ADD(t->a, &process.argv, file, "-o", "result");
	if (file_write_text(path_join(t->a, t->dir, file), text, &err) == 0 && process_run(t->a, &process, &err) == 0)
		return true;
	t->said = regex_find(t->a, "^.*(?:error|fatal|not found|cannot).*", buffer_text(&said));
	t->said = t->said ? t->said : arena_strdup(t->a, err.text);
	return false;
}

static struct strings words(struct trial *t, const char *program, const char *flags, const char *variable)
{
	struct strings argv = strings_of(t->a, program);
	struct strings own =
		strings_from_words(t->a, environ_get(&t->env, variable) ? environ_get(&t->env, variable) : "");

	strings_push_words(t->a, &argv, flags);
	/* Other flags may name files of the source. These are the ones that people get around a clash with. */
	for (size_t i = 0; i < own.n; i++)
		STRINGS_ADD(t->a, &argv,
			    regex_find(t->a,
				       "\\A(?:-[DUI].+|--?allow-unsupported-compiler|-stdlib=.+|--(?:sysroot|gcc-"
				       "toolchain)=.+)",
				       own.v[i]));
	return argv;
}

static enum trial_result try_cuda(struct trial *t, const struct toolchain *toolchain, bool has_torch, struct error *err)
{
	const struct cuda *cuda = &toolchain->cuda;
	const struct host_compiler *host = &toolchain->host;
	struct strings nvcc = words(t, path_join(t->a, cuda->home, "bin/nvcc"), "-c", "NVCC_FLAGS");
	struct strings lister = { 0 };

	STRINGS_ADD(t->a, &nvcc, "-ccbin", host->cxx);
	strings_extend(t->a, &lister, &nvcc);
	lister.v[1] = "-M";
	if (compiles(t, "kernel.cu", CUDA_SOURCE, nvcc)) {
		if (!has_torch || compiles(t, "libraries.cpp", LIBRARIES_SOURCE, lister))
			return TRIAL_PASSED;
		error_put(err, STATUS_FAILED, "the toolkit in %s lacks headers that torch's include: %s", cuda->home,
			  t->said);
		return TRIAL_LACKS_LIBRARIES;
	}
	if (!regex_find(t->a, ERROR_IN_CODE, t->said)) {
		error_put(err, STATUS_FAILED, "the toolkit in %s can't compile a kernel: %s", cuda->home, t->said);
		return TRIAL_BLAMES_TOOLKIT;
	}
	error_put(err, STATUS_FAILED,
		  "nvcc %s can't compile the headers that come with %s, on a system with glibc %s: %s", cuda->version,
		  host->cxx, machine_here(t->a).glibc, t->said);
	return TRIAL_BLAMES_HOST;
}

static enum trial_result try_all(struct trial *t, const struct toolchain *toolchain, bool has_torch, struct error *err)
{
	const struct host_compiler *host = &toolchain->host;

	if (!compiles(t, "host.cpp", HOST_SOURCE, words(t, host->cxx, "-shared -fPIC", "CXXFLAGS"))) {
		error_put(err, STATUS_FAILED, "%s can't make a library: %s", host->cxx, t->said);
		return TRIAL_BLAMES_HOST;
	}
	return toolchain->cuda.home ? try_cuda(t, toolchain, has_torch, err) : TRIAL_PASSED;
}

static struct strings variables_for(struct arena *a, const struct toolchain_request *wanted)
{
	const char *first = environ_get(&wanted->variables, "NVCC_PREPEND_FLAGS"),
		   *last = environ_get(&wanted->variables, "NVCC_APPEND_FLAGS");
	struct strings env = { 0 };

	environ_inherit(a, &env, TOOLCHAIN_SEARCH_VARIABLES);
	for (size_t i = 0; i < wanted->variables.n; i++)
		if (text_among(text_before(a, wanted->variables.v[i], "="), TOOLCHAIN_SEARCH_VARIABLES " CXXFLAGS"))
			environ_update(a, &env, &(struct strings){ wanted->variables.v + i, 1 });
	environ_set(a, &env, "NVCC_FLAGS", arena_printf(a, "%s %s", first ? first : "", last ? last : ""));
	return env;
}

enum trial_result trial_run(struct arena *a, const struct toolchain *toolchain, const struct toolchain_request *wanted,
			    bool is_fresh, struct error *err)
{
	struct strings variables = variables_for(a, wanted), facts = { 0 };
	const char *digest = NULL, *home = toolchain->cuda.home;
	bool has_torch = wanted->target->torch;

	strings_extend(a, &facts, &variables);
	STRINGS_ADD(a, &facts, toolchain->host.cxx, machine_here(a).glibc, has_torch ? "torch" : NULL);
	STRINGS_ADD(a, &facts, toolchain_digest(a, toolchain, &digest, ERROR_IGNORED) == 0 ? digest : NULL);
	STRINGS_ADD(a, &facts, home, home ? file_identity(a, path_join(a, home, "include")) : NULL);

	const char *memo = state_path(a, "digests/tried-%s", hash_short(a, strings_join(a, &facts, "\n")));

	if (!is_fresh && file_exists(memo))
		return TRIAL_PASSED;

	struct arena scratch = { 0 };
	struct trial t = { a, .env = environ_scrubbed(a) };
	enum trial_result result = TRIAL_PASSED;

	environ_update(a, &t.env, &variables);
	environ_set(a, &t.env, "TMPDIR", ".");
	if (toolchain->host.binutils)
		environ_prepend(a, &t.env, "PATH", toolchain->host.binutils);
	if (state_scratch_dir(&scratch, "trial", &t.dir, err) == 0 &&
	    (result = try_all(&t, toolchain, has_torch, err)) == TRIAL_PASSED)
		(void)!file_write_text(memo, "", ERROR_IGNORED);
	arena_release(&scratch);
	return regex_find(a, MACHINES_FAULT, t.said) ? TRIAL_PASSED : result;
}
