/*
 * A seccomp filter holds up each system call that takes a path, until the watcher has seen it. Unlike a preloaded
 * library that covers static programs, and unlike ptrace it leaves debuggers working.
 */
#include "os/accesses.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/path.h"

#ifdef __aarch64__
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#else
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#endif

/* Newer than some of the headers that cuwheel is built with. */
enum { NUMBER_IO_URING_SETUP = 425, NUMBER_OPENAT2 = 437, NUMBER_FACCESSAT2 = 439 };
#define WAKE_ON_SAME_CORE SECCOMP_IOW(4, uint64_t), 1

/* Asking for these paths is how a process speaks to the watcher. */
#define START_LIST "/dev/null/start"
#define END_LIST "/dev/null/end"

enum { NONE = -1 };

/* With the positions of their arguments. A folder's descriptor, if there is one, comes just before the path. */
static const struct call {
	unsigned number;
	int path, open_flags, at_flags;
} calls[] = {
	{ SYS_openat, 1, 2, NONE },	   { SYS_newfstatat, 1, NONE, 3 },    { SYS_statx, 1, NONE, 2 },
	{ SYS_faccessat, 1, NONE, NONE },  { NUMBER_FACCESSAT2, 1, NONE, 3 }, { NUMBER_OPENAT2, 1, NONE, NONE },
	{ SYS_readlinkat, 1, NONE, NONE }, { SYS_execve, 0, NONE, NONE },     { SYS_execveat, 1, NONE, 4 },
	{ SYS_chdir, 0, NONE, NONE },	   { SYS_linkat, 1, NONE, NONE },     { SYS_connect, NONE, NONE, NONE },
#ifdef SYS_open
	{ SYS_open, 0, 1, NONE },	   { SYS_stat, 0, NONE, NONE },	      { SYS_lstat, 0, NONE, NONE },
	{ SYS_access, 0, NONE, NONE },	   { SYS_readlink, 0, NONE, NONE },   { SYS_link, 0, NONE, NONE },
#endif
};

struct list {
	pid_t session; /* 0 for a free entry */
	struct arena a;
	struct buffer paths;
};

struct watcher {
	struct arena a;
	access_fn *notice;
	void *context;
	struct list *lists;
	size_t list_count;
};

struct program {
	struct arena *a;
	const struct process *process;
	struct error *err;
	int ended; /* can be read once the program has */
	pthread_barrier_t has_listener;
	int listener, status;
};

#define LOAD(member) (struct sock_filter) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)(member))
#define ARGUMENT(position) (offsetof(struct seccomp_data, args) + sizeof(uint64_t) * (size_t)(position))
#define JUMP(test, value, yes, no) (struct sock_filter) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, yes, no)
#define ANSWER(action) (struct sock_filter) BPF_STMT(BPF_RET | BPF_K, action)

/* For this thread, and the processes that it starts. Gives the listener, or -1. */
static int install_filter(void)
{
	struct sock_filter code[16 + 5 * COUNT_OF(calls)] = {
		LOAD(offsetof(struct seccomp_data, arch)),
		JUMP(BPF_JEQ, NATIVE_ARCH, 1, 0),
		ANSWER(SECCOMP_RET_USER_NOTIF),
		LOAD(offsetof(struct seccomp_data, nr)),
		/* It could open files unseen, and its users know how to do without it. */
		JUMP(BPF_JEQ, NUMBER_IO_URING_SETUP, 0, 1),
		ANSWER(SECCOMP_RET_ERRNO | ENOSYS),
		JUMP(BPF_JEQ, SYS_rt_sigaction, 0, 4),
		LOAD(ARGUMENT(0)),
		JUMP(BPF_JEQ, SIGCHLD, 0, 1),
		ANSWER(SECCOMP_RET_USER_NOTIF),
		ANSWER(SECCOMP_RET_ALLOW),
	};
	unsigned short n = 11;

	for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++) {
		code[n++] = JUMP(BPF_JEQ, call->number, 0, call->at_flags == NONE ? 1 : 4);
		if (call->at_flags != NONE) { /* this is how fstat is made */
			code[n++] = LOAD(ARGUMENT(call->at_flags));
			code[n++] = JUMP(BPF_JSET, AT_EMPTY_PATH, 0, 1);
			code[n++] = ANSWER(SECCOMP_RET_ALLOW);
		}
		code[n++] = ANSWER(SECCOMP_RET_USER_NOTIF);
	}
	code[n++] = ANSWER(SECCOMP_RET_ALLOW);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	/* Without the second flag, some kernels slow the programs down to guard against speculation. */
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			    SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			    &(struct sock_fprog){ n, code });
}

static void *run_program(void *context)
{
	struct program *program = context;
	struct utsname system;

	/* An older kernel would take the filter, and then refuse to let a call go on. */
	program->listener = uname(&system) == 0 && strverscmp(system.release, "5.5") >= 0 ? install_filter() : -1;
	pthread_barrier_wait(&program->has_listener);
	program->status = process_status(program->a, program->process, program->err);
	eventfd_write(program->ended, 1);
	return NULL;
}

/* As much as the process has at that address. */
static size_t peek(const struct seccomp_notif *request, int argument, void *bytes, size_t size)
{
	struct iovec remote = { (void *)(uintptr_t)request->data.args[argument], size };
	ssize_t got = process_vm_readv((pid_t)request->pid, &(struct iovec){ bytes, size }, 1, &remote, 1, 0);

	return got < 0 ? 0 : (size_t)got;
}

/*
 * A signal can interrupt a call that is held up, which no program expects of stat. The end of a child is the one signal
 * that builds get all the time; dash would then pass over a folder of PATH. So its handler is made to restart calls.
 */
static void restart_after_signal(const struct seccomp_notif *request)
{
	struct {
		unsigned long handler, flags;
	} action;
	struct iovec remote = { (void *)(uintptr_t)request->data.args[1], sizeof action };

	if (peek(request, 1, &action, sizeof action) < sizeof action)
		return;
	action.flags |= SA_RESTART;
	process_vm_writev((pid_t)request->pid, &(struct iovec){ &action, sizeof action }, 1, &remote, 1, 0);
}

static const char *path_of(struct arena *a, const struct seccomp_notif *request, const struct call *call)
{
	char path[PATH_MAX];
	int folder = call->path ? (int)request->data.args[call->path - 1] : AT_FDCWD;

	if (!memchr(path, 0, peek(request, call->path, path, sizeof path)))
		return NULL;
	if (*path == '/')
		return arena_strdup(a, path);

	const char *dir =
		dir_link_target(a, folder == AT_FDCWD ? arena_printf(a, "/proc/%u/cwd", request->pid)
						      : arena_printf(a, "/proc/%u/fd/%d", request->pid, folder));

	return dir ? path_join(a, dir, path) : NULL;
}

/* False for a call that reads nothing. */
static bool understand(struct arena *a, const struct seccomp_notif *request, struct access *access)
{
	const struct call *call = calls;
	sa_family_t family = AF_UNSPEC;

	*access = (struct access){ ACCESS_UNKNOWN, NULL, (pid_t)request->pid };
	if (request->data.arch != NATIVE_ARCH)
		return true;
	while (call->number != (unsigned)request->data.nr)
		call++;
	if (call->path == NONE) {
		access->kind = ACCESS_NETWORK;
		return peek(request, 1, &family, sizeof family) && (family == AF_INET || family == AF_INET6);
	}
	/* Some programs try a call with a null path, to see whether the kernel has it. */
	if (!(access->path = path_of(a, request, call)))
		return request->data.args[call->path] != 0;

	int flags = call->open_flags == NONE ? 0 : (int)request->data.args[call->open_flags];
	bool opens = call->number == NUMBER_OPENAT2 || (call->open_flags != NONE && !(flags & O_PATH));
	bool replaces = (flags & O_TRUNC) || ((flags & O_CREAT) && (flags & O_EXCL));

	access->kind = replaces ? ACCESS_REPLACE : opens ? ACCESS_OPEN : ACCESS_LOOK;
	return replaces || (flags & O_ACCMODE) != O_WRONLY;
}

static struct list *list_of(struct watcher *w, pid_t session)
{
	for (size_t i = 0; i < w->list_count; i++)
		if (w->lists[i].session == session)
			return &w->lists[i];
	return NULL;
}

static void keep_lists(struct watcher *w, const struct access *access)
{
	pid_t session = getsid(access->pid);
	struct list *list = list_of(w, session);
	const char *file = access->path ? text_after(access->path, END_LIST) : NULL;

	if (list && access->path && !file) {
		buffer_add(&list->a, &list->paths, access->path, strlen(access->path) + 1);
	} else if (list) {
		if (file && file_write_as(file, false, buffer_text(&list->paths), list->paths.size, ERROR_IGNORED) < 0)
			note("cuwheel: can't write %s", file);
		arena_release(&list->a);
		*list = (struct list){ 0 };
	} else if (text_equal(access->path, START_LIST)) {
		list = list_of(w, 0);
		(list ? list : ARRAY_PUSH(&w->a, w->lists, w->list_count))->session = session;
	}
}

void accesses_start_list(void)
{
	file_exists(START_LIST);
}

void accesses_end_list(struct arena *a, const char *file)
{
	file_exists(arena_printf(a, END_LIST "%s", path_absolute(a, file)));
}

static void answer(int listener, struct watcher *w)
{
	struct seccomp_notif request = { 0 };
	struct arena a = { 0 };
	struct access access;

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
		return;
	if (request.data.arch == NATIVE_ARCH && request.data.nr == SYS_rt_sigaction) {
		restart_after_signal(&request);
	} else if (understand(&a, &request, &access) &&
		   (access.path || ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request.id) == 0)) {
		/* The second test is for a process that was killed meanwhile, and so has read nothing. */
		w->notice(&a, &access, w->context);
		keep_lists(w, &access);
	}
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
	      &(struct seccomp_notif_resp){ .id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
	arena_release(&a);
}

int accesses_watch(struct arena *a, const struct process *process, access_fn *notice, void *context, struct error *err)
{
	struct program program = { a, process, err, .ended = eventfd(0, EFD_CLOEXEC) };
	struct watcher watcher = { .notice = notice, .context = context };
	pthread_t thread;

	pthread_barrier_init(&program.has_listener, NULL, 2);
	if (program.ended < 0 || (errno = pthread_create(&thread, NULL, run_program, &program)))
		return error_errno(err, "can't start %s", process->argv.v[0]);
	pthread_barrier_wait(&program.has_listener);
	ioctl(program.listener, WAKE_ON_SAME_CORE);
	for (struct pollfd fds[] = { { program.ended, POLLIN, 0 }, { program.listener, POLLIN, 0 } }; !fds[0].revents;)
		if (poll(fds, COUNT_OF(fds), -1) > 0 && (fds[1].revents & POLLIN))
			answer(program.listener, &watcher);
	pthread_join(thread, NULL);
	if (program.listener < 0)
		notice(&watcher.a, &(struct access){ .kind = ACCESS_UNKNOWN }, context);
	else
		close(program.listener);
	close(program.ended);
	for (size_t i = 0; i < watcher.list_count; i++)
		arena_release(&watcher.lists[i].a);
	arena_release(&watcher.a);
	return program.status;
}
