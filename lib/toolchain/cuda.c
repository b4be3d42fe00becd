#include "toolchain/cuda.h"

#include "base/dir.h"
#include "base/regex.h"
#include "os/machine.h"
#include "os/process.h"
#include "toolchain/provision.h"
#include "wheel/version.h"

static void read_help(struct arena *a, const char *help, struct cuda *cuda)
{
	struct strings offered = regex_find_all(a, "'(sm_\\d+[af]?)'", help);

	if (archs_parse(a, strings_join(a, &offered, " "), &cuda->archs, ERROR_IGNORED) < 0)
		cuda->archs = (struct archs){ 0 };
	cuda->has_random_seed = help && strstr(help, "--frandom-seed") && strstr(help, "--objdir-as-tempdir");
}

static bool probe(struct arena *a, const char *home, struct cuda *cuda)
{
	*cuda = (struct cuda){ .home = path_real(a, home) };
	if (!cuda->home)
		return false;

	const char *nvcc = path_join(a, cuda->home, "bin/nvcc");

	cuda->version = regex_find(a, "release [\\d.]+, V(\\d[\\d.]*)", PROCESS_ANSWER(a, nvcc, "--version"));
	if (cuda->version)
		read_help(a, PROCESS_ANSWER(a, nvcc, "--help"), cuda);
	return cuda->version != NULL;
}

int cuda_open(struct arena *a, const char *home, struct cuda *cuda, struct error *err)
{
	return probe(a, home, cuda) ? 0 : error_set(err, "the nvcc in %s does not run", home);
}

static const char *chosen_home(void)
{
	return environ_value("CUDA_HOME") ? environ_value("CUDA_HOME") : environ_value("CUDA_PATH");
}

bool cuda_is_named(struct arena *a)
{
	return chosen_home() && !text_equal(path_real(a, chosen_home()), path_real(a, "/usr/local/cuda"));
}

/*
 * The nvcc on PATH may be a script that runs the real one, which says where it is. Debian's real one has no headers
 * beside it, so there the script's place counts.
 */
static const char *home_of(struct arena *a, const char *nvcc)
{
	struct process process = PROCESS(a, environ_scrubbed(a), nvcc, "--dryrun", "-E", "empty.cu");
	struct buffer said = { 0 };

	process.out = process.errors = &said;

	const char *bin = process_run(a, &process, ERROR_IGNORED) < 0
				  ? NULL
				  : regex_find(a, "^#\\$ _HERE_=(/.+)$", buffer_text(&said));

	if (bin && file_exists(path_join(a, path_dir(a, bin), "include/cuda_runtime.h")))
		return path_dir(a, bin);
	return path_dir(a, path_dir(a, nvcc));
}

static struct strings usual_homes(struct arena *a)
{
	const char *nvcc = path_find_program(a, "nvcc"), *real = nvcc ? path_real(a, nvcc) : NULL;
	struct strings homes = { 0 }, local = dir_names(a, "/usr/local");

	if (real)
		strings_push(a, &homes, home_of(a, real));
	for (size_t i = 0; i < local.n; i++)
		if (text_starts(local.v[i], "cuda"))
			strings_push(a, &homes, path_join(a, "/usr/local", local.v[i]));
	return homes;
}

bool cuda_find_default(struct arena *a, struct cuda *cuda)
{
	if (chosen_home())
		return probe(a, chosen_home(), cuda);

	struct strings homes = usual_homes(a);

	for (size_t i = 0; i < homes.n; i++)
		if (probe(a, homes.v[i], cuda))
			return true;
	return false;
}

static int find_pinned(struct arena *a, const struct target *target, const struct pins *pins, struct cuda *cuda,
		       struct error *err)
{
	const char *home;

	if (version_compare(target->cuda, "12") < 0)
		return error_set(err, "cuwheel installs no CUDA before 12; install %s and set CUDA_HOME", target->cuda);
	if (provision_cuda(a, pins, &home, err) < 0)
		return error_wrap(err, "installing CUDA %s failed; CUDA_HOME can name a toolkit instead", target->cuda);
	if (cuda_open(a, home, cuda, err) < 0)
		return -1;
	cuda->is_pinned = true;
	return 0;
}

static int find_chosen(struct arena *a, const char *version, struct cuda *cuda, struct error *err)
{
	const char *major = version_prefix(a, version, 1);

	if (!probe(a, chosen_home(), cuda))
		return error_set(err, "CUDA_HOME is %s, which has no working bin/nvcc; correct or unset it",
				 chosen_home());
	if (version_meets(a, cuda->version, major) != 1)
		return error_set(err,
				 "the cell is for CUDA %s, but CUDA_HOME holds nvcc %s; point it at a CUDA %s "
				 "toolkit, set toolchain: auto, or pass --cuda %s",
				 version, cuda->version, major, version_prefix(a, cuda->version, 2));
	return 0;
}

int cuda_find(struct arena *a, const struct toolchain_request *wanted, const struct strings *rejected,
	      struct cuda *cuda, struct error *err)
{
	const struct target *target = wanted->target;
	const struct pins *pins = &wanted->pins;
	enum toolchain_use use = wanted->use;

	if (use == TOOLCHAIN_PINNED)
		return find_pinned(a, target, pins, cuda, err);
	if (chosen_home() && !strings_has(rejected, path_real(a, chosen_home()))) {
		int rc = find_chosen(a, target->cuda, cuda, err);

		if (rc == 0 || !cuda->version || use == TOOLCHAIN_SYSTEM)
			return rc;
		note("passing over CUDA_HOME, whose nvcc %s can't build for CUDA %s", cuda->version, target->cuda);
	}

	struct strings all = usual_homes(a), homes = { 0 };

	for (size_t i = 0; i < all.n; i++)
		STRINGS_ADD(a, &homes, strings_has(rejected, path_real(a, all.v[i])) ? NULL : all.v[i]);
	for (size_t i = 0; i < homes.n; i++)
		if (probe(a, homes.v[i], cuda) && version_meets(a, cuda->version, target->cuda) == 1)
			return 0;
	for (size_t i = 0; i < homes.n; i++)
		if (probe(a, homes.v[i], cuda) &&
		    version_meets(a, cuda->version, version_prefix(a, target->cuda, 1)) == 1 &&
		    cuda_check_archs(a, cuda, &target->archs, err) == 0)
			return 0;
	if (use == TOOLCHAIN_SYSTEM)
		return error_set(err,
				 "no toolkit for CUDA %s and these arches is on PATH or in /usr/local; install one and "
				 "set CUDA_HOME, or set toolchain: auto",
				 target->cuda);
	return find_pinned(a, target, pins, cuda, err);
}

bool cuda_knows(const struct cuda *cuda, struct arch arch)
{
	return archs_has(&cuda->archs, (struct arch){ arch.sm, arch.suffix, false });
}

int cuda_check_archs(struct arena *a, const struct cuda *cuda, const struct archs *archs, struct error *err)
{
	if (cuda->archs.n == 0)
		return error_set(err, "%s/bin/nvcc does not list the architectures that it knows", cuda->home);
	for (size_t i = 0; i < archs->n; i++) {
		struct arch arch = archs->v[i];

		if (!cuda_knows(cuda, arch))
			return error_input(err, "nvcc %s can't build for %s; it knows %s", cuda->version,
					   arch_sm_name(a, arch), archs_format(a, &cuda->archs));
		if (arch.suffix == 'f' && !arch.ptx && archs_has(archs, (struct arch){ arch.sm, 0, false }))
			return error_input(err, "nvcc can't put sm_%d and sm_%df into one binary; keep one", arch.sm,
					   arch.sm);
	}
	return 0;
}

const char *cuda_target_folder(struct arena *a, const struct cuda *cuda)
{
	const char *cpu = text_after(machine_here(a).platform, "linux_");
	const char *target =
		arena_printf(a, "%s/targets/%s-linux", cuda->home, text_equal(cpu, "aarch64") ? "sbsa" : cpu);

	return file_exists(path_join(a, cuda->home, "include/cuda_runtime.h")) || !file_exists(target) ? NULL : target;
}

long cuda_newest_gcc(struct arena *a, const struct cuda *cuda)
{
	const char *target = cuda_target_folder(a, cuda);
	const char *header = file_text(a, path_join(a, target ? target : cuda->home, "include/crt/host_config.h"));
	const char *limit = regex_find(a, "^#if __GNUC__ > (\\d+)", header);
	long major;

	return limit && text_to_long(limit, &major) ? major : 0;
}

struct strings cuda_parts(struct arena *a, const struct cuda *cuda, bool for_links)
{
	struct strings names = strings_split(a,
					     "bin/nvcc bin/nvcc.profile bin/cudafe++ bin/ptxas bin/fatbinary "
					     "nvvm/bin/cicc nvvm/libdevice/libdevice.10.bc",
					     " ");

	if (for_links)
		STRINGS_ADD(a, &names, "bin/nvlink", "lib64/libcudart_static.a");
	for (size_t i = 0; i < names.n; i++)
		names.v[i] = path_join(a, cuda->home, names.v[i]);
	return names;
}
