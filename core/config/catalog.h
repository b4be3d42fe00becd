/* Finding recipe files, and putting together one recipe's document from its `extends` chain and --set. */
#pragma once

#include "base/text.h"

struct node;

/* The recipes in ./recipes, those that plugins bring, and the bundled ones. */
struct strings catalog_names(struct arena *a);

/* The name of the recipe that a name or path stands for. */
const char *catalog_name_of(struct arena *a, const char *path);
/* The file of a recipe that a document names; a recipes folder beside that document comes first. */
int catalog_locate(struct arena *a, const struct node *reference, const char **path, struct error *err) CHECKED;

/* Whether the file, by its real path, came with cuwheel or a plugin, and so is not the user's to change. */
bool catalog_is_bundled(struct arena *a, const char *file);

struct catalog_entry {
	const char *id;	      /* the file's stem */
	struct strings files; /* real paths: its own, then those that it extends */
	const struct node *root;
	bool estimates_lag; /* whether options were set after the estimates */
};

/* `reference` is a name, or the path of a YAML file. The result has passed recipe_schema. */
int catalog_read(struct arena *a, const char *reference, const struct strings *settings, struct catalog_entry *entry,
		 struct error *err) CHECKED;
