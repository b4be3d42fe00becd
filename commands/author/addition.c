#include "author/addition.h"

#include "author/amend.h"
#include "base/dir.h"
#include "config/catalog.h"
#include "net/index.h"
#include "os/state.h"
#include "source/git.h"
#include "yaml/document.h"

static int choose_file(struct arena *a, const char *dir, const char *name, struct addition *addition, struct error *err)
{
	addition->name = name_normalize(a, name);

	const char *other = arena_printf(a, "%s/%s.yml", dir, addition->name);

	addition->file = file_exists(other) ? other : arena_printf(a, "%s/%s.yaml", dir, addition->name);
	if (file_exists(addition->file))
		return error_input(err, "%s exists; change it, or delete it to start again", addition->file);
	return 0;
}

static bool is_on_index(struct arena *a, const char *name)
{
	struct strings versions;

	return index_versions(a, name, "sdist", NULL, &versions, ERROR_IGNORED) == 0 && versions.n;
}

static int find_tag(struct arena *a, struct survey_request *request, struct error *err)
{
	const char *const tags[] = { arena_printf(a, "v%s", request->version), request->version }, *commit;

	for (size_t i = 0; i < COUNT_OF(tags); i++)
		if (git_source_resolve(a, request->location, request->ref = tags[i], &commit, err) == 0)
			return 0;
	return error_wrap(err, "finding the tag of version %s, which `cuwheel add --git URL --ref REF` can name",
			  request->version);
}

/* Leads a request for the index to the package's real source, if that is known to lie elsewhere. */
static int redirect(struct arena *a, struct survey_request *request, struct strings *warnings, struct error *err)
{
	const struct node *sources;

	if (document_read(a, state_data(a, "recipes/known", "sources.yaml"), &sources, err) < 0)
		return -1;

	const struct node *row = node_get(sources, name_normalize(a, request->name));
	const char *git = node_text(row, "git"), *index = node_text(row, "index");

	if (!row)
		return 0;
	/* A company's own index may have what the public one lacks. */
	if (text_equal(index, "absent") ? is_on_index(a, request->name)
					: request->version && text_equal(index, "outdated")) {
		strings_printf(a, warnings, "this release is from the index, and the current source of %s is %s",
			       request->name, git);
		return 0;
	}
	note("%s comes from %s, since the index has %s", request->name, git,
	     text_equal(index, "absent")     ? "none"
	     : text_equal(index, "outdated") ? "only outdated releases"
					     : "an unrelated project of that name");
	strings_printf(a, warnings, "the way to build %s is known only from its users' reports, and has not been tried",
		       request->name);
	request->kind = SOURCE_GIT;
	request->location = git;
	request->known = row;
	return request->version ? find_tag(a, request, err) : 0;
}

/* A recipe that comes with cuwheel or a plugin knows more than can be inferred, so the new one extends it. */
static int compose(struct arena *a, struct survey_request *request, struct addition *addition, struct error *err)
{
	struct strings known = catalog_names(a);
	struct survey survey = { .source_alone = "" };

	*addition = (struct addition){ 0 };
	if (request->name && choose_file(a, request->recipe_dir, request->name, addition, err) < 0)
		return -1;
	if (request->kind == SOURCE_PYPI && !strings_has(&known, addition->name) &&
	    redirect(a, request, &addition->warnings, err) < 0)
		return -1;
	if ((request->kind != SOURCE_PYPI || request->version || !strings_has(&known, addition->name)) &&
	    (survey_source(a, request, &survey, err) < 0 ||
	     choose_file(a, request->recipe_dir, survey.name, addition, err) < 0))
		return -1;
	addition->version = survey.version;
	if (strings_has(&known, addition->name)) {
		addition->text = arena_printf(a, "extends: %s  # cuwheel has a recipe for it\n%s", addition->name,
					      survey.source_alone);
	} else {
		addition->text = survey.recipe;
		strings_extend(a, &addition->warnings, &survey.warnings);
		addition->changes = survey.changes;
	}
	return 0;
}

int addition_for_one_run(struct arena *a, const char *name, const char *version, const char **file, struct error *err)
{
	struct survey_request request = { SOURCE_PYPI, name, name, .version = version };
	struct addition addition;

	if (state_scratch_dir(a, "recipe", &request.recipe_dir, err) < 0 || compose(a, &request, &addition, err) < 0)
		return -1;
	for (size_t i = 0; i < addition.changes.n; i++)
		note("%s: changing %s", addition.name, addition.changes.v[i]);
	for (size_t i = 0; i < addition.warnings.n; i++)
		note("warning: %s", addition.warnings.v[i]);
	return file_write_text(*file = addition.file, addition.text, err);
}

int addition_make(struct arena *a, struct survey_request request, const char *config, struct addition *addition,
		  struct error *err)
{
	const char *base = path_real(a, config ? path_dir(a, path_absolute(a, config)) : "."), *listed = NULL;

	if (!base || (config && !file_exists(config)))
		return error_input(err, "there is no %s", config ? config : "current folder");
	request.recipe_dir = path_join(a, base, "recipes");
	if (compose(a, &request, addition, err) < 0 ||
	    (config && amend_packages(a, config, addition->name, &listed, err) < 0) ||
	    file_save_text(addition->file, addition->text, err) < 0)
		return -1;
	addition->is_listed = listed;
	if (listed && amend_save(a, config, listed, err) < 0) {
		dir_remove(addition->file);
		return -1;
	}
	return 0;
}
