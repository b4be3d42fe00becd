#include "stages/porting.h"

#include "base/dir.h"
#include "base/regex.h"
#include "os/state.h"
#include "source/cxx.h"
#include "source/history.h"
#include "yaml/document.h"

#define CXX_FILES "\\.(?:cu|cuh|cc|cpp|cxx|h|hpp|hxx|inl)\\z"

static int read_rules(struct arena *a, const struct node **rules, struct error *err)
{
	return document_read(a, state_data(a, "recipes/known", "porting.yaml"), rules, err);
}

/* The errors of a compile that was tried again in another way are indented. */
static bool is_called_for(struct arena *a, const struct node *rule, const char *log)
{
	const char *also = node_text(rule, "also");

	return regex_find(a, arena_printf(a, "^(?!  |\\+ ).{0,1000}?(?:%s)", node_text(rule, "error")), log) &&
	       (!also || regex_find(a, also, log));
}

struct strings porting_find(struct work *work)
{
	struct arena *a = work->a;
	const char *log = arena_printf(a, "%s\n%s", work_log_since(work, 0), work->err->text);
	struct strings names = { 0 }, advice = { 0 };
	const struct node *rules;

	if (read_rules(a, &rules, ERROR_IGNORED) < 0)
		return names;
	for (const struct node_entry *rule = rules->entries; rule < rules->entries + rules->count; rule++) {
		const char *words = node_text(rule->value, "advice");

		if (!strings_has(&work->porting_rules, rule->key->text) && is_called_for(a, rule->value, log))
			strings_push(a, words ? &advice : &names, words ? words : rule->key->text);
	}
	if (names.n == 0 && advice.n)
		error_put(work->err, work->err->status, "%s\n%s", work->err->text, strings_join(a, &advice, "\n"));
	return names;
}

/* Gives the number of places that were changed, or -1. */
static int replace_in(struct arena *a, const char *path, const struct node *rule, struct error *err)
{
	const char *text = file_text(a, path), *header = node_text(rule, "include"), *changed;
	const char *replacement = node_text(rule, "replace") ? node_text(rule, "replace") : "";

	if (!text || strlen(text) != file_size(path) || dir_link_target(a, path))
		return 0;

	int count = regex_replace(a, cxx_in_code(a, node_text(rule, "find")), replacement, text, &changed, err);

	if (count <= 0)
		return count;
	if (header) /* A byte order mark may only stand first. */
		changed = arena_printf(a, "#include <%s>\n%s", header,
				       changed + (text_starts(changed, "\xef\xbb\xbf") ? 3 : 0));
	return file_write_text(path, changed, err) < 0 ? -1 : count;
}

static int replace_all(struct work *work, const char *tree, const struct node *rule, struct strings *changed)
{
	struct strings files;

	if (dir_files(work->a, tree, history_skip, NULL, &files, work->err) < 0)
		return -1;
	for (size_t i = 0; i < files.n; i++) {
		struct arena a = { 0 };
		int count = regex_find(&a, CXX_FILES, files.v[i])
				    ? replace_in(&a, path_join(&a, tree, files.v[i]), rule, work->err)
				    : 0;

		arena_release(&a);
		if (count < 0)
			return error_wrap(work->err, "porting %s", files.v[i]);
		STRINGS_ADD(work->a, changed, count ? files.v[i] : NULL);
	}
	return 0;
}

int porting_edit(struct work *work, const char *tree)
{
	struct arena *a = work->a;
	const struct node *rules;

	if (work->porting_rules.n && read_rules(a, &rules, work->err) < 0)
		return -1;
	for (size_t i = 0; i < work->porting_rules.n; i++) {
		const char *name = work->porting_rules.v[i];
		const struct node *rule = node_get(rules, name);
		struct strings files = { 0 };

		if (node_text(rule, "find") && replace_all(work, tree, rule, &files) < 0)
			return -1;
		strings_printf(a, &work->ported, "%s: %s%s%s", name, node_text(rule, "says"), files.n ? ", in " : "",
			       strings_join(a, &files, ", "));
	}
	return 0;
}

static void add_words(struct work *work, const struct node *rule, const char *key, struct strings *list)
{
	struct strings words = node_strings(work->a, node_get(rule, key));

	for (size_t i = 0; i < words.n; i++)
		strings_push(work->a, list, text_replace(work->a, words.v[i], "${cuda}", work_path(work, "cuda")));
}

int porting_set_flags(struct work *work, struct launcher_settings *settings)
{
	const struct node *rules;

	if (work->porting_rules.n && read_rules(work->a, &rules, work->err) < 0)
		return -1;
	for (size_t i = 0; i < work->porting_rules.n; i++) {
		const struct node *rule = node_get(rules, work->porting_rules.v[i]);

		add_words(work, rule, "flags", &settings->added_flags);
		add_words(work, rule, "nvcc_flags", &settings->added_nvcc_flags);
		add_words(work, rule, "drops", &settings->dropped_flags);
		settings->least_standard = node_long(rule, "standard", settings->least_standard);
	}
	return 0;
}
