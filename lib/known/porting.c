#include "known/porting.h"

#include "os/state.h"
#include "yaml/document.h"

int porting_rules_read(struct arena *a, struct porting_rules *rules, struct error *err)
{
	const struct node *table;

	*rules = (struct porting_rules){ 0 };
	if (document_read(a, state_data(a, "recipes/known", "porting.yaml"), &table, err) < 0)
		return -1;
	for (size_t i = 0; table->kind == NODE_MAP && i < table->count; i++) {
		const struct node *row = table->entries[i].value;
		struct porting_rule rule = {
			.name = table->entries[i].key->text,
			.error = node_text(row, "error"),
			.also = node_text(row, "also"),
			.says = node_text(row, "says"),
			.advice = node_text(row, "advice"),
			.flags = node_strings(a, node_get(row, "flags")),
			.nvcc_flags = node_strings(a, node_get(row, "nvcc_flags")),
			.drops = node_strings(a, node_get(row, "drops")),
			.standard = node_long(row, "standard", 0),
			.find = node_text(row, "find"),
			.replace = node_text(row, "replace") ? node_text(row, "replace") : "",
			.include = node_text(row, "include"),
		};

		if (!rule.error || !rule.says == !rule.advice)
			return node_error(row, err, "a rule needs `error`, and either `says` or `advice`");
		*ARRAY_PUSH(a, rules->v, rules->n) = rule;
	}
	return 0;
}
