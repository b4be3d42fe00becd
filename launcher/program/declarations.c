#include "program/declarations.h"

#include "base/regex.h"

#define TOKEN "(?m)^#.*|\"(?:[^\"\\\\\\n]|\\\\.)*+\"|'(?:[^'\\\\\\n]|\\\\.)*+'|\\d[\\w']*|\\w+|::|->|\\S"
/* The brackets after these words hold no parameters. */
#define SPECIFIERS "__attribute__ alignas decltype __typeof__ explicit requires"

static bool is_word(const char *token)
{
	return strchr(LETTERS "_", *token);
}

/* Gives the position of the bracket that closes the one at `at`, or the end. */
static size_t closing(const struct strings *tokens, size_t at)
{
	const char *pair = strchr("()[]{}<>", *tokens->v[at]);

	for (long depth = 0; at < tokens->n; at++) {
		if (*pair == '<' && *tokens->v[at] == '(')
			at = closing(tokens, at);
		else if ((depth += (*tokens->v[at] == pair[0]) - (*tokens->v[at] == pair[1])) == 0)
			break;
	}
	return at;
}

/* The name is the last word before the parameters, the value, the bounds or the base classes. */
static const char *name_in(const struct strings *head)
{
	const char *name = NULL;

	if (strings_has(head, "operator") || (strings_has(head, "using") && strings_has(head, "namespace")))
		return NULL;
	for (size_t i = 0; i < head->n; i++) {
		const char *token = head->v[i], *next = i + 1 < head->n ? head->v[i + 1] : "";

		if (text_equal(token, "template") && *next == '<' && closing(head, i + 1) == i + 2)
			return NULL;
		if (text_among(token, SPECIFIERS) && *next == '(') {
			i = closing(head, i + 1);
		} else if (*token == '<' || (*token == '[' && *next == '[')) {
			name = *token == '<' ? NULL : name;
			i = closing(head, i);
		} else if (text_among(token, "( = [ :") && !(*token == '(' && *next == '*')) {
			break;
		} else if (is_word(token) && !text_equal(token, "final")) {
			name = token;
		}
	}
	return name;
}

/* Only `final` and base classes may follow the name of a class. */
static bool is_class_head(const struct strings *head, const char *name)
{
	for (size_t i = 0; i < head->n; i++)
		if (head->v[i] == name)
			return (i + 1 == head->n || text_among(head->v[i + 1], ": final")) &&
			       (strings_has(head, "class") || strings_has(head, "struct"));
	return false;
}

static void add(struct arena *a, struct declarations *found, struct strings head, const struct strings *scope,
		bool has_body)
{
	struct declaration each = { .name = name_in(&head), .head = head };

	/* The name of a class that has none itself follows its body, and is found there. */
	if (head.n == 0 || (each.name && text_among(each.name, "static_assert class struct union enum")))
		return;
	each.is_announced = !has_body && head.n > 1 && text_among(head.v[head.n - 2], "class struct");
	each.is_class = each.is_announced || (has_body && is_class_head(&head, each.name));
	for (size_t i = 0; i < scope->n; i++)
		strings_push_words(a, &each.scope, scope->v[i]);
	*ARRAY_PUSH(a, found->v, found->n) = each;
}

struct declarations declarations_in(struct arena *a, const char *text)
{
	struct strings tokens = regex_find_all(a, TOKEN, text), scope = { 0 };
	struct declarations found = { 0 };

	for (size_t start = 0, i = 0; i < tokens.n; i++) {
		struct strings head = { tokens.v + start, i - start };
		char mark = *tokens.v[i];

		if (mark == '(')
			i = closing(&tokens, i);
		if (!strchr("{};", mark) && !(mark == '#' && head.n == 0))
			continue;
		if (mark == '}' && scope.n) {
			scope.n--;
		} else if (mark == '{' && (strings_has(&head, "namespace") || (head.n == 2 && *head.v[1] == '"'))) {
			strings_push(a, &scope, strings_join(a, &head, " "));
		} else {
			add(a, &found, head, &scope, mark == '{');
			i = mark == '{' ? closing(&tokens, i) : i;
		}
		start = i + 1;
	}
	return found;
}
