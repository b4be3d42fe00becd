#include <Python.h>
#include <c10/util/Exception.h>

int kernel_threads();

static PyModuleDef module = { PyModuleDef_HEAD_INIT, "twice" };

PyMODINIT_FUNC PyInit_twice()
{
	TORCH_CHECK(kernel_threads() > 0, "no threads");
	return PyModule_Create(&module);
}
