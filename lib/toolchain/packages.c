#include "toolchain/packages.h"

#include "base/dir.h"
#include "base/hash.h"
#include "base/regex.h"
#include "os/state.h"
#include "toolchain/lending.h"
#include "toolchain/local_packages.h"
#include "toolchain/resolver.h"

/* The public index lets its clients remember a page this long. */
#define CURRENT_SECONDS 600

struct package_request packages_for(struct arena *a, const struct target *target, const struct python_env *base,
				    const struct strings *requirements, const char *torch_index)
{
	struct package_request request = {
		.indexes.first = torch_index, .base = base, .python = target->python, .platform = target->platform
	};

	for (size_t i = 0; i < requirements->n; i++)
		if (!target->torch || !text_equal(requirements->v[i], "torch"))
			strings_push(a, &request.requirements, requirements->v[i]);
	if (target->torch)
		strings_printf(a, &request.requirements, "torch==%s", target->torch);
	strings_sort(&request.requirements);
	return request;
}

void packages_borrow(const struct python_env *user_env, struct package_request *request)
{
	request->user_env = user_env;
	for (size_t i = 0; user_env && i < request->requirements.n; i++)
		if (text_starts(request->requirements.v[i], "torch==") && user_env->torch_version &&
		    text_starts(user_env->torch_version, text_after(request->requirements.v[i], "torch==")))
			request->requirements.v[i] = "torch";
}

void packages_use_own(struct arena *a, struct own_wheels *own, struct package_request *request)
{
	request->own = own;
	for (size_t i = 0; own && i < request->requirements.n; i++)
		request->requirements.v[i] = own_wheels_rename(a, own, request->requirements.v[i]);
}

/* Tells uv which Python the packages are for. */
static int add_python(struct arena *a, const struct package_request *request, struct strings *argv, struct error *err)
{
	struct tools tools;

	if (request->base) {
		STRINGS_ADD(a, argv, "--python", request->base->executable);
		return 0;
	}
	if (tools_ensure(a, &tools, err) < 0)
		return -1;
	STRINGS_ADD(a, argv, "--python", request->twin ? request->twin : tools.python, "--python-version",
		    text_before(a, request->python, "t"), "--no-build",
		    uv_platform(request->platform) ? "--python-platform" : NULL, uv_platform(request->platform));
	return 0;
}

/* The lines may hold credentials, so their file is removed as soon as uv is done. */
int packages_run_with_list(struct arena *a, const struct uv_indexes *indexes, struct strings argv,
			   const struct strings *lines, const char **output, struct error *err)
{
	struct arena scratch = { 0 };
	const char *dir;
	int rc = state_scratch_dir(&scratch, "packages", &dir, err);

	if (rc == 0) {
		strings_push(a, &argv, path_join(a, dir, "requirements.in"));
		rc = file_write_text(argv.v[argv.n - 1], strings_join(a, lines, "\n"), err);
	}
	if (rc == 0)
		rc = uv_run(a, indexes, &argv, output, err);
	arena_release(&scratch);
	return rc;
}

static int compile(struct arena *a, const struct package_request *request, const struct strings *flags,
		   const char **output, struct error *err)
{
	struct strings argv = strings_split(a, "pip compile --no-header --no-annotate", " ");

	/* A plain web server says nothing of how long its pages hold, and uv would guess. */
	if (request->is_fresh && regex_find(a, "https?://", uv_sources(a)))
		strings_push(a, &argv, "--refresh");
	if (add_python(a, request, &argv, err) < 0)
		return -1;
	strings_extend(a, &argv, flags);
	return packages_run_with_list(a, &request->indexes, argv, &request->requirements, output, err);
}

int packages_resolve(struct arena *a, const struct package_request *request, struct strings *resolved,
		     struct error *err)
{
	*resolved = (struct strings){ 0 };
	return request->requirements.n ? resolver_run(a, request, compile, resolved, err) : 0;
}

/* The versions are held to those that were resolved, since the index may have changed in between. */
static int fill_in(struct arena *a, const struct package_request *request, const struct strings *resolved,
		   const char *dir, struct error *err)
{
	struct strings create = { 0 }, fill = strings_split(a, "pip install --quiet", " "), versions = { 0 };
	struct strings local = local_packages_among(a, resolved).names;
	struct uv_indexes indexes = request->indexes;
	struct constraints constraints;
	struct python_env env = { .site = dir };
	const char *output;

	dir_remove(dir);
	if (request->base) {
		STRINGS_ADD(a, &create, "venv", "--no-project", "--python", request->base->executable, dir);
		STRINGS_ADD(a, &fill, "--python", dir);
	} else {
		STRINGS_ADD(a, &fill, "--target", dir);
	}
	if (request->base ? uv_run_offline(a, &create, err) < 0 : add_python(a, request, &fill, err) < 0)
		return -1;
	if (constraints_read(a, request, &constraints, err) < 0 ||
	    constraints_add(a, request, &constraints, &fill, err) < 0 ||
	    (request->base && python_env_read(a, dir, &env, err) < 0))
		return -1;
	indexes.sites = strings_of(a, env.site);
	STRINGS_ADD(a, &fill, request->is_exact ? "--no-deps" : NULL);
	for (size_t i = 0; i < resolved->n; i++)
		STRINGS_ADD(a, &versions, regex_find(a, "\\A\\w[\\w.-]*==[^\\\\]+", resolved->v[i]));
	/* uv's cache would miss most changes to local packages. */
	for (size_t i = 0; i < local.n; i++)
		STRINGS_ADD(a, &fill, "--reinstall-package", local.v[i]);
	strings_extend(a, &fill, &request->requirements);
	if (versions.n == 0)
		return request->requirements.n ? uv_run(a, &indexes, &fill, &output, err) : 0;
	strings_push(a, &fill, "--constraints");
	return packages_run_with_list(a, &indexes, fill, &versions, &output, err);
}

static int install(struct arena *a, const struct package_request *request, const struct strings *resolved,
		   const char *dir, struct error *err)
{
	if (fill_in(a, request, resolved, dir, err) < 0)
		return own_wheels_blame(a, request->own, err);
	return request->user_env ? lending_attach(a, request->user_env, dir, err) : 0;
}

static int open_as_requested(struct arena *a, const struct package_request *request, const char *dir,
			     struct python_env *env, struct error *err)
{
	if (request->base)
		return python_env_open(a, dir, env, err);
	*env = (struct python_env){ .dir = dir, .site = dir };
	return request->requirements.n ? python_env_read(a, dir, env, err) : dir_create(dir, err);
}

int packages_create(struct arena *a, const struct package_request *request, const char *dir, struct python_env *env,
		    struct error *err)
{
	struct strings resolved = { 0 };

	/* Resolving is what takes wheels from a store. */
	if (request->own && request->own->store && !request->is_exact &&
	    packages_resolve(a, request, &resolved, err) < 0)
		return -1;
	return install(a, request, &resolved, dir, err) < 0 ? -1 : open_as_requested(a, request, dir, env, err);
}

int packages_add_wheel(struct arena *a, const struct python_env *env, const char *wheel, struct error *err)
{
	struct strings argv = { 0 };

	STRINGS_ADD(a, &argv, "pip", "install", "--no-deps", "--python", env->dir, wheel);
	return uv_run_offline(a, &argv, err);
}

static const char *path_for(struct arena *a, const struct package_request *request, const struct strings *packages,
			    const char *settings)
{
	struct strings facts = strings_of(a, settings);

	if (request->base)
		STRINGS_ADD(a, &facts, machine_here(a).platform, request->base->executable, request->base->version);
	else
		STRINGS_ADD(a, &facts, request->python,
			    uv_platform(request->platform) ? uv_platform(request->platform) : machine_here(a).platform);
	if (request->user_env)
		STRINGS_ADD(a, &facts, request->user_env->site, request->user_env->torch_dir,
			    request->user_env->torch_version);
	STRINGS_ADD(a, &facts, strings_join(a, packages, "\n"), request->indexes.first);
	return state_path(a, "envs/%s", hash_short(a, text_without_credentials(a, strings_join(a, &facts, "\n"))));
}

/* Packages of one name and version may still differ between indexes, and in this machine's files. */
static const char *env_path(struct arena *a, const struct package_request *request, const struct strings *resolved)
{
	struct strings facts = local_packages_among(a, resolved).digests;

	strings_push(a, &facts, uv_sources(a));
	return path_for(a, request, resolved, strings_join(a, &facts, "\n"));
}

static const char *answer_path(struct arena *a, const struct package_request *request)
{
	struct strings settings = own_wheels_constraints(a, request->own, &request->requirements);

	strings_push(a, &settings, uv_settings(a));
	return arena_printf(a, "%s.resolved",
			    path_for(a, request, &request->requirements, strings_join(a, &settings, "\n")));
}

struct shared {
	const struct package_request *request;
	struct strings resolved;
	struct python_env *env;
};

static int install_shared(struct arena *a, const char *dir, const void *context, struct error *err)
{
	const struct shared *shared = context;

	return install(a, shared->request, &shared->resolved, dir, err);
}

static bool open_shared(struct arena *a, const char *dir, const void *context)
{
	const struct shared *shared = context;

	return open_as_requested(a, shared->request, dir, shared->env, ERROR_IGNORED) == 0;
}

static bool is_installed(struct arena *a, struct shared *shared)
{
	return state_is_installed(a, env_path(a, shared->request, &shared->resolved),
				  &(struct state_installer){ NULL, open_shared, shared });
}

static bool find_remembered(struct arena *a, const struct package_request *request, struct python_env *env)
{
	const char *answer = file_text(a, answer_path(a, request));

	return answer && is_installed(a, &(struct shared){ request, strings_split(a, answer, "\n"), env });
}

static int resolve_in_one_try(struct arena *a, struct package_request request, struct strings *resolved,
			      struct error *err)
{
	request.is_fresh = request.indexes.is_optional = true;
	return packages_resolve(a, &request, resolved, err);
}

/* An index or a URL of the user's own may have something new at any moment, and a folder shows when it has. */
static bool is_answer_current(struct arena *a, const struct package_request *request)
{
	const char *answer = answer_path(a, request);
	struct strings local = uv_local_sources(a);

	for (size_t i = 0; i < local.n; i++)
		if (file_time(local.v[i]) >= file_time(answer))
			return false;
	return file_age(answer) < CURRENT_SECONDS && !request->indexes.first &&
	       !strchr(strings_join(a, &request->requirements, " "), '/') &&
	       !regex_find(a, "(?i)index|://|^-[rc]", uv_settings(a));
}

static int remember(struct arena *a, const struct shared *shared, struct error *err)
{
	return file_write_text(answer_path(a, shared->request), strings_join(a, &shared->resolved, "\n"), err);
}

bool packages_find_shared(struct arena *a, const struct package_request *request, struct python_env *env)
{
	struct shared shared = { .request = request, .env = env };

	if (is_answer_current(a, request) && find_remembered(a, request, env))
		return true;
	if (resolve_in_one_try(a, *request, &shared.resolved, ERROR_IGNORED) < 0)
		return find_remembered(a, request, env);
	return is_installed(a, &shared) && remember(a, &shared, ERROR_IGNORED) == 0;
}

int packages_shared(struct arena *a, const struct package_request *request, struct python_env *env, struct error *err)
{
	struct shared shared = { .request = request, .env = env };
	bool is_remembered = find_remembered(a, request, env) && state_is_whole(env->dir);

	if (is_remembered && (!request->is_fresh || resolve_in_one_try(a, *request, &shared.resolved, err) < 0))
		return 0;
	if (!is_remembered && packages_resolve(a, request, &shared.resolved, err) < 0)
		return -1;

	const char *dir = env_path(a, request, &shared.resolved);

	if (is_remembered && text_equal(dir, env->dir))
		return remember(a, &shared, err);
	if (state_install(a, dir, &(struct state_installer){ install_shared, open_shared, &shared }, err) < 0 ||
	    remember(a, &shared, err) < 0)
		return -1;
	return open_as_requested(a, request, dir, env, err);
}

int packages_for_tools(struct arena *a, const char *requirements, struct python_env *env, struct error *err)
{
	struct python_env base;
	struct package_request request = { .requirements = strings_split(a, requirements, " "),
					   .indexes.is_for_tools = true,
					   .base = &base };
	struct tools tools;

	if (tools_ensure(a, &tools, err) < 0 || python_env_probe(a, tools.python, &base, err) < 0)
		return -1;
	return packages_shared(a, &request, env, err);
}
