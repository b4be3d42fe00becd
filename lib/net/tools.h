/* The helper programs are installed into the state folder on first use. */
#pragma once

#include "os/process.h"

struct tools {
	const char *python; /* It has pip and the libraries of lib/net/tools.txt. */
	const char *uv, *ninja;
	const char *base; /* This Python has made them. */
};

int tools_ensure(struct arena *a, struct tools *tools, struct error *err) CHECKED;
/* Gives the scrubbed environment plus pip's and uv's settings and credentials. Upstream's code must never get it. */
struct strings tools_installer_environment(struct arena *a);
/* Gives the folder of the activated environment, whose pip.conf pip would read, or NULL. */
const char *tools_active_environment(void);
/* Gives PATH, with all of pyenv's Pythons on it. */
const char *tools_python_path(struct arena *a);
/* Returns a command that runs one of our scripts with the tools' Python. */
struct process tools_script(struct arena *a, const struct tools *tools, const char *script);
/* Takes out of an installer's variables what pins the user's own packages, and so has no say in cuwheel's helpers. */
void tools_drop_constraints(struct arena *a, struct strings *env);
