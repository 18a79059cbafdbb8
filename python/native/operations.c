/* The calls from images to images. Each takes (stream, sources, destinations, its own settings). */
#include "native.h"

struct call {
    stream on;
    images from, to;
    PyObject *settings;
};

static PyObject *run(PyObject *arguments, PyObject *(*operation)(const struct call *)) {
    struct call call;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O!", parse_stream, &call.on, parse_images, &call.from,
                          parse_images, &call.to, &PyTuple_Type, &call.settings)) {
        return NULL;
    }
    PyObject *answer = call.from.count == call.to.count
                           ? operation(&call)
                           : PyErr_Format(PyExc_ValueError, "there are %zu outputs for %zu images",
                                          call.to.count, call.from.count);
    PyMem_Free(call.from.items);
    PyMem_Free(call.to.items);
    return answer;
}

/* An array with `item` for every image of the call. */
static void *repeat(const struct call *call, const void *item, size_t size) {
    char *items = allocate(call->from.count, size);
    for (size_t i = 0; items && i < call->from.count; i++) memcpy(items + i * size, item, size);
    return items;
}

static jp_status copy_each(const struct call *call) {
    jp_status status = JP_OK;
    for (size_t i = 0; i < call->from.count && status == JP_OK; i++) {
        status = jp_image_copy(call->on.handle, &call->from.items[i], &call->to.items[i]);
    }
    return status;
}

static PyObject *copy(const struct call *call) {
    jp_status status;
    WITHOUT_GIL(status = copy_each(call));
    return none_or_raise(status);
}

/* Only the order of the samples changes, so any two-byte type can pass for integers. */
static PyObject *rearrange(const struct call *call) {
    for (size_t i = 0; i < call->from.count; i++) {
        jp_image *from = &call->from.items[i], *to = &call->to.items[i];
        if (from->sample == JP_SAMPLE_F16 || from->sample == JP_SAMPLE_BF16) {
            from->sample = to->sample = JP_SAMPLE_U16;
        }
    }
    jp_status status;
    WITHOUT_GIL(status = jp_convert(call->on.handle, call->from.items, call->to.items,
                                    call->from.count, NULL));
    return none_or_raise(status);
}

static PyObject *resize(const struct call *call) {
    jp_resize_options options = {.struct_size = sizeof options};
    jp_resize_geometry geometry = {0};
    float *box = geometry.box;
    int antialias;
    if (!PyArg_ParseTuple(call->settings, "iip(ffff)", &options.filter, &options.pass_order,
                          &antialias, box, box + 1, box + 2, box + 3)) {
        return NULL;
    }
    options.no_antialias = !antialias;
    jp_resize_geometry *each = repeat(call, &geometry, sizeof geometry);
    if (!each) return NULL;
    jp_status status;
    WITHOUT_GIL(status = jp_resize(call->on.handle, call->from.items, call->to.items, each,
                                   call->from.count, &options));
    PyMem_Free(each);
    return none_or_raise(status);
}

static int parse_warp_options(PyObject *tuple, jp_warp_options *options) {
    *options = (jp_warp_options){.struct_size = sizeof *options};
    float *value = options->border_value;
    return PyArg_ParseTuple(tuple, "ii(ffff)", &options->filter, &options->border, value, value + 1,
                            value + 2, value + 3);
}

static PyObject *warp(const struct call *call) {
    jp_warp_options options;
    const jp_matrix *matrices;
    Py_ssize_t size;
    int inverse;
    if (!PyArg_ParseTuple(call->settings, "O&y#p", parse_warp_options, &options, &matrices, &size,
                          &inverse)) {
        return NULL;
    }
    if ((size_t)size != call->from.count * sizeof *matrices) {
        return PyErr_Format(PyExc_ValueError, "there must be one matrix for each image");
    }
    options.inverse = inverse;
    jp_status status;
    WITHOUT_GIL(status = jp_warp(call->on.handle, call->from.items, call->to.items, matrices,
                                 call->from.count, &options));
    return none_or_raise(status);
}

static PyObject *remap(const struct call *call) {
    jp_warp_options options;
    images pair;
    if (!PyArg_ParseTuple(call->settings, "O&O&", parse_warp_options, &options, parse_images,
                          &pair)) {
        return NULL;
    }
    jp_image *maps = pair.count == 2 ? repeat(call, pair.items, 2 * sizeof *maps) : NULL;
    PyMem_Free(pair.items);
    if (pair.count != 2) return PyErr_Format(PyExc_ValueError, "there must be two maps");
    if (!maps) return NULL;
    jp_status status;
    WITHOUT_GIL(status = jp_remap(call->on.handle, call->from.items, call->to.items, maps,
                                  call->from.count, &options));
    PyMem_Free(maps);
    return none_or_raise(status);
}

static PyObject *orient(const struct call *call) {
    jp_orientation orientation;
    if (!PyArg_ParseTuple(call->settings, "i", &orientation)) return NULL;
    jp_orientation *each = repeat(call, &orientation, sizeof orientation);
    if (!each) return NULL;
    jp_status status;
    WITHOUT_GIL(status = jp_orient(call->on.handle, call->from.items, call->to.items, each,
                                   call->from.count));
    PyMem_Free(each);
    return none_or_raise(status);
}

static int parse_channels(PyObject *tuple, float *values) {
    return PyArg_ParseTuple(tuple, "ffff", values, values + 1, values + 2, values + 3);
}

static PyObject *threshold(const struct call *call) {
    jp_threshold_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(call->settings, "iO&O&O&O&", &options.kind, parse_channels, options.low,
                          parse_channels, options.high, parse_channels, options.below,
                          parse_channels, options.above)) {
        return NULL;
    }
    jp_status status;
    WITHOUT_GIL(status = jp_threshold(call->on.handle, call->from.items, call->to.items,
                                      call->from.count, &options));
    return none_or_raise(status);
}

/* Gives the height and width that hold a turned image, and the bytes of the matrix. */
static PyObject *rotation_to_fit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    double degrees;
    jp_image from = {0}, to = {0};
    jp_matrix matrix;
    if (!PyArg_ParseTuple(arguments, "dII", &degrees, &from.height, &from.width)) return NULL;
    jp_status status = jp_rotation_to_fit(degrees, &from, &to, &matrix);
    if (status < 0) return none_or_raise(status);
    return Py_BuildValue("IIy#", to.height, to.width, &matrix, (Py_ssize_t)sizeof matrix);
}

#define EACH_OPERATION(apply)                                                                      \
    apply(copy) apply(rearrange) apply(resize) apply(warp) apply(remap) apply(orient)              \
        apply(threshold)
#define DEFINE_FUNCTION(name)                                                                      \
    static PyObject *call_##name(PyObject *Py_UNUSED(module), PyObject *arguments) {               \
        return run(arguments, name);                                                               \
    }
#define LIST_FUNCTION(name) {#name, call_##name, METH_VARARGS, NULL},

EACH_OPERATION(DEFINE_FUNCTION)

PyMethodDef OPERATION_FUNCTIONS[] = {
    EACH_OPERATION(LIST_FUNCTION){"rotation_to_fit", rotation_to_fit, METH_VARARGS, NULL}, {0}};
