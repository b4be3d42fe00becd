/* Loading plugins, and what they say of themselves. */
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

int plugin_find(struct arena *a, const char *name, struct plugin *plugin, struct error *err) CHECKED;
/* For a cell's own process. Fields that an older plugin lacks are zeroed. */
int plugin_load(const struct plugin *plugin, struct cw_plugin *hooks, struct error *err) CHECKED;
