/* A web site is a store for reading alone: a folder that cuwheel published, a package index, or a page of links. */
#include "base/file.h"
#include "base/regex.h"
#include "net/url.h"
#include "spec/pack.h"
#include "store/manifest.h"
#include "store/page_links.h"
#include "store/pages.h"

struct site {
	struct http *http;
	const char *url;
	const char *manifest; /* The listing's download waits there until it is fetched. */
	struct store whole; /* If the URL is one of a site's indexes, this has the wheels of all, once they are read. */
};

static int open_site(struct store *store, const char *address, struct error *err)
{
	struct site *site = store->own = arena_alloc(store->a, sizeof *site);

	*site = (struct site){ .http = http_open(store->a), .url = arena_printf(store->a, "http%s", address) };
	return url_origin(store->a, site->url) ? 0 : error_input(err, "'%s' is not a URL", store->spec);
}

/* Servers answer in many ways for what they lack. An index may also want a login for some of its paths alone. */
static int get(struct store *store, struct http_request request, struct http_response *response, struct error *err)
{
	STRINGS_ADD(store->a, &request.headers, "Accept: text/html, */*;q=0.1", "Cache-Control: max-age=0");
	if (http_send(store->a, ((struct site *)store->own)->http, &request, response, err) < 0)
		return -1;
	if (response->status == 200)
		return 0;
	http_refusal(store->a, &request, response, err);
	return response->status / 100 == 4 ? STORE_CHANGED : -1;
}

static const char *below(const struct store *store, const char *name)
{
	return arena_printf(store->a, "%s/%s", url_trim(store->a, ((struct site *)store->own)->url), name);
}

static void note_wheels(struct store *store, const struct manifest *manifest)
{
	struct arena *a = store->a;

	for (size_t i = 0; i < manifest->n; i++) {
		const struct wheel_info *info = &manifest->v[i];
		const char *digest = arena_strdup(a, info->sha256);

		store_note_file(store, (struct store_file){ .name = arena_strdup(a, info->file),
							    .stamp = digest,
							    .sha256 = digest,
							    .size = info->size,
							    .url = below(store, url_encode(a, info->file)) });

		struct pack pack = pack_in_record(a, info->record);

		if (pack.sha256)
			store_note_file(store, (struct store_file){ .name = pack_name(a, &pack),
								    .stamp = pack.sha256,
								    .size = pack.size,
								    .url = below(store, pack_name(a, &pack)) });
	}
}

static int list_manifest(struct store *store, struct error *err)
{
	struct site *site = store->own;
	struct store_file own = { .name = MANIFEST_FILE, .stamp = "", .url = below(store, MANIFEST_FILE) };
	struct arena scratch = { 0 };
	struct manifest manifest = { 0 };
	const char *path;
	char *text;

	site->manifest = NULL;

	int rc = store_fetch(store->a, store, &own, &path, err);

	if (rc == 0)
		rc = file_read(&scratch, path, &text, NULL, err);
	store->has_manifest = rc == 0 && manifest_parse(&scratch, text, &manifest, err) == 0;
	if (store->has_manifest) {
		site->manifest = path;
		store_note_file(store, own);
		note_wheels(store, &manifest);
	}
	arena_release(&scratch);
	return rc < 0 || manifest.is_too_large ? -1 : 0;
}

/* Each index that cuwheel writes has only the wheels for one torch and CUDA. The site's front page has all. */
static int list_from_other_indexes(struct store *store, const char *distribution, struct error *err)
{
	struct arena *a = store->a;
	struct site *site = store->own;
	const char *front = regex_find(a, "\\A(.*/)simple/[^/]+/*\\z", site->url);
	struct http_response page;

	if (front && !site->whole.a) {
		int rc = get(store, (struct http_request){ .url = front }, &page, err);

		site->whole = (struct store){ .a = a, .positions = json_owned(a, json_object()) };
		if (rc < 0 || (rc == 0 && page_links_read(&site->whole, &page, err) < 0)) {
			site->whole = (struct store){ 0 };
			return -1;
		}
	}
	for (size_t i = 0; i < site->whole.file_count; i++) {
		struct arena scratch = { 0 };
		const char *package = text_before(&scratch, site->whole.files[i].name, "-");

		if (text_equal(name_normalize(&scratch, package), name_normalize(&scratch, distribution)))
			store_note_file(store, site->whole.files[i]);
		arena_release(&scratch);
	}
	return 0;
}

static int list(struct store *store, const struct strings *distributions, struct error *err)
{
	struct arena *a = store->a;
	struct strings urls = { 0 }, absent = { 0 };
	bool has_page = false, is_ours = false, wants_login = false;

	store_clear(store);
	if (list_manifest(store, err) < 0)
		return -1;
	if (store->has_manifest)
		return 0;
	for (size_t i = 0; i < distributions->n; i++)
		strings_push(a, &urls, below(store, arena_printf(a, "%s/", name_normalize(a, distributions->v[i]))));
	strings_push(a, &urls, ((struct site *)store->own)->url);
	/* The front page of an index may list a million projects, so it is read only if a project has no page. */
	for (size_t i = 0, found = 0; i < urls.n && (found == 0 || found < distributions->n); i++) {
		struct http_response page;
		size_t before = store->file_count;
		int rc = get(store, (struct http_request){ .url = urls.v[i] }, &page, err);

		if (rc < 0 || (rc == 0 && page_links_read(store, &page, err) < 0))
			return -1;
		wants_login = page.status == 401;
		has_page = has_page || rc == 0;
		is_ours = is_ours || (rc == 0 && strstr(buffer_text(&page.body), PAGES_MARKER));
		found += before < store->file_count;
		STRINGS_ADD(a, &absent, i < distributions->n && rc != 0 ? distributions->v[i] : NULL);
	}
	for (size_t i = 0; is_ours && i < absent.n; i++)
		if (list_from_other_indexes(store, absent.v[i], err) < 0)
			return -1;
	return has_page ? 0 : wants_login ? -1 : error_wrap(err, "it has no page of its own, and none for the package");
}

static int fetch(struct store *store, const struct store_file *file, const char *dest, struct error *err)
{
	struct site *site = store->own;
	const char *at_hand = text_equal(file->name, MANIFEST_FILE) ? site->manifest : NULL;
	struct http_response response;

	if (!at_hand)
		return get(store, store_download(file, dest), &response, err);
	site->manifest = NULL;
	return file_rename(at_hand, dest, err);
}

static int refuse_changes(struct store *store, struct error *err)
{
	return error_input(err, "%s can only be read; publish to the folder or release behind it", store->spec);
}

const struct store_kind store_site = {
	.prefix = "http",
	.address = "s?://\\S+",
	.form = "the URL of a site",
	.open = open_site,
	.list = list,
	.fetch = fetch,
	.link = page_links_url,
	.check_access = refuse_changes,
	.begin = refuse_changes,
};
