#include "os/task.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/dir.h"
#include "os/machine.h"
#include "os/process.h"
#include "os/suspend.h"

static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t noted_signal;

static void note_signal(int number)
{
	noted_signal = number;
}

void task_catch_interrupts(void)
{
	for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
		struct sigaction old;

		/* An ignored SIGHUP means nohup. */
		if (sigaction(interrupts[i], NULL, &old) == 0 && (interrupts[i] != SIGHUP || old.sa_handler != SIG_IGN))
			sigaction(interrupts[i], &(struct sigaction){ .sa_handler = note_signal }, NULL);
	}
}

int task_interrupt(void)
{
	return noted_signal;
}

static void kill_children(void)
{
	struct arena a = { 0 };
	struct strings pids = dir_names(&a, "/proc");

	for (size_t i = 0; i < pids.n; i++) {
		long pid;

		if (text_to_long(pids.v[i], &pid) && machine_parent_of(&a, pid) == getpid())
			kill((pid_t)pid, SIGKILL);
	}
	arena_release(&a);
}

/* Killing a child makes its children ours, so this walks down the tree. No id is reused before we reap it. */
static void end_descendants(void)
{
	for (;;) {
		pid_t reaped = waitpid(-1, NULL, WNOHANG);

		if (reaped < 0)
			return;
		if (reaped == 0) {
			kill_children();
			process_sleep(0.002);
		}
	}
}

static int supervise(int (*run)(void *), void *argument, pid_t parent, const sigset_t *awaited, const sigset_t *usual)
{
	int result = 128 + SIGTERM;

	prctl(PR_SET_NAME, TASK_SUPERVISOR); /* Under this name, it survives `killall -9 cuwheel` and cleans up. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		return result;

	pid_t worker = fork();

	if (worker == 0) {
		prctl(PR_SET_NAME, "cuwheel");
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (size_t i = 0; i < COUNT_OF(interrupts); i++)
			signal(interrupts[i], SIG_DFL);
		suspend_catch(false);
		sigprocmask(SIG_SETMASK, usual, NULL);
		result = run(argument);
		fflush(NULL);
		return result;
	}
	while (worker > 0 && sigwaitinfo(awaited, NULL) != SIGTERM) {
		int status;

		for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
			if (ended == worker) {
				result = process_exit_status(status);
				worker = 0;
			}
		}
	}
	end_descendants();
	return result;
}

int task_start(struct task *task, int (*run)(void *), void *argument, const char *log, struct error *err)
{
	int output = log ? open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : STDERR_FILENO;
	pid_t parent = getpid();
	sigset_t awaited, usual;

	if (output < 0)
		return error_errno(err, "can't write %s", log);
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGTERM);
	sigaddset(&awaited, SIGCHLD);
	fflush(NULL);
	sigprocmask(SIG_BLOCK, &awaited, &usual);
	task->supervisor = fork();
	if (task->supervisor == 0) {
		if (!task->is_nested)
			setsid(); /* Ctrl-C then goes to cuwheel alone, which cancels in good order. */
		dup2(output, STDOUT_FILENO);
		dup2(output, STDERR_FILENO);
		_exit(supervise(run, argument, parent, &awaited, &usual));
	}

	int rc = task->supervisor < 0 ? error_errno(err, "can't start a process") : 0;

	sigprocmask(SIG_SETMASK, &usual, NULL);
	if (log)
		close(output);
	return rc;
}

bool task_wait(struct task *task, double seconds)
{
	double until = process_clock() + seconds, pause = 0.0005;
	int status = 0;

	while (task->supervisor > 0) {
		pid_t ended = waitpid(task->supervisor, &status, WNOHANG);

		if (ended > 0 || (ended < 0 && errno != EINTR)) {
			task->exit_status = ended > 0 ? process_exit_status(status) : 127;
			task->supervisor = 0;
			break;
		}
		if (process_clock() >= until)
			return false;
		process_sleep(pause);
		pause = pause < 0.01 ? 2 * pause : pause;
	}
	return true;
}

void task_cancel(struct task *task)
{
	if (task->supervisor > 0)
		kill(task->supervisor, SIGTERM);
	while (!task_wait(task, 1))
		continue;
}
