/* A cell's declared inputs, and their digest, which is its key. docs/explanation/caching.md lists them. */
#pragma once

#include "spec/cell.h"
#include "spec/record.h"

/* A record with nothing but the inputs and the key. `source_id` is the source's commit or digest. */
struct record key_record(struct arena *a, const struct cell *cell, const char *source_id);
