#include "toolchain/host.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/regex.h"
#include "known/known.h"
#include "os/machine.h"
#include "os/process.h"
#include "toolchain/pinned_gcc.h"
#include "wheel/version.h"

enum { OLDEST_GCC = 9, NEWEST_GCC = 20 };

static struct process compiler(struct arena *a, const char *program, const char *flag)
{
	struct strings env = environ_scrubbed(a);

	environ_inherit(a, &env, "CPATH CPLUS_INCLUDE_PATH");
	return PROCESS(a, env, program, flag);
}

static const char *ask(struct arena *a, const char *program, const char *flag)
{
	const char *answer = process_answer(a, compiler(a, program, flag));

	return answer ? answer : "";
}

/* Gives the compiler that $CXX or $CC names, without any wrapper before it. */
static const char *named_by(struct arena *a, const char *variable)
{
	return regex_find(a, "^(?:\\S*ccache\\s+)?(.*)", environ_value(variable));
}

static const char *real_program(struct arena *a, const char *name)
{
	const char *path = name ? path_find_program(a, name) : NULL;

	return path ? path_real(a, path) : NULL;
}

bool host_is_named(struct arena *a)
{
	const char *name = named_by(a, "CXX"), *conda = environ_value("CONDA_PREFIX");

	return name && !(conda && strstr(path_base(name), "-conda") &&
			 file_exists(arena_printf(a, "%s/bin/%s", conda, path_base(name))));
}

const char *host_without_activation(struct arena *a, const char *flags)
{
	struct strings found = regex_find_all(a, "(?:\\A|\\s+)(?:-ccbin|--compiler-bindir)[= ]\\s*\\S+", flags);
	const char *own = real_program(a, named_by(a, "CXX")), *conda = environ_value("CONDA_PREFIX"), *rest;

	for (size_t i = 0; own && i < found.n; i++)
		if (text_equal(real_program(a, regex_find(a, "[^= ]+\\z", found.v[i])), own))
			flags = text_replace(a, flags, found.v[i], "");
	if (!conda)
		return flags;

	const char *pattern =
		arena_printf(a, "(?<!\\S)(?:-[IL]\\Q%s\\E/targets/\\S+|-Wl,-rpath,\\Q%s\\E/lib)(?!\\S)", conda, conda);

	return regex_replace(a, pattern, "", flags, &rest, ERROR_IGNORED) < 0 ? flags : rest;
}

const char *host_link_specs(struct arena *a, const struct host_compiler *host)
{
	const char *file = host->is_gcc ? ask(a, host->cxx, "-print-file-name=specs") : "";
	const char *command = *file == '/' ? regex_find(a, "^\\*link_command:(?:\\n.+)+", file_text(a, file)) : NULL,
		   *rest;

	return command && regex_replace(a, HOST_RUN_PATH_SPEC, "", command, &rest, ERROR_IGNORED) > 0
		       ? arena_printf(a, "%s\n\n", rest)
		       : NULL;
}

static bool probe(struct arena *a, const char *name, struct host_compiler *host)
{
	host->cxx = path_find_program(a, name);
	if (!host->cxx)
		return false;

	const char *sibling = text_replace(
		a, text_replace(a, text_replace(a, path_base(host->cxx), "clang++", "clang"), "g++", "gcc"), "c++",
		"cc");

	host->is_gcc = !strstr(ask(a, host->cxx, "--version"), "clang");
	host->version = ask(a, host->cxx, host->is_gcc ? "-dumpfullversion" : "-dumpversion");
	host->cc = path_find_program(a, named_by(a, "CC") && !host->binutils
						? named_by(a, "CC")
						: path_join(a, path_dir(a, host->cxx), sibling));
	if (!host->cc)
		host->cc = path_find_program(a, "cc");
	host->cc_is_gcc = host->cc && !strstr(ask(a, host->cc, "--version"), "clang");
	return *host->version && host->cc;
}

/* The bounds are major versions of gcc. */
struct gcc_range {
	long oldest, newest;
	const char *torch; /* This torch sets the lower bound. */
};

static bool fits(const struct host_compiler *host, const struct gcc_range *range)
{
	long major = strtol(host->version, NULL, 10);

	return !host->is_gcc || (major >= range->oldest && (!range->newest || major <= range->newest));
}

static int find_installed(struct arena *a, const struct gcc_range *range, struct host_compiler *host, struct error *err)
{
	const char *chosen = named_by(a, "CXX");

	if (chosen && !probe(a, chosen, host))
		return error_set(err, "CXX is '%s', which does not run as a C++ compiler; it must name one program",
				 chosen);

	bool found = chosen || probe(a, "g++", host) || probe(a, "c++", host);

	if (found && fits(host, range))
		return 0;

	const char *unfit = found ? host->version : NULL, *where = chosen ? ", and name it in CXX" : "";

	for (long major = range->newest ? range->newest : NEWEST_GCC;
	     !chosen && major >= OLDEST_GCC && major >= range->oldest; major--)
		if (probe(a, arena_printf(a, "g++-%ld", major), host))
			return 0;
	if (!unfit)
		return error_set(err, "there is no C++ compiler on PATH; install g++");
	if (strtol(unfit, NULL, 10) < range->oldest)
		return error_set(err, "gcc %s is too old for torch %s; install g++-%ld or a newer one%s", unfit,
				 range->torch, range->oldest, where);
	return error_set(err, "gcc %s is newer than this nvcc accepts; install g++-%ld or an older one%s", unfit,
			 range->newest, where);
}

static int choose(struct arena *a, const struct machine *machine, const struct toolchain_request *wanted,
		  const struct gcc_range *range, struct host_compiler *host, struct error *err)
{
	enum toolchain_use use = target_is_cross(wanted->target, machine) ? TOOLCHAIN_PINNED : wanted->use;
	const char *glibc = wanted->target->glibc, *cxx;

	if (use == TOOLCHAIN_SYSTEM || (use == TOOLCHAIN_AUTO && host_is_named(a)))
		return find_installed(a, range, host, err);
	if (use == TOOLCHAIN_AUTO && (!glibc || version_compare(machine->glibc, glibc) <= 0) &&
	    find_installed(a, range, host, err) == 0)
		return 0;
	if (pinned_gcc_provide(a, &wanted->pins, &cxx, &host->binutils, err) < 0)
		return error_wrap(err, "installing a gcc that fits failed; CXX can name one instead");
	if (!probe(a, cxx, host) || !fits(host, range))
		return error_set(err, "%s does not run, or nvcc does not accept it; name a compiler in CXX", cxx);
	return 0;
}

static struct strings parts_of(struct arena *a, const struct host_compiler *host)
{
	const char *const backends[] = { ask(a, host->cxx, "-print-prog-name=cc1plus"),
					 ask(a, host->cc, "-print-prog-name=cc1"),
					 ask(a, host->cxx, "-print-prog-name=as") };
	struct strings parts = { 0 };

	STRINGS_ADD(a, &parts, host->cxx, host->cc);
	for (size_t i = 0; i < COUNT_OF(backends); i++)
		STRINGS_ADD(a, &parts, path_find_program(a, backends[i]));
	return parts;
}

int host_find(struct arena *a, const struct machine *machine, const struct toolchain_request *wanted, long newest_gcc,
	      struct host_compiler *host, struct error *err)
{
	const char *torch = wanted->target->torch;
	struct gcc_range range = { torch ? known_torch(torch)->gcc : 0, newest_gcc, torch };

	*host = (struct host_compiler){ 0 };
	if (choose(a, machine, wanted, &range, host, err) < 0)
		return -1;
	host->parts = parts_of(a, host);
	host->linker = path_find_program(a, ask(a, host->cxx, "-print-prog-name=ld"));
	return 0;
}

bool host_has_header(struct arena *a, const struct host_compiler *host, const struct strings *include_dirs,
		     const char *header)
{
	struct process process = compiler(a, host->cxx, "-M");

	for (size_t i = 0; i < include_dirs->n; i++)
		STRINGS_ADD(a, &process.argv, "-I", include_dirs->v[i]);
	STRINGS_ADD(a, &process.argv, "-x", "c++", "-include", header, "/dev/null");
	return process_answer(a, process) != NULL;
}
