#include "program/pass_text.h"

#include <stdlib.h>

#include "base/file.h"

struct reader {
	struct arena *a;
	const struct launch *l;
	struct strings others; /* These are the folders of torch, the stand-ins and the compilers, as spelled. */
	struct pass_text text;
	struct text_line line;
	const char *directive;
};

/* The compiler also marks a package's headers as the system's, if their folder is given with -isystem. */
static bool enters_own_file(const struct reader *r, bool is_system)
{
	const struct arguments *arguments = &r->l->call.arguments;
	bool is_own = !is_system || *r->line.place != '/';

	if (!r->text.files[r->line.file].is_own)
		return false;
	for (size_t i = 0; i < arguments->n; i++)
		if (argument_is(&arguments->v[i], "-isystem --system-include"))
			is_own = is_own || path_below(r->line.place, arguments->v[i].value);
	for (size_t i = 0; i < r->others.n; i++)
		is_own = is_own && !path_below(r->line.place, r->others.v[i]);
	return is_own;
}

/* A marker reads `# LINE "FILE" FLAGS`, where 1 enters a file, 2 returns to it, and 3 says that it is the system's. */
static void follow_marker(struct reader *r, char *marker)
{
	char *flags = strrchr(marker, '"');

	*flags++ = '\0';
	r->line.number = strtol(marker + 1, NULL, 10) - 1;
	r->line.place = strchr(marker, '"') + 1;
	if (strchr(flags, '1')) {
		struct included file = { r->line.place, r->directive, r->line.file,
					 enters_own_file(r, strchr(flags, '3')), strchr(flags, '3') };

		r->line.file = r->text.file_count;
		*ARRAY_PUSH(r->a, r->text.files, r->text.file_count) = file;
	} else if (strchr(flags, '2')) {
		r->line.file = r->text.files[r->line.file].parent;
	}
}

struct pass_text pass_text_read(struct arena *a, const struct launch *l, const char *path)
{
	struct strings links = strings_split(a, "toolkit cuda host " LAUNCHER_STAND_INS " " LAUNCHER_LEAN_HEADERS, " ");
	struct reader r = { a, l, .line.place = "" };
	char *rest = file_text(a, path);

	strings_push(a, &links, l->settings.torch_headers);
	for (size_t i = 0; i < links.n; i++)
		strings_push(a, &r.others, compile_call_spell(l, links.v[i]));
	*ARRAY_PUSH(a, r.text.files, r.text.file_count) = (struct included){ .path = "", .is_own = true };
	for (char *line; (line = strsep(&rest, "\n"));) {
		r.line.number++;
		r.line.text = line + strspn(line, " \t");
		if (text_starts(line, "# ") && strchr(line, '"') != strrchr(line, '"'))
			follow_marker(&r, line);
		else if (text_starts(line, "#include"))
			r.directive = line;
		else if (*r.line.text)
			*ARRAY_PUSH(a, r.text.lines, r.text.line_count) = r.line;
	}
	return r.text;
}

const char *pass_text_place(struct arena *a, const struct text_line *line)
{
	return arena_printf(a, "%s:%ld", line->place, line->number);
}

static struct pass_text only_counted(struct arena *a, struct pass_text text, pass_text_counts_fn *counts,
				     const void *context)
{
	bool *is_counted = arena_alloc(a, text.file_count);
	size_t kept = 0;

	for (size_t i = 0; i < text.file_count; i++)
		is_counted[i] = counts(&text.files[i], context);
	for (size_t i = 0; i < text.line_count; i++)
		if (is_counted[text.lines[i].file])
			text.lines[kept++] = text.lines[i];
	text.line_count = kept;
	return text;
}

const char *pass_text_first_difference(const struct launch *l, const struct strings *passes, const struct strings *real,
				       pass_text_counts_fn *counts, const void *context)
{
	const char *place = passes->n == real->n ? NULL : "a line that does not preprocess";

	for (size_t i = 0; !place && i < passes->n; i++) {
		struct arena a = { 0 };
		struct pass_text ours = only_counted(&a, pass_text_read(&a, l, passes->v[i]), counts, context);
		struct pass_text theirs = only_counted(&a, pass_text_read(&a, l, real->v[i]), counts, context);
		size_t n = 0;

		while (n < ours.line_count && n < theirs.line_count &&
		       text_equal(ours.lines[n].text, theirs.lines[n].text))
			n++;
		if (n < theirs.line_count || n < ours.line_count)
			place = pass_text_place(l->a, n < theirs.line_count ? &theirs.lines[n] : &ours.lines[n]);
		arena_release(&a);
	}
	return place;
}
