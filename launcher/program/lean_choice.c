#include "program/lean_choice.h"

#include "base/path.h"
#include "base/regex.h"
#include "program/declarations.h"

/* This header has the front end's bindings, and includes all of Python and torch's type casters. */
#define BINDINGS "torch/python.h"
#define OPERATOR_FILES "ATen/ops/"

/* A part is left out as a whole. Each operator is a part too, whose number follows these. */
enum { NO_PART, FRONT_END, AUTOGRAD, LIBRARY, PYTHON, FIRST_OPERATOR };

/* Code reaches what is inside these namespaces only by naming one. */
static const struct {
	const char *files, *namespaces;
} kinds[FIRST_OPERATOR] = {
	[FRONT_END] = { "^(?:torch/(?:nn|optim|data|serialize|jit|fft|linalg|special|nested|python)(?:\\.h$|/)|"
			"torch/csrc/jit/|caffe2/)",
			"nn optim data serialize jit fft linalg special nested python caffe2" },
	[AUTOGRAD] = { "^torch/csrc/(?:dynamo/|profiler/|autograd/(?:autograd_not|custom_function|function\\.h|"
		       "graph_task|profiler|utils/|variable_info|saved_variable))",
		       "autograd dynamo profiler" },
	[LIBRARY] = { "^(?:torch/(?:library|custom_class\\w*)\\.h|ATen/core/(?:op_registration|dispatch|boxing)/)",
		      "" },
	[PYTHON] = { "^(?:torch/csrc|pybind11)/", "pybind11 py python" },
};

struct part {
	struct buffer text;
	bool is_needed;
};

struct chooser {
	struct arena *a;
	const struct pass_text *pass;
	struct lean_file *files;
	size_t *part_of;
	struct part *parts;
	size_t part_count;
	struct strings words; /* These are sorted. */
};

static size_t part_for(struct chooser *c, size_t file, bool is_pythons)
{
	const struct lean_file *parent = &c->files[c->pass->files[file].parent];
	size_t above = c->part_of[c->pass->files[file].parent];
	const char *name = c->files[file].name;

	if (above == NO_PART && !parent->is_umbrella)
		return NO_PART;
	if (text_starts(name, OPERATOR_FILES) && text_starts(parent->name, "ATen/") && parent->is_umbrella) {
		(void)ARRAY_PUSH(c->a, c->parts, c->part_count);
		return c->part_count - 1;
	}
	if (above >= FIRST_OPERATOR)
		return text_starts(name, OPERATOR_FILES) ? above : NO_PART;
	for (size_t part = FRONT_END; part < PYTHON; part++)
		if (regex_find(c->a, kinds[part].files, name))
			return part;
	if (above != PYTHON && !text_equal(parent->name, BINDINGS))
		return NO_PART;
	return is_pythons || regex_find(c->a, kinds[PYTHON].files, name) ? PYTHON : NO_PART;
}

static void sort_into_parts(struct chooser *c, const struct launch *l)
{
	const char *torch = compile_call_spell(l, l->settings.torch_headers), *python = compile_call_spell(l, "python");

	while (c->part_count < FIRST_OPERATOR)
		(void)ARRAY_PUSH(c->a, c->parts, c->part_count);
	for (size_t i = 0; i < c->pass->file_count; i++) {
		const char *path = c->pass->files[i].path, *name = path_below(path, torch);
		const char *shorter = name ? path_below(name, LEAN_API) : NULL;

		c->files[i].name = shorter ? shorter : name ? name : "";
		c->files[i].is_umbrella = name && text_among(c->files[i].name, LEAN_UMBRELLAS);
		/* Debian keeps pyconfig.h in a folder for each CPU. */
		c->part_of[i] = part_for(c, i, path_below(path, python) || text_ends(path, "/pyconfig.h"));
	}
	for (size_t i = 0; i < c->pass->line_count; i++)
		buffer_printf(c->a, &c->parts[c->part_of[c->pass->lines[i].file]].text, "%s\n", c->pass->lines[i].text);
}

static bool names_namespace(struct arena *a, const char *text, const char *namespaces)
{
	const char *any = text_replace(a, namespaces, " ", "|");

	return *any &&
	       regex_find(a, arena_printf(a, "\\b(?:%s)\\s*::|\\bnamespace\\b[^;{]*\\b(?:%s)\\b", any, any), text);
}

static bool has_any(const struct strings *tokens, const struct strings *sorted)
{
	for (size_t i = 0; i < tokens->n; i++)
		if (strings_has_sorted(sorted, tokens->v[i]))
			return true;
	return false;
}

/* Without such a declaration, code means the same or does not compile. */
static bool is_dispensable(struct arena *a, const struct declaration *each)
{
	const char *text =
		arena_printf(a, "%s { %s", strings_join(a, &each->scope, " "), strings_join(a, &each->head, " "));

	return each->is_announced || regex_find(a,
						"^namespace std \\{ template <[^>]*> struct hash <|^namespace "
						"torch\\b.* \\{ using at :: [A-Z]\\w*$",
						text);
}

static bool is_for_own_class(struct arena *a, const struct chooser *c, const struct declaration *each,
			     const struct strings *classes)
{
	for (size_t i = 0; i < each->head.n; i++)
		if (strings_has_sorted(classes, each->head.v[i]) &&
		    !regex_find(a, arena_printf(a, "\\b%s\\b", each->head.v[i]), buffer_text(&c->parts[NO_PART].text)))
			return true;
	return false;
}

/*
 * The package's text names none of these namespaces, so it can reach only what stands outside them. An operator or a
 * specialisation there is out of reach only if it is for a class from within them, or for a class or a
 * template that the part alone has.
 */
static bool can_reach(struct chooser *c, size_t part, const char *namespaces)
{
	struct arena a = { 0 };
	struct declarations all = declarations_in(&a, buffer_text(&c->parts[part].text));
	struct strings closed = strings_split(&a, namespaces, " "), classes = { 0 };
	bool is_reached = false;

	strings_sort(&closed);
	for (size_t i = 0; i < all.n; i++)
		STRINGS_ADD(&a, &classes,
			    all.v[i].is_class || text_equal(all.v[i].head.v[0], "template") ? all.v[i].name : NULL);
	strings_sort(&classes);
	for (const struct declaration *each = all.v; !is_reached && each < all.v + all.n; each++) {
		if (has_any(&each->scope, &closed))
			continue;
		is_reached =
			(each->name ? strings_has_sorted(&c->words, each->name)
				    : !has_any(&each->head, &closed) && !is_for_own_class(&a, c, each, &classes)) &&
			!is_dispensable(&a, each);
	}
	arena_release(&a);
	return is_reached;
}

static void mark_left_out(struct chooser *c)
{
	for (size_t i = 0; i < c->pass->file_count; i++) {
		const struct lean_file *parent = &c->files[c->pass->files[i].parent];
		bool is_needed = c->parts[c->part_of[i]].is_needed &&
				 (!text_equal(c->files[i].name, BINDINGS) || c->parts[PYTHON].is_needed);

		c->files[i].is_left_out = !is_needed && (parent->is_umbrella || parent->is_left_out);
	}
}

/* torch's inline functions call operators too. */
static void add_operators_of_torch(struct chooser *c)
{
	struct buffer kept = { 0 };

	for (size_t i = 0; i < c->pass->line_count; i++) {
		size_t file = c->pass->lines[i].file;

		/* A header that stays may include one of the JIT's by itself. */
		if (c->part_of[file] < FIRST_OPERATOR && *c->files[file].name &&
		    (!c->files[file].is_left_out || text_starts(c->files[file].name, "torch/csrc/")))
			buffer_printf(c->a, &kept, "%s\n", c->pass->lines[i].text);
	}

	struct strings called =
		regex_find_all(c->a, "\\b(?:at|torch|native)::(?:symint::)?(?=(\\w+))", buffer_text(&kept));

	strings_extend(c->a, &c->words, &called);
	strings_sort(&c->words);
}

struct lean_choice lean_choose(struct arena *a, const struct launch *l, const struct pass_text *pass, const char *own)
{
	struct chooser c = {
		.a = a,
		.pass = pass,
		.files = arena_alloc(a, pass->file_count * sizeof *c.files),
		.part_of = arena_alloc(a, pass->file_count * sizeof *c.part_of),
		/* A word after a dot or an arrow is a member. */
		.words = regex_find_all(a, "(?<!\\w|(?<!\\.\\.)\\.|(?<=[\\w)\\]])->)\\w+", own),
	};
	struct lean_choice choice = { .files = c.files };

	strings_sort(&c.words);
	sort_into_parts(&c, l);
	c.parts[NO_PART].is_needed = true;
	for (size_t part = FRONT_END; part < FIRST_OPERATOR; part++)
		c.parts[part].is_needed = (part < PYTHON && c.parts[FRONT_END].is_needed) ||
					  names_namespace(a, own, kinds[part].namespaces) ||
					  can_reach(&c, part, kinds[part].namespaces);
	mark_left_out(&c);
	add_operators_of_torch(&c);
	for (size_t part = FIRST_OPERATOR; part < c.part_count; part++)
		c.parts[part].is_needed = can_reach(&c, part, "");
	mark_left_out(&c);
	for (size_t i = 0; i < pass->file_count; i++)
		strings_push(a, c.files[i].is_left_out ? &choice.left_out : &choice.kept, c.files[i].name);
	strings_sort(&choice.kept);
	strings_sort(&choice.left_out);
	return choice;
}

/* Many operators have equal headers, and gcc reads only the first of those. */
bool lean_choice_drops(const struct lean_choice *choice, const char *name)
{
	return text_starts(name, OPERATOR_FILES) ? !strings_has_sorted(&choice->kept, name)
						 : strings_has_sorted(&choice->left_out, name);
}
