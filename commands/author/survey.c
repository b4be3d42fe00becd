#include "author/survey.h"

#include "base/dir.h"
#include "base/fields.h"
#include "base/hash.h"
#include "config/rules.h"
#include "net/index.h"
#include "net/tools.h"
#include "os/state.h"
#include "source/git.h"
#include "source/unpack.h"
#include "yaml/document.h"

#define USUAL_ARCHS "8.0;9.0;10.0;12.0"

static const struct field fields[] = {
	FIELD(struct survey, name),
	FIELD(struct survey, version),
	FIELD(struct survey, recipe),
	FIELD(struct survey, source_alone),
	FIELD(struct survey, warnings),
	FIELD(struct survey, modules),
	FIELD(struct survey, switches),
	FIELD(struct survey, cuda_files),
	FIELD(struct survey, uses_torch),
	FIELD(struct survey, changes),
	{ 0 },
};

/* The script has no YAML parser. Every scalar becomes a string. */
static json_t *json_of_node(const struct node *node)
{
	json_t *value = node->kind == NODE_MAP ? json_object() : node->kind == NODE_LIST ? json_array() : NULL;

	for (size_t i = 0; value && i < node->count; i++)
		if (node->entries[i].key)
			json_object_set_new(value, node->entries[i].key->text, json_of_node(node->entries[i].value));
		else
			json_array_append_new(value, json_of_node(node->entries[i].value));
	return value ? value : json_of_text(node->text);
}

static const char *as_in_recipe(struct arena *a, const struct survey_request *request)
{
	const char *location = request->location;

	return *location == '/' ? path_relative(a, request->recipe_dir, location)
				: text_without_credentials(a, location);
}

/* Gives the source's folder, and fills in the recipe's key `source`. */
static int fetch(struct arena *a, const struct survey_request *request, json_t *source, const char **root,
		 struct error *err)
{
	const char *version = request->version ? request->version : "newest", *dir, *file, *id;

	*root = request->location;
	if (request->kind == SOURCE_PATH) {
		json_put_text(source, "path", as_in_recipe(a, request));
		return file_is_dir(*root) ? 0 : error_input(err, "%s is not a folder", *root);
	}
	if (state_scratch_dir(a, "survey", &dir, err) < 0)
		return -1;
	*root = path_join(a, dir, "src");
	if (request->kind == SOURCE_GIT) {
		if (git_source_resolve(a, request->location, request->ref ? request->ref : "HEAD", &id, err) < 0)
			return -1;
		json_put_text(source, "git", as_in_recipe(a, request));
		json_put_text(source, "ref", request->ref ? request->ref : id);
		return git_source_peek(a, request->location, id, *root, err);
	}
	if (index_download(a, request->location, version, "sdist", &file, err) < 0 || hash_file(a, file, &id, err) < 0)
		return -1;
	json_put_text(source, "pypi", request->location);
	json_put_text(source, "sha256", id);
	return unpack_archive(a, file, *root, err);
}

int survey_source(struct arena *a, const struct survey_request *request, struct survey *survey, struct error *err)
{
	json_t *question = json_owned(a, json_object()), *source = json_put_object(question, "source");
	struct buffer answer = { 0 }, said = { 0 };
	const struct node *rules;
	struct tools tools;
	const char *root;

	json_put_text(question, "name", request->name);
	json_put_text(question, "version", request->version);
	json_put_text(question, "archs", request->archs ? request->archs : USUAL_ARCHS);
	if (document_read(a, state_data(a, "recipes", "known/add.yaml"), &rules, err) < 0 ||
	    tools_ensure(a, &tools, err) < 0 || fetch(a, request, source, &root, err) < 0)
		return -1;
	json_object_set_new(question, "known", request->known ? json_of_node(request->known) : json_object());
	json_object_set_new(question, "rules", json_of_node(rules));

	struct process process = tools_script(a, &tools, "survey");

	STRINGS_ADD(a, &process.argv, root, json_compact(a, question));
	process.out = &answer;
	process.errors = &said;
	if (process_run(a, &process, err) < 0)
		return said.size ? error_input(err, "%s", text_trim(a, said.data)) : -1;
	*survey = (struct survey){ 0 };
	fields_load(a, fields, json_from_text(a, buffer_text(&answer)), survey);
	survey->sha256 = json_get_text(source, "sha256");
	if (rule_name(a, survey->name) || rule_version(a, survey->version))
		return error_input(err,
				   "the source's name or version is not one that a wheel can have; give NAME==VERSION");
	return 0;
}
