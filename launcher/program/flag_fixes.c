#include "program/flag_fixes.h"

#include "base/regex.h"

static void add(struct arena *a, struct arguments *list, const char *name, const char *value)
{
	*ARRAY_PUSH(a, list->v, list->n) =
		(struct argument){ name, value, strings_of(a, arena_printf(a, "%s=%s", name, value)) };
}

static bool has_cxx(struct arena *a, const struct arguments *arguments)
{
	for (size_t i = 0; i < arguments->n; i++)
		if (!arguments->v[i].name && regex_find(a, "\\.(?:cu|cc|cpp|cxx|c\\+\\+|C)\\z", arguments->v[i].value))
			return true;
	return false;
}

static bool has_torch(struct arena *a, const struct arguments *arguments)
{
	for (size_t i = 0; i < arguments->n; i++)
		if (argument_is(&arguments->v[i], "-I --include-path -isystem --system-include") &&
		    regex_find(a, "/torch/include/?(?:,|\\z)", arguments->v[i].value))
			return true;
	return false;
}

/* Gives a standard such as "c++20" or "gnu++20", or NULL if upstream's choice will do. */
static const char *standard_for(struct arena *a, const struct launcher_settings *settings, const struct call *call)
{
	const struct argument *chosen = arguments_find(&call->arguments, "-std --std");
	long least = settings->torch_standard && has_torch(a, &call->arguments) ? settings->torch_standard
										: settings->least_standard;
	const char *older = least < 20 ? "(?:98|0.|1[14y])" : "(?:98|[01].)";

	if (!least || !has_cxx(a, &call->arguments))
		return NULL;
	if (!chosen)
		return arena_printf(a, "%s++%ld", call->is_nvcc ? "c" : "gnu", least);

	const char *dialect = regex_find(a, arena_printf(a, "\\A(c|gnu)\\+\\+%s\\z", older), chosen->value);

	return dialect ? arena_printf(a, "%s++%ld", dialect, least) : NULL;
}

/* nvcc hands the host compiler lists of flags. */
static bool is_dropped(struct arena *a, const struct strings *flags, struct argument *argument)
{
	struct strings listed, kept = { 0 };

	if (flags->n == 0 || !argument_is(argument, "-Xcompiler --compiler-options"))
		return strings_has(flags, strings_join(a, &argument->words, ""));
	listed = strings_split(a, argument->value, ", ");
	for (size_t i = 0; i < listed.n; i++)
		STRINGS_ADD(a, &kept, strings_has(flags, text_replace(a, listed.v[i], "'", "")) ? NULL : listed.v[i]);
	if (kept.n < listed.n) {
		argument->value = strings_join(a, &kept, ",");
		argument->words = strings_of(a, arena_printf(a, "-Xcompiler=%s", argument->value));
	}
	return listed.n && kept.n == 0;
}

static void add_for_porting(struct arena *a, const struct launcher_settings *settings, const struct call *call,
			    struct arguments *out)
{
	struct strings words = { 0 };
	struct arguments added;

	strings_extend(a, &words, &settings->added_flags);
	if (call->is_nvcc)
		strings_extend(a, &words, &settings->added_nvcc_flags);
	if (words.n && has_cxx(a, &call->arguments) &&
	    arguments_parse(a, &words, call->is_nvcc, &added, ERROR_IGNORED) == 0)
		for (size_t i = 0; i < added.n; i++)
			*ARRAY_PUSH(a, out->v, out->n) = added.v[i];
}

static const char *redirect(struct arena *a, const struct strings *pairs, const char *text)
{
	for (size_t i = 0; text && i + 1 < pairs->n; i += 2)
		if (strstr(text, pairs->v[i]))
			text = text_replace(a, text, pairs->v[i], pairs->v[i + 1]);
	return text;
}

static struct argument for_target(struct arena *a, const struct strings *pairs, const struct argument *given)
{
	struct argument argument = { given->name, redirect(a, pairs, given->value), { 0 } };

	for (size_t i = 0; i < given->words.n; i++)
		strings_push(a, &argument.words, redirect(a, pairs, given->words.v[i]));
	return argument;
}

struct arguments flag_fixes_spell_out_native(struct arena *a, const struct launcher_settings *settings,
					     const struct arguments *arguments)
{
	struct arguments out = { 0 };

	for (size_t i = 0; i < arguments->n; i++) {
		const struct argument *each = &arguments->v[i];
		bool is_native = settings->gpus.n && argument_is(each, "-arch --gpu-architecture") &&
				 text_equal(each->value, "native");

		for (size_t j = 0; is_native && j < settings->gpus.n; j++)
			add(a, &out, "-gencode",
			    arena_printf(a, "arch=compute_%s,code=sm_%s", settings->gpus.v[j], settings->gpus.v[j]));
		if (!is_native)
			*ARRAY_PUSH(a, out.v, out.n) = *each;
	}
	return out;
}

struct arguments flag_fixes_apply(struct arena *a, const struct launcher_settings *settings, const struct call *call)
{
	const char *standard = standard_for(a, settings, call);
	struct arguments given = flag_fixes_spell_out_native(a, settings, &call->arguments), out = { 0 };

	for (size_t i = 0; i < given.n; i++)
		if (!(standard && argument_is(&given.v[i], "-std --std")) &&
		    !is_dropped(a, &settings->dropped_flags, &given.v[i]))
			*ARRAY_PUSH(a, out.v, out.n) = for_target(a, &settings->redirects, &given.v[i]);
	if (standard)
		add(a, &out, "-std", standard);
	add_for_porting(a, settings, call, &out);
	return out;
}
