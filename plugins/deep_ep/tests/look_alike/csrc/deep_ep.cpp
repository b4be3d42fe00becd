#include <Python.h>

#include <stdexcept>
#include <string>

#include "kernels/configs.cuh"
#ifndef DISABLE_NVSHMEM
#include <nvshmem.h>
#endif

extern int gpu_major;
extern std::string calls;

// clang-format off
static bool is_sm90_compiled() {
#ifndef DISABLE_SM90_FEATURES
    return true;
#else
    return false;
#endif
}

static void send(int num_ranks, int num_rdma_bytes, bool low_latency_mode) {
    int device_id;

    CUDA_CHECK(cudaGetDevice(&device_id));
#ifndef DISABLE_NVSHMEM
    if (low_latency_mode)
        return send_quickly();
    if (num_rdma_bytes > 0)
        return send_between_nodes();
#endif
    send_within_node();
}
// clang-format on

/* attempt(gpu_major, ranks, rdma_bytes, low_latency) says what reached the GPU, or gives the error. */
static PyObject *attempt(PyObject *, PyObject *arguments)
{
	int ranks, rdma_bytes, low_latency;

	if (!PyArg_ParseTuple(arguments, "iiip", &gpu_major, &ranks, &rdma_bytes, &low_latency))
		return nullptr;
	calls.clear();
	try {
		send(ranks, rdma_bytes, low_latency);
		calls += is_sm90_compiled() ? "sm90" : "no sm90";
	} catch (const std::runtime_error &error) {
		calls += error.what();
	}
	return PyUnicode_FromString(calls.c_str());
}

static PyMethodDef methods[] = { { "attempt", attempt, METH_VARARGS }, {} };
static PyModuleDef module = { PyModuleDef_HEAD_INIT, "deep_ep_cpp", nullptr, -1, methods };

PyMODINIT_FUNC PyInit_deep_ep_cpp()
{
	return PyModule_Create(&module);
}
