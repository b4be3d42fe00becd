#include "verify/links.h"

#include <strings.h>

#include "base/path.h"
#include "verify/system.h"

const struct binary *links_find(const struct contents *contents, const char *library)
{
	for (size_t i = 0; i < contents->binary_count; i++) {
		const struct binary *binary = &contents->binaries[i];

		if (text_equal(binary->soname, library) ||
		    (binary->format == BINARY_PE ? strcasecmp : strcmp)(path_base(binary->path), library) == 0)
			return binary;
	}
	return NULL;
}

static bool leads(const struct contents *contents, const struct binary *from, const struct binary *to, bool *visited)
{
	for (size_t i = 0; i < from->needed.n; i++) {
		const struct binary *next = links_find(contents, from->needed.v[i]);

		if (!next || visited[next - contents->binaries])
			continue;
		visited[next - contents->binaries] = true;
		if (next == to || leads(contents, next, to, visited))
			return true;
	}
	return false;
}

bool links_lead(struct arena *a, const struct contents *contents, const struct binary *from, const struct binary *to)
{
	return leads(contents, from, to, arena_alloc(a, contents->binary_count * sizeof(bool)));
}

static bool has_run_path_to(struct arena *a, const struct contents *contents, const struct binary *binary,
			    const char *library)
{
	for (size_t i = 0; i < binary->run_paths.n; i++) {
		const char *rest =
			text_after(text_replace(a, binary->run_paths.v[i], "${ORIGIN}", "$ORIGIN"), "$ORIGIN");

		if (rest &&
		    wheel_find(&contents->wheel,
			       path_tidy(a, arena_printf(a, "%s/%s/%s", path_dir(a, binary->path), rest, library))))
			return true;
	}
	return false;
}

bool links_can_reach(struct arena *a, const struct contents *contents, const struct binary *binary, const char *library)
{
	for (size_t i = 0; i < contents->binary_count; i++) {
		const struct binary *each = &contents->binaries[i];

		if (has_run_path_to(a, contents, each, library) &&
		    (each == binary || links_lead(a, contents, each, binary)))
			return true;
	}
	return false;
}

bool links_is_extension_module(const struct binary *binary)
{
	for (size_t i = 0; i < binary->exports.n; i++)
		if (text_starts(binary->exports.v[i], "PyInit_"))
			return true;
	return strstr(binary->path, ".cpython-") || text_ends(binary->path, ".abi3.so");
}

static bool needs_a_stranger(struct arena *a, const struct contents *contents, const struct binary *binary)
{
	for (size_t i = 0; i < binary->needed.n; i++)
		if (system_provider(a, binary->needed.v[i]) == PROVIDER_NONE &&
		    !links_find(contents, binary->needed.v[i]))
			return true;
	return false;
}

bool links_is_back_end(struct arena *a, const struct contents *contents, const struct binary *binary)
{
	if (!needs_a_stranger(a, contents, binary))
		return false;
	for (const struct binary *other = contents->binaries; other < contents->binaries + contents->binary_count;
	     other++)
		if (other->is_library && !needs_a_stranger(a, contents, other) &&
		    !links_lead(a, contents, binary, other) && !links_lead(a, contents, other, binary))
			return true;
	return false;
}
