#include "verify/device.h"

#include "base/path.h"
#include "verify/demangle.h"
#include "verify/verify.h"

enum { MOST_NAMED = 3 };

struct coverage device_coverage(const struct contents *contents, const struct strings *binaries, int gpu)
{
	struct coverage coverage = { 0 };

	for (size_t i = 0; i < contents->binary_count; i++) {
		const struct fatbin *fatbin = &contents->binaries[i].fatbin;

		if (binaries->n && !path_matches_any(binaries, contents->binaries[i].path))
			continue;
		coverage.files += fatbin->file_count;
		for (size_t j = 0; j < fatbin->file_count; j++) {
			enum arch_fit fit = archs_serve(&fatbin->files[j].archs, gpu);

			coverage.native += fit == ARCH_NATIVE;
			coverage.ptx += fit == ARCH_THROUGH_PTX;
		}
	}
	return coverage;
}

static bool has_arch(const struct kernel_file *file, struct arch promise)
{
	for (size_t i = 0; i < file->archs.n; i++)
		if (arch_stands_for(file->archs.v[i], promise))
			return true;
	return false;
}

static bool runs_on(const struct kernel_file *file, struct arch gpu)
{
	return archs_serve(&file->archs, gpu.sm) != ARCH_NO;
}

static const char *describe_file(struct arena *a, const struct binary *binary, size_t index)
{
	const struct kernel_file *file = &binary->fatbin.files[index];
	const char *what = file->source	  ? path_base(file->source)
			   : file->kernel ? arena_printf(a, "with %.160s", demangle(a, file->kernel))
					  : NULL;

	return arena_printf(a, "%s: kernel file %zu%s%s%s has %s", binary->path, index + 1, what ? " (" : "",
			    what ? what : "", what ? ")" : "", archs_format(a, &file->archs));
}

/* What is wrong if some kernel files fail the test, naming the first few; or NULL. */
static const char *find_uncovered(const struct verification *v, bool (*covers)(const struct kernel_file *, struct arch),
				  struct arch arch)
{
	struct buffer named = { 0 };
	size_t files = 0, lacking = 0;

	for (size_t i = 0; i < v->contents->binary_count; i++) {
		const struct binary *binary = &v->contents->binaries[i];

		for (size_t j = 0; verify_is_own(v, binary) && j < binary->fatbin.file_count; j++, files++)
			if (!covers(&binary->fatbin.files[j], arch) && lacking++ < MOST_NAMED)
				buffer_printf(v->a, &named, "\n  %s", describe_file(v->a, binary, j));
	}
	if (lacking == 0 || (v->expected->device_code == DEVICE_CODE_PER_FILE && lacking < files))
		return NULL;
	return arena_printf(v->a, "%zu of %zu kernel files%s%s", lacking, files, buffer_text(&named),
			    lacking > MOST_NAMED ? "\n  ..." : "");
}

/* The arches of all entries, or only of those that have kernels. */
static struct archs archs_present(const struct verification *v, bool counts_empty)
{
	struct archs all = { 0 };

	for (size_t i = 0; i < v->contents->binary_count; i++) {
		const struct fatbin *fatbin = &v->contents->binaries[i].fatbin;

		if (!verify_is_own(v, &v->contents->binaries[i]))
			continue;
		for (size_t j = 0; counts_empty && j < fatbin->entry_count; j++)
			archs_add(v->a, &all, fatbin->entries[j].arch);
		for (size_t j = 0; j < fatbin->file_count; j++)
			for (size_t k = 0; k < fatbin->files[j].archs.n; k++)
				archs_add(v->a, &all, fatbin->files[j].archs.v[k]);
	}
	return all;
}

/* The launcher adds such code where upstream asks for a chip's own features. */
static bool refines(struct arch code, struct arch promise)
{
	return code.suffix && code.sm == promise.sm && code.ptx == promise.ptx;
}

static struct archs extras(struct arena *a, const struct archs *present, const struct archs *promised)
{
	struct archs unasked = { 0 };

	for (size_t i = 0; i < present->n; i++) {
		bool is_asked = false;

		for (size_t j = 0; j < promised->n; j++)
			is_asked = is_asked || arch_stands_for(present->v[i], promised->v[j]) ||
				   refines(present->v[i], promised->v[j]);
		if (!is_asked)
			archs_add(a, &unasked, present->v[i]);
	}
	return unasked;
}

static void check_promises(const struct verification *v, const char *name, const struct archs *present)
{
	const struct expectations *expected = v->expected;
	struct archs anywhere = archs_present(v, true), promised = { 0 };
	struct strings problems = { 0 };
	size_t files = device_coverage(v->contents, &expected->binaries, 0).files;

	for (size_t i = 0; i < expected->archs.n; i++) {
		struct arch arch = expected->archs.v[i];

		arch.ptx = arch.ptx || expected->device_code == DEVICE_CODE_PTX;
		archs_add(v->a, &promised, arch);
	}
	for (size_t i = 0; i < promised.n; i++) {
		struct arch arch = promised.v[i];
		const char *uncovered = find_uncovered(v, has_arch, arch);

		if (uncovered)
			strings_printf(v->a, &problems, "%s is %smissing from %s", arch_code_name(v->a, arch),
				       archs_has(&anywhere, arch) && !archs_has(present, arch)
					       ? "only in a stub without kernels, and "
					       : "",
				       uncovered);
	}

	struct archs unasked = extras(v->a, present, &promised);

	if (unasked.n && expected->refuse_extra_archs)
		strings_printf(v->a, &problems,
			       "it also has %s, so some file was compiled past the launcher or is linked in prebuilt",
			       archs_format(v->a, &unasked));
	checks_conclude(v->checks, name, &problems, "%s in %s of %zu kernel file%s%s%s", archs_format(v->a, &promised),
			expected->device_code == DEVICE_CODE_PER_FILE ? "at least one" : "each", files,
			files == 1 ? "" : "s", unasked.n ? "; extra: " : "", archs_format(v->a, &unasked));
}

void verify_archs(const struct verification *v, const char *name)
{
	struct archs present = archs_present(v, false);
	const char *found = present.n ? archs_format(v->a, &present) : "no kernels";

	if (v->expected->device_code == DEVICE_CODE_NONE && (present.n || !v->expected->archs.n))
		checks_add(v->checks, name, present.n ? CHECK_FAIL : CHECK_PASS,
			   "no device code is expected, and it has %s", found);
	else if (v->expected->archs.n == 0)
		checks_add(v->checks, name, CHECK_SKIPPED, "no arch list to compare with; it has %s", found);
	else if (present.n == 0)
		checks_add(v->checks, name, CHECK_FAIL, "%s is promised, but the wheel has no kernels%s",
			   archs_format(v->a, &v->expected->archs),
			   v->expected->is_ours
				   ? ". If the package only calls CUDA's libraries, set device_code: none; if a "
				     "variable turns its kernels on, set that in build.env"
				   : "");
	else
		check_promises(v, name, &present);
}

/* Where upstream picks each file's arches, a helper file may have code for a GPU that the package does not serve. */
static bool record_excludes(const struct verification *v, int gpu)
{
	const struct record_inputs *inputs = &v->contents->record.inputs;

	return inputs->device_code == DEVICE_CODE_PER_FILE && inputs->archs.n &&
	       archs_serve(&inputs->archs, gpu) == ARCH_NO;
}

static void check_gpu(const struct verification *v, const char *name, int gpu)
{
	struct coverage coverage = device_coverage(v->contents, &v->expected->binaries, gpu);
	const char *uncovered = find_uncovered(v, runs_on, (struct arch){ .sm = gpu });
	size_t left = coverage.files - coverage.native - coverage.ptx;

	if (coverage.files == 0)
		checks_add(v->checks, name, v->expected->device_code == DEVICE_CODE_NONE ? CHECK_SKIPPED : CHECK_FAIL,
			   "the wheel has no kernels");
	else if (uncovered)
		checks_add(v->checks, name, CHECK_FAIL, "sm_%d can't run %s", gpu, uncovered);
	else if (record_excludes(v, gpu))
		checks_add(v->checks, name, CHECK_FAIL,
			   "some files have code for sm_%d, but the wheel was not built for it", gpu);
	else
		checks_add(
			v->checks, name, CHECK_PASS, "sm_%d runs it %s%s", gpu,
			coverage.ptx == 0 ? "natively"
			: coverage.native == 0
				? "through PTX, which takes a driver as new as the toolkit"
				: arena_printf(v->a, "natively, but %zu kernel files through PTX", coverage.ptx),
			left ? arena_printf(v->a, "; %zu of %zu kernel files are for other GPUs", left, coverage.files)
			     : "");
}

void verify_gpus(const struct verification *v, const char *name)
{
	for (size_t i = 0; i < v->expected->gpu_count; i++)
		check_gpu(v, arena_printf(v->a, "%s %s", name, v->expected->gpus[i].name), v->expected->gpus[i].sm);
}
