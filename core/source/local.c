#include "source/local.h"

#include "base/dir.h"
#include "base/hash.h"
#include "os/state.h"

static bool holds(struct arena *a, const char *dir, const char *patterns)
{
	struct strings names = dir_names(a, dir), wanted = strings_split(a, patterns, " ");

	for (size_t i = 0; i < names.n; i++)
		if (path_matches_any(&wanted, names.v[i]))
			return true;
	return false;
}

struct exclusions {
	struct strings own_paths;
	const struct strings *patterns;
	const char *out;
	bool is_logged;
};

/* Folders are told by what is in them: a `build` or `dist` may well be source. */
static bool is_generated_folder(struct arena *a, const char *path, const char *name)
{
	return holds(a, path, "pyvenv.cfg conda-meta CACHEDIR.TAG .cuwheel.lock " LOCAL_OUTPUT_MARK) ||
	       (holds(a, path, "CMakeCache.txt") && !holds(a, path, "CMakeLists.txt")) ||
	       (text_equal(path_base(name), "build") && holds(a, path, "temp.linux-* lib.linux-* bdist.linux-*")) ||
	       (text_among(name, "dist wheelhouse") && holds(a, path, "*.whl *.tar.gz")) ||
	       (text_equal(name, "sources") && holds(a, path, "*-linux_x86_64 *-linux_aarch64 *-win_a??64"));
}

static bool is_not_source(struct arena *a, const char *path, const char *name, const void *context)
{
	const struct exclusions *exclusions = context;
	const char *base = path_base(name);

	if (text_among(base, ".git .hg .svn __pycache__ .eggs CMakeFiles CMakeCache.txt") ||
	    text_ends(base, ".egg-info") || text_ends(base, ".o") || strings_has(&exclusions->own_paths, path) ||
	    path_matches_any(exclusions->patterns, name) ||
	    (text_ends(base, ".whl") && text_equal(path_dir(a, path), exclusions->out)))
		return true;

	bool is_generated = file_is_dir(path) && is_generated_folder(a, path, name);

	if (is_generated && exclusions->is_logged)
		note("leaving out the folder %s, which holds an environment, a cache or a build's output", name);
	return is_generated;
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
	/* With its time, since make and Cython tell by that whether a generated file is stale. */
	if ((copy && (file_copy(path, copy, err) < 0 || file_copy_time(path, copy, err) < 0)) ||
	    hash_file(a, copy ? copy : path, &digest, err) < 0)
		return -1;
	hash_add_text(hash, file_is_executable(path) ? "program" : "file");
	hash_add_text(hash, digest);
	return 0;
}

static int take_all(struct arena *a, const char *root, struct exclusions *exclusions, const char *dest,
		    const char **digest, struct error *err)
{
	struct strings files;
	struct hash *hash = hash_start(a);
	int rc = 0;

	strings_push(a, &exclusions->own_paths, path_real(a, state_path(a, ".")));
	if (dir_files(a, root, is_not_source, exclusions, &files, err) < 0 || (dest && dir_create(dest, err) < 0))
		return -1;
	for (size_t i = 0; rc == 0 && i < files.n; i++) {
		struct arena scratch = { 0 };

		rc = take(&scratch, root, files.v[i], dest, hash, err);
		arena_release(&scratch);
	}
	*digest = hash_finish(a, hash);
	return rc;
}

int local_snapshot(struct arena *a, const struct recipe *recipe, const char *out, const char *dest, const char **digest,
		   struct error *err)
{
	const char *root = path_real(a, recipe->source.location);
	struct exclusions exclusions = { .patterns = &recipe->source.exclude,
					 .out = path_real(a, out),
					 .is_logged = dest };

	if (!root || !file_is_dir(root))
		return error_input(err, "source.path: %s is not a folder", recipe->source.location);
	strings_extend(a, &exclusions.own_paths, &recipe->files);
	strings_extend(a, &exclusions.own_paths, &recipe->not_source);
	strings_push(a, &exclusions.own_paths, exclusions.out);
	return take_all(a, root, &exclusions, dest, digest, err);
}

int local_digest(struct arena *a, const char *dir, const char **digest, struct error *err)
{
	const char *root = path_real(a, dir);

	return take_all(a, root ? root : dir, &(struct exclusions){ .patterns = &(struct strings){ 0 } }, NULL, digest,
			err);
}
