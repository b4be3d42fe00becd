#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/permissions.h"
#include "base/regex.h"

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

bool file_is_dir(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool file_is_executable(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && (info.st_mode & S_IXUSR);
}

uint64_t file_size(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 ? (uint64_t)info.st_size : 0;
}

double file_time(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 ? (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec / 1e9 : 0;
}

double file_age(const char *path)
{
	return (double)time(NULL) - file_time(path);
}

static const char *identity_of(struct arena *a, const struct stat *info, struct timespec time)
{
	return arena_printf(a, "%jx-%jx-%jd-%jd.%ld", (uintmax_t)info->st_dev, (uintmax_t)info->st_ino,
			    (intmax_t)info->st_size, (intmax_t)time.tv_sec, time.tv_nsec);
}

const char *file_strict_identity(struct arena *a, const char *path)
{
	struct stat info;

	return stat(path, &info) < 0 ? NULL : arena_printf(a, "c%s", identity_of(a, &info, info.st_ctim));
}

const char *file_identity(struct arena *a, const char *path)
{
	struct stat info;

	return stat(path, &info) < 0 ? NULL : identity_of(a, &info, info.st_mtim);
}

const char *file_stamp(struct arena *a, const char *path, uint64_t *size)
{
	struct stat info;

	if (stat(path, &info) < 0 || !S_ISREG(info.st_mode))
		return NULL;
	*size = (uint64_t)info.st_size;
	return arena_printf(a, "%jd-%jd.%ld", (intmax_t)info.st_size, (intmax_t)info.st_mtim.tv_sec,
			    info.st_mtim.tv_nsec);
}

static void close_descriptor(void *fd)
{
	close(*(int *)fd);
}

static int hand_to_arena(struct arena *a, int fd)
{
	arena_defer(a, close_descriptor, arena_copy(a, &fd, sizeof fd));
	return fd;
}

static int open_owned(struct arena *a, const char *path, int flags, struct error *err)
{
	int fd = open(path, flags | O_CLOEXEC, 0666);

	return fd < 0 ? error_errno(err, "can't open %s", path) : hand_to_arena(a, fd);
}

int file_open(struct arena *a, const char *path, struct error *err)
{
	return open_owned(a, path, O_RDONLY, err);
}

int file_nameless(struct arena *a, struct error *err)
{
	const char *chosen = environ_value("TMPDIR");
	/* The default is not /tmp, which may be held in memory, since these files can be large. */
	const char *dir = chosen ? chosen : access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
	char *name = path_join(a, dir, "cuwheel-XXXXXX");
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "can't create a temporary file in %s", dir);
	unlink(name);
	return hand_to_arena(a, fd);
}

int file_read_start(struct arena *a, const char *path, size_t most, char **content, size_t *size, struct error *err)
{
	size_t expected = file_size(path) < most ? file_size(path) : 0;
	struct buffer all = { arena_alloc(a, expected + 1), 0, expected + 1 };
	char chunk[65536];
	ssize_t got;
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "can't read %s", path);
	while ((got = read(fd, chunk, sizeof chunk)) > 0 && all.size <= most)
		buffer_add(a, &all, chunk, (size_t)got);

	int rc = got < 0 ? error_errno(err, "can't read %s", path) : 0;

	close(fd);
	*content = all.data;
	if (size)
		*size = all.size;
	return rc;
}

int file_read(struct arena *a, const char *path, char **content, size_t *size, struct error *err)
{
	return file_read_start(a, path, SIZE_MAX, content, size, err);
}

char *file_text(struct arena *a, const char *path)
{
	char *content;

	return file_read(a, path, &content, NULL, ERROR_IGNORED) < 0 ? NULL : content;
}

int file_write_all(int fd, const void *bytes, size_t size, struct error *err)
{
	for (const char *at = bytes; size;) {
		ssize_t written = write(fd, at, size);

		if (written < 0 && errno != EINTR)
			return error_errno(err, "write failed");
		if (written > 0) {
			at += written;
			size -= (size_t)written;
		}
	}
	return 0;
}

/* Names the scope within which a process id is unique: one boot of one machine, and one container. */
static const char *id_space(struct arena *a)
{
	static char space[32];

	if (!*space) {
		const char *boot = file_text(a, "/proc/sys/kernel/random/boot_id");
		const char *number = regex_find(a, "\\d+", dir_link_target(a, "/proc/self/ns/pid"));

		snprintf(space, sizeof space, "%.8s%s", boot ? boot : "0", number ? number : "");
	}
	return space;
}

const char *file_partial_name(struct arena *a, const char *path)
{
	return arena_printf(a, "%s/.%.200s.%s.%d.partial", path_dir(a, path), path_base(path), id_space(a),
			    (int)getpid());
}

void file_remove_abandoned(struct arena *a, const char *dir)
{
	enum { DAY = 24 * 60 * 60 };
	struct strings names = dir_names(a, dir);

	for (size_t i = 0; i < names.n; i++) {
		const char *path = path_join(a, dir, names.v[i]);
		const char *writer = regex_find(a, "\\A\\..+\\.([0-9a-f]+\\.\\d+)\\.partial\\z", names.v[i]);
		const char *pid = writer ? text_after(writer, arena_printf(a, "%s.", id_space(a))) : NULL;

		if (pid ? !file_exists(path_join(a, "/proc", pid)) : writer && file_age(path) > DAY)
			dir_remove(path);
	}
}

int file_set_time(const char *path, double seconds, struct error *err)
{
	time_t whole = (time_t)seconds;
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { whole, (long)((seconds - (double)whole) * 1e9) } };

	return utimensat(AT_FDCWD, path, times, 0) < 0 ? error_errno(err, "can't set the time of %s", path) : 0;
}

/* A rename would replace a device or a pipe. /dev/stdout counts even if it leads, through /proc, to a file. */
static bool is_stream(const char *path)
{
	struct arena a = { 0 };
	struct stat info;
	const char *target = dir_link_target(&a, path);
	bool is = (target && text_starts(target, "/proc/")) ||
		  (stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode));

	arena_release(&a);
	return is;
}

int file_rename(const char *from, const char *to, struct error *err)
{
	if (is_stream(to))
		return error_input(err, "%s is a device or a pipe; name a file", to);
	return rename(from, to) < 0 ? error_errno(err, "can't move %s to %s", from, to) : 0;
}

static int copy_descriptor(int from, int to, struct error *err)
{
	char chunk[1 << 17];
	ssize_t got;

	while ((got = read(from, chunk, sizeof chunk)) > 0)
		if (file_write_all(to, chunk, (size_t)got, err) < 0)
			return -1;
	return got < 0 ? error_errno(err, "read failed") : 0;
}

/* Some file systems can't flush, and say so with EINVAL. */
static int flush(const char *path, struct error *err)
{
	struct arena a = { 0 };
	int fd = file_open(&a, path, err);
	int rc = fd < 0 ? -1 : fsync(fd) < 0 && errno != EINVAL ? error_errno(err, "can't write %s", path) : 0;

	arena_release(&a);
	return rc;
}

int file_commit(const char *partial, const char *path, struct error *err)
{
	struct arena a = { 0 };

	if (flush(partial, err) < 0 || file_rename(partial, path, err) < 0)
		return -1;
	/* Flushing the folder keeps renames in their order. The file is in place even if that fails. */
	flush(path_dir(&a, path), ERROR_IGNORED);
	arena_release(&a);
	return 0;
}

enum care { CARE_NONE, CARE_SAVED, CARE_SHARED };

struct content {
	const void *bytes;
	size_t size;
	int source; /* Unless this is -1, the descriptor's content follows the bytes. */
	bool is_executable;
};

static int create_partial(struct arena *a, const char *partial, const char *path, bool executable, enum care care,
			  struct error *err)
{
	const char *dir = path_dir(a, path);
	bool replaces = file_exists(path);

	if ((care == CARE_SHARED ? dir_create_shared(dir, err) : dir_create(dir, err)) < 0)
		return -1;

	int fd = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, replaces ? 0600 : executable ? 0777 : 0666);

	if (fd < 0)
		return error_errno(err, "can't write %s", path);
	if (replaces)
		permissions_keep(fd, path, executable);
	else if (care == CARE_SHARED)
		permissions_follow_folder(fd, dir, false);
	return fd;
}

static int replace(const char *path, struct content content, enum care care, struct error *err)
{
	struct arena a = { 0 };
	const char *partial = file_partial_name(&a, path);
	int fd = create_partial(&a, partial, path, content.is_executable, care, err), rc = fd < 0 ? -1 : 0;

	if (fd >= 0) {
		if (file_write_all(fd, content.bytes, content.size, err) < 0 ||
		    (content.source >= 0 && copy_descriptor(content.source, fd, err) < 0))
			rc = error_wrap(err, "can't write %s", path);
		if (close(fd) < 0 && rc == 0)
			rc = error_errno(err, "can't write %s", path);
		if (rc < 0 || (rc = (care == CARE_NONE ? file_rename : file_commit)(partial, path, err)) < 0)
			unlink(partial);
	}
	arena_release(&a);
	return rc;
}

static int replace_with_text(const char *path, const char *text, enum care care, struct error *err)
{
	return replace(path, (struct content){ text, strlen(text), -1, file_is_executable(path) }, care, err);
}

static int replace_with_copy(const char *from, const char *to, enum care care, struct error *err)
{
	struct arena a = { 0 };
	int source = file_open(&a, from, err);
	int rc = source < 0 ? -1 : replace(to, (struct content){ "", 0, source, file_is_executable(from) }, care, err);

	arena_release(&a);
	return rc;
}

int file_write_as(const char *path, bool executable, const void *content, size_t size, struct error *err)
{
	return replace(path, (struct content){ content, size, -1, executable }, CARE_NONE, err);
}

int file_write_text(const char *path, const char *text, struct error *err)
{
	return replace_with_text(path, text, CARE_NONE, err);
}

int file_copy(const char *from, const char *to, struct error *err)
{
	return replace_with_copy(from, to, CARE_NONE, err);
}

int file_save(const char *path, const void *content, size_t size, struct error *err)
{
	return replace(path, (struct content){ content, size, -1, file_is_executable(path) }, CARE_SAVED, err);
}

int file_save_text(const char *path, const char *text, struct error *err)
{
	return replace_with_text(path, text, CARE_SAVED, err);
}

int file_save_copy(const char *from, const char *to, struct error *err)
{
	return replace_with_copy(from, to, CARE_SAVED, err);
}

int file_share_text(const char *path, const char *text, struct error *err)
{
	return replace_with_text(path, text, CARE_SHARED, err);
}

int file_share_copy(const char *from, const char *to, struct error *err)
{
	return replace_with_copy(from, to, CARE_SHARED, err);
}

int file_copy_time(const char *from, const char *to, struct error *err)
{
	struct stat info;

	if (stat(from, &info) < 0 || utimensat(AT_FDCWD, to, (struct timespec[]){ info.st_atim, info.st_mtim }, 0) < 0)
		return error_errno(err, "can't set the time of %s", to);
	return 0;
}

int file_symlink(const char *target, const char *path, struct error *err)
{
	struct arena a = { 0 };
	int rc = dir_create(path_dir(&a, path), err);

	while (rc == 0 && symlink(target, path) < 0) {
		bool is_taken = errno == EEXIST;

		if (is_taken && text_equal(dir_link_target(&a, path), target))
			break; /* Another process may be using the link already. */
		if (!is_taken || (unlink(path) < 0 && errno != ENOENT))
			rc = error_errno(err, "can't link %s", path);
	}
	arena_release(&a);
	return rc;
}

int file_append(const char *path, const char *text, struct error *err)
{
	struct arena a = { 0 };
	int fd = open_owned(&a, path, O_WRONLY | O_CREAT | O_APPEND, err);
	int rc = fd < 0 ? -1 : file_write_all(fd, text, strlen(text), err);

	arena_release(&a);
	return rc;
}

int file_open_to_share(struct arena *a, const char *path, struct error *err)
{
	const char *dir = path_dir(a, path);
	bool is_new = !file_exists(path);
	/* In a sticky folder, the kernel may refuse O_CREAT for another user's file. */
	int fd = dir_create(dir, err) < 0 ? -1 : open_owned(a, path, O_RDWR | (is_new ? O_CREAT : 0), err);

	if (fd < 0 && !is_new && !file_exists(path))
		return file_open_to_share(a, path, err);
	if (fd >= 0 && is_new)
		permissions_follow_folder(fd, dir, true);
	return fd;
}
