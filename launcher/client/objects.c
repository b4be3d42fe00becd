#include "client/objects.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/hash.h"
#include "base/regex.h"

#define CACHE_SETTINGS "max_size = 20G\n"
/* This folder holds imported entries that differ from the cache's own. Its name is part of the format of exports. */
#define ALTERNATES "rivals"

/* The tag keeps the cache out of backups, and out of a local source that holds it. */
int objects_prepare(struct arena *a, const char *dir, struct error *err)
{
	const char *settings = path_join(a, dir, "ccache.conf");

	if (file_exists(settings) || (file_is_dir(dir) && !dir_is_writable(a, dir)))
		return 0;
	if (dir_names(a, dir).n == 0 && file_share_text(path_join(a, dir, "CACHEDIR.TAG"),
							"Signature: 8a477f597d28d172789f06886806bc55\n", err) < 0)
		return -1;
	return file_share_text(settings, CACHE_SETTINGS, err);
}

static const char *first_closed(struct arena *a, const char *path, int depth)
{
	struct strings names = depth ? dir_names(a, path) : (struct strings){ 0 };
	const char *found = access(path, R_OK | W_OK) < 0 && errno != ENOENT ? path : NULL;

	for (size_t i = 0; !found && i < names.n; i++)
		if (strlen(names.v[i]) == 1 || text_equal(names.v[i], OBJECTS_LOCK))
			found = first_closed(a, path_join(a, path, names.v[i]), depth - 1);
	return found;
}

const char *objects_first_closed(struct arena *a, const char *dir)
{
	return first_closed(a, dir, 2);
}

const char *objects_umask(struct arena *a, const char *dir)
{
	struct stat info;

	return stat(dir, &info) == 0 && (info.st_mode & (S_IWGRP | S_IWOTH))
		       ? arena_printf(a, "%03o", ~info.st_mode & 077)
		       : NULL;
}

bool objects_is_entry(struct arena *a, const char *name)
{
	return regex_find(a, "\\A(?:(?:[0-9a-z]/){2,4}|" ALTERNATES "/\\d+/)[0-9a-z]{20,}(?:[MR]|_?\\d*W)?\\z", name);
}

int objects_list(struct arena *a, const char *dir, struct strings *names, struct error *err)
{
	struct strings folders = dir_names(a, dir), files;

	*names = (struct strings){ 0 };
	for (size_t i = 0; i < folders.n; i++) {
		if ((strlen(folders.v[i]) != 1 && !text_equal(folders.v[i], ALTERNATES)) ||
		    !file_is_dir(path_join(a, dir, folders.v[i])))
			continue;
		if (dir_files(a, path_join(a, dir, folders.v[i]), NULL, NULL, &files, err) < 0)
			return -1;
		for (size_t j = 0; j < files.n; j++)
			if (objects_is_entry(a, path_join(a, folders.v[i], files.v[j])))
				strings_push(a, names, path_join(a, folders.v[i], files.v[j]));
	}
	return 0;
}

int objects_adopt(struct arena *a, const char *dir, const char *name, const char *path, struct error *err)
{
	bool is_alternate = text_starts(name, ALTERNATES "/");
	const char *key = regex_find(a, "\\A[0-9a-z]+",
				     is_alternate ? path_base(name) : text_replace(a, name, "/", "")),
		   *digest, *other;

	if (hash_file(a, path, &digest, err) < 0)
		return -1;
	for (int place = is_alternate;; place++) {
		const char *dest =
			place ? arena_printf(a, "%s/" ALTERNATES "/%d/%s", dir, place, key) : path_join(a, dir, name);

		if (hash_file(a, dest, &other, err) < 0)
			return dir_create(path_dir(a, dest), err) < 0 ? -1 : file_rename(path, dest, err);
		/* Two results of one name hold the same object. */
		if (text_equal(digest, other) || text_ends(name, "R") || text_ends(name, "W"))
			return 0;
	}
}

/* url_encode_path would do the same, but would make every compile load libcurl. */
static const char *as_url(struct arena *a, const char *path)
{
	struct buffer url = { 0 };

	for (const char *c = path; *c; c++)
		buffer_printf(a, &url, strchr(LETTERS DIGITS "/._-", *c) ? "%c" : "%%%02X", (unsigned char)*c);
	return buffer_text(&url);
}

const char *objects_remote_storage(struct arena *a, const char *dir, const char *own)
{
	struct strings places = dir_names(a, path_join(a, dir, ALTERNATES)), all = { 0 };
	const char *settings = places.n && !own ? file_text(a, path_join(a, dir, "ccache.conf")) : NULL;

	for (size_t i = 0; i < places.n; i++)
		strings_printf(a, &all, "file:%s/" ALTERNATES "/%s|read-only|layout=flat", as_url(a, dir),
			       as_url(a, places.v[i]));
	STRINGS_ADD(a, &all, settings ? regex_find(a, "^\\s*remote_storage[ \\t]*=(.*)", settings) : own);
	return all.n ? strings_join(a, &all, " ") : NULL;
}
