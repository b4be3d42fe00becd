#include "stages/build_checks.h"

#include "base/dir.h"
#include "client/settings.h"
#include "stages/advice.h"
#include "wheel/version.h"

#define DOWNLOAD_HINT                                                                                          \
	"upstream's build may have downloaded a prebuilt wheel or skipped its extension, so turn that off in " \
	"build.env"
#define VENDORED_HINT "; if it is vendored, list the package's own binaries in verify.binaries"
#define LEFTOVER_HINT                                                                                    \
	", but lies in the source's folder. If an earlier build left it there, delete it or list it in " \
	"source.exclude" VENDORED_HINT

static void report(struct work *work, const struct build_spec *spec, const char *name, const struct strings *problems)
{
	if (problems->n)
		checks_add_lines(&work->checks, name,
				 strings_has(&spec->finish.skipped_checks, name) ? CHECK_SKIPPED : CHECK_FAIL,
				 problems);
}

static bool has_member_named(const struct wheel *wheel, const char *name)
{
	for (size_t i = 0; i < wheel->member_count; i++)
		if (text_equal(path_base(wheel->members[i].name), name))
			return true;
	return false;
}

/* A file that the build wrote itself is taken for a test of the compiler, which may well fail. */
static struct strings find_dropped(struct arena *a, const struct events *events, const struct strings *shipped,
				   const struct wheel *wheel)
{
	struct strings failed = { 0 }, problems = { 0 };

	strings_extend(a, &failed, &events->failed);
	strings_sort(&failed);
	for (size_t i = 0; i < failed.n; i++) {
		const char *name = failed.v[i];
		/* An event has '?' for bytes that are not UTF-8, so such a name can't be looked up. */
		bool is_library = text_ends(name, ".so"),
		     is_shipped = strings_has_sorted(shipped, name) || strchr(name, '?');

		if (is_library ? !has_member_named(wheel, path_base(name))
			       : is_shipped && !events_has_compiled(events, name))
			strings_printf(
				a, &problems,
				"%s failed to %s, and upstream's build went on without it; the log says why, and "
				"verify.skip can allow it",
				name, is_library ? "link" : "compile");
	}
	return problems;
}

/* nvcc takes one arch for -cubin and -ptx, so the launcher leaves those calls as they are. */
static struct strings find_unserved(struct arena *a, const struct build_spec *spec, const struct events *events)
{
	const struct archs *wanted = &spec->target.archs;
	struct strings problems = { 0 };
	struct archs made;

	if (spec->device_code == DEVICE_CODE_PER_FILE || events->loose_code.n == 0 ||
	    archs_parse(a, strings_join(a, &events->loose_code, ";"), &made, ERROR_IGNORED) < 0)
		return problems;
	for (size_t i = 0; problems.n == 0 && i < wanted->n; i++)
		if (archs_serve(&made, wanted->v[i].sm) == ARCH_NO)
			strings_printf(
				a, &problems,
				"upstream's build makes cubin or PTX files for %s alone, which %s can't run; patch its "
				"arch flags, or set device_code: per_file if that GPU does not need them",
				archs_format(a, &made), arch_sm_name(a, wanted->v[i]));
	return problems;
}

int build_check_calls(struct work *work, const struct build_spec *spec, const struct events *events,
		      const struct strings *shipped, const char *wheel)
{
	struct wheel opened;

	if (wheel_open(work->a, wheel, &opened, work->err) < 0)
		return error_recast(work->err, STATUS_FAILED);

	struct strings dropped = find_dropped(work->a, events, shipped, &opened),
		       unserved = find_unserved(work->a, spec, events);

	report(work, spec, "all-compiled", &dropped);
	report(work, spec, "loose-code", &unserved);
	for (size_t i = 0; i < spec->finish.skipped_checks.n; i++)
		if (text_among(spec->finish.skipped_checks.v[i], LAUNCHER_FEATURES_CHECK " " LAUNCHER_PORTABLE_CHECK))
			checks_add_turned_off(&work->checks, spec->finish.skipped_checks.v[i]);
	return checks_require(work->a, &work->checks, work->err);
}

void build_check_shortcut(struct work *work, const char *name, struct strings refusals, const char *success)
{
	strings_sort(&refusals);
	if (refusals.n)
		checks_add_lines(&work->checks, name, CHECK_SKIPPED, &refusals);
	else
		checks_add(&work->checks, name, CHECK_PASS, "%s", success);
}

static bool is_left_over(struct arena *a, const struct build_spec *spec, const struct binary *binary)
{
	const char *source = spec->finish.smoke.local_source;
	struct strings files;

	if (!source || dir_files(a, source, NULL, NULL, &files, ERROR_IGNORED) < 0)
		return false;
	for (size_t i = 0; i < files.n; i++)
		if (text_ends(files.v[i], binary->path))
			return true;
	return false;
}

/* The launcher noted the build id of all that it linked. */
void build_check_origin(struct work *work, const struct build_spec *spec, const struct raw_wheel *raw,
			const struct contents *contents, const struct strings *grafted, struct strings *libraries)
{
	struct arena *a = work->a;
	const struct strings *patterns = &spec->finish.binaries;
	struct strings own = { 0 }, problems = { 0 };
	bool is_pure = spec->finish.expects_no_binary && patterns->n == 0;

	for (size_t i = 0; i < contents->binary_count; i++) {
		const struct binary *binary = &contents->binaries[i];

		if (raw->kit_checks ? patterns->n == 0 || path_matches_any(patterns, binary->path)
				    : strings_has(&raw->build_ids, binary->build_id)) {
			strings_push(a, &own, binary->path);
			STRINGS_ADD(a, libraries, binary->is_library ? binary->path : NULL);
		} else if (!strings_has(grafted, binary->path) &&
			   (patterns->n == 0 || path_matches_any(patterns, binary->path))) {
			strings_printf(a, &problems, "%s was not linked by this build%s", binary->path,
				       is_left_over(a, spec, binary) ? LEFTOVER_HINT
				       : patterns->n		     ? ""
								     : VENDORED_HINT);
		}
	}
	/* setuptools skips an extension if a copy of it is newer than its sources. */
	bool has_leftover = strstr(strings_join(a, &problems, "\n"), LEFTOVER_HINT);

	if (!is_pure && own.n == 0 && !has_leftover) {
		problems = (struct strings){ 0 };
		strings_printf(a, &problems, "nothing in the wheel was compiled here; %s",
			       spec->target.archs.n ? advice_for_no_kernels(a, spec) : DOWNLOAD_HINT);
	} else if (spec->target.archs.n && raw->cuda_files == 0 && !has_leftover) {
		strings_printf(a, &problems, "no CUDA file was compiled here; %s", advice_for_no_kernels(a, spec));
	}
	if (raw->kit_checks && own.n && problems.n == 0)
		checks_add(&work->checks, "compiled-here", CHECK_SKIPPED,
			   "a kit has built it, which sees the compiles of CUDA files, and not what is linked");
	else
		checks_conclude(&work->checks, "compiled-here", &problems, "%s",
				own.n ? strings_join(a, &own, ", ") : "the recipe expects no binary");
}

int build_check_identity(struct work *work, const struct build_spec *spec, const char *name, const char *version)
{
	const char *distribution = name_for_file(work->a, name);

	version = version_public(work->a, version_normalize(work->a, version));
	if (text_equal(distribution, spec->wheel.distribution) && text_equal(version, spec->version))
		return 0;
	return error_input(work->err,
			   "the source builds %s %s, but the recipe says %s %s; correct its name or version%s",
			   distribution, version, spec->name, spec->version,
			   work->version_remark ? arena_printf(work->a, " (%s)", work->version_remark) : "");
}
