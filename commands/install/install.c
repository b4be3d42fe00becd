#include "install/steps.h"

struct install_request *install_find(const struct installer *in, const char *package)
{
	for (size_t i = 0; i < in->count; i++)
		if (text_equal(in->requests[i].wheel.name, package))
			return &in->requests[i];
	return NULL;
}

bool install_is_present(const struct install_request *request)
{
	return request->wheel.sha256 && text_equal(request->wheel.sha256, request->installed.sha256);
}

int install_open(struct installer *in, const struct strings *packages, const char *env_path)
{
	for (size_t i = 0; i < packages->n; i++) {
		struct package_reference *package = &ARRAY_PUSH(in->a, in->requests, in->count)->package;

		if (reference_parse(in->a, &in->run.config, packages->v[i], package, in->err) < 0)
			return -1;
		package->recipe = reference_recipe_for(in->a, &in->run.config, package->name);
	}
	return target_env_open(in->a, env_path, in->run.settings.deadline, &in->env, in->err);
}

static bool lacks_a_wheel(const struct installer *in)
{
	for (size_t i = 0; i < in->count; i++)
		if (!in->requests[i].origin)
			return true;
	return false;
}

int install_run(struct installer *in, struct strings *added)
{
	struct env_change change;

	if (in->store && from_store_pick(in) < 0)
		return -1;
	for (struct install_request *each = in->requests; each < in->requests + in->count; each++) {
		if (!each->origin && from_source_plan(in, each) < 0)
			return -1;
		if (install_find(in, each->wheel.name) != each)
			return error_input(in->err, "%s and %s are the same package",
					   install_find(in, each->wheel.name)->package.name, each->package.name);
	}

	int status = resolution_run(in);

	/* What a built wheel needs is known only once it exists, so each build is followed by another resolution. */
	while (status == STATUS_OK && lacks_a_wheel(in))
		if ((status = from_source_build(in)) == STATUS_OK)
			status = resolution_run(in);
	if (status != STATUS_OK)
		return status;
	return resolution_conclude(in, &change) < 0 ? -1 : env_change_apply(in->a, &in->env, &change, added, in->err);
}
