#include <Python.h>

static PyModuleDef module = { PyModuleDef_HEAD_INIT, "thrice" };

PyMODINIT_FUNC PyInit_thrice()
{
	return PyModule_Create(&module);
}
