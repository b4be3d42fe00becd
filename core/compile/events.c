#include "compile/events.h"

#include "base/file.h"

static const char *events_path(struct arena *a, const char *work)
{
	return path_join(a, work, "events");
}

static int add(struct arena *a, const char *work, const char *kind, const char *value, struct error *err)
{
	return file_append(events_path(a, work), arena_printf(a, "%s %s\n", kind, value), err);
}

int events_add_step(struct arena *a, const char *work, const char *step, struct error *err)
{
	return add(a, work, "step", step, err);
}

int events_add_compile(struct arena *a, const char *work, bool cuda, bool reused, struct error *err)
{
	return add(a, work, cuda ? "cuda" : "host", reused ? "reused" : "compiled", err);
}

int events_add_link(struct arena *a, const char *work, const char *build_id, struct error *err)
{
	return add(a, work, "link", build_id, err);
}

int events_add_only_object(struct arena *a, const char *work, const char *object, struct error *err)
{
	return add(a, work, "only", object, err);
}

int events_add_put_off(struct arena *a, const char *work, const char *source, struct error *err)
{
	return add(a, work, "later", source, err);
}

struct events events_read(struct arena *a, const char *work)
{
	const char *text = file_text(a, events_path(a, work));
	struct strings lines = strings_split(a, text ? text : "", "\n");
	struct events events = { 0 };

	for (size_t i = 0; i < lines.n; i++) {
		const char *line = lines.v[i];
		struct compile_counts *counts = text_starts(line, "cuda ") ? &events.cuda : &events.host;

		if (text_starts(line, "step "))
			events.step = text_after(line, "step ");
		else if (text_starts(line, "only "))
			events.only_object = text_after(line, "only ");
		else if (text_starts(line, "later "))
			strings_push(a, &events.put_off, text_after(line, "later "));
		else if (text_starts(line, "link "))
			strings_push(a, &events.build_ids, text_after(line, "link "));
		else if (text_ends(line, " reused"))
			counts->reused++;
		else if (text_ends(line, " compiled"))
			counts->compiled++;
	}
	return events;
}
