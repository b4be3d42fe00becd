#include "program/earlier_text.h"

#include <sys/file.h>

#include "base/environ.h"
#include "base/hash.h"
#include "base/json.h"
#include "os/lock.h"

/* Gives NULL if one of the package's files asks whether a header exists, which no list of files can show. */
static const char *digest_of_files(const struct launch *l, const struct strings *files)
{
	struct hash *hash = hash_start(l->a);
	bool asks = false;

	for (size_t i = 0; !asks && i < files->n; i++) {
		struct arena scratch = { 0 };
		char *content = "";
		size_t size = 0;
		bool exists = file_read(&scratch, files->v[i], &content, &size, ERROR_IGNORED) == 0;
		const char *real = memmem(content, size, "__has_include", strlen("__has_include"))
					   ? path_real(&scratch, files->v[i])
					   : NULL;

		asks = real && path_below(real, l->settings.work);
		hash_add_text(hash, arena_printf(&scratch, "%d %zu", exists, size));
		hash_add(hash, content, size);
		arena_release(&scratch);
	}
	return asks ? NULL : hash_finish(l->a, hash);
}

static const char *path_for(const struct launch *l, const struct command *command)
{
	struct strings facts = strings_of(l->a, l->settings.cache_salt),
		       names = strings_split(l->a, "CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH", " ");

	for (size_t i = 0; i < names.n; i++)
		strings_push(l->a, &facts, environ_get(&l->env, names.v[i]) ? environ_get(&l->env, names.v[i]) : "-");
	strings_extend(l->a, &facts, &command->preprocessor);
	return path_join(l->a, l->settings.earlier_texts, hash_text(l->a, strings_join(l->a, &facts, "\n")));
}

bool earlier_text_find(struct launch *l, const struct command *command, struct arena *held, struct earlier_text *text,
		       struct preprocessed *result)
{
	*text = (struct earlier_text){ .inputs = l->inputs.paths.n };
	if (!l->settings.earlier_texts || !command->has_stand_ins)
		return false;

	const char *path = path_for(l, command);
	int lock = file_open_to_share(held, arena_printf(l->a, "%s.lock", path), ERROR_IGNORED);

	if (lock < 0 || lock_wait(lock, LOCK_EX, NULL, 0, ERROR_IGNORED) < 0)
		return false;

	const json_t *kept = json_from_file(l->a, text->path = path);
	struct strings files = json_to_strings(l->a, json_object_get(kept, "files"));

	if (files.n == 0 || !text_equal(digest_of_files(l, &files), json_get_text(kept, "content")))
		return false;
	strings_extend(l->a, &l->inputs.paths, &files);
	*result = (struct preprocessed){ .digest = json_get_text(kept, "digest"), .is_neutral = true };
	return true;
}

void earlier_text_keep(struct launch *l, const struct command *command, const struct earlier_text *text,
		       const struct preprocessed *result)
{
	if (!text->path || !result->digest || !result->is_neutral || result->unshared)
		return;

	struct strings files =
		inputs_named_by(l->a, &(struct strings){ command->preprocessor.v + 1, command->preprocessor.n - 1 });
	json_t *kept = json_owned(l->a, json_object());

	strings_extend(l->a, &files,
		       &(struct strings){ l->inputs.paths.v + text->inputs, l->inputs.paths.n - text->inputs });
	strings_sort(&files);

	const char *content = digest_of_files(l, &files);

	json_put_strings(kept, "files", &files);
	json_put_text(kept, "content", content);
	json_put_text(kept, "digest", result->digest);
	if (content)
		(void)!json_to_file(l->a, text->path, kept, ERROR_IGNORED);
}
