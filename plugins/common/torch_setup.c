#include "common/torch_setup.h"

const struct torch_dtype torch_dtypes[] = {
	{ "fp32", "Float", "float" },
	{ "fp16", "Half", "at::Half" },
	{ "bf16", "BFloat16", "at::BFloat16" },
	{ 0 },
};

int torch_raise_cxx_standard(const struct cw_host *host, struct cw_job *job, const char *setup_py)
{
	static const char pin[] = "([-/]std[=:]c\\+\\+)17";

	/* A setup.py that mentions C++20 chooses for itself. */
	if (!host->when(job, "torch", ">=2.13") || !host->match(job, pin, host->read_file(job, setup_py)) ||
	    host->match(job, "c\\+\\+20", host->read_file(job, setup_py)))
		return 0;
	return host->edit(
		job, &(struct cw_edit){
			     .file = setup_py, .find = pin, .replace = "${1}20", .count = CW_SOME, .flags = CW_REGEX });
}

int torch_refuse_dtype(const struct cw_host *host, struct cw_job *job, const char *file, const char *variable,
		       const struct torch_dtype *dtype, const char *option)
{
	struct cw_edit edit = { .file = file, .count = 1, .flags = CW_REGEX };

	edit.find = host->format(
		job, "(\\(%s == at::ScalarType::%s\\) *\\{)[\\s\\\\]+using \\w+ = [^;]+;[\\s\\\\]+__VA_ARGS__\\(\\);",
		variable, dtype->scalar_type);
	edit.replace = host->format(
		job,
		"$1 TORCH_CHECK(false, #NAME, \": this wheel was built without %s; change the recipe's option '%s'\");",
		dtype->name, option);
	host->left_out(job, host->format(job, "%s: %s", option, dtype->name));
	return host->edit(job, &edit);
}
