#include "toolchain/provision.h"

#include "base/dir.h"
#include "base/regex.h"
#include "toolchain/conda.h"
#include "toolchain/cuda.h"
#include "toolchain/packages.h"

int provision_linker_names(struct arena *a, const char *home, struct error *err)
{
	const char *lib = path_join(a, home, "lib"), *lib64 = path_join(a, home, "lib64");
	struct strings files = dir_names(a, lib);

	for (size_t i = 0; i < files.n; i++) {
		const char *plain = regex_find(a, "^(lib.*\\.so)\\.\\d", files.v[i]);

		if (plain && !file_exists(path_join(a, lib, plain)) &&
		    file_symlink(files.v[i], path_join(a, lib, plain), err) < 0)
			return -1;
	}
	return file_exists(lib64) ? 0 : file_symlink("lib", lib64, err);
}

static int link_target(struct arena *a, const char *dir, const void *context, struct error *err)
{
	const char *target = cuda_target_folder(a, &(struct cuda){ .home = dir });

	(void)context;
	if (!target)
		return 0;
	target = path_below(target, dir);
	dir_remove(path_join(a, dir, "include"));
	if (file_symlink(path_join(a, target, "include"), path_join(a, dir, "include"), err) < 0)
		return -1;
	return file_symlink(path_join(a, target, "lib"), path_join(a, dir, "lib64"), err);
}

int provision_cuda(struct arena *a, const struct pins *pins, const char **home, struct error *err)
{
	struct python_env venv;

	if (pins->cuda_is_from_conda)
		return conda_shared(a, &(struct conda_spec){ .packages = pins->cuda, .adapt = link_target }, home, err);
	if (packages_for_tools(a, strings_join(a, &pins->cuda, " "), &venv, err) < 0)
		return -1;
	*home = arena_printf(a, "%s/nvidia/cu%s", venv.site, regex_find(a, "==(\\d+)", pins->cuda.v[0]));
	/* nvlink looks there for the library that optimises at link time. */
	if (!file_exists(path_join(a, *home, "nvvm/lib64")) &&
	    file_symlink("../lib", path_join(a, *home, "nvvm/lib64"), err) < 0)
		return -1;
	return provision_linker_names(a, *home, err);
}

const char *provision_python_package(struct arena *a, const char *minor)
{
	return arena_printf(a, "python%s=%s", text_ends(minor, "t") ? "-freethreading" : "",
			    text_before(a, minor, "t"));
}
