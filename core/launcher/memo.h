/*
 * What preprocessing came to, with every path that it asked for, found or not. While each of those is as it was, the
 * same call would give the same text, and need not run.
 */
#pragma once

#include "launcher/command.h"

struct memo {
	const struct launcher_settings *settings;
	const char *dir; /* the call's current folder */
	const char *file;
};

/* `named` is the digest of the files on the command line. */
struct memo memo_of(struct arena *a, const struct launcher_settings *settings, const struct call *call,
		    const struct command *command, const struct strings *env, const char *named);
/* The digest of the text, or NULL. */
const char *memo_recall(struct arena *a, const struct memo *memo);
/* `list` is the file from accesses_end_list, in the folder that was made for the call's output. */
void memo_keep(struct arena *a, const struct memo *memo, const char *digest, const char *list);
