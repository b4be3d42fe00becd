#include "plan/report.h"

#include "base/markup.h"
#include "recipe/rules.h"

static void put_axes(json_t *entry, const struct cell *cell)
{
	json_put_text(entry, "package", cell->recipe->id);
	json_put_text(entry, "python", cell->python);
	json_put_text(entry, "torch", cell->torch);
	json_put_text(entry, "cuda", cell->cuda);
	json_put_text(entry, "platform", cell->platform);
}

json_t *report_runner(struct arena *a, const struct cell *cell)
{
	static const char *const hosted[][2] = {
		{ "linux_x86_64", "ubuntu-24.04" },
		{ "linux_aarch64", "ubuntu-24.04-arm" },
		{ "win_amd64", "windows-2022" },
		{ "win_arm64", "windows-11-arm" },
	};
	struct strings labels = node_strings(a, cell->runner);

	for (size_t i = 0; labels.n == 0 && i < COUNT_OF(hosted); i++)
		if (text_equal(cell->platform, hosted[i][0]))
			strings_push(a, &labels, hosted[i][1]);
	return json_of_strings(&labels);
}

void report_json(struct arena *a, const struct plan *plan, json_t *document)
{
	json_t *cells = json_put_array(document, "cells");

	json_put_text(document, "store", plan->store);
	for (const struct decision *each = plan->v; each < plan->v + plan->n; each++) {
		json_t *entry = json_push_object(cells);

		put_axes(entry, each->cell);
		json_put_text(entry, "id", each->cell->id);
		json_put_text(entry, "archs", archs_format(a, &each->cell->archs));
		json_put_text(entry, "wheel", wheel_name_format(a, &each->cell->wheel));
		json_put_text(entry, "source", each->source_id);
		json_put_text(entry, "key", each->key);
		json_put_text(entry, "action", each->build ? "build" : "skip");
		json_put_text(entry, "reason", each->reason);
		json_put_text(entry, "published", each->published);
		json_put_text(entry, "replaces", each->replaces);
		json_object_set_new(entry, "seconds",
				    each->memory ? json_integer((json_int_t)(each->seconds + 0.5)) : json_null());
		json_object_set_new(entry, "memory",
				    each->memory ? json_integer((json_int_t)each->memory) : json_null());
	}
}

const char *report_markdown(struct arena *a, const struct plan *plan, size_t most)
{
	struct buffer out = { 0 };

	buffer_printf(a, &out,
		      "### Wheels: %zu to build, %zu up to date\n\nCompared with %s.\n\n| Cell | Action | Reason "
		      "|\n|---|---|---|\n",
		      plan->builds, plan->n - plan->builds, markup_markdown(a, plan->store));
	for (int builds = 1; builds >= 0; builds--)
		for (const struct decision *each = plan->v; each < plan->v + plan->n; each++)
			if (each->build == builds)
				buffer_printf(a, &out, "| %s | %s | %s |\n", markup_markdown(a, each->cell->id),
					      builds ? "**build**" : "skip", markup_markdown(a, each->reason));
	return markup_shorten(a, buffer_text(&out), most,
			      "\nThe rest does not fit here; `cuwheel plan` lists all cells.\n");
}

/* The cells to build on one platform, or on all for NULL, in groups that can share a job. */
static json_t *by_machine(struct arena *a, const struct plan *plan, const char *platform)
{
	json_t *groups = json_owned(a, json_object());

	for (size_t i = 0; i < plan->n; i++) {
		const struct cell *cell = plan->v[i].cell;

		if (!plan->v[i].build || (platform && !text_equal(cell->platform, platform)))
			continue;

		const char *machine = arena_printf(a, "%s %s %s", cell->platform,
						   json_compact(a, json_owned(a, report_runner(a, cell))),
						   cell->image ? cell->image : "");
		json_t *group = json_object_get(groups, machine);

		json_array_append_new(group ? group : json_put_array(groups, machine), json_integer((json_int_t)i));
	}
	return groups;
}

static size_t count_jobs(json_t *groups, size_t cells_per_job)
{
	size_t jobs = 0;

	for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at))
		jobs += (json_array_size(json_object_iter_value(at)) + cells_per_job - 1) / cells_per_job;
	return jobs;
}

const char *report_pinned_id(struct arena *a, const struct decision *decision)
{
	const struct cell *cell = decision->cell;

	return cell->recipe->source.kind == SOURCE_GIT && decision->source_id
		       ? arena_printf(a, "%s@%s", cell->id, decision->source_id)
		       : cell->id;
}

static void add_job(struct arena *a, const struct plan *plan, const json_t *group, size_t from, size_t most,
		    json_t *jobs)
{
	json_t *job = json_push_object(jobs);
	const struct cell *first = plan->v[json_integer_value(json_array_get(group, from))].cell;
	struct strings ids = { 0 };

	for (size_t i = from; i < from + most && i < json_array_size(group); i++)
		strings_push(a, &ids, report_pinned_id(a, &plan->v[json_integer_value(json_array_get(group, i))]));
	if (ids.n == 1)
		put_axes(job, first);
	json_put_text(job, "name", ids.n == 1 ? first->id : arena_printf(a, "%s and %zu more", first->id, ids.n - 1));
	json_put_text(job, "cells", strings_join(a, &ids, ","));
	json_put_text(job, "platform", first->platform);
	json_object_set_new(job, "runner", report_runner(a, first));
	json_put_text(job, "image", first->image ? first->image : "");
}

/* With more cells than a matrix takes, neighbours share a job. They differ in Python first, so they share objects too.
 */
static int add_matrix(struct arena *a, const struct plan *plan, const char *platform, struct buffer *out,
		      struct error *err)
{
	json_t *groups = by_machine(a, plan, platform), *matrix = json_owned(a, json_object()),
	       *jobs = json_put_array(matrix, "include");
	const char *suffix = platform ? arena_printf(a, "_%s", platform) : "";
	size_t cells_per_job = 1;

	while (count_jobs(groups, cells_per_job) > MOST_JOBS && cells_per_job < plan->n)
		cells_per_job++;
	for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at))
		for (size_t from = 0; from < json_array_size(json_object_iter_value(at)); from += cells_per_job)
			add_job(a, plan, json_object_iter_value(at), from, cells_per_job, jobs);

	const char *text = json_compact(a, matrix);

	if (json_array_size(jobs) > MOST_JOBS || strlen(text) > LARGEST_OUTPUT)
		return error_input(
			err, "%zu cells are more than one workflow run can take; select a part, as with --platform",
			plan->builds);
	buffer_printf(a, out, "matrix%s=%s\ncount%s=%zu\n", suffix, text, suffix, json_array_size(jobs));
	return 0;
}

int report_github(struct arena *a, const struct plan *plan, const char **lines, struct error *err)
{
	struct strings platforms = strings_split(a, PLATFORMS, " ");
	struct buffer out = { 0 };

	for (size_t i = 0; i <= platforms.n; i++)
		if (add_matrix(a, plan, i ? platforms.v[i - 1] : NULL, &out, err) < 0)
			return -1;
	buffer_printf(a, &out, "builds=%zu\nskips=%zu\n", plan->builds, plan->n - plan->builds);
	*lines = buffer_text(&out);
	return 0;
}
