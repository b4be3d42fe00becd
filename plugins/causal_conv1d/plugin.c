#include <cuwheel/torch.h>

#define DISPATCHER "csrc/causal_conv1d.cpp"

static int patch(const struct cw_host *host, struct cw_job *job)
{
	/* The only pin of C++17 is in the branch for ROCm, but forks have one for CUDA too. */
	return cw_raise_cxx_standard(host, job, "setup.py");
}

/* The kernel files instantiate each pair <input type, weight type> on a line of its own. */
static int drop_instantiations(const struct cw_host *host, struct cw_job *job, const char *pair, int per_kernel)
{
	const char *line = host->format(job, "^template void causal_conv1d_\\w+<%s>\\(.*\\n?", pair);
	const struct cw_edit edits[] = {
		{ "csrc/causal_conv1d_fwd.cu", line, "", 2 * per_kernel, CW_REGEX, NULL },
		{ "csrc/causal_conv1d_bwd.cu", line, "", 2 * per_kernel, CW_REGEX, NULL },
		{ "csrc/causal_conv1d_update.cu", line, "", per_kernel, CW_REGEX, NULL },
		{ 0 },
	};

	return host->edit_all(job, edits);
}

static int trim(const struct cw_host *host, struct cw_job *job)
{
	int inputs = 3;

	for (const struct cw_dtype *dtype = cw_dtypes; dtype->name; dtype++) {
		if (host->option_has(job, "dtypes", dtype->name))
			continue;
		if (cw_refuse_dtype(host, job, DISPATCHER, "ITYPE", dtype, "dtypes") < 0 ||
		    drop_instantiations(host, job, host->format(job, "%s, [\\w:]+", dtype->cxx_type), 3) < 0)
			return -1;
		inputs--;
	}
	for (const struct cw_dtype *dtype = cw_dtypes; dtype->name; dtype++) {
		if (host->option_has(job, "weight_dtypes", dtype->name))
			continue;
		if (cw_refuse_dtype(host, job, DISPATCHER, "WTYPE", dtype, "weight_dtypes") < 0 ||
		    drop_instantiations(host, job, host->format(job, "[\\w:]+, %s", dtype->cxx_type), inputs) < 0)
			return -1;
	}
	/*
	 * Whole, this file takes nine tenths of the time, on one core. A kernel's code is nearly the same for each type
	 * of weights, and is compressed well only if those stay in one piece.
	 */
	return cw_split_source(host, job, "setup.py", "csrc/causal_conv1d_bwd.cu", "^template void \\w+<([^,]*),");
}

static int env(const struct cw_host *host, struct cw_job *job)
{
	host->set_env(job, "CAUSAL_CONV1D_FORCE_BUILD", "TRUE"); /* or setup.py downloads a released wheel */
	host->set_env(job, "CAUSAL_CONV1D_SKIP_CUDA_BUILD", "FALSE");
	host->expect_binary(job, "causal_conv1d_cuda.*");
	return 0;
}

static int smoke(const struct cw_host *host, struct cw_job *job)
{
	if (host->smoke_import(job, "causal_conv1d_cuda") < 0 || host->smoke_import(job, "causal_conv1d") < 0)
		return -1;
	return host->smoke_script(job, "smoke_gpu.py", CW_NEEDS_GPU);
}

CW_EXPORT const struct cw_plugin cw_plugin = {
	CW_PLUGIN_HEAD,
	.name = "causal_conv1d",
	.summary = "causal-conv1d, with a choice of dtypes",
	.options =
		(const struct cw_option[]){
			{ "dtypes", CW_SET, CW_DTYPE_NAMES, CW_DTYPE_NAMES, "types of the input", CW_TRIMS },
			{ "weight_dtypes", CW_SET, CW_DTYPE_NAMES, CW_DTYPE_NAMES, "types of the weights", CW_TRIMS },
			{ 0 },
		},
	.patch = patch,
	.trim = trim,
	.env = env,
	.smoke = smoke,
	.flags = CW_SHARES_KERNELS,
};
