#include <stdio.h>

#include "base/environ.h"
#include "base/path.h"
#include "cli/build.h"
#include "cli/picking.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "config/catalog.h"
#include "config/rules.h"
#include "env/gpus.h"
#include "env/probes.h"
#include "launcher/costs.h"
#include "os/state.h"
#include "run/order.h"

struct installer {
	struct invocation *call;
	struct destination destination;
	struct progress run;
	struct order *orders;
	size_t count;
};

static int read_order(struct invocation *call, const struct config *config, const char *operand, struct order *order)
{
	struct arena *a = call->a;
	struct strings known = catalog_names(a);

	if (text_ends(operand, ".yaml") || text_ends(operand, ".yml"))
		order->name = order->reference = operand;
	else if (!selection_package(a, operand, &order->name, &order->version))
		return error_input(call->err, "'%s' is not NAME, NAME==VERSION or a recipe's file",
				   text_without_credentials(a, operand));
	for (size_t i = 0; i < config->packages.n; i++)
		if (text_equal(name_normalize(a, config->packages.v[i]), name_normalize(a, order->name)))
			order->reference = config->references.v[i];
	for (size_t i = 0; !order->reference && i < known.n; i++)
		if (text_equal(name_normalize(a, known.v[i]), name_normalize(a, order->name)))
			order->reference = known.v[i];
	return 0;
}

static int read_gpus(struct invocation *call, struct pick_request *request)
{
	const char *given = strings_join(call->a, &call->flags.values[FLAG_ARCHS], ";");
	struct archs archs = { 0 };

	if (*given && !text_equal(given, "native") && archs_parse(call->a, given, &archs, call->err) < 0)
		return error_wrap(call->err, "--archs");
	for (size_t i = 0; i < archs.n; i++)
		*ARRAY_PUSH(call->a, request->gpus, request->gpu_count) =
			(struct gpu){ arch_sm_name(call->a, archs.v[i]), archs.v[i].sm };
	return 0;
}

static int take_from_store(struct installer *in, struct store *store, struct order *order)
{
	struct invocation *call = in->call;
	struct arena *a = call->a;
	const char *name = order->reference ? order->reference : order->name;
	struct pick_request request = { .wants_file = true };
	struct candidates candidates;

	if (pick_request_set_recipe(a, &in->run.config,
				    order->version ? arena_printf(a, "%s==%s", name, order->version) : name,
				    order->is_dependency ? &(struct strings){ 0 } : &call->flags.values[FLAG_SET],
				    &request, call->err) < 0 ||
	    read_gpus(call, &request) < 0 ||
	    pick_request_set_target(a, &in->destination.env, &(struct axes){ 0 }, &request, call->err) < 0)
		return -1;
	request.present_sha256 =
		destination_look_up(a, &in->destination, request.distribution ? request.distribution : name).sha256;
	if (pick_rank(store, &request, &candidates, call->err) < 0)
		return -1;

	const struct stored_wheel *wheel = pick_of(&candidates);

	for (size_t i = 0; i < candidates.n; i++)
		if (candidates.v[i].wheel->info.yanked)
			STRINGS_ADD(a, &order->yanked_keys, candidates.v[i].wheel->info.key);
	if (!wheel) {
		picking_explain(store, &request, &candidates, NULL);
		return 0;
	}
	picking_warn(a, &request, wheel);
	order->origin = text_equal(wheel->info.sha256, request.present_sha256) ? "present" : "store";
	order->wheel = (struct arrival){ name_normalize(a, wheel->name.distribution), wheel->path,
					 store->kind->link(store, a, wheel->file), wheel->info.sha256 };
	return 0;
}

static bool is_ordered(const struct installer *in, const char *name)
{
	for (size_t i = 0; i < in->count; i++)
		if (text_equal(in->orders[i].wheel.name, name) ||
		    text_equal(name_normalize(in->call->a, in->orders[i].name), name))
			return true;
	return false;
}

/* A dependency that the wheelhouse has must not come from the index, where that name may be anyone's. */
static int order_dependencies(struct installer *in, const char *path, const struct strings *ours)
{
	struct invocation *call = in->call;
	struct strings names;

	if (destination_lacks(call->a, &in->destination, path, &names, call->err) < 0)
		return -1;
	for (size_t i = 0; i < names.n; i++) {
		if (!strings_has(ours, names.v[i]) || is_ordered(in, names.v[i]))
			continue;

		struct order *order = ARRAY_PUSH(call->a, in->orders, in->count);

		order->is_dependency = true;
		if (read_order(call, &in->run.config, names.v[i], order) < 0)
			return -1;
	}
	return 0;
}

static int search_store(struct installer *in)
{
	struct invocation *call = in->call;
	struct store *store = arena_alloc(call->a, sizeof *store);
	const char *spec;

	if (selection_store(call, &in->run.config, FLAG_FROM, &spec) < 0)
		return -1;
	if (!spec && !(spec = environ_value("CUWHEEL_FROM")))
		return 0;
	if (rule_store(call->a, spec))
		return error_input(call->err, "CUWHEEL_FROM %s", rule_store(call->a, spec));
	if (store_open(call->a, spec, &in->run.config, store, call->err) < 0)
		return -1;

	struct strings ours = { 0 };

	for (size_t i = 0; i < in->count; i++) {
		if (take_from_store(in, store, &in->orders[i]) < 0 ||
		    (i == 0 && store->has_manifest && pick_names(store, &ours, call->err) < 0))
			return -1;

		struct order order = in->orders[i];

		if (order.is_dependency && !order.origin && !order.reference)
			return error_set(call->err, "no published wheel of the dependency %s fits", order.name);
		if (order.wheel.path && order_dependencies(in, order.wheel.path, &ours) < 0)
			return -1;
	}
	return 0;
}

static void announce(const struct installer *in, const struct cell *cell)
{
	struct arena *a = in->call->a;
	struct limits limits = in->run.settings.work.share.limits[SCOPE_RUN];
	struct forecast forecast = costs_forecast_here(&cell->recipe->costs, cell->target.archs.n);

	limits.cores = limits.cores ? limits.cores : machine_cores(a);
	limits.memory = limits.memory ? limits.memory : machine_memory(a, 0);
	note("building %s%s%s on %ld cores within %s; %s", cell->id, cell->target.archs.n ? " for " : "",
	     archs_format(a, &cell->target.archs), limits.cores, text_bytes(a, limits.memory),
	     forecast.files ? arena_printf(a, "compiling should take about %s, or less if it has been done before",
					   text_duration(a, forecast_seconds(&forecast, limits)))
			    : "there is no estimate of how long that takes");
}

/* Gives 1 if the order has to be built. */
static int plan_build(struct installer *in, struct order *order, struct cell *cell)
{
	struct invocation *call = in->call;
	const struct strings *archs = &call->flags.values[FLAG_ARCHS];
	struct selection request = { .settings = order->is_dependency ? (struct strings){ 0 }
								      : call->flags.values[FLAG_SET],
				     .archs = archs->n ? strings_join(call->a, archs, ";") : NULL,
				     .find_plugin = plugin_find,
				     .probes = &probes_here };

	int is_present = order_cell(call->a, order, &in->destination, request, cell, call->err) < 0
				 ? -1
				 : order_is_present(call->a, order, cell, &in->destination, call->err);

	if (is_present < 0)
		return -1;
	order->wheel.name = name_normalize(call->a, cell->recipe->name);
	order->origin = is_present ? "present" : NULL;
	return !is_present;
}

/* Returns as a command does. */
static int build_the_rest(struct installer *in)
{
	struct invocation *call = in->call;
	struct progress *run = &in->run;

	for (struct order *order = in->orders; order < in->orders + in->count; order++) {
		struct cell cell;
		bool may_build = !flags_has(&call->flags, FLAG_NO_BUILD);
		int rc = order->origin ? 0
			 : may_build || destination_look_up(call->a, &in->destination, order->name).record.key
				 ? plan_build(in, order, &cell)
				 : 1;

		if (rc > 0 && !may_build)
			return error_set(call->err,
					 "no published wheel of %s fits, and --no-build forbids building one",
					 order->name);
		if (rc < 0)
			return -1;
		if (rc > 0)
			*ARRAY_PUSH(call->a, run->cells.v, run->cells.n) = cell;
		for (const struct order *other = in->orders; other < order; other++)
			if (text_equal(other->wheel.name, order->wheel.name))
				return error_input(call->err, "%s and %s are the same package", other->name,
						   order->name);
	}
	if (run->cells.n == 0)
		return STATUS_OK;
	for (size_t i = 0; i < run->cells.n; i++)
		announce(in, &run->cells.v[i]);
	if (state_scratch_dir(call->a, "install", &run->settings.work.out, call->err) < 0)
		return -1;
	run->settings.work.lender = &in->destination.env;
	run->outcomes = outcomes_for(call->a, &run->cells, run->settings.logs);

	int status = progress_show(call, RUN_BUILD, run, build_report_quietly);
	const struct outcome *outcome = run->outcomes.v;

	for (struct order *order = in->orders; status == STATUS_OK && order < in->orders + in->count; order++) {
		if (order->origin)
			continue;
		order->origin = report_status_name(call->a, outcome->report.status);
		order->wheel.path = outcome++->report.wheel;
	}
	return status;
}

static int put_in_place(struct installer *in)
{
	struct invocation *call = in->call;
	struct arrival *wheels = arena_alloc(call->a, in->count * sizeof *wheels);
	struct strings added = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < in->count; i++)
		if (!text_equal(in->orders[i].origin, "present"))
			wheels[count++] = in->orders[i].wheel;
	if (count && destination_install(call->a, &in->destination, wheels, count, &added, call->err) < 0)
		return -1;

	json_t *packages = call->document ? json_put_array(call->document, "packages") : NULL;

	for (const struct order *order = in->orders; order < in->orders + in->count; order++) {
		json_t *entry = packages ? json_push_object(packages) : NULL;
		bool is_present = text_equal(order->origin, "present");

		if (entry) {
			json_put_text(entry, "name", order->wheel.name);
			json_put_text(entry, "origin", order->origin);
			json_put_text(entry, "wheel", is_present ? NULL : path_base(order->wheel.path));
		} else if (is_present) {
			printf("%s is already installed\n", order->wheel.name);
		}
	}
	if (call->document)
		json_put_strings(call->document, "installed", &added);
	for (size_t i = 0; !call->document && i < added.n; i++)
		printf("installed %s\n", markup_terminal(call->a, added.v[i]));
	return STATUS_OK;
}

static int run(struct invocation *call)
{
	struct installer in = { .call = call };
	const struct python_env *env = &in.destination.env;

	if (call->flags.operands.n == 0)
		return error_input(call->err, "name a package");
	if (selection_settings(call, DEFAULT_OUT, &in.run.settings) < 0 || selection_config(call, &in.run.config) < 0)
		return -1;
	for (size_t i = 0; i < call->flags.operands.n; i++)
		if (read_order(call, &in.run.config, call->flags.operands.v[i],
			       ARRAY_PUSH(call->a, in.orders, in.count)) < 0)
			return -1;
	if (destination_open(call->a, flags_value(&call->flags, FLAG_ENV), &in.destination, call->err) < 0)
		return -1;
	note("%s has Python %s and %s%s", env->program, env->version, env->torch_version ? "torch " : "no torch",
	     env->torch_version ? env->torch_version : "");
	if (call->document)
		json_put_text(call->document, "python", env->program);

	const char *driver = gpus_driver_problem(call->a, env->torch_cuda);

	if (driver)
		note("warning: %s", driver);

	int status = search_store(&in) < 0 ? -1 : build_the_rest(&in);

	return status == STATUS_OK ? put_in_place(&in) : status;
}

const struct cli_command command_install = {
	.name = "install",
	.operands = "PACKAGE[==VERSION]...",
	.summary = "Put working wheels into an environment: from a store, or else built for its torch and GPUs.",
	.flags =
		(const struct flag_use[]){
			{ FLAG_ENV, "the environment or its Python (default: the active one, or else python3's)" },
			{ FLAG_FROM,
			  "a store to look in first (default: that in cuwheel.yaml, or else $CUWHEEL_FROM)" },
			{ FLAG_NO_BUILD, "fail if the store has no wheel that fits" },
			{ FLAG_ARCHS, "the GPUs that will run it, as in H100 or 9.0 (default: this machine's)" },
			{ FLAG_SET, "change a key of the recipe, as in options.dtypes=[bf16]; may be repeated" },
			LIMIT_FLAGS,
			CONFIG_FLAGS,
			{ 0 },
		},
	.run = run,
};
