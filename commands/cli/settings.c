/* These flags say how to build, as opposed to what. */
#include "base/environ.h"
#include "base/path.h"
#include "base/regex.h"
#include "cli/selection.h"
#include "config/rules.h"
#include "os/process.h"
#include "os/state.h"
#include "source/source.h"

enum { MOST_SHARDS = 10000 };

const char *selection_out(struct invocation *call, const char *fallback)
{
	const char *out = flags_value(&call->flags, FLAG_OUT);

	return path_absolute(call->a, out ? out : fallback);
}

const char *selection_compile_cache(struct invocation *call)
{
	const char *cache = flags_value(&call->flags, FLAG_COMPILE_CACHE);

	return cache ? path_absolute(call->a, cache) : state_common_path(call->a, "ccache");
}

const char *selection_torch_index(struct invocation *call)
{
	const char *index = flags_value(&call->flags, FLAG_TORCH_INDEX);

	return index ? index : environ_value("CUWHEEL_TORCH_INDEX");
}

int selection_limits(struct invocation *call, struct limits *limits)
{
	const char *jobs = flags_value(&call->flags, FLAG_JOBS), *memory = flags_value(&call->flags, FLAG_MEMORY);
	const char *count = jobs ? jobs : environ_value("MAX_JOBS");

	*limits = (struct limits){ 0 };
	if (count && (!text_to_long(count, &limits->cores) || limits->cores < 1 || limits->cores > 100000))
		return error_input(call->err, "%s: '%s' is not a number from 1 on", jobs ? "--jobs" : "MAX_JOBS",
				   count);
	if (memory && !text_to_bytes(memory, &limits->memory))
		return flags_refuse(FLAG_MEMORY, memory, "is not a size such as 16GB", call->err);
	return 0;
}

static int read_shard(struct invocation *call, struct run_settings *settings)
{
	const char *shard = flags_value(&call->flags, FLAG_SHARD);
	struct strings numbers = strings_split(call->a, shard, "/");

	if (shard &&
	    (!regex_find(call->a, "\\A\\d+/\\d+\\z", shard) || !text_to_long(numbers.v[0], &settings->shard.number) ||
	     !text_to_long(numbers.v[1], &settings->shard.count) || settings->shard.number < 1 ||
	     settings->shard.number > settings->shard.count || settings->shard.count > MOST_SHARDS))
		return flags_refuse(FLAG_SHARD, shard, "is not K/N with K from 1 to N, such as 1/4", call->err);
	return 0;
}

int selection_settings(struct invocation *call, const char *default_out, struct run_settings *settings)
{
	const struct flags *flags = &call->flags;
	const char *deadline = flags_value(flags, FLAG_DEADLINE), *kernels = flags_value(flags, FLAG_KERNELS_FROM);

	*settings = (struct run_settings){
		.work.out = selection_out(call, default_out),
		.work.compile_cache = selection_compile_cache(call),
		.logs = flags_has(flags, FLAG_LOGS) ? path_absolute(call->a, flags_value(flags, FLAG_LOGS))
						    : state_path(call->a, "logs"),
		.torch_index = selection_torch_index(call),
		.force = flags_has(flags, FLAG_FORCE) || flags_has(flags, FLAG_RECOMPILE),
		.plan_dir = flags_has(flags, FLAG_PLAN)
				    ? path_dir(call->a, path_absolute(call->a, flags_value(flags, FLAG_PLAN)))
				    : NULL,
		.kernels_from = kernels,
		.saves_disk = flags_has(flags, FLAG_SAVE_DISK),
		.work.recompile = flags_has(flags, FLAG_RECOMPILE),
		.work.keep = flags_has(flags, FLAG_KEEP_WORK),
	};
	if (selection_limits(call, &settings->work.share.limits[SCOPE_RUN]) < 0 || read_shard(call, settings) < 0)
		return -1;
	if (kernels && !text_among(kernels, KERNELS_FROM_NONE " " KERNELS_FROM_RECIPE) && rule_store(call->a, kernels))
		return flags_refuse(FLAG_KERNELS_FROM, text_without_credentials(call->a, kernels),
				    rule_store(call->a, kernels), call->err);
	if (deadline && !text_to_seconds(deadline, &settings->deadline))
		return flags_refuse(FLAG_DEADLINE, deadline, "is not a time such as 300s, 90m or 5.5h", call->err);
	if (deadline)
		settings->deadline += process_clock();
	return 0;
}

int selection_run(struct invocation *call, const struct run_job *job, const char *default_out, struct run *run)
{
	const struct flags *flags = &call->flags;

	*run = (struct run){ .job = job };
	if (selection_settings(call, default_out, &run->settings) < 0 || selection_config(call, &run->config) < 0 ||
	    selection_follow_plan(call) < 0 || selection_store(call, &run->config, FLAG_STORE, &run->store) < 0 ||
	    selection_cells(call, &run->config, &flags->operands, &run->cells) < 0 ||
	    (flags_has(flags, FLAG_LOGS) && source_mark_output(call->a, run->settings.logs, call->err) < 0))
		return -1;
	run->store_packages = call->store_packages;
	return run_select(call->a, run,
			  run->config.file && !flags_has(flags, FLAG_PLATFORM) && !flags_has(flags, FLAG_CELL),
			  call->err);
}
