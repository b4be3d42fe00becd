#include "program/command.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/regex.h"
#include "program/gencode.h"

#define OUTPUT "-o --output-file"
#define MAKES_OBJECT "-c --compile -dc --device-c -dw --device-w"
#define MAKES_OTHER "-fatbin --fatbin -lib --lib"
/* nvcc takes just one arch for -cubin and -ptx, so those stay as they are. */
#define QUERIES "-E --preprocess -M -MM -S -fsyntax-only -cubin --cubin -ptx --ptx -dryrun --dryrun -###"
#define LTO_FLAGS "-dlto --dlink-time-opt"
#define DEPFILE "-MF --dependency-output"
#define MAKES_DEPFILE "-MD -MMD --generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile"
#define TEST_FOLDERS "(?:^|/)(?:CMakeScratch|CMakeTmp|CompilerId\\w+|meson-private)(?:/|$)"

struct rewriter {
	struct arena *a;
	const struct launcher_settings *settings;
	const struct call *call;
	struct command command;
};

static const char *extension(const char *path)
{
	const char *dot = strrchr(path_base(path), '.');

	return dot ? dot : "";
}

static void classify(struct rewriter *r)
{
	const struct argument *language = arguments_find(&r->call->arguments, "-x --x"),
			      *output = arguments_find(&r->call->arguments, OUTPUT);
	struct command *command = &r->command;
	size_t inputs = 0;

	for (size_t i = 0; i < r->call->arguments.n; i++) {
		const struct argument *argument = &r->call->arguments.v[i];

		if (argument->name)
			continue;
		/* nvcc refuses a name without an ending. CMake gives it one, to learn where the toolkit is. */
		inputs += !r->call->is_nvcc || language || *extension(argument->value);
		if (!text_among(extension(argument->value), ".cu .c .cc .cpp .cxx .c++ .C"))
			continue;
		command->source = argument->value;
		if (r->call->is_nvcc &&
		    (text_ends(argument->value, ".cu") || (language && text_equal(language->value, "cu"))))
			command->cuda_sources++;
		else
			command->host_sources++;
	}
	command->output = output ? output->value : NULL;
	command->is_compiler_test = regex_find(r->a, TEST_FOLDERS, r->call->dir);
	if (inputs == 0 || arguments_find(&r->call->arguments, QUERIES) || command->is_compiler_test)
		command->kind = COMMAND_QUERY;
	else if (arguments_find(&r->call->arguments, MAKES_OBJECT))
		command->kind = inputs == 1 && output && command->cuda_sources + command->host_sources == 1
					? COMMAND_OBJECT
					: COMMAND_COMPILE;
	else
		command->kind = arguments_find(&r->call->arguments, MAKES_OTHER) ? COMMAND_COMPILE : COMMAND_LINK;
}

/* Anything in the work folder, or behind one of its links, gets the same relative path in every cell. */
const char *command_path(struct arena *a, const struct launcher_settings *settings, const char *dir, const char *path)
{
	const struct strings *aliases = &settings->aliases;

	for (size_t i = 0; i + 1 < aliases->n && !path_below(path, settings->work); i += 2) {
		const char *rest = path_below(path, aliases->v[i]);

		if (rest)
			path = path_join(a, aliases->v[i + 1], rest);
	}
	return path_below(path, settings->work) && !strchr(path, ',') ? path_relative(a, dir, path) : path;
}

struct strings command_searching_first(struct arena *a, const struct strings *argv, const char *dir)
{
	struct strings out = strings_of(a, argv->v[0]);

	strings_printf(a, &out, "-I%s", dir);
	strings_extend(a, &out, &(struct strings){ argv->v + 1, argv->n - 1 });
	return out;
}

static const char *portable(const struct rewriter *r, const char *path)
{
	return command_path(r->a, r->settings, r->call->dir, path);
}

static bool is_dropped(const struct rewriter *r, const struct argument *argument)
{
	const struct launcher_settings *settings = r->settings;
	enum command_kind kind = r->command.kind;

	if (!settings->keep_debug && argument_is(argument, "-g -g1 -g2 -g3 -ggdb -ggdb3 --debug"))
		return true;
	if (kind == COMMAND_OBJECT && argument_is(argument, DEPFILE " " MAKES_DEPFILE " " OUTPUT))
		return true;
	if (r->command.has_stand_ins && argument_is(argument, "-std --std"))
		return true;
	if (!r->call->is_nvcc) /* Some Pythons put their own folder into the run path of every extension. */
		return settings->python_libdir &&
		       (text_equal(argument->name, arena_printf(r->a, "-Wl,-rpath,%s", settings->python_libdir)) ||
			text_equal(argument->name, arena_printf(r->a, "-Wl,-rpath=%s", settings->python_libdir)));
	if (r->command.codes.n &&
	    (argument_is(argument, GENCODE_FLAGS) || (kind != COMMAND_LINK && argument_is(argument, LTO_FLAGS))))
		return true;
	return argument_is(argument, "-ccbin --compiler-bindir -t --threads -lineinfo --generate-line-info") &&
	       !(settings->keep_lineinfo && strstr(argument->name, "line"));
}

static void copy_argument(struct rewriter *r, const struct argument *argument)
{
	struct strings *argv = &r->command.argv;
	bool is_object = r->command.kind == COMMAND_OBJECT;

	if (is_object && !argument->name)
		strings_push(r->a, argv, portable(r, argument->value));
	else if (is_object && argument_is(argument, "-I --include-path"))
		strings_printf(r->a, argv, "-I%s", portable(r, argument->value));
	else if (is_object && argument_is(argument, "-isystem --system-include"))
		STRINGS_ADD(r->a, argv, "-isystem", portable(r, argument->value));
	else if (is_object && argument_is(argument, "-include --pre-include"))
		STRINGS_ADD(r->a, argv, "-include", portable(r, argument->value));
	else if (is_object && argument_is(argument, "-iquote -idirafter -imacros"))
		STRINGS_ADD(r->a, argv, argument->name, portable(r, argument->value));
	else if (r->call->is_nvcc && argument_is(argument, "-L --library-path")) /* The device linker records these. */
		strings_printf(r->a, argv, "-L%s", portable(r, argument->value));
	else if (argument->value && argument_is(argument, "-std --std"))
		strings_printf(r->a, argv, "-std=%s", argument->value);
	else if (argument->value && argument_is(argument, "-Xcompiler --compiler-options"))
		STRINGS_ADD(r->a, argv, "-Xcompiler", argument->value); /* ccache misreads other spellings. */
	else
		strings_extend(r->a, argv, &argument->words);
}

static bool wants_lto(const struct arguments *arguments)
{
	for (size_t i = 0; i < arguments->n; i++)
		if (argument_is(&arguments->v[i], GENCODE_FLAGS) && strstr(arguments->v[i].value, "lto_"))
			return true;
	return arguments_find(arguments, LTO_FLAGS) != NULL;
}

static void choose_archs(struct rewriter *r)
{
	struct arena *a = r->a;
	struct archs asked =
		r->settings->allows_fewer_features ? (struct archs){ 0 } : gencode_asked(a, &r->call->arguments);
	struct archs wanted;

	if (archs_parse(a, r->settings->archs, &wanted, ERROR_IGNORED) < 0)
		return;

	struct gencode_choice choice = gencode_choose(a, &wanted, &asked);

	if (choice.unserved.n == 0) {
		r->command.codes = choice.chosen;
	} else if (r->command.cuda_sources) {
		r->command.meant_for = archs_format(a, &asked);
		r->command.unserved = archs_format(a, &choice.unserved);
	}
}

static void add_gencodes(struct rewriter *r)
{
	struct arena *a = r->a;
	bool lto = r->command.kind != COMMAND_LINK && wants_lto(&r->call->arguments);
	const struct strings none = { 0 };

	for (size_t i = 0; i < r->command.codes.n; i++) {
		struct arch arch = r->command.codes.v[i];

		strings_printf(a, &r->command.argv, "-gencode=arch=%s,code=%s",
			       arch_code_name(a, archs_ptx_for(a, &r->command.codes,
							       lto ? &none : &r->settings->shared_ptx, arch)),
			       text_replace(a, arch_code_name(a, arch), "sm_", lto ? "lto_" : "sm_"));
	}
}

/* Include paths from outside the source differ between machines and environments, and so they are left out. */
static const char *call_digest(const struct rewriter *r)
{
	const struct strings *argv = &r->command.argv;
	struct hash *hash = hash_start(r->a);

	for (size_t i = 1; i < argv->n; i++) {
		const char *dir = text_equal(argv->v[i], "-isystem") && i + 1 < argv->n ? argv->v[++i]
											: text_after(argv->v[i], "-I");
		const char *real = dir ? path_real(r->a, dir) : NULL;

		if (!dir || (real && path_below(real, r->settings->source)))
			hash_add_text(hash, argv->v[i]);
	}
	return hash_finish(r->a, hash);
}

static void add_nvcc_flags(struct rewriter *r)
{
	const struct launcher_settings *settings = r->settings;
	struct strings *argv = &r->command.argv;

	r->command.arguments_digest = call_digest(r);
	add_gencodes(r);
	if (settings->donor.header)
		STRINGS_ADD(r->a, argv, "-include", portable(r, settings->donor.header));
	if (!arguments_find(&r->call->arguments, "-compress-mode --compress-mode -no-compress --no-compress"))
		strings_extend(r->a, argv, &settings->nvcc_flags);
	if (settings->keep_lineinfo &&
	    !arguments_find(&r->call->arguments, "-lineinfo --generate-line-info -G --device-debug"))
		strings_push(r->a, argv, "-lineinfo");
	if (r->command.kind == COMMAND_OBJECT && settings->has_random_seed &&
	    !arguments_find(&r->call->arguments, "-frandom-seed --frandom-seed"))
		STRINGS_ADD(r->a, argv, "--objdir-as-tempdir",
			    arena_printf(r->a, "--frandom-seed=0x%.8s", call_digest(r)));
	/* nvcc hashes the source's absolute path into the names of anonymous namespaces. */
	if (r->command.kind == COMMAND_OBJECT && r->command.cuda_sources && settings->has_random_seed) {
		const char *flag = arena_printf(r->a, "--orig_src_path_name=/%.16s", call_digest(r));

		STRINGS_ADD(r->a, argv, "-Xcudafe", flag, "-Xcicc", flag);
	}
	STRINGS_ADD(r->a, argv, "-ccbin",
		    r->command.kind == COMMAND_OBJECT ? portable(r, settings->cxx) : settings->cxx);
}

static void add_host_flag(struct rewriter *r, const char *flag)
{
	if (r->call->is_nvcc)
		strings_push(r->a, &r->command.argv, "-Xcompiler");
	strings_push(r->a, &r->command.argv, flag);
}

/* The preprocessor takes no -c, -dc or -dw. But it does see whether the code is relocatable, which the last two say. */
static void make_preprocessor(struct rewriter *r, bool is_gcc)
{
	const struct strings *argv = &r->command.argv;
	struct strings *out = &r->command.preprocessor;

	for (size_t i = 0; i < argv->n; i++)
		if (text_among(argv->v[i], "-dc --device-c -dw --device-w") && r->call->is_nvcc)
			strings_printf(r->a, out, "-rdc=%s", text_ends(argv->v[i], "c") ? "true" : "false");
		else if (!text_among(argv->v[i], "-c --compile --objdir-as-tempdir -MP"))
			strings_push(r->a, out, argv->v[i]);
	/* With -g the text would name the current folder, and it would not say that a precompiled header is used. */
	if (is_gcc && r->call->is_nvcc)
		STRINGS_ADD(r->a, out, "-Xcompiler", "-fno-working-directory");
	else if (is_gcc)
		STRINGS_ADD(r->a, out, "-fno-working-directory", "-fpch-preprocess");
}

/*
 * ccache also checks the files in the depfile, so it must name them by the paths that were given: gcc would resolve the
 * links, and the cache would then look at another cell's headers.
 */
static void add_cache_flags(struct rewriter *r, bool is_gcc)
{
	const struct argument *depfile = arguments_find(&r->call->arguments, DEPFILE);
	const char *output = r->command.output, *usual = output;

	if (is_gcc)
		add_host_flag(r, "-fno-canonical-system-headers");
	if (is_gcc && path_below(r->settings->cxx, r->settings->work))
		add_host_flag(r, "-no-canonical-prefixes");
	make_preprocessor(r, is_gcc);
	if (arguments_find(&r->call->arguments, MAKES_DEPFILE))
		usual = arena_copy(r->a, output, strlen(output) - strlen(extension(output)));
	r->command.depfile = depfile ? depfile->value : arena_printf(r->a, "%s.d", usual);
	STRINGS_ADD(r->a, &r->command.argv, "-MD", "-MF", r->command.depfile, "-o", output);
}

/* The bridge goes before torch's libraries, which it needs. */
static void add_bridge(struct rewriter *r)
{
	struct strings argv = { 0 };
	const char *bridge = r->settings->bridge;

	for (size_t i = 0; i < r->command.argv.n; i++) {
		if (bridge && text_starts(r->command.argv.v[i], "-lc10")) {
			strings_push(r->a, &argv, bridge);
			bridge = NULL;
		}
		strings_push(r->a, &argv, r->command.argv.v[i]);
	}
	STRINGS_ADD(r->a, &argv, bridge);
	r->command.argv = argv;
}

/* A conda environment may have another torch and another CUDA than the cell, and its Python names its folder first. */
static void search_conda_last(struct rewriter *r)
{
	struct strings argv = { 0 }, last = { 0 };

	for (size_t i = 0; i < r->command.argv.n; i++) {
		const char *word = r->command.argv.v[i], *dir = text_after(word, "-L");
		bool is_condas = dir && *dir && !text_starts(r->command.argv.v[i - 1], "-X") &&
				 file_exists(path_join(r->a, dir, "../conda-meta"));

		strings_push(r->a, is_condas ? &last : &argv, word);
	}
	strings_extend(r->a, &argv, &last);
	r->command.argv = argv;
}

static long count_archs(struct arena *a, const struct strings *argv)
{
	struct strings names = { 0 };

	for (size_t i = 0; i < argv->n; i++)
		STRINGS_ADD(a, &names,
			    strstr(argv->v[i], "arch=compute_") ? regex_find(a, "arch=(compute_\\w+)", argv->v[i])
								: NULL);
	strings_sort(&names);
	return names.n ? (long)names.n : 1;
}

struct command command_rewrite(struct arena *a, const struct launcher_settings *settings, const struct call *call,
			       bool with_stand_ins)
{
	const struct arguments *arguments = &call->arguments;
	const char *compiler = call->compiler;
	struct rewriter r = { a, settings, call, .command.has_stand_ins = with_stand_ins };

	classify(&r);
	if (r.command.kind == COMMAND_QUERY)
		return r.command;
	if (call->is_nvcc && settings->archs)
		choose_archs(&r);
	/* A compiler names its own headers and libraries from the path that it was run by. */
	strings_push(a, &r.command.argv,
		     r.command.kind == COMMAND_OBJECT || call->is_nvcc ? portable(&r, compiler) : compiler);
	/* Only torch's own headers need C++20, and its older versions compile as C++17. */
	if (with_stand_ins)
		STRINGS_ADD(a, &r.command.argv, "-std=c++17",
			    arena_printf(a, "-I%s", portable(&r, settings->stand_ins)));
	for (size_t i = 0; i < arguments->n; i++)
		if (!is_dropped(&r, &arguments->v[i]))
			copy_argument(&r, &arguments->v[i]);
	if (call->is_nvcc)
		add_nvcc_flags(&r);
	r.command.archs = r.command.cuda_sources ? count_archs(a, &r.command.argv) : 1;
	if (r.command.source)
		r.command.native =
			regex_find(a, "(?:^|[, '\"])(-m(?:arch|cpu)=native)", strings_join(a, &r.command.argv, "\n"));
	if (r.command.kind == COMMAND_OBJECT)
		add_cache_flags(&r, call->is_nvcc || text_equal(compiler, settings->cxx)
					    ? settings->cxx_is_gcc
					    : text_equal(compiler, settings->cc) && settings->cc_is_gcc);
	if (r.command.kind == COMMAND_LINK && !arguments_find(arguments, "-dlink --device-link -r")) {
		if (!arguments_find(arguments, "-x --x")) /* After -x, the archive would be taken for a source. */
			add_bridge(&r);
		STRINGS_ADD(a, &r.command.argv, "-Xlinker", "--build-id=sha1");
		if (settings->link_specs &&
		    (call->is_nvcc || text_equal(compiler, settings->cxx) || settings->cc_is_gcc))
			add_host_flag(&r, arena_printf(a, "-specs=%s", portable(&r, settings->link_specs)));
		search_conda_last(&r);
	}
	return r.command;
}
