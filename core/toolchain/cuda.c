#include "toolchain/cuda.h"

#include "base/dir.h"
#include "base/environ.h"
#include "base/regex.h"
#include "toolchain/venv.h"
#include "wheel/version.h"

#define TOOLKIT_PARTS "nvcc,nvvm,crt,cccl,cudart,culibos,cublas,cufft,curand,cusolver,cusparse,nvrtc,nvtx,profiler"

static const char *ask(struct arena *a, const char *program, const char *flag)
{
	struct strings env = environ_scrubbed(a);
	struct process process = { .env = &env };
	struct error ignored;
	const char *output;

	STRINGS_ADD(a, &process.argv, program, flag);
	return process_output(a, process, &output, &ignored) < 0 ? "" : output;
}

static bool probe(struct arena *a, const char *home, struct cuda *cuda)
{
	cuda->home = path_real(a, home);
	if (!cuda->home)
		return false;
	cuda->nvcc = path_join(a, cuda->home, "bin/nvcc");
	cuda->version = regex_find(a, "release [\\d.]+, V(\\d[\\d.]*)", ask(a, cuda->nvcc, "--version"));
	cuda->help = cuda->version ? ask(a, cuda->nvcc, "--help") : "";
	return cuda->version != NULL;
}

static const char *chosen_home(void)
{
	return environ_value("CUDA_HOME") ? environ_value("CUDA_HOME") : environ_value("CUDA_PATH");
}

static struct strings usual_homes(struct arena *a)
{
	const char *nvcc = path_find_program(a, "nvcc"), *real = nvcc ? path_real(a, nvcc) : NULL;
	struct strings homes = { 0 }, local = dir_names(a, "/usr/local");

	if (real)
		strings_push(a, &homes, path_dir(a, path_dir(a, real)));
	for (size_t i = 0; i < local.n; i++)
		if (text_starts(local.v[i], "cuda"))
			strings_push(a, &homes, path_join(a, "/usr/local", local.v[i]));
	return homes;
}

bool cuda_find_default(struct arena *a, struct cuda *cuda)
{
	struct strings homes = usual_homes(a);

	if (chosen_home())
		return probe(a, chosen_home(), cuda);
	for (size_t i = 0; i < homes.n; i++)
		if (probe(a, homes.v[i], cuda))
			return true;
	return false;
}

/* Wheels can't hold links, so the packages lack the names that a linker looks for. */
static int add_linker_names(struct arena *a, const char *home, struct error *err)
{
	const char *lib = path_join(a, home, "lib"), *lib64 = path_join(a, home, "lib64");
	struct strings files = dir_names(a, lib);

	if (file_exists(lib64))
		return 0;
	for (size_t i = 0; i < files.n; i++) {
		const char *plain = regex_find(a, "^(lib.*\\.so)\\.\\d", files.v[i]);

		if (plain && !file_exists(path_join(a, lib, plain)) &&
		    file_symlink(files.v[i], path_join(a, lib, plain), err) < 0)
			return -1;
	}
	return file_symlink("lib", lib64, err);
}

static int provision(struct arena *a, const struct tools *tools, const char *version, struct cuda *cuda,
		     struct error *err)
{
	struct python base;
	struct venv_spec spec = { .tools = tools, .base = &base };
	struct venv venv;

	strings_push(a, &spec.requirements, arena_printf(a, "cuda-toolkit[" TOOLKIT_PARTS "]==%s.*", version));
	if (python_probe(a, tools->python, &base, err) < 0 || venv_shared(a, &spec, &venv, err) < 0)
		return error_wrap(err, "no CUDA %s toolkit is installed, and fetching one failed", version);

	const char *home = arena_printf(a, "%s/nvidia/cu%s", venv.python.site, version_prefix(a, version, 1));

	if (add_linker_names(a, home, err) < 0)
		return -1;
	return probe(a, home, cuda) ? 0 : error_set(err, "the nvcc in %s does not run", home);
}

int cuda_find(struct arena *a, const struct tools *tools, const char *version, struct cuda *cuda, struct error *err)
{
	const char *major = version_prefix(a, version, 1);
	struct strings homes = usual_homes(a);

	if (chosen_home()) {
		if (!probe(a, chosen_home(), cuda))
			return error_set(err, "CUDA_HOME is %s, which has no working bin/nvcc; correct or unset it",
					 chosen_home());
		if (version_meets(a, cuda->version, major) != 1)
			return error_set(err,
					 "the cell is for CUDA %s, but CUDA_HOME holds nvcc %s; point it at a CUDA %s "
					 "toolkit, or pass --cuda %s",
					 version, cuda->version, major, version_prefix(a, cuda->version, 2));
		return 0;
	}
	for (int exact = 1; exact >= 0; exact--)
		for (size_t i = 0; i < homes.n; i++)
			if (probe(a, homes.v[i], cuda) && version_meets(a, cuda->version, exact ? version : major) == 1)
				return 0;
	if (version_compare(version, "13") >= 0)
		return provision(a, tools, version, cuda, err);
	return error_set(
		err,
		"no CUDA %s toolkit is on PATH or in /usr/local; install one and set CUDA_HOME, or pass --cuda 13.0",
		major);
}

bool cuda_has_flag(const struct cuda *cuda, const char *flag)
{
	return strstr(cuda->help, flag) != NULL;
}

int cuda_check_archs(struct arena *a, const struct cuda *cuda, const struct archs *archs, struct error *err)
{
	struct strings words = strings_split(a, cuda->help, "'"), offered = { 0 };
	struct archs known = { 0 };

	for (size_t i = 0; i < words.n; i++)
		if (text_starts(words.v[i], "sm_") && regex_find(a, "\\Asm_\\d+[af]?\\z", words.v[i]))
			strings_push(a, &offered, words.v[i]);
	if (archs_parse(a, strings_join(a, &offered, " "), &known, err) < 0)
		return error_set(err, "%s does not list the architectures that it knows", cuda->nvcc);
	for (size_t i = 0; i < archs->n; i++) {
		struct arch arch = archs->v[i];

		if (!archs_has(&known, (struct arch){ arch.sm, arch.suffix, false }))
			return error_input(err, "nvcc %s can't build for %s; it knows %s", cuda->version,
					   arch_sm_name(a, arch), archs_format(a, &known));
		if (arch.suffix == 'f' && !arch.ptx && archs_has(archs, (struct arch){ arch.sm, 0, false }))
			return error_input(err, "nvcc can't put sm_%d and sm_%df into one binary; keep one", arch.sm,
					   arch.sm);
	}
	return 0;
}

long cuda_newest_gcc(struct arena *a, const struct cuda *cuda)
{
	const char *header = file_text(a, path_join(a, cuda->home, "include/crt/host_config.h"));
	const char *limit = header ? regex_find(a, "^#if __GNUC__ > (\\d+)", header) : NULL;
	long major;

	return limit && text_to_long(limit, &major) ? major : 0;
}

struct strings cuda_parts(struct arena *a, const struct cuda *cuda)
{
	struct strings names =
		strings_split(a,
			      "bin/nvcc bin/nvcc.profile bin/cudafe++ bin/ptxas bin/fatbinary bin/nvlink "
			      "nvvm/bin/cicc nvvm/libdevice/libdevice.10.bc lib64/libcudart_static.a",
			      " ");

	for (size_t i = 0; i < names.n; i++)
		names.v[i] = path_join(a, cuda->home, names.v[i]);
	return names;
}

struct archs cuda_local_gpus(struct arena *a)
{
	struct process process = { 0 };
	struct archs gpus;
	struct error ignored;
	const char *output;

	STRINGS_ADD(a, &process.argv, "nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader");
	if (process_output(a, process, &output, &ignored) < 0 || archs_parse(a, output, &gpus, &ignored) < 0)
		return (struct archs){ 0 };
	return gpus;
}
