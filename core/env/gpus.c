#include "env/gpus.h"

#include <stdlib.h>

#include "base/environ.h"
#include "base/regex.h"
#include "os/process.h"
#include "wheel/version.h"

#define VISIBLE "CUDA_VISIBLE_DEVICES"
#define ORDER "CUDA_DEVICE_ORDER"

struct device {
	const char *id; /* in CUDA_VISIBLE_DEVICES */
	int sm;
};

struct devices {
	struct device *v;
	size_t n;
};

/* One line for each GPU, in the order of the bus. */
static struct strings query(struct arena *a, const char *field)
{
	struct process process = { 0 };

	STRINGS_ADD(a, &process.argv, "nvidia-smi", arena_printf(a, "--query-gpu=%s", field), "--format=csv,noheader");
	return strings_split(a, process_answer(a, process), "\r\n");
}

static struct devices on_the_bus(struct arena *a)
{
	struct strings lines = query(a, "compute_cap");
	struct devices all = { 0 };
	struct archs one;

	for (size_t i = 0; i < lines.n; i++) {
		if (archs_parse(a, lines.v[i], &one, ERROR_IGNORED) < 0)
			return (struct devices){ 0 };
		*ARRAY_PUSH(a, all.v, all.n) = (struct device){ arena_printf(a, "%zu", i), one.v[0].sm };
	}
	return all;
}

/* Unless it is told otherwise, CUDA counts from the GPU that it takes to be the fastest. */
static const struct device *by_number(const struct devices *all, long number)
{
	bool is_by_bus = text_equal(environ_value(ORDER), "PCI_BUS_ID");

	for (size_t i = 0; i < all->n; i++) {
		long before = 0;

		for (size_t j = 0; j < all->n; j++)
			before += is_by_bus || all->v[j].sm == all->v[i].sm ? j < i : all->v[j].sm > all->v[i].sm;
		if (before == number)
			return &all->v[i];
	}
	return NULL;
}

static const struct device *find(struct arena *a, const struct devices *all, const char *id)
{
	long number;

	if (text_to_long(id, &number))
		return by_number(all, number);

	struct strings uuids = query(a, "uuid");
	const struct device *found = NULL;

	/* A slice has an id of its own, and only the largest GPUs can be sliced. */
	for (size_t i = 0; i < all->n; i++)
		if (text_starts(id, "MIG-") ? !found || (all->v[i].sm % 10 == 0 && found->sm % 10)
					    : i < uuids.n && text_starts(uuids.v[i], id))
			found = &all->v[i];
	return found;
}

/* As in CUDA, the list ends at the first entry that names no GPU. */
static struct devices visible(struct arena *a)
{
	struct devices all = on_the_bus(a), seen = { 0 };
	struct strings ids = strings_split(a, getenv(VISIBLE), ", ");
	const struct device *device;

	for (size_t i = 0; i < ids.n && (device = find(a, &all, ids.v[i])); i++)
		*ARRAY_PUSH(a, seen.v, seen.n) = (struct device){ ids.v[i], device->sm };
	return getenv(VISIBLE) ? seen : all;
}

static struct archs archs_of(struct arena *a, struct devices devices)
{
	struct archs archs = { 0 };

	for (size_t i = 0; i < devices.n; i++)
		archs_add(a, &archs, (struct arch){ .sm = devices.v[i].sm });
	return archs;
}

struct archs gpus_all(struct arena *a)
{
	return archs_of(a, on_the_bus(a));
}

struct archs gpus_in_use(struct arena *a)
{
	struct archs archs = archs_of(a, visible(a));

	return archs.n || !getenv(VISIBLE) ? archs : gpus_all(a);
}

/* The library that programs would load may be NVIDIA's forward-compatible one, which is newer than the driver. */
static long newest_cuda_of_library(void)
{
	int (*ask)(int *), version = 0;
	const void *symbol;

	if (machine_load_symbol("libcuda.so.1", "cuDriverGetVersion", &symbol, ERROR_IGNORED) < 0)
		return 0;
	memcpy((void *)&ask, (const void *)&symbol, sizeof ask);
	return ask(&version) == 0 ? version / 1000 : 0;
}

const char *gpus_driver_problem(struct arena *a, const char *cuda)
{
	long major = cuda ? strtol(cuda, NULL, 10) : 0;
	const char *needed = major >= 13 ? "580" : major == 12 ? "525" : "450";
	struct strings lines = major ? query(a, "driver_version") : (struct strings){ 0 };
	const char *driver = lines.n ? regex_find(a, "\\A\\d{3}\\.[\\d.]+", lines.v[0]) : NULL;

	if (!driver || version_compare(driver, needed) >= 0 || newest_cuda_of_library() >= major)
		return NULL;
	return arena_printf(
		a,
		"CUDA %ld needs NVIDIA's driver %s or later, and this machine has %s; update it, take a torch "
		"for an older CUDA, or put NVIDIA's forward-compatible driver on LD_LIBRARY_PATH",
		major, needed, driver);
}

struct gpu_choice gpus_choose(struct arena *a, const struct target *target)
{
	struct devices devices = visible(a);
	struct gpu_choice choice = { 0 };
	struct strings served = { 0 };

	for (size_t i = 0; i < devices.n; i++)
		if (target->archs.n == 0 || archs_serve(&target->archs, devices.v[i].sm) != ARCH_NO)
			strings_push(a, &served, devices.v[i].id);
	choice.problem =
		served.n ? gpus_driver_problem(a, target->cuda) : "this machine has no GPU that the wheel serves";
	if (!text_equal(target->platform, machine_here(a).platform))
		choice.problem = arena_printf(a, "it needs a %s machine with a GPU", target->platform);
	environ_inherit(a, &choice.variables, VISIBLE " " ORDER);
	if (served.n && served.n < devices.n) {
		environ_set(a, &choice.variables, VISIBLE, strings_join(a, &served, ","));
		if (!getenv(VISIBLE))
			environ_set(a, &choice.variables, ORDER, "PCI_BUS_ID");
	}
	return choice;
}
