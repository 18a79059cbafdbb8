/* DLPack's capsules, of version 1 and of the unversioned kind before it. The package speaks the
 * protocol around them. */
#include "native.h"

enum { MAX_AXES = 4, MAJOR_VERSION = 1, FLAG_READ_ONLY = 1 };

static const char OLD_CAPSULE[] = "dltensor", CAPSULE[] = "dltensor_versioned";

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

/* A consumer renames the capsule when it takes the loan over. */
static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, CAPSULE)) {
        release_current(PyCapsule_GetPointer(capsule, CAPSULE));
    } else if (PyCapsule_IsValid(capsule, OLD_CAPSULE)) {
        release_old(PyCapsule_GetPointer(capsule, OLD_CAPSULE));
    }
}

static PyObject *pack(PyObject *Py_UNUSED(module), PyObject *arguments) {
    struct tensor tensor = {.lanes = 1};
    PyObject *owner;
    unsigned long long data;
    long long shape[MAX_AXES], strides[MAX_AXES];
    int versioned;
    if (!PyArg_ParseTuple(arguments, "OK(ii)(bb)i(LLLL)(LLLL)p", &owner, &data, &tensor.device_type,
                          &tensor.device_id, &tensor.code, &tensor.bits, &tensor.axes, shape,
                          shape + 1, shape + 2, shape + 3, strides, strides + 1, strides + 2,
                          strides + 3, &versioned)) {
        return NULL;
    }
    struct loan *loan = malloc(sizeof *loan);
    if (!loan) return PyErr_NoMemory();
    memcpy(loan->shape, shape, sizeof loan->shape);
    memcpy(loan->strides, strides, sizeof loan->strides);
    tensor.data = (void *)(uintptr_t)data;
    tensor.shape = loan->shape, tensor.strides = loan->strides;
    loan->old = (struct old_managed){tensor, loan, release_old};
    loan->current = (struct managed){MAJOR_VERSION, 0, loan, release_current, 0, tensor};
    loan->owner = Py_NewRef(owner);
    PyObject *capsule = versioned ? PyCapsule_New(&loan->current, CAPSULE, destroy_capsule)
                                  : PyCapsule_New(&loan->old, OLD_CAPSULE, destroy_capsule);
    if (!capsule) end_loan(loan);
    return capsule;
}

static PyObject *make_tuple(const int64_t *values, int32_t count) {
    if (!values) Py_RETURN_NONE;
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, i, value)) Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *describe(const struct tensor *tensor, bool read_only) {
    return Py_BuildValue("K(ii)NNN", (unsigned long long)(uintptr_t)tensor->data + tensor->offset,
                         tensor->code, tensor->bits * tensor->lanes,
                         make_tuple(tensor->shape, tensor->axes),
                         make_tuple(tensor->strides, tensor->axes), PyBool_FromLong(read_only));
}

/* The capsule is left unconsumed, so it keeps the memory for as long as it lives. */
static PyObject *unpack(PyObject *Py_UNUSED(module), PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, OLD_CAPSULE)) {
        return describe(PyCapsule_GetPointer(capsule, OLD_CAPSULE), false);
    }
    const struct managed *managed = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!managed) return NULL;
    if (managed->major != MAJOR_VERSION) {
        return PyErr_Format(PyExc_BufferError, "DLPack %u is not supported", managed->major);
    }
    return describe(&managed->tensor, managed->flags & FLAG_READ_ONLY);
}

PyMethodDef DLPACK_FUNCTIONS[] = {
    {"pack_dlpack", pack, METH_VARARGS, NULL}, {"unpack_dlpack", unpack, METH_O, NULL}, {0}};
