#include "os/snapshot.h"

#include <sys/stat.h>

#include "base/dir.h"
#include "base/hash.h"
#include "os/checkout.h"
#include "os/state.h"

static bool holds(struct arena *a, const char *dir, const char *patterns)
{
	struct strings names = dir_names(a, dir), wanted = strings_split(a, patterns, " ");

	for (size_t i = 0; i < names.n; i++)
		if (path_matches_any(&wanted, names.v[i]))
			return true;
	return false;
}

/* A folder is judged by its content, since a `build` or `dist` may well be source. */
static bool is_generated_folder(struct arena *a, const char *path, const char *name)
{
	return holds(a, path, "pyvenv.cfg conda-meta CACHEDIR.TAG .cuwheel.lock " SNAPSHOT_OUTPUT_MARK) ||
	       (holds(a, path, "CMakeCache.txt") && !holds(a, path, "CMakeLists.txt")) ||
	       (text_equal(path_base(name), "build") && holds(a, path, "temp.linux-* lib.linux-* bdist.linux-*")) ||
	       (text_among(name, "dist wheelhouse") && holds(a, path, "*.whl *.tar.gz") &&
		!holds(a, path, "include *.h *.hpp *.cuh *.c *.cc *.cpp *.cu *.py")) ||
	       (text_equal(name, "sources") && holds(a, path, "*-linux_x86_64 *-linux_aarch64 *-win_a??64"));
}

static bool is_excluded(struct arena *a, const struct snapshot *s, const char *path, const char *name)
{
	return strings_has(&s->own_paths, path) || path_matches_any(s->patterns, name) ||
	       (text_ends(name, ".whl") && text_equal(path_dir(a, path), s->out));
}

/* Gives the reason for leaving out a file that might have been source, or NULL if it is taken. */
static const char *doubt_about(const char *path)
{
	struct stat info;

	if (lstat(path, &info) < 0 || S_ISDIR(info.st_mode))
		return NULL;
	if (!S_ISREG(info.st_mode) && !S_ISLNK(info.st_mode))
		return "it is no plain file";
	return text_ends(path, ".o") ? "it is an object file that git does not track" : NULL;
}

static bool is_generated_name(const char *name)
{
	return text_among(path_base(name), ".git .hg .svn __pycache__ .eggs CMakeFiles CMakeCache.txt") ||
	       text_ends(name, ".egg-info");
}

bool snapshot_is_generated(struct arena *a, const char *path, const char *name)
{
	return is_generated_name(name) || (file_is_dir(path) && is_generated_folder(a, path, name));
}

static bool is_not_source(struct arena *a, const char *path, const char *name, const void *context)
{
	const struct snapshot *s = context;
	const char *doubt;

	if (is_generated_name(name) || is_excluded(a, s, path, name))
		return true;
	if ((doubt = doubt_about(path))) {
		if (s->copy && !strings_has_sorted(&s->tracked, name))
			strings_printf(a, s->copy->omitted, "%s: %s", name, doubt);
		return true;
	}
	if (!file_is_dir(path))
		return false;
	if (is_generated_folder(a, path, name)) {
		if (s->copy)
			note("leaving out the folder %s, which holds an environment, a cache or a build's output",
			     name);
		return true;
	}
	/* A build may count on an empty folder. */
	return s->copy && !dir_link_target(a, path) && dir_create(path_join(a, s->copy->dest, name), ERROR_IGNORED) < 0;
}

/* Whatever git tracks is source, unless the recipe says otherwise. */
static int find_tracked(struct arena *a, struct snapshot *s, struct error *err)
{
	struct strings listed;

	if (checkout_tracked(a, s->root, &listed, err) < 0)
		return -1;
	for (size_t i = 0; i < listed.n; i++) {
		const char *path = path_join(a, s->root, listed.v[i]), *dir = path_dir(a, path);
		uint64_t size;
		bool is_taken =
			(file_stamp(a, path, &size) || dir_link_target(a, path)) && text_equal(path_real(a, dir), dir);

		for (; is_taken && !text_equal(path, s->root); path = path_dir(a, path))
			is_taken = !is_excluded(a, s, path, path_below(path, s->root));
		STRINGS_ADD(a, &s->tracked, is_taken ? listed.v[i] : NULL);
	}
	return 0;
}

static int take_link(const char *target, const char *copy, struct hash *hash, struct error *err)
{
	hash_add_text(hash, "link");
	hash_add_text(hash, target);
	return copy ? file_symlink(target, copy, err) : 0;
}

static int take(struct arena *a, const char *root, const char *name, const char *dest, struct hash *hash,
		struct error *err)
{
	const char *path = path_join(a, root, name), *copy = dest ? path_join(a, dest, name) : NULL;
	const char *target = dir_link_target(a, path), *real = target ? path_real(a, path) : NULL, *digest;

	hash_add_text(hash, name);
	if (target && (!real || path_below(real, root)))
		return take_link(real ? path_relative(a, path_dir(a, path), real) : target, copy, hash, err);
	if (file_is_dir(path))
		return error_input(err,
				   "%s links to a folder outside the source; list it in source.exclude, or make "
				   "source.path a folder that holds both and set source.subdir",
				   path);
	/* The copy keeps the file's time, since make and Cython tell by that whether a generated file is stale. */
	if ((copy && (file_copy(path, copy, err) < 0 || file_copy_time(path, copy, err) < 0)) ||
	    hash_file(a, copy ? copy : path, &digest, err) < 0)
		return -1;
	hash_add_text(hash, file_is_executable(path) ? "program" : "file");
	hash_add_text(hash, digest);
	return 0;
}

int snapshot_take(struct arena *a, struct snapshot *s, const char **digest, struct error *err)
{
	const char *dest = s->copy ? s->copy->dest : NULL;
	struct strings files;
	struct hash *hash = hash_start(a);
	int rc = 0;

	strings_push(a, &s->own_paths, path_real(a, state_path(a, ".")));
	if (find_tracked(a, s, err) < 0 || (dest && dir_create(dest, err) < 0) ||
	    dir_files(a, s->root, is_not_source, s, &files, err) < 0)
		return -1;
	strings_extend(a, &files, &s->tracked);
	strings_sort(&files);
	for (size_t i = 0; rc == 0 && i < files.n; i++) {
		struct arena scratch = { 0 };

		rc = take(&scratch, s->root, files.v[i], dest, hash, err);
		if (strings_has_sorted(&s->tracked, files.v[i])) /* This may decide whether the wheel gets it. */
			hash_add_text(hash, "tracked");
		arena_release(&scratch);
	}
	*digest = hash_finish(a, hash);
	return rc;
}

int snapshot_digest(struct arena *a, const char *dir, const char **digest, struct error *err)
{
	const char *root = path_real(a, dir);

	return snapshot_take(a, &(struct snapshot){ .root = root ? root : dir, .patterns = &(struct strings){ 0 } },
			     digest, err);
}
