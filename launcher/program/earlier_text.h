/*
 * The cells of one run that have the same torch preprocess a shared CUDA file once. A later cell takes the result if
 * its command is the same, and so is each byte of each file that was read.
 */
#pragma once

#include "program/preprocess.h"

struct earlier_text {
	const char *path; /* This is NULL if the run has no other cell. */
	size_t inputs;	  /* The call had this many inputs before it was preprocessed. */
};

/* Gives true if `result` is filled in. Otherwise other cells wait for this one, until `held` is released. */
bool earlier_text_find(struct launch *l, const struct command *command, struct arena *held, struct earlier_text *text,
		       struct preprocessed *result);
void earlier_text_keep(struct launch *l, const struct command *command, const struct earlier_text *text,
		       const struct preprocessed *result);
