#include "os/suspend.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/regex.h"
#include "os/machine.h"
#include "os/task.h"

static volatile sig_atomic_t is_asked;

static void note_signal(int number)
{
	is_asked = number;
}

void suspend_catch(bool is_on)
{
	struct sigaction old, wanted = { .sa_handler = is_on ? note_signal : SIG_DFL, .sa_flags = SA_RESTART };

	if (sigaction(SIGTSTP, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
		sigaction(SIGTSTP, &wanted, NULL);
}

bool suspend_is_asked(void)
{
	return is_asked;
}

/* A process may start another until it has stopped, so the search ends only when it finds no new one. */
struct strings suspend_descendants(struct arena *a)
{
	struct strings family = strings_of(a, arena_printf(a, "%d", getpid())), stopped = { 0 };

	for (size_t before = 0; before < family.n;) {
		struct strings pids = dir_names(a, "/proc");

		before = family.n;
		for (size_t i = 0; i < pids.n; i++) {
			long pid;

			if (!text_to_long(pids.v[i], &pid) || strings_has(&family, pids.v[i]) ||
			    !strings_has(&family, arena_printf(a, "%ld", machine_parent_of(a, pid))))
				continue;
			strings_push(a, &family, pids.v[i]);
			/* A compile that is paused for memory must stay so. */
			if (!regex_find(a, "\\(" TASK_SUPERVISOR "\\)|\\) T [^)]*\\z",
					file_text(a, arena_printf(a, "/proc/%ld/stat", pid))) &&
			    kill((pid_t)pid, SIGSTOP) == 0)
				strings_push(a, &stopped, pids.v[i]);
		}
	}
	return stopped;
}

void suspend_self(void)
{
	is_asked = false;
	suspend_catch(false);
	raise(SIGTSTP);
	suspend_catch(true);
}

void suspend_continue(const struct strings *descendants)
{
	for (size_t i = descendants->n; i-- > 0;)
		kill((pid_t)strtol(descendants->v[i], NULL, 10), SIGCONT);
}
