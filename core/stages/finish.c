#include "stages/finish.h"

#include "base/dir.h"
#include "os/state.h"
#include "stages/build_checks.h"
#include "stages/launch_check.h"
#include "stages/launcher_setup.h"
#include "stages/repair.h"
#include "stages/smoke_tests.h"
#include "verify/device.h"
#include "verify/verify.h"
#include "wheel/credentials.h"
#include "wheel/rewrite.h"

/* Writes the wheel anew into that folder, and opens the new one in its place. */
static int rewrite(struct work *work, const struct build_spec *spec, struct wheel *wheel, const char *folder,
		   const char *record)
{
	struct rewrite changes = { spec->wheel, spec->finish.torch_minor, record, spec->finish.exclude,
				   spec->finish.dependencies };
	const char *path;

	if (wheel_rewrite(work->a, wheel, &changes, work_path(work, folder), &path, work->err) < 0)
		return -1;
	return wheel_open(work->a, path, wheel, work->err);
}

/* A new name may claim less than upstream's wheel does, but never something else. */
static int retag(struct work *work, const struct build_spec *spec, const char *path, struct wheel *wheel)
{
	if (work_step(work, "retag") < 0)
		return -1;
	if (wheel_open(work->a, path, wheel, work->err) < 0)
		return error_recast(work->err, STATUS_FAILED);
	if (build_check_identity(work, spec, wheel->name.distribution, wheel->name.version) < 0)
		return -1;
	if (!text_among(wheel->name.abi, "none abi3") && !text_equal(wheel->name.abi, spec->wheel.abi))
		return error_set(work->err, "the source builds for the ABI %s, but the cell is for %s", wheel->name.abi,
				 spec->wheel.abi);
	return rewrite(work, spec, wheel, "retagged", NULL) < 0
		       ? -1
		       : credentials_refuse(work->a, wheel->metadata, work->err);
}

static int make_manylinux(struct work *work, const struct build_spec *spec, struct wheel *wheel,
			  struct strings *grafted)
{
	struct expectations nothing = { .is_ours = true };
	struct checks checks = { .a = work->a };
	struct contents contents;

	if (contents_read(work->a, wheel->path, 0, &contents, work->err) < 0)
		return error_recast(work->err, STATUS_FAILED);
	/* auditwheel would refuse a binary that is too new without naming the symbol. */
	verify_floors(&(struct verification){ work->a, &contents, &nothing, &checks }, "glibc");
	if (checks_require(work->a, &checks, work->err) < 0)
		return -1;
	if (contents.binary_count && repair_wheel(work, spec, wheel, grafted) < 0)
		return -1;
	return rewrite(work, spec, wheel, "manylinux", NULL);
}

static int create_test_environment(struct smoke *smoke, const struct raw_wheel *raw)
{
	struct work *work = smoke->work;
	const struct torch_identity *built_with = &raw->observed.torch;
	struct package_request request;
	struct torch_identity torch;

	if (smoke_dependencies(work, smoke->spec, smoke->wheel->metadata, &request) < 0)
		return -1;
	if (text_equal(raw->test_requirements, strings_join(work->a, &request.requirements, "\n")))
		smoke->env = raw->test_env;
	else if (smoke_create_environment(work, &request, &smoke->env) < 0)
		return -1;
	if (!smoke->spec->target.torch || !built_with->version)
		return 0;
	if (python_env_observe_torch(work->a, &smoke->env, &torch, work->err) < 0)
		return -1;
	if (text_equal(torch.version, built_with->version) && text_equal(torch.cuda, built_with->cuda) &&
	    json_equal(torch.libraries, built_with->libraries))
		return 0;
	return error_set(work->err,
			 "the index now gives another build of torch %s than the one that the wheel was compiled "
			 "against; %s",
			 smoke->spec->target.torch,
			 raw->kit_checks ? "name the kit's index in --torch-index"
					 : arena_printf(work->a, "remove %s", raw->env.python.dir));
}

/* Takes away whatever a run path or an import could still reach of the build. */
static int clear_build(struct work *work)
{
	struct strings names = strings_split(work->a, "src tmp home " BACKEND_WHEEL_FOLDER " " LAUNCHER_FOLDERS, " ");
	const char *aside = work_path(work, "after-build");

	for (size_t i = 0; i < names.n; i++) {
		const char *path = work_path(work, names.v[i]);

		if (!work->settings->keep || !file_exists(path))
			dir_remove(path);
		else if (dir_create(aside, work->err) < 0 ||
			 file_rename(path, path_join(work->a, aside, names.v[i]), work->err) < 0)
			return -1;
	}
	return work_make_home(work);
}

/* Narrows the spec's arches to those that the wheel serves. `libraries` gets those that the build has linked. */
static int verify(struct smoke *smoke, const struct raw_wheel *raw, const struct strings *grafted,
		  struct strings *libraries)
{
	struct work *work = smoke->work;
	struct build_spec *spec = smoke->spec;
	struct arena *a = work->a;
	struct installation installation = { .a = a, .env = smoke->env, .user_env = work->settings->user_env };
	struct expectations expected = {
		.archs = spec->target.archs,
		.is_cpu_variant = target_is_cpu(&spec->target),
		.is_ours = spec->is_compiled,
		.refuse_extra_archs = spec->is_compiled && spec->device_code != DEVICE_CODE_PER_FILE,
		.device_code = target_uses_cuda(&spec->target) ? spec->device_code : DEVICE_CODE_NONE,
		.binaries = spec->finish.binaries,
		.max_size = spec->finish.max_size,
		.skip = spec->finish.skipped_checks,
		.build_folder = path_dir(a, state_path(a, "work")),
		.target = &installation,
	};
	struct contents contents;

	if (contents_read(a, smoke->wheel->path, VERIFY_PARTS, &contents, work->err) < 0)
		return error_recast(work->err, STATUS_FAILED);
	if (spec->is_compiled)
		build_check_origin(work, spec, raw, &contents, grafted, libraries);
	verify_wheel(a, &contents, &expected, &work->checks);
	/* No test is to run on a GPU that the cell's list reaches, but a file for certain chips does not. */
	spec->target.archs = device_served(a, &contents, &expected.binaries, &expected.archs);
	return checks_require(a, &work->checks, work->err);
}

static int verify_and_test(struct work *work, struct build_spec *spec, const struct raw_wheel *raw,
			   const struct wheel *wheel, struct finished_wheel *finished)
{
	struct smoke smoke = {
		.work = work, .spec = spec, .wheel = wheel, .build_env = &raw->env.python, .kit_checks = raw->kit_checks
	};
	struct cw_job job = work_hooks(work, spec, &raw->env.python);
	struct strings libraries = { 0 };

	job.wheel = wheel;
	if (work_step(work, "verify") < 0 || hooks_run(&job, HOOK_VERIFY) < 0 ||
	    create_test_environment(&smoke, raw) < 0 || verify(&smoke, raw, &finished->record.grafted, &libraries) < 0)
		return -1;
	if (work_step(work, "smoke") < 0 || clear_build(work) < 0 || smoke_install(&smoke) < 0 ||
	    smoke_run(&smoke, &libraries) < 0 || launch_check(&smoke) < 0)
		return -1;
	finished->pending = smoke.pending;
	finished->record.imported = smoke.imported;
	finished->record.loaded_alone = smoke.loaded_alone;
	return 0;
}

/* Gives the keys of the siblings that the source or another requirement has brought in. The cell's key lacks them. */
static json_t *unnamed_siblings(struct work *work, const struct build_spec *spec, const struct strings *packages)
{
	const json_t *named = json_object_get(spec->record.declared, "built_against");
	json_t *keys = json_owned(work->a, json_object());

	for (size_t i = 0; i < packages->n; i++) {
		const struct own_wheel *wheel = own_wheels_find(work->a, work->own_wheels, packages->v[i]);

		if (wheel && wheel->key && !json_object_get(named, wheel->name))
			json_put_text(keys, wheel->name, wheel->key);
	}
	return keys;
}

int finish_wheel(struct work *work, const struct build_spec *spec, const struct raw_wheel *raw,
		 struct finished_wheel *finished)
{
	struct record *record = &finished->record;
	struct build_spec tested = *spec; /* The hooks verify and smoke may add to the two lists of this copy. */
	struct wheel wheel;

	*finished = (struct finished_wheel){ .record = spec->record };
	tested.finish.left_out = tested.finish.binaries = (struct strings){ 0 };
	strings_extend(work->a, &tested.finish.left_out, &spec->finish.left_out);
	strings_extend(work->a, &tested.finish.binaries, &spec->finish.binaries);
	if (work_make_home(work) < 0 || retag(work, spec, raw->path, &wheel) < 0 ||
	    (spec->target.glibc && make_manylinux(work, spec, &wheel, &record->grafted) < 0) ||
	    verify_and_test(work, &tested, raw, &wheel, finished) < 0)
		return -1;
	strings_sort(&tested.finish.left_out);
	strings_sort(&tested.finish.binaries);
	record->observed = raw->observed;
	record->ported = work->ported;
	record->pack = raw->pack;
	record->borrowed = raw->borrowed;
	record->environment = raw->env.resolved;
	record->also_built_against = unnamed_siblings(work, spec, &raw->env.resolved);
	record->left_out = tested.finish.left_out;
	record->binaries = tested.finish.binaries;
	record->checks = work->checks;
	if (work_step(work, "record") < 0 ||
	    rewrite(work, spec, &wheel, "recorded", json_pretty(work->a, record_to_json(work->a, record))) < 0)
		return -1;
	finished->path = wheel.path;
	return 0;
}

/* The spec's arches stay if the file can't be read. */
struct archs finish_served_archs(struct arena *a, const struct build_spec *spec, const char *path)
{
	struct contents contents;

	if (spec->target.archs.n == 0 || contents_read(a, path, BINARY_DEVICE_CODE, &contents, ERROR_IGNORED) < 0)
		return spec->target.archs;
	return device_served(a, &contents, &spec->finish.binaries, &spec->target.archs);
}
