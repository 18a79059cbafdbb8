/* Sources that the library cannot read by itself: decoded pictures, and files of Pillow's formats.
 * The package's Reader turns each into pixels, or into an error of its own. */
#include "native.h"

#include <stdio.h>
#include <strings.h>

bool take_picture(sources *self, size_t index, PyObject *answer) {
    PyObject *pixels;
    jp_orientation orientation;
    jp_status status;
    const char *message;
    if (!PyArg_ParseTuple(answer, "Oiis", &pixels, &orientation, &status, &message) ||
        (!self->notes && !(self->notes = allocate(self->count, sizeof *self->notes))) ||
        (!self->pictures && !(self->pictures = PyList_New(0))) ||
        PyList_Append(self->pictures, pixels)) {
        return false;
    }
    jp_source *item = &self->items[index];
    *item = (jp_source){.crop = item->crop, .scale = item->scale, .orientation = orientation};
    if (PyObject_TypeCheck(pixels, array_type)) item->image = &((array *)pixels)->image;
    self->notes[index].status = status;
    snprintf(self->notes[index].message, sizeof self->notes[index].message, "%s", message);
    return true;
}

static jp_codec codec_by_name(const char *path) {
    const char *dot = strrchr(path, '.');
    for (jp_codec codec = 0; dot && jp_describe_codec(codec); codec++) {
        for (const char *const *known = jp_describe_codec(codec)->extensions; *known; known++) {
            if (!strcasecmp(dot + 1, *known)) return codec;
        }
    }
    return JP_CODEC_NONE;
}

bool looks_strange(const jp_source *item) {
    if (!item->path) return item->size && !jp_can_decode(jp_identify(item->data, item->size));
    jp_codec codec = codec_by_name(item->path);
    return codec != JP_CODEC_NONE && !jp_can_decode(codec);
}

/* Without `results`, by its looks. With them, only a path can still come as a surprise. */
static bool is_stranger(const sources *self, size_t index, const jp_result *results) {
    const jp_source *item = &self->items[index];
    if (!results) return looks_strange(item);
    return item->path && results[index].status == JP_ERROR_NOT_JPEG && !looks_strange(item);
}

bool has_surprises(const sources *self, const jp_result *results) {
    for (size_t i = 0; self->reader && self->path_count && i < self->count; i++) {
        if (is_stranger(self, i, results)) return true;
    }
    return false;
}

static PyObject *list_strangers(const sources *self, const jp_result *results) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < self->count; i++) {
        if (!is_stranger(self, i, results)) continue;
        const char *path = self->items[i].path;
        PyObject *file = path ? PyUnicode_DecodeFSDefault(path) : Py_NewRef(self->views[i].obj);
        PyObject *pair = Py_BuildValue("nN", (Py_ssize_t)i, file);
        if (!pair || PyList_Append(list, pair)) Py_CLEAR(list);
        Py_XDECREF(pair);
    }
    return list;
}

Py_ssize_t read_strangers(sources *self, const jp_result *results) {
    if (results ? !has_surprises(self, results) : !self->has_strangers) return 0;
    self->has_strangers = false;
    PyObject *answers =
        PyObject_CallMethod(self->reader, "read", "N", list_strangers(self, results));
    Py_ssize_t count = answers ? PyList_Size(answers) : -1;
    for (Py_ssize_t i = 0; i < count; i++) {
        Py_ssize_t index;
        PyObject *answer;
        if (!PyArg_ParseTuple(PyList_GetItem(answers, i), "nO", &index, &answer) ||
            !take_picture(self, (size_t)index, answer)) {
            count = -1;
        }
    }
    Py_XDECREF(answers);
    return count;
}

PyObject *read_known_strangers(PyObject *object, PyObject *Py_UNUSED(unused)) {
    return read_strangers(&((request *)object)->from, NULL) < 0 ? NULL : Py_NewRef(Py_None);
}

/* Takes the bytes of a file's start, and gives its jp_codec. */
static PyObject *identify(PyObject *Py_UNUSED(module), PyObject *start) {
    char *bytes;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(start, &bytes, &size)) return NULL;
    return PyLong_FromLong(jp_identify(bytes, (size_t)size));
}

PyMethodDef STRANGER_FUNCTIONS[] = {{"identify", identify, METH_O, NULL}, {0}};
