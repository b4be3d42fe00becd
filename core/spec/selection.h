/* From what a user asks for to cells, each with its arches and its settings from cuwheel.yaml. */
#pragma once

#include "config/config.h"
#include "spec/defaults.h"

struct selection {
	const struct config *config; /* zeroed if there is none */
	struct strings names;	     /* of recipes, or their paths; none stands for all of the config's */
	struct axes axes;	     /* values that have passed their rules; an empty list leaves the axis open */
	struct strings ids;	     /* if any, these cells alone; "ID@COMMIT" pins a git source */
	struct strings settings;     /* "key.path=value", for each recipe */
	const char *archs;	     /* a list or "native"; or NULL */
	bool has_torch_index;
	bool with_optional;    /* all optional cells of the matrix */
	bool is_quiet;	       /* about a recipe that has no cell */
	const json_t *planned; /* by id, the entries of a plan, whose arches and commits count; or NULL */
	plugin_finder *find_plugin;
	const struct probes *probes;
};

/* Fails if there is no such cell. */
int selection_resolve(struct arena *a, const struct selection *request, struct cells *cells, struct error *err) CHECKED;
/* The same without their siblings, and perhaps none. */
int selection_expand(struct arena *a, const struct selection *request, struct cells *cells, struct error *err) CHECKED;
