#include "store/release.h"

#include "base/regex.h"
#include "net/url.h"
#include "os/retry.h"
#include "store/store.h"

#define UNFINISHED "<!-- cuwheel publishes this draft when it is complete -->"

struct release release_parse(struct arena *a, const char *address, bool is_gitea)
{
	const char *at = strchr(address, '@'), *place = arena_copy(a, address, (size_t)(at - address));
	const char *repository = regex_find(a, "[^/]+/[^/]+\\z", place);

	return (struct release){
		.forge = is_gitea ? forge_gitea(a, arena_copy(a, place, strlen(place) - strlen(repository)), repository)
				  : forge_github(a, repository),
		.tag = at + 1,
	};
}

static void adopt(struct release *release, const json_t *found)
{
	struct arena *a = release->forge.a;
	const char *body = json_get_text(found, "body"), *upload = json_get_text(found, "upload_url");

	release->id = json_get_long(found, "id");
	release->is_unfinished = json_get_bool(found, "draft") && body && strstr(body, UNFINISHED);
	release->is_draft = json_get_bool(found, "draft");
	release->is_immutable = json_get_bool(found, "immutable");
	/* Gitea names itself by its configured address, which need not be the one that the user gave. */
	if (release->forge.is_gitea || !upload)
		release->upload_url = arena_printf(a, "%s/repos/%s/releases/%ld/assets", release->forge.api,
						   release->forge.repository, release->id);
	else
		release->upload_url = text_before(a, upload, "{");
}

/* GitHub allows several drafts of one tag. All publishers agree on a published release, or else the oldest. */
static int find_in_list(struct release *release, struct error *err)
{
	json_t *all = json_owned(release->forge.a, json_array());
	const json_t *best = NULL;
	struct forge_call call;

	if (forge_list(&release->forge, "/releases", all, &call, err) < 0)
		return -1;
	for (size_t i = 0; i < json_array_size(all); i++) {
		const json_t *each = json_array_get(all, i);

		if (text_equal(json_get_text(each, "tag_name"), release->tag) &&
		    (!best || !json_get_bool(each, "draft") ||
		     (json_get_bool(best, "draft") && json_get_long(each, "id") < json_get_long(best, "id"))))
			best = each;
	}
	if (best)
		adopt(release, best);
	return 0;
}

int release_find(struct release *release, bool with_drafts, struct error *err)
{
	const struct forge *forge = &release->forge;
	struct forge_call call;
	long status =
		forge_ask(forge, NULL, arena_printf(forge->a, "/releases/tags/%s", url_encode(forge->a, release->tag)),
			  NULL, &call, err);

	release->id = 0;
	if (status == 200 && json_get_long(call.answer, "id")) {
		adopt(release, call.answer);
		return 0;
	}
	if (status != 404)
		return forge_refusal(forge, &call, err);
	if (with_drafts)
		return find_in_list(release, err);
	/* A missing or hidden repository must not pass for an empty store. */
	return forge_ask(forge, NULL, "", NULL, &call, err) == 200 ? 0 : forge_refusal(forge, &call, err);
}

int release_find_or_create(struct release *release, struct error *err)
{
	const struct forge *forge = &release->forge;
	struct forge_call call = { 0 };

	if (release_find(release, true, err) < 0)
		return -1;
	for (struct retry retry = { 0 }; !release->id && retry_next(&retry);) {
		json_t *body = json_pack("{s:o, s:o, s:s, s:b}", "tag_name", json_of_text(release->tag), "name",
					 json_of_text(release->tag), "body", UNFINISHED, "draft", true);
		long status = forge_ask(forge, "POST", "/releases", body, &call, err);
		long ours = status == 201 ? json_get_long(call.answer, "id") : 0;

		if (release_find(release, true, err) < 0)
			return -1;
		if (ours && !release->id)
			adopt(release, call.answer);
		if (ours && release->id != ours)
			return forge_ask(forge, "DELETE", arena_printf(forge->a, "/releases/%ld", ours), NULL, &call,
					 err) < 0
				       ? -1
				       : 0;
		if (!http_is_temporary_failure(call.response.status))
			break;
	}
	return release->id ? 0 : forge_refusal(forge, &call, err);
}

int release_finish(struct release *release, const char *notes, struct error *err)
{
	const struct forge *forge = &release->forge;
	struct arena *a = forge->a;
	const char *path = arena_printf(a, "/releases/%ld", release->id);
	bool was_draft = release->is_draft;
	struct forge_call call;

	if (forge_ask(forge, NULL, path, NULL, &call, err) != 200)
		return forge_refusal(forge, &call, err);
	adopt(release, call.answer);

	const char *old = json_get_text(call.answer, "body");
	const char *new = store_merge_notes(a, old ? text_replace(a, old, UNFINISHED, "") : NULL, notes);

	if (text_equal(old, new))
		return was_draft != release->is_draft;

	/* GitHub takes the tag away from a draft that is edited without it, and calls a new release the latest. */
	json_t *body = json_pack("{s:o, s:o}", "tag_name", json_of_text(release->tag), "body", json_of_text(new));

	if (release->is_unfinished)
		json_object_update_new(body, json_pack("{s:b, s:s}", "draft", false, "make_latest", "false"));
	if (forge_ask(forge, "PATCH", path, body, &call, err) != 200)
		return forge_refusal(forge, &call, err);
	adopt(release, call.answer);
	return 1;
}
