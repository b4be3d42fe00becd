#include "os/state.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/hash.h"
#include "base/regex.h"
#include "os/lock.h"

#define USE_LOCK "use.lock"
/* The lock also marks a folder as ours, since the user may keep other things in the state folder. */
#define SCRATCH_LOCK "cuwheel-scratch.lock"
/* This comes before the random end of a scratch folder's name. */
#define SCRATCH_MARK "-cuwheel-"
/* This file lists an installed folder's files, each as its size, a space, its name and a NUL. */
#define INSTALLED_MARK "ready"

static const char *state_root(struct arena *a)
{
	const char *own = environ_value("CUWHEEL_HOME"), *cache = environ_value("XDG_CACHE_HOME");
	const char *home = environ_value("HOME");

	if (own)
		return path_absolute(a, own);
	return path_absolute(a, cache ? path_join(a, cache, "cuwheel")
				      : path_join(a, home ? home : ".", ".cache/cuwheel"));
}

/* Of the users of one state folder, all but the first get a folder inside it, whatever their umasks are. */
static const char *state_home(struct arena *a)
{
	static enum { UNKNOWN, OWN, ANOTHERS } owner;
	const char *root = state_root(a);
	struct stat info;

	if (owner == UNKNOWN && stat(path_join(a, root, USE_LOCK), &info) == 0)
		owner = info.st_uid == geteuid() ? OWN : ANOTHERS;
	return owner == ANOTHERS ? arena_printf(a, "%s/user-%u", root, geteuid()) : root;
}

const char *state_common_path(struct arena *a, const char *name)
{
	const char *common = path_join(a, state_root(a), name);

	return dir_is_writable(a, common) ? common : state_path(a, "%s", name);
}

static int blame_state(struct arena *a, struct error *err)
{
	return error_set(err, "the state folder %s can't be used: %s; set CUWHEEL_HOME to another", state_root(a),
			 err->text);
}

const char *state_path(struct arena *a, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *name = arena_vprintf(a, format, args);
	va_end(args);
	return path_join(a, state_home(a), name);
}

int state_hold(struct arena *a, struct error *err)
{
	const char *path = state_path(a, USE_LOCK);

	if (lock_share(a, path, err) < 0)
		return blame_state(a, err);
	/* Another user may have made the file just now. */
	return text_equal(path, state_path(a, USE_LOCK)) ? 0 : state_hold(a, err);
}

bool state_try_own(struct arena *a)
{
	return lock_try(a, state_path(a, USE_LOCK));
}

bool state_is_installed(struct arena *a, const char *dir, const struct state_installer *installer)
{
	return file_exists(path_join(a, dir, INSTALLED_MARK)) &&
	       (!installer->is_sound || installer->is_sound(a, dir, installer->context));
}

bool state_is_whole(const char *dir)
{
	struct arena a = { 0 };
	char *list = NULL, *name;
	size_t size = 0;
	int fd = file_open(&a, dir, ERROR_IGNORED);
	bool is_whole = file_read(&a, path_join(&a, dir, INSTALLED_MARK), &list, &size, ERROR_IGNORED) == 0 && size > 0;

	for (size_t at = 0; is_whole && at < size; at += strlen(list + at) + 1) {
		long long listed = strtoll(list + at, &name, 10);
		struct stat info;

		is_whole = *name == ' ' && fstatat(fd, name + 1, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
			   info.st_size >= listed;
	}
	arena_release(&a);
	return is_whole;
}

static bool is_bytecode(struct arena *a, const char *path, const char *name, const void *context)
{
	(void)a;
	(void)path;
	(void)context;
	return text_equal(path_base(name), "__pycache__");
}

static int mark_installed(struct arena *a, const char *dir, struct error *err)
{
	struct strings files = { 0 };
	struct buffer list = { 0 };

	if (dir_create(dir, err) < 0 || dir_files(a, dir, is_bytecode, NULL, &files, err) < 0)
		return -1;
	strings_push(a, &files, INSTALLED_MARK); /* An empty list would count as damaged. */
	for (size_t i = 0; i < files.n; i++) {
		struct stat info;
		bool is_file = lstat(path_join(a, dir, files.v[i]), &info) == 0 && S_ISREG(info.st_mode);

		buffer_printf(a, &list, "%lld %s", is_file ? (long long)info.st_size : 0, files.v[i]);
		buffer_add(a, &list, "", 1);
	}
	return file_write_as(path_join(a, dir, INSTALLED_MARK), false, list.data, list.size, err);
}

static bool is_usable(struct arena *a, const char *dir, const struct state_installer *installer)
{
	return state_is_whole(dir) && state_is_installed(a, dir, installer);
}

int state_install(struct arena *a, const char *dir, const struct state_installer *installer, struct error *err)
{
	if (is_usable(a, dir, installer))
		return 0;

	const char *mark = path_join(a, dir, INSTALLED_MARK);
	struct arena held = { 0 };
	int rc = lock_take(&held, arena_printf(a, "%s.lock", dir), err);

	if (rc == 0 && !is_usable(a, dir, installer)) {
		if (file_size(mark))
			note("%s has lost files or no longer works, and is installed again", dir);
		dir_remove(mark); /* The mark goes first, in case this process is killed. */
		dir_remove(dir);
		rc = installer->install(&held, dir, installer->context, err) < 0 ? -1 : mark_installed(&held, dir, err);
	}
	arena_release(&held);
	return rc;
}

const char *state_program(struct arena *a)
{
	const char *path = dir_link_target(a, "/proc/self/exe");

	/* After an upgrade, the new file at the same place serves. */
	return path ? text_replace(a, path, " (deleted)", "") : "cuwheel";
}

const char *state_resource(struct arena *a, const char *name)
{
	const char *dir = path_dir(a, state_program(a));
	const char *beside = path_join(a, dir, name);

	return file_exists(beside) ? beside : path_join(a, path_dir(a, dir), name);
}

const char *state_data(struct arena *a, const char *folder, const char *name)
{
	return path_join(a, state_resource(a, path_join(a, "share/cuwheel", folder)), name);
}

/* The lock goes last, so that a removal that is cut short leaves a folder that the next sweep knows. */
static void remove_scratch(void *path)
{
	struct arena a = { 0 };
	struct strings names = dir_names(&a, path);

	for (size_t i = 0; i < names.n; i++)
		if (!text_equal(names.v[i], SCRATCH_LOCK))
			dir_remove(path_join(&a, path, names.v[i]));
	if (dir_names(&a, path).n <= 1)
		dir_remove(path);
	arena_release(&a);
}

/* A folder is without its lock only while it is empty. */
static void sweep(struct arena *a, const char *work)
{
	struct strings names = dir_names(a, work);

	for (size_t i = 0; i < names.n; i++) {
		char *dir = path_join(a, work, names.v[i]);
		const char *lock = path_join(a, dir, SCRATCH_LOCK);
		struct arena held = { 0 };

		if (file_exists(lock) && lock_try(&held, lock))
			remove_scratch(dir);
		else if (regex_find(a, SCRATCH_MARK "[A-Za-z0-9]{6}\\z", names.v[i]))
			rmdir(dir);
		arena_release(&held);
	}
}

static int create_scratch(struct arena *a, const char *work, const char *name, const char **path, struct error *err)
{
	sweep(a, work);
	if (dir_create_unique(a, arena_printf(a, "%s/%s" SCRATCH_MARK, work, name), path, err) < 0 ||
	    lock_take(a, path_join(a, *path, SCRATCH_LOCK), err) < 0)
		return -1;

	char *real = path_real(a, *path);

	if (!real)
		return error_errno(err, "can't resolve %s", *path);
	*path = real;
	arena_defer(a, remove_scratch, real);
	return 0;
}

int state_scratch_dir(struct arena *a, const char *name, const char **path, struct error *err)
{
	struct arena guard = { 0 }; /* Its lock keeps other sweeps away until the new folder is locked. */
	int rc = lock_take(&guard, state_path(a, "work.lock"), err);

	if (rc == 0)
		rc = create_scratch(a, state_path(a, "work"), name, path, err);
	arena_release(&guard);
	return rc < 0 ? blame_state(a, err) : 0;
}

int state_digest(struct arena *a, const char *path, const char **digest, struct error *err)
{
	const char *identity = file_identity(a, path);

	if (!identity)
		return error_errno(err, "can't read %s", path);

	const char *memo = state_path(a, "digests/%s", identity);

	*digest = file_text(a, memo);
	if (*digest && strlen(*digest) == HASH_DIGITS && text_only(*digest, HEX_DIGITS))
		return 0;
	if (hash_file(a, path, digest, err) < 0)
		return -1;
	return file_write_text(memo, *digest, err);
}
