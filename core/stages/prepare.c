#include "stages/prepare.h"

#include "base/environ.h"
#include "source/edit.h"
#include "source/history.h"
#include "source/patch.h"
#include "source/scm_version.h"
#include "source/source.h"
#include "stages/backend.h"
#include "stages/porting.h"
#include "stages/user_variables.h"
#include "stages/withhold.h"

static int settle_version(struct work *work, const struct recipe *recipe, struct build_spec *spec)
{
	struct scm_version settled;

	if (scm_version_settle(work->a, recipe, spec->source_id, spec->tree, &settled, work->err) < 0)
		return -1;
	work->version_remark = settled.remark;
	if (settled.remark) {
		note("a build that asks git for its version gets %s, since %s", settled.version, settled.remark);
		environ_set(work->a, &spec->compile.variables, SCM_VERSION_VARIABLE, settled.version);
	}
	return 0;
}

int prepare_keep_original(struct work *work, const struct build_spec *spec)
{
	const char *copy = work_path(work, WORK_ORIGINAL);

	if (dir_copy(work->a, spec->tree, copy, work->err) < 0)
		return -1;
	history_remove(work->a, copy);
	return 0;
}

/* A build tool would take such files for changed, again and again. They move into the last second, in their order. */
static int leave_future(struct work *work, const char *tree)
{
	struct arena a = { 0 };
	struct strings files, ahead = { 0 };
	double moment = file_time(work->dir) - 1;
	int rc = dir_files(&a, tree, history_skip, NULL, &files, work->err);

	for (size_t i = 0; rc == 0 && i < files.n; i++) {
		const char *path = path_join(&a, tree, files.v[i]);

		if (file_age(path) < -1 && !dir_link_target(&a, path))
			strings_printf(&a, &ahead, "%020.6f %s", file_time(path), path);
	}
	strings_sort(&ahead);
	for (size_t i = 0; rc == 0 && i < ahead.n; i++) {
		const char *path = strchr(ahead.v[i], ' ') + 1;

		if (i && strncmp(ahead.v[i], ahead.v[i - 1], (size_t)(path - ahead.v[i])) != 0)
			moment += 1 / (double)ahead.n;
		rc = file_set_time(path, moment, work->err);
	}
	arena_release(&a);
	return rc;
}

static int fetch_and_patch(struct work *work, const struct cell *cell, struct build_spec *spec, bool is_for_elsewhere)
{
	const struct recipe *recipe = cell->recipe;
	struct cw_job job = work_hooks(work, spec, NULL);

	spec->tree = work_path(work, "src");
	if (work_make_home(work) < 0 || work_step(work, "fetch") < 0 ||
	    source_fetch(work->a, recipe, work->settings->out, spec->source_id, spec->tree, &work->omitted, work->err) <
		    0 ||
	    leave_future(work, spec->tree) < 0 || user_variables_take(work, cell, spec) < 0 ||
	    (is_for_elsewhere && recipe->source.kind == SOURCE_PATH &&
	     withhold_ignored(work, recipe->source.location, spec->tree) < 0) ||
	    (work->keeps_original && prepare_keep_original(work, spec) < 0) || work_step(work, "patch") < 0)
		return -1;
	if (settle_version(work, recipe, spec) < 0)
		return -1;
	for (size_t i = 0; i < recipe->patch_count; i++)
		if (cell_matches(work->a, cell, &recipe->patches[i].when) &&
		    patch_apply(work->a, spec->tree, &recipe->patches[i], work->err) < 0)
			return -1;
	for (size_t i = 0; i < recipe->edit_count; i++)
		if (cell_matches(work->a, cell, &recipe->edits[i].when) &&
		    edit_apply(work->a, spec->tree, &recipe->edits[i], work->err) < 0)
			return -1;

	int trims = hooks_run(&job, HOOK_PATCH) < 0 || porting_edit(work, spec->tree) < 0
			    ? -1
			    : hooks_has_trim(spec, work->err);

	return trims <= 0 ? trims : work_step(work, "trim") < 0 ? -1 : hooks_run(&job, HOOK_TRIM);
}

int prepare_source(struct work *work, const struct cell *cell, struct build_spec *spec)
{
	return fetch_and_patch(work, cell, spec, false);
}

int prepare_source_for_elsewhere(struct work *work, const struct cell *cell, struct build_spec *spec)
{
	return fetch_and_patch(work, cell, spec, true);
}

int prepare_requirements(struct work *work, struct build_spec *spec)
{
	return work_step(work, "environment") < 0 ? -1 : backend_add_listed_requirements(work, spec);
}

int prepare_variables(struct work *work, struct build_spec *spec, const struct python_env *env)
{
	struct strings *variables = &spec->compile.plugin_variables;
	struct cw_job job = work_hooks(work, spec, env);

	if (!env) {
		job.cuda_home = target_uses_cuda(&spec->target) ? SPEC_CUDA_HOME : NULL;
		job.site_packages = SPEC_SITE_PACKAGES;
	}
	if (hooks_run(&job, HOOK_ENV) < 0)
		return -1;
	/* The backend may yet ask for another environment. */
	for (size_t i = 0; i < variables->n; i++)
		variables->v[i] = text_replace(work->a, text_replace(work->a, variables->v[i], spec->tree, SPEC_SOURCE),
					       job.site_packages, SPEC_SITE_PACKAGES);
	return 0;
}

int prepare_for_here(struct work *work, const struct cell *cell, struct build_spec *spec, struct build_env *env)
{
	if (prepare_source(work, cell, spec) < 0 || prepare_requirements(work, spec) < 0 ||
	    build_env_create(work, spec, &spec->compile.requirements, env) < 0)
		return -1;
	return prepare_variables(work, spec, &env->python);
}

static int resolve(struct work *work, struct build_spec *spec)
{
	struct package_request request =
		packages_for(work->a, &spec->target, NULL, &spec->compile.requirements, spec->torch_index);

	request.indexes.is_optional = true;
	packages_use_own(work->a, work->own_wheels, &request);
	return packages_resolve(work->a, &request, &spec->compile.resolved, work->err);
}

/* The tree is of use even if it can't be built yet, or if no index is in reach. */
int prepare_for_elsewhere(struct work *work, const struct cell *cell, struct build_spec *spec)
{
	if (prepare_source_for_elsewhere(work, cell, spec) < 0)
		return -1;
	if (prepare_requirements(work, spec) < 0 || resolve(work, spec) < 0)
		checks_add(&work->checks, "requirements", CHECK_SKIPPED, "they are not resolved: %s", work->err->text);
	if (prepare_variables(work, spec, NULL) < 0)
		return -1;
	withhold_variables(work, &spec->compile.variables);
	withhold_variables(work, &spec->compile.plugin_variables);
	withhold_settings(work, &spec->compile.options.config_settings);
	return 0;
}
