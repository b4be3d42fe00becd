#include "spec/key.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/regex.h"
#include "base/secret.h"
#include "spec/switches.h"
#include "toolchain/pins.h"

/* Raise this with any change to the core that can change a wheel's bytes. test_build_logic.py notices most. */
enum { BUILD_LOGIC = 3 };

static void put_source(json_t *inputs, const struct recipe_source *source, const char *id)
{
	json_t *out = json_put_object(inputs, "source");

	json_put_text(out, source->kind == SOURCE_GIT ? "commit" : "sha256", id);
	json_put_text(out, "subdir", source->subdir);
	json_put_strings(out, "submodules", &source->submodules);
	if (source->kind == SOURCE_GIT && source->exclude.n)
		json_put_strings(out, "exclude", &source->exclude);
}

static void put_patches(struct arena *a, json_t *inputs, const struct cell *cell)
{
	json_t *out = json_put_array(inputs, "patches");

	for (size_t i = 0; i < cell->recipe->patch_count; i++) {
		const struct recipe_patch *patch = &cell->recipe->patches[i];

		if (!cell_matches(a, cell, &patch->when))
			continue;

		json_t *entry = json_push_object(out);

		json_put_text(entry, "name", path_base(patch->file));
		json_put_text(entry, "sha256", patch->sha256);
		if (patch->strip)
			json_put_text(entry, "strip", patch->strip);
		if (patch->marker)
			json_put_text(entry, "upstreamed_if",
				      arena_printf(a, "%s: %s", patch->marker_file, patch->marker));
	}
}

/* Edits go in by their digests, since they may hold much of upstream's code. */
static void put_edits(struct arena *a, json_t *inputs, const struct cell *cell)
{
	struct strings edits = { 0 };

	for (size_t i = 0; i < cell->recipe->edit_count; i++) {
		const struct recipe_edit *edit = &cell->recipe->edits[i];
		const struct cw_edit *change = &edit->change;

		if (cell_matches(a, cell, &edit->when))
			strings_printf(a, &edits, "%s %s", change->file,
				       hash_text(a, arena_printf(a, "%d %u %zu %s%s", change->count, change->flags,
								 strlen(change->find), change->find, change->replace)));
	}
	if (edits.n)
		json_put_strings(inputs, "edits", &edits);
}

/* Spells the requirements as on any machine. The build environment's name takes in what a local file holds. */
static struct strings portable_requirements(struct arena *a, const struct strings *requirements)
{
	struct strings list = { 0 };

	for (size_t i = 0; i < requirements->n; i++) {
		const char *text = requirements->v[i];

		strings_push(a, &list,
			     regex_find(a, "\\A(?:\\S+ *@ *)?/", text) ? path_base(text)
								       : text_without_credentials(a, text));
	}
	return list;
}

static void put_dependencies(struct arena *a, json_t *inputs, const struct dependency_changes *changes)
{
	struct strings added = portable_requirements(a, &changes->add);

	if (changes->add.n + changes->remove.n) {
		json_t *out = json_put_object(inputs, "dependencies");

		json_put_strings(out, "add", &added);
		json_put_strings(out, "remove", &changes->remove);
	}
}

static void put_build(struct arena *a, json_t *inputs, const struct cell *cell, const char *source_id)
{
	const struct recipe *recipe = cell->recipe;
	struct strings variables = cell_build_variables(a, cell);
	json_t *build = json_put_object(inputs, "build"), *env = json_put_object(build, "env");
	json_t *switches = switches_of(a, cell, source_id);

	for (size_t i = 0; i < variables.n; i++) {
		const char *name = text_before(a, variables.v[i], "=");

		json_put_text(env, name, secret_free_value(a, name, variables.v[i] + strlen(name) + 1));
	}
	if (json_object_size(switches))
		json_object_set(build, "switches", switches);

	struct strings requirements = portable_requirements(a, &recipe->requirements);

	json_put_strings(build, "requires", &requirements);
	json_put_strings(build, "exclude", &recipe->exclude);
	if (cell->target.glibc)
		json_put_strings(build, "provided", &recipe->provided);

	json_t *settings = json_put_object(build, "config_settings"), *value;
	const char *key;

	json_object_foreach(recipe->build.config_settings, key, value)
		json_put_text(settings, key, secret_free_value(a, key, json_string_value(value)));
	json_object_set_new(build, "lineinfo", json_boolean(recipe->build.lineinfo));
	json_object_set_new(build, "debug", json_boolean(recipe->build.debug));
	json_object_set_new(build, "compress", json_boolean(recipe->build.compress));
	if (recipe->build.shares_kernels)
		json_object_set_new(build, "share_kernels", json_true());
	if (!recipe->build.has_lean_headers)
		json_object_set_new(build, "lean_headers", json_false());
	if (!recipe->build.splits_files)
		json_object_set_new(build, "split_files", json_false());
	if (!recipe->build.shows_gpus)
		json_object_set_new(build, "show_gpus", json_false());
}

static void put_siblings(struct arena *a, json_t *inputs, const struct cell *cell)
{
	for (size_t i = 0; i < cell->siblings.n; i++) {
		const struct cell *other = cell->siblings.v[i].cell;

		if (cell->siblings.v[i].is_for_build)
			json_put_text(json_member(inputs, "built_against"), name_normalize(a, other->recipe->name),
				      other->key);
	}
}

/* The checks are inputs too: their results are in the wheel, and a new check must get to run. */
static void put_checks(struct arena *a, json_t *inputs, const struct recipe *recipe)
{
	json_t *verify = json_put_object(inputs, "verify"), *smoke = json_put_object(inputs, "smoke");
	json_t *scripts = json_put_array(smoke, "scripts");
	struct strings requirements = portable_requirements(a, &recipe->smoke.requirements);

	if (recipe->binaries_listed)
		json_put_strings(verify, "binaries", &recipe->binaries);
	json_put_strings(verify, "skip", &recipe->skipped_checks);
	json_object_set_new(verify, "max_size", json_integer((json_int_t)recipe->max_size));
	json_put_strings(smoke, "imports", &recipe->smoke.imports);
	json_object_set_new(smoke, "driver_stub", json_boolean(recipe->smoke.needs_driver_stub));
	json_put_strings(smoke, "without", &recipe->smoke.without);
	json_put_text(smoke, "requires", strings_join(a, &requirements, ", "));
	for (size_t i = 0; i < recipe->smoke.scripts.n; i++) {
		json_t *entry = json_push_object(scripts);

		json_put_text(entry, "name", path_base(recipe->smoke.scripts.v[i].file));
		json_put_text(entry, "sha256", recipe->smoke.scripts.v[i].sha256);
		json_object_set_new(entry, "gpu", json_boolean(recipe->smoke.scripts.v[i].needs_gpu));
	}
}

/* Without a container, the runner's labels are all that names the system that compiles. */
static void put_machine(struct arena *a, json_t *inputs, const struct cell *cell)
{
	struct strings labels = { 0 };

	strings_extend(a, &labels, &cell->runner);
	strings_sort(&labels);
	if (cell_is_rehost(cell))
		return;
	if (cell->image)
		json_put_text(inputs, "image", cell->image);
	else if (labels.n)
		json_put_text(inputs, "runner", strings_join(a, &labels, ", "));
}

/* Under `auto` the pins count even where the machine's own compilers will serve, since only the build can tell. */
static void put_toolchain(struct arena *a, json_t *inputs, const struct cell *cell)
{
	if (cell_is_rehost(cell) || !target_is_linux(&cell->target) || cell->toolchain == TOOLCHAIN_SYSTEM)
		return;

	struct pins pins = cell_pins(a, cell);
	json_t *toolchain = json_put_object(inputs, "toolchain");

	strings_extend(a, &pins.host, &pins.host_runtime);
	json_put_text(toolchain, "use", cell->toolchain == TOOLCHAIN_AUTO ? "auto" : "pinned");
	json_put_text(toolchain, "cuda", strings_join(a, &pins.cuda, " "));
	json_put_text(toolchain, "host", strings_join(a, &pins.host, " "));
}

struct record key_record(struct arena *a, const struct cell *cell, const char *source_id)
{
	const struct recipe *recipe = cell->recipe;
	json_t *record = json_owned(a, json_object()), *inputs = json_put_object(record, "inputs");
	bool is_built = !cell_is_rehost(cell);

	json_object_set_new(inputs, "logic", json_integer(BUILD_LOGIC));
	json_put_text(inputs, "name", name_normalize(a, recipe->name));
	json_put_text(inputs, "version", cell->wheel.version);
	json_put_text(inputs, "python", is_built ? cell->target.python : NULL);
	json_put_text(inputs, "abi", cell->wheel.abi);
	json_put_text(inputs, "torch", is_built ? cell->target.torch : NULL);
	json_put_text(inputs, "cuda", is_built ? cell->target.cuda : NULL);
	json_put_text(inputs, "platform", cell->wheel.platform);
	json_put_text(inputs, "archs", archs_format(a, &cell->target.archs));
	json_put_text(
		inputs, "device_code",
		recipe_device_code_name(a, target_uses_cuda(&cell->target) ? recipe->device_code : DEVICE_CODE_NONE));
	json_object_set(inputs, "options", recipe->options);
	if (recipe->plugin)
		json_put_text(json_put_object(inputs, "plugin"), recipe->plugin->name, recipe->plugin->digest);
	put_machine(a, inputs, cell);
	put_toolchain(a, inputs, cell);
	put_source(inputs, &recipe->source, source_id);
	put_patches(a, inputs, cell);
	put_edits(a, inputs, cell);
	put_dependencies(a, inputs, &recipe->dependencies);
	put_build(a, inputs, cell, source_id);
	put_siblings(a, inputs, cell);
	put_checks(a, inputs, recipe);

	json_object_set_new(record, "format", json_integer(RECORD_FORMAT));
	json_put_text(record, "cell", cell->id);
	json_put_text(record, "label", recipe->label);
	json_put_text(record, "key", hash_text(a, json_compact(a, inputs)));
	return record_parse(a, record);
}
