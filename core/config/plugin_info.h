/* What a plugin says of itself. The main process never loads one, since loading already runs the plugin's code. */
#pragma once

#include <cuwheel/plugin.h>

#include "base/json.h"

struct plugin {
	const char *name, *summary, *device_code;
	bool shares_kernels;
	const char *library;
	const char *dir;    /* of its data files; NULL for a lone shared object */
	const char *digest; /* of its sources and data files */
	struct cw_option *options;
	size_t option_count;
	json_t *description; /* as `cuwheel plugins --json` prints it */
};

typedef int plugin_finder(struct arena *a, const char *name, struct plugin *plugin, struct error *err);
