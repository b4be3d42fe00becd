#include "toolchain/python_env.h"

#include "base/dir.h"
#include "base/regex.h"
#include "net/installed.h"
#include "net/tools.h"
#include "os/state.h"
#include "wheel/version.h"

const struct field python_env_fields[] = {
	FIELD(struct python_env, program),
	FIELD(struct python_env, version),
	FIELD(struct python_env, executable),
	FIELD(struct python_env, include),
	FIELD(struct python_env, libdir),
	FIELD(struct python_env, site),
	FIELD(struct python_env, torch_dir),
	FIELD(struct python_env, is_free_threaded),
	{ 0 },
};

/* Reads torch's version from its files, since importing torch would take seconds. */
static void read_torch(struct arena *a, const char *dir, struct python_env *env)
{
	const char *facts = dir ? file_text(a, path_join(a, dir, "version.py")) : NULL;

	env->torch_version = regex_find(a, "^__version__.*= *['\"](.+)['\"]", facts);
	env->torch_cuda = regex_find(a, "^cuda\\b.*= *['\"](.+)['\"]", facts);
	env->torch_dir = env->torch_version ? dir : NULL;
}

int python_env_probe(struct arena *a, const char *program, struct python_env *env, struct error *err)
{
	struct process process = PROCESS(a, environ_scrubbed(a), program, "-B", state_data(a, "python", "probe.py"));
	const char *output;

	if (process_output(a, process, &output, err) < 0)
		return -1;

	const json_t *facts = json_from_text(a, strrchr(output, '\n') ? strrchr(output, '\n') : output);

	if (!json_get_bool(facts, "usual"))
		return error_set(err, "%s is not a usual build of CPython", program);
	*env = (struct python_env){ 0 };
	fields_load(a, python_env_fields, facts, env);
	env->program = program;
	read_torch(a, env->torch_dir, env);
	return 0;
}

int python_env_open(struct arena *a, const char *dir, struct python_env *env, struct error *err)
{
	if (python_env_probe(a, path_join(a, dir, "bin/python"), env, err) < 0)
		return -1;
	env->dir = dir;
	return 0;
}

static const char *find_site(struct arena *a, struct python_env *env)
{
	struct strings names = dir_names(a, path_join(a, env->dir, "lib"));

	for (size_t i = 0; i < names.n; i++) {
		const char *site = arena_printf(a, "%s/lib/%s/site-packages", env->dir, names.v[i]);
		const char *version = regex_find(a, "\\Apython(3\\.\\d+)t?\\z", names.v[i]);

		/* conda adds the link python3.1 beside python3.1x. */
		if (version && file_is_dir(site) && !dir_link_target(a, path_dir(a, site))) {
			env->version = version;
			env->is_free_threaded = text_ends(names.v[i], "t");
			env->executable = path_real(a, arena_printf(a, "%s/bin/python%s", env->dir, version));
			return site;
		}
	}
	if (file_is_dir(path_join(a, env->dir, "Lib/site-packages")))
		return path_join(a, env->dir, "Lib/site-packages");
	return installed_dist_infos(a, &(struct strings){ &env->dir, 1 }).n ? env->dir : NULL;
}

int python_env_read(struct arena *a, const char *path, struct python_env *env, struct error *err)
{
	*env = (struct python_env){ .dir = path_absolute(a, path) };
	if (file_exists(env->dir) && !file_is_dir(env->dir))
		env->dir = path_dir(a, path_dir(a, env->dir));
	if (!(env->site = find_site(a, env)))
		return error_input(err, "%s is not a Python environment: it has no site-packages", path);
	read_torch(a, path_join(a, env->site, "torch"), env);
	return 0;
}

/* `words` are separated by spaces. The folder is away from the uv settings of whatever project the user is in. */
static int uv_python(struct arena *a, struct strings *variables, const char *words, const char **output,
		     struct error *err)
{
	struct process process = { .env = variables, .dir = "/" };
	struct tools tools;

	if (tools_ensure(a, &tools, err) < 0)
		return -1;
	STRINGS_ADD(a, &process.argv, tools.uv, "python");
	strings_push_words(a, &process.argv, words);
	return process_output(a, process, output, err);
}

/* Of the user's settings, only those count that say where uv keeps things. */
int python_env_find(struct arena *a, const char *minor, struct python_env *env, struct error *err)
{
	struct strings variables = environ_scrubbed(a);
	const char *program;

	environ_inherit(a, &variables, "XDG_* UV_CACHE_DIR UV_NO_CACHE UV_PYTHON_INSTALL_DIR");
	environ_set(a, &variables, "PATH", tools_python_path(a));
	if (uv_python(a, &variables,
		      arena_printf(a, "find --no-config --no-project --python-preference system cpython@%s%s", minor,
				   text_ends(minor, "t") ? "" : "+gil"),
		      &program, err) < 0)
		return -1;
	return python_env_probe(a, program, env, err);
}

int python_env_provide(struct arena *a, const char *minor, struct python_env *env, struct error *err)
{
	struct strings variables = tools_installer_environment(a);
	const char *output;

	if (python_env_find(a, minor, env, err) < 0 &&
	    (uv_python(a, &variables, arena_printf(a, "install --no-bin %s", minor), &output, err) < 0 ||
	     python_env_find(a, minor, env, err) < 0))
		return error_wrap(err, "Python %s is neither on PATH nor in pyenv; install it, since uv could not",
				  minor);
	return 0;
}

/* conda's torch keeps its libraries and headers in the environment's own lib and include. */
const char *python_env_torch_headers(struct arena *a, const struct python_env *env)
{
	const char *own = path_join(a, env->torch_dir, "include"),
		   *library = path_real(a, path_join(a, env->torch_dir, "lib/libc10.so"));

	if (!library || file_exists(path_join(a, own, "c10")))
		return own;

	const char *beside = path_join(a, path_dir(a, path_dir(a, library)), "include");

	return file_exists(path_join(a, beside, "c10")) ? beside : own;
}

const char *python_env_minor(struct arena *a, const struct python_env *env)
{
	return arena_printf(a, "%s%s", version_prefix(a, env->version, 2), env->is_free_threaded ? "t" : "");
}

struct strings python_env_packages(struct arena *a, const struct python_env *env)
{
	struct strings site = strings_of(a, env->site), packages = installed_dist_infos(a, &site);

	for (size_t i = 0; i < packages.n; i++)
		packages.v[i] = text_replace(a, text_replace(a, path_base(packages.v[i]), ".dist-info", ""), "-", "==");
	return packages;
}

int python_env_observe_torch(struct arena *a, const struct python_env *env, struct torch_identity *torch,
			     struct error *err)
{
	*torch = (struct torch_identity){ 0 };
	if (!env->torch_dir)
		return 0;
	*torch = (struct torch_identity){ env->torch_version, env->torch_cuda, json_owned(a, json_object()) };

	const char *dir = path_join(a, env->torch_dir, "lib"), *digest;
	struct strings files = dir_names(a, dir),
		       own = strings_split(a, "libtorch*.so libc10*.so torch*.dll c10*.dll", " ");

	for (size_t i = 0; i < files.n; i++) {
		if (!path_matches_any(&own, files.v[i]))
			continue;
		if (state_digest(a, path_join(a, dir, files.v[i]), &digest, err) < 0)
			return -1;
		json_put_text(torch->libraries, files.v[i], digest);
	}
	return 0;
}
