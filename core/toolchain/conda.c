#include "toolchain/conda.h"

#include "base/dir.h"
#include "base/environ.h"
#include "base/hash.h"
#include "base/machine.h"
#include "base/regex.h"
#include "base/state.h"
#include "toolchain/venv.h"

#define MICROMAMBA "micromamba==2.9.0"
/* conda's own library, which pip can install, and which in turn can install micromamba. */
#define RATTLER "py-rattler==0.30.0"

typedef int install_fn(struct arena *a, const struct conda_spec *spec, const char *dir, struct error *err);

/* An environment can't be moved, so it is made in place, under a lock, and marked when it is complete. */
static int provide(struct arena *a, const struct conda_spec *spec, install_fn *install, const char **dir,
		   struct error *err)
{
	const char *packages = strings_join(a, &spec->packages, " ");
	struct arena held = { 0 };

	*dir = state_path(a, "envs/%s", hash_short(a, arena_printf(a, "conda %s %s", machine_platform(a), packages)));

	const char *ready = path_join(a, *dir, "ready");
	int rc = file_exists(ready) || file_lock(&held, arena_printf(a, "%s.lock", *dir), err) >= 0 ? 0 : -1;

	if (rc == 0 && !file_exists(ready)) {
		note("installing %s into %s", packages, *dir);
		dir_remove(*dir);
		if (install(&held, spec, *dir, err) < 0 ||
		    (spec->adapt && spec->adapt(&held, *dir, spec->context, err) < 0))
			rc = -1;
		else
			rc = file_write_text(ready, packages, err);
	}
	arena_release(&held);
	return rc;
}

static int run_installer(struct arena *a, struct process process, const char *dir, struct error *err)
{
	struct strings env = tools_installer_environment(a);
	const char *scratch, *output;

	if (state_scratch_dir(a, "conda", &scratch, err) < 0)
		return -1;
	/* The downloads go with this folder, unless the user has a place for them. */
	environ_set(a, &env, "MAMBA_ROOT_PREFIX", scratch);
	environ_inherit(a, &env, "CONDARC CONDA_* MAMBARC MAMBA_*");
	process.env = &env;
	process_log(a, &process);
	for (int attempt = 1; attempt <= PROCESS_ATTEMPTS; attempt++) {
		process_back_off(attempt);
		dir_remove(dir);
		if (process_output(a, process, &output, err) == 0)
			return 0;
		if (regex_find(a, "does not exist|are incompatible|No candidates|No space left", err->text))
			break;
	}
	return -1;
}

static int install_with_rattler(struct arena *a, const struct conda_spec *spec, const char *dir, struct error *err)
{
	struct process process = { 0 };
	struct venv venv;

	if (venv_for_tools(a, RATTLER, &venv, err) < 0)
		return -1;
	STRINGS_ADD(a, &process.argv, venv.program, "-I", python_script(a, "conda.py"), dir);
	strings_extend(a, &process.argv, &spec->packages);
	return run_installer(a, process, dir, err);
}

static int install_with_micromamba(struct arena *a, const struct conda_spec *spec, const char *dir, struct error *err)
{
	const char *program = path_find_program(a, "micromamba"), *own = NULL;
	struct conda_spec itself = { .packages = strings_of(a, MICROMAMBA) };
	struct process process = { 0 };

	if (!program && provide(a, &itself, install_with_rattler, &own, err) < 0)
		return error_wrap(err, "micromamba is not on PATH, and installing it failed");
	STRINGS_ADD(a, &process.argv, program ? program : path_join(a, own, "bin/micromamba"), "create", "--yes",
		    "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge");
	strings_extend(a, &process.argv, &spec->packages);
	return run_installer(a, process, dir, err);
}

int conda_shared(struct arena *a, const struct conda_spec *spec, const char **dir, struct error *err)
{
	return provide(a, spec, install_with_micromamba, dir, err);
}
