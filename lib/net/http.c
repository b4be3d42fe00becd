#include "net/http.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/regex.h"
#include "os/process.h"
#include "os/retry.h"

enum { KEPT_OF_REFUSAL = 32000, MOST_RATE_WAITS = 5, LONGEST_RATE_WAIT = 3700, LONGEST_COMPLAINT = 400 };
/* A server may take this long to answer after a large upload. */
enum { PATIENCE_AFTER_UPLOAD = 600 };

struct http {
	CURL *curl;
};

struct transfer {
	struct arena *a;
	CURL *curl;
	const struct http_request *request;
	struct http_response *response;
	bool resumes; /* The answer is appended to the file, and an HTTP error counts as no answer. */
	uint64_t earlier_bytes, body_bytes;
	const char *excess; /* It says why the transfer was stopped, or is NULL. */
	FILE *from, *to;
	struct curl_slist *headers;
	curl_mime *form;
	char message[CURL_ERROR_SIZE];
};

static void release_handle(void *curl)
{
	curl_easy_cleanup(curl);
}

struct http *http_open(struct arena *a)
{
	struct http *http = arena_alloc(a, sizeof *http);

	http->curl = curl_easy_init();
	arena_defer(a, release_handle, http->curl);
	return http;
}

bool http_is_success(const struct http_response *response)
{
	return response->status >= 200 && response->status < 300;
}

bool http_is_temporary_failure(long status)
{
	return status == 0 || status >= 500 || status == 408 || status == 429;
}

static bool is_worth_retrying(CURLcode code, long status)
{
	if (code == CURLE_OK || code == CURLE_HTTP_RETURNED_ERROR)
		return http_is_temporary_failure(status);
	return code != CURLE_UNSUPPORTED_PROTOCOL && code != CURLE_URL_MALFORMAT && code != CURLE_WRITE_ERROR &&
	       code != CURLE_FILE_COULDNT_READ_FILE && code != CURLE_PEER_FAILED_VERIFICATION &&
	       code != CURLE_SSL_CACERT_BADFILE;
}

static size_t take_header(char *line, size_t size, size_t count, void *context)
{
	struct transfer *t = context;
	const char *text = text_trim(t->a, arena_copy(t->a, line, size * count));

	if (text_starts(text, "HTTP/"))
		t->response->headers = (struct strings){ 0 };
	strings_push(t->a, &t->response->headers, text);
	return size * count;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *context)
{
	struct transfer *t = context;
	curl_off_t announced = -1;

	curl_easy_getinfo(t->curl, CURLINFO_RESPONSE_CODE, &t->response->status);
	curl_easy_getinfo(t->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);

	bool is_success = http_is_success(t->response), is_saved = t->to && (is_success || t->resumes);
	uint64_t listed = is_saved ? t->request->listed_size : 0;
	uint64_t most = listed ? listed : is_saved ? t->request->limit : HTTP_LARGEST_ANSWER;

	t->body_bytes += size * count;
	if (t->earlier_bytes + t->body_bytes > most ||
	    (announced > 0 && t->earlier_bytes + (uint64_t)announced > most)) {
		t->excess = arena_printf(t->a, "the answer is too large: the server sends more than the %s of %s",
					 listed ? "listed size" : "limit", text_bytes(t->a, most));
		return 0;
	}
	if (is_saved)
		return fwrite(bytes, 1, size * count, t->to);
	if (is_success || t->response->body.size < KEPT_OF_REFUSAL)
		buffer_add(t->a, &t->response->body, bytes, size * count);
	return size * count;
}

static void set_body(struct transfer *t, const struct http_request *request)
{
	if (t->from) {
		curl_easy_setopt(t->curl, CURLOPT_UPLOAD, 1L);
		curl_easy_setopt(t->curl, CURLOPT_READDATA, t->from);
		curl_easy_setopt(t->curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)file_size(request->body_file));
	} else if (request->body) {
		curl_easy_setopt(t->curl, CURLOPT_POSTFIELDS, request->body);
	} else if (request->field_count) {
		t->form = curl_mime_init(t->curl);
		for (const struct http_field *field = request->fields; field < request->fields + request->field_count;
		     field++) {
			curl_mimepart *part = curl_mime_addpart(t->form);

			curl_mime_name(part, field->name);
			if (field->file) {
				curl_mime_filedata(part, field->file);
				curl_mime_filename(part, field->value);
			} else {
				curl_mime_data(part, field->value, CURL_ZERO_TERMINATED);
			}
		}
		curl_easy_setopt(t->curl, CURLOPT_MIMEPOST, t->form);
	}
	if (t->from || t->form)
		curl_easy_setopt(t->curl, CURLOPT_LOW_SPEED_TIME, (long)PATIENCE_AFTER_UPLOAD);
}

/* The first variable that is set names the certificates. The wheel's command sets the last one, for its own libcurl. */
static void set_certificates(CURL *curl)
{
	const char *const variables[] = { "CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE",
					  "CUWHEEL_CA_BUNDLE" };

	for (size_t i = COUNT_OF(variables); i-- > 0;)
		if (environ_value(variables[i]))
			curl_easy_setopt(curl, CURLOPT_CAINFO, environ_value(variables[i]));
}

static CURLcode perform(struct transfer *t, const struct http_request *request)
{
	char *final = NULL;

	curl_easy_reset(t->curl);
	set_certificates(t->curl);
	curl_easy_setopt(t->curl, CURLOPT_URL, request->url);
	curl_easy_setopt(t->curl, CURLOPT_USERAGENT, "cuwheel/" CUWHEEL_VERSION);
	curl_easy_setopt(t->curl, CURLOPT_ERRORBUFFER, t->message);
	curl_easy_setopt(t->curl, CURLOPT_MAXREDIRS, 10L);
	curl_easy_setopt(t->curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
	curl_easy_setopt(t->curl, CURLOPT_NETRC_FILE, environ_value("NETRC"));
	curl_easy_setopt(t->curl, CURLOPT_CONNECTTIMEOUT, 30L);
	curl_easy_setopt(t->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(t->curl, CURLOPT_LOW_SPEED_TIME, 60L);
	curl_easy_setopt(t->curl, CURLOPT_FAILONERROR, (long)t->resumes);
	curl_easy_setopt(t->curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)t->earlier_bytes);
	for (size_t i = 0; i < request->headers.n; i++)
		t->headers = curl_slist_append(t->headers, request->headers.v[i]);
	curl_easy_setopt(t->curl, CURLOPT_HTTPHEADER, t->headers);
	curl_easy_setopt(t->curl, CURLOPT_CUSTOMREQUEST, request->method);
	curl_easy_setopt(t->curl, CURLOPT_FOLLOWLOCATION, (long)(!request->method && !request->no_redirects));
	curl_easy_setopt(t->curl, CURLOPT_HEADERFUNCTION, take_header);
	curl_easy_setopt(t->curl, CURLOPT_HEADERDATA, t);
	curl_easy_setopt(t->curl, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(t->curl, CURLOPT_WRITEDATA, t);
	if (request->password) {
		curl_easy_setopt(t->curl, CURLOPT_USERNAME, request->user);
		curl_easy_setopt(t->curl, CURLOPT_PASSWORD, request->password);
	}
	set_body(t, request);

	CURLcode code = curl_easy_perform(t->curl);

	curl_easy_getinfo(t->curl, CURLINFO_RESPONSE_CODE, &t->response->status);
	curl_easy_getinfo(t->curl, CURLINFO_EFFECTIVE_URL, &final);
	t->response->url = arena_strdup(t->a, final ? final : request->url);
	curl_easy_setopt(t->curl, CURLOPT_ERRORBUFFER, NULL); /* The handle outlives the buffer. */
	curl_slist_free_all(t->headers);
	curl_mime_free(t->form);
	return code;
}

static CURLcode try_once(struct transfer *t, struct error *err)
{
	struct arena *a = t->a;
	const struct http_request *request = t->request;
	CURLcode code = CURLE_FILE_COULDNT_READ_FILE;

	*t->response = (struct http_response){ 0 };
	if (!t->curl)
		error_put(err, STATUS_FAILED, "libcurl could not start");
	else if (request->body_file && !(t->from = fopen(request->body_file, "rbe")))
		error_put_errno(err, "can't read %s", request->body_file);
	else if (request->save_to && !(t->to = fopen(request->save_to, t->resumes ? "abe" : "wbe")))
		error_put_errno(err, "can't write %s", request->save_to);
	else if ((code = perform(t, request)) != CURLE_OK)
		error_put(err, STATUS_FAILED, "%s: %s", text_without_credentials(a, request->url),
			  t->excess	? t->excess
			  : *t->message ? text_without_credentials(a, t->message)
					: curl_easy_strerror(code));
	if (t->from)
		fclose(t->from);
	if (t->to && fclose(t->to) != 0) {
		error_put_errno(err, "can't write %s", request->save_to);
		code = CURLE_WRITE_ERROR;
	}
	return code;
}

int http_download(struct arena *a, const char *url, const char *path, struct error *err)
{
	struct http_request request = { .url = url, .save_to = path, .limit = HTTP_LARGEST_DOWNLOAD };
	struct http_response response;
	struct http *http = http_open(a);
	uint64_t furthest = 0;

	for (struct retry retry = { 0 }; retry_next(&retry);) {
		struct transfer t = { a,	 http->curl,	  &request,
				      &response, .resumes = true, .earlier_bytes = file_size(path) };
		CURLcode code = try_once(&t, err);

		if (code == CURLE_OK)
			return 0;
		if (t.earlier_bytes &&
		    (code == CURLE_RANGE_ERROR || code == CURLE_BAD_DOWNLOAD_RESUME || response.status == 416)) {
			dir_remove(path); /* This server can't resume. */
			retry.tries--;
			continue;
		}
		if (t.excess) {
			dir_remove(path);
			return error_set(err, "%s is too large: the limit of a download is %s",
					 text_without_credentials(a, url), text_bytes(a, HTTP_LARGEST_DOWNLOAD));
		}
		if (!is_worth_retrying(code, response.status))
			break;
		note("%s", err->text);
		if (file_size(path) > furthest) {
			furthest = file_size(path);
			retry.tries = 0; /* A try that got further is not held against the server. */
		}
	}
	return error_set(err, "can't download %s", err->text);
}

int http_json(struct arena *a, const struct http_response *response, json_t **value, struct error *err)
{
	*value = NULL;
	if (json_count_values(buffer_text(&response->body)) > JSON_MOST_VALUES)
		return error_set(err, "%s: the answer is too large: it is over the limit of %d JSON values",
				 text_without_credentials(a, response->url), JSON_MOST_VALUES);
	*value = json_from_text(a, response->body.data);
	return 0;
}

const char *http_header(struct arena *a, const struct http_response *response, const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < response->headers.n; i++)
		if (strncasecmp(response->headers.v[i], name, length) == 0 && response->headers.v[i][length] == ':')
			return text_trim(a, response->headers.v[i] + length + 1);
	return NULL;
}

/* Gives the seconds that a rate limit asks for, or -1 if the answer is not about one. */
static long rate_limit_wait(struct arena *a, const struct http_response *response, int waits)
{
	const char *after = http_header(a, response, "retry-after"),
		   *reset = http_header(a, response, "x-ratelimit-reset");
	long seconds;

	if (response->status != 403 && response->status != 429)
		return -1;
	if (after && text_to_long(after, &seconds) && seconds >= 0)
		return seconds;
	if (text_equal(http_header(a, response, "x-ratelimit-remaining"), "0") && reset &&
	    text_to_long(reset, &seconds))
		return seconds > time(NULL) ? seconds - time(NULL) + 1 : 1;
	/* GitHub's secondary limit may come as a 403 without headers, which only its words tell from a refusal. */
	if (response->status == 429 || regex_find(a, "(?i)rate limit", buffer_text(&response->body)))
		return 60L << waits;
	return -1;
}

static CURLcode try_within_rate_limit(struct arena *a, CURL *curl, const struct http_request *request,
				      struct http_response *response, struct error *err)
{
	for (int waits = 0;; waits++) {
		CURLcode code = try_once(&(struct transfer){ a, curl, request, response, .resumes = false }, err);

		if (code != CURLE_OK)
			response->status = 0;

		long wait = rate_limit_wait(a, response, waits);

		if (wait < 0 || wait > LONGEST_RATE_WAIT || waits == MOST_RATE_WAITS)
			return code;
		note("the server's rate limit is reached; waiting %ld s", wait);
		process_sleep((double)wait);
	}
}

int http_send(struct arena *a, struct http *http, const struct http_request *request, struct http_response *response,
	      struct error *err)
{
	CURLcode code = CURLE_OK;

	for (struct retry retry = { 0 }; retry_next(&retry);) {
		code = try_within_rate_limit(a, http->curl, request, response, err);
		if (request->once || rate_limit_wait(a, response, 0) >= 0 || !is_worth_retrying(code, response->status))
			break;
	}
	return code == CURLE_OK ? 0 : -1;
}

int http_refusal(struct arena *a, const struct http_request *request, const struct http_response *response,
		 struct error *err)
{
	const char *words = buffer_text(&response->body), *reason = NULL;
	bool has_login = request->password;

	if (response->headers.n)
		reason = regex_find(a, "\\AHTTP/\\S+ \\d+ (.+)", response->headers.v[0]);
	if (regex_replace(a, "(?s)(?:<(head|style|script)\\b.*?</\\1>|<[^<>]*>|[\\x00-\\x20])+", " ", words, &words,
			  err) < 0)
		words = "";
	words = text_trim(a, arena_printf(a, "%s %s", reason ? reason : "", words));
	for (size_t i = 0; i < request->headers.n; i++) {
		const char *token = regex_find(a, "\\AAuthorization: \\w+ (.+)", request->headers.v[i]);

		has_login = has_login || token;
		words = token ? text_replace(a, words, token, "***") : words;
	}
	if (request->password && *request->password)
		words = text_replace(a, words, request->password, "***");
	return error_set(err, "%s %s: HTTP %ld %.*s%s", request->method ? request->method : "GET",
			 text_without_credentials(a, request->url), response->status, LONGEST_COMPLAINT,
			 text_without_credentials(a, words),
			 response->status == 401 && !has_login
				 ? "\nThe server wants a login; put the right one into ~/.netrc"
				 : "");
}
