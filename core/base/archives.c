#include "base/archives.h"

static void release(void *archive)
{
	archive_free(archive);
}

struct archive *archive_owned(struct arena *a, struct archive *archive)
{
	arena_defer(a, release, archive);
	return archive;
}

const char *archive_problem(struct archive *archive)
{
	return archive_error_string(archive) ? archive_error_string(archive) : "it is damaged, or ends too early";
}
