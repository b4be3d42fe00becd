#include "base/environ.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "base/secret.h"

const char *environ_value(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

struct strings environ_all(struct arena *a)
{
	struct strings env = { 0 };

	strings_push_array(a, &env, (const char *const *)environ);
	return env;
}

void environ_inherit(struct arena *a, struct strings *env, const char *patterns)
{
	struct strings wanted = strings_split(a, patterns, " ");

	for (char **entry = environ; *entry; entry++) {
		const char *name = text_before(a, *entry, "=");

		if (path_matches_any(&wanted, name))
			environ_set(a, env, name, getenv(name));
	}
}

static bool is_secret(struct arena *a, const char *variable)
{
	return secret_in_variable(a, text_before(a, variable, "="), strchr(variable, '=') + 1);
}

struct strings environ_secret_names(struct arena *a, const struct strings *env)
{
	struct strings names = { 0 };

	for (size_t i = 0; i < env->n; i++)
		if (is_secret(a, env->v[i]))
			strings_push(a, &names, text_before(a, env->v[i], "="));
	return names;
}

struct strings environ_scrubbed(struct arena *a)
{
	struct strings env = { 0 }, proxies = { 0 };

	environ_inherit(a, &env,
			"PATH HOME USER LOGNAME TMPDIR PYENV_ROOT PYENV_VERSION LD_LIBRARY_PATH "
			"SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE ASAN_OPTIONS "
			"UBSAN_OPTIONS " ENVIRON_THREAD_COUNTS);
	environ_inherit(a, &proxies, "*_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY");
	for (size_t i = 0; i < proxies.n; i++)
		if (!is_secret(a, proxies.v[i]))
			strings_push(a, &env, proxies.v[i]);
	environ_set(a, &env, "LC_ALL", "C.UTF-8");
	return env;
}

const char *environ_get(const struct strings *env, const char *name)
{
	for (size_t i = 0; i < env->n; i++) {
		const char *rest = text_after(env->v[i], name);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

void environ_set(struct arena *a, struct strings *env, const char *name, const char *value)
{
	size_t kept = 0;

	for (size_t i = 0; i < env->n; i++) {
		const char *rest = text_after(env->v[i], name);

		if (!rest || *rest != '=')
			env->v[kept++] = env->v[i];
	}
	env->n = kept;
	if (value)
		strings_printf(a, env, "%s=%s", name, value);
}

void environ_update(struct arena *a, struct strings *env, const struct strings *more)
{
	for (size_t i = 0; i < more->n; i++) {
		const char *name = text_before(a, more->v[i], "=");

		environ_set(a, env, name, environ_get(more, name));
	}
}

void environ_prepend(struct arena *a, struct strings *env, const char *name, const char *dir)
{
	const char *old = environ_get(env, name);

	environ_set(a, env, name, old && *old ? arena_printf(a, "%s:%s", dir, old) : dir);
}
