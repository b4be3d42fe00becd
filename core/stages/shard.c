#include "stages/shard.h"

#include <stdlib.h>

#include "base/dir.h"
#include "client/costs.h"
#include "client/objects.h"
#include "stages/bridge.h"
#include "stages/launcher_setup.h"
#include "toolchain/ccache.h"

struct piece {
	const char *name;
	double seconds;
};

static int by_cost(const void *x, const void *y)
{
	const struct piece *left = x, *right = y;

	if (left->seconds != right->seconds)
		return left->seconds < right->seconds ? 1 : -1;
	return strcmp(left->name, right->name);
}

/*
 * The longest file goes first, each to the shard that has the least so far. All machines must come to the same slices,
 * so what this one has learned plays no part.
 */
static struct strings choose_slice(struct arena *a, const struct build_spec *spec, const struct strings *borrowed,
				   struct shard shard, struct strings names)
{
	const struct costs costs = { .recipe = spec->compile.costs };
	double *loads = arena_alloc(a, (size_t)shard.count * sizeof *loads);
	struct piece *pieces = arena_alloc(a, names.n * sizeof *pieces);
	struct strings slice = { 0 };

	strings_sort(&names);
	for (size_t i = 0; i < names.n; i++) {
		const char *name = names.v[i];
		bool is_cuda = text_ends(name, ".cu");
		double archs = is_cuda && spec->target.archs.n ? (double)spec->target.archs.n : 1;

		pieces[i] = (struct piece){
			name, costs_of(&costs, name, is_cuda, file_size(path_join(a, spec->tree, name))).seconds * archs
		};
		if (strings_has(borrowed, name))
			pieces[i].seconds = COST_OF_HOST_SIDE.seconds;
	}
	qsort(pieces, names.n, sizeof *pieces, by_cost);
	for (size_t i = 0; i < names.n; i++) {
		long lightest = 0;

		for (long other = 1; other < shard.count; other++)
			lightest = loads[other] < loads[lightest] ? other : lightest;
		loads[lightest] += pieces[i].seconds;
		if (lightest + 1 == shard.number)
			strings_push(a, &slice, pieces[i].name);
	}
	return slice;
}

/* Only upstream's build knows its files, so it runs twice: to list them, and in a fresh tree for the slice. */
int shard_compile(struct work *work, const struct build_spec *spec, const struct build_env *env, struct shard shard,
		  struct strings *slice)
{
	struct arena *a = work->a;
	const char *pristine = work_path(work, "pristine");
	struct upstream_build build = { .work = work, .spec = spec, .env = *env };
	struct pass pass = { .is_dry = true };
	int status;

	*slice = (struct strings){ 0 };
	if (!ccache_find(a))
		return error_input(work->err, "a shard has nowhere to put its objects without ccache 4.7 or newer");

	const char *closed = objects_first_closed(a, work->settings->compile_cache);

	if (closed)
		return error_set(work->err, "a shard has nowhere to put its objects, since %s can't be written to",
				 closed);
	if (work_step(work, "list") < 0 || dir_copy(a, spec->tree, pristine, work->err) < 0 ||
	    launcher_set_up(&build) < 0 || backend_ask_requirements(&build, pass) < 0 || bridge_make(&build) < 0 ||
	    (status = backend_build(&build, pass, BACKEND_PASS_FOLDER)) < 0)
		return -1;

	struct strings names = events_read(a, work->dir).deferred;

	if (status != 0 && names.n == 0)
		return backend_blame(&build, "upstream's build failed");
	if (names.n == 0)
		return error_set(work->err,
				 "this build has no file that the compile cache can take, so shards can't help it");
	pass.slice = choose_slice(a, spec, &work->donor.files, shard, names);
	if (pass.slice.n == 0)
		return 0;
	dir_remove(spec->tree);
	if (work_step(work, "compile") < 0 || file_rename(pristine, spec->tree, work->err) < 0 ||
	    backend_build(&build, pass, BACKEND_PASS_FOLDER) < 0)
		return -1;

	struct events events = events_read(a, work->dir);

	*slice = pass.slice;
	for (size_t i = 0; i < slice->n; i++)
		if (strings_has(&events.failed, slice->v[i]) && !events_has_compiled(&events, slice->v[i]))
			return backend_blame(&build, "upstream's build failed");
	for (size_t i = 0; i < slice->n; i++)
		if (!events_has_compiled(&events, slice->v[i]))
			return backend_blame(&build, arena_printf(a, "upstream's build ended before it had compiled %s",
								  slice->v[i]));
	return 0;
}
