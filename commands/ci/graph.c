#include "ci/graph.h"

#include <sys/param.h>

#include "base/dir.h"
#include "base/hash.h"
#include "base/regex.h"
#include "ci/outputs.h"
#include "plan/report.h"
#include "run/sibling_wheels.h"
#include "spec/workload.h"

/* GitHub's own runners for a public repository have these. */
#define DEFAULT_CORES 4
#define DEFAULT_MEMORY 16000000000
#define MOST_SPARE_SECONDS (20 * 60)
/* Machines differ, so a job gets this much more time than it is predicted to take. */
#define MARGIN 1.5

struct job_limits graph_job_limits(const struct config *config, bool is_private)
{
	const struct ci_settings *ci = &config->ci;
	long share = is_private ? 2 : 1;

	return (struct job_limits){ .compile = { ci->cores ? ci->cores : DEFAULT_CORES / share,
						 ci->memory ? ci->memory : DEFAULT_MEMORY / (uint64_t)share },
				    .most_memory = ci->memory,
				    .timeout = ci->timeout > 0 ? ci->timeout : HOSTED_TIMEOUT };
}

double graph_deadline(const struct job_limits *per_job)
{
	return per_job->timeout - MIN(per_job->timeout / 4, MOST_SPARE_SECONDS);
}

double graph_seconds(const struct group *group, struct limits limits)
{
	const struct forecast *forecast = &group->forecast;

	return forecast_seconds(forecast, limits) +
	       (double)(group->n - 1) * forecast->host_seconds / (double)limits.cores;
}

static bool can_be_sharded(const struct cell *cell)
{
	return !cell_is_rehost(cell) && cell->target.archs.n;
}

static long count_shards(const struct group *group, const struct job_limits *per_job)
{
	const struct cell *cell = group->cell;
	long shards;

	if (!can_be_sharded(cell))
		return 0;
	if (!cell->shards || !text_to_long(cell->shards, &shards)) {
		double jobs = MARGIN * forecast_seconds(&group->forecast, per_job->compile) / graph_deadline(per_job);

		shards = jobs < MOST_JOBS ? (long)jobs + 1 : MOST_JOBS;
		shards = MIN(shards, group->forecast.files);
	}
	return shards > 1 ? shards : 0;
}

/* Gives the cell's id without what the cells of one job may differ in. */
static const char *name_of(struct arena *a, const struct cell *cell)
{
	const char *name = text_replace(a, cell->id, arena_printf(a, "/%s-", cell->wheel.abi), "/");

	if (cell->recipe->build.shares_kernels && target_is_linux(&cell->target) &&
	    regex_replace(a, "/torch[^-]*-", "/", name, &name, ERROR_IGNORED) < 0)
		return cell->id;
	return cell_is_rehost(cell) ? cell->id : name;
}

/* The key has all that the cells of one job must agree on. */
static const char *group_key(struct arena *a, const struct cell *cell)
{
	return arena_printf(a, "%s\1%s\1%d\1%s\1%s\1%s\1%s\1%s\1%s", name_of(a, cell),
			    archs_format(a, &cell->target.archs), cell->toolchain, cell->image ? cell->image : "",
			    cell->shards ? cell->shards : "", strings_join(a, &cell->runner, "\n"),
			    strings_join(a, &cell->gpu_runner, "\n"), strings_join(a, &cell->sbatch, "\n"),
			    strings_join(a, &cell->gpu_sbatch, "\n"));
}

/* `slugs` has an entry for each cell to build, by its id, which in the end names its group. */
static size_t wave_of(const struct cell *cell, const json_t *slugs)
{
	size_t wave = 0;

	for (size_t i = 0; i < cell->siblings.n; i++) {
		const struct cell *sibling = cell->siblings.v[i].cell;
		size_t own = wave_of(sibling, slugs) + (json_object_get(slugs, sibling->id) != NULL);

		wave = MAX(wave, own);
	}
	return wave;
}

/* Adds the ids of the cell's siblings, and of theirs. */
static void add_siblings(struct arena *a, const struct cell *cell, struct strings *ids)
{
	for (size_t i = 0; i < cell->siblings.n; i++) {
		strings_push(a, ids, cell->siblings.v[i].cell->id);
		add_siblings(a, cell->siblings.v[i].cell, ids);
	}
}

static void add_to_group(struct arena *a, struct graph *graph, json_t *positions, json_t *slugs,
			 const struct decision *decision)
{
	const struct cell *cell = decision->cell;
	size_t wave = wave_of(cell, slugs);
	const char *key = wave ? arena_printf(a, "%s\1%zu", group_key(a, cell), wave) : group_key(a, cell);
	size_t at = json_object_get(positions, key) ? (size_t)json_get_long(positions, key) : graph->n;

	if (at >= graph->n) {
		json_object_set_new(positions, key, json_integer((json_int_t)graph->n));
		*ARRAY_PUSH(a, graph->v, graph->n) = (struct group){
			.cell = cell,
			.wave = wave,
			.name = name_of(a, cell),
			.slug = arena_printf(a, "%s-%.8s", text_replace(a, name_of(a, cell), "/", "-"),
					     hash_text(a, key)),
			.forecast = workload_forecast(cell),
			.has_suites = cell->recipe->tests.is_given || cell->recipe->abi3,
		};
	}

	struct group *group = &graph->v[at];

	group->cells = arena_grow(a, group->cells, group->n, sizeof(const struct decision *));
	group->cells[group->n++] = decision;
	graph->waves = MAX(graph->waves, wave + 1);
	json_put_text(slugs, cell->id, group->slug);
}

static void make_groups(struct arena *a, struct graph *graph)
{
	json_t *positions = json_owned(a, json_object()), *slugs = json_owned(a, json_object());
	const struct plan *plan = &graph->plan;

	for (size_t i = 0; i < plan->n; i++)
		if (plan->v[i].build)
			json_put_text(slugs, plan->v[i].cell->id, NULL);
	for (size_t i = 0; i < plan->n; i++)
		if (plan->v[i].build)
			add_to_group(a, graph, positions, slugs, &plan->v[i]);
	for (struct group *group = graph->v; group && group < graph->v + graph->n; group++) {
		struct strings ids = { 0 };

		group->shards = count_shards(group, &graph->per_job);
		for (size_t i = 0; i < group->n; i++)
			add_siblings(a, group->cells[i]->cell, &ids);
		for (size_t i = 0; i < ids.n; i++)
			STRINGS_ADD(a, &group->needs, json_get_text(slugs, ids.v[i]));
		strings_sort(&group->needs);
	}
}

static void warn_of_memory(struct arena *a, struct graph *graph)
{
	uint64_t most = MAX(graph->per_job.compile.memory, graph->per_job.most_memory);

	for (const struct group *group = graph->v; group < graph->v + graph->n; group++) {
		const char *line = arena_printf(a,
						"one file of %s takes %s, and a job has %s at most; choose larger "
						"machines, and give their size as ci.memory",
						group->cell->recipe->id, text_bytes(a, group->forecast.memory),
						text_bytes(a, most));

		if (group->forecast.files && group->forecast.memory > most && !strings_has(&graph->warnings, line))
			strings_push(a, &graph->warnings, line);
	}
}

/* There is one reason for each cell in graph->left_out. */
static void warn_of_left_out(struct arena *a, struct graph *graph, struct strings reasons, struct strings yanked)
{
	for (size_t i = 0; i < reasons.n; i++) {
		size_t count = 0;

		for (size_t j = i; j < reasons.n; j++)
			count += reasons.v[j] == reasons.v[i];
		if (!strings_has(&(struct strings){ reasons.v, i }, reasons.v[i]))
			strings_printf(a, &graph->warnings,
				       "%zu cells for Windows get no job, since %s; the first is %s", count,
				       reasons.v[i], graph->left_out.v[i]);
	}
	if (yanked.n)
		strings_printf(a, &graph->warnings,
			       "%zu cells get no job, since their wheels are yanked and nothing has changed; mend the "
			       "recipe, or force a build. The first is %s",
			       yanked.n, yanked.v[0]);
	for (size_t i = 0; i < graph->warnings.n; i++)
		note("warning: %s", graph->warnings.v[i]);
}

/* Gives NULL if the cell gets a job. */
static const char *reason_to_leave_out(const struct graph *graph, const struct plan *plan, const struct cell *cell)
{
	if (target_is_linux(&cell->target))
		return NULL;
	if (!graph->per_job.has_windows)
		return "only a workflow from `cuwheel ci github` with Windows in its matrix has jobs for them";
	if (cell_is_rehost(cell))
		return "they are rehosted";
	if (cell->target.torch && target_uses_cuda(&cell->target) && !cell->torch_index)
		return "the default index has no CUDA torch for them, and torch_index names no other";
	for (size_t i = 0; i < cell->siblings.n * plan->n; i++)
		if (plan->v[i % plan->n].build &&
		    text_equal(plan->v[i % plan->n].cell->id, cell->siblings.v[i / plan->n].cell->id))
			return "they wait for a later run, when the wheels that they need are published";
	return NULL;
}

int graph_make(struct arena *a, struct plan_request request, struct job_limits per_job, struct graph *graph,
	       struct error *err)
{
	struct strings reasons = { 0 }, yanked = { 0 };
	struct plan plan;

	request.force = request.force || !request.store;
	request.finds_packs = true;
	if (plan_check_archs(a, request.cells, err) < 0 || plan_make(a, &request, &plan, err) < 0)
		return -1;
	*graph = (struct graph){ .plan = { .v = arena_alloc(a, plan.n * sizeof *plan.v), .store = plan.store },
				 .per_job = per_job,
				 .request = request };
	for (const struct decision *each = plan.v; each < plan.v + plan.n; each++) {
		const char *reason =
			each->build && !each->is_yanked ? reason_to_leave_out(graph, &plan, each->cell) : NULL;

		if (each->is_yanked || reason) {
			strings_push(a, reason ? &graph->left_out : &yanked, each->cell->id);
			STRINGS_ADD(a, &reasons, reason);
			continue;
		}
		/* Such a cell would build for hours, and then be refused for having no planned key. */
		if (!each->key)
			return error_set(err, "%s: %s", each->cell->id, each->reason);
		graph->plan.v[graph->plan.n++] = *each;
		graph->plan.builds += each->build;
	}
	make_groups(a, graph);
	warn_of_memory(a, graph);
	warn_of_left_out(a, graph, reasons, yanked);
	return 0;
}

struct strings graph_unpredicted(struct arena *a, const struct graph *graph)
{
	struct strings recipes = { 0 };

	for (const struct group *group = graph->v; group < graph->v + graph->n; group++) {
		const struct cell *cell = group->cell;

		if (can_be_sharded(cell) && group->forecast.files == 0 &&
		    (!cell->shards || text_equal(cell->shards, "auto")))
			strings_push(a, &recipes, cell->recipe->id);
	}
	strings_sort(&recipes);
	return recipes;
}

const char *graph_cells(struct arena *a, const struct group *group)
{
	struct strings ids = { 0 };

	for (size_t i = 0; i < group->n; i++)
		strings_push(a, &ids, outputs_pinned_id(a, group->cells[i]));
	return strings_join(a, &ids, ",");
}

static int fetch_needed(struct arena *a, const struct graph *graph, const char *dir, struct error *err)
{
	struct strings needed = { 0 };
	struct plan_request request = graph->request;
	struct cells cells = { 0 };
	struct plan found;

	for (size_t i = 0; i < graph->plan.n; i++)
		if (graph->plan.v[i].build)
			add_siblings(a, graph->plan.v[i].cell, &needed);
	strings_sort(&needed);
	for (size_t i = 0; i < graph->plan.n; i++)
		if (!graph->plan.v[i].build && strings_has_sorted(&needed, graph->plan.v[i].cell->id))
			*ARRAY_PUSH(a, cells.v, cells.n) = *graph->plan.v[i].cell;
	if (cells.n == 0)
		return 0;
	request.cells = &cells;
	request.fetches = true;
	request.finds_drops = request.finds_packs = false;
	if (plan_make(a, &request, &found, err) < 0)
		return -1;
	for (const struct decision *each = found.v; each < found.v + found.n; each++) {
		if (!each->path)
			return error_set(err, "%s: %s", each->cell->id, each->reason);
		if (file_copy(each->path, arena_printf(a, "%s/" SIBLINGS_FOLDER "/%s", dir, each->published), err) < 0)
			return -1;
	}
	return 0;
}

static int copy_packs(struct arena *a, const struct plan *plan, const char *dir, struct error *err)
{
	for (const struct decision *each = plan->v; each < plan->v + plan->n; each++) {
		for (size_t i = 0; i < each->cell->packs.n; i++) {
			const struct pack *pack = &each->cell->packs.v[i];
			const char *path = arena_printf(a, "%s/" PACKS_FOLDER "/%s", dir, pack_name(a, pack));

			if (!file_exists(path) && file_copy(pack_kept_path(a, pack), path, err) < 0)
				return -1;
		}
	}
	return 0;
}

int graph_write_plan(struct arena *a, const struct graph *graph, const char *path, struct error *err)
{
	json_t *document = json_owned(a, json_pack("{s:i}", "schema", JSON_SCHEMA));

	report_json(a, &graph->plan, document);
	if (fetch_needed(a, graph, path_dir(a, path), err) < 0 ||
	    (graph->request.fetches_packs && copy_packs(a, &graph->plan, path_dir(a, path), err) < 0))
		return -1;
	return json_to_file(a, path, document, err);
}
