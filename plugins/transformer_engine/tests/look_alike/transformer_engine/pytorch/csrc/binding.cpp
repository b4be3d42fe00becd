#include <Python.h>

extern "C" int nvte_cudnn_major();

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "transformer_engine_torch" };

PyMODINIT_FUNC PyInit_transformer_engine_torch()
{
	PyObject *module = PyModule_Create(&definition);

	PyModule_AddIntConstant(module, "cudnn_major", nvte_cudnn_major());
	return module;
}
