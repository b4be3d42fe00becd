#include "net/uv_settings.h"

#include "base/file.h"
#include "base/regex.h"
#include "base/secret.h"
#include "net/url.h"

#define DEFAULT_INDEX_VARIABLES "UV_DEFAULT_INDEX UV_INDEX_URL"
#define FURTHER_INDEX_VARIABLES "UV_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS"
#define PIP_INDEX_VARIABLES "PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_NO_INDEX PIP_CONFIG_FILE"
/* These choose between files of one version. */
#define FILE_VARIABLES                                                                               \
	"UV_INDEX_STRATEGY UV_NO_BINARY* UV_TORCH_BACKEND PIP_PRE PIP_ALL_RELEASES PIP_ONLY_BINARY " \
	"PIP_UPLOADED_PRIOR_TO"
/* These variables only say how files are fetched and kept. Any other may change which files are chosen. */
#define HARMLESS                                                                         \
	"(?i)\\A(?:\\w*_USERNAME=|UV_\\w*(?:TIMEOUT|RETRIES|CACHE|CACHE_DIR|CERTS?|TLS|" \
	"PROXY|LINK_MODE|NO_PROGRESS|OFFLINE)=|UV_(?:CONCURRENT|PUBLISH|PYTHON)_)"

/* Gives the places of a client's configuration files. Relative names start at the home folder. */
static struct strings files_of(struct arena *a, const char *variable, const char *own, struct strings files)
{
	const char *config = environ_value("XDG_CONFIG_HOME"),
		   *home = environ_value("HOME") ? environ_value("HOME") : "/";
	struct strings dirs = strings_split(a, environ_value("XDG_CONFIG_DIRS"), ":");

	STRINGS_ADD(a, &dirs, "/etc/xdg", config ? config : ".config");
	for (size_t i = 0; i < dirs.n; i++)
		strings_push(a, &files, path_join(a, dirs.v[i], own));
	STRINGS_ADD(a, &files, environ_value(variable) ? path_absolute(a, environ_value(variable)) : NULL);
	for (size_t i = 0; i < files.n; i++)
		files.v[i] = path_join(a, home, files.v[i]);
	return files;
}

static struct strings uv_files(struct arena *a)
{
	return files_of(a, "UV_CONFIG_FILE", "uv/uv.toml", strings_of(a, "/etc/uv/uv.toml"));
}

static struct strings pip_files(struct arena *a)
{
	struct strings files = strings_split(a, "/etc/pip.conf .pip/pip.conf", " ");

	STRINGS_ADD(a, &files,
		    tools_active_environment() ? path_join(a, tools_active_environment(), "pip.conf") : NULL);
	return files_of(a, "PIP_CONFIG_FILE", "pip/pip.conf", files);
}

static const char *text_of(struct arena *a, struct strings files)
{
	struct strings texts = { 0 };

	for (size_t i = 0; i < files.n; i++)
		STRINGS_ADD(a, &texts, file_text(a, files.v[i]));
	return strings_join(a, &texts, "\n");
}

int uv_settings_blame(struct arena *a, struct error *err)
{
	const char *host =
		regex_find(a, "(?:Failed to fetch|index URL)\\W+https?://(?:[^/\\s]*@)?([^/\\s`)]+)", err->text);
	struct strings files = pip_files(a), more = uv_files(a), variables = { 0 }, places = { 0 };

	strings_extend(a, &files, &more);
	environ_inherit(a, &variables, DEFAULT_INDEX_VARIABLES " " FURTHER_INDEX_VARIABLES " " PIP_INDEX_VARIABLES);
	for (size_t i = 0; host && i < variables.n; i++)
		STRINGS_ADD(a, &places, strstr(variables.v[i], host) ? text_before(a, variables.v[i], "=") : NULL);
	for (size_t i = 0; host && i < files.n; i++) {
		const char *key = regex_find(a, arena_printf(a, "^([\\w-]+) *[=:](?:.*\\n[ \\t])*.*\\Q%s\\E", host),
					     file_text(a, files.v[i]));

		if (key)
			strings_printf(a, &places, "%s in %s", key, files.v[i]);
	}
	if (places.n == 0)
		return -1;
	strings_sort(&places);
	return error_set(err, "%s\n%s is set by %s. %s", err->text, host, strings_join(a, &places, " and "),
			 regex_find(a, "\\b40[13]\\b", err->text)
				 ? "It wants a login, which belongs into ~/.netrc"
				 : "If it is gone, remove it there. cuwheel does not go on without an index, since "
				   "another might have a stranger's package of the same name");
}

const char *uv_sources(struct arena *a)
{
	struct strings facts = { 0 };

	environ_inherit(a, &facts,
			DEFAULT_INDEX_VARIABLES " " FURTHER_INDEX_VARIABLES " UV_CONFIG_FILE " PIP_INDEX_VARIABLES
						" " FILE_VARIABLES);
	strings_sort(&facts);
	STRINGS_ADD(a, &facts, text_of(a, uv_files(a)), text_of(a, pip_files(a)));
	return text_without_credentials(a, strings_join(a, &facts, "\n"));
}

/* pip separates a setting's values by spaces, uv's variables by commas too, and its file has them in quotes. */
static struct strings possible_values(struct arena *a, const char *line)
{
	static const char *const separators[] = { " \t", ",", "\"'", "= " };
	const char *value = regex_find(a, "\\A(?:\\s*[\\w-]+\\s*(?:=|:\\s))?\\s*(.*)", line);
	struct strings values = { 0 };

	for (size_t i = 0; i < COUNT_OF(separators); i++) {
		struct strings pieces = strings_split(a, value, separators[i]);

		strings_extend(a, &values, &pieces);
	}
	return values;
}

struct strings uv_local_sources(struct arena *a)
{
	struct strings lines = strings_split(a, uv_sources(a), "\r\n"), paths = { 0 };

	for (size_t i = 0; i < lines.n; i++) {
		struct strings values = possible_values(a, lines.v[i]);
		bool has_links = regex_find(a, "(?i)find.links|\\A\\s", lines.v[i]);

		for (size_t j = 0; j < values.n; j++) {
			const char *path =
				text_starts(values.v[j], "file:") ? url_local_path(a, values.v[j]) : values.v[j];

			if (path && (has_links || strchr(path, '/')) && file_exists(path_expand_home(a, path)))
				strings_push(a, &paths, path_expand_home(a, path));
		}
	}
	strings_sort(&paths);
	return paths;
}

const char *uv_settings(struct arena *a)
{
	struct strings variables = { 0 }, facts = strings_of(a, uv_sources(a));
	uint64_t size;

	environ_inherit(a, &variables, "UV_*");
	strings_sort(&variables);
	for (size_t i = 0; i < variables.n; i++) {
		struct strings words = strings_split(a, strchr(variables.v[i], '=') + 1, " ");
		const char *name = text_before(a, variables.v[i], "=");

		/* A password, unlike a URL that holds one, does not change which files are chosen. */
		if (regex_find(a, HARMLESS, variables.v[i]) || secret_in_variable(a, name, "any"))
			continue;
		strings_push(a, &facts, variables.v[i]);
		for (size_t j = 0; j < words.n; j++) /* A word may name a file of overrides or constraints. */
			STRINGS_ADD(a, &facts, file_stamp(a, words.v[j], &size) ? file_text(a, words.v[j]) : NULL);
	}
	return text_without_credentials(a, strings_join(a, &facts, "\n"));
}

static bool has_own(struct arena *a, const char *variables, const char *lines)
{
	struct strings found = { 0 };

	environ_inherit(a, &found, variables);
	return regex_find(a, "=.", strings_join(a, &found, "\n")) || regex_find(a, lines, text_of(a, uv_files(a)));
}

/* pip is asked once, as it is slow to start. */
int uv_settings_adopt_pips(struct arena *a, const struct tools *tools, struct strings *env, struct error *err)
{
	static struct arena lasting;
	static const char *answer;
	struct process process = tools_script(a, tools, "index.py");
	const char *output;

	if (has_own(a, DEFAULT_INDEX_VARIABLES, "^\\s*(?:index-url\\b|no-index *= *true)|^[^#\\n]*\\bdefault *= *true"))
		return 0;
	process.env = env;
	STRINGS_ADD(a, &process.argv, "settings",
		    has_own(a, FURTHER_INDEX_VARIABLES,
			    "^\\s*(?:\\[\\[index\\]\\]|(?:index|extra-index-url|find-links) *=)")
			    ? "beside"
			    : "alone");
	if (!answer && process_output(a, process, &output, err) < 0)
		return error_wrap(err, "reading pip's configuration");
	if (!answer)
		answer = arena_strdup(&lasting, output);

	struct strings settings = strings_split(a, answer, "\n");

	environ_update(a, env, &settings);
	return 0;
}
