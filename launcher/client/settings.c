#include "client/settings.h"

#include "base/path.h"

#define SETTINGS_FILE "launcher.json"
#define SETTING(member) FIELD(struct launcher_settings, member)

static const struct field fields[] = {
	SETTING(work),
	SETTING(source),
	SETTING(cxx),
	SETTING(cc),
	SETTING(nvcc),
	SETTING(cxx_is_gcc),
	SETTING(cc_is_gcc),
	SETTING(linker_writes_depfile),
	SETTING(archs),
	SETTING(shared_ptx),
	SETTING(allows_native),
	SETTING(allows_fewer_features),
	SETTING(nvcc_flags),
	SETTING(has_random_seed),
	SETTING(keep_lineinfo),
	SETTING(keep_debug),
	SETTING(torch_standard),
	SETTING(tegras),
	SETTING(gpus),
	SETTING(probe_header),
	SETTING(queue),
	SETTING(share.run),
	SETTING(share.cell),
	SETTING(share.limits[SCOPE_RUN].cores),
	SETTING(share.limits[SCOPE_RUN].memory),
	SETTING(share.limits[SCOPE_MACHINE].cores),
	SETTING(share.limits[SCOPE_MACHINE].memory),
	FIELD_STRUCT(struct launcher_settings, costs, costs_fields),
	SETTING(aliases),
	SETTING(redirects),
	SETTING(python_libdir),
	SETTING(ccache),
	SETTING(cache_dir),
	SETTING(remote_storage),
	SETTING(pass.only),
	SETTING(pass.is_dry),
	SETTING(pass.slice),
	SETTING(recompile),
	SETTING(earlier_texts),
	SETTING(added_flags),
	SETTING(added_nvcc_flags),
	SETTING(dropped_flags),
	SETTING(least_standard),
	SETTING(link_specs),
	SETTING(only_reads_cache),
	SETTING(cache_salt),
	SETTING(first),
	SETTING(donor.cubins),
	SETTING(donor.host_arch),
	SETTING(donor.compression),
	SETTING(donor.files),
	SETTING(donor.digests),
	SETTING(stand_ins),
	SETTING(torch_headers),
	SETTING(bridge),
	SETTING(lean_failures),
	{ 0 },
};

int launcher_settings_save(struct arena *a, const struct launcher_settings *settings, struct error *err)
{
	return json_to_file(a, path_join(a, settings->work, SETTINGS_FILE), fields_save(a, fields, settings), err);
}

int launcher_settings_load(struct arena *a, const char *launcher, struct launcher_settings *settings, struct error *err)
{
	const char *dir = path_real(a, path_dir(a, launcher));
	const json_t *json = NULL;

	while (dir && !text_equal(dir, "/") && !(json = json_from_file(a, path_join(a, dir, SETTINGS_FILE))))
		dir = path_dir(a, dir);
	fields_load(a, fields, json, settings);
	if (!settings->work)
		return error_input(err, "%s stands in for a compiler, and works only inside a build", launcher);
	if (!text_equal(dir, settings->work))
		return error_input(err,
				   "%s stands in for a compiler, and its build's folder has been moved; the log has "
				   "the real command",
				   launcher);
	return 0;
}
