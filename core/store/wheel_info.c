#include "store/wheel_info.h"

#include "base/file.h"
#include "base/hash.h"
#include "spec/record.h"
#include "verify/verify.h"
#include "wheel/metadata.h"

/* Where upstream picks each file's arches, a helper file may have more than the package serves. */
static struct strings arch_lists(struct arena *a, const struct contents *contents, const struct record *record)
{
	struct strings lists = { 0 }, own = record->binaries;

	if (record->inputs.device_code == DEVICE_CODE_PER_FILE && record->inputs.archs.n)
		return strings_of(a, archs_format(a, &record->inputs.archs));
	for (const struct binary *binary = contents->binaries;
	     binary && binary < contents->binaries + contents->binary_count; binary++)
		for (size_t i = 0;
		     (own.n == 0 || path_matches_any(&own, binary->path)) && i < binary->fatbin.file_count; i++)
			strings_push(a, &lists, archs_format(a, &binary->fatbin.files[i].archs));
	strings_sort(&lists);
	return lists;
}

static int describe_file(struct arena *a, const char *path, struct wheel_info *info, struct error *err)
{
	*info = (struct wheel_info){ .file = arena_strdup(a, path_base(path)), .size = file_size(path) };
	return hash_file(a, path, &info->sha256, err);
}

static const char *copy_of(struct arena *a, const char *text)
{
	return text ? arena_strdup(a, text) : NULL;
}

int wheel_info_from_contents(struct arena *a, const struct contents *contents, struct wheel_info *info,
			     struct error *err)
{
	const struct wheel *wheel = &contents->wheel;
	const struct record *record =
		record_describes(a, &contents->record, &wheel->name) ? &contents->record : &(struct record){ 0 };
	const char *cuda = record->inputs.cuda;

	if (describe_file(a, wheel->path, info, err) < 0)
		return -1;
	if (record->document) {
		info->record = json_compact(a, record->document);
		info->record_sha256 = hash_text(a, info->record);
		info->cell = copy_of(a, record->cell);
		info->key = copy_of(a, record->key);
		info->label = copy_of(a, record->label);
	}
	info->cuda = copy_of(a, cuda ? cuda : wheel_name_cuda(a, &wheel->name));
	info->torch = copy_of(a, verify_torch_minor(a, contents));
	info->glibc = copy_of(a, verify_glibc_needed(a, contents));
	info->requires_python = copy_of(a, metadata_value(a, wheel->metadata, "Requires-Python"));
	info->archs = arch_lists(a, contents, record);
	info->metadata_sha256 = hash_text(a, wheel->metadata);
	return 0;
}

int wheel_info_from_file(struct arena *a, const char *path, struct wheel_info *info, struct error *err)
{
	struct arena scratch = { 0 };
	struct contents contents;
	struct error why;
	int rc;

	if (contents_read(&scratch, path, BINARY_DEVICE_CODE, &contents, &why) == 0)
		rc = wheel_info_from_contents(a, &contents, info, err);
	else if (why.status != STATUS_INPUT)
		rc = error_set(err, "%s", why.text);
	else if ((rc = describe_file(a, path, info, err)) == 0)
		info->problem = text_replace(a, why.text, path, path_base(path));
	arena_release(&scratch);
	return rc;
}

struct wheel_info wheel_info_as_stored(const struct wheel_info *info, const char *file, const char *stamp)
{
	struct wheel_info copy = *info;

	copy.file = file;
	copy.stamp = stamp;
	return copy;
}

enum arch_fit wheel_info_serves(struct arena *a, const struct wheel_info *info, int gpu)
{
	enum arch_fit worst = ARCH_NATIVE;

	for (size_t i = 0; i < info->archs.n; i++) {
		struct archs archs;
		enum arch_fit fit = archs_parse(a, info->archs.v[i], &archs, ERROR_IGNORED) < 0
					    ? ARCH_NO
					    : archs_serve(&archs, gpu);

		worst = fit < worst ? fit : worst;
	}
	return worst;
}
