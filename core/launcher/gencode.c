#include "launcher/gencode.h"

#include "base/regex.h"

struct archs gencode_asked(struct arena *a, const struct arguments *arguments)
{
	struct archs asked = { 0 }, one;

	for (size_t i = 0; i < arguments->n; i++) {
		const struct argument *argument = &arguments->v[i];
		struct strings words =
			strings_split(a, argument_is(argument, GENCODE_FLAGS) ? argument->value : NULL, "=,[]\"\\ ");

		for (size_t j = 0; j < words.n; j++) {
			const char *name = regex_find(a, "\\A(?:sm|compute|lto)_(\\d+[af]?)\\z", words.v[j]);

			if (name && archs_parse(a, name, &one, ERROR_IGNORED) == 0)
				archs_add(a, &asked, one.v[0]);
		}
	}
	return asked;
}

static bool asks_for_family(const struct archs *asked, int sm)
{
	for (size_t i = 0; i < asked->n; i++)
		if (asked->v[i].suffix == 'f' && archs_serve(&(struct archs){ &asked->v[i], 1 }, sm) == ARCH_NATIVE)
			return true;
	return false;
}

static bool has_machine_code(const struct archs *list, int sm)
{
	for (size_t i = 0; i < list->n; i++)
		if (list->v[i].sm == sm && !list->v[i].ptx)
			return true;
	return false;
}

struct archs gencode_choose(struct arena *a, const struct archs *wanted, const struct archs *asked)
{
	struct archs chosen = { 0 };

	for (size_t i = 0; i < wanted->n; i++) {
		struct arch arch = wanted->v[i], specific = { arch.sm, 'a', arch.ptx },
			    family = { arch.sm, 'f', arch.ptx };
		/* Beside machine code, PTX is there for later GPUs alone. */
		bool is_run = !arch.ptx || !has_machine_code(wanted, arch.sm);
		bool adds_specific = is_run && archs_has(asked, (struct arch){ arch.sm, 'a', false });
		bool adds_family = is_run && !arch.suffix && asks_for_family(asked, arch.sm);
		/* If upstream builds both, its device link may need both. */
		bool is_replaced = (adds_family && arch_stands_for(family, arch)) ||
				   (adds_specific && arch_stands_for(specific, arch) && !archs_has(asked, arch));

		if (adds_specific)
			archs_add(a, &chosen, specific);
		if (adds_family)
			archs_add(a, &chosen, family);
		if (!is_replaced)
			archs_add(a, &chosen, arch);
	}
	return chosen;
}

bool gencode_goes_beyond(const struct archs *chosen, const struct archs *asked)
{
	bool has_more = false;

	for (size_t i = 0; i < asked->n; i++)
		if (!asked->v[i].suffix)
			return false;
	for (size_t i = 0; i < chosen->n; i++)
		has_more = has_more || !archs_has(asked, (struct arch){ chosen->v[i].sm, chosen->v[i].suffix, false });
	return asked->n && has_more;
}
