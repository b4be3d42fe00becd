#include "os/machine.h"

#include <dirent.h>
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/file.h"
#include "base/regex.h"

/* Gives the folders of this process's cgroup and of each one above it. `membership` picks a hierarchy's line. */
static struct strings cgroups(struct arena *a, const char *membership, const char *root)
{
	const char *group = regex_find(a, membership, file_text(a, "/proc/self/cgroup"));
	struct strings dirs = { 0 };

	for (; group; group = text_equal(group, "/") ? NULL : path_dir(a, group))
		strings_printf(a, &dirs, "%s%s", root, group);
	return dirs;
}

/* Gives the number at that position of the file, counted from 0. A missing number counts as 0. */
static long setting(struct arena *a, const char *dir, const char *name, size_t position)
{
	struct strings words = strings_split(a, file_text(a, path_join(a, dir, name)), " \n");
	long number;

	return position < words.n && text_to_long(words.v[position], &number) ? number : 0;
}

static long within_quota(long cores, long quota, long period)
{
	return quota > 0 && period > 0 && (quota + period - 1) / period < cores ? (quota + period - 1) / period : cores;
}

/* The limit counts threads. It does not bind root. */
static long spare_by_ulimit(struct arena *a)
{
	struct rlimit limit;
	const char *running = regex_find(a, "/(\\d+)", file_text(a, "/proc/loadavg"));

	/* Most limits are far above all that runs on the machine. */
	if (getuid() == 0 || getrlimit(RLIMIT_NPROC, &limit) < 0 ||
	    limit.rlim_cur >= (running ? strtoull(running, NULL, 10) : 0) + MACHINE_UNLIMITED)
		return MACHINE_UNLIMITED;

	struct strings pids = dir_names(a, "/proc");
	long spare = (long)limit.rlim_cur;
	struct stat info;

	for (size_t i = 0; i < pids.n; i++)
		if (text_only(pids.v[i], DIGITS) && stat(arena_printf(a, "/proc/%s/task", pids.v[i]), &info) == 0 &&
		    info.st_uid == getuid())
			spare -= (long)info.st_nlink - 2;
	return spare;
}

long machine_spare_processes(struct arena *a)
{
	struct strings dirs = cgroups(a, "^0::(/.*)$", "/sys/fs/cgroup"),
		       first = cgroups(a, "^\\d+:pids:(/.*)$", "/sys/fs/cgroup/pids");
	long spare = spare_by_ulimit(a);

	strings_extend(a, &dirs, &first);
	for (size_t i = 0; i < dirs.n; i++) {
		long limit = setting(a, dirs.v[i], "pids.max", 0);

		spare = limit ? MIN(spare, limit - setting(a, dirs.v[i], "pids.current", 0)) : spare;
	}
	return MAX(MIN(spare, MACHINE_UNLIMITED), 0);
}

long machine_cores(struct arena *a)
{
	struct strings second = cgroups(a, "^0::(/.*)$", "/sys/fs/cgroup"),
		       first = cgroups(a, "^\\d+:[^:]*\\bcpu\\b[^:]*:(/.*)$", "/sys/fs/cgroup/cpu");
	cpu_set_t set;
	long cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);

	for (size_t i = 0; i < second.n; i++)
		cores = within_quota(cores, setting(a, second.v[i], "cpu.max", 0),
				     setting(a, second.v[i], "cpu.max", 1));
	for (size_t i = 0; i < first.n; i++)
		cores = within_quota(cores, setting(a, first.v[i], "cpu.cfs_quota_us", 0),
				     setting(a, first.v[i], "cpu.cfs_period_us", 0));
	return MAX(MIN(cores, machine_spare_processes(a) / MACHINE_PROCESSES_PER_JOB), 1);
}

/* Each version of cgroups has its own files. Version 1 has a hierarchy of its own for memory. */
struct memory_files {
	const char *membership, *root, *limit, *anonymous, *shared;
};

static uint64_t number_in(struct arena *a, const char *stat, const char *name)
{
	const char *number = regex_find(a, arena_printf(a, "^%s (\\d+)", name), stat);

	return number ? strtoull(number, NULL, 10) : 0;
}

/* Gives the least memory that this process's group or one above has left. Cached files give way, and don't count. */
static uint64_t left_in_cgroups(struct arena *a, const struct memory_files *files, uint64_t least)
{
	struct strings dirs = cgroups(a, files->membership, files->root);

	for (size_t i = 0; i < dirs.n; i++) {
		const char *stat = file_text(a, path_join(a, dirs.v[i], "memory.stat"));
		/* In a container, version 1 shows the limits of the groups above in this line alone. */
		uint64_t own = (uint64_t)setting(a, dirs.v[i], files->limit, 0),
			 inherited = number_in(a, stat, "hierarchical_memory_limit"),
			 limit = own && inherited ? MIN(own, inherited) : own + inherited;
		uint64_t used = number_in(a, stat, files->anonymous) + number_in(a, stat, files->shared);
		uint64_t left = limit > used ? limit - used : 1;

		least = limit && left < least ? left : least;
	}
	return least;
}

uint64_t machine_memory(struct arena *a, uint64_t ours)
{
	static const struct memory_files versions[] = {
		{ "^0::(/.*)$", "/sys/fs/cgroup", "memory.max", "anon", "shmem" },
		{ "^0::(/.*)$", "/sys/fs/cgroup", "memory.high", "anon", "shmem" },
		{ "^\\d+:[^:]*\\bmemory\\b[^:]*:(/.*)$", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss",
		  "total_shmem" },
	};
	const char *available = regex_find(a, "^MemAvailable: *(\\d+)", file_text(a, "/proc/meminfo"));
	uint64_t bytes = available ? strtoull(available, NULL, 10) * 1024 : UINT64_MAX / 4;

	for (size_t i = 0; i < COUNT_OF(versions); i++)
		bytes = left_in_cgroups(a, &versions[i], bytes);
	return bytes + ours;
}

static void find_members(struct session *session, bool has_lost)
{
	enum { QUIET_LOOKS = 9 };
	DIR *all = opendir("/proc");
	size_t before = session->count;

	session->count = 0;
	for (const struct dirent *entry; all && (entry = readdir(all));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && getsid(pid) == session->id && session->count < COUNT_OF(session->members))
			session->members[session->count++] = pid;
	}
	if (all)
		closedir(all);
	session->quiet_looks = session->count == before && session->count > 1 && !has_lost ? QUIET_LOOKS : 0;
}

/* A compiler's driver starts its next program when one has ended, so the list of all processes is rarely needed. */
uint64_t machine_session_memory(struct session *session)
{
	uint64_t own = 0, most_shared = 0;
	bool has_lost = false;

	for (size_t i = 0; i < session->count; i++)
		has_lost = has_lost || getsid(session->members[i]) != session->id;
	if (has_lost || session->quiet_looks-- == 0)
		find_members(session, has_lost);
	for (size_t i = 0; i < session->count; i++) {
		struct arena a = { 0 };
		/* The file counts pages: the size, what is resident, and how much of that is from files. */
		char *numbers = file_text(&a, arena_printf(&a, "/proc/%d/statm", session->members[i]));

		if (numbers && (numbers = strchr(numbers, ' '))) {
			uint64_t resident = strtoull(numbers, &numbers, 10), shared = strtoull(numbers, NULL, 10);

			own += resident > shared ? resident - shared : 0;
			most_shared = shared > most_shared ? shared : most_shared;
		}
		arena_release(&a);
	}
	return (own + most_shared) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Says whether the process is a shell that fails if any of its commands does. */
static bool passes_failure_on(struct arena *a, long pid)
{
	char *words;
	size_t size;

	if (file_read(a, arena_printf(a, "/proc/%ld/cmdline", pid), &words, &size, ERROR_IGNORED) < 0)
		return false;
	for (size_t i = 0; i + 1 < size; i++)
		words[i] = (char)(words[i] ? words[i] : ' ');
	return text_starts(words, "/bin/sh -c ") && !strpbrk(words, "|;!\n");
}

/* The file reads "pid (name) state parent ...", where the name may hold anything. */
long machine_parent_of(struct arena *a, long pid)
{
	const char *stat = file_text(a, arena_printf(a, "/proc/%ld/stat", pid)),
		   *rest = stat ? strrchr(stat, ')') : NULL;

	return rest && strlen(rest) > 4 ? strtol(rest + 4, NULL, 10) : 0;
}

pid_t machine_started_by(struct arena *a, const char *program)
{
	long pid = getppid();

	for (int generation = 0; generation < 2 && pid > 0; generation++) {
		if (text_equal(file_text(a, arena_printf(a, "/proc/%ld/comm", pid)), arena_printf(a, "%s\n", program)))
			return (pid_t)pid;
		pid = passes_failure_on(a, pid) ? machine_parent_of(a, pid) : 0;
	}
	return 0;
}

long machine_ancestors_in(struct arena *a, const char *dir)
{
	long count = 0;

	for (long pid = getppid(); pid > 1; pid = machine_parent_of(a, pid)) {
		const char *program = dir_link_target(a, arena_printf(a, "/proc/%ld/exe", pid));

		count += program && path_below(program, dir);
	}
	return count;
}

const char *machine_identity(struct arena *a)
{
	const char *status = file_text(a, "/proc/self/status"), *boot = file_text(a, "/proc/sys/kernel/random/boot_id");
	const char *cores = regex_find(a, "^Cpus_allowed_list:.*", status), *job = environ_value("SLURM_JOB_ID");

	return arena_printf(a, "%s %s %s", boot ? boot : "", cores ? cores : "", job ? job : "");
}

struct machine machine_here(struct arena *a)
{
	struct utsname names;

	return (struct machine){ arena_printf(a, "linux_%s", uname(&names) == 0 ? names.machine : "unknown"),
				 gnu_get_libc_version() };
}

int machine_terminal_width(void)
{
	struct winsize size;

	if (!isatty(STDERR_FILENO) || environ_value("CI") || text_equal(environ_value("TERM"), "dumb"))
		return 0;
	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

const char *machine_stamp(struct arena *a)
{
	char text[32];
	struct tm parts;
	time_t now = time(NULL);

	strftime(text, sizeof text, "%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
	return arena_printf(a, "%s-%d", text, (int)getpid());
}

const char *machine_started_as(void)
{
	return (const char *)getauxval(AT_EXECFN);
}

int machine_load_symbol(const char *library, const char *name, const void **symbol, struct error *err)
{
	void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);

	if (!handle)
		return error_input(err, "%s", dlerror());
	*symbol = dlsym(handle, name);
	return *symbol ? 0 : error_input(err, "%s does not export %s", library, name);
}
