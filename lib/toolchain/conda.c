#include "toolchain/conda.h"

#include "base/dir.h"
#include "base/hash.h"
#include "base/json.h"
#include "os/machine.h"
#include "toolchain/packages.h"

#define MICROMAMBA "micromamba==2.9.0"
/* This is conda's own library. pip can install it, and it in turn can install micromamba. */
#define RATTLER "py-rattler==0.30.0"

static int provide(struct arena *a, const struct conda_spec *spec, state_install_fn *install, const char **dir,
		   struct error *err)
{
	const char *packages = strings_join(a, &spec->packages, " ");

	*dir = state_path(
		a, "envs/%s",
		hash_short(a, arena_printf(a, "conda %s %s", spec->subdir ? spec->subdir : machine_here(a).platform,
					   packages)));
	return state_install(a, *dir, &(struct state_installer){ .install = install, .context = spec }, err);
}

/* The downloads go with a scratch folder, unless the user has a place for them. */
static int installer_environment(struct arena *a, struct strings *env, struct error *err)
{
	const char *scratch, *home = environ_value("HOME");

	*env = tools_installer_environment(a);
	if (state_scratch_dir(a, "conda", &scratch, err) < 0)
		return -1;
	environ_set(a, env, "MAMBA_ROOT_PREFIX", scratch);
	environ_inherit(a, env, "CONDARC CONDA_* MAMBARC MAMBA_*");
	if (!home || dir_is_writable(a, path_join(a, home, ".conda")))
		return 0;

	/* micromamba insists on listing each environment in the home folder. */
	struct strings settings = strings_split(a, ".condarc .mambarc .netrc", " ");

	environ_set(a, env, "HOME", scratch);
	for (size_t i = 0; i < settings.n; i++)
		if (file_exists(path_join(a, home, settings.v[i])) &&
		    file_symlink(path_join(a, home, settings.v[i]), path_join(a, scratch, settings.v[i]), err) < 0)
			return -1;
	return 0;
}

static int run_installer(struct arena *a, struct process process, const struct conda_spec *spec, const char *dir,
			 struct error *err)
{
	struct strings env;

	if (installer_environment(a, &env, err) < 0)
		return -1;
	process.env = &env;
	strings_extend(a, &process.argv, &spec->packages);
	note("installing %s into %s", strings_join(a, &spec->packages, " "), dir);
	process_log(a, &process);
	if (process_run_quietly(a, process, err) < 0) /* The installers retry their downloads themselves. */
		return -1;
	return spec->adapt ? spec->adapt(a, dir, spec->context, err) : 0;
}

static int install_with_rattler(struct arena *a, const char *dir, const void *spec, struct error *err)
{
	struct process process = { 0 };
	struct python_env venv;

	if (packages_for_tools(a, RATTLER, &venv, err) < 0)
		return -1;
	STRINGS_ADD(a, &process.argv, venv.program, "-I", state_data(a, "python", "conda.py"), dir);
	return run_installer(a, process, spec, dir, err);
}

static int find_micromamba(struct arena *a, const char **program, struct error *err)
{
	struct conda_spec itself = { .packages = strings_of(a, MICROMAMBA) };
	const char *own;

	if ((*program = path_find_program(a, "micromamba")))
		return 0;
	if (provide(a, &itself, install_with_rattler, &own, err) < 0)
		return error_wrap(err, "micromamba is not on PATH, and installing it failed");
	*program = path_join(a, own, "bin/micromamba");
	return 0;
}

static int install_with_micromamba(struct arena *a, const char *dir, const void *context, struct error *err)
{
	const struct conda_spec *spec = context;
	struct process process = { 0 };
	const char *program;

	if (find_micromamba(a, &program, err) < 0)
		return -1;
	STRINGS_ADD(a, &process.argv, program, "create", "--yes", "--prefix", dir, "--override-channels", "--channel",
		    "conda-forge");
	STRINGS_ADD(a, &process.argv, spec->subdir ? "--no-pyc" : NULL, "--platform", spec->subdir);
	return run_installer(a, process, spec, dir, err);
}

int conda_shared(struct arena *a, const struct conda_spec *spec, const char **dir, struct error *err)
{
	return provide(a, spec, install_with_micromamba, dir, err);
}

int conda_locate(struct arena *a, const char *package, const char *sha256, const char **url, struct error *err)
{
	const char *program, *answer;
	struct strings env;

	if (find_micromamba(a, &program, err) < 0 || installer_environment(a, &env, err) < 0 ||
	    process_output(a,
			   PROCESS(a, env, program, "search", "--json", "--override-channels", "--channel",
				   "conda-forge", package),
			   &answer, err) < 0)
		return -1;

	const json_t *found = json_object_get(json_object_get(json_from_text(a, answer), "result"), "pkgs");

	for (size_t i = 0; i < json_array_size(found); i++)
		if (text_equal(json_get_text(json_array_get(found, i), "sha256"), sha256) &&
		    (*url = json_get_text(json_array_get(found, i), "url")))
			return 0;
	return error_set(err, "conda-forge lists no %s with that sha256", package);
}
