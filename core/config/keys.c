#include "config/keys.h"

static const struct schema when_fields[] = {
	TEXTS("python", rule_version_condition),
	TEXTS("torch", rule_version_condition),
	TEXTS("cuda", rule_cuda_condition),
	TEXTS("platform", rule_platform_condition),
	{ 0 },
};

static const struct schema source_fields[] = {
	TEXT("pypi", rule_name),
	TEXT("url", rule_url),
	TEXT("git", rule_not_a_flag),
	TEXT("path", NULL),
	TEXT("wheel", NULL),
	TEXT("version", rule_version),
	TEXT("sha256", rule_sha256),
	TEXT("ref", rule_not_a_flag),
	TEXTS("submodules", rule_inner_path),
	TEXT("subdir", rule_inner_path),
	TEXTS("exclude", rule_inner_path),
	{ 0 },
};

static const struct schema marker_fields[] = {
	REQUIRED("file", rule_inner_path),
	REQUIRED("contains", NULL),
	{ 0 },
};

static const struct schema patch_fields[] = {
	REQUIRED("file", NULL),
	TEXT("strip", rule_strip),
	FIELDS("when", when_fields),
	FIELDS("upstreamed_if", marker_fields),
	{ 0 },
};

static const struct schema edit_fields[] = {
	REQUIRED("file", rule_inner_path), REQUIRED("find", NULL), REQUIRED("replace", NULL),	BOOL("regex"),
	TEXT("count", rule_positive),	   BOOL("optional"),	   FIELDS("when", when_fields), { 0 },
};

static const struct schema dependencies_fields[] = {
	TEXTS("add", rule_dependency),
	TEXTS("remove", rule_name),
	{ 0 },
};

static const struct schema estimate_fields[] = {
	REQUIRED("files", NULL),
	TEXT("count", rule_count),
	REQUIRED("time", rule_time),
	REQUIRED("memory", rule_size),
	{ 0 },
};

static const struct schema build_fields[] = {
	TEXTS("requires", rule_not_a_flag),
	TEXT_MAP("env", rule_variable),
	TEXT_MAP("config_settings", NULL),
	TEXT("torch_index", rule_url),
	BOOL("lineinfo"),
	BOOL("debug"),
	BOOL("compress"),
	BOOL("share_kernels"),
	BOOL("split_files"),
	BOOL("show_gpus"),
	TEXTS("headers", rule_inner_path),
	TEXT("disk", rule_size),
	TEXT("job_memory", rule_size),
	LIST_OF("estimates", estimate_fields),
	TEXTS("exclude", NULL),
	TEXTS("provided", NULL),
	{ 0 },
};

static const struct schema cpu_variant_fields[] = {
	TEXT_MAP("env", rule_variable),
	{ 0 },
};

static const struct schema verify_fields[] = {
	TEXTS("binaries", NULL),
	TEXT("max_size", rule_size),
	TEXTS("skip", rule_check),
	{ 0 },
};

static const struct schema smoke_fields[] = {
	TEXTS("imports", rule_module),
	TEXTS("scripts", NULL),
	TEXTS("gpu_scripts", NULL),
	TEXTS("requires", rule_not_a_flag),
	TEXTS("without", rule_name),
	BOOL("driver_stub"),
	{ 0 },
};

static const struct schema environment_fields[] = {
	TEXTS("requires", rule_not_a_flag),
	TEXT("index", rule_url),
	BOOL("newest"),
	TEXT_MAP("env", rule_any_variable),
	{ 0 },
};

static const struct schema suite_fields[] = {
	TEXTS("run", NULL),
	TEXTS("environments", rule_label),
	BOOL("gpu"),
	TEXTS("after", rule_label),
	TEXTS("artifacts", rule_inner_path),
	TEXT("timeout", rule_time),
	TEXT_MAP("env", rule_any_variable),
	FIELDS("when", when_fields),
	{ 0 },
};

static const struct schema test_fields[] = {
	TEXTS("requires", rule_not_a_flag),
	TEXTS("from_source", rule_inner_path),
	TEXTS("files", NULL),
	MAP_OF("environments", rule_label, environment_fields),
	MAP_OF("suites", rule_label, suite_fields),
	{ 0 },
};

static const struct schema recipe_fields[] = {
	TEXT("extends", NULL),
	TEXT("name", rule_name),
	TEXT("version", rule_version),
	TEXT("description", NULL),
	TEXT("label", rule_label),
	TEXT("local_version", rule_local_version),
	TEXT("plugin", rule_name),
	{ .key = "options", .type = SCHEMA_MAP, .inner = &(const struct schema)TEXTS(NULL, NULL) },
	FIELDS("source", source_fields),
	LIST_OF("patches", patch_fields),
	LIST_OF("edits", edit_fields),
	FIELDS("dependencies", dependencies_fields),
	TEXTS("archs", rule_archs),
	TEXT("device_code", rule_device_code),
	TEXT("torch", rule_torch_or_false),
	TEXT("cuda", rule_cuda_or_false),
	TEXT("abi3", rule_python),
	TEXT("manylinux", rule_manylinux),
	TEXT("toolchain", rule_toolchain),
	FIELDS("cpu_variant", cpu_variant_fields),
	FIELDS("when", when_fields),
	FIELDS("build", build_fields),
	FIELDS("verify", verify_fields),
	FIELDS("smoke", smoke_fields),
	FIELDS("test", test_fields),
	{ 0 },
};

const struct schema recipe_schema = FIELDS(NULL, recipe_fields);
