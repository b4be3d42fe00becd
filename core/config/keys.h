/* The keys of a recipe and of cuwheel.yaml. The tables in docs/reference are made from them. */
#pragma once

#include "config/schema.h"

#define SOURCE_KINDS "pypi url git path wheel" /* in the order of enum source_kind */

extern const struct schema recipe_schema, config_schema;
