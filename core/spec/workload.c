#include "spec/workload.h"

#include "spec/key.h"
#include "spec/shared_ptx.h"
#include "wheel/version.h"

static double share_without_pack(const struct cell *cell)
{
	const struct pack *pack = cell->packs.v;

	return cell->packs.expects_first ? (double)pack->other_files / ((double)pack->files + (double)pack->other_files)
					 : 1;
}

/* An arch that takes another's PTX only has to be assembled, which is about a fifth of the work. */
static double share_of_passes(const struct cell *cell)
{
	const struct recipe *recipe = cell->recipe;
	const struct archs *archs = &cell->target.archs;

	if (archs->n < 2 || !recipe->plugin || !recipe->source.sha256 || !target_is_linux(&cell->target) ||
	    json_array_size(json_object_get(recipe->plugin->description, "shared_ptx")) == 0)
		return 1;

	struct arena a = { 0 };
	struct record record = key_record(&a, cell, recipe->source.sha256);
	struct strings shared = shared_ptx_lists(&a, recipe->plugin, &record, cell->target.cuda);
	struct archs own = { 0 }, fewer = { 0 };

	for (size_t i = 0; i < archs->n; i++) {
		archs_add(&a, &own, archs_ptx_for(&a, archs, &(struct strings){ 0 }, archs->v[i]));
		archs_add(&a, &fewer, archs_ptx_for(&a, archs, &shared, archs->v[i]));
	}
	arena_release(&a);
	return 1 - 0.8 * (double)(own.n - fewer.n) / (double)archs->n;
}

struct workload workload_of(struct arena *a, const struct cell *cell)
{
	size_t archs = cell->target.archs.n;

	return (struct workload){ (double)(archs ? archs : 1) * share_without_pack(cell) * share_of_passes(cell),
				  json_keys(a, cell->borrows ? cell->recipe->donor.files : NULL) };
}

struct forecast workload_forecast(const struct cell *cell)
{
	struct arena a = { 0 };
	struct costs costs = costs_load(&a, &cell->recipe->costs);
	struct workload load = workload_of(&a, cell);
	struct forecast forecast = costs_forecast(&costs, &load);

	arena_release(&a);
	return forecast;
}

const char *workload_why_no_donor(struct arena *a, const struct cell *cell)
{
	const struct recipe_donor *donor = &cell->recipe->donor;
	const struct target *target = &cell->target;

	if (!donor->sha256)
		return "the recipe pins none";
	if (share_without_pack(cell) == 0)
		return "the store has all of the objects";
	if (donor->changed)
		return arena_printf(a, "the option '%s' changes the kernels", donor->changed);
	if (!target_is_linux(target) || !target_uses_cuda(target) || cell->recipe->device_code != DEVICE_CODE_ALL ||
	    !cell_matches(a, cell, &donor->when) || version_meets(a, donor->nvcc, target->cuda) != 1)
		return "it is for another torch, CUDA or platform";
	for (size_t i = 0; i < target->archs.n; i++)
		if (target->archs.v[i].ptx || !archs_has(&donor->archs, target->archs.v[i]))
			return arena_printf(a, "it has no %s", arch_code_name(a, target->archs.v[i]));
	return NULL;
}

bool workload_has_compilers(struct arena *a, const struct cell *cell, const struct python_env *user_env,
			    const struct pack *pack)
{
	struct toolchain_request wanted = { &cell->target, cell->toolchain, cell_pins(a, cell), true,
					    cell_build_variables(a, cell) };
	struct machine machine = machine_here(a);
	struct toolchain toolchain;
	const char *missing, *digest;

	return toolchain_find(a, &machine, &wanted, user_env, &toolchain, &missing, ERROR_IGNORED) == 0 &&
	       toolchain_digest(a, &toolchain, &digest, ERROR_IGNORED) == 0 && text_equal(digest, pack->compilers);
}
