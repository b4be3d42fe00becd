/*
 * A package index is a store that is read by its simple pages and written by its upload API. `uv publish` would not do:
 * it skips a wheel whose name is not in normal form, sends no .asc file, and gives up at a rate limit.
 */
#include <time.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/regex.h"
#include "net/url.h"
#include "os/process.h"
#include "store/page_links.h"
#include "store/repository.h"
#include "store/store.h"
#include "wheel/metadata.h"
#include "wheel/version.h"

#define WAREHOUSE_LARGEST_FILE (UINT64_C(100) << 20)
#define WAREHOUSE_OPEN_SECONDS (14L * 24 * 60 * 60)
#define SINGLE_FIELDS                                                                                                 \
	"Metadata-Version Name Summary Description-Content-Type Keywords Home-page Download-URL Author Author-email " \
	"Maintainer Maintainer-email License License-Expression Requires-Python"
#define REPEATED_FIELDS                                                                                    \
	"Dynamic Platform Supported-Platform License-File Requires-Dist Requires-External Provides-Extra " \
	"Provides-Dist Obsoletes-Dist"

/* Pages may take this long to show an upload. Warehouse has a cache in front of them. */
enum { LAG_SECONDS = 15, WAREHOUSE_LAG_SECONDS = 120 };

static int open_index(struct store *store, const char *address, struct error *err)
{
	struct repository *repository = store->own = arena_alloc(store->a, sizeof *repository);

	if (repository_find(store->a, address, store->config, repository, err) < 0)
		return -1;
	store->largest_file = repository->is_warehouse ? WAREHOUSE_LARGEST_FILE : 0;
	return 0;
}

/* The credentials go to the upload URL's server alone, and only when it asks for them. */
static int get(struct store *store, struct http_request *request, struct http_response *response, struct error *err)
{
	struct arena *a = store->a;
	const struct repository *repository = store->own;

	if (http_send(a, repository->http, request, response, err) < 0)
		return -1;
	if ((response->status == 401 || response->status == 403) && repository->password && !request->password &&
	    text_equal(url_origin(a, response->url), url_origin(a, repository->upload))) {
		request->url = response->url;
		request->user = repository->user;
		request->password = repository->password;
		return get(store, request, response, err);
	}
	return response->status == 200	 ? 0
	       : response->status == 404 ? STORE_CHANGED
					 : http_refusal(a, request, response, err);
}

/* For a name that it lacks, a server may point to another index, whose files are not ours. */
static int get_page(struct store *store, const char *url, struct http_response *page, struct error *err)
{
	enum { MOST_REDIRECTS = 5 };
	struct arena *a = store->a;
	const char *origin = url_origin(a, url);

	for (int redirects = 0;; redirects++) {
		struct http_request request = { .url = url, .no_redirects = true };

		STRINGS_ADD(a, &request.headers, "Accept: text/html", "Cache-Control: max-age=0");

		int rc = get(store, &request, page, err);
		const char *next = page->status / 100 == 3 ? http_header(a, page, "location") : NULL;

		if (!next || redirects == MOST_REDIRECTS || !(url = url_join(a, url, next)))
			return rc;
		if (!text_equal(url_origin(a, url), origin))
			return STORE_CHANGED;
	}
}

/* devpi names itself in every answer, and keeps its pages in a folder of another name. */
static int get_project(struct store *store, const char *distribution, struct http_response *page, struct error *err)
{
	struct arena *a = store->a;
	struct repository *repository = store->own;
	int rc = get_page(store, arena_printf(a, "%s%s/", repository->simple, name_normalize(a, distribution)), page,
			  err);

	if (rc != STORE_CHANGED || !repository->is_simple_guessed || !http_header(a, page, "x-devpi-server-version"))
		return rc;
	repository->simple = arena_printf(repository->a, "%s/+simple/", url_trim(a, repository->upload));
	repository->is_simple_guessed = false;
	return get_project(store, distribution, page, err);
}

static int list(struct store *store, const struct strings *distributions, struct error *err)
{
	store_clear(store);
	for (size_t i = 0; i < distributions->n; i++) {
		struct http_response page;
		int rc = get_project(store, distributions->v[i], &page, err);

		if (rc < 0 || (rc == 0 && page_links_read(store, &page, err) < 0))
			return -1;
	}
	return 0;
}

static int fetch(struct store *store, const struct store_file *file, const char *dest, struct error *err)
{
	struct http_request request = store_download(file, dest);
	struct http_response response;

	return get(store, &request, &response, err);
}

/* Only the pages in JSON tell when a file came. Without them, a closed release shows only at the upload. */
static bool is_closed(struct store *store, const struct wheel_name *name)
{
	struct arena *a = store->a;
	struct repository *repository = store->own;
	const char *project = name_normalize(a, name->distribution), *version = version_normalize(a, name->version);
	struct http_request request = { .url = arena_printf(a, "%s%s/", repository->simple, project),
					.headers = strings_of(a, "Accept: application/vnd.pypi.simple.v1+json") };
	struct http_response page;
	json_t *answer;
	time_t oldest_open = time(NULL) - WAREHOUSE_OPEN_SECONDS;
	char limit[32];

	if (!repository->projects)
		repository->projects = json_owned(a, json_object());
	if (!json_object_get(repository->projects, project) && get(store, &request, &page, ERROR_IGNORED) == 0 &&
	    http_json(a, &page, &answer, ERROR_IGNORED) == 0)
		json_object_set(repository->projects, project, answer);

	const json_t *files = json_object_get(json_object_get(repository->projects, project), "files");

	strftime(limit, sizeof limit, "%Y-%m-%dT%H:%M:%S", gmtime(&oldest_open));
	for (size_t i = 0; i < json_array_size(files); i++) {
		const json_t *file = json_array_get(files, i);
		const char *came = json_get_text(file, "upload-time"),
			   *own = regex_find(a, "-(\\d[^-]*?)(?:-.*\\.whl|\\.tar\\.gz|\\.zip)\\z",
					     json_get_text(file, "filename"));

		own = own ? version_normalize(a, own) : NULL;
		if (came && own && version_order(a, own, version) == 0 && strcmp(came, limit) < 0)
			return true;
	}
	return false;
}

static const char *why_refused(struct store *store, const struct new_file *file)
{
	struct arena *a = store->a;
	const struct wheel_name *name = &file->wheel->name;
	struct strings requirements = metadata_values(a, file->wheel->metadata, "Requires-Dist");

	if (!((const struct repository *)store->own)->is_warehouse)
		return NULL;
	if (strchr(name->version, '+'))
		return "has a local version; build it with local_version: \"\" and no label";
	if (regex_find(a, "(?:\\A|\\.)linux_(?!armv[67]l)", name->platform))
		return "is tagged for this Linux alone; it needs a manylinux tag";
	if (!text_starts(file->name,
			 arena_printf(a, "%s-%s-", name->distribution, version_normalize(a, name->version))))
		return "is not named in normal form, in lower case and with underscores";
	if (regex_find(a, "^[^;]*@", strings_join(a, &requirements, "\n")))
		return "depends on a URL";
	return is_closed(store, name)
		       ? "is for a release that is over 14 days old, and takes no more files; raise the version"
		       : NULL;
}

static int begin(struct store *store, struct error *err)
{
	return repository_log_in(store->own, err);
}

static void add_field(struct arena *a, struct http_request *request, const char *name, const char *value,
		      const char *file)
{
	*ARRAY_PUSH(a, request->fields, request->field_count) = (struct http_field){ name, value, file };
}

static void add_metadata(struct arena *a, struct http_request *request, const char *metadata)
{
	struct strings fields = strings_split(a, SINGLE_FIELDS " " REPEATED_FIELDS " Classifier Project-URL", " ");
	const char *description = regex_find(a, "(?s)\\r?\\n\\r?\\n(.+)", metadata);
	const char *version = metadata_value(a, metadata, "Metadata-Version");

	for (size_t i = 0; i < fields.n; i++) {
		struct strings values = metadata_values(a, metadata, fields.v[i]);
		const char *name = arena_printf(a, "%s%s", text_replace(a, text_lower(a, fields.v[i]), "-", "_"),
						text_among(fields.v[i], "Classifier Project-URL") ? "s" : "");

		/* Older setuptools writes these under an earlier version than has them, which Warehouse would refuse.
		 */
		const char *since = text_starts(fields.v[i], "License-") ? "2.4"
				    : text_equal(fields.v[i], "Dynamic") ? "2.2"
									 : "0";

		for (size_t j = 0; (!version || version_compare(version, since) >= 0) && j < values.n; j++)
			add_field(a, request, name, values.v[j], NULL);
	}
	if (description)
		add_field(a, request, "description", description, NULL);
}

static int add_signatures(struct arena *a, struct http_request *request, const struct new_file *file, struct error *err)
{
	json_t *attestations = json_owned(a, json_array());

	for (size_t i = 0; i < file->signatures.n; i++) {
		const char *path = file->signatures.v[i];

		if (text_ends(path, ".asc"))
			add_field(a, request, "gpg_signature", arena_printf(a, "%s.asc", file->name), path);
		else if (!text_ends(path, ".attestation"))
			note("a package index has no place for %s", path_base(path));
		else if (json_array_append(attestations, json_from_file(a, path)) < 0)
			return error_input(err, "%s is not JSON", path);
	}
	if (json_array_size(attestations))
		add_field(a, request, "attestations", json_compact(a, attestations), NULL);
	return 0;
}

/* Gives STORE_CHANGED if the pages do not offer the file. The store's own listing stays as it is. */
static int check_listed(const struct store *store, const struct new_file *file, const char *digest, struct error *err)
{
	struct arena scratch = { 0 };
	struct store now = {
		.a = &scratch, .kind = store->kind, .own = store->own, .positions = json_owned(&scratch, json_object())
	};
	struct strings distributions = strings_of(&scratch, file->wheel->name.distribution);
	int rc = list(&now, &distributions, err);
	const struct store_file *listed = store_find(&now, file->name);
	const char *there = listed ? listed->sha256 : NULL, *path;

	if (rc == 0 && !listed)
		rc = STORE_CHANGED;
	if (rc == 0 && !there && (rc = store_fetch(&scratch, &now, listed, &path, err)) == 0)
		rc = hash_file(&scratch, path, &there, err);
	if (rc == 0 && !text_equal(there, digest))
		rc = error_set(err, "the index took the upload, but lists other bytes under its name");
	arena_release(&scratch);
	return rc;
}

/*
 * A page that is missing looks like a project without files. If the pages are in fact elsewhere, the next run would
 * upload the name again, and a server that allows that would replace what users have locked.
 */
static int read_back(struct store *store, const struct new_file *file, const char *digest, struct error *err)
{
	const struct repository *repository = store->own;
	long patience = repository->is_warehouse ? WAREHOUSE_LAG_SECONDS : LAG_SECONDS;

	for (long waited = 0;; waited = 2 * waited + 1) {
		int rc = check_listed(store, file, digest, err);

		if (rc != STORE_CHANGED)
			return rc;
		if (waited >= patience)
			return error_set(
				err,
				"the index took the upload, but after %ld s %s does not list it. Without its "
				"pages, a later publish could replace the file; name the right ones as `simple` "
				"under repositories, or run this again if they only lag behind",
				waited, text_without_credentials(store->a, repository->simple));
		if (waited == 1)
			note("waiting for the index to list it");
		process_sleep((double)waited + 1);
	}
}

static int add(struct store *store, const struct new_file *file, const char **stamp, struct error *err)
{
	struct arena *a = store->a;
	struct repository *repository = store->own;
	struct http_request request = { .method = "POST", .url = repository->upload };
	struct http_response response;

	if (repository_log_in(repository, err) < 0 || hash_file(a, file->path, stamp, err) < 0 ||
	    add_signatures(a, &request, file, err) < 0)
		return -1;
	request.user = repository->user;
	request.password = repository->password;
	add_field(a, &request, ":action", "file_upload", NULL);
	add_field(a, &request, "protocol_version", "1", NULL);
	add_field(a, &request, "filetype", "bdist_wheel", NULL);
	add_field(a, &request, "pyversion", file->wheel->name.python, NULL);
	/* devpi looks for this text in the file's name, where Gitea takes no capitals. */
	add_field(a, &request, "version",
		  text_ends(repository->simple, "/+simple/") ? file->wheel->name.version
							     : version_normalize(a, file->wheel->name.version),
		  NULL);
	add_field(a, &request, "sha256_digest", *stamp, NULL);
	add_metadata(a, &request, file->wheel->metadata);
	add_field(a, &request, "content", file->name, file->path);
	if (http_send(a, repository->http, &request, &response, err) < 0)
		return -1;
	if (http_is_success(&response))
		return read_back(store, file, *stamp, err);
	/* Servers refuse a file that they have with any of these, each in its own words. So the pages decide. */
	if (response.status != 400 && response.status != 403 && response.status != 409)
		return http_refusal(a, &request, &response, err);
	if (list(store, &(struct strings){ &(const char *){ file->wheel->name.distribution }, 1 }, err) == 0 &&
	    store_find(store, file->name))
		return STORE_CHANGED;
	http_refusal(a, &request, &response, err);
	return error_set(err,
			 "%s\nIf the index has this file, %s does not list it; name the right pages as `simple` under "
			 "repositories",
			 arena_strdup(a, err->text), text_without_credentials(a, repository->simple));
}

const struct store_kind store_package_index = {
	.prefix = "pypi:",
	.address = "[\\w.-]+|https?://\\S+",
	.form = "pypi:NAME-OR-URL",
	.secrets = { { "TWINE_USERNAME", "vars.TWINE_USERNAME" },
		     { "TWINE_PASSWORD", "secrets.TWINE_PASSWORD" },
		     { "ACTIONS_ID_TOKEN_REQUEST_TOKEN", NULL } },
	.takes_identity = true,
	.open = open_index,
	.list = list,
	.fetch = fetch,
	.link = page_links_url,
	.why_refused = why_refused,
	.begin = begin,
	.add = add,
};
