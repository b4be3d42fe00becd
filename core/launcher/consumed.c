#include "launcher/consumed.h"

#include <math.h>

#include "base/dir.h"
#include "base/environ.h"
#include "base/hash.h"
#include "base/regex.h"
#include "launcher/memo.h"
#include "os/accesses.h"
#include "os/task.h"

#define PASSES "passes"
#define LIST "asked"
/* What may lie between two characters of an assembler's directive: the end of one string, and the start of the next. */
#define JOINT "(?:\"\\s*(?:#.*\\s*)*\")*"
/* The assembler reads these files, and the compiler a precompiled header, so the text shows only their names. */
#define READS_MORE                                                                                           \
	"(?i)\\." JOINT "i" JOINT "n" JOINT "c" JOINT "(?:b" JOINT "i" JOINT "n|l" JOINT "u" JOINT "d" JOINT \
	"e(?:\\s|\\\\t)*\\\\?\")"
#define PRECOMPILED "#pragma GCC pch_preprocess"

struct reading {
	struct launch *l;
	const struct command *command;
	const char *dir; /* for all output */
	bool names_work; /* whether the text holds the work folder's path, and so is no other cell's */
};

/* In a session of its own. */
static int preprocess(void *argument)
{
	const struct reading *r = argument;
	struct arena *a = r->l->a;
	/* nvcc passes these to a shell, and the work folder's path may be awkward. */
	const char *dir = path_relative(a, r->l->call.dir, r->dir), *passes = path_join(a, dir, PASSES);
	const char *depfile = path_join(a, dir, "unused");
	struct process process = { .env = &r->l->env };

	environ_set(a, &r->l->env, "TMPDIR", dir);
	strings_extend(a, &process.argv, &r->command->reader);
	/* nvcc's -E shows one pass alone. To list dependencies, it preprocesses for each as it would to compile. */
	if (r->l->call.is_nvcc)
		STRINGS_ADD(a, &process.argv, "-M", "--keep", "--keep-dir", passes, "-o", depfile);
	else /* without a depfile, gcc refuses upstream's flags for one, such as -MT */
		STRINGS_ADD(a, &process.argv, "-E", "-MD", "-MF", depfile, "-o", path_join(a, passes, "only.i"));
	accesses_start_list();

	int rc = dir_create(passes, ERROR_IGNORED) < 0 ? -1 : process_run_quietly(a, process, ERROR_IGNORED);

	accesses_end_list(a, path_join(a, r->dir, LIST));
	return rc < 0;
}

/* The source itself, plugins, profiles, spec files, and the response files of nvcc's own steps. */
static const char *digest_named_files(struct arena *a, const struct command *command)
{
	struct hash *hash = hash_start(a);

	for (size_t i = 1; i < command->reader.n; i++) {
		struct strings pieces = strings_split(a, command->reader.v[i], "=,@ \"'");
		const char *digest;
		uint64_t size;

		for (size_t j = 0; j < pieces.n && !text_equal(command->reader.v[i - 1], "-ccbin"); j++)
			if (file_stamp(a, pieces.v[j], &size) && hash_file(a, pieces.v[j], &digest, ERROR_IGNORED) == 0)
				hash_add_text(hash, digest);
	}
	return hash_finish(a, hash);
}

/* By the line markers. */
static const char *first_foreign(const struct reading *r, const char *text)
{
	struct launch *l = r->l;
	const char *dir = command_path(l->a, &l->settings, l->call.dir, l->settings.torch_headers),
		   *start = strstr(text, arena_printf(l->a, " \"%s/", dir));

	return start ? text_before(l->a, strstr(start, dir) + strlen(dir) + 1, "\"") : NULL;
}

static struct consumed digest_passes(struct reading *r)
{
	struct arena *a = r->l->a;
	struct strings names = dir_names(a, path_join(a, r->dir, PASSES));
	struct consumed consumed = { 0 };
	struct hash *hash = hash_start(a);
	/* The host's pass and one for each arch. A toolkit that keeps fewer works in a way that is not known here. */
	bool is_all = names.n >= (r->command->cuda_sources ? 1 + (size_t)r->command->archs : 1);

	for (size_t i = 0; i < names.n; i++) {
		struct arena scratch = { 0 };
		const char *text = file_text(&scratch, arena_printf(&scratch, "%s/" PASSES "/%s", r->dir, names.v[i]));

		is_all = is_all && text && !strstr(text, PRECOMPILED) && !regex_find(&scratch, READS_MORE, text);
		if (text) {
			hash_add_text(hash, text);
			r->names_work = r->names_work || strstr(text, path_base(r->l->settings.work));
			if (r->command->has_stand_ins && !consumed.foreign)
				consumed.foreign = first_foreign(r, text);
		}
		arena_release(&scratch);
	}
	consumed.digest = is_all ? hash_finish(a, hash) : NULL;
	return consumed;
}

static struct consumed read_afresh(struct launch *l, const struct command *command, const struct memo *memo)
{
	struct reading r = { .l = l, .command = command };
	struct consumed consumed = { 0 };
	struct task task = { 0 };

	if (dir_create_unique(l->a, path_join(l->a, l->settings.work, "tmp/preprocessed"), &r.dir, ERROR_IGNORED) < 0)
		return consumed;
	if (task_start(&task, preprocess, &r, NULL, ERROR_IGNORED) == 0 && task_wait(&task, INFINITY) &&
	    task.exit_status == 0)
		consumed = digest_passes(&r);
	if (consumed.digest && !consumed.foreign && !r.names_work)
		memo_keep(l->a, memo, consumed.digest, path_join(l->a, r.dir, LIST));
	dir_remove(r.dir);
	return consumed;
}

struct consumed consumed_by(struct launch *l, const struct command *command, struct slot *compile)
{
	enum { TIMES_QUICKER = 100 }; /* so that the files are read in the order of their compiles */
	struct slot *slot = queue_enter(&l->queue, (struct slot){ .state = SLOT_LOOKING,
								  .share = compile->share,
								  .group = compile->group,
								  .is_brief = true,
								  .goes_first = compile->goes_first,
								  .most_threads = 1,
								  .seconds = compile->seconds / TIMES_QUICKER,
								  .memory = TURN_BRIEF_MEMORY });
	const char *named = digest_named_files(l->a, command);
	struct memo memo = memo_of(l->a, &l->settings, &l->call, command, &l->env, named);
	struct consumed consumed = { 0 };

	compile->is_reading = true;
	if (queue_wait_turn(&l->queue, slot) && !(consumed.digest = memo_recall(l->a, &memo)))
		consumed = read_afresh(l, command, &memo);
	compile->since = process_clock();
	compile->is_reading = false;
	queue_leave(&l->queue, slot);
	if (consumed.digest)
		consumed.digest = arena_printf(l->a, "%s%s", consumed.digest, named);
	return consumed;
}
