#include "stages/backend.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/secret.h"
#include "client/events.h"
#include "net/tools.h"
#include "os/state.h"
#include "stages/advice.h"
#include "stages/diagnose.h"
#include "stages/launcher_setup.h"

#define ASKED "requires.json"
#define METADATA "METADATA"

int backend_blame(const struct upstream_build *build, const char *what)
{
	struct work *work = build->work;
	const struct build_spec *spec = build->spec;
	struct events events = events_read(work->a, work->dir);
	const char *cause = diagnose_log(work->a, file_text(work->a, WORK_LOG));
	struct build_failure failure = { cause, events.failed, work->omitted };
	struct strings lines = strings_of(work->a, arena_printf(work->a, "%s%s", what, cause ? ":" : ""));

	STRINGS_ADD(work->a, &lines,
		    cause ? text_replace(work->a, cause, arena_printf(work->a, "%s/", spec->tree), "") : NULL);
	STRINGS_ADD(work->a, &lines,
		    events.hint ? events.hint
		    : cause	? advice_for_build(work->a, spec, &failure)
				: NULL);
	work->has_failed_upstream = true;
	work->has_blamed_source =
		events.hint ||
		(cause && advice_own_file(work->a, spec,
					  text_replace(work->a, cause, arena_printf(work->a, "%s/", spec->tree), "")));
	return error_set(work->err, "%s", strings_join(work->a, &lines, "\n"));
}

/* `python` is NULL for an action that does not call the backend. */
static int command(struct work *work, const struct build_spec *spec, const char *python, const char *action,
		   const char *answer, struct process *process)
{
	struct tools tools;

	if (tools_ensure(work->a, &tools, work->err) < 0)
		return -1;
	*process = tools_script(work->a, &tools, "backend.py");
	process->dir = build_spec_dir(work->a, spec);
	STRINGS_ADD(work->a, &process->argv, action, answer, python,
		    json_compact(work->a, spec->compile.options.config_settings));
	return 0;
}

/* The log keeps its length, since other programs of the cell may be appending to it. */
static void blot_out(struct arena *a, const char *name, const char *value)
{
	enum { SHORTEST_SECRET = 4 };
	size_t length = value ? strlen(value) : 0, size;
	uint64_t unused;
	char *log;

	if (length < SHORTEST_SECRET || text_equal(secret_free_value(a, name, value), value) ||
	    !file_stamp(a, WORK_LOG, &unused) || file_read(a, WORK_LOG, &log, &size, ERROR_IGNORED) < 0)
		return;

	int fd = open(WORK_LOG, O_WRONLY | O_CLOEXEC);

	for (char *at = log; (at = memmem(at, size - (size_t)(at - log), value, length)); at += length)
		if (pwrite(fd, memset(at, '*', length), length, at - log) < 0)
			note("can't take the value of %s out of this log", name);
	if (fd >= 0)
		close(fd);
}

/* Some builds print their variables and settings. */
static void blot_out_secrets(struct arena *a, const struct compile_spec *compile, const struct strings *variables)
{
	struct strings settings = json_keys(a, compile->options.config_settings);

	for (size_t i = 0; i < variables->n; i++) {
		const char *name = text_before(a, variables->v[i], "=");

		blot_out(a, name, environ_get(variables, name));
	}
	for (size_t i = 0; i < settings.n; i++)
		blot_out(a, settings.v[i], json_get_text(compile->options.config_settings, settings.v[i]));
}

/* Gives the exit status, or -1. */
static int call(struct upstream_build *build, struct pass pass, const char *action, const char *answer,
		const char *plan)
{
	struct work *work = build->work;
	struct process process;

	if (command(work, build->spec, build->env.python.program, action, answer, &process) < 0 ||
	    launcher_start_pass(build, pass) < 0)
		return -1;
	process.env = &build->variables;
	STRINGS_ADD(work->a, &process.argv, plan);

	int status = process_status(work->a, &process, work->err);

	blot_out_secrets(work->a, &build->spec->compile, &build->variables);
	return status;
}

static int require_success(const struct upstream_build *build, int status)
{
	return status <= 0 ? status : backend_blame(build, "upstream's build failed");
}

/* Upstream's pin of torch, which an isolated build would have installed, gives way to the target's torch. */
static int add_requirements(struct work *work, const struct build_spec *spec, const char *answer, struct strings *list)
{
	struct strings asked = json_to_strings(work->a, json_from_file(work->a, answer));

	for (size_t i = 0; i < asked.n; i++) {
		const char *name = name_of_requirement(work->a, asked.v[i]);

		if (!*name || *asked.v[i] == '-')
			return error_set(work->err, "the source asks for '%s', which is not a requirement", asked.v[i]);
		if (!(spec->target.torch && text_equal(name, "torch")) && !text_equal(asked.v[i], "ninja") &&
		    !strings_has(list, asked.v[i]))
			strings_push(work->a, list, asked.v[i]);
	}
	return 0;
}

int backend_add_listed_requirements(struct work *work, struct build_spec *spec)
{
	struct strings variables = work_environment(work);
	const char *answer = work_path(work, ASKED);
	struct process process;

	if (command(work, spec, NULL, "static", answer, &process) < 0)
		return -1;
	process.env = &variables;
	if (process_run_quietly(work->a, process, work->err) < 0)
		return error_wrap(work->err, "finding the build requirements");
	return add_requirements(work, spec, answer, &spec->compile.requirements);
}

/* Moves the build to an environment that has what the backend has asked for. */
static int meet_requirements(struct upstream_build *build)
{
	struct work *work = build->work;
	struct strings all = { 0 };

	strings_extend(work->a, &all, &build->env.requirements);
	if (add_requirements(work, build->spec, work_path(work, ASKED), &all) < 0)
		return -1;
	if (all.n == build->env.requirements.n)
		return 0;
	return build_env_create(work, build->spec, &all, &build->env) < 0 ? -1 : launcher_set_up(build);
}

int backend_ask_requirements(struct upstream_build *build, struct pass pass)
{
	int status = call(build, pass, "dynamic", work_path(build->work, ASKED), NULL);

	return require_success(build, status) < 0 ? -1 : meet_requirements(build);
}

/* This runs in a process of its own. An error goes to the log, where the cell looks for the cause. */
static int run_all(void *argument)
{
	struct upstream_build *build = argument;
	struct work *work = build->work;
	struct arena *a = work->a;
	struct strings known = json_to_strings(a, json_from_file(a, work_path(work, ASKED)));
	const struct strings *given = &build->env.requirements;
	json_t *plan = json_owned(a, json_object());

	for (size_t i = 0; i < given->n; i++) /* Others can read a command line. */
		STRINGS_ADD(a, &known, secret_in_text(a, given->v[i]) ? NULL : given->v[i]);
	STRINGS_ADD(a, &known, "ninja", build->spec->target.torch ? "torch" : NULL);
	json_put_strings(plan, "known", &known);
	json_put_text(plan, "asked", work_path(work, ASKED));
	json_put_text(plan, "metadata", work_path(work, METADATA));
	json_put_text(plan, "bytecode", build->env.python.torch_dir ? state_path(a, "bytecode") : NULL);

	int status =
		call(build, (struct pass){ 0 }, "all", work_path(work, BACKEND_WHEEL_FOLDER), json_compact(a, plan));

	return status < 0 ? error_report(work->err) : status;
}

int backend_start(struct upstream_build *build, const char **metadata)
{
	enum { NEEDS_MORE = 75, MOST_ROUNDS = 5 };
	struct work *work = build->work;
	const char *path = work_path(work, METADATA);

	dir_remove(work_path(work, ASKED));
	if (dir_create(work_path(work, BACKEND_WHEEL_FOLDER), work->err) < 0)
		return -1;
	for (int round = 0; round < MOST_ROUNDS; round++) {
		build->task = (struct task){ .is_nested = true };
		if (task_start(&build->task, run_all, build, NULL, work->err) < 0)
			return -1;
		while (!task_wait(&build->task, 0.01))
			if ((*metadata = file_text(work->a, path)))
				return 0;
		if (build->task.exit_status != NEEDS_MORE)
			return backend_blame(build, "upstream's build failed");
		if (meet_requirements(build) < 0)
			return -1;
	}
	return error_set(work->err, "upstream's build asks for other requirements each time");
}

int backend_go_on(const struct upstream_build *build)
{
	if (launcher_start_pass(build, (struct pass){ 0 }) < 0)
		return -1;
	dir_remove(work_path(build->work, METADATA));
	return 0;
}

void backend_stop(struct upstream_build *build)
{
	if (task_wait(&build->task, 0))
		return;
	task_cancel(&build->task);
	blot_out_secrets(build->work->a, &build->spec->compile, &build->variables);
}

int backend_build(struct upstream_build *build, struct pass pass, const char *folder)
{
	const char *dir = work_path(build->work, folder);

	return dir_create(dir, build->work->err) < 0 ? -1 : call(build, pass, "build", dir, NULL);
}

int backend_build_command(const struct upstream_build *build, struct process *process)
{
	const char *dir = work_path(build->work, BACKEND_WHEEL_FOLDER);

	if (dir_create(dir, build->work->err) < 0)
		return -1;
	return command(build->work, build->spec, build->env.python.program, "build", dir, process);
}

int backend_take_wheel(struct upstream_build *build, const char **wheel)
{
	struct work *work = build->work;
	const char *dir = work_path(work, BACKEND_WHEEL_FOLDER);

	while (!task_wait(&build->task, 60))
		continue;
	if (require_success(build, build->task.exit_status) < 0)
		return -1;

	struct strings made = dir_names(work->a, dir);

	if (made.n != 1)
		return error_set(work->err, "upstream's build left %zu files instead of one wheel", made.n);
	*wheel = path_join(work->a, dir, made.v[0]);
	return 0;
}
