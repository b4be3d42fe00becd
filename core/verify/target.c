#include "verify/target.h"

#include "base/dir.h"
#include "base/regex.h"
#include "wheel/metadata.h"
#include "wheel/requirement.h"

static const char *find_site(struct arena *a, const char *root, struct target *target)
{
	struct strings names = dir_names(a, path_join(a, root, "lib"));

	for (size_t i = 0; i < names.n; i++) {
		const char *site = arena_printf(a, "%s/lib/%s/site-packages", root, names.v[i]);
		const char *version = regex_find(a, "\\Apython(3\\.\\d+)\\z", names.v[i]);

		/* conda adds the link python3.1 beside python3.1x. */
		if (version && file_is_dir(site) && !dir_link_target(a, path_dir(a, site))) {
			target->python_version = version;
			target->python = path_real(a, arena_printf(a, "%s/bin/python%s", root, version));
			return site;
		}
	}
	if (file_is_dir(path_join(a, root, "Lib/site-packages")))
		return path_join(a, root, "Lib/site-packages");
	names = dir_names(a, root);
	return strstr(strings_join(a, &names, "/"), ".dist-info") ? root : NULL;
}

int target_open(struct arena *a, const char *path, struct target *target, struct error *err)
{
	const char *root = path_absolute(a, path);

	*target = (struct target){ .a = a };
	if (file_exists(root) && !file_is_dir(root))
		root = path_dir(a, path_dir(a, root));
	target->site = find_site(a, root, target);
	if (!target->site)
		return error_input(err, "%s is not a Python environment: it has no site-packages", path);

	const char *facts = file_text(a, path_join(a, target->site, "torch/version.py"));

	target->torch_version = facts ? regex_find(a, "^__version__.*= *['\"](.+)['\"]", facts) : NULL;
	target->torch_cuda = facts ? regex_find(a, "^cuda\\b.*= *['\"](.+)['\"]", facts) : NULL;
	return 0;
}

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
	struct strings lines = metadata_values(a, metadata ? metadata : "", "Requires-Dist");

	for (size_t i = 0; i < lines.n; i++) {
		struct requirement requirement = requirement_parse(a, lines.v[i]);

		if (requirement_applies(a, &requirement, wheel) != TRUTH_NO && !strings_has(names, requirement.name))
			strings_push(a, names, requirement.name);
	}
}

json_t *target_libraries(struct arena *a, const struct target *target, const struct wheel *wheel)
{
	const char *torch = path_join(a, target->site, "torch/lib");
	struct strings entries = dir_names(a, target->site), files = dir_names(a, torch), wanted = { 0 };
	json_t *libraries = json_owned(a, json_object());

	for (size_t i = 0; i < files.n; i++)
		add_library(a, libraries, path_join(a, torch, files.v[i]));
	STRINGS_ADD(a, &wanted, "nvidia-*", "cuda-*");
	add_dependencies(a, wheel->metadata, &wheel->name, &wanted);
	for (size_t i = 0; i < wanted.n; i++) { /* which grows, by the dependencies of dependencies */
		for (size_t j = 0; j < entries.n; j++) {
			const char *entry = entries.v[j], *info = path_join(a, target->site, entry);

			if (!text_ends(entry, ".dist-info") ||
			    !path_matches(wanted.v[i], name_normalize(a, arena_copy(a, entry, strcspn(entry, "-")))))
				continue;

			const char *record = file_text(a, path_join(a, info, "RECORD"));

			files = strings_split(a, record ? record : "", "\n");
			for (size_t k = 0; k < files.n; k++)
				if (strstr(files.v[k], ".so") || strstr(files.v[k], ".dll"))
					add_library(a, libraries,
						    path_join(a, target->site,
							      arena_copy(a, files.v[k], strcspn(files.v[k], ","))));
			add_dependencies(a, file_text(a, path_join(a, info, "METADATA")), &wheel->name, &wanted);
		}
	}
	return libraries;
}

const struct binary *target_load(struct target *target, const char *path)
{
	for (size_t i = 0; i < target->loaded_count; i++)
		if (text_equal(target->loaded[i]->path, path))
			return target->loaded[i];

	struct binary *binary = arena_alloc(target->a, sizeof *binary);
	struct arena scratch = { 0 };
	struct error err;
	int fd = file_open(&scratch, path, &err);
	bool is_read =
		fd >= 0 && binary_read(target->a, arena_strdup(target->a, path),
				       (struct span){ fd, 0, file_size(path) }, BINARY_EXPORTS, binary, &err) == 0;

	arena_release(&scratch);
	if (!is_read || binary->format == BINARY_NONE)
		return NULL;
	target->loaded = arena_grow(target->a, target->loaded, target->loaded_count, sizeof(struct binary *));
	return target->loaded[target->loaded_count++] = binary;
}
