#include "base/unicode.h"

#include <iconv.h>

static const char *from_utf16(struct arena *a, char *bytes, size_t size)
{
	size_t room = 2 * size;
	char *text = arena_alloc(a, room + 1), *end = text;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return NULL;

	bool is_whole = iconv(converter, &bytes, &size, &end, &room) != (size_t)-1;

	iconv_close(converter);
	return is_whole && text + strlen(text) == end ? text : NULL;
}

const char *unicode_decode(struct arena *a, char *bytes, size_t size)
{
	const char *unmarked = text_after(bytes, "\xef\xbb\xbf");

	if (text_starts(bytes, "\xff\xfe") || text_starts(bytes, "\xfe\xff"))
		return from_utf16(a, bytes, size);
	if (strlen(bytes) != size)
		return NULL;
	return unmarked ? unmarked : bytes;
}
