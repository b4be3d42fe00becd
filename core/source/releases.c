#include "source/releases.h"

#include "base/regex.h"
#include "net/index.h"
#include "source/mirror.h"
#include "wheel/version.h"

/* Whatever precedes the version in a tag, as in "v", "release-" or "pkg2/v". */
#define TAG_PREFIX "\\A(?:.*/)?(?:[^/]*?[-_v](?=\\d+\\.\\d)|v?(?=\\d))"

static int list_index(struct arena *a, const char *name, const char *file, const char *index, struct releases *releases,
		      struct error *err)
{
	struct strings versions;

	if (index_versions(a, name, file, index, &versions, err) < 0)
		return -1;
	for (size_t i = 0; i < versions.n; i++)
		ARRAY_PUSH(a, releases->v, releases->n)->version = versions.v[i];
	return 0;
}

int releases_on_index(struct arena *a, const char *name, const char *current, const char *index,
		      struct releases *releases, struct error *err)
{
	*releases = (struct releases){ .current = current };
	return list_index(a, name, "any", index, releases, err);
}

/* NULL unless the tag is that prefix and a version. */
static const char *version_in(struct arena *a, const char *tag, const char *prefix)
{
	const char *rest = tag && prefix ? text_after(tag, prefix) : NULL;

	return rest && strspn(rest, DIGITS) && !strchr(rest, '+') ? version_normalize(a, rest) : NULL;
}

/* Tags count if they are spelled like the one that the recipe names, or whose commit it names. */
static int list_tags(struct arena *a, const struct recipe *recipe, struct releases *releases, struct error *err)
{
	const char *ref = recipe->source.ref, *listing, *own = NULL;
	bool is_commit = strlen(ref) >= 7 && text_only(ref, HEX_DIGITS);
	json_t *commits = json_owned(a, json_object());

	if (mirror_list_refs(a, recipe->source.location, &listing, err) < 0)
		return -1;

	struct strings lines = strings_split(a, listing, "\n");

	/* An annotated tag comes twice, and its commit second. */
	for (size_t i = 0; i < lines.n; i++)
		if (strstr(lines.v[i], "\trefs/tags/"))
			json_put_text(commits, regex_find(a, "\\trefs/tags/([^^]+)", lines.v[i]),
				      text_before(a, lines.v[i], "\t"));

	struct strings tags = json_keys(a, commits);

	for (size_t i = 0; i < tags.n; i++) {
		const char *version = version_in(a, tags.v[i], regex_find(a, TAG_PREFIX, tags.v[i]));

		if (version &&
		    (text_equal(tags.v[i], text_starts(ref, "refs/tags/") ? text_after(ref, "refs/tags/") : ref) ||
		     (is_commit && version_order(a, version, recipe->version) == 0)))
			own = tags.v[i];
	}

	const char *prefix = regex_find(a, TAG_PREFIX, own);

	if (own && version_order(a, version_in(a, own, prefix), recipe->version) != 0)
		releases->current = version_in(a, own, prefix);
	if (!own && !is_commit)
		releases->not_followed = arena_printf(a, "its ref %s is no release's tag", ref);
	for (size_t i = 0; i < tags.n; i++) {
		const char *version = version_in(a, tags.v[i],
						 prefix			       ? prefix
						 : text_starts(tags.v[i], "v") ? "v"
									       : "");

		/* A date or a build number would pass for the newest of all. */
		if (version && (strchr(version, '.') || !strchr(releases->current, '.')))
			*ARRAY_PUSH(a, releases->v, releases->n) =
				(struct upstream_release){ version, tags.v[i], json_get_text(commits, tags.v[i]) };
	}
	return 0;
}

int releases_of(struct arena *a, const struct recipe *recipe, struct releases *releases, struct error *err)
{
	const struct recipe_source *source = &recipe->source;

	*releases = (struct releases){ .current = source->version };
	if (source->kind == SOURCE_PYPI)
		return list_index(a, source->location, "sdist", NULL, releases, err);
	if (source->kind == SOURCE_GIT)
		return list_tags(a, recipe, releases, err);
	releases->not_followed = arena_printf(a, "a %s source has no list of releases", source->kind_name);
	return 0;
}

const struct upstream_release *releases_newest(struct arena *a, const struct releases *releases)
{
	const struct upstream_release *newest = NULL;

	for (size_t i = 0; !releases->not_followed && i < releases->n; i++) {
		const struct upstream_release *each = &releases->v[i];

		if ((!version_is_prerelease(each->version) || version_is_prerelease(releases->current)) &&
		    version_order(a, each->version, newest ? newest->version : releases->current) > 0)
			newest = each;
	}
	return newest;
}

const struct upstream_release *releases_find(struct arena *a, const struct releases *releases, const char *version)
{
	for (size_t i = 0; i < releases->n; i++)
		if (version_order(a, releases->v[i].version, version) == 0)
			return &releases->v[i];
	return NULL;
}
