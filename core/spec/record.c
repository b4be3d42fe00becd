#include "spec/record.h"

#include "base/hash.h"
#include "config/rules.h"
#include "wheel/wheel.h"

static const struct field program_fields[] = {
	FIELD(struct program_identity, version),
	FIELD(struct program_identity, sha256),
	{ 0 },
};

static const struct field compilers_fields[] = {
	FIELD(struct compilers_identity, search_paths),
	FIELD_STRUCT(struct compilers_identity, nvcc, program_fields),
	FIELD_STRUCT(struct compilers_identity, host, program_fields),
	{ 0 },
};

static const struct field torch_fields[] = {
	FIELD(struct torch_identity, version),
	FIELD(struct torch_identity, cuda),
	FIELD(struct torch_identity, libraries),
	{ 0 },
};

static const struct field observed_fields[] = {
	FIELD(struct observed, python),
	FIELD_STRUCT(struct observed, compilers, compilers_fields),
	FIELD_STRUCT(struct observed, torch, torch_fields),
	{ 0 },
};

static const struct field source_fields[] = { FIELD(struct record_source, commit),
					      FIELD(struct record_source, sha256),
					      { 0 } };
static const struct field patch_fields[] = { FIELD(struct record_patch, name), { 0 } };
static const struct field verify_fields[] = { FIELD(struct record_verify, skip), { 0 } };

static const struct field input_fields[] = {
	FIELD(struct record_inputs, name),
	FIELD(struct record_inputs, version),
	FIELD(struct record_inputs, abi),
	FIELD(struct record_inputs, platform),
	FIELD(struct record_inputs, torch),
	FIELD(struct record_inputs, cuda),
	FIELD_OF_TYPE(struct record_inputs, archs, archs_as_field),
	FIELD_CHOICE(struct record_inputs, device_code, DEVICE_CODE_MODES),
	FIELD(struct record_inputs, options),
	FIELD_STRUCT(struct record_inputs, source, source_fields),
	FIELD_LIST(struct record_inputs, patches, patch_fields),
	FIELD_STRUCT(struct record_inputs, verify, verify_fields),
	{ 0 },
};

static const struct field borrowed_fields[] = {
	FIELD(struct record_borrowed, from),
	FIELD(struct record_borrowed, sha256),
	FIELD(struct record_borrowed, files),
	{ 0 },
};

static const struct field record_fields[] = {
	FIELD(struct record, format),
	FIELD(struct record, cell),
	FIELD(struct record, key),
	FIELD(struct record, label),
	FIELD_AS("inputs", struct record, declared),
	FIELD_STRUCT(struct record, observed, observed_fields),
	FIELD(struct record, environment),
	FIELD(struct record, binaries),
	FIELD(struct record, left_out),
	FIELD(struct record, grafted),
	FIELD(struct record, ported),
	FIELD(struct record, also_built_against),
	FIELD_STRUCT(struct record, pack, pack_fields),
	FIELD_STRUCT(struct record, borrowed, borrowed_fields),
	FIELD_LIST(struct record, checks, check_fields),
	FIELD(struct record, imported),
	FIELD(struct record, loaded_alone),
	{ 0 },
};

/* The records that older releases wrote say what their smoke tests did only in the names of their checks. */
static void read_old_smoke_tests(struct arena *a, struct record *record)
{
	for (size_t i = 0; i < record->checks.n; i++) {
		const char *name = record->checks.v[i].name ? record->checks.v[i].name : "";

		STRINGS_ADD(a, &record->imported, text_after(name, "import "));
		STRINGS_ADD(a, &record->loaded_alone, text_after(name, "load "));
	}
}

struct record record_parse(struct arena *a, json_t *document)
{
	struct record record = { .document = document, .checks.a = a };

	fields_load(a, record_fields, document, &record);
	fields_load(a, input_fields, record.declared, &record.inputs);
	if (record.imported.n + record.loaded_alone.n == 0)
		read_old_smoke_tests(a, &record);
	return record;
}

json_t *record_observed_to_json(struct arena *a, const struct observed *observed)
{
	json_t *json = fields_save(a, observed_fields, observed);

	if (!observed->compilers.nvcc.version)
		json_object_del(json_object_get(json, "compilers"), "nvcc");
	if (!observed->torch.version)
		json_object_set_new(json, "torch", json_null());
	if (!observed->python)
		json_object_clear(json);
	return json;
}

json_t *record_to_json(struct arena *a, const struct record *record)
{
	json_t *json = fields_save(a, record_fields, record);

	json_object_set(json, "observed", record_observed_to_json(a, &record->observed));
	if (record->grafted.n == 0)
		json_object_del(json, "grafted");
	if (record->ported.n == 0)
		json_object_del(json, "ported");
	if (record->borrowed.files.n == 0)
		json_object_del(json, "borrowed");
	if (!record->pack.sha256)
		json_object_del(json, "pack");
	if (record->imported.n == 0)
		json_object_del(json, "imported");
	if (record->loaded_alone.n == 0)
		json_object_del(json, "loaded_alone");
	if (json_object_size(record->also_built_against) == 0)
		json_object_del(json, "also_built_against");
	return json;
}

static json_t *save_record(struct arena *a, const struct field *field, const void *record)
{
	(void)field;
	return json_incref(record_to_json(a, record));
}

static void load_record(struct arena *a, const struct field *field, json_t *value, void *record)
{
	(void)field;
	*(struct record *)record = record_parse(a, value);
}

const struct field_type record_as_field = { save_record, load_record };

bool record_is_readable(const struct record *record)
{
	return record->format == RECORD_FORMAT && record->key && json_is_object(record->declared);
}

bool record_is_as_upstream(const struct record *record)
{
	const json_t *build = json_object_get(record->declared, "build");

	return record->inputs.patches.n == 0 && !json_object_get(record->declared, "edits") &&
	       json_object_size(json_object_get(build, "env")) == 0 && !json_object_get(build, "switches") &&
	       json_object_size(json_object_get(build, "config_settings")) == 0 && !json_get_bool(build, "lineinfo") &&
	       !json_get_bool(build, "debug");
}

bool record_describes(struct arena *a, const struct record *record, const struct wheel_name *wheel)
{
	const struct record_inputs *inputs = &record->inputs;

	return record_is_readable(record) && record->cell &&
	       text_equal(record->key, hash_text(a, json_compact(a, record->declared))) && inputs->name &&
	       text_equal(name_for_file(a, inputs->name), wheel->distribution) &&
	       text_equal(inputs->version, wheel->version) && text_equal(inputs->abi, wheel->abi) &&
	       text_equal(inputs->platform, wheel->platform);
}

struct record record_in_wheel(struct arena *a, const char *path)
{
	struct arena scratch = { 0 };
	struct wheel wheel;
	const char *text = NULL;
	bool is_read = wheel_open(&scratch, path, &wheel, ERROR_IGNORED) == 0 &&
		       wheel_read_info(&scratch, &wheel, WHEEL_BUILD_RECORD, &text, ERROR_IGNORED) == 0;
	struct record record = record_parse(a, is_read ? json_from_text(a, text) : NULL);

	arena_release(&scratch);
	return record_is_readable(&record) ? record : (struct record){ 0 };
}
