#include "spec/defaults.h"

#include "base/environ.h"
#include "config/rules.h"
#include "os/machine.h"
#include "wheel/version.h"

#define ARCHS_VARIABLE "TORCH_CUDA_ARCH_LIST"

static const struct default_python *local_python(struct defaults *d)
{
	if (!d->knows_python)
		d->python = d->probes->python(d->a);
	d->knows_python = true;
	return &d->python;
}

static const char *local_toolkit(struct defaults *d)
{
	if (!d->knows_toolkit)
		d->toolkit = d->probes->toolkit(d->a);
	d->knows_toolkit = true;
	return d->toolkit;
}

static struct archs local_gpus(struct defaults *d)
{
	if (!d->knows_gpus)
		d->gpus = d->probes->gpus(d->a);
	d->knows_gpus = true;
	return d->gpus;
}

const char *defaults_installed_torch(struct defaults *d)
{
	if (d->is_portable || !local_python(d)->torch_cuda)
		return NULL;

	const char *version = version_public(d->a, d->python.torch_version);

	return rule_torch(d->a, version) ? NULL : version;
}

static const char *default_cuda(struct defaults *d, const struct recipe *recipe, const struct strings *torch)
{
	struct arena *a = d->a;

	if (d->is_portable || text_equal(recipe->cuda, "cpu"))
		return recipe->cuda;
	if (recipe->torch && torch->n == 1 && text_equal(torch->v[0], defaults_installed_torch(d)))
		return version_prefix(a, d->python.torch_cuda, 2);

	const char *toolkit = local_toolkit(d);
	/* Another index has torch for several CUDA versions, so there the toolkit tells which one is meant. */
	bool has_choice = d->has_torch_index || recipe->torch_index;
	const char *torchs = !recipe->torch || (has_choice && (d->is_torch_given || environ_value("CUDA_HOME"))) ? NULL
			     : d->is_torch_given ? target_usual_cuda(a, torch->v[0])
						 : recipe->cuda;

	if (toolkit && (!torchs || version_meets(a, toolkit, version_prefix(a, torchs, 1)) == 1))
		return version_prefix(a, toolkit, 2);
	return torchs && version_meets(a, recipe->cuda, version_prefix(a, torchs, 1)) != 1 ? torchs : recipe->cuda;
}

int defaults_fill(struct defaults *d, const struct recipe *recipe, struct axes *axes, struct error *err)
{
	struct arena *a = d->a;

	if (axes->python.n == 0 && !recipe->abi3 && !local_python(d)->version)
		return error_input(err, "there is no usable python3 on PATH; pass --python");
	if (axes->python.n == 0)
		axes->python = strings_of(a, recipe->abi3 ? recipe->abi3 : d->python.version);
	if (axes->torch.n == 0 && recipe->torch)
		axes->torch = strings_of(a, defaults_installed_torch(d) ? defaults_installed_torch(d) : recipe->torch);
	if (axes->cuda.n == 0 && recipe->cuda)
		axes->cuda = strings_of(a, default_cuda(d, recipe, &axes->torch));
	if (axes->platform.n == 0)
		axes->platform = strings_of(a, machine_here(a).platform);
	return 0;
}

/* `origin` names where the text came from. */
static int parse_archs(struct defaults *d, const char *text, const char *origin, struct archs *archs, struct error *err)
{
	if (!text_equal(text, "native"))
		return archs_parse(d->a, text, archs, err) < 0 ? error_wrap(err, "%s", origin) : 0;
	*archs = local_gpus(d);
	return archs->n ? 0 : error_input(err, "%s is 'native', but this machine shows no GPU", origin);
}

int defaults_choose_archs(struct defaults *d, struct cell *cell, const char *given, const struct archs *configured,
			  struct error *err)
{
	const struct recipe *recipe = cell->recipe;
	struct archs archs = { 0 };
	int rc = 0;

	if (given)
		rc = parse_archs(d, given, "--archs", &archs, err);
	else if (recipe->archs_from_flag)
		archs = recipe->archs;
	else if (configured->n)
		archs = *configured;
	else if (environ_value(ARCHS_VARIABLE))
		rc = parse_archs(d, environ_value(ARCHS_VARIABLE), ARCHS_VARIABLE, &archs, err);
	else if (!d->is_portable && text_equal(cell->target.platform, machine_here(d->a).platform))
		archs = local_gpus(d);
	return rc < 0 ? -1 : matrix_set_archs(d->a, cell, archs.n ? &archs : &recipe->archs, err);
}
