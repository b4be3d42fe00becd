#include "source/patch.h"

#include "base/file.h"
#include "config/diff.h"
#include "os/process.h"
#include "source/history.h"
#include "source/hunks.h"

/* libgit2 searches no offsets and reads no plain diffs, so this takes the git program. */
static int git_apply(struct arena *a, const char *root, const char *file, const char *flags, struct error *err)
{
	struct process process = history_git(a, root, "apply --verbose --whitespace=nowarn");

	strings_push_words(a, &process.argv, flags);
	strings_push(a, &process.argv, file);
	return process_run_quietly(a, process, err);
}

int patch_between(struct arena *a, const char *before, const char *tree, bool with_new_files, const char **diff,
		  struct error *err)
{
	const char *dir = path_dir(a, before), *after = path_join(a, dir, "b");
	struct process process = history_git(a, dir, "diff --no-index --no-prefix --no-renames --binary");
	struct buffer out = { 0 }, said = { 0 };

	STRINGS_ADD(a, &process.argv, with_new_files ? "--diff-filter=ADMT" : "--diff-filter=DMT", "a", "b");
	process.out = &out;
	process.errors = &said;
	history_remove(a, tree);
	if (file_rename(tree, after, err) < 0)
		return -1;

	int status = process_status(a, &process, err);

	*diff = buffer_text(&out);
	if (status < 0 || process_judge(a, &process, status == 1 && !said.size ? 0 : status, err) < 0)
		return -1;
	return file_rename(after, tree, err);
}

static bool is_upstreamed(struct arena *a, const char *root, const struct recipe_patch *patch)
{
	const char *text = patch->marker ? file_text(a, path_join(a, root, patch->marker_file)) : NULL;

	return text && strstr(text, patch->marker);
}

/* A patch that applies as it is may be meant to change line ends. */
static int write_fitting(struct arena *a, const char *root, const char *diff, long levels, const char *file,
			 struct error *err)
{
	const char *fitted = diff_fit_line_ends(a, diff, root, levels);

	if (file_write_text(file, diff, err) < 0)
		return -1;
	if (text_equal(fitted, diff) ||
	    git_apply(a, root, file, arena_printf(a, "-p%ld --unidiff-zero --check", levels), ERROR_IGNORED) == 0)
		return 0;
	return file_write_text(file, fitted, err);
}

int patch_apply(struct arena *a, const char *root, const struct recipe_patch *patch, struct error *err)
{
	const char *name = path_base(patch->file), *file = arena_printf(a, "%s.patch", root), *diff;
	struct hunks hunks;

	if (is_upstreamed(a, root, patch)) {
		note("patch %s: not needed, since %s holds '%s'", name, patch->marker_file, patch->marker);
		return 0;
	}
	if (diff_read(a, patch->file, &diff, err) < 0)
		return -1;

	if (hunks_read(a, root, diff, patch->strip, &hunks, err) < 0)
		return error_wrap(err, "patch %s does not apply", name);

	const char *strip = arena_printf(a, "-p%ld%s", hunks.strip, hunks.lacks_context ? " --unidiff-zero" : "");

	if (write_fitting(a, root, hunks.diff, hunks.strip, file, err) < 0)
		return -1;

	bool is_applied = git_apply(a, root, file, strip, err) == 0;

	if (!is_applied &&
	    git_apply(a, root, file, arena_printf(a, "%s --unidiff-zero --reverse --check", strip), ERROR_IGNORED) == 0)
		return error_set(
			err,
			"the source already has the change of patch %s; remove it, or give it an upstreamed_if marker",
			name);
	/* git ties a hunk at the start or end of a file to that place; the second try lets it move too. */
	if (is_applied || git_apply(a, root, file, arena_printf(a, "%s --unidiff-zero", strip), ERROR_IGNORED) == 0) {
		note("patch %s: applied", name);
		return 0;
	}
	return error_set(err, "patch %s does not apply; update it, or give it an upstreamed_if marker:\n%s", name,
			 strchr(err->text, '\n') ? strchr(err->text, '\n') + 1 : err->text);
}
