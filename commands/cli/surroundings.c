#include "cli/surroundings.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/environ.h"
#include "os/lock.h"
#include "os/machine.h"
#include "os/state.h"

/* uv, pip and micromamba keep things in these folders, and uv locks files there. */
static void replace_if_unusable(struct arena *a, const char *variable, const char *below_home, const char *name)
{
	const char *home = environ_value("HOME") ? environ_value("HOME") : "/";
	const char *dir = environ_value(variable) ? environ_value(variable) : path_join(a, home, below_home);

	if (!dir_is_writable(a, path_join(a, dir, "uv")) || !lock_is_possible(a, dir))
		setenv(variable, state_path(a, "home/%s", name), true);
}

/* Each of these programs starts a thread or more for every core of the machine. */
static void limit_threads(struct arena *a)
{
	enum { THREADS_PER_CORE = 8 };
	struct strings names =
		strings_split(a, ENVIRON_THREAD_COUNTS " UV_CONCURRENT_DOWNLOADS MAMBA_EXTRACT_THREADS", " ");

	if (machine_spare_processes(a) / THREADS_PER_CORE >= sysconf(_SC_NPROCESSORS_ONLN))
		return;
	for (size_t i = 0; i < names.n; i++)
		setenv(names.v[i], "2", false);
}

void surroundings_adapt(void)
{
	struct arena a = { 0 };

	/* A default state folder lies in the first of these, and is better refused than moved. */
	if (environ_value("CUWHEEL_HOME"))
		replace_if_unusable(&a, "XDG_CACHE_HOME", ".cache", "cache");
	if (!environ_value("UV_PYTHON_INSTALL_DIR") && environ_value("HOME") &&
	    !file_exists(path_join(&a, environ_value("HOME"), ".local/share/uv")))
		replace_if_unusable(&a, "XDG_DATA_HOME", ".local/share", "share");
	limit_threads(&a);
	/* A container may run as a user who has no name, and torch asks for one. */
	if (!environ_value("USER") && !environ_value("LOGNAME") && !getpwuid(getuid()))
		setenv("USER", arena_printf(&a, "%u", getuid()), true);
	arena_release(&a);
}
