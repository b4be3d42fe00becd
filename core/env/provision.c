#include "env/provision.h"

#include "base/dir.h"
#include "base/regex.h"
#include "env/conda.h"
#include "env/packages.h"
#include "os/machine.h"

/* The parts of libstdc++ that a process must have only once: streams, locales, handlers, categories of errors. */
#define STATEFUL_MEMBERS                                                                                              \
	"globals_io.o ios_init.o ios.o locale.o locale_init.o cow-locale_init.o localename.o c++locale.o eh_alloc.o " \
	"eh_globals.o eh_terminate.o eh_term_handler.o eh_unex_handler.o new_handler.o guard.o system_error.o "       \
	"future.o cxx11-ios_failure.o"

/* The one stateless function of those that another part needs: std::rethrow_exception does. */
#define TERMINATE_SOURCE                                                                                               \
	"namespace __cxxabiv1 { __attribute__((visibility(\"hidden\"))) void __terminate(void (*handler)()) noexcept " \
	"{ handler(); __builtin_abort(); } }\n"

static const char *cpu(struct arena *a)
{
	return text_after(machine_here(a).platform, "linux_");
}

/* Wheels can't hold links, so the packages lack the names that a linker looks for. */
static int add_linker_names(struct arena *a, const char *home, struct error *err)
{
	const char *lib = path_join(a, home, "lib"), *lib64 = path_join(a, home, "lib64");
	struct strings files = dir_names(a, lib);

	if (file_exists(lib64))
		return 0;
	for (size_t i = 0; i < files.n; i++) {
		const char *plain = regex_find(a, "^(lib.*\\.so)\\.\\d", files.v[i]);

		if (plain && !file_exists(path_join(a, lib, plain)) &&
		    file_symlink(files.v[i], path_join(a, lib, plain), err) < 0)
			return -1;
	}
	return file_symlink("lib", lib64, err);
}

/* conda keeps the toolkit's headers and libraries below targets/ alone. */
static int link_target(struct arena *a, const char *dir, const void *context, struct error *err)
{
	const char *target = arena_printf(a, "targets/%s-linux", text_equal(cpu(a), "aarch64") ? "sbsa" : cpu(a));

	(void)context;
	dir_remove(path_join(a, dir, "include"));
	if (file_symlink(path_join(a, target, "include"), path_join(a, dir, "include"), err) < 0)
		return -1;
	return file_symlink(path_join(a, target, "lib"), path_join(a, dir, "lib64"), err);
}

int provision_cuda(struct arena *a, const struct pins *pins, const char **home, struct error *err)
{
	struct python_env venv;

	if (pins->cuda_is_from_conda)
		return conda_shared(a, &(struct conda_spec){ pins->cuda, link_target, NULL }, home, err);
	if (packages_for_tools(a, strings_join(a, &pins->cuda, " "), &venv, err) < 0)
		return -1;
	*home = arena_printf(a, "%s/nvidia/cu%s", venv.site, regex_find(a, "==(\\d+)", pins->cuda.v[0]));
	/* nvlink looks there for the library that optimises at link time. */
	if (!file_exists(path_join(a, *home, "nvvm/lib64")) &&
	    file_symlink("../lib", path_join(a, *home, "nvvm/lib64"), err) < 0)
		return -1;
	return add_linker_names(a, *home, err);
}

static const char *triplet(struct arena *a)
{
	return arena_printf(a, "%s-conda-linux-gnu", cpu(a));
}

/* conda's gcc would write its own folder into the run path of every binary. */
static int drop_run_path(struct arena *a, const char *specs, struct error *err)
{
	char *text;
	const char *edited;

	if (file_read(a, specs, &text, NULL, err) < 0 ||
	    regex_replace(a, "%\\{!static:-rpath .*\\}", "", text, &edited, err) < 0)
		return -1;
	return file_write_text(specs, edited, err);
}

/*
 * As in the manylinux images, a binary takes from the shared libstdc++ only what old systems have, and gets the rest
 * linked in. If it needs more of a stateful part, the symbol stays undefined, and the wheel fails its checks.
 */
static int link_old_runtime(struct arena *a, const char *dir, const char *own, const char *runtime, struct error *err)
{
	const char *rest = path_join(a, own, "libstdc++_nonshared.a"),
		   *ar = arena_printf(a, "%s/bin/%s-ar", dir, triplet(a));
	struct process steps[3] = { { .dir = own }, { .dir = own }, { .dir = own } };

	STRINGS_ADD(a, &steps[0].argv, ar, "dD", rest);
	strings_push_words(a, &steps[0].argv, STATEFUL_MEMBERS);
	STRINGS_ADD(a, &steps[1].argv, arena_printf(a, "%s/bin/%s-g++", dir, triplet(a)), "-O2", "-fPIC", "-c",
		    "terminate.cc");
	STRINGS_ADD(a, &steps[2].argv, ar, "rD", rest, "terminate.o");
	if (file_copy(path_join(a, own, "libstdc++.a"), rest, err) < 0 ||
	    file_write_text(path_join(a, own, "terminate.cc"), TERMINATE_SOURCE, err) < 0 ||
	    file_copy(path_join(a, runtime, "lib/libstdc++.so.6"), path_join(a, own, "libstdc++_shared.so"), err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(steps); i++)
		if (process_run_quietly(a, steps[i], err) < 0)
			return -1;
	dir_remove(path_join(a, own, "libstdc++.so"));
	return file_write_text(path_join(a, own, "libstdc++.so"), "INPUT(-lstdc++_shared -lstdc++_nonshared)\n", err);
}

static int adapt_gcc(struct arena *a, const char *dir, const void *context, struct error *err)
{
	const struct pins *pins = context;
	const char *versions = arena_printf(a, "%s/lib/gcc/%s", dir, triplet(a)), *runtime;
	const char *multiarch = arena_printf(a, "/usr/include/%s-linux-gnu", cpu(a));
	const char *own = path_join(a, versions, strchr(pins->host.v[0], '=') + 1);

	if (conda_shared(a, &(struct conda_spec){ .packages = pins->host_runtime }, &runtime, err) < 0 ||
	    drop_run_path(a, path_join(a, own, "specs"), err) < 0 || link_old_runtime(a, dir, own, runtime, err) < 0)
		return -1;
	/* Debian's pyconfig.h includes the real one by this name. */
	return file_symlink(multiarch, arena_printf(a, "%s/%s/sysroot%s", dir, triplet(a), multiarch), err);
}

int provision_host(struct arena *a, const struct pins *pins, const char **cxx, const char **binutils, struct error *err)
{
	const char *dir;

	if (conda_shared(a, &(struct conda_spec){ pins->host, adapt_gcc, pins }, &dir, err) < 0)
		return -1;
	*cxx = arena_printf(a, "%s/bin/%s-g++", dir, triplet(a));
	*binutils = arena_printf(a, "%s/%s/bin", dir, triplet(a));
	return 0;
}

int provision_python(struct arena *a, const char *minor, const char **program, struct error *err)
{
	const char *package = arena_printf(a, "python%s=%s", text_ends(minor, "t") ? "-freethreading" : "",
					   text_before(a, minor, "t")),
		   *dir;

	if (conda_shared(a, &(struct conda_spec){ .packages = strings_of(a, package) }, &dir, err) < 0)
		return -1;
	*program = path_join(a, dir, "bin/python");
	return 0;
}
