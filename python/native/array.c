/* The base of jetpeg.Array: a jp_image, and what keeps its memory alive. */
#include "native.h"

#include <structmember.h>

PyTypeObject *array_type;

unsigned count_planes(const jp_image *image) {
    unsigned count = 0;
    while (count < JP_MAX_PLANES && jp_image_extent(image, count).rows) count++;
    return count;
}

PyObject *adopt_image(PyTypeObject *type, const stream *maker, jp_image *image, int axes) {
    array *self = (array *)PyType_GenericAlloc(type, 0);
    if (!self) {
        jp_image_free(image);
        return NULL;
    }
    self->image = *image;
    self->image.bit_depth = 0; /* arrays of other libraries, which it will meet, have none */
    self->count = -1, self->axes = axes, self->generation = generation;
    self->stream = Py_NewRef(maker->object);
    self->base = Py_NewRef(Py_None);
    image->owner = NULL;
    return (PyObject *)self;
}

/* A whole batch is one piece of the pool, asked for as an image with a row for each plane. */
static jp_status provide_memory(jp_stream *pool, jp_image *image, size_t count, size_t plane_step) {
    size_t rows = (count ? count : 1) * count_planes(image);
    jp_image piece = {.width = 1,
                      .height = rows > UINT32_MAX ? UINT32_MAX : (uint32_t)rows,
                      .format = JP_FORMAT_GRAY,
                      .memory = image->memory,
                      .planes = {{.pitch = plane_step}}};
    jp_status status = jp_image_alloc(pool, &piece);
    image->planes[0].data = piece.planes[0].data, image->planes[0].offset = piece.planes[0].offset;
    image->owner = piece.owner;
    return status;
}

/* Array(stream, base, axes, the fields of `_raw_fields`). Without `base` it allocates. */
static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    stream maker;
    PyObject *base;
    jp_image image = {0};
    unsigned long long data;
    Py_ssize_t offset, pitch, plane_step, count, step;
    int axes;
    if (!PyArg_ParseTuple(arguments, "OOi(IIiiinnnnKn)", &maker.object, &base, &axes, &image.width,
                          &image.height, &image.format, &image.sample, &image.memory, &count, &step,
                          &plane_step, &pitch, &data, &offset)) {
        return NULL;
    }
    image.planes[0] = (jp_plane){(void *)(uintptr_t)data, (size_t)offset, (size_t)pitch, 0, 0};
    if (base == Py_None) {
        if (!parse_stream(maker.object, &maker)) return NULL;
        jp_status status;
        WITHOUT_GIL(status = provide_memory(maker.handle, &image, count < 0 ? 1 : (size_t)count,
                                            (size_t)plane_step));
        if (status < 0) return none_or_raise(status);
    }
    for (unsigned i = 1; i < count_planes(&image); i++) {
        image.planes[i] = image.planes[0];
        image.planes[i].offset += i * (size_t)plane_step;
    }
    array *self = (array *)adopt_image(type, &maker, &image, axes);
    if (!self) return NULL;
    self->count = count, self->step = step;
    Py_DECREF(self->base);
    self->base = Py_NewRef(base);
    return (PyObject *)self;
}

/* Another stream's work may still use the memory, so the package's Stream gets an heir to it. */
static void set_aside(array *self) {
    PyObject *kind, *value, *traceback;
    PyErr_Fetch(&kind, &value, &traceback);
    const jp_image *image = &self->image;
    Py_ssize_t size =
        self->count < 0 ? (Py_ssize_t)(image->planes[0].pitch * image->height * count_planes(image))
                        : self->count * self->step;
    stream keeper = {.object = PyObject_GetAttrString(self->stream, "handle")};
    PyObject *heir = keeper.object ? adopt_image(array_type, &keeper, &self->image, 0) : NULL;
    if (heir) Py_XDECREF(PyObject_CallMethod(self->stream, "set_aside", "Nn", heir, size));
    Py_XDECREF(keeper.object);
    PyErr_Restore(kind, value, traceback);
}

static void destroy(PyObject *object) {
    array *self = (array *)object;
    PyTypeObject *type = Py_TYPE(object);
    if (self->generation == generation && self->image.owner) {
        if (self->lent) set_aside(self);
        jp_image_free(&self->image);
    }
    Py_DECREF(self->base);
    Py_DECREF(self->stream);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyObject *get_fields(PyObject *object, void *Py_UNUSED(closure)) {
    const array *self = (array *)object;
    const jp_image *image = &self->image;
    const jp_plane *first = &image->planes[0], *second = &image->planes[1];
    size_t plane_step = second->data ? (uintptr_t)second->data + second->offset -
                                           (uintptr_t)first->data - first->offset
                                     : first->pitch * image->height;
    return Py_BuildValue("IIiiinnnnNn", image->width, image->height, image->format, image->sample,
                         image->memory, self->count, self->step, (Py_ssize_t)plane_step,
                         (Py_ssize_t)first->pitch, PyLong_FromVoidPtr(first->data),
                         (Py_ssize_t)first->offset);
}

static size_t count_images(PyObject *item) {
    return item == Py_None || ((array *)item)->count < 0 ? 1 : (size_t)((array *)item)->count;
}

static jp_image image_at(const array *batch, size_t index) {
    jp_image image = batch->image;
    image.owner = NULL;
    for (unsigned i = 0; i < JP_MAX_PLANES && image.planes[i].data; i++) {
        image.planes[i].offset += index * (size_t)batch->step;
    }
    return image;
}

int parse_images(PyObject *list, images *parsed) {
    if (!list) { /* a later argument was refused */
        PyMem_Free(parsed->items);
        return 1;
    }
    Py_ssize_t length = PyList_Size(list);
    if (length < 0) return 0;
    parsed->count = 0;
    for (Py_ssize_t i = 0; i < length; i++) {
        PyObject *item = PyList_GetItem(list, i);
        if (item != Py_None && !PyObject_TypeCheck(item, array_type)) {
            PyErr_SetString(PyExc_TypeError, "expected a list of arrays");
            return 0;
        }
        parsed->count += count_images(item);
    }
    jp_image *next = parsed->items = allocate(parsed->count, sizeof *next);
    for (Py_ssize_t i = 0; next && i < length; i++) {
        PyObject *item = PyList_GetItem(list, i);
        for (size_t k = 0; k < count_images(item); k++, next++) {
            if (item != Py_None) *next = image_at((array *)item, k);
        }
    }
    return next ? Py_CLEANUP_SUPPORTED : 0;
}

static PyMemberDef MEMBERS[] = {{"_axes", T_INT, offsetof(array, axes), READONLY, NULL},
                                {"_base", T_OBJECT_EX, offsetof(array, base), READONLY, NULL},
                                {"_batch", T_PYSSIZET, offsetof(array, count), READONLY, NULL},
                                {"_lent", T_BOOL, offsetof(array, lent), 0, NULL},
                                {"_stream", T_OBJECT_EX, offsetof(array, stream), READONLY, NULL},
                                {0}};

static PyGetSetDef PROPERTIES[] = {{"_raw_fields", get_fields, NULL, NULL, NULL}, {0}};

static PyType_Slot SLOTS[] = {{Py_tp_new, create},
                              {Py_tp_dealloc, destroy},
                              {Py_tp_members, MEMBERS},
                              {Py_tp_getset, PROPERTIES},
                              {0}};

PyType_Spec ARRAY_SPEC = {"jetpeg._native.Array", sizeof(array), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, SLOTS};
