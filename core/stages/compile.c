#include "stages/compile.h"

#include "base/archives.h"
#include "base/dir.h"
#include "base/hash.h"
#include "stages/bridge.h"
#include "stages/build_checks.h"
#include "stages/launcher_setup.h"
#include "stages/link_check.h"
#include "stages/smoke.h"
#include "wheel/credentials.h"
#include "wheel/metadata.h"
#include "wheel/requirement.h"
#include "wheel/version.h"

/* Checks what the source says of its wheel. `request` gets what the wheel will be tested with. */
static int check_metadata(struct upstream_build *build, struct package_request *request)
{
	struct work *work = build->work;
	const struct build_spec *spec = build->spec;
	const char *metadata;

	if (launcher_set_up(build) < 0 || backend_start(build, &metadata) < 0)
		return -1;

	const char *python = build->env.python.version;
	const char *pythons = metadata_value(work->a, metadata, "Requires-Python");
	const char *name = metadata_value(work->a, metadata, "Name"),
		   *version = metadata_value(work->a, metadata, "Version");
	const char *changed = requirements_change(work->a, metadata, &spec->finish.dependencies);
	struct strings resolved;

	if ((name && version && version_normalize(work->a, version) &&
	     build_check_identity(work, spec, name, version) < 0) ||
	    credentials_refuse(work->a, changed, work->err) < 0 || smoke_dependencies(work, spec, changed, request) < 0)
		return -1;
	if (pythons && !requirement_can_be_met(work->a, arena_printf(work->a, "%s,==%s", pythons, python)))
		return error_input(work->err, "the source needs Python %s, and this cell has %s", pythons, python);
	if (packages_resolve(work->a, request, &resolved, work->err) < 0)
		return error_wrap(work->err, "installing the wheel's dependencies would fail%s",
				  work->settings->user_env ? "" : "; the recipe's key dependencies can change them");
	return 0;
}

int compile_check_early(struct work *work, const struct build_spec *spec, const struct build_env *env)
{
	struct upstream_build build = { .work = work, .spec = spec, .env = *env };
	struct package_request unused;
	int rc = check_metadata(&build, &unused);

	backend_stop(&build);
	return rc < 0 ? -1 : link_check_run(&build);
}

/* All work that needs no wheel is done beside upstream's build. A failure of the link check ends the build at once. */
static int build_wheel(struct upstream_build *build, struct raw_wheel *raw)
{
	struct work *work = build->work;
	struct package_request smoke;

	if (check_metadata(build, &smoke) < 0 || bridge_make(build) < 0 || work_step(work, "compile") < 0 ||
	    link_check_copy_tree(build) < 0 || backend_go_on(build) < 0 || link_check_run_beside(build) < 0)
		return -1;
	/* Finish makes the environment again if this fails, or if the wheel needs other packages. */
	if (!task_wait(&build->task, 0) && smoke_create_environment(work, &smoke, &raw->test_env) == 0)
		raw->test_requirements = strings_join(work->a, &smoke.requirements, "\n");
	return backend_take_wheel(build, &raw->path);
}

static int make_pack(struct work *work, const struct build_spec *spec, struct raw_wheel *raw)
{
	struct arena *a = work->a;
	const char *objects = work_path(work, LAUNCHER_TO_PUBLISH), *path = work_path(work, "pack.tar");
	long files = (long)dir_names(a, objects).n;
	struct pack *pack = &raw->pack;

	if (files == 0)
		return 0;
	*pack = (struct pack){ .files = files,
			       .other_files = raw->cuda_files > files ? raw->cuda_files - files : 0,
			       .archs = archs_format(a, &spec->target.archs),
			       .pinned = work->toolchain.host.binutils,
			       .inputs = pack_inputs(a, spec->record.declared),
			       .machine = pack_machine(a, spec->record.declared) };
	if (toolchain_digest(a, &work->toolchain, &pack->compilers, work->err) < 0 ||
	    archive_pack(a, objects, path, work->err) < 0 || hash_file(a, path, &pack->sha256, work->err) < 0)
		return -1;
	pack->size = file_size(path);
	return pack_is_at(a, pack, pack_kept_path(a, pack)) ? 0 : file_copy(path, pack_kept_path(a, pack), work->err);
}

int compile_wheel(struct work *work, const struct build_spec *spec, const struct build_env *env, struct raw_wheel *raw)
{
	struct upstream_build build = { .work = work, .spec = spec, .env = *env };
	struct strings shipped;

	*raw = (struct raw_wheel){ 0 };

	int rc = dir_files(work->a, spec->tree, NULL, NULL, &shipped, work->err) < 0 ? -1 : build_wheel(&build, raw);

	backend_stop(&build);
	if (rc < 0)
		return -1;

	struct events events = events_read(work->a, work->dir);

	raw->env = build.env;
	raw->observed = build.observed;
	raw->build_ids = events.build_ids;
	raw->cuda_files = events.cuda.compiled + events.cuda.reused + events.cuda.borrowed;
	raw->borrowed = work->lender;
	for (size_t i = 0; i < events.file_count; i++)
		STRINGS_ADD(work->a, &raw->borrowed.files, events.files[i].is_borrowed ? events.files[i].name : NULL);
	strings_sort(&raw->borrowed.files);
	if (build.bridge)
		build_check_shortcut(work, SHARED_KERNELS_CHECK, events.unshared,
				     "no CUDA file has read a header of torch's");
	if (build.launcher.lean_failures)
		build_check_shortcut(work, "lean-headers", events.not_lean, "no file has fallen back to all headers");
	strings_sort(&shipped);
	return build_check_calls(work, spec, &events, &shipped, raw->path) < 0 ? -1 : make_pack(work, spec, raw);
}
