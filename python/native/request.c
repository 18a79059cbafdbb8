/* The life of a request: it is made from sources, planned (codec.c), run or submitted, and asked
 * for its outcome once. Dropping it at any point is safe. */
#include "native.h"

#include <structmember.h>

/* Request(stream, a tuple of sources, perhaps a Reader). */
static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    stream on;
    PyObject *items, *reader = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!|O!", parse_stream, &on, &PyTuple_Type, &items,
                          &PyTuple_Type, &reader))
        return NULL;
    request *self = (request *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->on = on, self->generation = generation;
    Py_INCREF(on.object);
    if (open_sources(&self->from, items, reader)) return (PyObject *)self;
    Py_DECREF(self);
    return NULL;
}

static bool is_in_work(const request *self) {
    return self->submitted && self->generation == generation &&
           jp_request_poll(self->submitted) == JP_PENDING;
}

static PyObject *cancel(PyObject *object, PyObject *Py_UNUSED(arguments)) {
    request *self = (request *)object;
    if (is_in_work(self)) jp_request_cancel(self->submitted);
    Py_RETURN_NONE;
}

static void cancel_and_wait(request *self) {
    if (!is_in_work(self)) return;
    jp_request_cancel(self->submitted);
    WITHOUT_GIL(jp_request_wait(self->submitted, -1));
}

static PyObject *end(PyObject *object, PyObject *Py_UNUSED(arguments)) {
    cancel_and_wait((request *)object);
    Py_RETURN_NONE;
}

/* Lets go of all but the stream and the library's request, which must have ended. */
static void release(request *self) {
    bool forked = self->generation != generation;
    for (size_t i = 0; !forked && self->images && i < self->count; i++)
        jp_image_free(&self->images[i]);
    for (size_t i = 0; !forked && self->files && i < self->count + self->further_files; i++)
        jp_file_free(&self->files[i]);
    close_sources(&self->from, forked);
    PyMem_Free(self->results);
    PyMem_Free(self->images);
    PyMem_Free(self->files);
    PyMem_Free(self->encodings);
    self->results = NULL, self->images = NULL, self->files = NULL, self->encodings = NULL;
    self->kind = NULL, self->count = self->further_files = 0;
    Py_CLEAR(self->made);
    Py_CLEAR(self->arguments);
}

void free_early_slices(request *self) {
    while (self->early_count) jp_request_free(self->early[--self->early_count]);
}

static void destroy(PyObject *object) {
    request *self = (request *)object;
    PyTypeObject *type = Py_TYPE(object);
    cancel_and_wait(self);
    if (self->generation == generation) {
        if (self->early_count) WITHOUT_GIL(free_early_slices(self));
        jp_request_free(self->submitted);
    }
    release(self);
    Py_DECREF(self->on.object);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyObject *refuse_order(void) {
    return PyErr_Format(PyExc_RuntimeError, "a request's steps were taken out of order");
}

static PyObject *needs_repeating(PyObject *object, PyObject *Py_UNUSED(arguments)) {
    const request *self = (request *)object;
    return PyBool_FromLong(self->kind && has_surprises(&self->from, self->results));
}

/* Runs the whole request again if a path has proved to hold a format of Pillow's under another
 * name. Looking into every path first would slow all batches for the sake of those few. */
static PyObject *repeat(PyObject *object, PyObject *Py_UNUSED(arguments)) {
    request *self = (request *)object;
    if (!self->kind || is_in_work(self)) return refuse_order();
    Py_ssize_t surprises = read_strangers(&self->from, self->results);
    if (surprises > 0) WITHOUT_GIL(self->kind->start(self, NULL));
    return surprises < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *run(PyObject *object, PyObject *Py_UNUSED(arguments)) {
    request *self = (request *)object;
    if (!self->kind || self->submitted) return refuse_order();
    if (read_strangers(&self->from, NULL) < 0) return NULL;
    WITHOUT_GIL(self->kind->start(self, NULL)); /* any failure is in the results */
    return repeat(object, NULL);
}

/* False if the queue is full. Otherwise the mailbox gets the request's id() when it has ended. */
static PyObject *submit(PyObject *object, PyObject *mailbox) {
    request *self = (request *)object;
    bool is_ready = self->kind && !self->submitted && !self->early_images;
    if (!is_ready || !Py_IS_TYPE(mailbox, mailbox_type)) return refuse_order();
    jp_completion completion;
    if (!make_completion(mailbox, self, &completion)) return NULL;
    jp_status status;
    WITHOUT_GIL(status = self->kind->start(self, &completion));
    if (status >= 0) Py_RETURN_TRUE;
    drop_completion(&completion);
    self->submitted = NULL;
    return status == JP_ERROR_BUSY ? Py_NewRef(Py_False) : none_or_raise(status);
}

/* The outputs and the problems. The sources are released here, so that no traceback keeps them. */
static PyObject *outcome(PyObject *object, PyObject *Py_UNUSED(arguments)) {
    request *self = (request *)object;
    if (!self->kind || is_in_work(self) || self->early_count) return refuse_order();
    apply_verdicts(&self->from, self->results);
    PyObject *outputs = self->kind->outputs(self);
    PyObject *answer =
        outputs ? Py_BuildValue("NN", outputs, list_problems(self->results, self->count)) : NULL;
    release(self);
    return answer;
}

static PyMethodDef METHODS[] = {{"select", select_pixels, METH_VARARGS, NULL},
                                {"probe", probe_shapes, METH_O, NULL},
                                {"sizes", get_sizes, METH_NOARGS, NULL},
                                {"headers", probe_headers, METH_NOARGS, NULL},
                                {"read_strangers", read_known_strangers, METH_NOARGS, NULL},
                                {"read_whole_files", read_whole_files, METH_NOARGS, NULL},
                                {"plan_decode", plan_decode, METH_VARARGS, NULL},
                                {"missing_samples", count_missing_samples, METH_NOARGS, NULL},
                                {"make_outputs", make_outputs, METH_VARARGS, NULL},
                                {"plan_load", plan_load, METH_VARARGS, NULL},
                                {"plan_views", plan_views, METH_VARARGS, NULL},
                                {"plan_encode", plan_encode, METH_VARARGS, NULL},
                                {"plan_lossless", plan_lossless, METH_VARARGS, NULL},
                                {"plan_thumbnail", plan_thumbnail, METH_VARARGS, NULL},
                                {"run", run, METH_NOARGS, NULL},
                                {"needs_repeating", needs_repeating, METH_NOARGS, NULL},
                                {"repeat", repeat, METH_NOARGS, NULL},
                                {"submit", submit, METH_O, NULL},
                                {"cancel", cancel, METH_NOARGS, NULL},
                                {"end", end, METH_NOARGS, NULL},
                                {"outcome", outcome, METH_NOARGS, NULL},
                                {0}};

static PyMemberDef MEMBERS[] = {
    {"path_count", T_PYSSIZET, offsetof(request, from.path_count), READONLY, NULL},
    {"has_strangers", T_BOOL, offsetof(request, from.has_strangers), READONLY, NULL},
    {0}};

static PyType_Slot SLOTS[] = {{Py_tp_new, create},
                              {Py_tp_dealloc, destroy},
                              {Py_tp_methods, METHODS},
                              {Py_tp_members, MEMBERS},
                              {0}};

PyType_Spec REQUEST_SPEC = {"jetpeg._native.Request", sizeof(request), 0, Py_TPFLAGS_DEFAULT,
                            SLOTS};
