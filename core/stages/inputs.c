/*
 * The file has pairs of texts, each closed by a NUL: a path, and its state when the build first asked for it. A
 * folder that was listed has a closing slash. An empty path stands for a doubt, and comes with the words for it.
 */
#include "stages/inputs.h"

#include "base/dir.h"
#include "base/hash.h"
#include "env/ccache.h"
#include "launcher/queue.h"
#include "launcher/settings.h"
#include "os/accesses.h"
#include "os/state.h"

/* Python writes these whenever it likes, from files that it then looks at too. */
#define BYTECODE "__pycache__"

struct recorder {
	struct arena a;
	const char *work, *ccache, *environments;
	struct strings ignored; /* folders, without links */
	json_t *seen, *folders;
	struct buffer pairs;
};

/* uv fills environments with hard links, and each new link counts as a change to all of them. */
static const char *state_of(struct arena *a, const char *path, bool counts_links)
{
	const char *target = dir_link_target(a, path);

	if (target)
		return arena_printf(a, "link to %s", target);
	if (!file_is_dir(path)) {
		const char *identity = counts_links ? file_strict_identity(a, path) : file_identity(a, path);

		return identity ? identity : "absent";
	}
	if (!text_ends(path, "/"))
		return "folder";

	struct strings names = dir_names(a, path);
	struct hash *hash = hash_start(a);

	for (size_t i = 0; i < names.n; i++)
		if (!text_equal(names.v[i], BYTECODE))
			hash_add_text(hash, names.v[i]);
	return hash_finish(a, hash);
}

static bool is_ignored(const struct recorder *r, const char *path)
{
	for (size_t i = 0; i < r->ignored.n; i++)
		if (path_below(path, r->ignored.v[i]))
			return true;
	return strstr(path, "/" BYTECODE) != NULL;
}

static bool is_new(struct recorder *r, const char *text)
{
	return !json_object_get(r->seen, text) && json_object_set_new_nocheck(r->seen, text, json_null()) == 0;
}

static void add(struct recorder *r, const char *path, const char *state)
{
	buffer_add(&r->a, &r->pairs, path, strlen(path) + 1);
	buffer_add(&r->a, &r->pairs, state, strlen(state) + 1);
}

/* `path` has no links but its last part. */
static void note_state(struct arena *a, struct recorder *r, const char *path)
{
	if (!path_below(path, r->work) && !is_ignored(r, path) && is_new(r, path))
		add(r, path, state_of(a, path, !r->environments || !path_below(path, r->environments)));
}

/* Notes each link on the way, which may come to lead elsewhere. Folders are remembered, as the build waits for this. */
static const char *resolve(struct arena *a, struct recorder *r, const char *path, int links)
{
	enum { MOST_LINKS = 40 };
	const char *known = json_string_value(json_object_get(r->folders, path)), *name = path_base(path);

	if (known || text_equal(path, "/"))
		return known ? known : path;

	const char *dir = resolve(a, r, path_dir(a, path), links), *real = path_join(a, dir, name), *target;

	if (!*name || text_equal(name, ".")) {
		real = dir;
	} else if (text_equal(name, "..")) {
		note_state(a, r, dir);
		real = file_is_dir(dir) ? path_dir(a, dir) : real;
	} else if (links < MOST_LINKS && !is_ignored(r, real) && (target = dir_link_target(a, real))) {
		note_state(a, r, real);
		real = resolve(a, r, path_join(a, dir, target), links + 1);
	}
	if (file_is_dir(real))
		json_object_set_new_nocheck(r->folders, path, json_string_nocheck(real));
	return real;
}

static void notice_path(struct arena *a, struct recorder *r, const struct access *access)
{
	const char *asked = arena_printf(a, "%d%s", access->kind == ACCESS_OPEN, access->path);

	if (json_object_get(r->seen, asked) || is_ignored(r, access->path))
		return;
	/* The cache's own storage may be anywhere. */
	if (r->ccache && text_equal(dir_link_target(a, arena_printf(a, "/proc/%d/exe", access->pid)), r->ccache))
		return;
	is_new(r, asked);

	const char *real = resolve(a, r, access->path, 0);

	if (access->kind == ACCESS_REPLACE)
		is_new(r, real);
	else
		note_state(a, r,
			   access->kind == ACCESS_OPEN && file_is_dir(real) ? arena_printf(a, "%s/", real) : real);
}

static void notice(struct arena *a, const struct access *access, void *context)
{
	const char *doubt = access->kind == ACCESS_NETWORK
				    ? "the earlier build used the network"
				    : "the kernel did not report all that the earlier build read";

	if (access->path)
		notice_path(a, context, access);
	else if (is_new(context, doubt))
		add(context, "", doubt);
}

int inputs_record(struct work *work, const struct process *process)
{
	struct arena *a = work->a;
	const char *file = work_path(work, INPUTS_FILE), *ccache = ccache_find(a);
	struct recorder r = { .work = work->dir,
			      .ccache = ccache ? path_real(a, ccache) : NULL,
			      .environments = path_real(a, state_path(a, "envs")),
			      .ignored = strings_split(a, "/proc /sys /dev", " ") };
	char *earlier;
	size_t size;

	STRINGS_ADD(a, &r.ignored, path_real(a, work->settings->compile_cache));
	STRINGS_ADD(a, &r.ignored, path_real(a, queue_path(a)), state_path(a, LAUNCHER_MEMOS));
	r.seen = json_owned(&r.a, json_object());
	r.folders = json_owned(&r.a, json_object());
	if (file_read(&r.a, file, &earlier, &size, ERROR_IGNORED) == 0)
		buffer_add(&r.a, &r.pairs, earlier, size);
	for (size_t at = 0; at < r.pairs.size; at += strlen(r.pairs.data + at) + 1)
		is_new(&r, r.pairs.data + at);

	int status = accesses_watch(a, process, notice, &r, work->err);

	if (status >= 0 && file_write_as(file, false, buffer_text(&r.pairs), r.pairs.size, work->err) < 0)
		status = -1;
	arena_release(&r.a);
	return status;
}

const char *inputs_changed(struct arena *a, const char *file)
{
	char *pairs;
	size_t size;

	if (file_read(a, file, &pairs, &size, ERROR_IGNORED) < 0 || size == 0)
		return "the list of what the earlier build read is missing";
	for (const char *path = pairs, *then; path < pairs + size; path = then + strlen(then) + 1) {
		then = path + strlen(path) + 1;
		if (then >= pairs + size)
			return "the list of what the earlier build read is damaged";
		if (!*path)
			return then;
		if (!text_equal(then, state_of(a, path, true)) && !text_equal(then, state_of(a, path, false)))
			return arena_printf(a, "%s %s", path,
					    text_equal(then, "absent") ? "appeared"
					    : file_exists(path)	       ? "changed"
								       : "is gone");
	}
	return NULL;
}
