/* The page of the static index that shows the whole matrix, with its gaps. */
#pragma once

#include "store/wheel_list.h"

#define OVERVIEW_FILE "matrix.html"

/* Gives a URL that is fit for an attribute. */
typedef const char *overview_link_fn(const void *context, const struct stored_wheel *wheel);

/* HTML with one table for each platform and CUDA. Every wheel is described. */
const char *overview_tables(struct arena *a, const struct wheel_list *list, overview_link_fn *link,
			    const void *context);
