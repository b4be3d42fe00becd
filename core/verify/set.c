#include "verify/set.h"

#include "base/path.h"
#include "base/regex.h"
#include "verify/verify.h"
#include "wheel/metadata.h"
#include "wheel/requirement.h"
#include "wheel/version.h"

struct wheel_facts {
	const struct contents *contents;
	const char *file;
	json_t *paths; /* where each member is installed, with its index */
	struct requirement *requirements;
	size_t requirement_count;
};

struct pair {
	struct arena *a;
	const struct wheel_facts *x, *y;
	struct strings *problems;
};

static const char *installed_path(struct arena *a, const char *name)
{
	const char *rest = strstr(name, ".data/");

	if (!rest || strchr(name, '/') < rest)
		return name;
	rest += strlen(".data/");
	return text_starts(rest, "purelib/") || text_starts(rest, "platlib/") ? strchr(rest, '/') + 1
									      : arena_printf(a, "<%s>", rest);
}

static struct wheel_facts gather(struct arena *a, const struct contents *contents)
{
	const struct wheel *wheel = &contents->wheel;
	struct wheel_facts facts = { contents, path_base(wheel->path), json_owned(a, json_object()), NULL, 0 };
	struct strings lines = metadata_values(a, wheel->metadata, "Requires-Dist");

	for (size_t i = 0; i < wheel->member_count; i++)
		json_object_set_new_nocheck(facts.paths, installed_path(a, wheel->members[i].name),
					    json_integer((json_int_t)i));
	/* A wheel in the set is the version that the others get. */
	strings_push(a, &lines, arena_printf(a, "%s==%s", wheel->name.distribution, wheel->name.version));
	for (size_t i = 0; i < lines.n; i++)
		*ARRAY_PUSH(a, facts.requirements, facts.requirement_count) = requirement_parse(a, lines.v[i]);
	return facts;
}

static bool runs_on_python(struct arena *a, const struct wheel_name *name, const char *minor)
{
	const char *own = regex_find(a, "\\Acp3(\\d+)", name->python);

	return !own || (text_equal(name->abi, "abi3") ? version_compare(own, minor) <= 0 : text_equal(own, minor));
}

static const char *system_of(struct arena *a, const char *platform)
{
	return regex_find(a, "(?:linux(?:_\\d+_\\d+|\\d+)?_)?([^.]+)\\z",
			  text_replace(a, text_replace(a, platform, "manylinux", "linux"), "musllinux", "linux"));
}

static bool can_meet(struct arena *a, const struct wheel_name *x, const struct wheel_name *y)
{
	const char *x_minor = regex_find(a, "\\Acp3(\\d+)", x->python),
		   *y_minor = regex_find(a, "\\Acp3(\\d+)", y->python);

	if (text_equal(x->distribution, y->distribution) ||
	    (x_minor && y_minor && !runs_on_python(a, x, y_minor) && !runs_on_python(a, y, x_minor)))
		return false;
	return text_equal(x->platform, "any") || text_equal(y->platform, "any") ||
	       text_equal(system_of(a, x->platform), system_of(a, y->platform));
}

static bool is_same_content(struct arena *a, const struct wheel *x, const struct wheel_member *mine,
			    const struct wheel *y, const struct wheel_member *theirs)
{
	const char *digests[2];
	struct error ignored;

	return mine->size == theirs->size && mine->crc == theirs->crc &&
	       wheel_member_digest(a, x, mine, "sha256", &digests[0], &ignored) == 0 &&
	       wheel_member_digest(a, y, theirs, "sha256", &digests[1], &ignored) == 0 &&
	       text_equal(digests[0], digests[1]);
}

static void compare_files(const struct pair *p)
{
	const struct wheel *x = &p->x->contents->wheel, *y = &p->y->contents->wheel;

	for (size_t i = 0; i < x->member_count; i++) {
		const char *path = installed_path(p->a, x->members[i].name);
		const json_t *index = json_object_get(p->y->paths, path);

		if (index && !is_same_content(p->a, x, &x->members[i], y, &y->members[json_integer_value(index)]))
			strings_push(p->a, p->problems,
				     arena_printf(p->a, "%s and %s both install %s, with different bytes", p->x->file,
						  p->y->file, path));
	}
}

static void compare_versions(const struct pair *p, const char *what, const char *mine, const char *theirs)
{
	if (mine && theirs && !text_equal(mine, theirs))
		strings_push(p->a, p->problems,
			     arena_printf(p->a, "%s is for %s %s, but %s for %s", p->x->file, what, mine, p->y->file,
					  theirs));
}

static void compare_torch(const struct pair *p)
{
	const char *mine = verify_torch_minor(p->a, p->x->contents), *theirs = verify_torch_minor(p->a, p->y->contents);

	compare_versions(p, "torch", mine, theirs);
	if (mine && theirs) /* one torch is built for one CUDA */
		compare_versions(p, "CUDA", verify_claimed_cuda(p->a, &p->x->contents->wheel.name),
				 verify_claimed_cuda(p->a, &p->y->contents->wheel.name));
}

/* Either wheel's tags may settle a marker, since both are installed in one place. */
static bool applies(const struct pair *p, const struct requirement *requirement)
{
	return requirement_applies(p->a, requirement, &p->x->contents->wheel.name) == TRUTH_YES ||
	       requirement_applies(p->a, requirement, &p->y->contents->wheel.name) == TRUTH_YES;
}

static void compare_pins(const struct pair *p)
{
	for (size_t i = 0; i < p->x->requirement_count; i++) {
		for (size_t j = 0; j < p->y->requirement_count; j++) {
			const struct requirement *mine = &p->x->requirements[i], *theirs = &p->y->requirements[j];

			if (text_equal(mine->name, theirs->name) && applies(p, mine) && applies(p, theirs) &&
			    !requirement_can_be_met(p->a,
						    arena_printf(p->a, "%s,%s", mine->specifier, theirs->specifier)))
				strings_push(p->a, p->problems,
					     arena_printf(p->a, "%s has %s%s, which excludes %s%s of %s", p->x->file,
							  mine->name, mine->specifier, theirs->name, theirs->specifier,
							  p->y->file));
		}
	}
}

void set_verify(struct arena *a, const struct set_member *members, size_t count)
{
	static const struct {
		const char *name, *passed;
		void (*compare)(const struct pair *);
	} checks[] = {
		{ "set-files", "no file collides with", compare_files },
		{ "set-torch", "torch agrees with", compare_torch },
		{ "set-pins", "its requirements agree with", compare_pins },
	};
	struct wheel_facts *facts = arena_alloc(a, count * sizeof *facts);

	for (size_t i = 0; count > 1 && i < count; i++)
		facts[i] = gather(a, members[i].contents);
	for (size_t i = 0; i < count; i++) {
		struct strings problems[COUNT_OF(checks)] = { 0 };
		struct arena scratch = { 0 };
		size_t partners = 0;

		for (size_t j = 0; j < count; j++) {
			if (!can_meet(&scratch, &members[i].contents->wheel.name, &members[j].contents->wheel.name))
				continue;
			partners++;
			for (size_t c = 0; c < COUNT_OF(checks); c++)
				checks[c].compare(&(struct pair){ &scratch, &facts[i], &facts[j], &problems[c] });
		}
		for (size_t c = 0; partners && c < COUNT_OF(checks); c++)
			checks_conclude(members[i].checks, checks[c].name, &problems[c],
					arena_printf(&scratch, "%s the %zu other wheel%s", checks[c].passed, partners,
						     partners == 1 ? "" : "s"));
		arena_release(&scratch);
	}
}
