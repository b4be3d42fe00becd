#include "run/cache.h"

#include <stdlib.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/regex.h"
#include "client/objects.h"
#include "net/tools.h"
#include "os/process.h"
#include "os/state.h"
#include "spec/switches.h"
#include "toolchain/ccache.h"
#include "toolchain/python_env.h"

static int by_age(const void *x, const void *y)
{
	double left = ((const struct cache_item *)x)->time, right = ((const struct cache_item *)y)->time;

	return (left > right) - (left < right);
}

static uint64_t size_of(const char *path)
{
	struct arena a = { 0 };
	struct strings files = { 0 };
	uint64_t bytes = file_is_dir(path) ? 0 : file_size(path);

	if (file_is_dir(path) && !dir_link_target(&a, path) &&
	    dir_files(&a, path, NULL, NULL, &files, ERROR_IGNORED) < 0)
		files.n = 0;
	for (size_t i = 0; i < files.n; i++)
		bytes += dir_link_target(&a, path_join(&a, path, files.v[i]))
				 ? 0
				 : file_size(path_join(&a, path, files.v[i]));
	arena_release(&a);
	return bytes;
}

static void fill(struct arena *a, struct cache_part *part, const char *dir, const struct strings *names,
		 const char *pattern)
{
	for (size_t i = 0; i < names->n; i++) {
		const char *path = path_join(a, dir, names->v[i]);

		if (pattern && !regex_find(a, pattern, names->v[i]))
			continue;
		*ARRAY_PUSH(a, part->items, part->count) = (struct cache_item){ path, size_of(path), file_time(path) };
		part->bytes += part->items[part->count - 1].bytes;
	}
	if (part->count)
		qsort(part->items, part->count, sizeof *part->items, by_age);
}

int cache_survey(struct arena *a, const char *compile_cache, struct cache_parts *parts, struct error *err)
{
	/* The patterns spare other people's files, since the state folder may be one that they keep things in. */
	static const char *const folders[][3] = {
		{ "kept", "work folders from --keep-work", "-(?:(?:many|musl)?linux[\\w.]+|any)\\z" },
		{ "logs", "logs of cells", "-\\d{8}-\\d{6}-\\d+\\.log\\z" },
		{ "queues", "tables of running compiles", "\\A\\d+-[0-9a-f]{16}\\z" },
		{ SWITCHES_FOLDER, "the variables that each source's build names", "\\A[0-9a-f]{64}\\z" },
		{ "bytecode", "Python code that builds and tests have compiled",
		  "\\A[0-9a-f]{16}(?:\\.[0-9a-f]{8})?\\z" },
		{ "described", "facts about a package index's wheels", "\\A[0-9a-f]{64}\\.json\\z" },
		{ "placeholders", "stand-ins for installed packages", "\\A[0-9a-f]{16}(?:\\.txt)?\\z" },
		{ "downloads", "sources", "\\A[0-9a-f]{64}(?!.*lock\\z)" },
		{ "git", "mirrors of repositories", "\\A[0-9a-f]{16}\\z" },
		{ "envs", "build environments, mostly shared with uv's cache", "\\A[0-9a-f]{16}(?!.*lock\\z)" },
		{ "wheels", "finished wheels", "\\A[0-9a-f]{64}\\z" },
	};
	struct strings names;

	*parts = (struct cache_parts){ 0 };
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		struct cache_part *part = ARRAY_PUSH(a, parts->v, parts->n);
		const char *dir = state_path(a, "%s", folders[i][0]);

		*part = (struct cache_part){ .name = folders[i][0], .holds = folders[i][1], .needs_idle = true };
		names = dir_names(a, dir);
		fill(a, part, dir, &names, folders[i][2]);
	}
	if (objects_list(a, compile_cache, &names, err) < 0)
		return -1;
	*ARRAY_PUSH(a, parts->v, parts->n) = (struct cache_part){ .name = "objects", .holds = "the compile cache" };
	fill(a, &parts->v[parts->n - 1], compile_cache, &names, NULL);
	for (size_t i = 0; i < parts->n; i++)
		parts->bytes += parts->v[i].bytes;
	return 0;
}

/* A folder is moved away first, so that an interruption leaves no half of an environment that passes for a whole one.
 */
static void remove_item(struct arena *a, const char *path)
{
	const char *aside = state_path(a, "pruning");

	dir_remove(file_is_dir(path) && file_rename(path, aside, ERROR_IGNORED) == 0 ? aside : path);
}

/* Has ccache count its files again, after some were added or removed behind its back. */
static void recount(struct arena *a, const char *compile_cache)
{
	struct strings env = environ_scrubbed(a);
	struct process process = { .env = &env };
	struct error failure;

	environ_set(a, &env, "CCACHE_DIR", compile_cache);
	STRINGS_ADD(a, &process.argv, file_is_dir(compile_cache) ? ccache_find(a) : NULL, "--cleanup");
	if (process.argv.n && process_run_quietly(a, process, &failure) < 0)
		note("warning: %s", failure.text);
}

void cache_prune(struct arena *a, const char *compile_cache, struct cache_parts *parts, uint64_t limit)
{
	struct arena held = { 0 };
	bool is_idle = state_try_own(&held);
	uint64_t spared = 0;

	if (is_idle)
		dir_remove(state_path(a, "pruning"));
	for (struct cache_part *part = parts->v; part < parts->v + parts->n; part++) {
		/* Objects are the dearest, so none goes in place of something that a later prune can remove. */
		if (part->needs_idle && !is_idle)
			spared += part->bytes;
		for (size_t i = 0; (is_idle || !part->needs_idle) && i < part->count && parts->bytes - spared > limit;
		     i++) {
			remove_item(a, part->items[i].path);
			part->removed += part->items[i].bytes;
			part->bytes -= part->items[i].bytes;
			parts->bytes -= part->items[i].bytes;
		}
	}
	arena_release(&held);
	if (parts->bytes > limit)
		note("a build is running, so only the compile cache was pruned");
	if (path_find_program(a, "ccache")) /* A ccache that cuwheel installed has just gone with the environments. */
		recount(a, compile_cache);
}

/* Only torch itself and triton differ between Pythons. NVIDIA's libraries go with another torch. */
void cache_release_torch(struct arena *a, const struct target *done, const struct target *next)
{
	const char *envs = state_path(a, "envs");
	struct strings names = dir_names(a, envs), variables = tools_installer_environment(a);
	struct process process = { .env = &variables, .dir = "/" };
	bool shares_libraries = text_equal(done->torch, next->torch) && text_equal(done->cuda, next->cuda);
	struct python_env env;
	struct tools tools;
	struct error failure;

	if (!done->torch || (shares_libraries && text_equal(done->python, next->python)))
		return;
	for (size_t i = 0; i < names.n; i++) {
		const char *dir = path_join(a, envs, names.v[i]);

		if (file_is_dir(dir) && python_env_read(a, dir, &env, ERROR_IGNORED) == 0 && env.torch_dir)
			remove_item(a, dir);
	}
	if (tools_ensure(a, &tools, &failure) == 0)
		STRINGS_ADD(a, &process.argv, tools.uv, "cache", "clean", shares_libraries ? "torch" : NULL, "triton");
	if (process.argv.n == 0 || process_run_quietly(a, process, &failure) < 0)
		note("warning: %s", failure.text);
}

int cache_import(struct arena *a, const char *compile_cache, const struct strings *paths, struct export_counts *counts,
		 struct error *err)
{
	struct strings files = { 0 };
	int rc = 0;

	for (size_t i = 0; i < paths->n; i++) {
		struct strings names = dir_names(a, paths->v[i]);

		STRINGS_ADD(a, &files, file_is_dir(paths->v[i]) ? NULL : paths->v[i]);
		for (size_t j = 0; j < names.n; j++)
			STRINGS_ADD(a, &files,
				    text_ends(names.v[j], ".tar") ? path_join(a, paths->v[i], names.v[j]) : NULL);
	}
	for (size_t i = 0; rc == 0 && i < files.n; i++)
		rc = export_read(a, compile_cache, files.v[i], counts, err);
	if (counts->files)
		recount(a, compile_cache);
	return rc;
}
