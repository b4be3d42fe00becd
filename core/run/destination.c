#include "run/destination.h"

#include <stdlib.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/hash.h"
#include "base/regex.h"
#include "env/lending.h"
#include "env/packages.h"
#include "net/url.h"
#include "os/lock.h"
#include "os/state.h"
#include "wheel/requirement.h"
#include "wheel/wheel.h"

/* commit.py writes this before it changes anything, and needs the stage from then on. */
#define STAGE_PLAN "plan.json"

static const char *python_of(struct arena *a, const char *path)
{
	const char *const places[] = { path, environ_value("CUWHEEL_ENV"), environ_value("VIRTUAL_ENV"),
				       environ_value("CONDA_PREFIX") };

	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (places[i])
			return path_absolute(a, file_is_dir(places[i]) ? path_join(a, places[i], "bin/python")
								       : places[i]);
	return path_find_program(a, "python3");
}

static void remove_unused(void *stage)
{
	struct arena a = { 0 };

	if (!file_exists(path_join(&a, stage, STAGE_PLAN)))
		dir_remove(stage);
	arena_release(&a);
}

/* The script's own words are the whole error. */
static int run_script(struct arena *a, struct process process, const char **output, struct error *err)
{
	struct buffer out = { 0 }, said = { 0 };

	process.out = &out;
	process.errors = &said;
	if (process_run(a, &process, err) < 0) {
		size_t cut = said.size > sizeof err->text / 2 ? said.size - sizeof err->text / 2 : 0;

		return said.size ? error_set(err, "%s", text_trim(a, said.data + cut)) : -1;
	}
	if (said.size)
		note("%s", text_trim(a, said.data));
	*output = text_trim(a, buffer_text(&out));
	return 0;
}

int destination_open(struct arena *a, const char *path, struct destination *destination, struct error *err)
{
	struct python_env *env = &destination->env;
	const char *program = python_of(a, path);

	if (!program || !file_is_executable(program))
		return error_input(err, "there is no %s; activate an environment, or pass --env",
				   program ? program : "python3");
	if (python_env_probe(a, program, env, err) < 0)
		return error_recast(err, STATUS_INPUT);

	const char *settings = path_join(a, path_dir(a, path_dir(a, program)), "pip.conf");
	struct process begin = lending_script(a, env, "commit.py");

	if (file_exists(settings))
		setenv("PIP_CONFIG_FILE", settings, false);
	strings_push(a, &begin.argv, "begin");
	if (lock_take(a, state_path(a, "installs/%s.lock", hash_short(a, env->site)), err) < 0)
		return -1;
	if (run_script(a, begin, &destination->stage, err) < 0)
		return error_recast(err, STATUS_INPUT);
	if (!path_below(destination->stage, env->site))
		return error_input(err, "%s prints other things when it starts: %s", program, destination->stage);
	arena_defer(a, remove_unused, arena_strdup(a, destination->stage));
	return 0;
}

static bool is_whole(struct arena *a, const char *site, const char *info)
{
	struct strings rows = strings_split(a, file_text(a, path_join(a, info, "RECORD")), "\r\n");

	for (size_t i = 0; i < rows.n; i++)
		if (*rows.v[i] != '"' && strstr(rows.v[i], ",sha") &&
		    !file_exists(path_join(a, site, text_before(a, rows.v[i], ","))))
			return false;
	return rows.n;
}

struct present destination_look_up(struct arena *a, const struct destination *destination, const char *distribution)
{
	const char *site = destination->env.site;
	struct strings names = dir_names(a, site);

	for (size_t i = 0; i < names.n; i++) {
		const char *info = path_join(a, site, names.v[i]);

		if (!text_ends(info, ".dist-info") ||
		    !text_equal(name_for_file(a, text_before(a, names.v[i], "-")), name_for_file(a, distribution)) ||
		    !is_whole(a, site, info))
			continue;

		struct process trial = lending_script(a, &destination->env, "trial.py");

		strings_push(a, &trial.argv, info);
		if (!process_answer(a, trial))
			break;

		const json_t *archive =
			json_object_get(json_from_file(a, path_join(a, info, "direct_url.json")), "archive_info");

		return (struct present){ json_get_text(json_object_get(archive, "hashes"), "sha256"),
					 record_parse(a, json_from_file(a, path_join(a, info, WHEEL_BUILD_RECORD))) };
	}
	return (struct present){ 0 };
}

int destination_lacks(struct arena *a, const struct destination *destination, const char *path, struct strings *names,
		      struct error *err)
{
	struct strings installed = python_env_packages(a, &destination->env);
	struct wheel wheel;

	*names = (struct strings){ 0 };
	if (wheel_open(a, path, &wheel, err) < 0)
		return -1;

	struct requirements all = requirements_of(a, wheel.metadata, &wheel.name);

	for (size_t i = 0; i < installed.n; i++)
		installed.v[i] = name_of_requirement(a, installed.v[i]);
	for (size_t i = 0; i < all.n; i++)
		STRINGS_ADD(a, names, strings_has(&installed, all.v[i].name) ? NULL : all.v[i].name);
	return 0;
}

static int fill_stage(struct arena *a, const struct destination *destination, const struct arrival *wheels,
		      size_t count, struct error *err)
{
	const char *given =
		environ_value("UV_CONSTRAINT") ? environ_value("UV_CONSTRAINT") : environ_value("PIP_CONSTRAINT");
	struct strings argv = { 0 }, names = { 0 }, limits = strings_split(a, given, " "), pins;
	const char *output;

	STRINGS_ADD(a, &argv, "pip", "install", "--quiet", "--python", destination->env.program, "--prefix",
		    destination->stage);
	for (size_t i = 0; i < count; i++) {
		strings_push(a, &names, wheels[i].name);
		STRINGS_ADD(a, &argv, "--reinstall-package", wheels[i].name,
			    arena_printf(a, "%s @ file://%s", wheels[i].name, url_encode_path(a, wheels[i].path)));
	}
	strings_push(a, &argv, "--constraints");
	if (lending_pins(a, &destination->env, &names, true, &pins, err) < 0)
		return -1;
	for (size_t i = 0; i < limits.n; i++)
		strings_printf(a, &pins, "-c %s",
			       strstr(limits.v[i], "://") ? limits.v[i] : path_absolute(a, limits.v[i]));
	if (packages_run_with_list(a, &(struct uv_indexes){ .is_quiet = true }, argv, &pins, &output, err) == 0)
		return 0;

	const char *held = regex_find(a, "^.*# as .*", strings_join(a, &pins, "\n"));

	return error_set(err,
			 "%s\n%s%scuwheel adds dependencies without changing an installed package. If one has to be "
			 "compiled, name it too.",
			 err->text, held ? held : "", held ? "\n" : "");
}

int destination_install(struct arena *a, const struct destination *destination, const struct arrival *wheels,
			size_t count, struct strings *added, struct error *err)
{
	struct process end = lending_script(a, &destination->env, "commit.py");
	json_t *origins = json_owned(a, json_object());
	const char *output;

	for (size_t i = 0; i < count; i++)
		json_object_set_new(origins, wheels[i].name,
				    wheels[i].url ? json_pack("{s:o, s:s}", "url", json_of_text(wheels[i].url),
							      "sha256", wheels[i].sha256)
						  : json_null());
	STRINGS_ADD(a, &end.argv, "end", destination->stage, json_compact(a, origins));
	if (fill_stage(a, destination, wheels, count, err) < 0 || run_script(a, end, &output, err) < 0)
		return error_wrap(err, file_exists(path_join(a, destination->stage, STAGE_PLAN))
					       ? "the installation stopped partway; run this again to finish it"
					       : "nothing was installed");
	*added = strings_split(a, output, "\n");
	return 0;
}
