#include "net/uv.h"

#include "base/regex.h"
#include "net/installed.h"
#include "os/retry.h"

/* uv ends with 1 if the request can't be met, and with this if it could not find out. */
enum { UV_TROUBLE = 2 };

/* URLs go through the environment, where no log sees them. */
static void choose_indexes(struct arena *a, const struct uv_indexes *indexes, struct strings *env, struct strings *argv)
{
	const char *more = environ_get(env, "UV_INDEX");

	if (indexes->first) {
		environ_set(a, env, "UV_INDEX", more ? arena_printf(a, "%s %s", indexes->first, more) : indexes->first);
		/* torch's indexes carry old copies of a few common packages. */
		STRINGS_ADD(a, argv, "--index-strategy",
			    indexes->wants_newest ? "unsafe-best-match" : "unsafe-first-match");
	}
	if (indexes->is_for_tools)
		tools_drop_constraints(a, env);
	if (indexes->is_optional)
		environ_set(a, env, "UV_HTTP_RETRIES", "0");
	if (indexes->wants_newest)
		STRINGS_ADD(a, argv, "--prerelease", "allow", "--upgrade");
	if (environ_get(env, "CUWHEEL_NO_INDEX"))
		strings_push(a, argv, "--no-index");
}

/* What has been installed once can be installed again without a network. */
static bool is_served_by_cache(struct arena *a, struct process process, const char **output)
{
	struct strings argv = { 0 };

	strings_extend(a, &argv, &process.argv);
	strings_push(a, &argv, "--offline");
	process.argv = argv;
	process.status = NULL;
	process_log(a, &process);
	return process_output(a, process, output, ERROR_IGNORED) == 0;
}

/* Drops the package from uv's cache. Without --force, uv would wait for every `uv run` of the user's to end. */
static void forget(struct arena *a, const struct process *uv, const char *name)
{
	struct process process = { .env = uv->env, .dir = uv->dir };
	struct error err;

	note("uv's cache has lost files of %s, which is fetched again", name);
	STRINGS_ADD(a, &process.argv, uv->argv.v[0], "cache", "clean", "--force", name);
	if (process_run_quietly(a, process, &err) < 0)
		note("%s", err.text);
}

/* uv stops at the first package whose metadata its cache has lost. */
static int run_past_losses(struct arena *a, const struct process *process, const char **output, struct error *err)
{
	struct strings forgotten = { 0 };

	while (process_output(a, *process, output, err) < 0) {
		const char *name = regex_find(
			a, "Failed to (?:install:|read|download) `?([\\w.]+(?:-[A-Za-z][\\w.]*)*)", err->text);

		if (!name || strings_has(&forgotten, name) ||
		    !regex_find(a, "/archive-v\\d|Missing \\.dist-info directory", err->text))
			return -1;
		strings_push(a, &forgotten, name);
		forget(a, process, name);
	}
	return 0;
}

static int run_with_retries(struct arena *a, const struct uv_indexes *indexes, struct process process,
			    const char **output, struct error *err)
{
	int status = UV_TROUBLE;

	process.status = &status;
	if (!indexes->is_quiet)
		process_log(a, &process);
	for (struct retry retry = { 0 }; status == UV_TROUBLE && retry_next(&retry);) {
		if (run_past_losses(a, &process, output, err) == 0)
			return 0;
		if (!indexes->is_quiet)
			note("%s", err->text);
		if (indexes->is_optional)
			break;
		if (status == UV_TROUBLE && !indexes->wants_newest && is_served_by_cache(a, process, output))
			return 0;
	}
	if (indexes->was_out_of_reach)
		*indexes->was_out_of_reach = status == UV_TROUBLE;
	return -1;
}

/* uv installs whatever its cache still has of a package. The last try does without the cache, which may be read-only.
 */
static int run_until_whole(struct arena *a, const struct uv_indexes *indexes, const struct process *process,
			   const char **output, struct error *err)
{
	struct strings earlier = installed_stamps(a, &indexes->sites);

	if (run_with_retries(a, indexes, *process, output, err) < 0)
		return -1;

	struct shortfall shortfall = installed_shortfall(a, &indexes->sites, &earlier);

	/* After one new download, a short file is the fault of a wheel's own RECORD, which pip would not mind. */
	for (int tries = 0; tries == 0 ? shortfall.names.n > 0 : tries == 1 && shortfall.missing; tries++) {
		struct process again = { .env = process->env, .dir = process->dir };
		const char *ignored;

		strings_extend(a, &again.argv, &process->argv);
		STRINGS_ADD(a, &again.argv, tries ? "--no-cache" : NULL);
		for (size_t i = 0; i < shortfall.names.n; i++) {
			forget(a, process, shortfall.names.v[i]);
			STRINGS_ADD(a, &again.argv, "--reinstall-package", shortfall.names.v[i]);
		}
		if (run_with_retries(a, indexes, again, &ignored, err) < 0)
			return error_wrap(err, "uv's cache had lost files of %s, and fetching them again failed",
					  strings_join(a, &shortfall.names, ", "));
		shortfall = installed_shortfall(a, &indexes->sites, &earlier);
	}
	if (shortfall.missing)
		return error_set(err, "uv did not install %s, even without its cache", shortfall.missing);
	return 0;
}

int uv_run(struct arena *a, const struct uv_indexes *indexes, const struct strings *arguments, const char **output,
	   struct error *err)
{
	struct strings env = tools_installer_environment(a);
	/* The folder is away from the uv settings of whatever project the user is in. */
	struct process process = { .env = &env, .dir = "/" };
	struct tools tools;

	if (tools_ensure(a, &tools, err) < 0 || uv_settings_adopt_pips(a, &tools, &env, err) < 0)
		return -1;
	/* uv compiles a dependency that has no wheel, and keeps the result for every GPU and cell. */
	environ_set(a, &env, "CMAKE_ARGS", "-DCMAKE_CUDA_ARCHITECTURES=all-major");
	strings_push(a, &process.argv, tools.uv);
	strings_extend(a, &process.argv, arguments);
	choose_indexes(a, indexes, &env, &process.argv);

	/* The setup.py of a dependency would see these secrets. */
	struct strings secrets = environ_secret_names(a, &env);
	bool withholds = secrets.n && !strings_has(&process.argv, "--no-build");

	STRINGS_ADD(a, &process.argv, withholds ? "--no-build" : NULL);
	if (environ_get(&env, "CUWHEEL_ONLY_BINARY") && !strings_has(&process.argv, "--no-build"))
		STRINGS_ADD(a, &process.argv, "--only-binary", environ_get(&env, "CUWHEEL_ONLY_BINARY"));
	if (run_until_whole(a, indexes, &process, output, err) == 0)
		return 0;
	if (withholds && regex_find(a, "no-build|[Bb]uilding .*is disabled", err->text))
		return error_wrap(
			err,
			"only wheels are used, since a dependency's build would see the credentials in %s (or "
			"pip's setting of that name); move them to ~/.netrc",
			strings_join(a, &secrets, ", "));
	return uv_settings_blame(a, err);
}

int uv_run_offline(struct arena *a, const struct strings *arguments, struct error *err)
{
	struct strings env = environ_scrubbed(a);
	struct process process = { .env = &env };
	struct tools tools;

	if (tools_ensure(a, &tools, err) < 0)
		return -1;
	strings_push(a, &process.argv, tools.uv);
	strings_extend(a, &process.argv, arguments);
	STRINGS_ADD(a, &process.argv, "--no-config", "--no-cache", "--offline");
	process_log(a, &process);
	return process_run_quietly(a, process, err);
}

const char *uv_platform(const char *tag)
{
	if (text_starts(tag, "win"))
		return text_ends(tag, "arm64") ? "aarch64-pc-windows-msvc" : "x86_64-pc-windows-msvc";
	return text_ends(tag, "aarch64")  ? "aarch64-manylinux_2_39"
	       : text_ends(tag, "x86_64") ? "x86_64-manylinux_2_39"
					  : NULL;
}
