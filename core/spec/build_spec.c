#include "spec/build_spec.h"

#include "base/environ.h"
#include "base/file.h"
#include "config/rules.h"
#include "spec/key.h"
#include "spec/switches.h"
#include "wheel/version.h"

static const struct field target_fields[] = {
	FIELD(struct target, platform),
	FIELD(struct target, python),
	FIELD(struct target, torch),
	FIELD(struct target, cuda),
	FIELD(struct target, glibc),
	FIELD_OF_TYPE(struct target, archs, archs_as_field),
	{ 0 },
};

static const struct field wheel_fields[] = {
	FIELD(struct wheel_name, distribution),
	FIELD(struct wheel_name, version),
	FIELD(struct wheel_name, build),
	FIELD(struct wheel_name, python),
	FIELD(struct wheel_name, abi),
	FIELD(struct wheel_name, platform),
	{ 0 },
};

static const struct field plugin_fields[] = {
	FIELD(struct plugin, name),
	FIELD(struct plugin, digest),
	FIELD(struct plugin, library),
	FIELD(struct plugin, dir),
	{ 0 },
};

static const struct field pins_fields[] = {
	FIELD(struct pins, cuda),
	FIELD(struct pins, cuda_is_from_conda),
	FIELD(struct pins, host),
	FIELD(struct pins, host_runtime),
	{ 0 },
};

#define OPTION(name) FIELD_AS(#name, struct compile_spec, options.name)

static const struct field compile_fields[] = {
	FIELD(struct compile_spec, subdir),
	FIELD_CHOICE(struct compile_spec, toolchain, "auto system pinned"),
	FIELD_STRUCT(struct compile_spec, pins, pins_fields),
	FIELD(struct compile_spec, requirements),
	FIELD(struct compile_spec, resolved),
	FIELD(struct compile_spec, variables),
	FIELD(struct compile_spec, plugin_variables),
	OPTION(config_settings),
	FIELD_OF_TYPE(struct compile_spec, family_archs, archs_as_field),
	OPTION(lineinfo),
	OPTION(debug),
	OPTION(compress),
	OPTION(shares_kernels),
	OPTION(has_lean_headers),
	OPTION(splits_files),
	OPTION(shows_gpus),
	FIELD(struct compile_spec, dispatcher),
	FIELD(struct compile_spec, kernel_pattern),
	FIELD_STRUCT(struct compile_spec, costs, recipe_costs_fields),
	{ 0 },
};

static const struct field script_fields[] = {
	FIELD(struct recipe_script, file),
	FIELD(struct recipe_script, sha256),
	FIELD(struct recipe_script, needs_gpu),
	{ 0 },
};

static const struct field smoke_fields[] = {
	FIELD(struct smoke_spec, imports),
	FIELD(struct smoke_spec, requirements),
	FIELD(struct smoke_spec, without),
	FIELD_LIST(struct smoke_spec, scripts, script_fields),
	FIELD(struct smoke_spec, needs_driver_stub),
	FIELD(struct smoke_spec, local_source),
	{ 0 },
};

static const struct field dependencies_fields[] = {
	FIELD(struct dependency_changes, add),
	FIELD(struct dependency_changes, remove),
	{ 0 },
};

static const struct field finish_fields[] = {
	FIELD(struct finish_spec, torch_minor),
	FIELD_STRUCT(struct finish_spec, dependencies, dependencies_fields),
	FIELD(struct finish_spec, exclude),
	FIELD(struct finish_spec, provided),
	FIELD(struct finish_spec, binaries),
	FIELD(struct finish_spec, expects_no_binary),
	FIELD(struct finish_spec, left_out),
	FIELD(struct finish_spec, skipped_checks),
	FIELD(struct finish_spec, max_size),
	FIELD_STRUCT(struct finish_spec, smoke, smoke_fields),
	{ 0 },
};

static const struct field spec_fields[] = {
	FIELD(struct build_spec, format),
	FIELD(struct build_spec, name),
	FIELD(struct build_spec, version),
	FIELD(struct build_spec, source_id),
	FIELD(struct build_spec, tree),
	FIELD_STRUCT(struct build_spec, target, target_fields),
	FIELD_STRUCT(struct build_spec, wheel, wheel_fields),
	FIELD_CHOICE(struct build_spec, device_code, DEVICE_CODE_MODES),
	FIELD(struct build_spec, torch_index),
	FIELD_STRUCT(struct build_spec, plugin, plugin_fields),
	FIELD(struct build_spec, options),
	FIELD_OF_TYPE(struct build_spec, record, record_as_field),
	FIELD(struct build_spec, is_compiled),
	FIELD_STRUCT(struct build_spec, compile, compile_fields),
	FIELD_STRUCT(struct build_spec, finish, finish_fields),
	{ 0 },
};

struct build_spec build_spec_start(struct arena *a, const struct cell *cell, const char *source_id,
				   const char *torch_index)
{
	const struct recipe *recipe = cell->recipe;
	const char *index = torch_index ? torch_index : cell->torch_index;
	struct build_spec spec = {
		.format = BUILD_SPEC_FORMAT,
		.name = recipe->name,
		.version = recipe->version,
		.source_id = source_id,
		.target = cell->target,
		.wheel = cell->wheel,
		.device_code = recipe->device_code,
		.torch_index = cell->target.torch && index ? target_index(a, &cell->target, index) : NULL,
		.plugin = recipe->plugin ? *recipe->plugin : (struct plugin){ 0 },
		.options = recipe->options,
		.is_compiled = !cell_is_rehost(cell),
		.finish = { .dependencies = recipe->dependencies,
			    .provided = recipe->provided,
			    .expects_no_binary = recipe->binaries_listed && recipe->binaries.n == 0,
			    .skipped_checks = recipe->skipped_checks,
			    .max_size = recipe->max_size,
			    .smoke = recipe->smoke },
	};

	/* The lists that a plugin may add to are copied. */
	strings_extend(a, &spec.finish.exclude, &recipe->exclude);
	strings_extend(a, &spec.finish.binaries, &recipe->binaries);
	if (recipe->source.kind == SOURCE_PATH)
		spec.finish.smoke.local_source = path_real(a, recipe->source.location);
	if (spec.is_compiled) {
		spec.compile = (struct compile_spec){ .subdir = recipe->source.subdir,
						      .toolchain = cell->toolchain,
						      .pins = cell_pins(a, cell),
						      .options = recipe->build,
						      .costs = recipe->costs };
		strings_extend(a, &spec.compile.requirements, &recipe->requirements);
		spec.finish.torch_minor = cell->target.torch ? version_prefix(a, cell->target.torch, 2) : NULL;
	}
	build_spec_take_key(a, cell, &spec);
	return spec;
}

void build_spec_take_key(struct arena *a, const struct cell *cell, struct build_spec *spec)
{
	spec->record = key_record(a, cell, spec->source_id);
	if (!spec->is_compiled)
		return;

	json_t *switches = switches_in_record(&spec->record), *value;
	const char *name;

	spec->compile.variables = cell_build_variables(a, cell);
	json_object_foreach(switches, name, value)
		environ_set(a, &spec->compile.variables, name, json_string_value(value));
}

struct toolchain_request build_spec_toolchain(const struct build_spec *spec)
{
	return (struct toolchain_request){ &spec->target, spec->compile.toolchain, spec->compile.pins,
					   spec->is_compiled, spec->compile.variables };
}

const char *build_spec_dir(struct arena *a, const struct build_spec *spec)
{
	return path_join(a, spec->tree, spec->compile.subdir);
}

static void drop_credentials(struct arena *a, json_t *value)
{
	if (json_is_string(value))
		json_string_set(value, arena_strdup(a, text_without_credentials(a, json_string_value(value))));
	for (size_t i = 0; i < json_array_size(value); i++)
		drop_credentials(a, json_array_get(value, i));
	for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
		drop_credentials(a, json_object_iter_value(at));
}

int build_spec_save(struct arena *a, const struct build_spec *spec, const char *path, struct error *err)
{
	json_t *json = json_owned(a, json_deep_copy(fields_save(a, spec_fields, spec)));
	const char *inner = spec->tree ? path_below(spec->tree, path_dir(a, path)) : NULL;

	drop_credentials(a, json);
	json_object_set(json, "record", record_to_json(a, &spec->record)); /* The record must match its key. */
	if (inner)
		json_put_text(json, "tree", inner);
	return json_to_file(a, path, json, err);
}

int build_spec_load(struct arena *a, const char *path, struct build_spec *spec, struct error *err)
{
	*spec = (struct build_spec){ 0 };
	fields_load(a, spec_fields, json_from_file(a, path), spec);
	if (spec->format != BUILD_SPEC_FORMAT || !record_describes(a, &spec->record, &spec->wheel))
		return error_input(err, "%s is no build spec that this cuwheel can read", path);
	if (spec->tree)
		spec->tree = path_join(a, path_dir(a, path_absolute(a, path)), spec->tree);
	return 0;
}
