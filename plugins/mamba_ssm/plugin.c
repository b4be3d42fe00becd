#include <cuwheel/torch.h>

#define KERNELS "csrc/selective_scan/selective_scan"
#define DISPATCHER KERNELS ".cpp"
#define SET_ATTRIBUTE "[ \\t]*C10_CUDA_CHECK\\(cudaFuncSetAttribute\\("

/*
 * MSVC refuses a preprocessor conditional inside a macro's argument, and each launcher has one inside the
 * lambda that it passes to BOOL_SWITCH. Only the branch for CUDA is kept.
 */
static int keep_cuda_branch(const struct cw_host *host, struct cw_job *job, const char *file)
{
	return host->edit(job, &(struct cw_edit){
				       .file = file,
				       .find = "^[ \\t]*#ifndef USE_ROCM\\s*\\n(" SET_ATTRIBUTE
					       "[^#]*\\n)[ \\t]*#else[^#]*#endif[^\\n]*\\n",
				       .replace = "$1",
				       .count = 1,
				       .flags = CW_REGEX,
				       .done_if = "48 \\* 1024\\) \\{\\s*\\n" SET_ATTRIBUTE "[^#}]*\\}",
			       });
}

static const char *triton_for_windows(const struct cw_host *host, struct cw_job *job)
{
	static const char *const by_torch[][2] = {
		{ "<2.10", "" },	  { "<2.12", "==3.6.0.*" }, { "<2.13", "==3.7.0.*" },
		{ "<2.14", "==3.7.1.*" }, { "<2.15", "==3.8.0.*" },
	};

	for (size_t i = 0; i < sizeof by_torch / sizeof *by_torch; i++)
		if (host->when(job, "torch", by_torch[i][0]))
			return by_torch[i][1];
	return ">=3.8";
}

/* triton has another name there. The package imports without the others, whose pinned versions are not for Windows. */
static int change_dependencies(const struct cw_host *host, struct cw_job *job, const char *file)
{
	const struct cw_edit edits[] = {
		{ file, "\"triton(?:[<>=~][^\"]*)?\"",
		  host->format(job, "\"triton-windows%s\"", triton_for_windows(host, job)), CW_SOME,
		  CW_REGEX | CW_OPTIONAL, NULL },
		{ file, "^[ \\t]*\"(?:tilelang|apache-tvm-ffi|quack-kernels)\\b[^\"]*\",\\s*?\\n", "", CW_SOME,
		  CW_REGEX | CW_OPTIONAL, NULL },
		{ 0 },
	};

	return host->edit_all(job, edits);
}

static int patch(const struct cw_host *host, struct cw_job *job)
{
	if (host->when(job, "platform", "win_*") &&
	    (keep_cuda_branch(host, job, KERNELS "_fwd_kernel.cuh") < 0 ||
	     keep_cuda_branch(host, job, KERNELS "_bwd_kernel.cuh") < 0 ||
	     change_dependencies(host, job, "setup.py") < 0 || change_dependencies(host, job, "pyproject.toml") < 0))
		return -1;
	return cw_raise_cxx_standard(host, job, "setup.py");
}

static int drop_complex(const struct cw_host *host, struct cw_job *job)
{
	static const struct cw_dtype complex_weights = { "complex weights", "ComplexFloat", "complex_t" };
	static const struct cw_edit drop_forward = {
		KERNELS "_fwd_*.cu", "^template void .*, complex_t>.*", "", 1, CW_REGEX | CW_GLOB, NULL
	};

	if (host->edit(job, &drop_forward) < 0 ||
	    cw_refuse_dtype(host, job, DISPATCHER, "WTYPE", &complex_weights, "complex") < 0)
		return -1;
	return cw_drop_sources(host, job, "setup.py", KERNELS "_bwd_*_complex.cu");
}

static int trim(const struct cw_host *host, struct cw_job *job)
{
	for (const struct cw_dtype *dtype = cw_dtypes; dtype->name; dtype++)
		if (!host->option_has(job, "dtypes", dtype->name) &&
		    (cw_refuse_dtype(host, job, DISPATCHER, "ITYPE", dtype, "dtypes") < 0 ||
		     cw_drop_sources(host, job, "setup.py", host->format(job, KERNELS "_*_%s*.cu", dtype->name)) < 0))
			return -1;
	return host->option_bool(job, "complex") ? 0 : drop_complex(host, job);
}

static int env(const struct cw_host *host, struct cw_job *job)
{
	host->set_env(job, "MAMBA_FORCE_BUILD", "TRUE"); /* or setup.py downloads a released wheel */
	/* Newer trees build the extension only when asked to; older ones unless asked not to. */
	host->set_env(job, "MAMBA_KEEP_CUDA_BUILD", "TRUE");
	host->set_env(job, "MAMBA_SKIP_CUDA_BUILD", "FALSE");
	host->expect_binary(job, "selective_scan_cuda.*");
	return 0;
}

static int smoke(const struct cw_host *host, struct cw_job *job)
{
	/* The package can import without its extension, so that comes first and by its own name. */
	if (host->smoke_import(job, "selective_scan_cuda") < 0 || host->smoke_script(job, "smoke_package.py", 0) < 0)
		return -1;
	return host->smoke_script(job, "smoke_gpu.py", CW_NEEDS_GPU);
}

CW_EXPORT const struct cw_plugin cw_plugin = {
	CW_PLUGIN_HEAD,
	.name = "mamba_ssm",
	.summary = "mamba-ssm with its selective-scan extension, with a choice of dtypes",
	.options =
		(const struct cw_option[]){
			{ "dtypes", CW_SET, CW_DTYPE_NAMES, CW_DTYPE_NAMES, "types of the input", CW_TRIMS },
			{ "complex", CW_BOOL, "true", NULL, "build the kernels for complex weights", CW_TRIMS },
			{ 0 },
		},
	.patch = patch,
	.trim = trim,
	.env = env,
	.smoke = smoke,
	.flags = CW_SHARES_KERNELS,
};
