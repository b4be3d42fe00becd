#include <Python.h>

static PyObject *answer(PyObject *, PyObject *)
{
	return PyLong_FromLong(42);
}

static PyMethodDef methods[] = { { "answer", answer, METH_NOARGS, NULL }, {} };
static PyModuleDef module = { PyModuleDef_HEAD_INIT, "plain", NULL, 0, methods };

PyMODINIT_FUNC PyInit_plain()
{
	return PyModule_Create(&module);
}
