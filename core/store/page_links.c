#include "store/page_links.h"

#include "base/markup.h"
#include "base/regex.h"
#include "net/url.h"

void page_links_read(struct store *store, const struct http_response *page)
{
	struct arena *a = store->a;
	const char *text, *base = regex_find(a, "(?i)<base\\s[^>]*?href\\s*=\\s*[\"']?([^\"'\\s>]+)", page->body.data);

	base = base ? url_join(a, page->url, markup_from_html(a, base)) : NULL;
	if (regex_replace(a, "(?s)<!--.*?-->", "", buffer_text(&page->body), &text, ERROR_IGNORED) < 0)
		text = buffer_text(&page->body);
	for (const char *at = text; (at = strcasestr(at, "<a")); at++) {
		if (!at[2] || !strchr(" \t\r\n", at[2]))
			continue;

		const char *anchor = arena_copy(a, at, strcspn(at + 1, "<") + 1);
		const char *href = regex_find(a, "(?i)\\shref\\s*=\\s*(?|\"([^\"]+)|'([^']+)|([^\\s>]+))", anchor);
		const char *url = href ? url_join(a, base ? base : page->url, markup_from_html(a, href)) : NULL;

		if (!url || !url_origin(a, url))
			continue;

		const char *yanked =
			regex_find(a, "\\sdata-yanked\\b(?|\\s*=\\s*\"([^\"]*)|\\s*=\\s*'([^']*)|())", anchor);
		struct store_file file = {
			.name = url_file_name(a, url),
			.url = text_before(a, url, "#"),
			.sha256 = regex_find(a, "#sha256[=-]([0-9a-f]{64})", href),
			.yanked = yanked ? markup_from_html(a, yanked) : NULL,
		};

		file.stamp = file.sha256 ? file.sha256 : url;
		store_note_file(store, file);
	}
}
