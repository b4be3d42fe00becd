#include "config/rules.h"

#include "base/path.h"
#include "base/regex.h"
#include "base/secret.h"
#include "store/store.h"
#include "wheel/arch.h"
#include "wheel/name.h"
#include "wheel/version.h"
#include "yaml/node.h"

static const char *unless_like(struct arena *a, const char *pattern, const char *text, const char *complaint)
{
	return regex_find(a, arena_printf(a, "\\A(?:%s)\\z", pattern), text) ? NULL : complaint;
}

static const char *unless_among(struct arena *a, const char *words, const char *text)
{
	return text_among(text, words) ? NULL : arena_printf(a, "is not one of: %s", words);
}

/* These patterns go into the JSON Schema too, so they keep to what JavaScript knows. */
#define PATTERN_RULES(X)                                                                                      \
	X(rule_python, "3\\.(?:[89]|1[0-2]|(?:1[3-9]|[2-9]\\d)t?)",                                           \
	  "is not a Python version from 3.8 on, such as 3.12 or 3.14t")                                       \
	X(rule_torch, "\\d{1,2}\\.\\d{1,3}(?:\\.\\d{1,3}(?:(?:a|b|rc|\\.dev)\\d+)?)?",                        \
	  "is not a torch version such as 2.13.0")                                                            \
	X(rule_cuda, "cpu|[1-9]\\d\\.\\d", "is not 'cpu' or a CUDA version such as 13.0")                     \
	X(rule_label, "[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*", "is not made of letters and digits")              \
	X(rule_sha256, "[0-9a-fA-F]{64}", "is not 64 hexadecimal digits")                                     \
	X(rule_url, "(?:https?|file)://\\S+", "is not an http, https or file URL")                            \
	X(rule_not_a_flag, "[^-\\s][^\\n]*", "must be one line that does not start with '-'")                 \
	X(rule_any_variable, "[A-Za-z_]\\w*", "is not the name of an environment variable")                   \
	X(rule_positive, "[1-9]\\d{0,3}", "is not a number from 1 to 9999")                                   \
	X(rule_shards, "auto|[1-9]\\d?|1\\d\\d|2[0-4]\\d|25[0-6]", "is not 'auto' or a number from 1 to 256") \
	X(rule_action, "\\./[\\w./-]*|[\\w.-]+/[\\w./-]+@[\\w./-]+", "is not OWNER/REPO@COMMIT or ./FOLDER")  \
	X(rule_branch, "[\\w./*-]+", "is not the name or pattern of a branch or tag")                         \
	X(rule_cron, "(?:[\\w*/,-]+ +){4}[\\w*/,-]+", "is not five fields such as \"17 3 * * 1\"")            \
	X(rule_module, "[A-Za-z_]\\w*(?:\\.\\w+)*", "is not the name of a Python module")                     \
	X(rule_dependency, "[A-Za-z0-9][\\w.-]* *(?:[\\[(<>=!~@;][^\\r\\n]*)?",                               \
	  "is not a requirement such as numpy or \"setuptools<80\"")                                          \
	X(rule_count, "\\d{1,6}", "is not a number")                                                          \
	X(rule_strip, "\\d", "is not a number from 0 to 9")

#define CHOICE_RULES(X)                         \
	X(rule_platform, PLATFORMS)             \
	X(rule_toolchain, "auto system pinned") \
	X(rule_device_code, DEVICE_CODE_MODES)  \
	X(rule_check, "archs symbols run-paths stack cuda-major cxx-abi all-compiled features portable launches")

#define DEFINE_PATTERN_RULE(name, pattern, complaint)            \
	const char *name(struct arena *a, const char *text)      \
	{                                                        \
		return unless_like(a, pattern, text, complaint); \
	}
#define DEFINE_CHOICE_RULE(name, words)                     \
	const char *name(struct arena *a, const char *text) \
	{                                                   \
		return unless_among(a, words, text);        \
	}
#define PATTERN_SHAPE(name, text, complaint) { .rule = (name), .pattern = (text) },
#define CHOICE_SHAPE(name, words) { .rule = (name), .choices = (words) },

PATTERN_RULES(DEFINE_PATTERN_RULE)
CHOICE_RULES(DEFINE_CHOICE_RULE)

struct rule_shape rule_shape_of(schema_rule *rule)
{
	static const struct rule_shape shapes[] = { PATTERN_RULES(PATTERN_SHAPE) CHOICE_RULES(CHOICE_SHAPE) };

	for (size_t i = 0; i < COUNT_OF(shapes); i++)
		if (shapes[i].rule == rule)
			return shapes[i];
	return (struct rule_shape){ .rule = rule };
}

const char *rule_torch_or_false(struct arena *a, const char *text)
{
	return node_parse_bool(text) < 0 ? rule_torch(a, text) : NULL;
}

const char *rule_cuda_or_false(struct arena *a, const char *text)
{
	return node_parse_bool(text) < 0 ? rule_cuda(a, text) : NULL;
}

const char *rule_name(struct arena *a, const char *text)
{
	(void)a;
	return name_is_valid(text) ? NULL : "is not a name of letters, digits, '-', '_' and '.'";
}

const char *rule_version(struct arena *a, const char *text)
{
	if (strchr(text, '+'))
		return "has a local part; set that with label or local_version";
	return version_normalize(a, text) ? NULL : "is not a version such as 1.0.0 or 2.3.post1";
}

const char *rule_local_version(struct arena *a, const char *text)
{
	struct strings fields = strings_split(a, LOCAL_VERSION_FIELDS, " ");

	for (size_t i = 0; i < fields.n; i++)
		text = text_replace(a, text, arena_printf(a, "{%s}", fields.v[i]), "x");
	return *text && rule_label(a, text)
		       ? "may hold only letters, digits, dots, and in braces: " LOCAL_VERSION_FIELDS
		       : NULL;
}

const char *rule_archs(struct arena *a, const char *text)
{
	struct archs list;
	struct error why;

	return archs_parse(a, text, &list, &why) < 0 ? arena_printf(a, "is no arch list: %s", why.text) : NULL;
}

const char *rule_inner_path(struct arena *a, const char *text)
{
	(void)a;
	return *text && path_is_contained(text) ? NULL : "must be a relative path inside the source tree";
}

const char *rule_variable(struct arena *a, const char *text)
{
	if (text_among(text, "CC CXX CUDA_HOME CUDA_PATH CUDACXX PYTORCH_NVCC"))
		return "belongs to the machine: set CC, CXX or CUDA_HOME in cuwheel's own environment";
	if (text_among(text, "TORCH_CUDA_ARCH_LIST CUDAARCHS"))
		return "is set from the key archs";
	if (text_among(text, "MAX_JOBS CMAKE_BUILD_PARALLEL_LEVEL"))
		return "is cuwheel's to set; pass --jobs or --memory";
	return rule_any_variable(a, text);
}

const char *rule_manylinux(struct arena *a, const char *text)
{
	return node_parse_bool(text) < 0 ? unless_like(a, "(?:manylinux_)?2[._](?:28|31|34|35|39)", text,
						       "is not true, or one of: 2_28 2_31 2_34 2_35 2_39")
					 : NULL;
}

const char *rule_workflow_text(struct arena *a, const char *text)
{
	return strstr(text, "${{") ? "would be run as an expression in a workflow" : rule_not_a_flag(a, text);
}

const char *rule_sbatch(struct arena *a, const char *text)
{
	if (regex_find(a, "\\A--(?:array|dependency|job-name|output|error|chdir|wrap|wait)(?:=|\\z)", text))
		return "is cuwheel's to set";
	return unless_like(a, "--[a-z][a-z-]*(?:=[^\\n]*)?", text, "is not one long option such as --partition=build");
}

const char *rule_size(struct arena *a, const char *text)
{
	uint64_t bytes;

	(void)a;
	return text_to_bytes(text, &bytes) ? NULL : "is not a size such as 500MB or 4GiB";
}

const char *rule_time(struct arena *a, const char *text)
{
	double seconds;

	(void)a;
	return text_to_seconds(text, &seconds) ? NULL : "is not a time such as 90s or 5m";
}

const char *rule_version_condition(struct arena *a, const char *text)
{
	return version_meets(a, "0", text) < 0 ? "is not a condition such as 2.13 or \">=2.11,<2.14\"" : NULL;
}

const char *rule_cuda_condition(struct arena *a, const char *text)
{
	return text_equal(text, "cpu") ? NULL : rule_version_condition(a, text);
}

const char *rule_platform_condition(struct arena *a, const char *text)
{
	struct strings platforms = strings_split(a, PLATFORMS, " ");

	for (size_t i = 0; i < platforms.n; i++)
		if (path_matches(text, platforms.v[i]))
			return NULL;
	return "matches none of: " PLATFORMS;
}

const char *rule_condition(struct arena *a, const char *axis, const char *text)
{
	if (text_among(axis, "python torch"))
		return rule_version_condition(a, text);
	if (text_equal(axis, "cuda"))
		return rule_cuda_condition(a, text);
	return text_equal(axis, "platform") ? rule_platform_condition(a, text) : "is for an axis that does not exist";
}

const char *rule_store(struct arena *a, const char *text)
{
	if (secret_in_text(a, text))
		return "holds credentials, which belong into ~/.netrc";
	return store_why_malformed(a, text);
}
