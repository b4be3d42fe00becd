#include "stages/porting.h"

#include "base/dir.h"
#include "base/regex.h"
#include "known/porting.h"
#include "source/cxx.h"
#include "source/history.h"

#define CXX_FILES "\\.(?:cu|cuh|cc|cpp|cxx|h|hpp|hxx|inl)\\z"

/* Gives the work's rules, in the order of the table. */
static int rules_of(struct work *work, struct porting_rules *own)
{
	struct porting_rules all = { 0 };

	*own = (struct porting_rules){ 0 };
	if (work->porting_rules.n && porting_rules_read(work->a, &all, work->err) < 0)
		return -1;
	for (size_t i = 0; i < all.n; i++)
		if (strings_has(&work->porting_rules, all.v[i].name))
			*ARRAY_PUSH(work->a, own->v, own->n) = all.v[i];
	return 0;
}

/* The errors of a compile that was tried again in another way are indented. */
static bool is_called_for(struct arena *a, const struct porting_rule *rule, const char *log)
{
	return regex_find(a, arena_printf(a, "^(?!  |\\+ ).{0,1000}?(?:%s)", rule->error), log) &&
	       (!rule->also || regex_find(a, rule->also, log));
}

struct strings porting_find(struct work *work)
{
	struct arena *a = work->a;
	const char *log = arena_printf(a, "%s\n%s", work_log_since(work, 0), work->err->text);
	struct strings names = { 0 }, advice = { 0 };
	struct porting_rules all;
	struct error err;

	if (porting_rules_read(a, &all, &err) < 0)
		note("%s", err.text);
	for (size_t i = 0; i < all.n; i++) {
		const struct porting_rule *rule = &all.v[i];

		if (!strings_has(&work->porting_rules, rule->name) && is_called_for(a, rule, log))
			strings_push(a, rule->advice ? &advice : &names, rule->advice ? rule->advice : rule->name);
	}
	if (names.n == 0 && advice.n)
		error_put(work->err, work->err->status, "%s\n%s", work->err->text, strings_join(a, &advice, "\n"));
	return names;
}

/* Gives the number of places that were changed, or -1. */
static int replace_in(struct arena *a, const char *path, const struct porting_rule *rule, struct error *err)
{
	const char *text = file_text(a, path), *changed;

	if (!text || strlen(text) != file_size(path) || dir_link_target(a, path))
		return 0;

	int count = regex_replace(a, cxx_in_code(a, rule->find), rule->replace, text, &changed, err);

	if (count <= 0)
		return count;
	if (rule->include) /* A byte order mark may only stand first. */
		changed = arena_printf(a, "#include <%s>\n%s", rule->include,
				       changed + (text_starts(changed, "\xef\xbb\xbf") ? 3 : 0));
	return file_write_text(path, changed, err) < 0 ? -1 : count;
}

static int replace_all(struct work *work, const char *tree, const struct porting_rule *rule, struct strings *changed)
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
	struct porting_rules rules;

	if (rules_of(work, &rules) < 0)
		return -1;
	for (size_t i = 0; i < rules.n; i++) {
		const struct porting_rule *rule = &rules.v[i];
		struct strings files = { 0 };

		if (rule->find && replace_all(work, tree, rule, &files) < 0)
			return -1;
		strings_printf(work->a, &work->ported, "%s: %s%s%s", rule->name, rule->says, files.n ? ", in " : "",
			       strings_join(work->a, &files, ", "));
	}
	strings_sort(&work->ported);
	return 0;
}

int porting_set_flags(struct work *work, struct launcher_settings *settings)
{
	struct arena *a = work->a;
	struct porting_rules rules;

	if (rules_of(work, &rules) < 0)
		return -1;
	for (size_t i = 0; i < rules.n; i++) {
		const struct porting_rule *rule = &rules.v[i];

		for (size_t j = 0; j < rule->flags.n; j++)
			strings_push(a, &settings->added_flags,
				     text_replace(a, rule->flags.v[j], "${cuda}", work_path(work, "cuda")));
		strings_extend(a, &settings->added_nvcc_flags, &rule->nvcc_flags);
		strings_extend(a, &settings->dropped_flags, &rule->drops);
		settings->least_standard = rule->standard ? rule->standard : settings->least_standard;
	}
	return 0;
}
