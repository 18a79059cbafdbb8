/* The module, its contexts and streams, and its errors. */
#include "native.h"

#include <pthread.h>
#include <sys/queue.h>

enum { MAX_LISTED_DEVICES = 64 };

static const char CONTEXT_CAPSULE[] = "jetpeg.context", STREAM_CAPSULE[] = "jetpeg.stream";

/* What either capsule holds. */
struct handle {
    jp_context *context;
    jp_stream *stream;
    PyObject *parent; /* a stream's context and whatever else must outlive it */
    unsigned generation;
    LIST_ENTRY(handle) link;
};

static LIST_HEAD(, handle) open_handles;
/* For builds without the GIL. No fork comes while it is held. */
static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;

unsigned generation;
PyObject *device_error;
static PyObject *handle_name;

PyObject *none_or_raise(jp_status status) {
    if (status >= 0) Py_RETURN_NONE;
    PyObject *type = status == JP_ERROR_DEVICE   ? device_error
                     : status == JP_ERROR_MEMORY ? PyExc_MemoryError
                                                 : PyExc_ValueError;
    return PyErr_Format(type, "%s", jp_last_error());
}

void *allocate(size_t count, size_t size) {
    void *memory = PyMem_Calloc(count, size);
    return memory ? memory : PyErr_NoMemory();
}

PyObject *list_problems(const jp_result *results, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        if (results[i].status == JP_OK) continue;
        PyObject *problem = Py_BuildValue("niN", (Py_ssize_t)i, results[i].status,
                                          PyUnicode_FromFormat("%s", results[i].message));
        if (!problem || PyList_Append(list, problem)) Py_CLEAR(list);
        Py_XDECREF(problem);
    }
    return list;
}

static void close_handle(const struct handle *handle) {
    if (handle->generation != generation) return;
    if (handle->stream) {
        WITHOUT_GIL(jp_stream_destroy(handle->stream));
    } else {
        WITHOUT_GIL(jp_context_destroy(handle->context));
    }
    Py_XDECREF(handle->parent);
}

static void destroy_handle(PyObject *capsule) {
    struct handle *handle = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    pthread_mutex_lock(&handles_lock);
    LIST_REMOVE(handle, link);
    pthread_mutex_unlock(&handles_lock);
    close_handle(handle);
    PyMem_Free(handle);
}

static PyObject *wrap_handle(struct handle handle, const char *name) {
    handle.generation = generation;
    struct handle *kept = allocate(1, sizeof *kept);
    PyObject *capsule = kept ? PyCapsule_New(kept, name, destroy_handle) : NULL;
    if (capsule) {
        *kept = handle;
        pthread_mutex_lock(&handles_lock);
        LIST_INSERT_HEAD(&open_handles, kept, link);
        pthread_mutex_unlock(&handles_lock);
    } else {
        close_handle(&handle);
        PyMem_Free(kept);
    }
    return capsule;
}

int parse_stream(PyObject *object, stream *parsed) {
    PyObject *capsule = PyObject_GetAttr(object, handle_name);
    const struct handle *handle = capsule ? PyCapsule_GetPointer(capsule, STREAM_CAPSULE) : NULL;
    Py_XDECREF(capsule);
    if (handle) *parsed = (stream){object, handle->stream, handle->context};
    return handle != NULL;
}

static PyObject *describe_device(const jp_device_info *info) {
    return Py_BuildValue("sssssKN", info->id, info->name, info->vendor, info->platform,
                         info->driver, (unsigned long long)info->memory,
                         PyBool_FromLong(info->is_gpu));
}

static PyObject *list_devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    jp_device_info found[MAX_LISTED_DEVICES];
    size_t count;
    WITHOUT_GIL(count = jp_list_devices(found, MAX_LISTED_DEVICES));
    if (count > MAX_LISTED_DEVICES) count = MAX_LISTED_DEVICES;
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *device = describe_device(&found[i]);
        if (!device || PyList_SetItem(list, (Py_ssize_t)i, device)) Py_CLEAR(list);
    }
    return list;
}

static PyObject *open_context(PyObject *Py_UNUSED(module), PyObject *arguments) {
    jp_context_options options = {.struct_size = sizeof options, .logger = LOGGER};
    unsigned long long memory_cap, max_pixels, memory_budget, max_requests;
    if (!PyArg_ParseTuple(arguments, "s(IKKIKK)", &options.device, &options.threads, &memory_cap,
                          &max_pixels, &options.max_scans, &memory_budget, &max_requests)) {
        return NULL;
    }
    options.memory_cap = memory_cap, options.max_pixels = max_pixels;
    options.memory_budget = memory_budget, options.max_requests = max_requests;
    jp_context *context;
    jp_status status;
    WITHOUT_GIL(status = jp_context_create(&options, &context));
    if (status < 0) return none_or_raise(status);
    PyObject *capsule = wrap_handle((struct handle){.context = context}, CONTEXT_CAPSULE);
    if (!capsule) return NULL;
    return Py_BuildValue("NsN", capsule, jp_context_device(context)->id,
                         PyLong_FromVoidPtr(jp_context_native(context)));
}

static PyObject *open_stream(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *owner;
    unsigned long long native;
    if (!PyArg_ParseTuple(arguments, "OKO", &capsule, &native, &owner)) return NULL;
    const struct handle *parent = PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE);
    if (!parent) return NULL;
    struct handle made = {.context = parent->context, .parent = PyTuple_Pack(2, capsule, owner)};
    if (!made.parent) return NULL;
    bool wraps = jp_context_device(made.context)->backend == JP_BACKEND_CUDA;
    jp_status status;
    WITHOUT_GIL(status = wraps
                             ? jp_stream_wrap(made.context, (void *)(uintptr_t)native, &made.stream)
                             : jp_stream_create(made.context, &made.stream));
    if (status == JP_OK) return wrap_handle(made, STREAM_CAPSULE);
    Py_DECREF(made.parent);
    return none_or_raise(status);
}

static PyObject *context_stats(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const struct handle *handle = PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE);
    if (!handle) return NULL;
    jp_stats stats = jp_context_stats(handle->context);
    const uint64_t fields[] = {stats.workspace_bytes,
                               stats.peak_workspace_bytes,
                               stats.staging_bytes,
                               stats.pool_bytes,
                               stats.allocations,
                               stats.launches,
                               stats.copied_input_bytes,
                               stats.requests,
                               stats.parts,
                               stats.merged_parts,
                               stats.gpu_images,
                               stats.cpu_images,
                               stats.hybrid_images,
                               stats.hardware_images};
    return PyBytes_FromStringAndSize((const char *)fields, sizeof fields);
}

static PyObject *release_memory(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const struct handle *handle = PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE);
    if (!handle) return NULL;
    if (handle->generation == generation) WITHOUT_GIL(jp_context_release_memory(handle->context));
    Py_RETURN_NONE;
}

/* Drivers may crash if they are unloaded while they have work. This runs after the last Python
 * code, so that not even a daemon thread can add more. */
static void finish_work(void) {
    for (struct handle *each = LIST_FIRST(&open_handles); each; each = LIST_NEXT(each, link)) {
        if (each->stream && each->generation == generation) jp_stream_wait(each->stream);
    }
}

static void count_fork(void) {
    generation++;
}

static PyMethodDef FUNCTIONS[] = {{"list_devices", list_devices, METH_NOARGS, NULL},
                                  {"open_context", open_context, METH_VARARGS, NULL},
                                  {"open_stream", open_stream, METH_VARARGS, NULL},
                                  {"stats", context_stats, METH_O, NULL},
                                  {"release_memory", release_memory, METH_O, NULL},
                                  {0}};

static PyModuleDef MODULE = {PyModuleDef_HEAD_INIT, .m_name = "jetpeg._native", .m_size = -1,
                             .m_methods = FUNCTIONS};

static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && !PyModule_AddType(module, type) ? type : NULL;
}

static bool fill_module(PyObject *module) {
    return (handle_name = PyUnicode_InternFromString("handle")) &&
           (device_error = PyErr_NewExceptionWithDoc(
                "jetpeg.DeviceError",
                "A device is absent or has failed. The input is not to blame.", PyExc_RuntimeError,
                NULL)) &&
           (array_type = add_type(module, &ARRAY_SPEC)) &&
           (mailbox_type = add_type(module, &MAILBOX_SPEC)) && add_type(module, &REQUEST_SPEC) &&
           !PyModule_AddFunctions(module, CUDA_FUNCTIONS) &&
           !PyModule_AddFunctions(module, DLPACK_FUNCTIONS) &&
           !PyModule_AddFunctions(module, LOG_FUNCTIONS) &&
           !PyModule_AddFunctions(module, OPERATION_FUNCTIONS) &&
           !PyModule_AddFunctions(module, SPLITTER_FUNCTIONS) &&
           !PyModule_AddFunctions(module, STRANGER_FUNCTIONS) &&
           !PyModule_AddObjectRef(module, "DeviceError", device_error) &&
           !PyModule_AddStringConstant(module, "version", jp_version());
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    if (pthread_atfork(NULL, NULL, count_fork)) return PyErr_NoMemory();
    Py_AtExit(finish_work);
    PyObject *module = PyModule_Create(&MODULE);
    if (module && !fill_module(module)) Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module) PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
