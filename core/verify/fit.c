#include "verify/fit.h"

#include "base/path.h"
#include "base/regex.h"
#include "verify/demangle.h"
#include "verify/links.h"
#include "verify/system.h"
#include "verify/verify.h"
#include "wheel/version.h"

#define TORCH_SYMBOL "\\A(?:_Z(?:T[VIS])?NK?(?:3c10|2at|5torch|6caffe2)|aoti_torch_|torch_)"

static const struct binary *torch_library(struct arena *a, struct installation *env, const char *name)
{
	return installation_load(env, arena_printf(a, "%s/lib/%s", env->env.torch_dir, path_base(name)));
}

static bool is_exported(struct arena *a, const struct contents *contents, struct installation *env, const char *symbol)
{
	struct strings names =
		strings_split(a, "libc10.so libc10_cuda.so libtorch_cpu.so libtorch_cuda.so libtorch_python.so", " ");

	for (size_t i = 0; i < names.n; i++) {
		const struct binary *library = torch_library(a, env, names.v[i]);

		if (library && binary_exports(library, symbol))
			return true;
	}
	for (size_t i = 0; i < contents->binary_count; i++)
		if (binary_exports(&contents->binaries[i], symbol))
			return true;
	return false;
}

static const char *library_problem(struct arena *a, const struct target *target, struct installation *env,
				   const char *library)
{
	const char *cuda = regex_find(a, "\\Alibcudart\\.so\\.(\\d+)", library);

	if (cuda && target->cuda && target->torch && version_meets(a, target->cuda, cuda) != 1)
		return arena_printf(a, "needs %s, which this torch does not bring", library);
	if (system_provider(a, library) != PROVIDER_TORCH || !env)
		return NULL;
	return torch_library(a, env, library) ? NULL : arena_printf(a, "needs %s, which this torch lacks", library);
}

/* A wheel may have a library for each of several back ends, so one that loads is enough. */
const char *fit_problem(struct arena *a, const struct contents *contents, const struct target *target,
			struct installation *env, bool names_torch)
{
	const char *unfit = NULL;
	bool has_fitting = false;

	for (const struct binary *each = contents->binaries; each && each < contents->binaries + contents->binary_count;
	     each++) {
		const char *problem = NULL;
		bool is_for_torch = false, is_for_cuda = false;

		for (size_t i = 0; i < each->needed.n; i++) {
			const char *library = each->needed.v[i];

			is_for_torch = is_for_torch || system_provider(a, library) == PROVIDER_TORCH;
			is_for_cuda = is_for_cuda || text_starts(library, "libcudart.");
			if (!problem && !links_find(contents, library))
				problem = library_problem(a, target, env, library);
		}
		if (is_for_torch && !env && !names_torch)
			return "links torch, and does not say which; pass --env with that torch in it, so that its "
			       "symbols can tell";
		for (size_t i = 0; !problem && is_for_torch && env && i < each->import_count; i++)
			if (regex_find(a, TORCH_SYMBOL, each->imports[i].name) &&
			    !is_exported(a, contents, env, each->imports[i].name))
				return arena_printf(a, "was built against another torch: this one lacks %.200s",
						    demangle(a, each->imports[i].name));
		unfit = problem ? problem : unfit;
		has_fitting = has_fitting || (!problem && is_for_cuda);
	}
	return has_fitting ? NULL : unfit;
}

const char *fit_torch_abi(struct arena *a, const struct python_env *env)
{
	struct installation installation = { .a = a, .env = *env };
	const struct binary *c10 = env->torch_dir ? torch_library(a, &installation, "libc10.so") : NULL;
	int abi = c10 ? verify_abi_of(c10) : -1;

	return abi < 0 ? NULL : abi ? "TRUE" : "FALSE";
}
