#include "stages/build_env.h"

#include "base/regex.h"
#include "spec/torch_build.h"
#include "verify/fit.h"

/* The wheel's name was chosen before torch was at hand. */
static int check_abi(struct work *work, const struct build_spec *spec, const struct python_env *env)
{
	const char *named = regex_find(work->a, "cxx11abi(TRUE|FALSE)", spec->wheel.version);
	const char *real = named && spec->target.torch ? fit_torch_abi(work->a, env) : NULL;

	if (!real || text_equal(named, real))
		return 0;
	return error_input(
		work->err,
		"this torch has cxx11abi%s, unlike the usual builds; name the wheel so, with --set local_version=%s",
		real, text_replace(work->a, strchr(spec->wheel.version, '+') + 1, named, real));
}

int build_env_create(struct work *work, const struct build_spec *spec, const struct strings *requirements,
		     struct build_env *env)
{
	struct package_request request = work_packages(work, spec, requirements),
			       for_target = work_target_packages(work, spec, requirements);
	struct python_env python, linked;

	request.is_fresh = for_target.is_fresh = true;
	if (packages_shared(work->a, &request, &python, work->err) < 0)
		return error_wrap(work->err, "creating the build environment");
	linked = work->build_python = python;
	if (!for_target.base && packages_shared(work->a, &for_target, &linked, work->err) < 0)
		return error_wrap(work->err, "installing the build requirements for %s", spec->target.platform);
	if (torch_build_check(work->a, &spec->target, linked.torch_cuda, work->err) < 0 ||
	    check_abi(work, spec, &linked) < 0)
		return -1;
	*env = (struct build_env){ python, linked, *requirements, python_env_packages(work->a, &linked) };
	return 0;
}

bool build_env_find(struct work *work, const struct build_spec *spec, const struct strings *requirements,
		    struct build_env *env)
{
	struct package_request request = work_packages(work, spec, requirements),
			       for_target = work_target_packages(work, spec, requirements);

	if (!packages_find_shared(work->a, &request, &env->python))
		return false;
	env->linked = env->python;
	return for_target.base || packages_find_shared(work->a, &for_target, &env->linked);
}
