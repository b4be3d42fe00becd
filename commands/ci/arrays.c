#include "ci/arrays.h"

#include <sys/param.h>

#include "base/environ.h"
#include "base/regex.h"
#include "os/process.h"

/* This is Slurm's default for MaxArraySize. */
enum { MOST_TASKS = 1000 };
enum { MEBIBYTE = 1 << 20, SETUP_SECONDS = 20 * 60, SECONDS_PER_CELL = 5 * 60 };
/* A job needs this much without its compiles. The figures are generous, since Slurm kills a job that takes more. */
#define BASE_MEMORY 2000000000
#define TEST_MEMORY 8000000000

static const char *option_value(const struct strings *options, const char *prefix)
{
	const char *value = NULL;

	for (size_t i = 0; i < options->n; i++)
		value = text_after(options->v[i], prefix) ? text_after(options->v[i], prefix) : value;
	return value;
}

/* Reads "[DAYS-]HOURS:MINUTES:SECONDS" or the end of that. Gives 0 for "infinite". */
static double parse_time_limit(struct arena *a, const char *text)
{
	static const long units[] = { 1, 60, 3600, 86400 };
	struct strings parts = strings_split(a, text, "-:");
	double seconds = 0;
	long number;

	for (size_t i = 0; i < parts.n && i < COUNT_OF(units); i++)
		if (text_to_long(parts.v[parts.n - 1 - i], &number))
			seconds += (double)(number * units[i]);
	return seconds;
}

const char *arrays_clusters(struct arena *a, const struct strings *options)
{
	const char *named = regex_find(a, "(?s:.*)^(?:--clusters?[=\\n]|-M\\n?)(.+)", strings_join(a, options, "\n"));

	return named ? named : environ_value("SBATCH_CLUSTERS");
}

struct process arrays_slurm_tool(struct arena *a, const char *program, const char *clusters)
{
	struct strings env = environ_all(a), filters = { 0 };

	environ_inherit(a, &filters, "SQUEUE_* SINFO_* SCANCEL_*");
	for (size_t i = 0; i < filters.n; i++)
		environ_set(a, &env, text_before(a, filters.v[i], "="), NULL);
	return PROCESS(a, env, program, clusters ? arena_printf(a, "--clusters=%s", clusters) : NULL);
}

struct job_limits arrays_fit(struct arena *a, struct job_limits per_job, const struct strings *options)
{
	const char *named = option_value(options, "--partition="),
		   *partition = named ? named : environ_value("SBATCH_PARTITION");
	struct process process = arrays_slurm_tool(a, "sinfo", arrays_clusters(a, options));
	struct limits node = { 0 };
	double longest = 0;

	STRINGS_ADD(a, &process.argv, "--noheader", "--exact", "--format=%P %c %m %l", partition ? "--partition" : NULL,
		    partition);

	const char *output = process_answer(a, process);

	if (!output)
		return per_job;

	struct strings lines = strings_split(a, output, "\n");

	for (size_t i = 0; i < lines.n; i++) {
		struct strings fields = strings_split(a, lines.v[i], " ");
		long cores, memory;

		if (fields.n != 4 || (!partition && !text_ends(fields.v[0], "*")) ||
		    !text_to_long(fields.v[1], &cores) || !text_to_long(fields.v[2], &memory) || cores <= node.cores)
			continue;
		node = (struct limits){ cores, memory > 1 ? (uint64_t)memory * MEBIBYTE : 0 };
		longest = parse_time_limit(a, fields.v[3]);
	}
	if (node.cores && node.cores < per_job.compile.cores)
		per_job.compile.cores = node.cores;
	if (node.memory && node.memory < per_job.compile.memory)
		per_job.compile.memory = node.memory;
	if (node.memory && (!per_job.most_memory || node.memory < per_job.most_memory))
		per_job.most_memory = node.memory;
	per_job.omits_memory = node.cores && !node.memory;
	if (longest > 0 && longest < per_job.timeout)
		per_job.timeout = longest;
	return per_job;
}

struct needs {
	long cores;
	uint64_t memory;
	double seconds;
};

static struct needs needs_of(const struct ci_task *task, const struct job_limits *per_job, int retries)
{
	const struct group *group = task->group;

	if (!group || task->phase == PHASE_TEST)
		return (struct needs){ group ? 2 : 1, MIN(group ? TEST_MEMORY : BASE_MEMORY, per_job->compile.memory),
				       per_job->timeout };

	const struct cell *cell = group->cell;
	long parts = task->phase == PHASE_WARM ? group->shards : 1,
	     archs = cell->target.archs.n ? (long)cell->target.archs.n : 1;
	long useful = (group->forecast.files + parts - 1) / parts * archs;
	struct limits limits = { useful ? MIN(useful, per_job->compile.cores) : per_job->compile.cores, 0 };

	limits.memory = BASE_MEMORY + (uint64_t)limits.cores * (group->forecast.files ? group->forecast.memory
										      : cell->recipe->costs.job_memory);
	limits.memory = MIN(limits.memory, per_job->compile.memory);
	if (group->forecast.files == 0)
		return (struct needs){ limits.cores, limits.memory, per_job->timeout };
	limits.memory = MAX(limits.memory, MIN(BASE_MEMORY + group->forecast.memory, per_job->most_memory));

	/* After its shards a build has little left to compile, but it gets the time to make up for one of them. */
	double seconds = graph_seconds(group, limits) / (double)(group->shards ? group->shards : 1);

	seconds = 2 * MAX(seconds, group->forecast.longest) + SETUP_SECONDS + (double)group->n * SECONDS_PER_CELL;
	return (struct needs){ limits.cores, limits.memory, seconds * (double)(1 << retries) };
}

static void set_options(struct arena *a, const struct tasks *tasks, const struct job_limits *per_job, int retries,
			struct job_array *array)
{
	const struct strings *own = &tasks->v[array->from].options;
	struct job_limits most = arrays_fit(a, *per_job, own);
	struct needs all = { 0 };

	for (size_t i = array->from; i < array->to; i++) {
		struct needs each = needs_of(&tasks->v[i], &most, retries);

		all.cores = MAX(each.cores, all.cores);
		all.memory = MAX(each.memory, all.memory);
		all.seconds = MAX(each.seconds, all.seconds);
	}
	STRINGS_ADD(a, &array->options, arena_printf(a, "--array=0-%zu", array->to - array->from - 1),
		    arena_printf(a, "--cpus-per-task=%ld", MIN(all.cores, most.compile.cores)),
		    arena_printf(a, "--time=%ld", ((long)MIN(all.seconds, most.timeout) + 59) / 60));
	/* Slurm refuses two ways of asking for memory. */
	if (!most.omits_memory && !option_value(own, "--mem-per-"))
		strings_printf(a, &array->options, "--mem=%ldM", (long)(all.memory / MEBIBYTE));
	strings_extend(a, &array->options, own);
}

static bool share_array(struct arena *a, const struct ci_task *first, const struct ci_task *next)
{
	return first->phase == next->phase && first->group && first->group->wave == next->group->wave &&
	       text_equal(first->group->cell->recipe->id, next->group->cell->recipe->id) &&
	       text_equal(strings_join(a, &first->options, "\n"), strings_join(a, &next->options, "\n"));
}

static bool waits_for(const struct tasks *tasks, const struct job_array *array, const struct job_array *earlier)
{
	for (const struct ci_task *task = tasks->v + array->from; task < tasks->v + array->to; task++)
		for (size_t i = earlier->from; i < earlier->to; i++)
			if (strings_has(&task->needs, tasks->v[i].mark) || strings_has(&task->after, tasks->v[i].mark))
				return true;
	return false;
}

struct job_arrays arrays_make(struct arena *a, const struct tasks *tasks, const struct job_limits *per_job, int retries)
{
	struct job_arrays arrays = { 0 };

	for (size_t from = 0; from < tasks->n;) {
		struct job_array array = { .from = from, .to = from + 1 };

		while (array.to < tasks->n && array.to - from < MOST_TASKS &&
		       share_array(a, &tasks->v[from], &tasks->v[array.to]))
			array.to++;
		set_options(a, tasks, per_job, retries, &array);
		array.after = arena_alloc(a, (arrays.n + 1) * sizeof *array.after);
		for (size_t i = 0; i < arrays.n; i++)
			array.after[i] = waits_for(tasks, &array, &arrays.v[i]);
		*ARRAY_PUSH(a, arrays.v, arrays.n) = array;
		from = array.to;
	}
	return arrays;
}
