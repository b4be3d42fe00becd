#include "run/report.h"

#include "base/path.h"

#define REPORT_FILE "report.json"
#define STATUSES "open skipped cached built warmed"

static const struct field fields[] = {
	FIELD_CHOICE(struct report, status, STATUSES),
	FIELD(struct report, source_id),
	FIELD(struct report, key),
	FIELD(struct report, reason),
	FIELD(struct report, remark),
	FIELD(struct report, warnings),
	FIELD_STRUCT(struct report, toolchain, toolchain_fields),
	FIELD(struct report, wheel),
	FIELD(struct report, earlier_wheel),
	FIELD(struct report, source),
	FIELD(struct report, spec),
	FIELD(struct report, diff),
	FIELD(struct report, failed_upstream),
	FIELD(struct report, left_out),
	FIELD(struct report, slice),
	FIELD_LIST(struct report, checks, check_fields),
	FIELD(struct report, missing),
	FIELD(struct report, porting_rules),
	FIELD(struct report, has_new_rules),
	FIELD(struct report, ported),
	FIELD(struct report, error),
	FIELD(struct report, exit_status),
	{ 0 },
};

const char *report_status_name(struct arena *a, enum cell_status status)
{
	return strings_split(a, STATUSES, " ").v[status];
}

int report_save(struct arena *a, const struct report *report, const char *work, struct error *err)
{
	return json_to_file(a, path_join(a, work, REPORT_FILE), fields_save(a, fields, report), err);
}

bool report_load(struct arena *a, const char *work, struct report *report)
{
	const json_t *json = json_from_file(a, path_join(a, work, REPORT_FILE));

	if (json)
		fields_load(a, fields, json, report);
	return json;
}
