/* Finding recipe files, and putting together one recipe's document from its `extends` chain and --set. */
#pragma once

#include "recipe/node.h"

/* The recipes in ./recipes and the bundled ones. */
struct strings catalog_names(struct arena *a);

struct catalog_entry {
	const char *id;	      /* the file's stem */
	struct strings files; /* real paths: its own, then those that it extends */
	const struct node *root;
};

/* `reference` is a name, or the path of a YAML file. The result has passed recipe_schema. */
int catalog_read(struct arena *a, const char *reference, const struct strings *settings, struct catalog_entry *entry,
		 struct error *err) CHECKED;
