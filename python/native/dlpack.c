/* DLPack's capsules, of version 1 and of the unversioned kind before it. The package speaks the
 * protocol around them. Debian's and conda-forge's dlpack.h are older than version 1. */
#include "native.h"

enum { MAX_AXES = 4, MAJOR_VERSION = 1 };

static const char OLD_CAPSULE[] = "dltensor", CAPSULE[] = "dltensor_versioned";
static const char OLD_USED[] = "used_dltensor", USED[] = "used_dltensor_versioned";

/* The layouts of DLTensor, DLManagedTensor and DLManagedTensorVersioned. */
struct tensor {
    void *data;
    int32_t device_type, device_id, axes;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t offset;
};

struct old_managed {
    struct tensor tensor;
    void *manager;
    void (*release)(struct old_managed *);
};

struct managed {
    uint32_t major, minor;
    void *manager;
    void (*release)(struct managed *);
    uint64_t flags;
    struct tensor tensor;
};

struct loan {
    struct old_managed old;
    struct managed current;
    int64_t shape[MAX_AXES], strides[MAX_AXES];
    PyObject *owner;
};

/* Consumers call this from any thread, and some after Python has ended. */
static void end_loan(struct loan *loan) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(loan->owner);
        PyGILState_Release(state);
    }
    free(loan);
}

static void release_old(struct old_managed *managed) {
    end_loan(managed->manager);
}

static void release_current(struct managed *managed) {
    end_loan(managed->manager);
}

/* A consumer renames the capsule when it takes the loan over. A deleter may be null, and may run
 * Python code while an exception is on its way. */
static void destroy_capsule(PyObject *capsule) {
    PyObject *kind, *value, *traceback;
    PyErr_Fetch(&kind, &value, &traceback);
    if (PyCapsule_IsValid(capsule, CAPSULE)) {
        struct managed *managed = PyCapsule_GetPointer(capsule, CAPSULE);
        if (managed->release) managed->release(managed);
    } else if (PyCapsule_IsValid(capsule, OLD_CAPSULE)) {
        struct old_managed *managed = PyCapsule_GetPointer(capsule, OLD_CAPSULE);
        if (managed->release) managed->release(managed);
    }
    PyErr_Restore(kind, value, traceback);
}

static PyObject *pack(PyObject *Py_UNUSED(module), PyObject *arguments) {
    struct tensor tensor = {.lanes = 1};
    PyObject *owner;
    unsigned long long data, flags;
    long long shape[MAX_AXES], strides[MAX_AXES];
    int versioned;
    if (!PyArg_ParseTuple(arguments, "OK(ii)(bb)i(LLLL)(LLLL)pK", &owner, &data,
                          &tensor.device_type, &tensor.device_id, &tensor.code, &tensor.bits,
                          &tensor.axes, shape, shape + 1, shape + 2, shape + 3, strides,
                          strides + 1, strides + 2, strides + 3, &versioned, &flags)) {
        return NULL;
    }
    struct loan *loan = malloc(sizeof *loan);
    if (!loan) return PyErr_NoMemory();
    memcpy(loan->shape, shape, sizeof loan->shape);
    memcpy(loan->strides, strides, sizeof loan->strides);
    tensor.data = (void *)(uintptr_t)data;
    tensor.shape = loan->shape, tensor.strides = loan->strides;
    loan->old = (struct old_managed){tensor, loan, release_old};
    loan->current = (struct managed){MAJOR_VERSION, 0, loan, release_current, flags, tensor};
    loan->owner = Py_NewRef(owner);
    PyObject *capsule = versioned ? PyCapsule_New(&loan->current, CAPSULE, destroy_capsule)
                                  : PyCapsule_New(&loan->old, OLD_CAPSULE, destroy_capsule);
    if (!capsule) end_loan(loan);
    return capsule;
}

static PyObject *make_tuple(const int64_t *values, int32_t count) {
    if (count && !values) Py_RETURN_NONE;
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, i, value)) Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *describe(PyObject *keeper, const struct tensor *tensor, uint64_t flags) {
    return Py_BuildValue("OK(iii)NNK", keeper,
                         (unsigned long long)(uintptr_t)tensor->data + tensor->offset, tensor->code,
                         tensor->bits, tensor->lanes, make_tuple(tensor->shape, tensor->axes),
                         make_tuple(tensor->strides, tensor->axes), (unsigned long long)flags);
}

/* Under another major version, nothing past the deleter may be read. */
static PyObject *describe_versioned(PyObject *keeper, const struct managed *managed) {
    if (managed->major == MAJOR_VERSION) return describe(keeper, &managed->tensor, managed->flags);
    return PyErr_Format(PyExc_BufferError, "DLPack %u is not supported", managed->major);
}

/* Consumes the capsule. The loan moves to a private one, which the answer begins with. */
static PyObject *unpack(PyObject *Py_UNUSED(module), PyObject *capsule) {
    bool old = PyCapsule_IsValid(capsule, OLD_CAPSULE);
    const char *name = old ? OLD_CAPSULE : CAPSULE;
    void *managed = PyCapsule_GetPointer(capsule, name);
    PyObject *keeper = managed ? PyCapsule_New(managed, name, destroy_capsule) : NULL;
    if (!keeper) return NULL;
    PyCapsule_SetName(capsule, old ? OLD_USED : USED);
    PyObject *answer = old ? describe(keeper, managed, 0) : describe_versioned(keeper, managed);
    Py_DECREF(keeper);
    return answer;
}

PyMethodDef DLPACK_FUNCTIONS[] = {
    {"pack_dlpack", pack, METH_VARARGS, NULL}, {"unpack_dlpack", unpack, METH_O, NULL}, {0}};
