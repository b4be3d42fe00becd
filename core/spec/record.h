/*
 * A build record holds a cell's declared inputs, their key, and what the build observed; see docs/reference/formats.md.
 * It holds no time, path or count, so equal builds have equal records.
 */
#pragma once

#include "config/recipe.h"
#include "spec/checks.h"
#include "spec/pack.h"
#include "toolchain/observed.h"

enum { RECORD_FORMAT = 1 };

struct record_patch {
	const char *name;
};

/* These are the declared inputs that are ever read one by one. */
struct record_inputs {
	const char *name, *version, *abi, *platform, *torch, *cuda;
	struct archs archs;
	enum device_code device_code;
	json_t *options;
	struct record_source {
		const char *commit, *sha256;
	} source;
	struct {
		struct record_patch *v;
		size_t n;
	} patches;
	struct record_verify {
		struct strings skip;
	} verify;
};

/* These files have the kernels of a donor. It is zeroed if there are none. */
struct record_borrowed {
	const char *from, *sha256;
	struct strings files;
};

/* A zeroed record stands for none. */
struct record {
	json_t *document; /* The document is kept as it was read, with any fields that a later version has added. */
	long format;
	const char *cell, *key, *label;
	json_t *declared; /* These are all inputs, as they are hashed and compared. */
	struct record_inputs inputs;
	struct observed observed;
	struct strings environment, binaries, left_out, grafted, ported;
	json_t *also_built_against; /* This has the keys of siblings that the recipe does not name, or is NULL. */
	struct pack pack;
	struct record_borrowed borrowed;
	struct checks checks;
	struct strings imported, loaded_alone; /* The smoke tests imported these modules, and loaded these libraries. */
};

/* A table of fields takes this for a member that is a record. */
extern const struct field_type record_as_field;

/* `document` may be anything, or NULL. */
struct record record_parse(struct arena *a, json_t *document);
json_t *record_to_json(struct arena *a, const struct record *record);
json_t *record_observed_to_json(struct arena *a, const struct observed *observed);
/* Says whether this version of cuwheel can rely on the record. */
bool record_is_readable(const struct record *record);
/* Says whether the source is compiled without a patch, an edit, a flag or a variable from the recipe or the user. */
bool record_is_as_upstream(const struct record *record);
/* The result is zeroed unless the file is a wheel with a readable record. */
struct record record_in_wheel(struct arena *a, const char *path);
/* Says whether the record is readable, true to its own key, and true to the name of the wheel that holds it. */
bool record_describes(struct arena *a, const struct record *record, const struct wheel_name *wheel);
