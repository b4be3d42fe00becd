#include "os/lock.h"

#include <errno.h>
#include <sys/file.h>

#include "os/process.h"

static bool is_unsupported(void)
{
	return errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP;
}

int lock_wait(int fd, int how, const char *holder, double deadline, struct error *err)
{
	enum { PATIENCE = 2 };
	double start = process_clock(), pause = 0.0005;

	while (flock(fd, how | (holder || deadline > 0 ? LOCK_NB : 0)) < 0) {
		if (errno != EWOULDBLOCK && errno != EINTR)
			return is_unsupported() ? error_set(err, "its file system has no locks")
						: error_set(err, "%s", strerror(errno));
		if (holder && (deadline > 0 || process_clock() - start >= PATIENCE)) {
			note("waiting for %s", holder);
			holder = NULL;
		}
		if (deadline > 0 && process_clock() >= deadline) {
			error_put(err, STATUS_DEADLINE, "the deadline passed");
			return -1;
		}
		process_sleep(pause = pause < 0.02 ? 2 * pause : pause);
	}
	return 0;
}

static int lock(struct arena *a, const char *path, int how, struct error *err)
{
	int fd = file_open_to_share(a, path, err);

	if (fd < 0)
		return -1;
	return lock_wait(fd, how, arena_printf(a, "another cuwheel, which holds %s", path), 0, err) < 0
		       ? error_wrap(err, "can't lock %s", path)
		       : 0;
}

int lock_take(struct arena *a, const char *path, struct error *err)
{
	return lock(a, path, LOCK_EX, err);
}

int lock_share(struct arena *a, const char *path, struct error *err)
{
	return lock(a, path, LOCK_SH, err);
}

bool lock_try(struct arena *a, const char *path)
{
	int fd = file_open_to_share(a, path, ERROR_IGNORED);

	return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
}

bool lock_is_possible(struct arena *a, const char *dir)
{
	while (!file_exists(dir) && !text_equal(dir, path_dir(a, dir)))
		dir = path_dir(a, dir);

	int fd = file_open(a, dir, ERROR_IGNORED);

	return fd < 0 || flock(fd, LOCK_SH | LOCK_NB) == 0 || !is_unsupported();
}
