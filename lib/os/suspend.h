/* Tasks run in sessions of their own, which the terminal's Ctrl-Z does not reach. */
#pragma once

#include "base/text.h"

/* While this is on, SIGTSTP is noted instead of stopping this process. */
void suspend_catch(bool is_on);
bool suspend_is_asked(void);
/* Stops every descendant, and gives their ids. Supervisors stay awake, to clean up if this process is killed. */
struct strings suspend_descendants(struct arena *a);
/* Stops this process, and returns when it is continued. */
void suspend_self(void);
void suspend_continue(const struct strings *descendants);
