#include "toolchain/toolchain.h"

#include "base/file.h"
#include "base/hash.h"
#include "net/tools.h"
#include "toolchain/conda.h"
#include "toolchain/provision.h"
#include "toolchain/trial.h"

static const struct field cuda_fields[] = {
	FIELD(struct cuda, home),
	FIELD(struct cuda, version),
	FIELD_OF_TYPE(struct cuda, archs, archs_as_field),
	FIELD(struct cuda, has_random_seed),
	{ 0 },
};

static const struct field host_fields[] = {
	FIELD(struct host_compiler, cxx),
	FIELD(struct host_compiler, cc),
	FIELD(struct host_compiler, version),
	FIELD(struct host_compiler, is_gcc),
	FIELD(struct host_compiler, cc_is_gcc),
	FIELD(struct host_compiler, binutils),
	FIELD(struct host_compiler, parts),
	FIELD(struct host_compiler, linker),
	{ 0 },
};

const struct field toolchain_fields[] = {
	FIELD_STRUCT(struct toolchain, python, python_env_fields),
	FIELD_STRUCT(struct toolchain, cuda, cuda_fields),
	FIELD_STRUCT(struct toolchain, host, host_fields),
	FIELD_STRUCT(struct toolchain, cross, cross_fields),
	FIELD(struct toolchain, remarks),
	{ 0 },
};

/* A distribution's Python may lack its headers, which only root could add. */
static int find_python(struct arena *a, const struct toolchain_request *wanted, const struct python_env *user_env,
		       struct python_env *python, struct error *err)
{
	struct conda_spec spec = { .packages = strings_of(a, provision_python_package(a, wanted->target->python)) };
	const char *dir;

	if ((user_env ? python_env_probe(a, user_env->executable, python, err)
		      : python_env_provide(a, wanted->target->python, python, err)) < 0)
		return -1;
	if (!wanted->compiles || wanted->use == TOOLCHAIN_SYSTEM ||
	    file_exists(path_join(a, python->include, "Python.h")))
		return 0;
	if (conda_shared(a, &spec, &dir, err) < 0)
		return error_wrap(err,
				  "%s has no Python.h; install python%s-dev, since installing another Python failed",
				  python->executable, wanted->target->python);
	return python_env_probe(a, path_join(a, dir, "bin/python"), python, err);
}

static int check_platform(const struct machine *machine, const struct toolchain_request *wanted, struct error *err)
{
	if (!target_is_cross(wanted->target, machine))
		return target_require(wanted->target, machine, err);
	if (wanted->use == TOOLCHAIN_SYSTEM)
		return error_input(err,
				   "a cross build takes the pinned compilers; set toolchain: auto, or use a %s host",
				   wanted->target->platform);
	return 0;
}

static int find_cuda(struct arena *a, const struct toolchain_request *wanted, const struct strings *rejected,
		     struct toolchain *toolchain, struct error *err)
{
	const char *home;

	if (!toolchain->cross.python)
		return cuda_find(a, wanted, rejected, &toolchain->cuda, err);
	return cross_provide_cuda(a, wanted, &home, err) < 0 ? -1 : cuda_open(a, home, &toolchain->cuda, err);
}

/*
 * Under `auto`, a part that fails its trial gives way to the next one, and in the end to the pinned one. If there is
 * none, a whole toolchain serves anyway: the package may need no library's headers, or have flags against a clash.
 */
static int find_compilers(struct arena *a, const struct machine *machine, const struct toolchain_request *wanted,
			  struct toolchain *found, const char **missing, struct error *err)
{
	struct toolchain_request for_host = *wanted;
	struct toolchain doubtful = { 0 };
	struct strings rejected = { 0 };

	for (;;) {
		*missing = "cuda";
		if (target_uses_cuda(wanted->target) && find_cuda(a, wanted, &rejected, found, err) < 0)
			break;
		*missing = "host-compiler";
		if (host_find(a, machine, &for_host, found->cuda.home ? cuda_newest_gcc(a, &found->cuda) : 0,
			      &found->host, err) < 0)
			break;

		enum trial_result result = found->cross.python ? TRIAL_PASSED : trial_run(a, found, wanted, false, err);
		bool is_host = result == TRIAL_BLAMES_HOST;

		if (result == TRIAL_PASSED)
			return 0;
		if (result != TRIAL_BLAMES_TOOLKIT && !doubtful.host.cxx) {
			doubtful = *found;
			doubtful.remarks = strings_of(a, arena_strdup(a, err->text));
		}
		*missing = "cuda";
		if (wanted->use != TOOLCHAIN_AUTO ||
		    (is_host ? found->host.binutils || host_is_named(a) : found->cuda.is_pinned)) {
			if (!found->cuda.is_pinned)
				error_put(err, STATUS_FAILED, "%s\nWith toolchain: pinned, cuwheel installs its own",
					  err->text);
			break;
		}
		strings_printf(a, &found->remarks, "passed over, since %s", err->text);
		for_host.use = is_host ? TOOLCHAIN_PINNED : for_host.use;
		STRINGS_ADD(a, &rejected, is_host ? NULL : found->cuda.home);
	}
	if (!doubtful.host.cxx)
		return found->remarks.n ? error_set(err, "%s\nThe machine's own was %s", err->text, found->remarks.v[0])
					: -1;
	*found = doubtful;
	return 0;
}

int toolchain_find_pythons(struct arena *a, const struct machine *machine, const struct target *target,
			   struct toolchain *toolchain, struct error *err)
{
	if (python_env_provide(a, target->python, &toolchain->python, err) < 0)
		return -1;
	return target_is_cross(target, machine) ? cross_find(a, target, &toolchain->cross, err) : 0;
}

int toolchain_find(struct arena *a, const struct machine *machine, const struct toolchain_request *wanted,
		   const struct python_env *user_env, struct toolchain *toolchain, const char **missing,
		   struct error *err)
{
	struct toolchain found = { 0 };
	struct tools tools;

	*missing = "platform";
	if (check_platform(machine, wanted, err) < 0)
		return -1;
	*missing = "tools";
	if (tools_ensure(a, &tools, err) < 0)
		return -1;
	*missing = "python";
	if (find_python(a, wanted, user_env, &found.python, err) < 0 ||
	    (target_is_cross(wanted->target, machine) && cross_find(a, wanted->target, &found.cross, err) < 0))
		return -1;
	if (wanted->compiles && find_compilers(a, machine, wanted, &found, missing, err) < 0)
		return -1;
	*toolchain = found;
	return 0;
}

static int identify(struct arena *a, const char *version, struct strings parts, struct program_identity *program,
		    struct error *err)
{
	struct hash *hash = hash_start(a);

	for (size_t i = 0; i < parts.n; i++) {
		const char *digest = "";

		if (file_exists(parts.v[i]) && state_digest(a, parts.v[i], &digest, err) < 0)
			return -1;
		hash_add_text(hash, digest);
	}
	*program = (struct program_identity){ version, hash_finish(a, hash) };
	return 0;
}

int toolchain_digest(struct arena *a, const struct toolchain *toolchain, const char **digest, struct error *err)
{
	struct strings parts = toolchain->cuda.home ? cuda_parts(a, &toolchain->cuda, false) : (struct strings){ 0 };
	struct program_identity all;

	strings_extend(a, &parts, &toolchain->host.parts);
	if (identify(a, NULL, parts, &all, err) < 0)
		return -1;
	*digest = all.sha256;
	return 0;
}

int toolchain_observe(struct arena *a, const struct toolchain *toolchain, const struct python_env *env,
		      struct observed *observed, struct error *err)
{
	const struct host_compiler *host = &toolchain->host;
	const struct cuda *cuda = &toolchain->cuda;
	struct compilers_identity *compilers = &observed->compilers;
	struct strings variables = { 0 }, parts = strings_of(a, host->linker);

	strings_extend(a, &parts, &host->parts);
	environ_inherit(a, &variables, TOOLCHAIN_SEARCH_VARIABLES);
	strings_sort(&variables);
	*observed = (struct observed){ .python = toolchain->python.version,
				       .compilers.search_paths = hash_text(a, strings_join(a, &variables, "\n")) };
	if ((cuda->home && identify(a, cuda->version, cuda_parts(a, cuda, true), &compilers->nvcc, err) < 0) ||
	    identify(a, arena_printf(a, "%s %s", host->is_gcc ? "gcc" : "clang", host->version), parts,
		     &compilers->host, err) < 0)
		return -1;
	return python_env_observe_torch(a, env, &observed->torch, err);
}
