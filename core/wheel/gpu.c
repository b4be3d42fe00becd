#include "wheel/gpu.h"

#include "base/path.h"
#include "wheel/arch.h"

const struct gpu gpu_generations[] = {
	{ "P100", 60 },	 { "V100", 70 },     { "T4", 75 },    { "A100", 80 },  { "RTX3090", 86 },
	{ "Orin", 87 },	 { "RTX4090", 89 },  { "H100", 90 },  { "B200", 100 }, { "B300", 103 },
	{ "Thor", 110 }, { "RTX5090", 120 }, { "GB10", 121 }, { 0 },
};

/* Patterns of names, in lower case and without spaces or dashes. */
static const struct gpu models[] = {
	{ "p100", 60 },
	{ "p4 p40 gtx10[5-8]0*", 61 },
	{ "v100", 70 },
	{ "t4 rtx20[6-8]0*", 75 },
	{ "a100 a800 a30", 80 },
	{ "a2 a10 a10g a16 a40 rtx30[5-9]0* rtxa[2-6]?00 a[2-6]000", 86 },
	{ "orin", 87 },
	{ "l4 l20 l40 l40s rtx40[5-9]0* rtx[2-6]?00ada", 89 },
	{ "h100 h200 h800 h20 gh200", 90 },
	{ "b100 b200 gb200", 100 },
	{ "b300 gb300", 103 },
	{ "thor", 110 },
	{ "rtx50[5-9]0* rtxpro[2-6]?00*", 120 },
	{ "gb10 spark dgxspark", 121 },
};

int gpu_parse(struct arena *a, const char *text, struct gpu *gpu, struct error *err)
{
	struct strings parts = strings_split(a, text_lower(a, text), " -");
	const char *name = strings_join(a, &parts, "");
	struct archs archs;

	*gpu = (struct gpu){ text_trim(a, text), 0 };
	for (size_t i = 0; i < COUNT_OF(models); i++) {
		struct strings patterns = strings_split(a, models[i].name, " ");

		if (path_matches_any(&patterns, name))
			gpu->sm = models[i].sm;
	}
	if (!gpu->sm && archs_parse(a, text, &archs, err) == 0 && archs.n == 1 && !archs.v[0].ptx && !archs.v[0].suffix)
		gpu->sm = archs.v[0].sm;
	return gpu->sm ? 0
		       : error_input(err, "'%s' is no GPU that cuwheel knows; give its compute capability, such as 8.9",
				     text);
}
