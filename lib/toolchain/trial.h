/* A toolchain is tried on a few lines, since its versions do not tell whether it is whole, or fits this system. */
#pragma once

#include "toolchain/toolchain.h"

enum trial_result {
	TRIAL_PASSED,	       /* A trial that the machine had no room for also speaks against no compiler. */
	TRIAL_LACKS_LIBRARIES, /* The toolkit compiles kernels, and lacks headers that some of torch's include. */
	TRIAL_BLAMES_TOOLKIT,
	TRIAL_BLAMES_HOST,
};

/* Any other result than the first sets the error. A pass is remembered, and counts unless the trial `is_fresh`. */
enum trial_result trial_run(struct arena *a, const struct toolchain *toolchain, const struct toolchain_request *wanted,
			    bool is_fresh, struct error *err);
