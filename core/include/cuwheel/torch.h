/*
 * Edits that the setup.py and dispatch macros of many torch extensions need alike. They use nothing but the services of
 * plugin.h, and are compiled into each plugin that includes this file, so they are no part of the ABI.
 * Each returns 0 or -1, as a hook does.
 */
#ifndef CUWHEEL_TORCH_H
#define CUWHEEL_TORCH_H

#include <cuwheel/plugin.h>

struct cw_dtype {
	const char *name;	 /* as an option spells it */
	const char *scalar_type; /* the at::ScalarType */
	const char *cxx_type;
};

/* For the `choices` of an option. */
#define CW_DTYPE_NAMES "fp32 fp16 bf16"

/* Ends with a zeroed entry. */
static const struct cw_dtype cw_dtypes[] = {
	{ "fp32", "Float", "float" },
	{ "fp16", "Half", "at::Half" },
	{ "bf16", "BFloat16", "at::BFloat16" },
	{ 0 },
};

/* Turns a pin of C++17 into C++20 for the torch versions whose headers need that. No pin is fine too. */
static inline int cw_raise_cxx_standard(const struct cw_host *host, struct cw_job *job, const char *setup_py)
{
	struct cw_edit edit = { setup_py, "([-/]std[=:]c\\+\\+)17", "${1}20", CW_SOME, CW_REGEX | CW_OPTIONAL, NULL };

	/* A setup.py that mentions C++20 chooses for itself. */
	if (!host->when(job, "torch", ">=2.13") || host->match(job, "c\\+\\+20", host->read_file(job, setup_py)))
		return 0;
	return host->edit(job, &edit);
}

/* Takes the files that match out of the tree, and out of setup.py, which must list each once as "FILE", with a comma.
 */
static inline int cw_drop_sources(const struct cw_host *host, struct cw_job *job, const char *setup_py,
				  const char *pattern)
{
	for (const char *const *file = host->glob(job, pattern); *file; file++) {
		struct cw_edit unlist = { setup_py, host->format(job, "\"%s\",", *file), "", 1, 0, NULL };

		if (host->edit(job, &unlist) < 0)
			return -1;
	}
	return host->remove_glob(job, pattern);
}

/* As split_file, and lists the pieces in setup.py, which must have the file once as "FILE", with a comma. */
static inline int cw_split_source(const struct cw_host *host, struct cw_job *job, const char *setup_py,
				  const char *file, const char *pattern)
{
	struct cw_edit relist = { setup_py, host->format(job, "\"%s\",", file), "", 1, 0, NULL };

	for (const char *const *piece = host->split_file(job, file, pattern); *piece; piece++)
		relist.replace = host->format(job, "%s%s\"%s\",", relist.replace, *relist.replace ? " " : "", *piece);
	return *relist.replace ? host->edit(job, &relist) : -1;
}

/*
 * In a macro's `(VARIABLE == at::ScalarType::X) { using T = ...; __VA_ARGS__(); }`, replaces the body with an
 * error that names the option. The kernel is then neither called nor linked. ScalarType may be in any namespace, and
 * the error needs no header of torch's, since code for torch's stable ABI has other ones.
 */
static inline int cw_refuse_dtype(const struct cw_host *host, struct cw_job *job, const char *file,
				  const char *variable, const struct cw_dtype *dtype, const char *option)
{
	struct cw_edit edit = { .file = file, .count = 1, .flags = CW_REGEX };

	edit.find = host->format(
		job,
		"(\\(%s == [\\w:]*ScalarType::%s\\) *\\{)[\\s\\\\]+using \\w+ = [^;]+;[\\s\\\\]+__VA_ARGS__\\(\\);",
		variable, dtype->scalar_type);
	edit.replace = host->format(job,
				    "$1 throw std::runtime_error(#NAME \": this wheel was built without %s; change the "
				    "recipe's option '%s'\");",
				    dtype->name, option);
	host->left_out(job, host->format(job, "%s: %s", option, dtype->name));
	return host->edit(job, &edit);
}

#endif
