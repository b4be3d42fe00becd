#include "wheel/contents.h"

#include "base/path.h"
#include "wheel/version.h"

static bool is_named_like_a_binary(const char *name)
{
	return text_ends(name, ".pyd") || text_ends(name, ".dll") || path_matches("*.cpython-*.so", name) ||
	       text_ends(name, ".abi3.so");
}

/* An ELF file has its table of contents at the end, so a binary goes to a temporary file, not into memory. */
static int read_member(struct arena *a, struct contents *contents, const struct wheel_member *member, unsigned parts,
		       struct error *err)
{
	unsigned char head[BINARY_HEAD];
	struct binary binary = { 0 };
	struct arena spool = { 0 };
	int rc = wheel_member_head(&contents->wheel, member, head, sizeof head, err);

	if (rc == 0 && binary_may_start_with(head)) {
		int fd = wheel_member_spool(&spool, &contents->wheel, member, err);

		rc = fd < 0 ? -1
			    : binary_read(a, member->name, (struct span){ fd, 0, member->size }, parts, &binary, err);
	}
	arena_release(&spool);
	if (rc < 0)
		return -1;
	if (binary.format != BINARY_NONE)
		*ARRAY_PUSH(a, contents->binaries, contents->binary_count) = binary;
	else if (is_named_like_a_binary(member->name))
		return error_input(err, "%s is neither an ELF nor a PE library", member->name);
	return 0;
}

int contents_read(struct arena *a, const char *path, unsigned parts, struct contents *contents, struct error *err)
{
	const char *record;

	*contents = (struct contents){ 0 };
	if (wheel_open(a, path, &contents->wheel, err) < 0)
		return -1;
	if (text_starts(contents->wheel.name.platform, "macosx"))
		return error_input(err, "%s is for macOS, whose binaries cuwheel does not read", path);
	for (size_t i = 0; i < contents->wheel.member_count; i++)
		if (read_member(a, contents, &contents->wheel.members[i], parts, err) < 0)
			return error_wrap(err, "%s", path);
	if (wheel_read_info(a, &contents->wheel, WHEEL_BUILD_RECORD, &record, err) < 0)
		return error_wrap(err, "%s", path);
	contents->record = json_from_text(a, record);
	return 0;
}

const char *contents_floor(const struct contents *contents, const char *family)
{
	const char *newest = NULL;

	for (size_t i = 0; i < contents->binary_count; i++) {
		const char *floor = binary_floor(&contents->binaries[i], family);

		if (floor && (!newest || version_compare(floor, newest) > 0))
			newest = floor;
	}
	return newest;
}
