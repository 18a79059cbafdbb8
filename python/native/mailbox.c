/* Tells an event loop which requests have ended, through a list and an eventfd. The library
 * notifies on any thread, even inside another thread's call, so posting takes no lock and never the
 * GIL. A notification can come after its request and its loop are gone, and so touches neither. */
#include "native.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct letter {
    struct letter *earlier;
    struct box *box;
    void *key;
};

struct box {
    _Atomic(struct letter *) latest;
    atomic_size_t users; /* the Python object, and each letter that has not been posted */
    int descriptor;
};

typedef struct mailbox {
    PyObject_HEAD struct box *box;
} mailbox;

PyTypeObject *mailbox_type;

static void leave_box(struct box *box) {
    if (--box->users) return;
    for (struct letter *letter = box->latest, *earlier; letter; letter = earlier) {
        earlier = letter->earlier;
        free(letter);
    }
    close(box->descriptor);
    free(box);
}

static void post(void *user, jp_request *Py_UNUSED(ended)) {
    struct letter *letter = user;
    struct box *box = letter->box;
    struct letter *earlier = box->latest;
    do {
        letter->earlier = earlier;
    } while (!atomic_compare_exchange_weak(&box->latest, &earlier, letter));
    /* The reader takes all letters at once, so only the first need wake it. */
    if (!earlier) eventfd_write(box->descriptor, 1);
    leave_box(box);
}

bool make_completion(PyObject *object, void *key, jp_completion *completion) {
    struct letter *letter = malloc(sizeof *letter);
    if (!letter) return PyErr_NoMemory();
    *letter = (struct letter){.box = ((mailbox *)object)->box, .key = key};
    letter->box->users++;
    *completion = (jp_completion){post, letter};
    return true;
}

void drop_completion(const jp_completion *completion) {
    struct letter *letter = completion->user;
    leave_box(letter->box);
    free(letter);
}

/* The keys that were posted, the oldest first. */
static PyObject *take(PyObject *object, PyObject *Py_UNUSED(arguments)) {
    struct box *box = ((mailbox *)object)->box;
    eventfd_t ignored;
    eventfd_read(box->descriptor, &ignored); /* first, or a letter's wake-up could be swallowed */
    PyObject *list = PyList_New(0);
    for (struct letter *letter = atomic_exchange(&box->latest, NULL), *earlier; letter;
         letter = earlier) {
        PyObject *key = list ? PyLong_FromVoidPtr(letter->key) : NULL;
        if (!key || PyList_Append(list, key)) Py_CLEAR(list);
        Py_XDECREF(key);
        earlier = letter->earlier;
        free(letter);
    }
    if (list) PyList_Reverse(list);
    return list;
}

static PyObject *get_descriptor(PyObject *object, PyObject *Py_UNUSED(arguments)) {
    return PyLong_FromLong(((mailbox *)object)->box->descriptor);
}

static PyObject *create(PyTypeObject *type, PyObject *Py_UNUSED(arguments),
                        PyObject *Py_UNUSED(keywords)) {
    int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (descriptor < 0) return PyErr_SetFromErrno(PyExc_OSError);
    struct box *box = malloc(sizeof *box);
    mailbox *self = box ? (mailbox *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self) {
        close(descriptor);
        free(box);
        return PyErr_NoMemory();
    }
    *box = (struct box){.users = 1, .descriptor = descriptor};
    self->box = box;
    return (PyObject *)self;
}

static void destroy(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    leave_box(((mailbox *)object)->box);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyMethodDef METHODS[] = {
    {"take", take, METH_NOARGS, NULL}, {"fileno", get_descriptor, METH_NOARGS, NULL}, {0}};

static PyType_Slot SLOTS[] = {
    {Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, METHODS}, {0}};

PyType_Spec MAILBOX_SPEC = {"jetpeg._native.Mailbox", sizeof(mailbox), 0, Py_TPFLAGS_DEFAULT,
                            SLOTS};
