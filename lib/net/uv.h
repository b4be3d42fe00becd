/* This file runs uv against the package indexes, with the user's own settings for uv, or else for pip. */
#pragma once

#include "net/uv_settings.h"

struct uv_indexes {
	const char *first;	/* This index is searched before the default one. It may be NULL. */
	bool is_optional;	/* The caller can do without an answer, so there is just one try. */
	bool is_quiet;		/* The command is not logged, since there is no log outside a cell. */
	bool *was_out_of_reach; /* Unless NULL, it is set after a failure that says nothing of the request. */
	bool is_for_tools;	/* The user's constraints do not apply. */
	bool wants_newest;	/* Pre-releases count, and so does every index. */
	/*
	 * `pip install` writes to these site-packages. What it installs there is checked against its RECORD, and
	 * fetched again if uv's cache has lost files of it.
	 */
	struct strings sites;
};

/* `arguments` start with the subcommand. */
int uv_run(struct arena *a, const struct uv_indexes *indexes, const struct strings *arguments, const char **output,
	   struct error *err) CHECKED;
/* Runs uv without a network, and without the user's settings. */
int uv_run_offline(struct arena *a, const struct strings *arguments, struct error *err) CHECKED;
/* Gives a wheel's platform tag as uv names it, or NULL for any platform. */
const char *uv_platform(const char *tag);
