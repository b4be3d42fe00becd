/* The stages of one cell run in a work folder of its own on this machine. */
#pragma once

#include "client/admission.h"
#include "client/settings.h"
#include "plugin/hooks.h"
#include "toolchain/packages.h"
#include "toolchain/toolchain.h"

/* Output goes straight to the cell's log: a pipe would stay open as long as any process that a program started. */
#define WORK_LOG "/proc/self/fd/2"
#define WORK_ORIGINAL "a"

/* The paths in these settings are absolute. */
struct work_settings {
	const char *out; /* The output folder is no part of a local source that holds it. */
	const char *compile_cache;
	const char *common; /* The cells of a run have this folder in common. It is NULL for a single cell. */
	struct share share; /* This is the whole run's share, so it names no cell. */
	bool recompile, keep;
	const struct python_env *user_env; /* If this is set, the build uses the torch of that environment. */
};

struct work {
	struct arena *a;
	struct error *err;
	const char *dir; /* This path has no link in it. */
	const struct work_settings *settings;
	struct machine machine;
	struct toolchain toolchain;    /* This is zeroed until a stage needs it. */
	struct own_wheels *own_wheels; /* This may be NULL. */
	struct donor_settings donor;   /* These two are zeroed unless a donor is ready to lend. */
	struct record_borrowed lender;
	struct strings packs;		/* The packs with these digests have been unpacked for the launcher. */
	struct checks checks;		/* Every check that has run is listed here. */
	struct strings omitted;		/* The source lacks these, each given as "name: reason". */
	struct strings porting_rules;	/* Earlier tries of the cell have called for the rules of these names. */
	struct strings ported;		/* Each line says what one of them has done. */
	bool has_blamed_source;		/* The error lies in a file of the source. */
	struct python_env build_python; /* This is set once the build has an environment. */
	const char *version_remark;	/* If the source's tags contradict the recipe's version, this says why. */
	bool keeps_original;		/* WORK_ORIGINAL is to get a copy of the source as it came. */
	bool has_failed_upstream;	/* Upstream's own build has failed. */
};

struct work work_start(struct arena *a, const char *dir, const struct work_settings *settings, struct error *err);
/* Announces a step, in the log and to the progress display. */
int work_step(struct work *work, const char *step) CHECKED;
const char *work_path(const struct work *work, const char *name);
/* Creates the home and the temporary folder that work_environment names. */
int work_make_home(struct work *work) CHECKED;
/* Gives the scrubbed variables that upstream's code runs with. */
struct strings work_environment(const struct work *work);
/* Says how many compiles upstream's build may start at once. They then wait for their turn. */
long work_jobs(const struct work *work, const struct target *target);
struct share work_share(struct arena *a, const struct work_settings *settings, const char *dir);
/* Asks for an environment with these requirements, for the cell's Python and torch. */
struct package_request work_packages(struct work *work, const struct build_spec *spec,
				     const struct strings *requirements);
/* Asks the same for the target's platform. If that is not this machine's, the result is a folder of packages. */
struct package_request work_target_packages(struct work *work, const struct build_spec *spec,
					    const struct strings *requirements);
/* Gives the job that the plugin's hooks get. `env` is the build environment, or NULL. */
struct cw_job work_hooks(struct work *work, struct build_spec *spec, const struct python_env *env);
/* Gives the log from that offset on. */
const char *work_log_since(struct work *work, size_t start);
