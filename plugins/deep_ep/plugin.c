#include <cuwheel/plugin.h>
#include <string.h>

#define SETUP "setup.py"
#define BINDING "csrc/deep_ep.cpp"
#define CONFIGS "csrc/kernels/configs.cuh"
#define LAUNCH "csrc/kernels/launch.cuh"

/* Entries of an arch list, in which PTX alone is spelled compute_80. */
#define BEFORE_AMPERE "\\b([1-7]\\.\\d|compute_[1-7]\\d\\b)"
#define BEFORE_HOPPER "\\b(8\\.\\d|compute_8\\d)"
#define PTX_BEFORE_HOPPER "\\b(8\\.\\d\\+PTX|compute_8\\d)"
#define FROM_HOPPER "\\b((?:9|\\d\\d)\\.\\d|compute_(?:9|\\d\\d)\\d)"

static const char *find_arch(const struct cw_host *host, struct cw_job *job, const char *pattern)
{
	return host->match(job, pattern, host->cell(job, "archs"));
}

/* The list ends with a zeroed entry. */
static int edit_all(const struct cw_host *host, struct cw_job *job, const struct cw_edit *edits)
{
	for (; edits->file; edits++)
		if (host->edit(job, edits) < 0)
			return -1;
	return 0;
}

static int check_choices(const struct cw_host *host, struct cw_job *job)
{
	const char *archs = host->cell(job, "archs"), *too_old = find_arch(host, job, BEFORE_AMPERE),
		   *old_ptx = find_arch(host, job, PTX_BEFORE_HOPPER);
	bool has_hopper = find_arch(host, job, FROM_HOPPER);

	if (too_old)
		return host->fail(job, "DeepEP needs arch 8.0 or later, and the list has %s", too_old);
	if (has_hopper && old_ptx)
		return host->fail(job,
				  "%s could be loaded on a GPU that is then taken to have Hopper's kernels; "
				  "beside 9.0 or later, ask for PTX of those arches only",
				  old_ptx);
	if (!has_hopper && host->option_bool(job, "nvshmem"))
		return host->fail(job,
				  "the internode and low-latency kernels need arch 9.0 or later, and the list is %s; "
				  "add 9.0, or set the option 'nvshmem' to false",
				  archs);
	if (host->option_bool(job, "aggressive_ptx") && strcmp(archs, "9.0") != 0)
		return host->fail(job, "the option 'aggressive_ptx' is for arch 9.0 alone, and the list is %s", archs);
	return 0;
}

static int use_nvshmem(const struct cw_host *host, struct cw_job *job)
{
	const char *cuda = host->cell(job, "cuda");
	const char *package = host->format(job, "nvidia-nvshmem-cu%.*s", (int)strcspn(cuda, "."), cuda);
	const struct cw_edit edits[] = {
		/* setup.py would only warn, and build half of the package. */
		{ SETUP, "^( +)if not disable_nvshmem:",
		  host->format(job,
			       "$1if disable_nvshmem or 'NVSHMEM_DIR' in os.environ:\n"
			       "$1    raise SystemExit('error: NVSHMEM must come from the package %s, "
			       "with NVSHMEM_DIR unset')\n$0",
			       package),
		  1, CW_REGEX, NULL },
		{ SETUP, "-rpath,{nvshmem_dir}/lib", "-rpath,$ORIGIN/nvidia/nvshmem/lib", 1, 0, NULL },
		/* The device library is linked in, and refuses a host library that is older. */
		{ SETUP, "^( +)setuptools\\.setup\\(",
		  host->format(job,
			       "$1import importlib.metadata\n"
			       "$0install_requires=['%s>=' + importlib.metadata.version('%s')], ",
			       package, package),
		  1, CW_REGEX, NULL },
		{ 0 },
	};
	/* NVSHMEM's headers need libcu++, which CUDA 13 moved to where only nvcc looks. */
	static const struct cw_edit find_cccl = {
		.file = SETUP,
		.find = "include_dirs = ['csrc/'",
		.replace = "include_dirs = ['csrc/', os.environ['CUDA_HOME'] + '/include/cccl'",
		.count = 1,
	};

	host->require(job, package);
	if (host->when(job, "cuda", ">=13") && host->edit(job, &find_cccl) < 0)
		return -1;
	return edit_all(host, job, edits);
}

static int drop_nvshmem(const struct cw_host *host, struct cw_job *job)
{
	static const struct cw_edit edits[] = {
		/* torch brings the package along, so setup.py would find it. */
		{ SETUP, "^( +)if not disable_nvshmem:", "$1disable_nvshmem = True\n$0", 1, CW_REGEX, NULL },
		/* Relocatable code needs a device link, which setup.py asks for only with NVSHMEM. */
		{ SETUP, "'-rdc=true', ", "", 1, 0, NULL },
		{ 0 },
	};

	host->left_out(job, "nvshmem: the internode and low-latency kernels");
	return edit_all(host, job, edits);
}

/* DISABLE_SM90_FEATURES becomes a matter of each device pass, and the host code asks which GPU it has. */
static int serve_both_generations(const struct cw_host *host, struct cw_job *job)
{
	static const struct cw_edit edits[] = {
		/* After the choice of FP8 types, which must be the same in all passes. */
		{ CONFIGS, "#ifndef DISABLE_NVSHMEM", "#include \"generations.cuh\"\n\n#ifndef DISABLE_NVSHMEM", 1, 0,
		  NULL },
		{ LAUNCH, "cudaLaunchKernelEx(config,", "cudaLaunchKernelEx(cuwheel::fit_launch(config),", 1, 0, NULL },
		{ LAUNCH, "SharedMemorySize, smem_size)", "SharedMemorySize, cuwheel::is_hopper() ? smem_size : 0)", 1,
		  0, NULL },
		{ BINDING, "(is_sm90_compiled\\(\\) \\{\\s+#ifndef DISABLE_SM90_FEATURES\\s+return) true;",
		  "$1 cuwheel::is_hopper();", 1, CW_REGEX, NULL },
		/* In Buffer's constructor: the kernels that sm_80 lacks are reached only through such a buffer. */
		{ BINDING, "^( +)CUDA_CHECK\\(cudaGetDevice\\(&device_id\\)\\);",
		  "$0\n$1if (num_rdma_bytes > 0 or low_latency_mode or num_ranks > NUM_MAX_NVL_PEERS)\n"
		  "$1    cuwheel::require_hopper();",
		  1, CW_REGEX, NULL },
		{ 0 },
	};
	static const char *const hopper_only[] = { "csrc/kernels/internode.cu", "csrc/kernels/internode_ll.cu" };

	if (host->apply_patch(job, "generations.patch") < 0 || edit_all(host, job, edits) < 0)
		return -1;
	if (!host->option_bool(job, "nvshmem"))
		return 0;
	for (size_t i = 0; i < sizeof hopper_only / sizeof *hopper_only; i++) {
		struct cw_edit edit = {
			.file = hopper_only[i],
			.find = "(?s).+",
			.replace = "#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900\n#line 1\n$0\n#endif\n",
			.count = 1,
			.flags = CW_REGEX,
		};

		if (host->edit(job, &edit) < 0)
			return -1;
	}
	host->left_out(job, "before sm_90: the internode and low-latency kernels");
	return 0;
}

static int patch(const struct cw_host *host, struct cw_job *job)
{
	if (check_choices(host, job) < 0 ||
	    (host->option_bool(job, "nvshmem") ? use_nvshmem(host, job) : drop_nvshmem(host, job)) < 0)
		return -1;
	if (find_arch(host, job, BEFORE_HOPPER) && find_arch(host, job, FROM_HOPPER))
		return serve_both_generations(host, job);
	return 0;
}

static int env(const struct cw_host *host, struct cw_job *job)
{
	host->set_env(job, "DISABLE_SM90_FEATURES", find_arch(host, job, FROM_HOPPER) ? "0" : "1");
	host->set_env(job, "DISABLE_AGGRESSIVE_PTX_INSTRS", host->option_bool(job, "aggressive_ptx") ? "0" : "1");
	host->expect_binary(job, "deep_ep_cpp.*");
	return 0;
}

static int smoke(const struct cw_host *host, struct cw_job *job)
{
	if (host->smoke_import(job, "deep_ep") < 0) /* which imports the extension */
		return -1;
	return host->smoke_script(job, "smoke_gpu.py", CW_NEEDS_GPU);
}

CW_EXPORT const struct cw_plugin cw_plugin = {
	CW_PLUGIN_HEAD,
	.name = "deep_ep",
	.summary = "DeepEP, with sm_80 beside Hopper in one wheel",
	.options =
		(const struct cw_option[]){
			{ "nvshmem", CW_BOOL, "true", NULL, "build the internode and low-latency kernels", CW_TRIMS },
			{ "aggressive_ptx", CW_BOOL, "false", NULL,
			  "use loads and stores that bypass L1; for arch 9.0 alone", 0 },
			{ 0 },
		},
	.patch = patch,
	.env = env,
	.smoke = smoke,
};
