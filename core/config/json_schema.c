#include "config/json_schema.h"

#include "config/rules.h"

/* Every function here gives a new reference. */
static json_t *describe(struct arena *a, const struct schema *schema);

static json_t *list_of_words(struct arena *a, const char *words)
{
	struct strings list = strings_split(a, words, " ");

	return json_of_strings(&list);
}

/* To an editor, an unquoted 3.10 is a number and `on` may be a boolean. A pattern holds for strings alone. */
static json_t *describe_text(struct arena *a, schema_rule *rule)
{
	struct rule_shape shape = rule_shape_of(rule);

	if (shape.choices)
		return json_pack("{s:o}", "enum", list_of_words(a, shape.choices));
	return json_pack("{s:o, s:s*}", "type", list_of_words(a, "string number boolean"), "pattern",
			 shape.pattern ? arena_printf(a, "^(?:%s)$", shape.pattern) : NULL);
}

static json_t *or_null(json_t *value)
{
	return json_pack("{s:[o, {s:s}]}", "anyOf", value, "type", "null");
}

static json_t *describe_fields(struct arena *a, const struct schema *fields)
{
	json_t *properties = json_object(), *required = json_array();

	for (const struct schema *field = fields; field->key; field++) {
		json_t *property = field->required ? describe(a, field) : or_null(describe(a, field));

		json_put_text(property, "description", field->help);
		json_object_set_new(properties, field->key, property);
		if (field->required)
			json_array_append_new(required, json_string(field->key));
	}
	return json_pack("{s:s, s:o, s:o, s:{s:b}, s:b}", "type", "object", "properties", properties, "required",
			 required, "patternProperties", "^x-", true, "additionalProperties", false);
}

static json_t *describe(struct arena *a, const struct schema *schema)
{
	switch (schema->type) {
	case SCHEMA_TEXT:
		return describe_text(a, schema->rule);
	case SCHEMA_BOOL:
		return json_pack("{s:[{s:s}, {s:o}]}", "anyOf", "type", "boolean", "enum",
				 list_of_words(a, NODE_TRUE_WORDS " " NODE_FALSE_WORDS));
	case SCHEMA_LIST:
		return json_pack("{s:[{s:s, s:o}, o]}", "anyOf", "type", "array", "items", describe(a, schema->inner),
				 describe(a, schema->inner));
	case SCHEMA_MAP:
		return json_pack("{s:s, s:o, s:o}", "type", "object", "propertyNames", describe_text(a, schema->rule),
				 "additionalProperties", or_null(describe(a, schema->inner)));
	case SCHEMA_FIELDS:
		break;
	}
	return describe_fields(a, schema->inner);
}

json_t *json_schema_of(struct arena *a, const struct schema *schema, const char *title)
{
	json_t *root = json_owned(
		a, json_pack("{s:s, s:s}", "$schema", "http://json-schema.org/draft-07/schema#", "title", title));

	json_object_update(root, json_owned(a, describe(a, schema)));
	return root;
}
