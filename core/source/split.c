#include "source/split.h"

#include "base/dir.h"
#include "base/regex.h"

struct line {
	const char *text;
	const char *piece; /* the name of the one that it goes into; NULL for all */
};

/* "kernels.cu" and "at::Half, float" give "kernels.at_Half_float.cu". Groups that come to one name share the piece. */
static const char *piece_name(struct arena *a, const char *file, const char *group)
{
	enum { LONGEST = 100 };
	const char *dot = strrchr(file, '.'), *ending = dot ? dot : "", *plain = "";

	if (regex_replace(a, "\\W+", "_", group, &plain, ERROR_IGNORED) < 0)
		return NULL;
	return arena_printf(a, "%.*s.%.*s%s", (int)(strlen(file) - strlen(ending)), file, LONGEST, plain, ending);
}

static const char *piece_text(struct arena *a, const struct line *lines, size_t count, const char *name)
{
	struct buffer text = { 0 };

	for (const struct line *line = lines; line < lines + count; line++)
		if (!line->piece || text_equal(line->piece, name))
			buffer_printf(a, &text, "%s", line->text);
	return buffer_text(&text);
}

int split_file(struct arena *a, const char *path, const char *pattern, struct strings *names, struct error *err)
{
	struct line *lines = NULL;
	size_t count = 0;
	char *text;

	*names = (struct strings){ 0 };
	if (file_read(a, path, &text, NULL, err) < 0)
		return -1;
	for (size_t length; *text; text += length) {
		struct line *line = ARRAY_PUSH(a, lines, count);

		length = strcspn(text, "\n");
		length += text[length] == '\n';
		line->text = arena_copy(a, text, length);

		const char *group = regex_find(a, pattern, line->text);

		if (group && !regex_find(a, ";\\s*(?://.*\\s*)?\\z", line->text))
			return error_set(
				err, "%s:%zu: this instantiation goes on in the next line, so the file can't be split",
				path_base(path), count);
		line->piece = group ? piece_name(a, path_base(path), group) : NULL;
		STRINGS_ADD(a, names, line->piece);
	}
	strings_sort(names);
	if (names->n == 0)
		return error_set(err, "%s has no instantiation that matches %s; upstream has changed", path_base(path),
				 pattern);
	if (names->n == 1) {
		names->v[0] = path_base(path);
		return 0;
	}
	for (size_t i = 0; i < names->n; i++) {
		const char *piece = path_join(a, path_dir(a, path), names->v[i]);

		if (file_exists(piece))
			return error_set(err, "%s can't be split, since %s exists", path_base(path), names->v[i]);
		if (file_write_text(piece, piece_text(a, lines, count, names->v[i]), err) < 0)
			return -1;
	}
	dir_remove(path);
	return 0;
}
