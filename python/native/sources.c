/* Turns paths and buffers into jp_sources, and reads their headers. */
#include "native.h"

/* Up to this many headers in memory are read sooner than the GIL passes between two threads. */
enum { HEADERS_WITH_GIL = 8 };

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
    if (failed) return false;
    self->items[self->count++] = (jp_source){.path = view->buf};
    self->path_count++;
    return true;
}

bool open_sources(sources *self, PyObject *items) {
    size_t count = (size_t)PyTuple_Size(items);
    *self = (sources){.items = allocate(count, sizeof *self->items),
                      .views = allocate(count, sizeof *self->views)};
    bool ready = self->items && self->views;
    for (size_t i = 0; ready && i < count; i++) {
        ready = add_source(self, PyTuple_GetItem(items, (Py_ssize_t)i));
    }
    return ready;
}

void close_sources(sources *self, bool forked) {
    for (size_t i = 0; self->files && !forked && i < self->path_count; i++) {
        jp_file_free(&self->files[i]);
    }
    for (size_t i = 0; i < self->count; i++) PyBuffer_Release(&self->views[i]);
    PyMem_Free(self->items);
    PyMem_Free(self->views);
    PyMem_Free(self->verdicts);
    PyMem_Free(self->shapes);
    PyMem_Free(self->files);
    *self = (sources){0};
}

void apply_verdicts(const sources *self, jp_result *results) {
    for (size_t i = 0; self->verdicts && i < self->count; i++) {
        if (self->verdicts[i].status < 0) results[i] = self->verdicts[i];
    }
}

/* Gives every source a scale and, unless `crops` is empty, its own jp_rect. */
PyObject *select_pixels(PyObject *object, PyObject *arguments) {
    sources *self = &((request *)object)->from;
    unsigned scale;
    const char *crops;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "Iy#", &scale, &crops, &size)) return NULL;
    if (size && (size_t)size != self->count * sizeof(jp_rect)) {
        return PyErr_Format(PyExc_ValueError, "there must be one crop for each source");
    }
    for (size_t i = 0; i < self->count; i++) {
        self->items[i].scale = scale;
        if (size) memcpy(&self->items[i].crop, crops + i * sizeof(jp_rect), sizeof(jp_rect));
    }
    Py_RETURN_NONE;
}

static bool probe(request *owner, jp_info *infos, jp_image *shapes, bool orient) {
    sources *self = &owner->from;
    PyMem_Free(self->verdicts);
    if (!(self->verdicts = allocate(self->count, sizeof *self->verdicts))) return false;
    jp_decode_options options = {.struct_size = sizeof options, .ignore_orientation = !orient};
    PyThreadState *saved_state =
        self->path_count || self->count > HEADERS_WITH_GIL ? PyEval_SaveThread() : NULL;
    jp_probe_sources(owner->on.context, self->items, infos, shapes, self->verdicts, self->count,
                     &options);
    if (saved_state) PyEval_RestoreThread(saved_state);
    return true;
}

/* Finds each image's size, or that it has none. A source that fails becomes an empty file, so that
 * it is not read again and its verdict stands. */
PyObject *probe_shapes(PyObject *object, PyObject *orient) {
    sources *self = &((request *)object)->from;
    jp_image *shapes = allocate(self->count, sizeof *shapes);
    if (!shapes || !probe((request *)object, NULL, shapes, orient == Py_True)) {
        PyMem_Free(shapes);
        return NULL;
    }
    for (size_t i = 0; i < self->count; i++) {
        if (self->verdicts[i].status >= 0) continue;
        self->items[i] = (jp_source){.data = ""};
        shapes[i].width = shapes[i].height = 0;
    }
    PyMem_Free(self->shapes);
    self->shapes = shapes;
    Py_RETURN_NONE;
}

/* The bytes of a width and a height for each source, which are zero unless it passed the probe. */
PyObject *get_sizes(PyObject *object, PyObject *Py_UNUSED(unused)) {
    const sources *self = &((request *)object)->from;
    uint32_t(*sizes)[2] = allocate(self->count, sizeof *sizes);
    if (!sizes) return NULL;
    for (size_t i = 0; self->shapes && i < self->count; i++) {
        sizes[i][0] = self->shapes[i].width, sizes[i][1] = self->shapes[i].height;
    }
    PyObject *bytes = PyBytes_FromStringAndSize((char *)sizes, self->count * sizeof *sizes);
    PyMem_Free(sizes);
    return bytes;
}

static PyObject *describe_header(const jp_info *info) {
    return Py_BuildValue("IIIIIiIiy#y#II", info->width, info->height, info->orientation,
                         info->components, info->precision, info->process, info->arithmetic,
                         info->color_space, info->sampling_x, (Py_ssize_t)sizeof info->sampling_x,
                         info->sampling_y, (Py_ssize_t)sizeof info->sampling_y,
                         info->restart_interval, info->metadata);
}

/* The fields of each jp_info, or None, and the problems. */
PyObject *probe_headers(PyObject *object, PyObject *Py_UNUSED(unused)) {
    const sources *self = &((request *)object)->from;
    jp_info *infos = allocate(self->count, sizeof *infos);
    bool probed = infos && probe((request *)object, infos, NULL, true);
    PyObject *list = probed ? PyList_New((Py_ssize_t)self->count) : NULL;
    for (size_t i = 0; list && i < self->count; i++) {
        PyObject *fields =
            self->verdicts[i].status < 0 ? Py_NewRef(Py_None) : describe_header(&infos[i]);
        if (!fields || PyList_SetItem(list, (Py_ssize_t)i, fields)) Py_CLEAR(list);
    }
    PyMem_Free(infos);
    return list ? Py_BuildValue("NN", list, list_problems(self->verdicts, self->count)) : NULL;
}

static bool is_worth_reading(const sources *self, size_t index) {
    return self->items[index].path && self->verdicts[index].status != JP_ERROR_NOT_JPEG;
}

static void read_files(sources *self, jp_stream *reader, const char **paths, jp_result *readings) {
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (is_worth_reading(self, i)) paths[count++] = self->items[i].path;
    }
    jp_read_files(reader, paths, self->files, readings, count);
    for (size_t i = 0, next = 0; i < self->count; i++) {
        if (is_worth_reading(self, i)) {
            self->items[i].data = self->files[next].data;
            self->items[i].size = self->files[next].size;
            self->verdicts[i] = readings[next++];
        } else {
            self->verdicts[i].status = JP_OK;
        }
    }
}

/* Gives each path's source its bytes, for the sake of their metadata. A file of another kind has
 * none to give, and stays unread. Only a file that cannot be read fails. */
PyObject *read_jpeg_files(PyObject *object, PyObject *Py_UNUSED(unused)) {
    request *owner = (request *)object;
    sources *self = &owner->from;
    if (!self->path_count || self->files) Py_RETURN_NONE;
    const char **paths = allocate(self->path_count, sizeof *paths);
    jp_result *readings = allocate(self->path_count, sizeof *readings);
    self->files = allocate(self->path_count, sizeof *self->files);
    bool ready = paths && readings && self->files && probe(owner, NULL, NULL, true);
    if (ready) WITHOUT_GIL(read_files(self, owner->on.handle, paths, readings));
    PyMem_Free(paths);
    PyMem_Free(readings);
    return ready ? Py_NewRef(Py_None) : NULL;
}
