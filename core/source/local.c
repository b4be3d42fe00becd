#include "source/local.h"

#include "base/dir.h"
#include "base/hash.h"
#include "base/state.h"

static bool holds(struct arena *a, const char *dir, const char *patterns)
{
	struct strings names = dir_names(a, dir), wanted = strings_split(a, patterns, " ");

	for (size_t i = 0; i < names.n; i++)
		if (path_matches_any(&wanted, names.v[i]))
			return true;
	return false;
}

/* Folders are told by what is in them: a `build` or `dist` may well be source. */
static bool is_not_source(struct arena *a, const char *path, const char *name, const void *own_paths)
{
	const char *base = path_base(name);

	if (text_among(base, ".git .hg .svn __pycache__ .eggs") || text_ends(base, ".egg-info") ||
	    strings_has(own_paths, path))
		return true;
	if (!file_is_dir(path))
		return false;
	return holds(a, path, "pyvenv.cfg conda-meta CMakeCache.txt CACHEDIR.TAG") ||
	       (text_equal(base, "build") && holds(a, path, "temp.linux-* lib.linux-* bdist.linux-*")) ||
	       (text_among(name, "dist wheelhouse") && holds(a, path, "*.whl *.tar.gz"));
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
				   "%s links to a folder outside the source; make source.path a folder that holds "
				   "both, and set source.subdir",
				   path);
	if ((copy && file_copy(path, copy, err) < 0) || hash_file(a, copy ? copy : path, &digest, err) < 0)
		return -1;
	hash_add_text(hash, file_is_executable(path) ? "program" : "file");
	hash_add_text(hash, digest);
	return 0;
}

int local_snapshot(struct arena *a, const struct recipe *recipe, const char *out, const char *dest, const char **digest,
		   struct error *err)
{
	const char *root = path_real(a, recipe->source.location);
	struct strings own_paths = { 0 }, files;
	struct hash *hash = hash_start(a);
	int rc = 0;

	if (!root || !file_is_dir(root))
		return error_input(err, "source.path: %s is not a folder", recipe->source.location);
	strings_extend(a, &own_paths, &recipe->files);
	strings_push(a, &own_paths, path_real(a, out));
	strings_push(a, &own_paths, path_real(a, state_path(a, ".")));
	if (dir_files(a, root, is_not_source, &own_paths, &files, err) < 0 || (dest && dir_create(dest, err) < 0))
		return -1;
	for (size_t i = 0; rc == 0 && i < files.n; i++) {
		struct arena scratch = { 0 };

		rc = take(&scratch, root, files.v[i], dest, hash, err);
		arena_release(&scratch);
	}
	*digest = hash_finish(a, hash);
	return rc;
}
