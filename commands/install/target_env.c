#include "install/target_env.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/environ.h"
#include "base/file.h"
#include "base/hash.h"
#include "os/lock.h"
#include "os/state.h"
#include "toolchain/lending.h"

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

const char *target_env_last_words(struct arena *a, const struct buffer *said)
{
	size_t most = sizeof((struct error *)NULL)->text / 2;

	return text_trim(a, buffer_text(said) + (said->size > most ? said->size - most : 0));
}

int target_env_call(struct arena *a, const struct target_env *env, const char *action, json_t *arguments,
		    json_t **answer, struct error *err)
{
	struct process process = lending_script(a, &env->python, "target_env.py");
	struct buffer out = { 0 }, said = { 0 };

	STRINGS_ADD(a, &process.argv, action, json_compact(a, json_owned(a, arguments)));
	process.out = &out;
	process.errors = &said;
	if (process_run(a, &process, err) < 0)
		return said.size ? error_set(err, "%s", target_env_last_words(a, &said)) : -1;

	struct strings lines = strings_split(a, buffer_text(&out), "\n");

	if (answer)
		*answer = json_from_text(a, lines.n ? lines.v[lines.n - 1] : NULL);
	return 0;
}

static void close_locks(void *object)
{
	const int *locks = object;

	for (size_t i = 0; i < 2; i++)
		if (locks[i] >= 0)
			close(locks[i]);
}

/*
 * The locks are on files that the environment has anyway, so every user and state folder shares them, and none is left
 * behind. NFS shares a lock between machines only if it is on a file that is open for writing.
 */
static int lock(struct arena *a, struct target_env *env, const char *prefix, double deadline, struct error *err)
{
	const char *settings = path_join(a, prefix, "pyvenv.cfg"), *site = env->python.site;
	int *locks = arena_alloc(a, sizeof env->locks);

	while (!file_exists(site))
		site = path_dir(a, site);
	locks[0] = open(site, O_RDONLY | O_CLOEXEC);
	locks[1] =
		open(file_exists(settings) ? settings : path_join(a, prefix, "conda-meta/history"), O_RDWR | O_CLOEXEC);
	arena_defer(a, close_locks, locks);
	for (size_t i = 0; i < 2; i++) {
		env->locks[i] = locks[i];
		if (locks[i] < 0 || flock(locks[i], LOCK_EX | LOCK_NB) == 0 || (errno != EWOULDBLOCK && i == 0))
			continue;
		if (errno != EWOULDBLOCK) {
			note("warning: %s is on a file system without locks, so run one install at a time", prefix);
			continue;
		}
		note("waiting for another install into %s", env->python.site);
		if (lock_wait(locks[i], LOCK_EX, NULL, deadline, err) < 0)
			return error_wrap(err, "can't lock %s", prefix);
	}
	return 0;
}

int target_env_open(struct arena *a, const char *path, double deadline, struct target_env *env, struct error *err)
{
	const char *program = python_of(a, path);

	if (!program || !file_is_executable(program))
		return error_input(err, "there is no %s; activate an environment, or pass --env",
				   program ? program : "python3");
	if (python_env_probe(a, program, &env->python, err) < 0)
		return error_recast(err, STATUS_INPUT);

	const char *prefix = path_dir(a, path_dir(a, program)), *settings = path_join(a, prefix, "pip.conf");
	json_t *answer;

	if (file_exists(settings))
		setenv("PIP_CONFIG_FILE", settings, false);
	/* An install that was waited for may have added torch. */
	if (lock(a, env, prefix, deadline, err) < 0 || python_env_probe(a, program, &env->python, err) < 0)
		return -1;

	const char *site = path_real(a, env->python.site);

	env->journal = state_path(a, "installs/%s.txt", hash_short(a, site ? site : env->python.site));
	env->begun = strings_split(a, file_text(a, env->journal), "\n");
	if (target_env_call(a, env, "check", json_pack("[o]", json_of_strings(&env->begun)), &answer, err) < 0)
		return error_recast(err, STATUS_INPUT);
	env->sites = json_to_strings(a, json_object_get(answer, "sites"));
	env->unfinished = json_to_strings(a, json_object_get(answer, "unfinished"));
	if (strings_has(&env->unfinished, "torch"))
		env->python.torch_dir = env->python.torch_version = env->python.torch_cuda = NULL;
	return env->sites.n ? 0 : error_input(err, "%s prints other things when it ends", program);
}

struct installed_package target_env_look_up(struct arena *a, const struct target_env *env, const char *name)
{
	json_t *answer;

	if (strings_has(&env->unfinished, name) ||
	    target_env_call(a, env, "look_up", json_pack("[o]", json_of_text(name)), &answer, ERROR_IGNORED) < 0)
		return (struct installed_package){ 0 };
	return (struct installed_package){ json_get_text(answer, "sha256"), json_get_text(answer, "metadata") };
}
