/* The text of one pass of the preprocessor, as the tree of the files that it has read, and their lines. */
#pragma once

#include "program/compile_call.h"

struct included {
	const char *path;      /* This is spelled as the compiler found it. */
	const char *directive; /* This line has included the file. Only a pass with -dI shows it. */
	size_t parent;	/* A parent stands before its children. The source is the first file, and its own parent. */
	bool is_own;	/* The file is the package's, and not one of torch, the compilers or the system. */
	bool is_system; /* The compiler passes this on to the headers that the file includes. */
};

struct text_line {
	const char *text;
	size_t file;
	const char *place; /* This is the file's path, unless #line gave another. */
	long number;
};

/* Blank lines and directives are not among the lines. */
struct pass_text {
	struct included *files;
	size_t file_count;
	struct text_line *lines;
	size_t line_count;
};

struct pass_text pass_text_read(struct arena *a, const struct launch *l, const char *path);
/* Gives the line as "FILE:LINE". */
const char *pass_text_place(struct arena *a, const struct text_line *line);

typedef bool pass_text_counts_fn(const struct included *file, const void *context);

/*
 * Compares two lists of passes, in the lines of those files that count. Gives the first place where they differ, or
 * NULL.
 */
const char *pass_text_first_difference(const struct launch *l, const struct strings *passes, const struct strings *real,
				       pass_text_counts_fn *counts, const void *context);
