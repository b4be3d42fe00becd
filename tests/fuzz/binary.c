#include "wheel/binary.h"

#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena a = { 0 };
	struct binary binary;
	struct error err;

	if (binary_read(&a, "input", input_as_file(data, size), BINARY_EXPORTS | BINARY_DEVICE_CODE, &binary, &err) ==
	    0) {
		/* Every name that a reader hands on must be a whole string. */
		for (size_t i = 0; i < binary.import_count; i++)
			if (strlen(binary.imports[i].name) > size)
				abort();
		for (size_t i = 0; i < binary.exports.n; i++)
			if (!binary_exports(&binary, binary.exports.v[i]))
				abort();
		strings_join(&a, &binary.needed, " ");
		binary_floor(&binary, "GLIBC_");
	}
	arena_release(&a);
	return 0;
}
