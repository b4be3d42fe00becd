#include "stages/shell.h"

#include "base/dir.h"
#include "base/environ.h"
#include "source/patch.h"
#include "stages/backend.h"
#include "stages/bridge.h"
#include "stages/compile.h"
#include "stages/launcher_setup.h"
#include "stages/prepare.h"

#define SETUP_FILE "shell.json"
#define NO_CALL "echo 'no compile failed in the latest build of this cell; try " SHELL_BUILD "' >&2; exit 2"

static int put_script(struct work *work, const char *name, const char *body)
{
	const char *text = arena_printf(work->a, "#!/bin/sh\nwork=%s\n%s\n", text_for_shell(work->a, work->dir), body);

	return file_write_as(path_join(work->a, work_path(work, "bin"), name), true, text, strlen(text), work->err);
}

int shell_prepare(struct work *work, struct build_spec *spec, struct python_env *env, const char *failed_call)
{
	struct arena *a = work->a;
	const char *call = file_text(a, failed_call), *dir = build_spec_dir(a, spec);
	json_t *setup = json_owned(a, json_object());
	struct strings variables;
	struct process build;

	/* A setup.py that fails is a reason to come here. */
	if (compile_ask_requirements(work, spec, env, (struct pass){ 0 }) < 0)
		note("%s", work->err->text);
	if (bridge_make(work, spec, env) < 0 || launcher_set_up(work, spec, env, (struct pass){ 0 }, &variables) < 0 ||
	    backend_build_command(work, spec, env, &build) < 0 || prepare_keep_original(work, spec) < 0 ||
	    put_script(work, SHELL_AGAIN, call ? call : NO_CALL) < 0 ||
	    put_script(work, SHELL_BUILD,
		       arena_printf(a, "cd %s && exec %s", text_for_shell(a, dir), strings_for_shell(a, &build.argv))) <
		    0)
		return -1;
	json_put_text(setup, "dir", dir);
	json_put_text(setup, "tree", spec->tree);
	json_put_strings(setup, "variables", &variables);
	return json_to_file(a, work_path(work, SETUP_FILE), setup, work->err);
}

int shell_run(struct arena *a, const char *work, const struct strings *command, bool spares_stdout, struct error *err)
{
	const json_t *setup = json_from_file(a, path_join(a, work, SETUP_FILE));
	struct strings env = json_to_strings(a, json_object_get(setup, "variables"));
	/* sh looks the command up on the build's PATH, and takes its words as they are. */
	struct process process = { .env = &env, .dir = json_get_text(setup, "dir"), .keep_stdin = true };

	environ_inherit(a, &env, "TERM");
	STRINGS_ADD(a, &process.argv, "/bin/sh", "-c", spares_stdout ? "exec \"$@\" >&2" : "exec \"$@\"", "cuwheel");
	strings_extend(a, &process.argv, command);
	if (command->n == 0)
		strings_push(a, &process.argv, environ_value("SHELL") ? environ_value("SHELL") : "/bin/sh");
	return process_status(a, &process, err);
}

int shell_changes(struct arena *a, const char *work, const char **diff, struct error *err)
{
	const char *tree = json_get_text(json_from_file(a, path_join(a, work, SETUP_FILE)), "tree");

	return patch_between(a, path_join(a, work, WORK_ORIGINAL), tree, false, diff, err);
}
