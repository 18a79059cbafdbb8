/* Decoding, loading and encoding: the calls in which each image has a result of its own. */
#include "native.h"

/* Arrays for the images that the library allocated, and None for the others. */
static PyObject *adopt_images(PyTypeObject *type, const stream *maker, const images *made,
                              int axes) {
    PyObject *list = PyList_New((Py_ssize_t)made->count);
    for (size_t i = 0; list && i < made->count; i++) {
        jp_image *image = &made->items[i];
        PyObject *item = image->owner ? adopt_image(type, maker, image, axes) : Py_NewRef(Py_None);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item)) Py_CLEAR(list);
    }
    for (size_t i = 0; !list && i < made->count; i++) jp_image_free(&made->items[i]);
    return list;
}

static jp_result *allocate_results(size_t count, size_t expected) {
    if (count == expected) return allocate(count, sizeof(jp_result));
    PyErr_Format(PyExc_ValueError, "there are %zu images for %zu sources", count, expected);
    return NULL;
}

static PyObject *decode(PyObject *Py_UNUSED(module), PyObject *arguments) {
    stream on;
    sources *from;
    images to;
    PyTypeObject *type;
    jp_image wanted = {0};
    jp_decode_options options = {.struct_size = sizeof options, .packed_rows = true};
    int axes, orient, strict;
    if (!PyArg_ParseTuple(arguments, "O&O&O&(O!iiiIi)(ipp)", parse_stream, &on, parse_sources,
                          &from, parse_images, &to, &PyType_Type, &type, &axes, &wanted.format,
                          &wanted.sample, &wanted.bit_depth, &wanted.memory, &options.route,
                          &orient, &strict)) {
        return NULL;
    }
    options.ignore_orientation = !orient, options.strict = strict;
    for (size_t i = 0; i < to.count; i++) {
        if (!to.items[i].planes[0].data) to.items[i] = wanted;
        to.items[i].bit_depth = wanted.bit_depth;
    }
    PyObject *answer = NULL;
    jp_result *results = allocate_results(to.count, from->count);
    if (results) {
        WITHOUT_GIL(jp_decode(on.handle, from->items, to.items, results, to.count, &options));
        PyObject *made = adopt_images(type, &on, &to, axes);
        if (made) answer = Py_BuildValue("NN", made, list_source_problems(from, results));
    }
    PyMem_Free(results);
    PyMem_Free(to.items);
    return answer;
}

static int parse_load_options(PyObject *tuple, jp_load_options *options) {
    *options = (jp_load_options){.struct_size = sizeof *options};
    float *mean = options->mean, *deviation = options->deviation;
    uint8_t *padding = options->padding;
    int antialias, orient, strict;
    if (!PyArg_ParseTuple(tuple, "iIiii(fff)(fff)(bbb)ppp", &options->fit, &options->side,
                          &options->filter, &options->pass_order, &options->route, mean, mean + 1,
                          mean + 2, deviation, deviation + 1, deviation + 2, padding, padding + 1,
                          padding + 2, &antialias, &orient, &strict)) {
        return 0;
    }
    options->no_antialias = !antialias, options->ignore_orientation = !orient;
    options->strict = strict;
    return 1;
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    stream on;
    sources *from;
    const bool *flips;
    Py_ssize_t flip_count;
    array *batch;
    jp_load_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&y#O!O&", parse_stream, &on, parse_sources, &from, &flips,
                          &flip_count, array_type, &batch, parse_load_options, &options)) {
        return NULL;
    }
    if ((size_t)flip_count != from->count) {
        return PyErr_Format(PyExc_ValueError, "there must be one flip for each source");
    }
    jp_result *results = allocate_results((size_t)batch->count, from->count);
    if (!results) return NULL;
    const jp_image *first = &batch->image;
    jp_tensor tensor = {.data = first->planes[0].data,
                        .offset = first->planes[0].offset,
                        .width = first->width,
                        .height = first->height,
                        .format = first->format,
                        .sample = first->sample};
    WITHOUT_GIL(jp_load(on.handle, from->items, flips, &tensor, results, from->count, &options));
    PyObject *problems = list_source_problems(from, results);
    PyMem_Free(results);
    return problems;
}

/* Frees the files, whether or not the list can be made. */
static PyObject *take_files(jp_file *files, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = count; i-- > 0;) {
        /* A null pointer gives None. */
        PyObject *item =
            list ? Py_BuildValue("y#", files[i].data, (Py_ssize_t)files[i].size) : NULL;
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item)) Py_CLEAR(list);
        jp_file_free(&files[i]);
    }
    return list;
}

static PyObject *run_encode(const stream *on, const images *from, const sources *originals,
                            const jp_encoding *encoding, const jp_encode_options *options) {
    size_t count = from->count;
    jp_result *results = allocate_results(count, originals->count ? originals->count : count);
    jp_encoding *encodings = allocate(count, sizeof *encodings);
    jp_file *files = allocate(count, sizeof *files);
    PyObject *answer = NULL;
    if (results && encodings && files) {
        for (size_t i = 0; i < count; i++) {
            files[i].memory = JP_MEMORY_HOST;
            encodings[i] = *encoding;
            if (!originals->count) continue;
            encodings[i].metadata_from = originals->items[i].data;
            encodings[i].metadata_from_size = originals->items[i].size;
        }
        WITHOUT_GIL(jp_encode(on->handle, from->items, files, encodings, results, count, options));
        PyObject *made = take_files(files, count);
        if (made) {
            answer = Py_BuildValue("NN", made,
                                   originals->count ? list_source_problems(originals, results)
                                                    : list_problems(results, count));
        }
    }
    PyMem_Free(results);
    PyMem_Free(encodings);
    PyMem_Free(files);
    return answer;
}

static PyObject *encode(PyObject *Py_UNUSED(module), PyObject *arguments) {
    stream on;
    images from;
    sources *originals;
    jp_encoding encoding = {0};
    jp_encode_options options = {.struct_size = sizeof options};
    int optimize, progressive, keep_orientation;
    const char *profile;
    Py_ssize_t profile_size;
    if (!PyArg_ParseTuple(arguments, "O&O&O&(IiHppIpy#)i", parse_stream, &on, parse_images, &from,
                          parse_sources, &originals, &encoding.quality, &encoding.subsampling,
                          &encoding.restart_interval, &optimize, &progressive, &encoding.strip,
                          &keep_orientation, &profile, &profile_size, &options.route)) {
        return NULL;
    }
    encoding.optimize = optimize, encoding.progressive = progressive;
    encoding.keep_orientation = keep_orientation;
    encoding.icc_profile = profile_size ? profile : NULL;
    encoding.icc_profile_size = (size_t)profile_size;
    PyObject *answer = run_encode(&on, &from, originals, &encoding, &options);
    PyMem_Free(from.items);
    return answer;
}

PyMethodDef CODEC_FUNCTIONS[] = {{"decode", decode, METH_VARARGS, NULL},
                                 {"load", load, METH_VARARGS, NULL},
                                 {"encode", encode, METH_VARARGS, NULL},
                                 {0}};
