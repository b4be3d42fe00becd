#include "toolchain/pinned_gcc.h"

#include "base/dir.h"
#include "base/regex.h"
#include "os/process.h"
#include "toolchain/conda.h"
#include "toolchain/host.h"

#define SHARED_PART "libstdc++_shared.so"

/* A process must have these parts of libstdc++ only once: streams, locales, handlers and categories of errors. */
#define STATEFUL_MEMBERS                                                                                              \
	"globals_io.o ios_init.o ios.o locale.o locale_init.o cow-locale_init.o localename.o c++locale.o eh_alloc.o " \
	"eh_globals.o eh_terminate.o eh_term_handler.o eh_unex_handler.o new_handler.o guard.o system_error.o "       \
	"future.o cxx11-ios_failure.o"

/* Those parts have one stateless function that another part needs, namely std::rethrow_exception. */
#define TERMINATE_SOURCE                                                                                               \
	"namespace __cxxabiv1 { __attribute__((visibility(\"hidden\"))) void __terminate(void (*handler)()) noexcept " \
	"{ handler(); __builtin_abort(); } }\n"

/* From gcc 13 on, <iostream> names this function, and leaves it to the library to set up the streams. */
#define STREAMS_SOURCE                                                                                \
	"#include <ios>\n"                                                                            \
	"namespace std { __attribute__((visibility(\"hidden\"))) void ios_base_library_init() {} }\n" \
	"static std::ios_base::Init streams __attribute__((init_priority(101)));\n"

/* gcc 7 has these symbol versions. */
#define OLD_VERSIONS "(?:GLIBCXX_3\\.4(?:\\.(?:1?\\d|2[0-4]))?|CXXABI_1\\.3(?:\\.(?:\\d|1[01]))?|CXXABI_TM_1)"

static const char *cpu(const struct pins *pins)
{
	return strstr(pins->host.v[0], "aarch64") ? "aarch64" : "x86_64";
}

static const char *triplet(struct arena *a, const struct pins *pins)
{
	return arena_printf(a, "%s-conda-linux-gnu", cpu(pins));
}

static int drop_run_path(struct arena *a, const char *specs, struct error *err)
{
	char *text;
	const char *edited;

	if (file_read(a, specs, &text, NULL, err) < 0 ||
	    regex_replace(a, HOST_RUN_PATH_SPEC, "", text, &edited, err) < 0)
		return -1;
	return file_write_text(specs, edited, err);
}

/* Makes a library to link with. It has no code, and only the old symbols of the compiler's own libstdc++. */
static int imitate_old_runtime(struct arena *a, const struct pins *pins, const char *dir, const char *own,
			       struct error *err)
{
	const char *tools = arena_printf(a, "%s/bin/%s", dir, triplet(a, pins)), *table;
	struct process list = { .dir = own }, link = { .dir = own };
	struct buffer code = { 0 }, script = { 0 };
	struct strings versions = { 0 };

	STRINGS_ADD(a, &list.argv, arena_printf(a, "%s-readelf", tools), "--wide", "--dyn-syms", "libstdc++.so");
	if (process_output(a, list, &table, err) < 0)
		return -1;

	struct strings lines = strings_split(a, table, "\n");

	for (size_t i = 0; i < lines.n; i++) {
		enum { SIZE = 2, TYPE, NAME = 7, VERSION };
		struct strings row = strings_split(a, regex_find(a, ".*@@" OLD_VERSIONS "$", lines.v[i]), " @");

		if (row.n != VERSION + 1)
			continue;
		buffer_printf(a, &code, ".section %s\n.globl s%zu\n.type s%zu, STT_%s\n.size s%zu, %s\ns%zu: .zero 8\n",
			      text_equal(row.v[TYPE], "TLS")	? ".tbss"
			      : text_equal(row.v[TYPE], "FUNC") ? ".text"
								: ".data",
			      i, i, row.v[TYPE], i, row.v[SIZE], i);
		buffer_printf(a, &code, ".symver s%zu, %s@@%s, remove\n", i, row.v[NAME], row.v[VERSION]);
		strings_push(a, &versions, row.v[VERSION]);
	}
	strings_sort(&versions);
	for (size_t i = 0; i < versions.n; i++)
		buffer_printf(a, &script, "%s {};\n", versions.v[i]);
	strings_printf(a, &link.argv, "%s-gcc", tools);
	strings_push_words(
		a, &link.argv,
		"-shared -nostdlib old.s -Wl,--version-script=old.map,-soname=libstdc++.so.6 -o " SHARED_PART);
	if (file_write_text(path_join(a, own, "old.s"), buffer_text(&code), err) < 0 ||
	    file_write_text(path_join(a, own, "old.map"), buffer_text(&script), err) < 0)
		return -1;
	return process_run_quietly(a, link, err);
}

static int provide_old_runtime(struct arena *a, const struct pins *pins, const char *dir, const char *own,
			       struct error *err)
{
	const char *runtime;

	if (pins->host_runtime.n == 0)
		return imitate_old_runtime(a, pins, dir, own, err);
	if (conda_shared(a, &(struct conda_spec){ .packages = pins->host_runtime }, &runtime, err) < 0)
		return -1;
	return file_copy(path_join(a, runtime, "lib/libstdc++.so.6"), path_join(a, own, SHARED_PART), err);
}

/*
 * As in the manylinux images, a binary takes from the shared libstdc++ only what old systems have, and gets the rest
 * linked in. If it needs more of a stateful part, the symbol stays undefined, and the wheel fails its checks.
 */
static int link_old_runtime(struct arena *a, const struct pins *pins, const char *dir, const char *own,
			    struct error *err)
{
	const char *rest = path_join(a, own, "libstdc++_nonshared.a"),
		   *ar = arena_printf(a, "%s/bin/%s-ar", dir, triplet(a, pins));
	struct process steps[3] = { { .dir = own }, { .dir = own }, { .dir = own } };

	STRINGS_ADD(a, &steps[0].argv, ar, "dD", rest);
	strings_push_words(a, &steps[0].argv, STATEFUL_MEMBERS);
	STRINGS_ADD(a, &steps[1].argv, arena_printf(a, "%s/bin/%s-g++", dir, triplet(a, pins)), "-O2", "-fPIC", "-c",
		    "terminate.cc", "streams.cc");
	STRINGS_ADD(a, &steps[2].argv, ar, "rD", rest, "terminate.o", "streams.o");
	if (file_copy(path_join(a, own, "libstdc++.a"), rest, err) < 0 ||
	    file_write_text(path_join(a, own, "terminate.cc"), TERMINATE_SOURCE, err) < 0 ||
	    file_write_text(path_join(a, own, "streams.cc"), STREAMS_SOURCE, err) < 0 ||
	    provide_old_runtime(a, pins, dir, own, err) < 0)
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
	const char *versions = arena_printf(a, "%s/lib/gcc/%s", dir, triplet(a, pins));
	const char *multiarch = arena_printf(a, "/usr/include/%s-linux-gnu", cpu(pins));
	const char *own = path_join(a, versions, strchr(pins->host.v[0], '=') + 1);

	if (drop_run_path(a, path_join(a, own, "specs"), err) < 0 || link_old_runtime(a, pins, dir, own, err) < 0)
		return -1;
	/* Debian's pyconfig.h includes the real one by this name. */
	return file_symlink(multiarch, arena_printf(a, "%s/%s/sysroot%s", dir, triplet(a, pins), multiarch), err);
}

int pinned_gcc_provide(struct arena *a, const struct pins *pins, const char **cxx, const char **binutils,
		       struct error *err)
{
	const char *dir;

	if (conda_shared(a, &(struct conda_spec){ .packages = pins->host, .adapt = adapt_gcc, .context = pins }, &dir,
			 err) < 0)
		return -1;
	*cxx = arena_printf(a, "%s/bin/%s-g++", dir, triplet(a, pins));
	*binutils = arena_printf(a, "%s/%s/bin", dir, triplet(a, pins));
	return 0;
}
