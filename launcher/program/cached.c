#include "program/cached.h"

#include "base/environ.h"
#include "base/hash.h"
#include "base/path.h"
#include "client/objects.h"
#include "os/process.h"
#include "program/account.h"

#define POLL_SECONDS 0.1

/* The digest goes into ccache's hash. In depend mode it then runs no preprocessor of its own. */
static struct strings environment_for(const struct launch *l, const struct command *command, const char *digest)
{
	struct arena *a = l->a;
	const struct launcher_settings *settings = &l->settings;
	struct strings env = { 0 };
	/* ccache takes -dc for -c, and hashes neither. */
	const char *relocatable = strings_has(&command->preprocessor, "-rdc=true") ? "rdc" : "";
	const char *const variables[][2] = {
		{ "CCACHE_DEPEND", "1" },
		{ "CCACHE_DIRECT", "1" },
		{ "CCACHE_BASEDIR", "" },
		{ "CCACHE_PREFIX", LAUNCHER_MISS },
		/* The tree was unpacked a moment ago, and SOURCE_DATE_EPOCH fixes the time. */
		{ "CCACHE_SLOPPINESS", "include_file_ctime,include_file_mtime,time_macros" },
		{ "CCACHE_COMPILERCHECK", arena_printf(a, "string:%s%s%s", settings->cache_salt, digest, relocatable) },
		{ "CCACHE_TEMPDIR", path_join(a, settings->work, "tmp/ccache") },
		{ "CCACHE_DIR", settings->cache_dir },
		{ "CCACHE_REMOTE_STORAGE", objects_remote_storage(a, settings->cache_dir, settings->remote_storage) },
		{ "CCACHE_RECACHE", settings->recompile ? "1" : NULL },
		{ "CCACHE_DISABLE", NULL },
		{ "CCACHE_UMASK", objects_umask(a, settings->cache_dir) },
		{ "CCACHE_READONLY", settings->only_reads_cache ? "1" : NULL },
		{ "CCACHE_NOSTATS", settings->only_reads_cache ? "1" : NULL },
		{ ACCOUNT_VARIABLE, NULL }, /* Preprocessing has listed the headers, and ccache would hash the name. */
		/* ccache takes most -gencode flags for -g, and would then hash the current folder. */
		{ "CCACHE_NOHASHDIR", "1" },
	};

	strings_extend(a, &env, &l->env);
	for (size_t i = 0; i < COUNT_OF(variables); i++)
		environ_set(a, &env, variables[i][0], variables[i][1]);
	environ_prepend(a, &env, "PATH", path_join(a, settings->work, "miss"));
	return env;
}

int cached_compile(struct launch *l, const struct command *command, const char *digest, struct slot *slot)
{
	struct arena *a = l->a;
	const struct launcher_settings *settings = &l->settings;
	uint64_t lock = hash_number(a, arena_printf(a, "%s %s %s", digest, settings->cache_salt,
						    strings_join(a, &command->preprocessor, "\n")));
	struct shared_file locks;
	bool takes_turns = !settings->recompile && !settings->only_reads_cache;

	if (takes_turns && shared_file_open(a, path_join(a, settings->cache_dir, OBJECTS_LOCK), 0, &locks, l->err) < 0)
		return -1;
	if (takes_turns && !shared_file_try_lock(&locks, lock)) {
		queue_set_state(&l->queue, slot, SLOT_PARKED);
		while (!slot->is_cancelled && !shared_file_try_lock(&locks, lock))
			process_sleep(POLL_SECONDS);
		queue_set_state(&l->queue, slot, SLOT_LOOKING);
	}
	if (slot->is_cancelled)
		return 1;

	struct strings env = environment_for(l, command, digest);
	struct process process = { .argv = strings_of(a, settings->ccache), .env = &env, .keep_stdin = true };

	strings_extend(a, &process.argv, &command->argv);
	slot->attempt.was_needed = false;
	return process_status(a, &process, l->err);
}
