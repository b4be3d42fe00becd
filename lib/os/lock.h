/* Locks on files. They last as long as the arena, and the kernel drops them when the holder dies, so none is stale. */
#pragma once

#include "base/file.h"

/* Waits for an exclusive lock. Creates the file and its folder. */
int lock_take(struct arena *a, const char *path, struct error *err) CHECKED;
/* Waits for a shared lock, which other processes may hold too. */
int lock_share(struct arena *a, const char *path, struct error *err) CHECKED;
/* Takes the exclusive lock only if nobody holds it. */
bool lock_try(struct arena *a, const char *path);
/* Says whether the file system that holds the folder, or would hold it, has locks. */
bool lock_is_possible(struct arena *a, const char *dir);
/* Waits for flock, and says so if that takes a while. `deadline` is on process_clock, and 0 stands for none. */
int lock_wait(int fd, int how, const char *holder, double deadline, struct error *err) CHECKED;
