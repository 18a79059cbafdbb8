/* Turns paths and buffers into jp_sources, and reads their headers. */
#include "native.h"

/* Up to this many headers in memory are read sooner than the GIL passes between two threads. */
enum { HEADERS_WITH_GIL = 8 };

/* A buffer with more axes holds pixels. */
static bool add_if_flat(sources *self, size_t index, PyObject *item) {
    Py_buffer *view = &self->views[index];
    if (PyObject_GetBuffer(item, view, PyBUF_STRIDES)) {
        PyErr_Clear();
        return false;
    }
    if ((view->ndim > 1 && self->reader) || !PyBuffer_IsContiguous(view, 'C')) {
        PyBuffer_Release(view);
        return false;
    }
    self->items[index] = (jp_source){.data = view->buf, .size = (size_t)view->len};
    return true;
}

static bool add_path(sources *self, size_t index, PyObject *item) {
    PyObject *path;
    if (!PyUnicode_FSConverter(item, &path)) return false;
    int failed = PyObject_GetBuffer(path, &self->views[index], PyBUF_SIMPLE);
    Py_DECREF(path);
    self->items[index] = (jp_source){.path = self->views[index].buf};
    self->path_count++;
    return !failed;
}

static bool add_adopted(sources *self, size_t index, PyObject *item) {
    if (!self->reader) {
        return PyErr_Format(PyExc_TypeError, "source %zu is a %R, not a path, bytes or a buffer",
                            index, Py_TYPE(item));
    }
    PyObject *answer = PyObject_CallMethod(self->reader, "adopt", "On", item, (Py_ssize_t)index);
    bool added = answer && (PyBytes_Check(answer) ? add_if_flat(self, index, answer)
                                                  : take_picture(self, index, answer));
    Py_XDECREF(answer);
    return added;
}

static bool add_source(sources *self, size_t index, PyObject *item) {
    if (PyUnicode_Check(item)) return add_path(self, index, item);
    if (PyObject_CheckBuffer(item) && add_if_flat(self, index, item)) return true;
    return (PyObject_HasAttrString(item, "__fspath__") ? add_path : add_adopted)(self, index, item);
}

bool open_sources(sources *self, PyObject *items, PyObject *reader) {
    size_t count = (size_t)PyTuple_Size(items);
    *self = (sources){.items = allocate(count, sizeof *self->items),
                      .views = allocate(count, sizeof *self->views),
                      .reader = Py_XNewRef(reader),
                      .codecs = JP_ALL_CODECS};
    if (!self->items || !self->views) return false;
    if (reader) self->codecs = (uint32_t)PyLong_AsUnsignedLong(PyTuple_GetItem(reader, 0));
    self->count = count;
    for (size_t i = 0; i < count; i++) {
        if (!add_source(self, i, PyTuple_GetItem(items, (Py_ssize_t)i))) return false;
        if (reader && looks_strange(&self->items[i])) self->has_strangers = true;
    }
    return true;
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
    PyMem_Free(self->notes);
    Py_XDECREF(self->reader);
    Py_XDECREF(self->pictures);
    *self = (sources){0};
}

void apply_verdicts(const sources *self, jp_result *results) {
    for (size_t i = 0; self->verdicts && i < self->count; i++) {
        if (self->verdicts[i].status < 0) results[i] = self->verdicts[i];
    }
    for (size_t i = 0; self->notes && i < self->count; i++) {
        const jp_result *note = &self->notes[i];
        if (note->status < 0 || (note->status && results[i].status == JP_OK)) results[i] = *note;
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
    jp_decode_options options = {
        .struct_size = sizeof options, .ignore_orientation = !orient, .codecs = self->codecs};
    PyThreadState *saved_state =
        self->path_count || self->count > HEADERS_WITH_GIL ? PyEval_SaveThread() : NULL;
    jp_probe_sources(owner->on.context, self->items, infos, shapes, self->verdicts, self->count,
                     &options);
    if (saved_state) PyEval_RestoreThread(saved_state);
    return true;
}

static bool probe_with_strangers(request *owner, jp_image *shapes, bool orient) {
    sources *self = &owner->from;
    if (read_strangers(self, NULL) < 0 || !probe(owner, NULL, shapes, orient)) return false;
    Py_ssize_t surprises = read_strangers(self, self->verdicts);
    return surprises > 0 ? probe(owner, NULL, shapes, orient) : surprises == 0;
}

/* Finds each image's size, or that it has none. A source that fails becomes an empty file, so that
 * it is not read again and its verdict stands. */
PyObject *probe_shapes(PyObject *object, PyObject *orient) {
    sources *self = &((request *)object)->from;
    jp_image *shapes = allocate(self->count, sizeof *shapes);
    if (!shapes || !probe_with_strangers((request *)object, shapes, orient == Py_True)) {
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
    return Py_BuildValue("IIIIIiIiy#y#IIii", info->width, info->height, info->orientation,
                         info->components, info->precision, info->process, info->arithmetic,
                         info->color_space, info->sampling_x, (Py_ssize_t)sizeof info->sampling_x,
                         info->sampling_y, (Py_ssize_t)sizeof info->sampling_y,
                         info->restart_interval, info->metadata, info->codec, info->has_alpha);
}

/* The fields of each jp_info, or None, and the problems. */
PyObject *probe_headers(PyObject *object, PyObject *Py_UNUSED(unused)) {
    const sources *self = &((request *)object)->from;
    jp_info *infos = allocate(self->count, sizeof *infos);
    bool probed = infos && probe((request *)object, infos, NULL, true);
    if (probed) apply_verdicts(self, self->verdicts);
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

/* Gives each path's source its bytes, for the sake of their metadata. A file of no known codec has
 * none to give, and stays unread. Only a file that cannot be read fails. */
PyObject *read_whole_files(PyObject *object, PyObject *Py_UNUSED(unused)) {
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
