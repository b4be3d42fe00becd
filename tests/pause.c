/*
 * Preloaded, this holds a process at a chosen place: after a write that holds $PAUSE_AT, or before a rename to a path
 * that does. The first to get there takes the file $PAUSE_TICKET away, puts its id into $PAUSE_FILE, and waits until
 * that file is gone.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void pause_if_chosen(const void *text, size_t size)
{
	const char *place = getenv("PAUSE_AT"), *file = getenv("PAUSE_FILE"), *ticket = getenv("PAUSE_TICKET");
	char id[32];

	if (!place || !file || !ticket || !memmem(text, size, place, strlen(place)))
		return;
	snprintf(id, sizeof id, "%d", (int)getpid());
	if (unlink(ticket) == 0 && symlink(id, file) == 0)
		while (readlink(file, id, sizeof id) > 0)
			usleep(10000);
}

ssize_t write(int fd, const void *buf, size_t n)
{
	ssize_t written = syscall(SYS_write, fd, buf, n);

	pause_if_chosen(buf, n);
	return written;
}

int rename(const char *old, const char *new)
{
	pause_if_chosen(new, strlen(new));
	return renameat(AT_FDCWD, old, AT_FDCWD, new);
}
