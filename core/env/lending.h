/* Using the packages of a user's environment in another one, in place of those of an index. */
#pragma once

#include "env/python_env.h"
#include "os/process.h"

/* A command that runs a script of core/data/python with the Python of that environment. */
struct process lending_script(struct arena *a, const struct python_env *lender, const char *script);
/* Constraints for uv that hold those packages to what is installed: the named ones, or with `is_inverse` all others. */
int lending_pins(struct arena *a, const struct python_env *lender, const struct strings *names, bool is_inverse,
		 struct strings *pins, struct error *err) CHECKED;
/* For an environment that was filled under such constraints. */
int lending_attach(struct arena *a, const struct python_env *lender, const char *dir, struct error *err) CHECKED;
