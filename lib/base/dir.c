#include "base/dir.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/permissions.h"

static int create(const char *path, bool is_shared, struct error *err)
{
	struct arena a = { 0 };
	int rc = 0;

	if (file_is_dir(path))
		return 0;

	const char *parent = path_dir(&a, path);

	if (!text_equal(parent, path))
		rc = create(parent, is_shared, err);
	if (rc == 0 && mkdir(path, 0777) < 0 && !(errno == EEXIST && file_is_dir(path)))
		rc = error_errno(err, "can't create the folder %s", path);

	int fd = rc == 0 && is_shared ? file_open(&a, path, ERROR_IGNORED) : -1;

	if (fd >= 0)
		permissions_follow_folder(fd, parent, true);
	arena_release(&a);
	return rc;
}

int dir_create(const char *path, struct error *err)
{
	return create(path, false, err);
}

int dir_create_shared(const char *path, struct error *err)
{
	return create(path, true, err);
}

int dir_create_unique(struct arena *a, const char *prefix, const char **path, struct error *err)
{
	char *name = arena_printf(a, "%sXXXXXX", prefix);

	if (dir_create(path_dir(a, name), err) < 0)
		return -1;
	if (!mkdtemp(name))
		return error_errno(err, "can't create the folder %s", name);
	*path = name;
	return 0;
}

static bool is_real_dir(const char *path)
{
	struct stat info;

	return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

void dir_remove(const char *path)
{
	struct arena a = { 0 };

	if (unlink(path) == 0 || !is_real_dir(path))
		return;
	chmod(path, 0700);

	struct strings names = dir_names(&a, path);

	for (size_t i = 0; i < names.n; i++)
		dir_remove(path_join(&a, path, names.v[i]));
	rmdir(path);
	arena_release(&a);
}

static void remove_deferred(void *path)
{
	dir_remove(path);
}

void dir_remove_later(struct arena *a, const char *path)
{
	arena_defer(a, remove_deferred, arena_strdup(a, path));
}

struct strings dir_names(struct arena *a, const char *path)
{
	struct strings names = { 0 };
	DIR *dir = opendir(path);

	if (!dir)
		return names;
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (!text_among(entry->d_name, ". .."))
			strings_push(a, &names, arena_strdup(a, entry->d_name));
	closedir(dir);
	strings_sort(&names);
	return names;
}

struct walk {
	const char *root;
	dir_skip_fn *skip;
	const void *context;
	struct strings *files;
};

static int walk_below(struct arena *a, const struct walk *walk, const char *prefix, struct error *err)
{
	const char *dir = path_join(a, walk->root, prefix);

	if (access(dir, R_OK | X_OK) < 0)
		return error_errno(err, "can't read the folder %s", dir);

	struct strings names = dir_names(a, dir);

	for (size_t i = 0; i < names.n; i++) {
		const char *name = path_join(a, prefix, names.v[i]), *path = path_join(a, dir, names.v[i]);
		struct stat info;

		if (walk->skip && walk->skip(a, path, name, walk->context))
			continue;
		if (lstat(path, &info) < 0) {
			if (errno == ENOENT)
				continue; /* Another process has just removed the file. */
			return error_errno(err, "can't read %s", path);
		}
		if (S_ISREG(info.st_mode) || S_ISLNK(info.st_mode))
			strings_push(a, walk->files, name);
		else if (S_ISDIR(info.st_mode) && walk_below(a, walk, name, err) < 0)
			return -1;
	}
	return 0;
}

int dir_files(struct arena *a, const char *root, dir_skip_fn *skip, const void *context, struct strings *files,
	      struct error *err)
{
	*files = (struct strings){ 0 };
	return walk_below(a, &(struct walk){ root, skip, context, files }, "", err);
}

/* A build may count on an empty folder. */
static bool copy_folder(struct arena *a, const char *path, const char *name, const void *to)
{
	if (is_real_dir(path))
		(void)!dir_create(path_join(a, to, name), ERROR_IGNORED);
	return false;
}

int dir_copy(struct arena *a, const char *from, const char *to, struct error *err)
{
	const char *partial = file_partial_name(a, to);
	struct strings files;
	int rc = dir_create(partial, err) < 0 ? -1 : dir_files(a, from, copy_folder, partial, &files, err);

	for (size_t i = 0; rc == 0 && i < files.n; i++) {
		const char *path = path_join(a, from, files.v[i]), *copy = path_join(a, partial, files.v[i]);
		const char *target = dir_link_target(a, path);

		rc = target			      ? file_symlink(target, copy, err)
		     : file_copy(path, copy, err) < 0 ? -1
						      : file_copy_time(path, copy, err);
	}
	if (rc < 0 || (rc = file_rename(partial, to, err)) < 0)
		dir_remove(partial);
	return rc;
}

const char *dir_link_target(struct arena *a, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof target);

	return length < 0 ? NULL : arena_copy(a, target, (size_t)length);
}

static const char *nearest_existing(struct arena *a, const char *path)
{
	path = path_absolute(a, path);
	while (!file_exists(path) && !text_among(path, "/ ."))
		path = path_dir(a, path);
	return path;
}

uint64_t dir_free_space(struct arena *a, const char *path)
{
	struct statvfs info;

	return statvfs(nearest_existing(a, path), &info) < 0 ? 0 : (uint64_t)info.f_bavail * info.f_frsize;
}

bool dir_is_writable(struct arena *a, const char *path)
{
	path = nearest_existing(a, path);
	return file_is_dir(path) && access(path, W_OK | X_OK) == 0;
}
