/* A memo's texts are each closed by a NUL: the digest, and then pairs of a path and its state. */
#include "launcher/memo.h"

#include "base/file.h"
#include "base/hash.h"
#include "launcher/cached.h"

/* Such files are programs as a rule, and would take long to digest. */
#define LARGE_FILE 1000000

static const char *state_of(struct arena *a, const char *path)
{
	const char *digest;
	uint64_t size;

	if (!file_stamp(a, path, &size))
		return file_exists(path) ? "folder" : "absent";
	digest = size > LARGE_FILE ? file_strict_identity(a, path) : NULL;
	return digest || hash_file(a, path, &digest, ERROR_IGNORED) == 0 ? digest : "unreadable";
}

/* Any variable may steer a compiler. They count as they would be in every cell. */
static void add_variables(struct arena *a, const struct launcher_settings *settings, const struct call *call,
			  const struct strings *env, struct hash *hash)
{
	for (size_t i = 0; i < env->n; i++) {
		const char *name = text_before(a, env->v[i], "=");
		struct strings dirs = strings_split(a, text_after(env->v[i], "PATH="), ":");

		for (size_t j = 0; j < dirs.n; j++)
			hash_add_text(hash, command_path(a, settings, call->dir, dirs.v[j]));
		if (!text_among(name, "PATH PWD OLDPWD _ " CACHED_SLOT))
			hash_add_text(hash, text_replace(a, env->v[i], settings->work, ""));
	}
}

struct memo memo_of(struct arena *a, const struct launcher_settings *settings, const struct call *call,
		    const struct command *command, const struct strings *env, const char *named)
{
	struct hash *hash = hash_start(a);
	struct strings sorted = { 0 };

	strings_extend(a, &sorted, env);
	strings_sort(&sorted);
	add_variables(a, settings, call, &sorted, hash);
	for (size_t i = 0; i < command->reader.n; i++)
		hash_add_text(hash, command->reader.v[i]);
	hash_add_text(hash, settings->cache_salt);
	hash_add_text(hash, named);
	return (struct memo){ settings, call->dir, path_join(a, settings->memos, hash_finish(a, hash)) };
}

const char *memo_recall(struct arena *a, const struct memo *memo)
{
	char *texts;
	size_t size;
	bool holds = !memo->settings->recompile && file_read(a, memo->file, &texts, &size, ERROR_IGNORED) == 0 &&
		     strlen(texts) == HASH_DIGITS;

	for (size_t at = HASH_DIGITS + 1; holds && at < size;) {
		struct arena scratch = { 0 };
		const char *path = texts + at;

		at += strlen(path) + 1;
		holds = at < size && text_equal(texts + at, state_of(&scratch, path));
		at += holds ? strlen(texts + at) + 1 : 0;
		arena_release(&scratch);
	}
	return holds ? texts : NULL;
}

/* As another cell would ask for it; NULL if it says nothing about the text. */
static const char *as_in_any_cell(struct arena *a, const struct memo *memo, const char *path, const char *output)
{
	const char *relative = path_below(path, memo->dir);

	if (strstr(path, output) || path_below(path, "/proc") || path_below(path, "/sys") || path_below(path, "/dev"))
		return NULL;
	return relative && *relative ? relative : command_path(a, memo->settings, memo->dir, path);
}

void memo_keep(struct arena *a, const struct memo *memo, const char *digest, const char *list)
{
	const char *output = path_base(path_dir(a, list));
	struct strings paths = { 0 };
	struct buffer texts = { 0 };
	char *asked;
	size_t size;

	if (file_read(a, list, &asked, &size, ERROR_IGNORED) < 0)
		return;
	for (size_t at = 0; at < size; at += strlen(asked + at) + 1)
		STRINGS_ADD(a, &paths, as_in_any_cell(a, memo, asked + at, output));
	strings_sort(&paths);
	buffer_add(a, &texts, digest, strlen(digest) + 1);
	for (size_t i = 0; i < paths.n; i++) {
		const char *state = state_of(a, paths.v[i]);

		buffer_add(a, &texts, paths.v[i], strlen(paths.v[i]) + 1);
		buffer_add(a, &texts, state, strlen(state) + 1);
	}
	if (file_write_as(memo->file, false, texts.data, texts.size, ERROR_IGNORED) < 0)
		note("cuwheel: can't write %s", memo->file);
}
