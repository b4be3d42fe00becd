/* The axes and arches that a cell gets from a machine, which is made up here. */
#include "spec/defaults.h"

#include <stdlib.h>

#include "unit.h"

static struct made_up_machine {
	struct default_python python;
	const char *toolkit, *gpus;
	int questions;
} here;

static struct archs parsed(const char *text)
{
	struct archs list = { 0 };
	struct error err;

	assert_true(!text || archs_parse(a, text, &list, &err) == 0);
	return list;
}

static struct default_python probe_python(struct arena *unused __attribute__((unused)))
{
	here.questions++;
	return here.python;
}

static const char *probe_toolkit(struct arena *unused __attribute__((unused)))
{
	here.questions++;
	return here.toolkit;
}

static struct archs probe_gpus(struct arena *unused __attribute__((unused)))
{
	here.questions++;
	return parsed(here.gpus);
}

static const struct probes probes = { probe_python, probe_toolkit, probe_gpus };
static const struct recipe usual = { .id = "pkg", .torch = "2.13.0", .cuda = "13.0" };

static void set_variable(const char *name, const char *value)
{
	assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

/* "PYTHON TORCH CUDA", or the error. */
static const char *filled(struct defaults *d, const struct recipe *recipe, struct axes axes)
{
	struct error err;

	if (defaults_fill(d, recipe, &axes, &err) < 0)
		return arena_strdup(a, err.text);
	return arena_printf(a, "%s %s %s", strings_join(a, &axes.python, ","), strings_join(a, &axes.torch, ","),
			    strings_join(a, &axes.cuda, ","));
}

TEST(torch_and_cuda_follow_the_machine)
{
	static const struct {
		const char *expected, *torch, *torch_cuda, *toolkit, *given_torch, *cuda_home;
	} rows[] = {
		{ .expected = "3.12 2.13.0 13.0" },
		{ "3.12 2.11.0 12.8", .torch = "2.11.0+cu128", .torch_cuda = "12.8", .toolkit = "13.1.80" },
		{ "3.12 2.13.0 13.0", .torch = "2.11.0+cpu" },
		{ "3.12 2.13.0 13.1", .toolkit = "13.1.80" },
		{ "3.12 2.13.0 13.0", .toolkit = "12.4.99" },
		{ "3.12 2.13.0 13.0", .toolkit = "12.4.99", .cuda_home = "/opt/cuda" },
		{ "3.12 2.8.0 12.8", .toolkit = "13.1.80", .given_torch = "2.8.0", .cuda_home = "/opt/cuda" },
		{ "3.12 2.8.0 12.8", .given_torch = "2.8.0" },
		{ "3.12 2.6.0 12.4", .torch = "2.11.0", .torch_cuda = "12.8", .toolkit = "12.4.99",
		  .given_torch = "2.6.0" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct defaults d = { .a = a, .probes = &probes, .is_torch_given = rows[i].given_torch };

		here = (struct made_up_machine){ .python = { "3.12", rows[i].torch, rows[i].torch_cuda },
						 .toolkit = rows[i].toolkit };
		set_variable("CUDA_HOME", rows[i].cuda_home);
		assert_string_equal(filled(&d, &usual, (struct axes){ .torch = strings_of(a, rows[i].given_torch) }),
				    rows[i].expected);
	}
}

TEST(only_an_abi3_recipe_does_without_python3)
{
	struct defaults d = { .a = a, .probes = &probes };

	here = (struct made_up_machine){ 0 };
	assert_non_null(strstr(filled(&d, &usual, (struct axes){ 0 }), "pass --python"));
	assert_string_equal(filled(&d, &(struct recipe){ .abi3 = "3.9" }, (struct axes){ 0 }), "3.9  ");
}

TEST(the_machine_is_asked_once_and_never_for_a_wheelhouse)
{
	struct defaults portable = { .a = a, .probes = &probes, .is_portable = true },
			local = { .a = a, .probes = &probes };

	here = (struct made_up_machine){ .python = { .version = "3.12" }, .toolkit = "13.1.80" };
	assert_string_equal(filled(&portable, &usual, (struct axes){ .python = strings_of(a, "3.13") }),
			    "3.13 2.13.0 13.0");
	assert_int_equal(here.questions, 0);
	for (int i = 0; i < 2; i++)
		assert_string_equal(filled(&local, &usual, (struct axes){ 0 }), "3.12 2.13.0 13.1");
	assert_int_equal(here.questions, 2);
}

TEST(the_nearest_arch_list_wins)
{
	static const struct {
		const char *expected, *given, *configured, *variable, *gpus, *platform;
		bool is_set, is_portable;
	} rows[] = {
		{ "9.0", .given = "9.0", .is_set = true, .configured = "8.9", .variable = "8.6", .gpus = "8.0" },
		{ "7.5", .is_set = true, .configured = "8.9", .variable = "8.6", .gpus = "8.0" },
		{ "8.9", .configured = "8.9", .variable = "8.6", .gpus = "8.0", .is_portable = true },
		{ "8.6", .variable = "8.6", .gpus = "8.0" },
		{ "8.0", .gpus = "8.0" },
		{ "7.5", .gpus = "8.0", .is_portable = true },
		{ "7.5", .gpus = "8.0", .platform = "win_amd64" },
		{ "8.0", .given = "native", .gpus = "8.0", .is_portable = true },
		{ "--archs is 'native', but this machine shows no GPU", .given = "native" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct defaults d = { .a = a, .probes = &probes, .is_portable = rows[i].is_portable };
		struct recipe recipe = { .archs = parsed("7.5"), .archs_from_flag = rows[i].is_set };
		struct cell cell = { .recipe = &recipe,
				     .target = { .platform =
							 rows[i].platform ? rows[i].platform : machine_here(a).platform,
						 .cuda = "13.0" } };
		struct archs configured = parsed(rows[i].configured);
		struct error err;

		here.gpus = rows[i].gpus;
		set_variable("TORCH_CUDA_ARCH_LIST", rows[i].variable);

		int rc = defaults_choose_archs(&d, &cell, rows[i].given, &configured, &err);

		assert_string_equal(rc < 0 ? err.text : archs_format(a, &cell.target.archs), rows[i].expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(torch_and_cuda_follow_the_machine),
		cmocka_unit_test(only_an_abi3_recipe_does_without_python3),
		cmocka_unit_test(the_machine_is_asked_once_and_never_for_a_wheelhouse),
		cmocka_unit_test(the_nearest_arch_list_wins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
