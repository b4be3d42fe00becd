#include "build/proof.h"

#include "base/path.h"
#include "compile/events.h"
#include "verify/checks.h"
#include "wheel/build_id.h"

#define DOWNLOAD_HINT                                                                                            \
	"; upstream's build may have downloaded a prebuilt wheel or skipped its extension, so turn that off in " \
	"build.env"

static int sort_binaries(struct cw_job *job, const struct events *events, struct strings *own, struct strings *foreign)
{
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < job->wheel.member_count; i++) {
		const struct wheel_member *member = &job->wheel.members[i];
		struct arena scratch = { 0 };
		unsigned char head[20];

		rc = wheel_member_head(&job->wheel, member, head, sizeof head, job->err);
		/* Programs and shared objects, but no cubins. */
		if (rc == 0 && memcmp(head, "\177ELF", 4) == 0 && (head[16] == 2 || head[16] == 3) && head[18] != 190) {
			int fd = wheel_member_spool(&scratch, &job->wheel, member, job->err);

			rc = fd < 0 ? -1 : 0;
			strings_push(job->a,
				     fd >= 0 && strings_has(&events->build_ids, build_id_read(&scratch, fd)) ? own
													     : foreign,
				     member->name);
		}
		arena_release(&scratch);
	}
	return rc;
}

static bool any_matches(const char *pattern, const struct strings *names)
{
	for (size_t i = 0; i < names->n; i++)
		if (path_matches(pattern, names->v[i]))
			return true;
	return false;
}

int proof_check(struct cw_job *job, struct strings *own_binaries)
{
	struct arena *a = job->a;
	struct events events = events_read(a, job->work);
	struct strings foreign = { 0 }, problems = { 0 };
	bool is_pure = job->recipe->binaries_listed && job->binaries.n == 0;

	if (sort_binaries(job, &events, own_binaries, &foreign) < 0)
		return -1;
	if (!is_pure && own_binaries->n == 0)
		strings_push(a, &problems, "nothing in the wheel was compiled here" DOWNLOAD_HINT);
	else if (job->cell->archs.n && events.cuda.compiled + events.cuda.reused == 0)
		strings_push(a, &problems,
			     "no CUDA file was compiled here; if the package has no kernels, set device_code: none");
	for (size_t i = 0; i < job->binaries.n; i++)
		if (!any_matches(job->binaries.v[i], own_binaries) && !any_matches(job->binaries.v[i], &foreign))
			strings_push(a, &problems,
				     arena_printf(a, "the expected binary %s is missing", job->binaries.v[i]));
	for (size_t i = 0; i < foreign.n; i++)
		if (job->binaries.n == 0 || path_matches_any(&job->binaries, foreign.v[i]))
			strings_push(a, &problems,
				     arena_printf(a, "%s was not linked by this build%s", foreign.v[i],
						  job->binaries.n ? ""
								  : "; if it is vendored, list the package's own "
								    "binaries in verify.binaries"));
	checks_conclude(job->checks, "compiled-here", &problems,
			own_binaries->n ? strings_join(a, own_binaries, ", ") : "the recipe expects no binary");
	return 0;
}
