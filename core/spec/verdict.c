#include "spec/verdict.h"

#include "base/file.h"
#include "base/hash.h"

enum { VERDICT_FORMAT = 1 };

static const struct field run_fields[] = {
	FIELD(struct verdict_run, gpu),
	FIELD(struct verdict_run, python),
	FIELD(struct verdict_run, torch),
	FIELD_LIST(struct verdict_run, checks, check_fields),
	FIELD(struct verdict_run, skipped_gpu_test),
	{ 0 },
};

static const struct field fields[] = {
	FIELD(struct verdict, format),
	FIELD(struct verdict, sha256),
	FIELD_LIST(struct verdict, runs, run_fields),
	{ 0 },
};

int verdict_load(struct arena *a, const char *wheel, struct verdict *verdict, struct error *err)
{
	const char *path = arena_printf(a, "%s" VERDICT_ENDING, wheel), *digest;

	fields_load(a, fields, json_from_file(a, path), verdict);
	if (!file_exists(path))
		return 0;
	if (verdict->format != VERDICT_FORMAT || !verdict->sha256)
		return error_input(
			err, "%s holds no test results that this cuwheel can read; finish the kit again, or remove it",
			path);
	if (hash_file(a, wheel, &digest, err) < 0)
		return -1;
	if (!text_equal(digest, verdict->sha256))
		*verdict = (struct verdict){ 0 };
	return 0;
}

int verdict_add(struct arena *a, const char *wheel, const struct verdict_run *run, struct error *err)
{
	struct verdict old, new = { .format = VERDICT_FORMAT };

	if (verdict_load(a, wheel, &old, ERROR_IGNORED) < 0)
		old.runs.n = 0;
	for (size_t i = 0; i < old.runs.n; i++)
		if (!text_equal(old.runs.v[i].gpu, run->gpu))
			*ARRAY_PUSH(a, new.runs.v, new.runs.n) = old.runs.v[i];
	*ARRAY_PUSH(a, new.runs.v, new.runs.n) = *run;
	if (hash_file(a, wheel, &new.sha256, err) < 0)
		return -1;
	return json_to_file(a, arena_printf(a, "%s" VERDICT_ENDING, wheel), fields_save(a, fields, &new), err);
}

int verdict_require(struct arena *a, const struct verdict_run *run, struct error *err)
{
	if (checks_require(a, &run->checks, err) == 0)
		return 0;
	return error_wrap(err, "its test kit failed on %s", run->gpu ? run->gpu : "a machine without a GPU");
}
