/* A cell gives the launcher these settings through a file in its work folder. */
#pragma once

#include "client/costs.h"

/* A cell has copies of the launcher under these names, and one as nvcc. */
#define LAUNCHER_HOST_NAMES "c++ g++ cc gcc"
#define LAUNCHER_PREFIX "cuwheel-launch" /* CMake puts this copy in front of a compiler. */
#define LAUNCHER_MISS "cuwheel-miss"	 /* ccache does the same with this one, and so only when it has no object. */

/* Under verify.skip, these names set allows_fewer_features and allows_native. */
#define LAUNCHER_FEATURES_CHECK "features"
#define LAUNCHER_PORTABLE_CHECK "portable"

/* This script in the work folder repeats the latest call that failed, in the folder $work. */
#define LAUNCHER_FAILED_CALL "failed-call"

/* These folders of the work folder have the objects that a store has offered, and those that the build would publish.
 */
#define LAUNCHER_OFFERED "offered"
#define LAUNCHER_TO_PUBLISH "to-publish"

/* These folders of the work folder have the stand-ins for torch's headers, and each set of lean headers. */
#define LAUNCHER_STAND_INS "stand-ins"
#define LAUNCHER_LEAN_HEADERS "tmp/lean"

/* nvcc.profile adds these variables to the command lines of nvcc's own steps. */
#define LAUNCHER_HIDDEN_FLAGS "INCLUDES SYSTEM_INCLUDES CUDAFE_FLAGS PTXAS_FLAGS NVVM_FLAGS"

/* The compilers get this SOURCE_DATE_EPOCH unless the build has one. It is the earliest time that a zip can hold. */
#define LAUNCHER_FIXED_TIME "315532800"

/* A pass is a run of upstream's build that is not to make the wheel. */
struct pass {
	const char *only; /* If this is set, only this source is compiled, and then the build is stopped. */
	bool is_dry;	  /* Every source outside the slice gives an empty file, and so does a link that fails. */
	struct strings slice;
};

/* A donor is someone else's binary of the same package. Without one, all of this is zeroed. */
struct donor_settings {
	const char *
		cubins; /* This folder has a folder sm_N for each arch, with each cubin named by its cubin_interface. */
	const char *host_arch;	 /* The host side of a file is compiled for this arch. */
	const char *compression; /* fatbinary gets this flag, unless it is NULL. */
	struct strings files;	 /* Each of these sources has the digest that stands at its position in `digests`. */
	struct strings digests;
	const char *header; /* The launcher sets this while it compiles a host side, which then includes it. */
};

struct launcher_settings {
	const char *work, *source; /* These paths hold no link. */
	const char *cxx, *cc;
	const char *nvcc; /* This path leads through a link in the work folder. It may be NULL. */
	bool cxx_is_gcc, cc_is_gcc;
	bool linker_writes_depfile;

	const char *archs;	   /* This is NULL where upstream picks the arches. */
	struct strings shared_ptx; /* Each of these arch lists is compiled from the PTX of its first arch. */
	struct strings nvcc_flags; /* These flags are added to every compile. */
	bool has_random_seed;	   /* nvcc knows --frandom-seed. */
	bool keep_lineinfo, keep_debug;
	bool allows_fewer_features; /* A file may be compiled with fewer GPU features than upstream asks for. */
	bool allows_native;	    /* Host code may be compiled for this machine's CPU alone. */

	long torch_standard;	  /* The cell's torch compiles as this C++, such as 20. It is 0 without torch. */
	struct strings tegras;	  /* These compute capabilities, as in "87", share machine code with no others. */
	struct strings gpus;	  /* The build is told that it has these GPUs, as in "90". */
	const char *probe_header; /* This header makes a program find those GPUs. It may be NULL. */

	const char *queue;
	struct share share;
	struct costs costs;

	/* Each pair has a folder outside the work folder, and the link inside that stands for it in all cells. */
	struct strings aliases;
	/* In a cross build, each pair has a folder that upstream names, and the target's that replaces it. */
	struct strings redirects;
	const char *python_libdir;

	const char *ccache, *cache_dir; /* `ccache` may be NULL. */
	const char *remote_storage;	/* This is ccache's setting of that name, or NULL. */
	struct pass pass;
	const char *link_specs; /* Each link gets this file of specs for gcc. It may be NULL. */
	/* Rules for porting add these to compiles of C++ and CUDA, take those out, and raise an older standard. */
	struct strings added_flags, added_nvcc_flags, dropped_flags;
	long least_standard;
	const char *earlier_texts; /* The run's cells for this torch have this folder in common. It may be NULL. */
	bool recompile, only_reads_cache;
	const char *cache_salt; /* This covers all that can change an object beside its command line and its text. */
	const char *first;	/* The source of this name, if there is one, is compiled before the others. */

	struct donor_settings donor;

	const char *torch_headers; /* This is NULL without torch. */
	/* Only shared kernels have these: the stand-ins for torch's headers, and an archive. */
	const char *stand_ins, *bridge;
	/* With lean headers, this folder remembers the texts that do not compile. Otherwise it is NULL. */
	const char *lean_failures;
};

int launcher_settings_save(struct arena *a, const struct launcher_settings *settings, struct error *err) CHECKED;
/* Looks in the folders above the launcher, so that it works whatever upstream does to the environment. */
int launcher_settings_load(struct arena *a, const char *launcher, struct launcher_settings *settings,
			   struct error *err) CHECKED;
