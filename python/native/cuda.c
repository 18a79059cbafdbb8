/* The few calls of CUDA's driver that the package makes itself. None disturbs a graph's capture. */
#include "native.h"

#include "device/cuda_driver.h"

static bool have_driver(void) {
    open_cuda_driver();
    if (!cuda.has_calls) PyErr_SetString(device_error, "NVIDIA's driver is not installed");
    return cuda.has_calls;
}

/* ---- Calls that keep the GIL, since each takes less time than handing it over ---- */

/* Gives the mode that the thread had. */
static PyObject *exchange_capture_mode(PyObject *Py_UNUSED(module), PyObject *number) {
    int mode = (int)PyLong_AsLong(number);
    if (PyErr_Occurred() || !have_driver()) return NULL;
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    return PyLong_FromLong(mode);
}

static PyObject *is_capturing(PyObject *Py_UNUSED(module), PyObject *number) {
    void *native = PyLong_AsVoidPtr(number);
    if (PyErr_Occurred() || !have_driver()) return NULL;
    int status = 0;
    cuda.cuStreamIsCapturing(native, &status);
    return PyBool_FromLong(status);
}

/* Makes the context current on a thread that has none, as the runtime's first launch would. */
static PyObject *adopt_context(PyObject *Py_UNUSED(module), PyObject *number) {
    void *context = PyLong_AsVoidPtr(number), *current;
    if (PyErr_Occurred() || !have_driver()) return NULL;
    int code = cuda.cuCtxGetCurrent(&current);
    if (!code && !current) code = cuda.cuCtxSetCurrent(context);
    if (code) return PyErr_Format(device_error, "CUDA: no context for the thread: error %d", code);
    Py_RETURN_NONE;
}

/* ---- Calls in a context, without the GIL ---- */

/* Takes a context and up to two streams, and gives the first stream as `work` has left it. */
static PyObject *in_context(PyObject *arguments, const char *job, int (*work)(void **streams)) {
    unsigned long long context, first = 0, second = 0;
    if (!PyArg_ParseTuple(arguments, "K|KK", &context, &first, &second) || !have_driver())
        return NULL;
    void *streams[] = {(void *)(uintptr_t)first, (void *)(uintptr_t)second}, *popped;
    PyThreadState *thread = PyEval_SaveThread();
    int mode = CUDA_RELAXED_CAPTURE;
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    int code = cuda.cuCtxPushCurrent((void *)(uintptr_t)context);
    if (!code) {
        code = work(streams);
        cuda.cuCtxPopCurrent(&popped);
    }
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    PyEval_RestoreThread(thread);
    if (code) return PyErr_Format(device_error, "CUDA: cannot %s: error %d", job, code);
    return PyLong_FromVoidPtr(streams[0]);
}

static int make_stream(void **streams) {
    return cuda.cuStreamCreate(streams, CUDA_NON_BLOCKING_STREAM);
}

static int put_first_after_second(void **streams) {
    void *event;
    int code = cuda.cuEventCreate(&event, CUDA_UNTIMED_EVENT);
    if (code) return code;
    code = cuda.cuEventRecord(event, streams[1]);
    if (!code) code = cuda.cuStreamWaitEvent(streams[0], event, 0);
    cuda.cuEventDestroy(event);
    return code;
}

static int wait_for_first(void **streams) {
    return cuda.cuStreamSynchronize(streams[0]);
}

/* Freeing memory waits for the whole device too, and cuCtxSynchronize would end any capture. A
 * device that is full needs its memory back the more. */
static int wait_for_all(void **streams) {
    (void)streams;
    void *memory;
    return cuda.cuMemAlloc(&memory, 1) ? cuda.cuCtxSynchronize() : cuda.cuMemFree(memory);
}

static PyObject *create_stream(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return in_context(arguments, "make a stream", make_stream);
}

static PyObject *order_streams(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return in_context(arguments, "order two streams", put_first_after_second);
}

static PyObject *wait_for_stream(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return in_context(arguments, "wait for a stream", wait_for_first);
}

static PyObject *wait_for_all_streams(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return in_context(arguments, "wait for the device", wait_for_all);
}

PyMethodDef CUDA_FUNCTIONS[] = {{"exchange_capture_mode", exchange_capture_mode, METH_O, NULL},
                                {"is_capturing", is_capturing, METH_O, NULL},
                                {"adopt_context", adopt_context, METH_O, NULL},
                                {"create_stream", create_stream, METH_VARARGS, NULL},
                                {"order_streams", order_streams, METH_VARARGS, NULL},
                                {"wait_for_stream", wait_for_stream, METH_VARARGS, NULL},
                                {"wait_for_all_streams", wait_for_all_streams, METH_VARARGS, NULL},
                                {0}};
