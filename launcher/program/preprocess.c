#include "program/preprocess.h"

#include "base/dir.h"
#include "base/environ.h"
#include "base/hash.h"
#include "base/regex.h"
#include "os/process.h"
#include "program/account.h"
#include "program/earlier_text.h"
#include "program/lean.h"
#include "program/stand_ins.h"

#define PRECOMPILED "#pragma GCC pch_preprocess"

/* Gives the files with the text of each pass, in a new folder below `root`; none if preprocessing fails. */
static struct strings preprocess(struct launch *l, const struct strings *argv, const char *root, const char *name)
{
	struct arena *a = l->a;
	/* nvcc passes these to a shell, and the work folder's path may be awkward. */
	const char *dir = path_relative(a, l->call.dir, root), *folder = path_join(a, dir, name);
	const char *depfile = arena_printf(a, "%s.d", folder);
	struct strings env = { 0 }, passes = { 0 };
	struct process process = { .env = &env };

	strings_extend(a, &env, &l->env);
	environ_set(a, &env, "TMPDIR", dir);
	environ_set(a, &env, ACCOUNT_VARIABLE, NULL);
	strings_extend(a, &process.argv, argv);
	/* nvcc's -E shows one pass alone. To list dependencies, it preprocesses for each as it would to compile. */
	if (l->call.is_nvcc)
		STRINGS_ADD(a, &process.argv, "-M", "--keep", "--keep-dir", folder, "-o", depfile);
	else
		STRINGS_ADD(a, &process.argv, "-E", "-MD", "-MF", depfile, "-o", path_join(a, folder, "only.i"));
	if (dir_create(folder, ERROR_IGNORED) < 0 || process_run_quietly(a, process, ERROR_IGNORED) < 0 ||
	    !inputs_add_depfile(&l->inputs, depfile))
		return passes;
	passes = dir_names(a, folder);
	for (size_t i = 0; i < passes.n; i++)
		passes.v[i] = path_join(a, folder, passes.v[i]);
	return passes;
}

/* NVIDIA's installer has the toolkit's headers below this folder, and its Python packages have them at the top. */
#define TARGET_FOLDER "^(# \\d+ \"[./]*toolkit/bin/\\.\\./)(?:targets/[\\w-]+)?/"

/* Python and torch are reached through these links of the work folder. */
static bool reads_python_or_torch(const struct launch *l, const char *text)
{
	const char *const links[] = { "python", "site/torch", l->settings.torch_headers };

	for (size_t i = 0; i < COUNT_OF(links) && links[i]; i++) {
		if (strstr(text, arena_printf(l->a, " \"%s/", compile_call_spell(l, links[i]))))
			return true;
	}
	return false;
}

/* The named files are the source itself, plugins, profiles, spec files, and the response files of nvcc's own steps. */
static struct preprocessed digest_of(const struct launch *l, const struct command *command,
				     const struct strings *passes)
{
	struct arena *a = l->a;
	bool is_neutral = command->cuda_sources;
	struct strings named =
		inputs_named_by(a, &(struct strings){ command->preprocessor.v + 1, command->preprocessor.n - 1 });
	struct hash *hash = hash_start(a);
	/* The host and each arch have a pass. A toolkit that keeps fewer works in a way that is not known here. */
	bool is_all = passes->n >= (command->cuda_sources ? 1 + (size_t)command->archs : 1);

	for (size_t i = 0; is_all && i < passes->n; i++) {
		struct arena scratch = { 0 };
		const char *text = file_text(&scratch, passes->v[i]);

		is_all = text && !strstr(text, PRECOMPILED) && !regex_find(&scratch, ASSEMBLER_INCLUDE, text);
		is_neutral = is_neutral && is_all && !reads_python_or_torch(l, text);
		if (is_neutral && !l->settings.keep_lineinfo && !l->settings.keep_debug)
			is_all = regex_replace(&scratch, TARGET_FOLDER, "$1", text, &text, ERROR_IGNORED) >= 0;
		hash_add_text(hash, is_all ? text : "");
		arena_release(&scratch);
	}
	for (size_t i = 0; is_all && i < named.n; i++) {
		const char *digest;

		is_all = hash_file(a, named.v[i], &digest, ERROR_IGNORED) == 0;
		hash_add_text(hash, is_all ? digest : "");
	}
	return is_all ? (struct preprocessed){ .digest = hash_finish(a, hash), .is_neutral = is_neutral }
		      : (struct preprocessed){ 0 };
}

/* A macro that only torch's own headers bring may have changed a branch, so the file is preprocessed with those too. */
static const char *why_unshared(struct launch *l, const struct strings *passes, const char *root)
{
	const char *foreign = stand_ins_first_foreign(l, passes);

	if (foreign || passes->n == 0)
		return foreign ? arena_printf(l->a, "reads %s", foreign) : STAND_INS_FALL_SHORT;

	struct strings argv = stand_ins_real_preprocessor(l), real = preprocess(l, &argv, root, "real");
	const char *place = stand_ins_first_difference(l, passes, &real);

	return place ? arena_printf(l->a, "may mean something else with torch's own headers, at %s", place) : NULL;
}

/* A file that has fallen back is preprocessed this way too, so that its digest is the same in the next build. */
static struct preprocessed preprocess_lean(struct launch *l, const struct command *command, const char *root)
{
	struct strings argv = { 0 };

	strings_extend(l->a, &argv, &command->preprocessor);
	if (l->call.is_nvcc)
		strings_push(l->a, &argv, "-Xcompiler");
	strings_push(l->a, &argv, "-dI");

	struct strings real = preprocess(l, &argv, root, "real");
	struct preprocessed whole = digest_of(l, command, &real);
	struct lean_headers headers =
		whole.digest && command->may_be_lean ? lean_write(l, &real) : (struct lean_headers){ 0 };

	if (!headers.folder)
		return whole;

	struct command lean = lean_command(l, command, &headers);
	struct strings passes = preprocess(l, &lean.preprocessor, root, "passes");
	const char *place = lean_first_difference(l, &headers, &passes, &real),
		   *digest = digest_of(l, &lean, &passes).digest;

	if (!place && digest && !file_exists(lean_failure_path(l, digest)))
		return (struct preprocessed){ .digest = digest, .lean = lean };
	whole.not_lean = place ? arena_printf(l->a, "may mean something else with lean headers, at %s", place)
			       : LEAN_FALLS_SHORT;
	return whole;
}

static struct preprocessed preprocess_as_it_is(struct launch *l, const struct command *command, const char *root)
{
	struct strings passes = preprocess(l, &command->preprocessor, root, "passes");
	struct preprocessed result = digest_of(l, command, &passes);

	result.unshared = command->has_stand_ins ? why_unshared(l, &passes, root) : NULL;
	return result;
}

struct strings preprocess_list(struct launch *l, const struct command *command)
{
	struct slot *slot = queue_enter(&l->queue, (struct slot){ .state = SLOT_LOOKING,
								  .share = l->settings.share,
								  .is_brief = true,
								  .most_threads = 1,
								  .memory = BRIEF_STEP_MEMORY });
	const char *prefix = path_join(l->a, l->settings.work, "tmp/preprocessed"), *root;
	size_t before = l->inputs.paths.n;
	bool is_listed = false;

	if (queue_wait_turn(&l->queue, slot) && dir_create_unique(l->a, prefix, &root, ERROR_IGNORED) == 0) {
		struct strings passes = preprocess(l, &command->preprocessor, root, "passes");

		is_listed = digest_of(l, command, &passes).digest;
		dir_remove(root);
	}
	queue_leave(&l->queue, slot);
	return is_listed ? (struct strings){ l->inputs.paths.v + before, l->inputs.paths.n - before }
			 : (struct strings){ 0 };
}

static struct preprocessed preprocess_in_turn(struct launch *l, const struct command *command, struct slot *compile)
{
	enum { TIMES_QUICKER = 100 }; /* A fixed share has the files read in the order of their compiles. */
	struct slot *slot = queue_enter(&l->queue, (struct slot){ .state = SLOT_LOOKING,
								  .share = compile->share,
								  .group = compile->group,
								  .is_brief = true,
								  .goes_first = compile->goes_first,
								  .most_threads = 1,
								  .seconds = compile->seconds / TIMES_QUICKER,
								  .memory = BRIEF_STEP_MEMORY });
	const char *prefix = path_join(l->a, l->settings.work, "tmp/preprocessed"), *root;
	struct preprocessed result = { .unshared = command->has_stand_ins ? "could not be preprocessed" : NULL };

	if (queue_wait_turn(&l->queue, slot) && dir_create_unique(l->a, prefix, &root, ERROR_IGNORED) == 0) {
		result = l->settings.lean_failures && !command->has_stand_ins ? preprocess_lean(l, command, root)
									      : preprocess_as_it_is(l, command, root);
		dir_remove(root);
	}
	compile->since = process_clock();
	compile->is_reading = false;
	queue_leave(&l->queue, slot);
	return result;
}

struct preprocessed preprocess_call(struct launch *l, const struct command *command, struct slot *compile)
{
	struct arena held = { 0 };
	struct earlier_text text;
	struct preprocessed result;

	compile->is_reading = true;
	if (!earlier_text_find(l, command, &held, &text, &result)) {
		result = preprocess_in_turn(l, command, compile);
		earlier_text_keep(l, command, &text, &result);
	}
	arena_release(&held);
	compile->since = process_clock();
	compile->is_reading = false;
	return result;
}
