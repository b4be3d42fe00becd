#include "config/listing.h"

#include "base/file.h"
#include "base/regex.h"
#include "base/unicode.h"
#include "config/catalog.h"
#include "config/document.h"

#define ONE_VALUE "(\"[^\"\\r\\n]*\"|'[^'\\r\\n]*'|[^\\s,\\[\\]{}#&*!|>]+)"

/* Columns count characters. */
static size_t offset_of(const char *text, struct place place)
{
	size_t at = 0;

	for (size_t line = 1; text[at] && line < place.line; at++)
		line += text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n');
	for (size_t column = 1; text[at] && column < place.column; column += (text[at] & 0xc0) != 0x80)
		at++;
	return at;
}

static const char *with_insertion(struct arena *a, const char *text, size_t at, const char *insertion)
{
	return arena_printf(a, "%.*s%s%s", (int)at, text, insertion, text + at);
}

/* NULL if the list is written in a way that is not known here. */
static const char *appended(struct arena *a, const char *text, const struct node *root, const char *name)
{
	const struct node_entry *entry = root->kind == NODE_MAP ? node_entry(root, "packages") : NULL;
	const char *end = strstr(text, "\r\n") ? "\r\n" : "\n";

	if (!entry)
		return arena_printf(a, "%s%spackages: [%s]%s", text, !*text || text_ends(text, "\n") ? "" : end, name,
				    end);

	const struct node *list = entry->value;
	size_t count = node_length(list), at = offset_of(text, count ? node_item(list, count - 1)->place : list->place);
	const char *last = regex_find(a, "\\A" ONE_VALUE, text + at);

	if (count == 0 && text[at] == '[')
		return with_insertion(a, text, at + 1, name);
	if (count == 0)
		return with_insertion(a, text, at, arena_printf(a, " [%s]", name));
	if (!last)
		return NULL;
	if (list->kind == NODE_TEXT)
		return with_insertion(a, with_insertion(a, text, at + strlen(last), arena_printf(a, ", %s]", name)), at,
				      "[");

	const char *dash = regex_find(a, "^( *- +)\\z", arena_copy(a, text, at));

	return dash ? with_insertion(a, text, at + strcspn(text + at, "\r\n"),
				     arena_printf(a, "%s%s%s", end, dash, name))
		    : with_insertion(a, text, at + strlen(last), arena_printf(a, ", %s", name));
}

static const char *packages_of(struct arena *a, const struct node *root)
{
	struct strings names = node_strings(a, node_get(root, "packages"));
	struct buffer lines = { 0 };

	for (size_t i = 0; i < names.n; i++)
		buffer_printf(a, &lines, "/%s/", names.v[i] ? catalog_name_of(a, names.v[i]) : "");
	return buffer_text(&lines);
}

int listing_add(struct arena *a, const char *file, const char *name, const char **text, struct error *err)
{
	const struct node *root, *changed;
	char *bytes;
	size_t size;

	*text = NULL;
	if (document_read(a, file, &root, err) < 0 || file_read(a, file, &bytes, &size, err) < 0)
		return -1;

	const char *before = packages_of(a, root), *old = unicode_decode(a, bytes, size),
		   *entry = arena_printf(a, "/%s/", name);

	if (strstr(before, entry))
		return 0;
	*text = old ? appended(a, old, root, name) : NULL;
	if (*text && document_from_text(a, *text, &changed, ERROR_IGNORED) == 0 &&
	    text_equal(packages_of(a, changed), arena_printf(a, "%s%s", before, entry)))
		return 0;
	return error_input(err,
			   "%s: can't add to packages as it is written; pass --no-config, and list %s there yourself",
			   file, name);
}
