/* The log of a failed build gives a cause, and the cause gives advice. tests/test_failures.py shows the wiring. */
#include "base/dir.h"
#include "stages/advice.h"
#include "stages/diagnose.h"

#include "unit.h"

/* Each log ends as that of a build whose script has run a command that failed. */
#define TRACEBACK "Traceback (most recent call last):\n  File \"steps.py\", line 1, in <module>\n"
#define CALLED(command)                                                              \
	TRACEBACK "  File \"/usr/lib/python3.11/subprocess.py\", line 571, in run\n" \
		  "    raise CalledProcessError(retcode, process.args,\n"            \
		  "subprocess.CalledProcessError: Command '" command "' returned non-zero exit status 1.\n"
#define COMPILED(said) said "\n" CALLED("make")
#define LINKED(said) COMPILED(said "\ncollect2: error: ld returned 1 exit status")
#define RAISED(line) TRACEBACK line "\n"
#define NO_HEADER(name) COMPILED("a.c:1:10: fatal error: " name ": No such file or directory\ncompilation terminated.")
#define SUBMODULES "[submodule \"x\"]\npath = third/cutlass\nurl = ../x\n"

/* Makes a tree of its own with these files. Only .gitmodules has a text. */
static struct build_spec spec_with(const char *files)
{
	static int count;
	struct strings names = strings_split(a, files, " ");
	const char *tree = arena_printf(a, "tree-%d", count++);

	assert_int_equal(dir_create(tree, ERROR_IGNORED), 0);
	for (size_t i = 0; i < names.n; i++) {
		const char *text = text_equal(names.v[i], ".gitmodules") ? SUBMODULES : "";

		assert_int_equal(file_write_text(path_join(a, tree, names.v[i]), text, ERROR_IGNORED), 0);
	}
	return (struct build_spec){ .tree = path_real(a, tree), .compile.subdir = "" };
}

/* `words` are separated by '|'. NULL asks for no text at all. */
static void assert_words(const char *text, const char *words, const char *row)
{
	struct strings wanted = strings_split(a, words, "|");

	if (!text != !words)
		fail_msg("'%s' gives: %s", row, text ? text : "nothing");
	for (size_t i = 0; text && i < wanted.n; i++)
		if (!strstr(text, wanted.v[i]))
			fail_msg("'%s' is not in: %s", wanted.v[i], text);
}

TEST(the_cause_and_what_to_try)
{
	static const struct {
		const char *log, *cause, *advice;
		const char *files, *failed, *omitted, *torch;
	} cases[] = {
		{ .log = RAISED("Exception: no CPU version"),
		  "File \"steps.py\", line 1|Exception: no CPU version",
		  "build.env" },
		{ .log = RAISED("ModuleNotFoundError: No module named 'absent'"),
		  "No module named 'absent'",
		  "build.requires|build: {requires: [absent]}" },
		{ .log = RAISED("ModuleNotFoundError: No module named 'absent.inner'"), "absent.inner", "[absent]" },
		{ .log = RAISED("ModuleNotFoundError: No module named 'pkg_resources'"),
		  "pkg_resources",
		  "setuptools<81" },
		{ .log = RAISED("urllib.error.URLError: <urlopen error timed out>"),
		  "URLError",
		  "downloads something" },
		{ .log = RAISED("RuntimeError: No CUDA GPUs are available"), "No CUDA GPUs", "build.show_gpus: false" },
		{ .log = "Set HOME_OF_X first\n", "Set HOME_OF_X first", NULL },
		{ .log = "fatal: not a git repository\n" CALLED("['git', 'describe']"),
		  "'describe'",
		  "has no .git|--git URL" },
		{ .log = CALLED("['git', 'describe']"), "'describe'", "build script stopped", .files = ".git" },
		{ .log = COMPILED("cc1: fatal error: absent.c: No such file or directory"),
		  "absent.c: No such file",
		  "its release lacks it" },
		{ .log = "error: package directory 'absent' does not exist\n", "'absent'", "its release lacks it" },
		{ .log = NO_HEADER("cute.h"),
		  "cute.h: No such file",
		  "third/cutlass|source.submodules",
		  .files = "a.c .gitmodules" },
		{ .log = NO_HEADER("big.h"),
		  "big.h",
		  "left out inc/big.h: it is",
		  .omitted = "inc/big.h: it is a link" },
		{ .log = NO_HEADER("big.h"), "big.h", "its release lacks it", .omitted = "b:c.h: it is a link" },
		{ .log = NO_HEADER("THC/THC.h"),
		  "THC.h",
		  "with torch 2.13.0|an older --torch|file: \"a.c\"",
		  .files = "a.c",
		  .torch = "2.13.0" },
		{ .log = LINKED("/usr/bin/ld: cannot find -labsent: No such file or directory"),
		  "cannot find -labsent",
		  "LIBRARY_PATH" },
		{ .log = LINKED("/usr/bin/ld: cannot find -lcuabsent_static: No such file or directory"),
		  "-lcuabsent_static",
		  "a whole toolkit" },
		{ .log = LINKED("/usr/bin/ld: cannot find -lcuda: No such file or directory"),
		  "-lcuda",
		  "smoke.driver_stub" },
		{ .log = LINKED("/tmp/cc.o: in function `f':\nlarge.c:(.text+0x19): relocation truncated to fit: "
				"R_X86_64_PC32 against `.bss'"),
		  "relocation truncated",
		  "2 GiB" },
		{ .log = COMPILED("wrong.c:1:9: error: ‘y’ undeclared here (not in a function)\n    1 | int x = y;"),
		  "wrong.c:1:|int x = y",
		  "own code does not compile|edits:\n    - {file: \"wrong.c\", find: \"y\"",
		  .files = "wrong.c" },
		{ .log = COMPILED("wrong.c:1:9: error: ‘y’ was not declared in this scope"),
		  "wrong.c:1:",
		  "find: \"y\"",
		  .files = "wrong.c" },
		{ .log = COMPILED("k.cu(3): error: identifier \"y\" is undefined"),
		  "k.cu(3)",
		  "file: \"k.cu\", find: \"y\"",
		  .files = "k.cu" },
		/* An error in another's header is not laid to the package. It names the file that failed, if any. */
		{ .log = COMPILED("/inc/b.h:1:2: error: expected ';'"),
		  "b.h:1:",
		  "inside a header of the system|while a.c is compiled",
		  .failed = "a.c" },
		{ .log = COMPILED("/inc/b.h:1:2: error: expected ';'"), "b.h:1:", NULL },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct build_spec spec = spec_with(cases[i].files);
		struct build_failure failure = { diagnose_log(a, cases[i].log), strings_of(a, cases[i].failed),
						 strings_of(a, cases[i].omitted) };

		spec.target.torch = cases[i].torch;
		assert_words(failure.cause, cases[i].cause, cases[i].log);
		assert_words(advice_for_build(a, &spec, &failure), cases[i].advice, cases[i].log);
	}
}

TEST(which_line_of_a_log_is_the_cause)
{
	static const char *const cases[][2] = {
		{ "a.c:1:2: error: first\nb.c:1:2: error: second\n", "a.c:1:2: error: first" },
		{ "a.c:1:2: error: old\n== compile\nb.c:1:2: error: new\n", "b.c:1:2: error: new" },
		{ "a.c:1:2: error: theirs\ncuwheel: error: ours\n", "cuwheel: error: ours" },
		{ "g++ -Werror -c error.cpp\n../../a.c:1:2: error: real\n", "a.c:1:2: error: real" },
		{ COMPILED("nvcc fatal   : Unsupported gpu architecture"),
		  "nvcc fatal   : Unsupported gpu architecture" },
		{ COMPILED("Killed"), "Killed" },
		{ COMPILED("CMake Error at x:1 (message):\n  no torch"), "CMake Error at x:1 (message):\n  no torch" },
		{ "ValueError: first\nOSError: last\nbye\n", "OSError: last" },
		{ "\n== compile\n+ python backend.py\n", NULL },
		{ NULL, NULL },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_row(text_equal(diagnose_log(a, cases[i][0]), cases[i][1]), cases[i][0] ? cases[i][0] : "no log");
}

TEST(a_build_without_kernels)
{
	struct build_spec with = spec_with("a.c kernel.cu"), without = spec_with("a.c");

	assert_words(advice_for_no_kernels(a, &with), "the source has kernel.cu, |FORCE_CUDA|show_gpus is false",
		     "hidden GPUs");
	with.compile.options.shows_gpus = true;
	assert_null(strstr(advice_for_no_kernels(a, &with), "show_gpus"));
	assert_words(advice_for_no_kernels(a, &without), "the source has no .cu file", "no kernel");
}

TEST(a_smoke_test_that_fails)
{
	assert_words(advice_for_smoke(a, SMOKE_NO_CAUSE, "No module named 'einops'"), "{add: [einops]}", "a module");
	assert_words(advice_for_smoke(a, SMOKE_NO_CAUSE, "No module named 'pkg_resources'"), "setuptools<81",
		     "pkg_resources");
	assert_words(advice_for_smoke(a, SMOKE_LACKS_DRIVER, "ImportError"), "smoke.driver_stub", "the driver");
	assert_null(advice_for_smoke(a, SMOKE_NO_CAUSE, "AssertionError"));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_cause_and_what_to_try),
					    cmocka_unit_test(which_line_of_a_log_is_the_cause),
					    cmocka_unit_test(a_build_without_kernels),
					    cmocka_unit_test(a_smoke_test_that_fails) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
