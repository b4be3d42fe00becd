#include "program/lean.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/regex.h"
#include "program/lean_choice.h"

/* A package may name something for the host or for one arch alone. */
static const char *own_text(struct arena *a, const struct launch *l, const struct strings *passes)
{
	struct buffer own = { 0 };

	for (size_t i = 0; i < passes->n; i++) {
		struct arena scratch = { 0 };
		struct pass_text text = pass_text_read(&scratch, l, passes->v[i]);

		for (size_t n = 0; n < text.line_count; n++)
			if (text.files[text.lines[n].file].is_own)
				buffer_printf(a, &own, "%s\n", text.lines[n].text);
		arena_release(&scratch);
	}
	return buffer_text(&own);
}

static bool is_read_before(const struct pass_text *pass, size_t file)
{
	for (size_t i = 0; i < file; i++)
		if (text_equal(pass->files[i].path, pass->files[file].path))
			return true;
	return false;
}

/* Includes, in their order, those headers that stay and that were first read on behalf of this one. */
static void add_heirs(struct arena *a, const struct pass_text *pass, const struct lean_choice *choice, size_t header,
		      struct buffer *out)
{
	for (size_t i = header + 1; i < pass->file_count && pass->files[i].parent >= header; i++)
		if (pass->files[i].parent == header && choice->files[i].is_left_out)
			add_heirs(a, pass, choice, i, out);
		else if (pass->files[i].parent == header && !is_read_before(pass, i))
			buffer_printf(a, out, "%s\n", pass->files[i].directive);
}

static const char *copy_of(struct arena *a, const struct pass_text *pass, const struct lean_choice *choice,
			   size_t umbrella)
{
	char *rest = file_text(a, pass->files[umbrella].path);
	struct buffer out = { 0 };
	size_t next = umbrella + 1;

	if (pass->files[umbrella].is_system)
		buffer_printf(a, &out, "#pragma GCC system_header\n");
	for (const char *line; (line = strsep(&rest, "\n"));) {
		const char *name = regex_find(a, "^#include <(.+)>", line);

		if (!name || !lean_choice_drops(choice, name)) {
			buffer_printf(a, &out, "%s\n", line);
			continue;
		}
		for (size_t i = next; i < pass->file_count && pass->files[i].parent >= umbrella; i++) {
			if (pass->files[i].parent == umbrella && text_equal(choice->files[i].name, name)) {
				add_heirs(a, pass, choice, next = i, &out);
				break;
			}
		}
	}
	return buffer_text(&out);
}

/* The folder is named by its content, so that files which need the same headers have the same command line. */
struct lean_headers lean_write(const struct launch *l, const struct strings *real)
{
	struct arena a = { 0 };
	struct pass_text pass = pass_text_read(&a, l, real->v[0]);
	struct lean_choice choice = lean_choose(&a, l, &pass, own_text(&a, l, real));
	struct lean_headers headers = { 0 };
	struct strings copies = { 0 }; /* Each name is followed by its text. */

	for (size_t i = 0; choice.left_out.n && i < pass.file_count; i++) {
		const char *name = choice.files[i].name;

		/* The front end's headers are also included by their long names. */
		if (choice.files[i].is_umbrella && !strings_has(&copies, name))
			STRINGS_ADD(&a, &copies, name, copy_of(&a, &pass, &choice, i), path_join(&a, LEAN_API, name),
				    arena_printf(&a, "#include <%s>\n", name));
		if (choice.files[i].is_umbrella || choice.files[i].is_left_out)
			strings_push(l->a, &headers.replaced, arena_strdup(l->a, pass.files[i].path));
	}
	strings_sort(&headers.replaced);

	const char *folder = path_join(&a, LAUNCHER_LEAN_HEADERS, hash_short(&a, strings_join(&a, &copies, "\n")));
	bool is_written = copies.n;

	for (size_t i = 0; is_written && i < copies.n; i += 2) {
		const char *path = arena_printf(&a, "%s/%s/%s", l->settings.work, folder, copies.v[i]);

		is_written = file_exists(path) || file_write_text(path, copies.v[i + 1], ERROR_IGNORED) == 0;
	}
	headers.folder = is_written ? compile_call_spell(l, folder) : NULL;
	arena_release(&a);
	return headers;
}

struct command lean_command(const struct launch *l, const struct command *real, const struct lean_headers *headers)
{
	struct command command = *real;

	command.is_lean = true;
	command.argv = command_searching_first(l->a, &real->argv, headers->folder);
	command.preprocessor = command_searching_first(l->a, &real->preprocessor, headers->folder);
	return command;
}

static bool stays(const struct included *file, const void *context)
{
	const struct lean_headers *headers = context;

	return !path_below(file->path, headers->folder) && !strings_has_sorted(&headers->replaced, file->path);
}

const char *lean_first_difference(const struct launch *l, const struct lean_headers *headers,
				  const struct strings *passes, const struct strings *real)
{
	return pass_text_first_difference(l, passes, real, stays, headers);
}

const char *lean_failure_path(const struct launch *l, const char *digest)
{
	return path_join(l->a, l->settings.lean_failures,
			 hash_short(l->a, arena_printf(l->a, "%s %s", digest, l->settings.cache_salt)));
}
