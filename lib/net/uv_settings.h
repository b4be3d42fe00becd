/* The user's settings for uv and pip say where packages come from. */
#pragma once

#include "net/tools.h"

/*
 * Both give a text without credentials. The first changes with where packages come from, and the second with any
 * setting that may change which packages are chosen.
 */
const char *uv_sources(struct arena *a);
const char *uv_settings(struct arena *a);
/* Gives the files and folders of this machine that those sources name, such as for find-links. */
struct strings uv_local_sources(struct arena *a);
/*
 * uv does not read pip's configuration, where most people have their mirror. Unless uv's own settings say which index
 * takes the public one's place, pip's are added to its variables.
 */
int uv_settings_adopt_pips(struct arena *a, const struct tools *tools, struct strings *env, struct error *err) CHECKED;
/* If uv's error names an index, this adds the setting that has brought it in. Returns -1. */
int uv_settings_blame(struct arena *a, struct error *err);
