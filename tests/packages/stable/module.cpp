#define Py_LIMITED_API 0x030a0000
#include <Python.h>

#include <exception>
#include <sstream>
#include <stdexcept>
#include <vector>

static PyObject *describe(PyObject *, PyObject *)
{
	std::stringstream text;
	std::exception_ptr caught;

	try {
		text << std::vector<int>(41).size() + 1 << ' ' << 0.5;
		throw std::out_of_range(text.str());
	} catch (...) {
		caught = std::current_exception();
	}
	try {
		std::rethrow_exception(caught);
	} catch (const std::exception &error) {
		return PyUnicode_FromString(error.what());
	}
}

static PyMethodDef methods[] = { { "describe", describe, METH_NOARGS, nullptr }, {} };
static PyModuleDef module = { PyModuleDef_HEAD_INIT, "stable", nullptr, 0, methods };

PyMODINIT_FUNC PyInit_stable()
{
	return PyModule_Create(&module);
}
