/* These changes to cuwheel's own variables let the programs that it starts work on a confined machine. */
#pragma once

void surroundings_adapt(void);
