#include "repository.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CORE_CMAKE "transformer_engine/common/CMakeLists.txt"

enum { HOPPER = 90, BLACKWELL = 100 };

struct arch_list {
	const char *tokens; /* as NVTE_CUDA_ARCHS takes them: "80;90a;100" */
	long newest;
};

/* From Blackwell on, some files need an `a` or `f` target, and CMake adds one only for the numbers that it looks for.
 */
static bool gets_variants(const struct cw_host *host, struct cw_job *job, long sm)
{
	return host->match(job, host->format(job, "FIND CMAKE_CUDA_ARCHITECTURES \"%ld\"", sm),
			   host->read_file(job, CORE_CMAKE)) != NULL;
}

static int add_arch(const struct cw_host *host, struct cw_job *job, const char *arch, struct arch_list *list)
{
	if (!host->match(job, "\\A\\d+\\.\\d[af]?\\z", arch))
		return host->fail(job, "TransformerEngine's build has no way to ask for PTX; drop that from %s", arch);

	const char *minor = strchr(arch, '.') + 1, *suffix = minor + 1;
	long major = strtol(arch, NULL, 10), sm = 10 * major + (*minor - '0');

	if (*suffix == 'f')
		return host->fail(job,
				  "TransformerEngine picks the family targets itself, and %s would keep it from adding "
				  "the `a` ones; ask for %ld.0",
				  arch, major);
	if (sm >= BLACKWELL && !*suffix && !gets_variants(host, job, sm))
		return host->fail(job, "TransformerEngine would build no arch-specific kernels for %s; ask for %sa%s",
				  arch, arch,
				  gets_variants(host, job, 10 * major)
					  ? host->format(job, ", or for %ld.0, which covers its family", major)
					  : "");
	list->tokens = host->format(job, "%s%s%ld%s", list->tokens, *list->tokens ? ";" : "", sm, suffix);
	list->newest = sm;
	return 0;
}

static int read_archs(const struct cw_host *host, struct cw_job *job, struct arch_list *list)
{
	const char *rest = host->cell(job, "archs");

	*list = (struct arch_list){ "", 0 };
	if (!*rest)
		return host->fail(job, "TransformerEngine's core has kernels; set device_code: per_file");
	while (*rest) {
		size_t length = strcspn(rest, ";");

		if (add_arch(host, job, host->format(job, "%.*s", (int)length, rest), list) < 0)
			return -1;
		rest += length + (rest[length] == ';');
	}
	return 0;
}

/* A variable that upstream has renamed would be ignored without a word. */
static int require_knob(const struct cw_host *host, struct cw_job *job, const char *name)
{
	const char *quoted = host->format(job, "\"%s\"", name);

	if (host->match(job, quoted, host->read_file(job, "setup.py")) ||
	    host->match(job, quoted, host->read_file(job, "build_tools/utils.py")))
		return 0;
	return host->fail(job, "neither setup.py nor build_tools/utils.py reads %s; upstream has changed", name);
}

static int check_nccl_ep(const struct cw_host *host, struct cw_job *job, const struct arch_list *archs)
{
	bool exists = host->match(job, "NCCL_EP", host->read_file(job, CORE_CMAKE)) != NULL;

	if (exists && require_knob(host, job, "NVTE_WITH_NCCL_EP") < 0)
		return -1;
	if (!host->option_bool(job, "nccl_ep")) {
		if (exists)
			host->left_out(job, "nccl_ep");
		return 0;
	}
	if (!exists)
		return host->fail(job, "this version has no expert parallelism over NCCL; set nccl_ep: false");
	if (archs->newest < HOPPER)
		return host->fail(job, "the option 'nccl_ep' needs arch 9.0 or newer");
	if (!*host->glob(job, "3rdparty/nccl*/*"))
		return host->fail(job, "the option 'nccl_ep' needs upstream's NCCL submodule, such as 3rdparty/nccl, "
				       "in source.submodules");
	return 0;
}

/* These only save time, so a tree without the anchor is built as it is. */
static int save_time(const struct cw_host *host, struct cw_job *job)
{
	static const struct cw_edit edits[] = {
		/* The build requirements name every framework, whichever is built. */
		{ .file = "pyproject.toml",
		  .find = ",\\s*\"(?:jax|flax)[<>=~][^\"]*\"",
		  .replace = "",
		  .count = CW_SOME,
		  .flags = CW_REGEX },
		/* Among the compile flags, this absolute path would keep every CUDA file from being reused. */
		{ .file = CORE_CMAKE,
		  .find = "^set\\(CMAKE_(?:CXX|CUDA)_FLAGS \"\\S+ (-Wl,--version-script=[^\"\\s]+)\"\\)",
		  .replace = "add_link_options(\"$1\")",
		  .count = CW_SOME,
		  .flags = CW_REGEX },
	};

	for (const struct cw_edit *edit = edits; edit < edits + sizeof edits / sizeof *edits; edit++)
		if (*host->glob(job, edit->file) && host->match(job, edit->find, host->read_file(job, edit->file)) &&
		    host->edit(job, edit) < 0)
			return -1;
	return 0;
}

int repository_patch(const struct cw_host *host, struct cw_job *job)
{
	struct arch_list archs;

	if (!host->read_file(job, CORE_CMAKE) || read_archs(host, job, &archs) < 0 ||
	    require_knob(host, job, "NVTE_CUDA_ARCHS") < 0 || check_nccl_ep(host, job, &archs) < 0)
		return -1;
	if (strcmp(host->cell(job, "device_code"), "per_file") != 0)
		return host->fail(
			job,
			"the whole repository needs device_code: per_file, as some files need targets of their own");
	return save_time(host, job);
}

/* CMake takes the folder as a hint, and would go on to another cuDNN if it were wrong. */
static int choose_cudnn(const struct cw_host *host, struct cw_job *job)
{
	const char *folder = host->option(job, "cudnn");

	if (strcmp(folder, "torch") == 0)
		folder = host->format(job, "%s/nvidia/cudnn", host->cell(job, "site_packages"));
	else if (strcmp(folder, "toolkit") == 0)
		folder = host->cell(job, "cuda_home");

	FILE *header = *folder == '/' ? fopen(host->format(job, "%s/include/cudnn.h", folder), "r") : NULL;

	if (!header || fclose(header) != 0)
		return host->fail(job,
				  "%s has no include/cudnn.h; set the option 'cudnn' to torch, toolkit or the absolute "
				  "path of a cuDNN",
				  folder);
	host->set_env(job, "CUDNN_PATH", folder);
	return 0;
}

int repository_env(const struct cw_host *host, struct cw_job *job)
{
	struct arch_list archs;

	if (read_archs(host, job, &archs) < 0 || choose_cudnn(host, job) < 0)
		return -1;
	host->set_env(job, "NVTE_CUDA_ARCHS", archs.tokens);
	host->set_env(job, "NVTE_FRAMEWORK", "pytorch");
	host->set_env(job, "NVTE_SKIP_SUBMODULE_CHECKS_DURING_BUILD", "1");
	host->set_env(job, "NVTE_RELEASE_BUILD", "0");	       /* which leaves the binding out */
	host->set_env(job, "NVTE_USE_CCACHE", "0");	       /* which displaces the launcher */
	host->set_env(job, "NVTE_BUILD_THREADS_PER_JOB", "1"); /* the launcher adds threads when cores are spare */
	host->expect_binary(job, "transformer_engine/libtransformer_engine.so");
	return 0;
}
