/* Plans a request to decode, load, encode or do a lossless job, starts it, and gives its outputs.
 * A plan's tuple of options is made in the Python module of the same call, in the same order. */
#include "native.h"

bool begin_plan(request *self, PyObject *arguments, size_t count, size_t expected) {
    if (self->results) return PyErr_Format(PyExc_RuntimeError, "the request has a plan already");
    if (count != expected) {
        return PyErr_Format(PyExc_ValueError, "there are %zu images for %zu sources", count,
                            expected);
    }
    if (!(self->results = allocate(count, sizeof *self->results))) return false;
    self->arguments = Py_NewRef(arguments), self->count = count;
    return true;
}

/* Takes over the images, also when it fails. */
static bool begin_plan_with(request *self, PyObject *arguments, images given, size_t expected) {
    if (!begin_plan(self, arguments, given.count, expected)) {
        PyMem_Free(given.items);
        return false;
    }
    self->images = given.items;
    return true;
}

int parse_background(PyObject *number, jp_background *background) {
    unsigned long bytes = PyLong_AsUnsignedLong(number);
    *background = (jp_background){bytes & 1, bytes >> 8, bytes >> 16, bytes >> 24};
    return !PyErr_Occurred();
}

/* ---- Decoding ---- */

/* Submits the images up to `end` that have not started. If the library has no room for them, they
 * stay for the next slice or the blocking call. */
static void start_early(request *self, size_t end) {
    size_t first = self->early_images;
    if (jp_submit_decode(self->on.handle, self->from.items + first, self->images + first,
                         self->results + first, end - first, &self->decode.options, NULL,
                         &self->early[self->early_count]) == JP_OK) {
        self->early_count++, self->early_images = end;
    }
}

static jp_status start_decode(request *self, const jp_completion *completion) {
    const jp_decode_options *options = &self->decode.options;
    if (completion) {
        return jp_submit_decode(self->on.handle, self->from.items, self->images, self->results,
                                self->count, options, completion, &self->submitted);
    }
    size_t first = self->early_images;
    jp_status status = jp_decode(self->on.handle, self->from.items + first, self->images + first,
                                 self->results + first, self->count - first, options);
    for (size_t i = 0; i < self->early_count; i++) jp_request_wait(self->early[i], -1);
    free_early_slices(self);
    return status;
}

/* What the library or make_outputs allocated for each image, and None for the others. */
static PyObject *decoded_images(request *self) {
    for (size_t i = 0; i < self->count; i++) {
        if (!self->images[i].owner) continue;
        PyObject *made =
            adopt_image(self->decode.type, &self->on, &self->images[i], self->decode.axes);
        if (!made || PyList_SetItem(self->made, (Py_ssize_t)i, made)) return NULL;
    }
    return Py_NewRef(self->made);
}

static const request_kind DECODE = {start_decode, decoded_images};

/* Takes an Array or None for each source, the memory to allocate in, and the checked options. */
PyObject *plan_decode(PyObject *object, PyObject *arguments) {
    request *self = (request *)object;
    images to;
    jp_image wanted = {0};
    jp_decode_options options = {.struct_size = sizeof options, .packed_rows = true};
    PyTypeObject *type;
    int axes, orient, strict;
    if (!PyArg_ParseTuple(arguments, "O&i(O!iiiIippIO&i)", parse_images, &to, &wanted.memory,
                          &PyType_Type, &type, &axes, &wanted.format, &wanted.sample,
                          &wanted.bit_depth, &options.route, &orient, &strict, &options.codecs,
                          parse_background, &options.background, &options.color) ||
        !begin_plan_with(self, arguments, to, self->from.count) ||
        !(self->made = PyList_New((Py_ssize_t)to.count))) {
        return NULL;
    }
    for (size_t i = 0; i < to.count; i++) {
        if (!to.items[i].planes[0].data) to.items[i] = wanted;
        to.items[i].bit_depth = wanted.bit_depth;
        PyList_SetItem(self->made, (Py_ssize_t)i, Py_NewRef(Py_None));
    }
    options.ignore_orientation = !orient, options.strict = strict;
    self->decode.options = options, self->decode.type = type, self->decode.axes = axes;
    self->kind = &DECODE;
    Py_RETURN_NONE;
}

/* Images that share an allocation start as far apart as the device likes its memory aligned. */
enum { SHARED_ALIGNMENT = 256 };

/* A contiguous image, in samples. */
struct layout {
    Py_ssize_t height, width, planes, row, size;
    size_t sample_bytes;
};

/* False unless the image passed the probe and has no memory. */
static bool lay_out_missing(const request *self, size_t index, struct layout *layout) {
    if (self->kind != &DECODE || !self->from.shapes) return false;
    jp_image image = self->images[index];
    image.width = self->from.shapes[index].width, image.height = self->from.shapes[index].height;
    if (image.planes[0].data || !image.width) return false;
    size_t sample_bytes = image.sample == JP_SAMPLE_U8 ? 1 : 2;
    *layout =
        (struct layout){.height = image.height,
                        .width = image.width,
                        .planes = count_planes(&image),
                        .row = (Py_ssize_t)(jp_image_extent(&image, 0).row_bytes / sample_bytes),
                        .sample_bytes = sample_bytes};
    Py_ssize_t samples = layout->planes * layout->height * layout->row;
    layout->size = (samples + SHARED_ALIGNMENT - 1) / SHARED_ALIGNMENT * SHARED_ALIGNMENT;
    return true;
}

/* The length of one allocation from which make_outputs can cut all images. */
PyObject *count_missing_samples(PyObject *object, PyObject *Py_UNUSED(unused)) {
    const request *self = (request *)object;
    Py_ssize_t total = 0;
    struct layout layout;
    for (size_t i = 0; i < self->count; i++) {
        if (lay_out_missing(self, i, &layout)) total += layout.size;
    }
    return PyLong_FromSsize_t(total);
}

static PyObject *call_maker(PyObject *make, const struct layout *layout, int axes, PyObject *last) {
    Py_ssize_t height = layout->height, width = layout->width, row = layout->row, one = 1;
    if (axes == AXES_HW)
        return PyObject_CallFunction(make, "(nn)(nn)O", height, width, row, one, last);
    if (axes == AXES_CHW) {
        return PyObject_CallFunction(make, "(nnn)(nnn)O", layout->planes, height, width,
                                     height * row, row, one, last);
    }
    return PyObject_CallFunction(make, "(nnn)(nnn)O", height, width, row / width, row, row / width,
                                 one, last);
}

static bool place_image(jp_image *image, const struct layout *layout, PyObject *tensor,
                        PyObject *address_of) {
    PyObject *address = PyObject_CallFunctionObjArgs(address_of, tensor, NULL);
    void *data = address ? PyLong_AsVoidPtr(address) : NULL;
    Py_XDECREF(address);
    if (!data) {
        return !PyErr_Occurred() && PyErr_Format(PyExc_ValueError, "a new tensor has no memory");
    }
    size_t pitch = (size_t)layout->row * layout->sample_bytes;
    image->width = (uint32_t)layout->width, image->height = (uint32_t)layout->height;
    for (Py_ssize_t i = 0; i < layout->planes; i++) {
        image->planes[i] = (jp_plane){data, (size_t)(i * layout->height) * pitch, pitch, 0, 0};
    }
    return true;
}

/* Gives each image that passed the probe and has no memory a tensor: make(shape, strides, dtype),
 * or if `dtype` is None, make(shape, strides, offset in one allocation), all counted in samples.
 * With several `slices`, each but the last starts to decode as soon as it has its tensors. */
PyObject *make_outputs(PyObject *object, PyObject *arguments) {
    request *self = (request *)object;
    PyObject *make, *dtype, *address_of;
    unsigned slices;
    if (!PyArg_ParseTuple(arguments, "OOOI", &make, &dtype, &address_of, &slices)) return NULL;
    if (self->kind != &DECODE || self->early_images || !slices || slices > MOST_SLICES) {
        return PyErr_Format(PyExc_RuntimeError, "the request cannot be given these outputs");
    }
    size_t slice = (self->count + slices - 1) / slices;
    Py_ssize_t offset = 0;
    struct layout layout;
    for (size_t i = 0; i < self->count; i++) {
        if (i && i % slice == 0) WITHOUT_GIL(start_early(self, i));
        if (!lay_out_missing(self, i, &layout)) continue;
        PyObject *last = dtype == Py_None ? PyLong_FromSsize_t(offset) : Py_NewRef(dtype);
        PyObject *tensor = last ? call_maker(make, &layout, self->decode.axes, last) : NULL;
        Py_XDECREF(last);
        if (!tensor || PyList_SetItem(self->made, (Py_ssize_t)i, tensor) ||
            !place_image(&self->images[i], &layout, tensor, address_of)) {
            return NULL;
        }
        offset += layout.size;
    }
    Py_RETURN_NONE;
}

/* ---- Loading ---- */

static jp_status start_load(request *self, const jp_completion *completion) {
    const jp_load_options *options = &self->load.options;
    const jp_tensor *tensor = &self->load.tensor;
    return completion
               ? jp_submit_load(self->on.handle, self->from.items, self->load.flips, tensor,
                                self->results, self->count, options, completion, &self->submitted)
               : jp_load(self->on.handle, self->from.items, self->load.flips, tensor, self->results,
                         self->count, options);
}

static PyObject *no_outputs(request *Py_UNUSED(self)) {
    return PyList_New(0);
}

static const request_kind LOAD = {start_load, no_outputs};

static int parse_load_options(PyObject *tuple, jp_load_options *options) {
    *options = (jp_load_options){.struct_size = sizeof *options};
    float *mean = options->mean, *deviation = options->deviation;
    uint8_t *padding = options->padding;
    int antialias, orient, strict, shrinks;
    if (!PyArg_ParseTuple(tuple, "iIiii(fff)(fff)(bbb)pppIO&ip", &options->fit, &options->side,
                          &options->filter, &options->pass_order, &options->route, mean, mean + 1,
                          mean + 2, deviation, deviation + 1, deviation + 2, padding, padding + 1,
                          padding + 2, &antialias, &orient, &strict, &options->codecs,
                          parse_background, &options->background, &options->color, &shrinks)) {
        return 0;
    }
    options->no_antialias = !antialias, options->ignore_orientation = !orient;
    options->strict = strict, options->shrink_on_load = shrinks;
    return 1;
}

/* Takes the bytes of the flips, the batch, and the checked options. */
PyObject *plan_load(PyObject *object, PyObject *arguments) {
    request *self = (request *)object;
    const bool *flips;
    Py_ssize_t flip_count;
    array *batch;
    jp_load_options options;
    if (!PyArg_ParseTuple(arguments, "y#O!O&", &flips, &flip_count, array_type, &batch,
                          parse_load_options, &options)) {
        return NULL;
    }
    if ((size_t)flip_count != self->from.count) {
        return PyErr_Format(PyExc_ValueError, "there must be one flip for each source");
    }
    if (!begin_plan(self, arguments, (size_t)batch->count, self->from.count)) return NULL;
    const jp_image *first = &batch->image;
    self->load.tensor = (jp_tensor){.data = first->planes[0].data,
                                    .offset = first->planes[0].offset,
                                    .width = first->width,
                                    .height = first->height,
                                    .format = first->format,
                                    .sample = first->sample};
    self->load.options = options, self->load.flips = flips;
    self->kind = &LOAD;
    Py_RETURN_NONE;
}

static jp_status start_views(request *self, const jp_completion *completion) {
    const jp_load_options *options = &self->load.options;
    const jp_view *views = self->load.views;
    size_t view_count = self->load.view_count;
    return completion
               ? jp_submit_load_views(self->on.handle, self->from.items, self->results, self->count,
                                      views, view_count, options, completion, &self->submitted)
               : jp_load_views(self->on.handle, self->from.items, self->results, self->count, views,
                               view_count, options);
}

static const request_kind VIEWS = {start_views, no_outputs};

/* Takes the bytes of the jp_views, what keeps all that they point to, and the checked options. */
PyObject *plan_views(PyObject *object, PyObject *arguments) {
    request *self = (request *)object;
    const jp_view *views;
    Py_ssize_t size;
    PyObject *keeper;
    jp_load_options options;
    if (!PyArg_ParseTuple(arguments, "y#OO&", &views, &size, &keeper, parse_load_options,
                          &options) ||
        !begin_plan(self, arguments, self->from.count, self->from.count)) {
        return NULL;
    }
    self->load.options = options;
    self->load.views = views, self->load.view_count = (size_t)size / sizeof *views;
    self->kind = &VIEWS;
    Py_RETURN_NONE;
}

/* ---- Encoding ---- */

static jp_status start_encode(request *self, const jp_completion *completion) {
    return completion ? jp_submit_encode(self->on.handle, self->images, self->files,
                                         self->encodings, self->results, self->count, &self->encode,
                                         completion, &self->submitted)
                      : jp_encode(self->on.handle, self->images, self->files, self->encodings,
                                  self->results, self->count, &self->encode);
}

PyObject *encoded_files(request *self) {
    size_t count = self->count + self->further_files;
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = count; list && i-- > 0;) {
        jp_file *file = &self->files[i];
        PyObject *item = Py_BuildValue("y#", file->data, (Py_ssize_t)file->size); /* null: None */
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item)) Py_CLEAR(list);
        jp_file_free(file);
    }
    return list;
}

static const request_kind ENCODE = {start_encode, encoded_files};

/* Takes the arrays, the checked options and the ICC profile. The sources, if there are any, give
 * their metadata. */
PyObject *plan_encode(PyObject *object, PyObject *arguments) {
    request *self = (request *)object;
    const sources *originals = &self->from;
    images from;
    jp_encoding encoding = {0};
    jp_encode_options options = {.struct_size = sizeof options};
    int optimize, progressive, keep_orientation, lossless, reframed, quarter_turned;
    const char *profile;
    Py_ssize_t profile_size;
    if (!PyArg_ParseTuple(arguments, "O&(IiHppIpiippp)y#", parse_images, &from, &encoding.quality,
                          &encoding.subsampling, &encoding.restart_interval, &optimize,
                          &progressive, &encoding.strip, &keep_orientation, &options.route,
                          &encoding.codec, &lossless, &reframed, &quarter_turned, &profile,
                          &profile_size) ||
        !begin_plan_with(self, arguments, from, originals->count ? originals->count : from.count) ||
        !(self->encodings = allocate(from.count, sizeof *self->encodings)) ||
        !(self->files = allocate(from.count, sizeof *self->files))) {
        return NULL;
    }
    encoding.optimize = optimize, encoding.progressive = progressive;
    encoding.keep_orientation = keep_orientation, encoding.quarter_turned = quarter_turned;
    encoding.lossless = lossless, encoding.reframed = reframed;
    encoding.icc_profile = profile_size ? profile : NULL;
    encoding.icc_profile_size = (size_t)profile_size;
    for (size_t i = 0; i < from.count; i++) {
        self->files[i].memory = JP_MEMORY_HOST;
        self->encodings[i] = encoding;
        if (!originals->count) continue;
        self->encodings[i].metadata_from = originals->items[i].data;
        self->encodings[i].metadata_from_size = originals->items[i].size;
    }
    self->encode = options;
    self->kind = &ENCODE;
    Py_RETURN_NONE;
}

/* ---- Lossless jobs ---- */

static jp_status start_lossless(request *self, const jp_completion *completion) {
    return completion
               ? jp_submit_lossless(self->on.handle, self->from.items, self->files, self->results,
                                    self->count, &self->lossless, completion, &self->submitted)
               : jp_lossless(self->on.handle, self->from.items, self->files, self->results,
                             self->count, &self->lossless);
}

static const request_kind LOSSLESS = {start_lossless, encoded_files};

/* Takes the checked options. */
PyObject *plan_lossless(PyObject *object, PyObject *arguments) {
    request *self = (request *)object;
    jp_lossless_options options = {.struct_size = sizeof options};
    int upright, trim, optimize, progressive, baseline, strict;
    if (!PyArg_ParseTuple(arguments, "(iiIpppppp)", &options.route, &options.turn, &options.strip,
                          &upright, &trim, &optimize, &progressive, &baseline, &strict) ||
        !begin_plan(self, arguments, self->from.count, self->from.count) ||
        !(self->files = allocate(self->count, sizeof *self->files))) {
        return NULL;
    }
    options.upright = upright, options.trim = trim, options.optimize = optimize;
    options.progressive = progressive, options.baseline = baseline, options.strict = strict;
    for (size_t i = 0; i < self->count; i++) self->files[i].memory = JP_MEMORY_HOST;
    self->lossless = options;
    self->kind = &LOSSLESS;
    Py_RETURN_NONE;
}
