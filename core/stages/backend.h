/* These functions call upstream's own PEP 517 backend. Those that take a build need launcher_set_up first. */
#pragma once

#include "client/settings.h"
#include "os/process.h"
#include "os/task.h"
#include "stages/build_env.h"

/* In the work folder, the first gets the wheel, and the second the output of any other pass. */
#define BACKEND_WHEEL_FOLDER "built"
#define BACKEND_PASS_FOLDER "tmp/pass"

/* This is the state of the compile stage. Start one with its work, spec and environment. */
struct upstream_build {
	struct work *work;
	const struct build_spec *spec;
	struct build_env env;
	const char *bridge; /* Shared kernels are linked with this archive, once there is one. */
	struct task task;   /* backend_start starts this. */

	/* launcher_set_up sets these. */
	struct archs archs; /* The kernels are compiled for these. */
	struct observed observed;
	struct launcher_settings launcher;
	struct strings variables;
};

/* Adds the requirements of pyproject.toml to the spec. Runs no code of upstream's. */
int backend_add_listed_requirements(struct work *work, struct build_spec *spec) CHECKED;
/* Asks the backend for more requirements. If there are any, the build moves to an environment that has them. */
int backend_ask_requirements(struct upstream_build *build, struct pass pass) CHECKED;
/*
 * Works like backend_ask_requirements, and gives as much of METADATA as can be had without the build. The build's task
 * then waits for backend_go_on. Whatever this gives, backend_stop must follow.
 */
int backend_start(struct upstream_build *build, const char **metadata) CHECKED;
/* Lets the task build the wheel. */
int backend_go_on(const struct upstream_build *build) CHECKED;
/* Ends the task, if it still runs. */
void backend_stop(struct upstream_build *build);
/* Runs the build into one of the two folders. Gives its exit status, or -1. */
int backend_build(struct upstream_build *build, struct pass pass, const char *folder) CHECKED;
/* Waits for the task, and gives the wheel as upstream made it. */
int backend_take_wheel(struct upstream_build *build, const char **wheel) CHECKED;
/* Sets the error, and adds the cause that the log shows. Returns -1. */
int backend_blame(const struct upstream_build *build, const char *what);
/* Gives the command that builds the wheel, without its variables. */
int backend_build_command(const struct upstream_build *build, struct process *process) CHECKED;
