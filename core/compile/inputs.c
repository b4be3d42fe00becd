#include "compile/inputs.h"

#include "base/dir.h"
#include "base/hash.h"

#define OUTSIDE_LIST "outside-headers"

bool inputs_are_hidden_in(struct arena *a, const char *path)
{
	const char *text = file_text(a, path);

	return text && strstr(text, ".incbin");
}

bool inputs_is_header(const char *name)
{
	const char *dot = strrchr(path_base(name), '.');

	return !dot || text_among(dot, ".h .hh .hpp .hxx .cuh .inl .inc .ipp .tpp");
}

/* Build systems name these after the Python, and fill them while compiles run. */
static bool is_output(struct arena *a, const char *path, const char *name, const void *unused)
{
	const char *base = path_base(name);

	(void)a;
	(void)path;
	(void)unused;
	return text_starts(base, "temp.") || text_starts(base, "lib.") || text_starts(base, "bdist.") ||
	       text_ends(base, ".egg-info") || text_among(base, "CMakeFiles __pycache__ .cmake");
}

const char *inputs_findable(struct arena *a, const char *work, const struct arguments *arguments)
{
	struct hash *hash = hash_start(a);
	struct error ignored;

	for (size_t i = 0; i < arguments->n; i++) {
		const struct argument *argument = &arguments->v[i];
		bool is_folder =
			argument_is(argument, "-I --include-path -isystem --system-include -iquote -idirafter");
		const char *dir = is_folder ? argument->value : argument->name ? NULL : path_dir(a, argument->value);
		const char *real = dir ? path_real(a, dir) : NULL;
		struct strings files;

		if (!real || !path_below(real, work) || dir_files(a, real, is_output, NULL, &files, &ignored) < 0)
			continue;
		for (size_t j = 0; j < files.n; j++)
			if (inputs_is_header(files.v[j]))
				hash_add_text(hash, files.v[j]);
		hash_add_text(hash, "");
	}
	return hash_finish(a, hash);
}

int inputs_note_outside(struct arena *a, const char *work, const char *depfile, struct error *err)
{
	const char *text = file_text(a, depfile);
	struct strings words = strings_split(a, text_replace(a, text ? text : "", "\\ ", "\1"), " \t\n\\");
	struct buffer lines = { 0 };

	for (size_t i = 0; i < words.n; i++) {
		const char *real = path_real(a, text_replace(a, words.v[i], "\1", " "));

		if (real && !path_below(real, work))
			buffer_printf(a, &lines, "%s\n", real);
	}
	return file_append(path_join(a, work, OUTSIDE_LIST), buffer_text(&lines), err);
}

struct strings inputs_outside(struct arena *a, const char *work)
{
	const char *text = file_text(a, path_join(a, work, OUTSIDE_LIST));
	struct strings paths = strings_split(a, text ? text : "", "\n");

	strings_sort(&paths);
	return paths;
}
