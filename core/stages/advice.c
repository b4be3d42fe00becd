#include "stages/advice.h"

#include "base/dir.h"
#include "base/regex.h"
#include "source/submodules.h"

#define NO_MODULE "No module named '(\\w+)"
#define NO_FILE                                                                                                     \
	"(?:fatal error: |No such file or directory: ')([^:']+)(?:: No such file|')|missing and no known rule|not " \
	"contain a CMakeLists|not an existing directory|package directory '.*' does not exist"
#define UNKNOWN_NAME "error: (?|identifier \"(\\w+)\" is undefined|\\W+(\\w+)\\W+ (?:was not declared|undeclared))"
#define FOREIGN_HEADER "\\A(?:/|(?:site|toolkit|cuda|host|python|tmp/lean)/)"
#define COMPILES_AT_RUN_TIME "cpp_extension(?:\\.| import .*)\\bload(?:_inline)?\\b|\\bRaw(?:Kernel|Module)\\(|\\bnvrtc"
#define EDITS "  edits:\n    - {file: \"%s\", find: \"%s\", replace: \"NEW TEXT\"}"

/* The first row that matches counts. */
static const struct {
	const char *pattern, *advice;
} usual[] = {
	{ "No module named 'pkg_resources'",
	  "newer versions of setuptools lack it; add \"setuptools<81\" to build.requires" },
	{ "URLError|ConnectionError|Could not resolve host|Failed to clone|Each download failed|Build step for \\S+ "
	  "failed",
	  "upstream's build downloads something; look in its build files for the variable that turns that off, and set "
	  "it in build.env" },
	{ "no NVIDIA driver|No CUDA GPUs are available|CUDA driver version is insufficient",
	  "upstream's build is told of the cell's GPUs, but can't run code on them; try build.show_gpus: false" },
	{ "relocation truncated|GOTPCREL",
	  "the library has grown past the linker's limit of 2 GiB; build for fewer arches, or leave kernels out" },
	{ "cannot find -lcuda\\b", "this toolkit has no stub of the driver; set smoke.driver_stub: true, and "
				   "toolchain: pinned to get one that has" },
	{ "CUDA::\\w+_static\\b(?s:.*)not found|cannot find -l(?:cu|npp|nv)\\w+_static\\b",
	  "this toolkit lacks that static library, as NVIDIA's Python packages do; set CUDA_HOME to a whole toolkit" },
	{ "cannot find -l", "install that library, or add its folder to LIBRARY_PATH" },
};

static const char *for_missing_file(struct arena *a, const struct build_spec *spec, const struct build_failure *failure)
{
	const char *cause = failure->cause;
	struct strings empty = submodules_empty(a, spec->tree);
	const char *name = regex_find(a, NO_FILE, cause);

	for (size_t i = 0; name && i < failure->omitted.n; i++)
		if (strstr(cause, path_base(regex_find(a, "\\A(?s:(.*?)(?:: |\\z))", failure->omitted.v[i]))))
			return arena_printf(a, "cuwheel left out %s", failure->omitted.v[i]);
	if (name && empty.n)
		return arena_printf(
			a,
			"the source has empty submodules: %s. For a git source, list the one that it needs in "
			"source.submodules; in a checkout, run `git submodule update --init --recursive`",
			strings_join(a, &empty, ", "));
	if (!name || regex_find(a, "\\A(?:THC?|ATen|c10|torch|caffe2)/", name))
		return NULL;
	return "if that file is the package's own, its release lacks it, and `cuwheel add --git URL` takes the "
	       "repository instead. If it is a library's, install that, and add its folder to CPATH";
}

const char *advice_own_file(struct arena *a, const struct build_spec *spec, const char *cause)
{
	const char *name =
		regex_find(a, "\\A(\\S.*?)(?::\\d+|\\(\\d+\\))(?::\\d+)?: (?:fatal |catastrophic )?error", cause);
	const char *path = name ? path_real(a, path_join(a, build_spec_dir(a, spec), name)) : NULL;

	return path ? path_below(path, spec->tree) : NULL;
}

static const char *for_compiler(struct arena *a, const struct build_spec *spec, const struct build_failure *failure)
{
	const char *cause = failure->cause;
	const struct target *target = &spec->target;
	const char *file = advice_own_file(a, spec, cause), *name = regex_find(a, UNKNOWN_NAME, cause);
	struct strings failed = failure->failed, versions = { 0 };

	if (!regex_find(a, "(?::\\d+|\\(\\d+\\)): (?:fatal |catastrophic )?error", cause) || (!file && failed.n == 0))
		return NULL;
	if (target->torch)
		strings_printf(a, &versions, "torch %s", target->torch);
	if (target_uses_cuda(target))
		strings_printf(a, &versions, "CUDA %s", target->cuda);
	const char *all = versions.n ? strings_join(a, &versions, " and ") : "this compiler";

	if (!file && regex_find(a, FOREIGN_HEADER, cause))
		return arena_printf(a,
				    "the error is inside a header of the system, the toolkit or torch, while %s is "
				    "compiled. These may not fit each other, or that file, with %s. Try toolchain: "
				    "pinned, or another %s--cuda",
				    failed.v[0], all, target->torch ? "--torch or " : "");
	return arena_printf(
		a,
		"the package's own code does not compile with %s. Try %sa newer release if there is one, or "
		"change its code in the recipe:\n" EDITS,
		all, target->torch ? "an older --torch or --cuda, " : "", file ? file : failed.v[0],
		name ? name : "OLD TEXT");
}

/* Code for a GPU also runs on later ones of the same major version. */
static const char *for_unknown_gpu(struct arena *a, const struct build_spec *spec)
{
	const char *script = file_text(a, path_join(a, build_spec_dir(a, spec), "setup.py"));

	for (size_t i = 0; i < spec->target.archs.n; i++) {
		int major = spec->target.archs.v[i].sm / 10, minor = spec->target.archs.v[i].sm % 10;

		if (regex_find(a, arena_printf(a, "(?<![\\d.])%d\\.?0(?![\\d.])", major), script) &&
		    !regex_find(a, arena_printf(a, "(?<![\\d.])%d\\.?%d(?![\\d.])", major, minor), script))
			return arena_printf(a,
					    "setup.py may not know the arch %d.%d. Code for %d.0 runs on that GPU too, "
					    "so try --archs %d.0",
					    major, minor, major, major);
	}
	return NULL;
}

const char *advice_for_build(struct arena *a, const struct build_spec *spec, const struct build_failure *failure)
{
	const char *cause = failure->cause;
	const char *module = regex_find(a, NO_MODULE, cause), *advice;

	for (size_t i = 0; i < COUNT_OF(usual); i++)
		if (regex_find(a, usual[i].pattern, cause))
			return usual[i].advice;
	if (module)
		return arena_printf(a,
				    "upstream's build imports %s without asking for it; add the package that has it to "
				    "build.requires in the recipe, as in:\n  build: {requires: [%s]}",
				    module, module);
	if (regex_find(a, "Command '\\[?'?git\\b", cause) && !file_exists(path_join(a, spec->tree, ".git")))
		return "upstream's build asks git, and this source has no .git; `cuwheel add --git URL` takes the "
		       "repository instead";
	if ((advice = for_missing_file(a, spec, failure)) || (advice = for_compiler(a, spec, failure)))
		return advice;
	if (text_starts(cause, "  File") && (advice = for_unknown_gpu(a, spec)))
		return advice;
	if (text_starts(cause, "  File"))
		return "upstream's build script stopped there. If a variable of its own settles that, set it in "
		       "build.env; the recipe's key edits can change the script";
	return NULL;
}

const char *advice_for_smoke(struct arena *a, enum smoke_cause cause, const char *said)
{
	const char *module = regex_find(a, NO_MODULE, said);

	if (module)
		return arena_printf(
			a,
			"if the package needs %s and does not say so, add to its recipe:\n  dependencies: {add: [%s]}",
			module, text_equal(module, "pkg_resources") ? "\"setuptools<81\"" : module);
	if (cause == SMOKE_LACKS_DRIVER)
		return "the package links NVIDIA's driver, which this machine lacks; set smoke.driver_stub: true to "
		       "test it with the toolkit's stub";
	return NULL;
}

const char *advice_for_no_kernels(struct arena *a, const struct build_spec *spec)
{
	struct strings files;

	if (dir_files(a, spec->tree, NULL, NULL, &files, ERROR_IGNORED) < 0)
		files.n = 0;
	for (size_t i = 0; i < files.n; i++)
		if (text_ends(files.v[i], ".py") && strchr(files.v[i], '/') &&
		    !regex_find(a, "\\A(?:test|bench|example)", files.v[i]) &&
		    regex_find(a, COMPILES_AT_RUN_TIME, file_text(a, path_join(a, spec->tree, files.v[i]))) &&
		    !regex_find(a, "Extension\\b", file_text(a, path_join(a, build_spec_dir(a, spec), "setup.py"))))
			return arena_printf(a,
					    "%s compiles kernels at run time, on first use. For a wheel without any, "
					    "set cuda: false and "
					    "verify.binaries: []",
					    files.v[i]);
	for (size_t i = 0; i < files.n; i++)
		if (text_ends(files.v[i], ".cu"))
			return arena_printf(
				a,
				"the source has %s, so its build may have downloaded a prebuilt wheel or skipped its "
				"kernels. Look for a variable such as FORCE_CUDA or FORCE_BUILD, and set it in "
				"build.env%s",
				files.v[i],
				spec->compile.options.shows_gpus
					? ""
					: "; or it sees no GPU, since build.show_gpus is false");
	return "the source has no .cu file. If its release lacks them, `cuwheel add --git URL` takes the repository "
	       "instead; if the package has no kernels, set device_code: none";
}
