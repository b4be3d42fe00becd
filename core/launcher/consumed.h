/* All that the compilers consume to make an object, beyond their command line. */
#pragma once

#include "launcher/turn.h"

struct consumed {
	const char *digest;  /* NULL if preprocessing fails, or the compilers read more than it shows */
	const char *foreign; /* of a command with stand-ins: the first of torch's own headers that it reads; or NULL */
};

/* Preprocesses in a turn of its own, unless a memo serves. `compile` is the slot that waits for the answer. */
struct consumed consumed_by(struct launch *l, const struct command *command, struct slot *compile);
