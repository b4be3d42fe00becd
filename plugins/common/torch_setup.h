/* Edits that the setup.py and dispatch macros of several torch extensions need alike. */
#pragma once

#include <cuwheel/plugin.h>

/* Turns a pin of C++17 into C++20 for the torch versions whose headers need that. No pin is fine too. */
int torch_raise_cxx_standard(const struct cw_host *host, struct cw_job *job, const char *setup_py);

struct torch_dtype {
	const char *name;	 /* as an option spells it */
	const char *scalar_type; /* the at::ScalarType */
	const char *cxx_type;
};

#define TORCH_DTYPE_NAMES "fp32 fp16 bf16"
/* Ends with a zeroed entry. */
extern const struct torch_dtype torch_dtypes[];

/*
 * In a macro's `(VARIABLE == at::ScalarType::X) { using T = ...; __VA_ARGS__(); }`, replaces the body with an
 * error that names the option. The kernel is then neither called nor linked.
 */
int torch_refuse_dtype(const struct cw_host *host, struct cw_job *job, const char *file, const char *variable,
		       const struct torch_dtype *dtype, const char *option);
