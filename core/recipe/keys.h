/* The keys of a recipe, and the rules for values that flags share with it. docs/recipes.md explains each. */
#pragma once

#include "recipe/schema.h"

#define PLATFORMS "linux_x86_64 linux_aarch64 win_amd64 win_arm64"
#define SOURCE_KINDS "pypi url git path wheel"	  /* in the order of enum source_kind */
#define DEVICE_CODE_MODES "all per_file ptx none" /* in the order of enum device_code */
#define LOCAL_VERSION_FIELDS "cuda cuda_major cuda_nodot torch torch_nodot cxx11abi"

extern const struct schema recipe_schema;

schema_rule rule_python, rule_torch, rule_cuda, rule_platform;
/* For a condition on one of the axes python, torch, cuda and platform. */
const char *rule_condition(struct arena *a, const char *axis, const char *text);
