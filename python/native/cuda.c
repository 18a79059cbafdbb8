/* The CUDA driver's calls that every request to tensors makes. They keep the GIL, since each takes
 * less time than handing it over, or than ctypes takes to pass an argument. */
#include "native.h"

#include <dlfcn.h>
#include <pthread.h>

static struct {
    int (*exchange_capture_mode)(int *mode);
    int (*is_capturing)(void *stream, int *status);
    int (*get_context)(void **context);
    int (*set_context)(void *context);
} driver;

static bool find(void *library, const char *name, void *function) {
    void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

static bool is_loaded;

static void load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    is_loaded =
        library &&
        find(library, "cuThreadExchangeStreamCaptureMode", (void *)&driver.exchange_capture_mode) &&
        find(library, "cuStreamIsCapturing", (void *)&driver.is_capturing) &&
        find(library, "cuCtxGetCurrent", (void *)&driver.get_context) &&
        find(library, "cuCtxSetCurrent", (void *)&driver.set_context);
}

static bool have_driver(void) {
    static pthread_once_t loading = PTHREAD_ONCE_INIT;
    pthread_once(&loading, load_driver);
    if (!is_loaded) PyErr_SetString(device_error, "NVIDIA's driver is not installed");
    return is_loaded;
}

/* Gives the mode that the thread had. */
static PyObject *exchange_capture_mode(PyObject *Py_UNUSED(module), PyObject *number) {
    int mode = (int)PyLong_AsLong(number);
    if (PyErr_Occurred() || !have_driver()) return NULL;
    driver.exchange_capture_mode(&mode);
    return PyLong_FromLong(mode);
}

static PyObject *is_capturing(PyObject *Py_UNUSED(module), PyObject *number) {
    void *native = PyLong_AsVoidPtr(number);
    if (PyErr_Occurred() || !have_driver()) return NULL;
    int status = 0;
    driver.is_capturing(native, &status);
    return PyBool_FromLong(status);
}

/* Makes the context current on a thread that has none, as the runtime's first launch would. */
static PyObject *adopt_context(PyObject *Py_UNUSED(module), PyObject *number) {
    void *context = PyLong_AsVoidPtr(number), *current;
    if (PyErr_Occurred() || !have_driver()) return NULL;
    int code = driver.get_context(&current);
    if (!code && !current) code = driver.set_context(context);
    if (code) return PyErr_Format(device_error, "CUDA: no context for the thread: error %d", code);
    Py_RETURN_NONE;
}

PyMethodDef CUDA_FUNCTIONS[] = {{"exchange_capture_mode", exchange_capture_mode, METH_O, NULL},
                                {"is_capturing", is_capturing, METH_O, NULL},
                                {"adopt_context", adopt_context, METH_O, NULL},
                                {0}};
