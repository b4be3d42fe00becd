#include "plan/failures.h"

#include "base/dir.h"
#include "os/state.h"

static const struct field fields[] = {
	FIELD(struct failure, key),
	FIELD(struct failure, error),
	FIELD(struct failure, log),
	{ 0 },
};

static const char *path_of(struct arena *a, const struct cell *cell)
{
	return state_path(a, "failed/%s.json", cell_slug(a, cell));
}

void failures_remember(struct arena *a, const struct cell *cell, struct failure failure)
{
	if (!failure.error || json_to_file(a, path_of(a, cell), fields_save(a, fields, &failure), ERROR_IGNORED) < 0)
		dir_remove(path_of(a, cell));
}

void failures_recall(struct arena *a, struct plan *plan)
{
	for (struct decision *each = plan->v; each < plan->v + plan->n; each++)
		if (each->build)
			fields_load(a, fields, json_from_file(a, path_of(a, each->cell)), &each->failure);
}
