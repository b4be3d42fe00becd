#include <stdio.h>

#include "cli/picking.h"
#include "cli/print.h"
#include "store/pin_list.h"

struct exporter {
	struct invocation *call;
	struct config config;
	struct store store;
	struct axes given;
	struct pick_request *targets; /* one for each Python and platform */
	size_t target_count;
	struct pin_list pins;
};

static int read_targets(struct exporter *e)
{
	struct invocation *call = e->call;

	if (selection_axes(call, &e->given) < 0)
		return -1;
	if (e->given.torch.n > 1 || e->given.cuda.n > 1)
		return error_input(call->err,
				   "export takes one --torch and one --cuda, since installers can't choose by those");

	size_t pythons = e->given.python.n ? e->given.python.n : 1,
	       platforms = e->given.platform.n ? e->given.platform.n : 1;

	for (size_t i = 0; i < pythons * platforms; i++) {
		struct axes one = e->given;

		one.python = strings_of(call->a, one.python.n ? one.python.v[i % pythons] : NULL);
		one.platform = strings_of(call->a, one.platform.n ? one.platform.v[i / pythons] : NULL);
		if (picking_target(call, &one, ARRAY_PUSH(call->a, e->targets, e->target_count)) < 0)
			return -1;
	}
	return 0;
}

/* Gives the number of targets that no wheel fits, or -1. */
static int add_pins(struct exporter *e, const char *package)
{
	struct invocation *call = e->call;
	struct candidates candidates;
	int misses = 0;

	for (size_t i = 0; i < e->target_count; i++) {
		struct pick_request request = e->targets[i];

		if (pick_request_set_recipe(call->a, &e->config, package, &call->flags.values[FLAG_SET], &request,
					    call->err) < 0 ||
		    pick_rank(&e->store, &request, &candidates, call->err) < 0)
			return -1;
		if (!pick_of(&candidates)) {
			picking_explain(&e->store, &request, &candidates, NULL);
			misses++;
			continue;
		}

		struct pin pin = pin_of(&e->store, pick_of(&candidates), &request.target, &e->given);

		for (size_t j = 0; j < e->pins.n; j++)
			if (text_equal(e->pins.v[j].name, pin.name) && text_equal(e->pins.v[j].marker, pin.marker))
				return error_input(call->err, "%s is asked for twice", pin.name);
		picking_warn(call->a, &request, pick_of(&candidates));
		*ARRAY_PUSH(call->a, e->pins.v, e->pins.n) = pin;
	}
	return misses;
}

static void report(const struct exporter *e, const char *text)
{
	json_t *document = e->call->document, *wheels = document ? json_put_array(document, "wheels") : NULL;

	if (!document) {
		fputs(markup_terminal(e->call->a, text), stdout);
		return;
	}
	json_put_text(document, "text", text);
	for (const struct pin *pin = e->pins.v; pin < e->pins.v + e->pins.n; pin++) {
		json_t *entry = json_push_object(wheels);

		json_put_text(entry, "name", pin->name);
		json_put_text(entry, "wheel", pin->file);
		json_put_text(entry, "url", pin->url);
		json_put_text(entry, "sha256", pin->sha256);
		json_put_text(entry, "marker", pin->marker);
	}
}

static int run(struct invocation *call)
{
	const char *format = flags_value(&call->flags, FLAG_FORMAT);
	struct strings packages = call->flags.operands;
	struct exporter e = { .call = call };
	bool has_missed = false;

	if (format && !text_among(format, "requirements uv"))
		return flags_refuse(FLAG_FORMAT, format, "is not one of: requirements uv", call->err);
	if (picking_store(call, &e.config, &e.store) < 0 || read_targets(&e) < 0 ||
	    (packages.n == 0 && pick_names(&e.store, &packages, call->err) < 0))
		return -1;
	if (packages.n == 0)
		return error_input(call->err, "%s lists no wheel; name the packages if it is an index", e.store.spec);
	for (size_t i = 0; i < packages.n; i++) {
		int misses = add_pins(&e, packages.v[i]);

		if (misses < 0)
			return -1;
		has_missed = has_missed || misses;
	}
	if (e.pins.n == 0 || (has_missed && call->flags.operands.n))
		return error_set(call->err, "nothing is exported, since a wheel is missing");
	report(&e, (text_equal(format, "uv") ? pin_list_for_uv : pin_list_for_pip)(call->a, &e.pins));
	return STATUS_OK;
}

const struct cli_command command_export = {
	.name = "export",
	.operands = "[PACKAGE[==VERSION]...]",
	.summary = "Print pins with hashes for the published wheels that fit, for pip or for uv.",
	.flags = (const struct flag_use[]){ { FLAG_FORMAT, "requirements (the default), or uv for pyproject.toml" },
					    PICKING_FLAGS,
					    { 0 } },
	.run = run,
};
