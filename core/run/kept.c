#include "run/kept.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/regex.h"
#include "client/inputs.h"
#include "os/lock.h"
#include "os/state.h"
#include "spec/changes.h"
#include "spec/switches.h"
#include "stages/launcher_setup.h"
#include "stages/smoke.h"

#define FACTS_FILE "result.json"
#define INPUTS_FILE "inputs.json"
enum { KEPT_FORMAT = 3 };

/* These facts lie beside a kept wheel. */
struct kept {
	long format;
	const char *sha256;
	struct record record;
	struct strings pending;	     /* These smoke tests wait for a GPU. */
	const char *environment;     /* This names the environment that the wheel was built in. */
	struct strings requirements; /* These led to that environment. */
	json_t *variables;	     /* These are digests of the variables that the build inherited. */
	struct strings packs;	     /* The build was offered the objects of these packs. */
	const char *pin;	     /* This is a digest of the pin of the donor that has lent kernels, or NULL. */
	bool lacked_emulator;
};

static const struct field fields[] = {
	FIELD(struct kept, format),
	FIELD(struct kept, pending),
	FIELD(struct kept, sha256),
	FIELD_OF_TYPE(struct kept, record, record_as_field),
	FIELD(struct kept, environment),
	FIELD(struct kept, requirements),
	FIELD(struct kept, lacked_emulator),
	FIELD(struct kept, variables),
	FIELD(struct kept, packs),
	FIELD(struct kept, pin),
	{ 0 },
};

static const char *kept_path(struct arena *a, const struct build_spec *spec, const char *name)
{
	return state_path(a, "wheels/%s/%s", spec->record.key, name);
}

static const char *kept_wheel(struct arena *a, const struct build_spec *spec)
{
	return kept_path(a, spec, wheel_name_format(a, &spec->wheel));
}

static const char *delivered_wheel(const struct work *work, const struct build_spec *spec)
{
	return path_join(work->a, work->settings->out, wheel_name_format(work->a, &spec->wheel));
}

static struct kept load(struct arena *a, const struct build_spec *spec)
{
	struct kept kept;

	fields_load(a, fields, json_from_file(a, kept_path(a, spec, FACTS_FILE)), &kept);
	return kept;
}

static bool has_digest(struct arena *a, const char *path, const char *sha256)
{
	const char *digest;

	return hash_file(a, path, &digest, ERROR_IGNORED) == 0 && text_equal(digest, sha256);
}

int kept_lock(struct work *work, const struct build_spec *spec)
{
	const char *lock = kept_path(work->a, spec, "lock");

	if (!lock_try(work->a, lock) && (work_step(work, "waiting for another run that builds the same wheel") < 0 ||
					 lock_take(work->a, lock, work->err) < 0))
		return -1;
	file_remove_abandoned(work->a, kept_path(work->a, spec, "."));
	return 0;
}

/* With nothing kept under this key, the wheel of the same name in the output folder shows what has changed. */
static const char *reason_from_output(const struct work *work, const struct build_spec *spec)
{
	struct record old = record_in_wheel(work->a, delivered_wheel(work, spec));

	if (!old.key)
		return "not built before";

	const char *changes = changes_between(work->a, old.declared, spec->record.declared);

	return changes ? changes : "the state folder has no record of the earlier build";
}

static const char *environment_name(struct arena *a, const struct build_env *env)
{
	if (!text_equal(env->linked.dir, env->python.dir))
		return arena_printf(a, "%s %s", path_base(env->python.dir), path_base(env->linked.dir));
	return env->python.dir ? path_base(env->python.dir) : NULL;
}

/* The key has the values of the spec's own variables, but not the files that they name, such as a toolchain file. */
static json_t *digest_variables(const struct work *work, const struct build_spec *spec)
{
	struct arena *a = work->a;
	struct strings env = launcher_inherited_variables(work);
	json_t *digests = json_owned(a, json_object());

	for (size_t i = 0; i < env.n; i++)
		json_put_text(digests, text_before(a, env.v[i], "="),
			      hash_text(a, text_replace(a, env.v[i], work->dir, "")));
	for (size_t i = 0; i < spec->compile.variables.n; i++) {
		const char *variable = spec->compile.variables.v[i], *name = text_before(a, variable, "="), *digest;
		struct strings value = strings_of(a, text_after(variable + strlen(name), "="));
		struct strings files = inputs_named_by(a, &value);

		for (size_t j = 0; j < files.n; j++)
			if (*files.v[j] == '/' && hash_file(a, files.v[j], &digest, ERROR_IGNORED) == 0)
				json_put_text(digests, arena_printf(a, "%s's file %s", name, files.v[j]), digest);
	}
	return digests;
}

/* Nothing tells what a build of the user's own files has read, and such builds are the ones that reach out of their
 * folder. */
static const char *reason_from_recipe(struct arena *a, const struct build_spec *spec)
{
	const char *requirements = arena_printf(a, "%s\n%s", strings_join(a, &spec->compile.requirements, "\n"),
						strings_join(a, &spec->finish.smoke.requirements, "\n"));

	if (spec->finish.smoke.local_source)
		return "a folder is always built again";
	if (regex_find(a, "^(?:[^@;\\n]+@ *)?(?:/|\\.|file:)", requirements))
		return "a requirement is a folder or file on this machine";
	return switches_are_known(a, spec->source_id, spec->compile.subdir)
		       ? NULL
		       : "the state folder has no list of the variables that the source reads";
}

static const char *reason_from_machine(struct work *work, const struct build_spec *spec, const struct kept *kept)
{
	struct arena *a = work->a;
	struct build_env env;
	struct observed now;

	if (kept->record.grafted.n)
		return "the wheel holds copies of this machine's libraries";
	if (!build_env_find(work, spec, &kept->requirements, &env))
		return "the Python, the package index or the build requirements are not those of the earlier build";
	if (toolchain_observe(a, &work->toolchain, &env.linked, &now, work->err) < 0)
		return arena_strdup(a, work->err->text);

	const char *changes = changes_between(a, record_observed_to_json(a, &kept->record.observed),
					      record_observed_to_json(a, &now));

	if (changes)
		return changes;
	if ((changes = changes_between(a, kept->variables, digest_variables(work, spec))))
		return arena_printf(a, "the variable %s", changes);
	if (!text_equal(environment_name(a, &env), kept->environment))
		return "the build environment is not that of the earlier build";
	return inputs_changed(a, kept_path(a, spec, INPUTS_FILE));
}

static const char *digest_of_pin(struct arena *a, const struct recipe_donor *donor)
{
	return hash_text(a, arena_printf(a, "%s %s %s %s", donor->sha256, donor->library, donor->host_arch,
					 json_compact(a, donor->files)));
}

/* Kernels that others have compiled count only for as long as they are on offer. */
static const char *reason_from_lenders(struct arena *a, const struct cell *cell, const struct kept *kept)
{
	struct strings offered = { 0 };

	if (kept->pin && !(cell->borrows && text_equal(kept->pin, digest_of_pin(a, &cell->recipe->donor))))
		return "the kept wheel has the kernels of a donor that is not offered now";
	for (size_t i = 0; i < cell->packs.n; i++)
		strings_push(a, &offered, cell->packs.v[i].sha256);
	for (size_t i = 0; i < kept->packs.n; i++)
		if (!strings_has(&offered, kept->packs.v[i]))
			return "the kept wheel has published objects that are not offered now";
	return NULL;
}

static bool has_gpu_for_wheel(struct arena *a, const struct build_spec *spec)
{
	struct target target = spec->target;

	if (gpus_choose(a, &target).problem)
		return false;
	target.archs = finish_served_archs(a, spec, kept_wheel(a, spec));
	return !gpus_choose(a, &target).problem;
}

const char *kept_reason_to_build(struct work *work, const struct cell *cell, const struct build_spec *spec)
{
	struct kept kept = load(work->a, spec);
	const char *reason;

	if (!record_is_readable(&kept.record) || !json_equal(kept.record.declared, spec->record.declared))
		return reason_from_output(work, spec);
	if (kept.format != KEPT_FORMAT)
		return "the kept wheel is from another version of cuwheel";
	if (spec->is_compiled &&
	    ((reason = reason_from_recipe(work->a, spec)) || (reason = reason_from_machine(work, spec, &kept))))
		return reason;
	if ((reason = reason_from_lenders(work->a, cell, &kept)))
		return reason;
	if (kept.pending.n && has_gpu_for_wheel(work->a, spec))
		return "this machine now has a GPU for the smoke tests";
	if (kept.lacked_emulator && work->toolchain.cross.emulator)
		return "this machine now has an emulator for the smoke tests";
	if (!has_digest(work->a, kept_wheel(work->a, spec), kept.sha256))
		return "the kept wheel is missing or damaged";
	work->checks = kept.record.checks;
	work->ported = kept.record.ported;
	return NULL;
}

int kept_add(struct work *work, const struct cell *cell, const struct build_spec *spec, const struct raw_wheel *raw,
	     const struct finished_wheel *wheel)
{
	struct arena *a = work->a;
	struct kept kept = { .format = KEPT_FORMAT,
			     .record = wheel->record,
			     .pending = wheel->pending,
			     .packs = work->packs,
			     .pin = raw->borrowed.files.n ? digest_of_pin(a, &cell->recipe->donor) : NULL,
			     .variables = digest_variables(work, spec),
			     .environment = environment_name(a, &raw->env),
			     .lacked_emulator = work->toolchain.cross.python && !work->toolchain.cross.emulator };

	if (hash_file(a, wheel->path, &kept.sha256, work->err) < 0 ||
	    file_copy(wheel->path, kept_wheel(a, spec), work->err) < 0 ||
	    inputs_collect(a, work->dir, kept_path(a, spec, INPUTS_FILE), work->err) < 0)
		return -1;
	for (size_t i = 0; i < raw->env.requirements.n; i++)
		strings_push(a, &kept.requirements, text_without_credentials(a, raw->env.requirements.v[i]));
	return json_to_file(a, kept_path(a, spec, FACTS_FILE), fields_save(a, fields, &kept), work->err);
}

int kept_deliver(struct work *work, const struct build_spec *spec, const char **path)
{
	*path = delivered_wheel(work, spec);
	if (has_digest(work->a, *path, load(work->a, spec).sha256))
		return 0;
	return file_save_copy(kept_wheel(work->a, spec), *path, work->err);
}

/* A wheel does without its pack if that has left the state folder. */
int kept_deliver_pack(struct work *work, const struct build_spec *spec)
{
	struct arena *a = work->a;
	struct pack pack = load(a, spec).record.pack;

	if (!pack.sha256)
		return 0;

	const char *path = arena_printf(a, "%s/" PACKS_FOLDER "/%s", work->settings->out, pack_name(a, &pack));

	if (file_size(path) == pack.size || !pack_is_at(a, &pack, pack_kept_path(a, &pack)))
		return 0;
	return file_save_copy(pack_kept_path(a, &pack), path, work->err);
}
