#include "toolchain/constraints.h"

#include "base/environ.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/regex.h"
#include "net/url.h"
#include "os/state.h"
#include "toolchain/lending.h"
#include "toolchain/placeholder.h"
#include "wheel/name.h"

/* This is how uv speaks of a held package, whose name goes in the place of NAME. */
#define ONLY_THE_HELD                                                                                            \
	"only\\s+NAME(?:\\[\\S*\\])?[<>=!]\\S*\\s+is\\s+available|there\\s+(?:is\\s+no\\s+version|are\\s+no\\s+" \
	"versions)\\s+of\\s+NAME(?![\\w-])\\S*"

static bool is_for_users_environment(const struct package_request *request)
{
	return request->user_env && request->borrows_all;
}

int constraints_read(struct arena *a, const struct package_request *request, struct constraints *constraints,
		     struct error *err)
{
	struct strings names = strings_of(a, request->borrows_all ? NULL : "torch");

	*constraints = (struct constraints){ 0 };
	if (!request->user_env)
		return 0;
	if (request->borrows_all && request->own)
		strings_extend(a, &names, &request->own->replaced);
	STRINGS_ADD(a, &names, request->tested ? name_normalize(a, request->tested->distribution) : NULL);
	if (lending_pins(a, request->user_env, &names, request->borrows_all, &constraints->lent, err) < 0)
		return -1;
	for (size_t i = 0; i < constraints->lent.n; i++)
		STRINGS_ADD(a, &constraints->held, regex_find(a, "\\A(\\S+) @ ", constraints->lent.v[i]));
	strings_sort(&constraints->held);
	return 0;
}

/* uv would split a plain path at its spaces. */
static const char *as_url(struct arena *a, const char *file)
{
	return strstr(file, "://") ? file : arena_printf(a, "file://%s", url_encode_path(a, path_absolute(a, file)));
}

/* A flag takes the place of uv's variable, so the files that the variables name are passed on too. */
static int add_flag(struct arena *a, const char *flag, const struct strings *lines, const char *variables,
		    struct strings *argv, struct error *err)
{
	struct strings names = strings_split(a, variables, " ");
	const char *text = strings_join(a, lines, "\n"),
		   *file = state_path(a, "placeholders/%s.txt", hash_short(a, text));

	for (size_t i = 0; i < names.n; i++) {
		struct strings given = strings_split(a, environ_value(names.v[i]), " ");

		for (size_t j = 0; j < given.n; j++)
			strings_printf(a, argv, "%s=%s", flag, as_url(a, given.v[j]));
	}
	if (lines->n == 0)
		return 0;
	strings_printf(a, argv, "%s=%s", flag, as_url(a, file));
	return file_write_text(file, text, err);
}

static const char *constraint_variables(const struct package_request *request)
{
	if (request->indexes.is_for_tools)
		return "";
	return is_for_users_environment(request) ? "UV_CONSTRAINT PIP_CONSTRAINT" : "UV_CONSTRAINT";
}

int constraints_add(struct arena *a, const struct package_request *request, const struct constraints *constraints,
		    struct strings *argv, struct error *err)
{
	struct strings ours = own_wheels_constraints(a, request->own, &request->requirements), lines = { 0 };
	const char *tested = request->tested ? name_normalize(a, request->tested->distribution) : NULL, *path;

	for (size_t i = 0; i < ours.n; i++) {
		const char *name = text_before(a, ours.v[i], " ");

		if (!strings_has_sorted(&constraints->held, name) && !text_equal(name, tested))
			strings_push(a, &lines, ours.v[i]);
	}
	/* A dependency may in turn need the package under test, whose wheel is added later. */
	if (tested && request->own) {
		if (placeholder_write(a, tested, request->tested->version, &(struct strings){ 0 }, &path, err) < 0)
			return -1;
		strings_printf(a, &lines, "%s @ %s", tested, as_url(a, path));
	}
	strings_extend(a, &lines, &constraints->lent);
	if (add_flag(a, "--constraints", &lines, constraint_variables(request), argv, err) < 0)
		return -1;
	return add_flag(a, "--build-constraints", &ours, request->indexes.is_for_tools ? "" : "UV_BUILD_CONSTRAINT",
			argv, err);
}

bool constraints_mention(struct arena *a, const char *message, const char *name)
{
	return name_is_valid(name) && regex_find(a, arena_printf(a, "(?<![\\w-])\\Q%s\\E(?![\\w-])", name), message);
}

static void name_files(struct arena *a, const char *variable, const char *message, struct strings *causes)
{
	struct strings files = strings_split(a, environ_value(variable), " ");

	for (size_t i = 0; i < files.n; i++) {
		struct strings lines = strings_split(a, file_text(a, files.v[i]), "\r\n");
		const char *file = text_without_credentials(a, files.v[i]);
		size_t before = causes->n;

		for (size_t j = 0; j < lines.n; j++)
			if (constraints_mention(a, message, name_of_requirement(a, lines.v[j])))
				strings_printf(a, causes, "%s, which %s names, has the line %s", file, variable,
					       text_without_credentials(a, lines.v[j]));
		if (causes->n == before)
			strings_printf(a, causes, "The constraints in %s apply too, since %s names it.", file,
				       variable);
	}
}

int constraints_explain(struct arena *a, const struct package_request *request, const struct constraints *constraints,
			struct error *err)
{
	const char *said = arena_strdup(a, err->text), *message = said;
	struct strings causes = { 0 }, variables = strings_split(a, constraint_variables(request), " ");

	if (!strstr(said, "No solution found"))
		return -1;
	for (size_t i = 0; is_for_users_environment(request) && i < constraints->lent.n; i++) {
		const char *line = constraints->lent.v[i], *name = name_of_requirement(a, line);
		const char *wheel = regex_find(a, " @ (\\S+)", line), *changed;

		if (!constraints_mention(a, said, name))
			continue;
		if (!wheel) {
			strings_printf(a, &causes, "%s is limited to %s, %s; upgrade or remove that package first",
				       name, text_trim(a, text_before(a, line, "#")), regex_find(a, "# (.*)", line));
			continue;
		}

		const char *there = arena_printf(a, "%s %s", name, regex_find(a, "-([^-]+)", url_file_name(a, wheel)));

		if (regex_replace(a, text_replace(a, ONLY_THE_HELD, "NAME", name),
				  arena_printf(a, "%s is installed", there), message, &changed, ERROR_IGNORED) <= 0)
			continue;
		message = changed;
		strings_printf(
			a, &causes,
			"The environment has %s. cuwheel adds dependencies without changing an installed package, so "
			"upgrade or downgrade %s yourself first.",
			there, name);
	}
	for (size_t i = 0; i < variables.n; i++)
		name_files(a, variables.v[i], said, &causes);
	return causes.n ? error_set(err, "%s\n%s", message, strings_join(a, &causes, "\n"))
			: error_set(err, "%s", message);
}
