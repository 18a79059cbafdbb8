/* Splits streams of JPEG frames. */
#include "native.h"

static const char SPLITTER_CAPSULE[] = "jetpeg.splitter";

static void destroy_splitter(PyObject *capsule) {
    jp_splitter_destroy(PyCapsule_GetPointer(capsule, SPLITTER_CAPSULE));
}

static PyObject *open_splitter(PyObject *Py_UNUSED(module), PyObject *most_bytes) {
    jp_splitter_options options = {sizeof options, PyLong_AsUnsignedLongLong(most_bytes)};
    if (PyErr_Occurred()) return NULL;
    jp_splitter *splitter;
    jp_status status = jp_splitter_create(&options, &splitter);
    if (status < 0) return none_or_raise(status);
    PyObject *capsule = PyCapsule_New(splitter, SPLITTER_CAPSULE, destroy_splitter);
    if (!capsule) jp_splitter_destroy(splitter);
    return capsule;
}

/* Feeds a buffer, and gives a list of (index, status, message, bytes or None). */
static PyObject *split(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    Py_buffer piece;
    if (!PyArg_ParseTuple(arguments, "Oy*", &capsule, &piece)) return NULL;
    jp_splitter *splitter = PyCapsule_GetPointer(capsule, SPLITTER_CAPSULE);
    jp_status status = jp_splitter_feed(splitter, piece.buf, (size_t)piece.len);
    PyBuffer_Release(&piece);
    if (status < 0) return none_or_raise(status);
    PyObject *list = PyList_New(0);
    for (jp_frame frame; list && (status = jp_splitter_next(splitter, &frame)) != JP_PENDING;) {
        PyObject *found = Py_BuildValue("Kisy#", (unsigned long long)frame.index, status,
                                        status == JP_OK ? "" : jp_last_error(), frame.data,
                                        (Py_ssize_t)frame.size);
        if (!found || PyList_Append(list, found)) Py_CLEAR(list);
        Py_XDECREF(found);
    }
    return list;
}

PyMethodDef SPLITTER_FUNCTIONS[] = {
    {"open_splitter", open_splitter, METH_O, NULL}, {"split", split, METH_VARARGS, NULL}, {0}};
