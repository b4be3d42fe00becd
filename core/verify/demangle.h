/* C++ names for people. */
#pragma once

#include "base/text.h"

/* Through c++filt, since libstdc++'s own demangler refuses the long names of kernels. Without it, as given. */
const char *demangle(struct arena *a, const char *symbol);
