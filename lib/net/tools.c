#include "net/tools.h"

#include "base/dir.h"
#include "base/hash.h"
#include "os/machine.h"
#include "os/state.h"

#define OWN_WHEELS "share/cuwheel/wheels"
#define PYTHONS "python3 python3.14 python3.13 python3.12 python3.11 python3.10"
#define PRINT_IF_NEW_ENOUGH \
	"import os, sys; assert sys.version_info >= (3, 10); print(os.path.realpath(sys.executable))"

const char *tools_active_environment(void)
{
	return environ_value("VIRTUAL_ENV") ? environ_value("VIRTUAL_ENV") : environ_value("CONDA_PREFIX");
}

struct strings tools_installer_environment(struct arena *a)
{
	/* These would send an installation elsewhere, or are of no use to one. */
	struct strings unwanted = strings_split(
		a,
		"PIP_USER PIP_TARGET PIP_PREFIX PIP_ROOT PIP_PYTHON UV_PYTHON UV_SYSTEM_PYTHON UV_PUBLISH_TOKEN "
		"UV_PUBLISH_PASSWORD",
		" ");
	struct strings env = environ_scrubbed(a);

	environ_inherit(a, &env, "UV_* PIP_* XDG_*_HOME XDG_*_DIR* NETRC *_proxy *_PROXY DBUS_SESSION_BUS_ADDRESS");
	for (size_t i = 0; i < unwanted.n; i++)
		environ_set(a, &env, unwanted.v[i], NULL);
	for (size_t i = env.n; i-- > 0;) /* Notebooks leave some empty, which uv takes for a file's name. */
		if (!strchr(env.v[i], '=')[1])
			environ_set(a, &env, text_before(a, env.v[i], "="), NULL);
	environ_set(a, &env, "CUWHEEL_ACTIVE_ENVIRONMENT", tools_active_environment());
	return env;
}

/* pip's files may name constraints too, and only a variable with a value overrules those. */
void tools_drop_constraints(struct arena *a, struct strings *env)
{
	struct strings own = strings_split(
		a, "PIP_CONSTRAINT=/dev/null PIP_BUILD_CONSTRAINT=/dev/null PIP_REQUIRE_HASHES=0 PIP_USER=0", " ");
	struct strings unwanted = strings_split(
		a, "UV_CONSTRAINT UV_BUILD_CONSTRAINT UV_OVERRIDE UV_EXCLUDE UV_REQUIRE_HASHES UV_RESOLUTION", " ");

	environ_update(a, env, &own);
	for (size_t i = 0; i < unwanted.n; i++)
		environ_set(a, env, unwanted.v[i], NULL);
}

struct process tools_script(struct arena *a, const struct tools *tools, const char *script)
{
	struct process process = { 0 };

	STRINGS_ADD(a, &process.argv, tools->python, "-I", state_data(a, "python", script));
	return process;
}

/* Gives the folders of pyenv's Pythons, the newest first. */
static struct strings pyenv_folders(struct arena *a, const char *root)
{
	struct strings versions = dir_names(a, path_join(a, root, "versions")), dirs = { 0 };

	strings_sort_as_versions(&versions);
	for (size_t i = versions.n; i-- > 0;)
		if (text_only(versions.v[i], DIGITS "."))
			strings_printf(a, &dirs, "%s/versions/%s/bin", root, versions.v[i]);
	return dirs;
}

/* pyenv's shims run only the selected version. Its Pythons come before the system's, which may lack their headers. */
const char *tools_python_path(struct arena *a)
{
	const char *path = environ_value("PATH"), *home = environ_value("HOME"), *own = environ_value("PYENV_ROOT");
	const char *root = own ? own : path_join(a, home ? home : "/", ".pyenv"), *shims = path_join(a, root, "shims");
	struct strings given = strings_split(a, arena_printf(a, "%s:/usr/bin", path ? path : ""), ":"), dirs = { 0 };
	struct strings pyenv = pyenv_folders(a, root);

	for (size_t i = 0; i < given.n; i++) {
		if (text_equal(given.v[i], shims) || text_equal(given.v[i], "/usr/bin")) {
			strings_extend(a, &dirs, &pyenv);
			pyenv.n = 0;
		}
		STRINGS_ADD(a, &dirs, text_equal(given.v[i], shims) ? NULL : path_absolute(a, given.v[i]));
	}
	return strings_join(a, &dirs, ":");
}

/* uv can't look for a Python before it is installed itself. */
static const char *first_python(struct arena *a)
{
	struct strings env = environ_scrubbed(a), names = strings_split(a, PYTHONS, " ");
	const char *program = NULL;

	environ_set(a, &env, "PATH", tools_python_path(a));
	for (size_t i = 0; !program && i < names.n; i++)
		program = process_answer(a, PROCESS(a, env, names.v[i], "-I", "-c", PRINT_IF_NEW_ENOUGH));
	return program;
}

static int install(struct arena *a, const char *dir, const void *context, struct error *err)
{
	const struct tools *tools = context;
	struct strings env = tools_installer_environment(a);

	tools_drop_constraints(a, &env);

	struct process fill = PROCESS(a, env, tools->python, "-I", "-m", "pip", "install", "--quiet", "--no-input",
				      "--only-binary", ":all:", "--requirement", state_data(a, "python", "tools.txt"));

	note("installing uv, ninja and pip into %s", dir);
	if (process_run_quietly(a, PROCESS(a, env, tools->base, "-I", "-m", "venv", dir), err) < 0)
		return error_wrap(err, "creating an environment (Debian and Ubuntu need the package python3-venv)");
	return process_run_quietly(a, fill, err) < 0 ? error_wrap(err, "installing uv and ninja") : 0;
}

/* The wheel's command names its Python, uv and ninja, and the wheel holds the rest. */
static int assemble(struct arena *a, const char *dir, const void *context, struct error *err)
{
	const struct tools *tools = context;
	const char *wheels = state_resource(a, OWN_WHEELS), *uv = environ_value("CUWHEEL_UV");
	struct strings env = environ_scrubbed(a), names = dir_names(a, wheels);
	struct process create = PROCESS(a, env, uv, "venv", "--no-config", "--no-cache", "--offline", "--no-project",
					"--python", tools->base, dir);
	struct process fill = PROCESS(a, env, uv, "pip", "install", "--no-config", "--no-cache", "--offline",
				      "--no-deps", "--python", dir);

	for (size_t i = 0; i < names.n; i++)
		strings_push(a, &fill.argv, path_join(a, wheels, names.v[i]));
	if (process_run_quietly(a, create, err) < 0 || process_run_quietly(a, fill, err) < 0 ||
	    file_symlink(uv, tools->uv, err) < 0)
		return -1;
	return file_symlink(environ_value("CUWHEEL_NINJA"), tools->ninja, err);
}

static bool is_sound(struct arena *a, const char *dir, const void *context)
{
	const struct tools *tools = context;

	(void)a;
	(void)dir;
	return file_exists(tools->python) && file_exists(tools->uv) && file_exists(tools->ninja);
}

static const char *folder_for(struct arena *a, const char *prefix, const char *python)
{
	return state_path(a, "tools/%s%s", prefix, hash_short(a, python));
}

/* Tools that are there serve, whichever Python has made them, as long as that is still the same file. */
static const char *python_of_tools(struct arena *a, const char *prefix)
{
	struct strings names = dir_names(a, state_path(a, "tools"));

	for (size_t i = 0; i < names.n; i++) {
		const char *dir = state_path(a, "tools/%s", names.v[i]),
			   *python = path_real(a, path_join(a, dir, "bin/python"));

		if (python && text_equal(dir, folder_for(a, prefix, python)) &&
		    state_is_installed(a, dir, &(struct state_installer){ 0 }))
			return python;
	}
	return NULL;
}

int tools_ensure(struct arena *a, struct tools *tools, struct error *err)
{
	char *pins;

	if (state_hold(a, err) < 0)
		return -1;
	if (file_read(a, state_data(a, "python", "tools.txt"), &pins, NULL, err) < 0)
		return error_wrap(err, "cuwheel's own files are incomplete");

	bool is_from_wheel = environ_value("CUWHEEL_PYTHON") && environ_value("CUWHEEL_UV") &&
			     environ_value("CUWHEEL_NINJA") && file_exists(state_resource(a, OWN_WHEELS));
	const char *facts = arena_printf(a, "%s%s%s", pins, machine_here(a).platform,
					 is_from_wheel ? environ_value("CUWHEEL_UV") : "");
	const char *prefix = arena_printf(a, "%s-", hash_short(a, facts)), *base = python_of_tools(a, prefix);

	if (!base && !(base = is_from_wheel ? path_real(a, environ_value("CUWHEEL_PYTHON")) : first_python(a)))
		return error_set(err, "cuwheel's helpers need Python 3.10 or newer on PATH");

	const char *dir = folder_for(a, prefix, base);

	*tools = (struct tools){ path_join(a, dir, "bin/python"), path_join(a, dir, "bin/uv"),
				 path_join(a, dir, "bin/ninja"), base };

	struct state_installer installer = { is_from_wheel ? assemble : install, is_sound, tools };
	static bool were_whole; /* A run needs the tools many times, and goes through their files once. */

	were_whole =
		(were_whole && state_is_installed(a, dir, &installer)) || state_install(a, dir, &installer, err) == 0;
	return were_whole ? 0 : -1;
}
