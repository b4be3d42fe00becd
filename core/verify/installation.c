#include "verify/installation.h"

#include "base/dir.h"
#include "base/regex.h"
#include "net/installed.h"
#include "wheel/requirement.h"
#include "wheel/version.h"

static void add_library(struct arena *a, json_t *libraries, const char *path)
{
	const char *name = text_lower(a, path_base(path));

	if ((text_ends(name, ".so") || strstr(name, ".so.") || text_ends(name, ".dll")) &&
	    !json_object_get(libraries, name))
		json_put_text(libraries, name, path);
}

static void add_dependencies(struct arena *a, const char *metadata, const struct wheel_name *wheel,
			     struct strings *names)
{
	struct requirements all = requirements_of(a, metadata ? metadata : "", wheel);

	for (size_t i = 0; i < all.n; i++)
		if (!strings_has(names, all.v[i].name))
			strings_push(a, names, all.v[i].name);
}

static void add_site(struct arena *a, const char *site, const struct wheel *wheel, json_t *libraries)
{
	const char *torch = path_join(a, site, "torch/lib"), *lib = path_dir(a, path_dir(a, site));
	struct strings infos = installed_dist_infos(a, &(struct strings){ &site, 1 }), files = dir_names(a, torch),
		       wanted = { 0 };

	for (size_t i = 0; i < files.n; i++)
		add_library(a, libraries, path_join(a, torch, files.v[i]));
	/* conda has all libraries in one folder, which its Python searches. */
	files = file_exists(path_join(a, lib, "../conda-meta")) ? dir_names(a, lib) : (struct strings){ 0 };
	for (size_t i = 0; i < files.n; i++)
		add_library(a, libraries, path_join(a, lib, files.v[i]));
	STRINGS_ADD(a, &wanted, "nvidia-*", "cuda-*");
	add_dependencies(a, wheel->metadata, &wheel->name, &wanted);
	for (size_t i = 0; i < wanted.n; i++) { /* The list grows by the dependencies of dependencies. */
		for (size_t j = 0; j < infos.n; j++) {
			const char *info = infos.v[j];

			if (!path_matches(wanted.v[i], name_normalize(a, text_before(a, path_base(info), "-"))))
				continue;
			files = strings_split(a, file_text(a, path_join(a, info, "RECORD")), "\n");
			for (size_t k = 0; k < files.n; k++)
				if (strstr(files.v[k], ".so") || strstr(files.v[k], ".dll"))
					add_library(a, libraries, path_join(a, site, text_before(a, files.v[k], ",")));
			add_dependencies(a, file_text(a, path_join(a, info, "METADATA")), &wheel->name, &wanted);
		}
	}
}

json_t *installation_libraries(struct arena *a, const struct installation *target, const struct wheel *wheel)
{
	json_t *libraries = json_owned(a, json_object());

	add_site(a, target->env.site, wheel, libraries);
	if (target->user_env)
		add_site(a, target->user_env->site, wheel, libraries);
	return libraries;
}

const struct binary *installation_load(struct installation *target, const char *path)
{
	for (size_t i = 0; i < target->loaded_count; i++)
		if (text_equal(target->loaded[i]->path, path))
			return target->loaded[i];

	struct binary *binary = arena_alloc(target->a, sizeof *binary);
	struct arena scratch = { 0 };
	int fd = file_open(&scratch, path, ERROR_IGNORED);
	bool is_read = fd >= 0 &&
		       binary_read(target->a, arena_strdup(target->a, path), (struct span){ fd, 0, file_size(path) },
				   BINARY_EXPORTS, binary, ERROR_IGNORED) == 0;

	arena_release(&scratch);
	if (!is_read || binary->format == BINARY_NONE)
		return NULL;
	target->loaded = arena_grow(target->a, target->loaded, target->loaded_count, sizeof(struct binary *));
	return target->loaded[target->loaded_count++] = binary;
}

int installation_suits(struct installation *target, const struct contents *contents, struct error *err)
{
	struct arena *a = target->a;
	const struct wheel_name *name = &contents->wheel.name;
	const char *const samples[] = { path_join(a, target->env.site, "torch/lib/libc10.so"),
					path_join(a, target->env.site, "torch/lib/c10.dll"), target->env.executable };
	const char *minor = regex_find(a, "\\Acp3(\\d+)\\z", name->python), *there = target->env.version;
	const struct binary *sample = NULL;
	bool has_library = false, has_match = false;

	if (minor && there &&
	    version_meets(a, there, arena_printf(a, "%s3.%s", text_equal(name->abi, "abi3") ? ">=" : "==", minor)) != 1)
		return error_input(err, "the wheel is for Python 3.%s, but the environment has %s", minor, there);
	for (size_t i = 0; !sample && i < COUNT_OF(samples); i++)
		sample = samples[i] ? installation_load(target, samples[i]) : NULL;
	for (size_t i = 0; sample && i < contents->binary_count; i++) {
		const struct binary *binary = &contents->binaries[i];

		has_library = has_library || binary->is_library;
		has_match =
			has_match || (binary->format == sample->format && text_equal(binary->machine, sample->machine));
	}
	return has_library && !has_match
		       ? error_input(err, "the wheel is for %s, and the environment for another platform",
				     name->platform)
		       : 0;
}
