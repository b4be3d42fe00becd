#include "store/manifest.h"

#include "base/dir.h"
#include "base/fields.h"
#include "base/hash.h"

/*
 * Each wheel has one line, which ends with its record. Records are nine tenths of the text, and planning needs
 * only those of stale cells, so the reader cuts them off and checks their digest instead of parsing them.
 */
#define OPENING "{\"format\": 1, \"wheels\": [\n"
#define CLOSING "\n]}\n"
#define RECORD_FIELD ",\"record\":"

static const struct field fields[] = {
	FIELD(struct wheel_info, file),
	FIELD(struct wheel_info, sha256),
	FIELD(struct wheel_info, size),
	FIELD(struct wheel_info, stamp),
	FIELD(struct wheel_info, yanked),
	FIELD(struct wheel_info, problem),
	FIELD(struct wheel_info, record_sha256),
	FIELD(struct wheel_info, cell),
	FIELD(struct wheel_info, key),
	FIELD(struct wheel_info, label),
	FIELD(struct wheel_info, cuda),
	FIELD(struct wheel_info, torch),
	FIELD(struct wheel_info, glibc),
	FIELD(struct wheel_info, requires_python),
	FIELD(struct wheel_info, archs),
	FIELD(struct wheel_info, metadata_sha256),
	{ 0 },
};

static bool is_intact(struct arena *a, const struct wheel_info *info)
{
	if (!info->file || !info->sha256 || strlen(info->sha256) != 64 || !text_only(info->sha256, HEX_DIGITS))
		return false;
	if (!info->record)
		return !info->key;
	return info->key && strstr(info->record, info->key) &&
	       text_equal(info->record_sha256, hash_text(a, info->record));
}

/* `object` has all fields but the record. */
static void add_if_intact(struct arena *a, json_t *object, const char *record, struct manifest *manifest)
{
	struct wheel_info info = { .record = record, .loaded = object };

	fields_load(a, fields, object, &info);
	if (is_intact(a, &info))
		*ARRAY_PUSH(a, manifest->v, manifest->n) = info;
}

/* One wheel's line. */
struct line {
	json_t *object;
	char *record, *end;
};

/* The text is changed only if all of it has this form. */
static bool parse_lines(struct arena *a, char *text, struct manifest *manifest)
{
	struct line *lines = NULL;
	size_t count = 0;

	if (!text_starts(text, OPENING) || !text_ends(text, CLOSING))
		return false;
	for (char *line = text + strlen(OPENING), *end; (end = strchr(line, '\n')) && *line != ']'; line = end + 1) {
		char *last = end > line ? end - 1 - (end[-1] == ',') : line;
		char *record = memmem(line, (size_t)(end - line), RECORD_FIELD, strlen(RECORD_FIELD));

		if (last <= line || *last != '}' || !record)
			return false;
		*record = '}';

		json_t *object = json_owned(a, json_loadb(line, (size_t)(record + 1 - line), 0, NULL));

		*record = ',';
		if (!object)
			return false;
		*ARRAY_PUSH(a, lines, count) = (struct line){ object, record + strlen(RECORD_FIELD), last };
	}
	for (size_t i = 0; i < count; i++) {
		*lines[i].end = '\0';
		add_if_intact(a, lines[i].object, text_equal(lines[i].record, "null") ? NULL : lines[i].record,
			      manifest);
	}
	return true;
}

int manifest_parse(struct arena *a, char *text, struct manifest *manifest, struct error *err)
{
	*manifest = (struct manifest){ 0 };
	if (parse_lines(a, text, manifest))
		return 0;

	const json_t *whole = json_from_text(a, text), *wheels = json_object_get(whole, "wheels");

	*manifest = (struct manifest){ 0 };
	if (whole && !wheels && !json_is_integer(json_object_get(whole, "format")))
		return error_input(err,
				   "the store's " MANIFEST_FILE " is not cuwheel's; move it, or use another store");
	if (json_get_long(whole, "format") > MANIFEST_FORMAT)
		return error_input(err, MANIFEST_FILE " has the format %ld, which takes a newer cuwheel",
				   json_get_long(whole, "format"));
	if (json_get_long(whole, "format") != MANIFEST_FORMAT || !json_is_array(wheels))
		return error_set(err, MANIFEST_FILE " is damaged");
	for (size_t i = 0; i < json_array_size(wheels); i++) {
		json_t *object = json_array_get(wheels, i), *record = json_object_get(object, "record");
		const char *compact = json_is_object(record) ? json_compact(a, record) : NULL;

		json_object_del(object, "record");
		add_if_intact(a, object, compact, manifest);
	}
	return 0;
}

/* Without the record, and without the fields that are empty. */
static const char *format_fields(struct arena *a, const struct wheel_info *info)
{
	json_t *known = fields_save(a, fields, info),
	       *object = json_owned(a, info->loaded ? json_copy(info->loaded) : json_object());

	if (info->problem)
		json_object_del(known, "archs");
	json_object_update(object, known);
	for (const struct field *field = fields; field->key; field++)
		if (json_is_null(json_object_get(object, field->key)))
			json_object_del(object, field->key);
	return json_compact(a, object);
}

/* A line at a time, since the whole can be large. */
int manifest_write(const struct manifest *manifest, const char *path, struct error *err)
{
	struct arena a = { 0 };
	const char *partial = file_partial_name(&a, path);

	dir_remove(partial);

	int fd = file_open_to_share(&a, partial, err),
	    rc = fd < 0 ? -1 : file_write_all(fd, OPENING, strlen(OPENING), err);

	for (size_t i = 0; rc == 0 && i < manifest->n; i++) {
		struct arena scratch = { 0 };
		const char *object = format_fields(&scratch, &manifest->v[i]), *record = manifest->v[i].record;
		const char *line = arena_printf(&scratch, "%s%.*s" RECORD_FIELD "%s}", i ? ",\n" : "",
						(int)strlen(object) - 1, object, record ? record : "null");

		rc = file_write_all(fd, line, strlen(line), err);
		arena_release(&scratch);
	}
	if (rc == 0)
		rc = file_write_all(fd, CLOSING, strlen(CLOSING), err) < 0 ? -1 : file_rename(partial, path, err);
	dir_remove(partial);
	arena_release(&a);
	return rc;
}
