#include "wheel/fatbin.h"

#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena a = { 0 };
	struct fatbin fatbin = { 0 };
	struct error err;
	uint64_t stored = 0;

	if (fatbin_read(&a, input_as_file(data, size), &fatbin, &err) < 0 && err.status != STATUS_INPUT)
		abort();
	for (size_t i = 0; i < fatbin.entry_count; i++)
		stored += fatbin.entries[i].bytes;
	if (stored > size || fatbin.file_count > fatbin.entry_count)
		abort();
	arena_release(&a);
	return 0;
}
