/* Folders and trees of files. No function here follows a symbolic link inside a tree. */
#pragma once

#include "base/file.h"

/* Creates the folder and its parents. */
int dir_create(const char *path, struct error *err) CHECKED;
/* Works like dir_create, but opens each new folder to those who may use its parent, whatever the umask is. */
int dir_create_shared(const char *path, struct error *err) CHECKED;
/* Creates a new folder whose name is `prefix` plus a random ending. */
int dir_create_unique(struct arena *a, const char *prefix, const char **path, struct error *err) CHECKED;
/* Removes a file or a tree, as far as it can. */
void dir_remove(const char *path);
/* Calls dir_remove when the arena is released. */
void dir_remove_later(struct arena *a, const char *path);
/* Gives the sorted names in a folder, or none if it can't be read. */
struct strings dir_names(struct arena *a, const char *path);

/* Says whether to leave out the entry, and all below it. `name` is relative to the root. */
typedef bool dir_skip_fn(struct arena *a, const char *path, const char *name, const void *context);

/* Lists the files and links below a folder, relative to it, in a fixed order. `skip` may be NULL. */
int dir_files(struct arena *a, const char *root, dir_skip_fn *skip, const void *context, struct strings *files,
	      struct error *err) CHECKED;

/* Copies a tree's files, links and folders to a new folder, which appears when it is complete. */
int dir_copy(struct arena *a, const char *from, const char *to, struct error *err) CHECKED;

/* Gives what a symbolic link points to, or NULL for any other kind of file. */
const char *dir_link_target(struct arena *a, const char *path);
/* Gives the free bytes on the disk that holds the path, or would hold it. */
uint64_t dir_free_space(struct arena *a, const char *path);
/* Says whether files can be put into the folder, once it has been created. */
bool dir_is_writable(struct arena *a, const char *path);
