/* The rules of recipes/known/porting.yaml, which explains each field. Only a cell that has failed reads them. */
#pragma once

#include "base/text.h"

struct porting_rule {
	const char *name, *error, *also, *says, *advice;
	struct strings flags, nvcc_flags, drops;
	long standard;
	const char *find, *replace, *include;
};

struct porting_rules {
	struct porting_rule *v;
	size_t n;
};

int porting_rules_read(struct arena *a, struct porting_rules *rules, struct error *err) CHECKED;
