#include "config/keys.h"

#include "config/recipe.h"

/* recipe.c reads the keys that have no member here. */
#define INTO(member) MEMBER(struct recipe, member)
#define LIST_INTO(member, how) INTO(member), .form = (how)

static const struct schema when_fields[] = { CONDITION_FIELDS, { 0 } };

static const struct schema source_fields[] = {
	TEXT("pypi", rule_name, "the name of an sdist on pip's index"),
	TEXT("url", rule_url, "the URL of a tar or zip archive"),
	TEXT("git", rule_not_a_flag, "the URL or path of a repository"),
	TEXT("path", NULL, "a folder, which is copied and never written to"),
	TEXT("wheel", NULL, "a finished wheel to rehost: a URL, a path with a slash, or a file name on pip's index"),
	TEXT("version", rule_version, "for `pypi`: the sdist's version, if it differs from the recipe's"),
	TEXT("sha256", rule_sha256, "the file's digest; required for `pypi`, `url` and `wheel`"),
	TEXT("ref", rule_not_a_flag, "for `git`: a branch, a tag or a commit (default: `HEAD`)"),
	TEXTS("submodules", rule_inner_path, "the submodules to fetch"),
	TEXT("subdir", rule_inner_path, "the folder to build (default: the root)"),
	TEXTS("exclude", rule_inner_path, "for `path` and `git`: patterns of files and folders to leave out"),
	{ 0 },
};

static const struct schema marker_fields[] = {
	TEXT("file", rule_inner_path, "a file of the source", REQUIRED),
	TEXT("contains", NULL, "the text to look for in `file`", REQUIRED),
	{ 0 },
};

static const struct schema patch_fields[] = {
	TEXT("file", NULL, "a git-style or plain unified diff", REQUIRED),
	TEXT("strip", rule_strip, "how many leading folders to drop from the diff's paths"),
	FIELDS("when", when_fields, "the cells that get the patch (default: all)"),
	FIELDS("upstreamed_if", marker_fields, "leaves the patch out if the source's `file` already `contains` a text"),
	{ 0 },
};

static const struct schema edit_fields[] = {
	TEXT("file", rule_inner_path, "a path from the source's root, or a pattern; `*` crosses slashes", REQUIRED),
	TEXT("find", NULL, "the old text", REQUIRED),
	TEXT("replace", NULL, "the new text, for every place that has the old one", REQUIRED),
	BOOL("regex", "`true` reads `find` as a PCRE2 pattern, and `${1}` in `replace` as its first group"),
	BOOL("code_only", "with `regex`: `true` starts no match inside a C or C++ comment or string"),
	TEXT("count", rule_positive, "how many places there must be (default: one or more)"),
	BOOL("optional", "`true` lets the file or the text be absent"),
	FIELDS("when", when_fields, "the cells that get the edit (default: all)"),
	{ 0 },
};

static const struct schema donor_fields[] = {
	TEXT("conda", rule_not_a_flag, "a package of conda-forge, as in `name=1.0=build`", INTO(donor.conda)),
	TEXT("url", rule_url, "in its place, the URL of a wheel or another archive", INTO(donor.url)),
	TEXT("sha256", rule_sha256, "the file's digest. This key and the next four are required, and so is `files`"),
	TEXT("library", rule_inner_path, "a pattern of the binary in it; `*` crosses slashes", INTO(donor.library)),
	TEXTS("archs", rule_archs, "the arches that it has cubins for"),
	TEXT("nvcc", rule_version, "the whole version of the nvcc that built it", INTO(donor.nvcc)),
	TEXT("host_arch", rule_archs,
	     "an arch for which the package's kernels compile quickly, to make their host side", INTO(donor.host_arch)),
	TEXTS("needs_defaults", NULL, "options that change each kernel, so that only their defaults can borrow"),
	FIELDS("when", when_fields, "the cells whose kernels have the donor's parameters (default: all)"),
	TEXT_MAP("files", NULL, "for each source that was compared, the digest that the log gives for it",
		 INTO(donor.files)),
	{ 0 },
};

static const struct schema dependencies_fields[] = {
	TEXTS("add", rule_dependency, "requirements to add to the wheel's own", LIST_INTO(dependencies.add, SORTED)),
	TEXTS("remove", rule_name, "names to take out of the wheel's requirements",
	      LIST_INTO(dependencies.remove, NAMES)),
	{ 0 },
};

static const struct schema estimate_fields[] = {
	TEXT("files", NULL, "a pattern of source files", REQUIRED),
	TEXT("count", rule_count, "how many files the pattern stands for (default: 1)"),
	TEXT("time", rule_time, "the CPU time of one file for one arch, as in `70s`", REQUIRED),
	TEXT("memory", rule_size, "the peak memory of one file, as in `1.2GB`", REQUIRED),
	ENTRY(SCHEMA_MAP, "options", NULL, (&(const struct schema){ .type = SCHEMA_LIST, .inner = EACH_TEXT(NULL) }),
	      "the values of the plugin's options that the files are for, so that a trim counts only its own"),
	{ 0 },
};

static const struct schema build_fields[] = {
	TEXTS("requires", rule_not_a_flag, "packages that the build needs, beside those in `pyproject.toml`",
	      LIST_INTO(requirements, REQUIREMENTS)),
	TEXT_MAP("env", rule_variable, "variables for upstream's build; they are recorded in the wheel", INTO(env)),
	TEXT_MAP("config_settings", NULL, "settings for the PEP 517 backend", INTO(build.config_settings)),
	TEXT("torch_index", rule_url, "the package index that has torch, as with `--torch-index`", INTO(torch_index)),
	BOOL("lineinfo", "`true` compiles with `-lineinfo`", INTO(build.lineinfo)),
	BOOL("debug", "`true` keeps upstream's and Python's `-g`", INTO(build.debug)),
	BOOL("compress", "`false` leaves the compression of the kernels to upstream", INTO(build.compress),
	     .fallback = true),
	BOOL("share_kernels", "`true` compiles CUDA files once for every torch (default: the plugin's choice, or no)"),
	BOOL("lean_headers", "`false` keeps the headers of torch and Python that a file can't be using",
	     INTO(build.has_lean_headers), .fallback = true),
	BOOL("split_files", "`false` keeps a plugin from splitting long files", INTO(build.splits_files),
	     .fallback = true),
	BOOL("show_gpus", "`false` shows the build this machine's real GPUs, and not the cell's",
	     INTO(build.shows_gpus), .fallback = true),
	TEXTS("headers", rule_inner_path, "headers that `doctor` must find, such as `cudnn.h`",
	      LIST_INTO(headers, SORTED)),
	TEXT("disk", rule_size, "the free space that `doctor` must find (default: 2GB)", INTO(disk),
	     .fallback = 2000000000),
	TEXT("job_memory", rule_size, "the memory to reserve for a file that has no estimate (default: 3GB)",
	     INTO(costs.job_memory), .fallback = 3000000000),
	LIST_OF("estimates", estimate_fields, "the time and memory that files take to compile"),
	TEXTS("exclude", NULL, "patterns of files to leave out of the wheel; `*` crosses slashes",
	      LIST_INTO(exclude, SORTED)),
	TEXTS("provided", NULL, "for `manylinux`: patterns of libraries that a dependency brings",
	      LIST_INTO(provided, SORTED)),
	{ 0 },
};

static const struct schema cpu_variant_fields[] = {
	TEXT_MAP("env", rule_variable, "variables to add to `build.env` in the cell without CUDA", INTO(cpu_env)),
	{ 0 },
};

static const struct schema verify_fields[] = {
	TEXTS("binaries", NULL, "patterns of the package's own binaries, each of which must match; `[]` for none",
	      LIST_INTO(binaries, SORTED)),
	TEXT("max_size", rule_size, "the largest that the wheel may be, as in `100MiB`", INTO(max_size)),
	TEXTS("skip", rule_check, "checks to report as skipped", LIST_INTO(skipped_checks, SORTED)),
	{ 0 },
};

static const struct schema smoke_fields[] = {
	TEXTS("imports", rule_module, "modules to import", INTO(smoke.imports)),
	TEXTS("scripts", NULL, "Python scripts to run; exit status 77 reports a skip"),
	TEXTS("gpu_scripts", NULL, "Python scripts that need a GPU; without one, only their launches are checked"),
	TEXTS("requires", rule_not_a_flag, "packages that the scripts need",
	      LIST_INTO(smoke.requirements, REQUIREMENTS)),
	TEXTS("without", rule_name, "dependencies of the wheel that are not to be installed",
	      LIST_INTO(smoke.without, NAMES)),
	BOOL("driver_stub", "`true` gives a machine without a GPU the toolkit's stub of the driver",
	     INTO(smoke.needs_driver_stub)),
	{ 0 },
};

static const struct schema environment_fields[] = {
	TEXTS("requires", rule_not_a_flag, "more packages; each replaces any other requirement on it, even on torch"),
	TEXT("index", rule_url, "an index to search before the default one"),
	BOOL("newest", "`true` takes the newest versions on all indexes, with pre-releases"),
	TEXT_MAP("env", rule_any_variable, "variables for the environment's suites"),
	{ 0 },
};

static const struct schema suite_fields[] = {
	TEXTS("run", NULL, "a program and its arguments, as a list or as words with quotes"),
	TEXTS("environments", rule_label, "where the suite runs (default: in all)"),
	BOOL("gpu", "`true` skips the suite without a GPU that the wheel serves"),
	TEXTS("after", rule_label, "earlier suites that must have passed; `smoke` is the first"),
	TEXTS("artifacts", rule_inner_path, "patterns of the files and folders to keep, of those that it writes"),
	TEXT("timeout", rule_time, "a time limit, as in `30m`"),
	TEXT_MAP("env", rule_any_variable, "variables for the suite"),
	FIELDS("when", when_fields, "the cells that get the suite (default: all)"),
	{ 0 },
};

static const struct schema test_fields[] = {
	TEXTS("requires", rule_not_a_flag, "packages for every environment, beside the wheel's own dependencies"),
	TEXTS("from_source", rule_inner_path, "files and folders of the patched source that the suites need"),
	TEXTS("files", NULL, "files and folders beside the recipe that the suites need"),
	MAP_OF("environments", rule_label, environment_fields, "environments by name (default: one, called `release`)"),
	MAP_OF("suites", rule_label, suite_fields, "suites by name; they run in this order"),
	{ 0 },
};

static const struct schema recipe_fields[] = {
	TEXT("extends", NULL, "another recipe to start from, by name or path"),
	TEXT("name", rule_name, "the package's name; the build fails if the source has another", INTO(name)),
	TEXT("version", rule_version, "the package's version; the build fails if the source has another"),
	TEXT("description", NULL, "one line for `cuwheel recipes`"),
	TEXT("label", rule_label, "a word to add to the version (default: `trimmed` if kernels are left out)",
	     INTO(label)),
	TEXT("local_version", rule_local_version, "the version's part after `+`; `\"\"` for none", INTO(local_version)),
	TEXT("plugin", rule_name, "the plugin that knows this upstream"),
	ENTRY(SCHEMA_MAP, "options", NULL, (&(const struct schema){ .type = SCHEMA_LIST, .inner = EACH_TEXT(NULL) }),
	      "values for the plugin's options"),
	TEXTS("for_model", NULL,
	      "`config.json` files of models, or their folders; the plugin keeps the kernels that they need"),
	FIELDS("source", source_fields, "where the source is"),
	LIST_OF("patches", patch_fields, "diffs to apply to the source"),
	LIST_OF("edits", edit_fields, "texts to replace in the source"),
	FIELDS("kernels_from", donor_fields, "a finished binary of the package that lends its kernels"),
	FIELDS("dependencies", dependencies_fields, "changes to the wheel's own requirements"),
	TEXTS("archs", rule_archs, "the arches to build for on a machine that has no GPU"),
	TEXT("device_code", rule_device_code,
	     "`all` (default) gives every file your arches; or `per_file`, `ptx`, `none`"),
	TEXT("torch", rule_torch_or_false, "the torch to build for (default: 2.13.0); `false` if none is needed"),
	TEXT("cuda", rule_cuda_or_false, "the CUDA to build with (default: 13.0); `false` if none is needed"),
	TEXT("abi3", rule_python,
	     "for an abi3 package, its oldest Python; the one wheel is for that, or torch's oldest", INTO(abi3)),
	TEXT("manylinux", rule_manylinux, "the manylinux tag of the Linux wheels, as in `2_28`"),
	TEXT("toolchain", rule_toolchain, "whose compilers build: `auto` (default), `pinned` or `system`"),
	FIELDS("cpu_variant", cpu_variant_fields, "lets `--cuda cpu` build the package without CUDA"),
	FIELDS("when", when_fields, "the cells that the package can be built for (default: all)"),
	FIELDS("build", build_fields, "settings for upstream's build"),
	FIELDS("verify", verify_fields, "settings for the checks"),
	FIELDS("smoke", smoke_fields, "the smoke tests, which end every build"),
	FIELDS("test", test_fields, "longer tests, for `cuwheel test`"),
	{ 0 },
};

const struct schema recipe_schema = FIELDS(NULL, recipe_fields, NULL);
