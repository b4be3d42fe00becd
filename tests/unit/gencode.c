/* The device code that one call of nvcc gets. */
#include "launcher/gencode.h"

#include "unit.h"

static struct archs asked_by(const char *flags)
{
	struct strings words = strings_from_words(a, flags);
	struct arguments arguments;

	assert_row(arguments_parse(a, &words, true, &arguments, ERROR_IGNORED) == 0, flags);
	return gencode_asked(a, &arguments);
}

static struct archs chosen_for(const char *cell, const struct archs *asked)
{
	struct archs wanted;

	assert_row(archs_parse(a, cell, &wanted, ERROR_IGNORED) == 0, cell);
	return gencode_choose(a, &wanted, asked);
}

TEST(no_listed_gpu_gets_fewer_features_than_upstream_asked_for)
{
	static const char *const rows[][3] = {
		{ "8.0;9.0", "-gencode arch=compute_75,code=sm_75", "8.0;9.0" },
		{ "9.0", "", "9.0" },
		{ "9.0", "-gencode arch=compute_90a,code=sm_90a", "9.0a" },
		{ "9.0", "-arch=sm_90a", "9.0a" },
		{ "9.0", "--gpu-architecture compute_90a --gpu-code sm_90a", "9.0a" },
		{ "9.0", "--generate-code=arch=compute_90a,code=[compute_90a,sm_90a]", "9.0a" },
		{ "9.0", "'-gencode=arch=compute_90a,code=\\\"lto_90a\\\"'", "9.0a" },
		{ "9.0", "-arch=sm_90 -gencode arch=compute_90a,code=sm_90a", "9.0;9.0a" },
		{ "9.0", "-DNAME=sm_90a", "9.0" },
		{ "9.0a", "-arch=sm_90", "9.0a" },
		{ "9.0a", "-arch=sm_90a", "9.0a" },
		{ "8.0", "-arch=sm_90a", "8.0" },
		{ "9.0+PTX", "-arch=sm_90a", "compute_90;9.0a" },
		{ "compute_90", "-arch=sm_90a", "compute_90;compute_90a" },
		{ "10.0", "-arch=sm_100a", "10.0;10.0a" },
		{ "10.0f", "-arch=sm_100a", "10.0a;10.0f" },
		{ "10.0;10.3;12.0", "-arch=sm_100f", "10.0f;10.3f;12.0" },
		{ "10.0", "-arch=sm_103f", "10.0" },
		{ "12.0a", "-arch=sm_120f", "12.0a" },
		{ "12.0+PTX", "-arch=sm_120f", "compute_120;12.0f" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct archs asked = asked_by(rows[i][1]), chosen = chosen_for(rows[i][0], &asked), right;

		assert_row(archs_parse(a, rows[i][2], &right, ERROR_IGNORED) == 0, rows[i][2]);
		assert_string_equal(archs_format(a, &chosen), archs_format(a, &right));
	}
}

TEST(a_file_for_certain_chips_is_told_from_one_for_all)
{
	static const struct {
		const char *cell, *flags;
		bool goes_beyond;
	} rows[] = {
		{ "9.0a;12.0", "-arch=sm_90a", true }, { "10.0", "-arch=sm_100a", true },
		{ "9.0+PTX", "-arch=sm_90a", true },   { "9.0", "-arch=sm_90a", false },
		{ "12.0", "-arch=sm_80", false },      { "12.0", "", false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct archs asked = asked_by(rows[i].flags), chosen = chosen_for(rows[i].cell, &asked);

		assert_row(gencode_goes_beyond(&chosen, &asked) == rows[i].goes_beyond, rows[i].cell);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_listed_gpu_gets_fewer_features_than_upstream_asked_for),
		cmocka_unit_test(a_file_for_certain_chips_is_told_from_one_for_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
