/* Turns paths and buffers into jp_sources, and reads their headers. */
#include "native.h"

static const char CAPSULE[] = "jetpeg.sources";

int parse_sources(PyObject *capsule, sources **parsed) {
    *parsed = PyCapsule_GetPointer(capsule, CAPSULE);
    return *parsed != NULL;
}

static void free_sources(sources *self) {
    /* Backwards, which is the quicker way through a pool. */
    for (size_t i = self->files ? self->path_count : 0; i-- > 0;) {
        if (self->generation == generation) jp_file_free(&self->files[i]);
    }
    for (size_t i = 0; i < self->count; i++) PyBuffer_Release(&self->views[i]);
    Py_DECREF(self->stream);
    PyMem_Free(self->items);
    PyMem_Free(self->views);
    PyMem_Free(self->path_places);
    PyMem_Free(self->files);
    PyMem_Free(self->readings);
    PyMem_Free(self);
}

static void destroy_capsule(PyObject *capsule) {
    free_sources(PyCapsule_GetPointer(capsule, CAPSULE));
}

static bool add_source(sources *self, PyObject *item) {
    Py_buffer *view = &self->views[self->count];
    if (!PyUnicode_Check(item) && PyObject_CheckBuffer(item)) {
        if (PyObject_GetBuffer(item, view, PyBUF_SIMPLE)) return false;
        self->items[self->count++] = (jp_source){.data = view->buf, .size = (size_t)view->len};
        return true;
    }
    PyObject *path;
    if (!PyUnicode_FSConverter(item, &path)) {
        if (PyErr_ExceptionMatches(PyExc_TypeError)) {
            PyErr_Format(PyExc_TypeError, "source %zu is a %R, not a path, bytes or a buffer",
                         self->count, Py_TYPE(item));
        }
        return false;
    }
    int failed = PyObject_GetBuffer(path, view, PyBUF_SIMPLE);
    Py_DECREF(path);
    if (!failed) self->path_places[self->path_count++] = self->count++;
    return !failed;
}

static bool read_paths(sources *self, jp_stream *reader) {
    size_t count = self->path_count;
    const char **paths = allocate(count, sizeof *paths);
    self->files = allocate(count, sizeof *self->files);
    self->readings = allocate(count, sizeof *self->readings);
    bool ready = paths && self->files && self->readings;
    if (ready && count) {
        for (size_t i = 0; i < count; i++) paths[i] = self->views[self->path_places[i]].buf;
        WITHOUT_GIL(jp_read_files(reader, paths, self->files, self->readings, count));
        for (size_t i = 0; i < count; i++) {
            self->items[self->path_places[i]] =
                (jp_source){.data = self->files[i].data, .size = self->files[i].size};
        }
    }
    PyMem_Free(paths);
    return ready;
}

static PyObject *open_sources(PyObject *Py_UNUSED(module), PyObject *arguments) {
    stream on;
    PyObject *items;
    if (!PyArg_ParseTuple(arguments, "O&O!", parse_stream, &on, &PyTuple_Type, &items)) return NULL;
    size_t count = (size_t)PyTuple_Size(items);
    sources *self = allocate(1, sizeof *self);
    if (!self) return NULL;
    *self = (sources){.items = allocate(count, sizeof *self->items),
                      .views = allocate(count, sizeof *self->views),
                      .path_places = allocate(count, sizeof *self->path_places),
                      .stream = Py_NewRef(on.object),
                      .generation = generation};
    bool ready = self->items && self->views && self->path_places;
    for (size_t i = 0; ready && i < count; i++) {
        ready = add_source(self, PyTuple_GetItem(items, (Py_ssize_t)i));
    }
    PyObject *capsule = NULL;
    if (ready && read_paths(self, on.handle))
        capsule = PyCapsule_New(self, CAPSULE, destroy_capsule);
    if (!capsule) free_sources(self);
    return capsule;
}

PyObject *list_source_problems(const sources *from, jp_result *results) {
    for (size_t i = 0; i < from->path_count; i++) {
        if (from->readings[i].status < 0) results[from->path_places[i]] = from->readings[i];
    }
    return list_problems(results, from->count);
}

/* Gives every source a scale and, unless `crops` is empty, its own jp_rect. */
static PyObject *select_pixels(PyObject *Py_UNUSED(module), PyObject *arguments) {
    sources *self;
    unsigned scale;
    const char *crops;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "O&Iy#", parse_sources, &self, &scale, &crops, &size)) {
        return NULL;
    }
    if (size && (size_t)size != self->count * sizeof(jp_rect)) {
        return PyErr_Format(PyExc_ValueError, "there must be one crop for each source");
    }
    for (size_t i = 0; i < self->count; i++) {
        self->items[i].scale = scale;
        if (size) memcpy(&self->items[i].crop, crops + i * sizeof(jp_rect), sizeof(jp_rect));
    }
    Py_RETURN_NONE;
}

static void find_sizes(const sources *self, const jp_decode_options *options, uint32_t *sizes) {
    for (size_t i = 0; i < self->count; i++) {
        jp_image image = {0};
        if (jp_decode_shape(&self->items[i], options, &image) < 0) continue;
        sizes[2 * i] = image.width, sizes[2 * i + 1] = image.height;
    }
}

/* The bytes of a width and a height for each source, which are zero for a bad one. */
static PyObject *measure(PyObject *Py_UNUSED(module), PyObject *arguments) {
    sources *self;
    int orient;
    if (!PyArg_ParseTuple(arguments, "O&p", parse_sources, &self, &orient)) return NULL;
    jp_decode_options options = {.struct_size = sizeof options, .ignore_orientation = !orient};
    uint32_t *sizes = allocate(self->count, 2 * sizeof *sizes);
    if (!sizes) return NULL;
    WITHOUT_GIL(find_sizes(self, &options, sizes));
    PyObject *bytes = PyBytes_FromStringAndSize((char *)sizes, self->count * 2 * sizeof *sizes);
    PyMem_Free(sizes);
    return bytes;
}

static PyObject *probe_one(const jp_source *source, jp_result *result) {
    jp_info info;
    result->status = jp_probe(source->data, source->size, &info);
    if (result->status < 0) {
        PyOS_snprintf(result->message, sizeof result->message, "%s", jp_last_error());
        Py_RETURN_NONE;
    }
    return Py_BuildValue("IIIIIiIiy#y#II", info.width, info.height, info.orientation,
                         info.components, info.precision, info.process, info.arithmetic,
                         info.color_space, info.sampling_x, (Py_ssize_t)sizeof info.sampling_x,
                         info.sampling_y, (Py_ssize_t)sizeof info.sampling_y, info.restart_interval,
                         info.metadata);
}

static PyObject *probe(PyObject *Py_UNUSED(module), PyObject *capsule) {
    sources *self;
    if (!parse_sources(capsule, &self)) return NULL;
    jp_result *results = allocate(self->count, sizeof *results);
    PyObject *list = results ? PyList_New((Py_ssize_t)self->count) : NULL;
    for (size_t i = 0; list && i < self->count; i++) {
        PyObject *fields = probe_one(&self->items[i], &results[i]);
        if (!fields || PyList_SetItem(list, (Py_ssize_t)i, fields)) Py_CLEAR(list);
    }
    PyObject *answer = list ? Py_BuildValue("NN", list, list_source_problems(self, results)) : NULL;
    PyMem_Free(results);
    return answer;
}

PyMethodDef SOURCE_FUNCTIONS[] = {{"open_sources", open_sources, METH_VARARGS, NULL},
                                  {"select", select_pixels, METH_VARARGS, NULL},
                                  {"measure", measure, METH_VARARGS, NULL},
                                  {"probe", probe, METH_O, NULL},
                                  {0}};
