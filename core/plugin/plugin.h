/*
 * Finding and loading plugins. A plugin NAME is NAME/NAME.so with its data files beside it, or a lone
 * NAME.so, in a folder of $CUWHEEL_PLUGIN_PATH or in the installed one.
 */
#pragma once

#include <cuwheel/plugin.h>

#include "base/json.h"

/* What the main process knows of a plugin. It never loads one, since loading already runs the plugin's code. */
struct plugin {
	const char *name, *summary, *device_code;
	const char *library;
	const char *dir;    /* of its data files; NULL for a lone shared object */
	const char *digest; /* of its sources and data files */
	struct cw_option *options;
	size_t option_count;
	json_t *description; /* as `cuwheel plugins --json` prints it */
};

struct strings plugin_names(struct arena *a);
int plugin_find(struct arena *a, const char *name, struct plugin *plugin, struct error *err) CHECKED;
/* For a cell's own process. Fields that an older plugin lacks are zeroed. */
int plugin_load(const struct plugin *plugin, struct cw_plugin *hooks, struct error *err) CHECKED;
