#include "base/http.h"

#include <curl/curl.h>
#include <stdio.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/process.h"

static void release_handle(void *curl)
{
	curl_easy_cleanup(curl);
}

static void configure(CURL *curl, const char *url, char *message)
{
	const char *bundle = environ_value("CURL_CA_BUNDLE");

	if (bundle || (bundle = environ_value("SSL_CERT_FILE")))
		curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "cuwheel/" CUWHEEL_VERSION);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, message);
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
	curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
	curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 30L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 60L);
}

static bool is_worth_retrying(CURLcode code, long status)
{
	if (code == CURLE_HTTP_RETURNED_ERROR)
		return status >= 500 || status == 408 || status == 429;
	return code != CURLE_UNSUPPORTED_PROTOCOL && code != CURLE_URL_MALFORMAT && code != CURLE_WRITE_ERROR &&
	       code != CURLE_FILE_COULDNT_READ_FILE && code != CURLE_PEER_FAILED_VERIFICATION;
}

int http_download(struct arena *a, const char *url, const char *path, struct error *err)
{
	char *message = arena_alloc(a, CURL_ERROR_SIZE);
	const char *shown = text_without_credentials(a, url);
	CURL *curl = curl_easy_init();
	uint64_t furthest = 0;

	if (!curl)
		return error_set(err, "libcurl could not start");
	arena_defer(a, release_handle, curl);
	configure(curl, url, message);
	for (int attempt = 1; attempt <= PROCESS_ATTEMPTS; attempt++) {
		uint64_t had = file_size(path);
		FILE *file = fopen(path, "abe");
		long status = 0;

		if (!file)
			return error_errno(err, "can't write %s", path);
		process_back_off(attempt);
		curl_easy_setopt(curl, CURLOPT_WRITEDATA, file);
		curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)had);

		CURLcode code = curl_easy_perform(curl);

		if (fclose(file) != 0)
			return error_errno(err, "can't write %s", path);
		if (code == CURLE_OK)
			return 0;
		curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
		if (had && (code == CURLE_RANGE_ERROR || code == CURLE_BAD_DOWNLOAD_RESUME || status == 416)) {
			dir_remove(path); /* this server can't resume */
			attempt--;
			continue;
		}
		if (!is_worth_retrying(code, status))
			break;
		note("%s: %s", shown, message);
		if (file_size(path) > furthest) {
			furthest = file_size(path);
			attempt = 0; /* a try that got further is not held against the server */
		}
	}
	return error_set(err, "can't download %s: %s", shown, text_without_credentials(a, message));
}
