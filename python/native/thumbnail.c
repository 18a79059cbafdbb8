/* Plans a request for thumbnails. Its `files` have one entry for each size of each source. */
#include "native.h"

static jp_status start_thumbnails(request *self, const jp_completion *completion) {
    const jp_thumbnail_size *sizes = self->thumbnail.sizes;
    size_t size_count = self->thumbnail.size_count;
    const jp_thumbnail_options *options = &self->thumbnail.options;
    for (size_t i = 0; i < self->count * size_count; i++)
        jp_file_free(&self->files[i]); /* of a first run */
    return completion ? jp_submit_thumbnail(self->on.handle, self->from.items, self->results,
                                            self->count, sizes, size_count, self->files, options,
                                            completion, &self->submitted)
                      : jp_thumbnail(self->on.handle, self->from.items, self->results, self->count,
                                     sizes, size_count, self->files, options);
}

static const request_kind THUMBNAILS = {start_thumbnails, encoded_files};

/* Takes the bytes of the jp_thumbnail_sizes, and the checked options. */
PyObject *plan_thumbnail(PyObject *object, PyObject *arguments) {
    request *self = (request *)object;
    const jp_thumbnail_size *sizes;
    Py_ssize_t bytes;
    jp_encoding encoding = {0};
    jp_thumbnail_options options = {.struct_size = sizeof options};
    int optimize, progressive, lossless, enlarge, orient, strict;
    if (!PyArg_ParseTuple(arguments, "y#((iIippp)iiIO&Ippp)", &sizes, &bytes, &encoding.codec,
                          &encoding.quality, &encoding.subsampling, &optimize, &progressive,
                          &lossless, &options.route, &options.filter, &options.codecs,
                          parse_background, &options.background, &options.keep, &enlarge, &orient,
                          &strict)) {
        return NULL;
    }
    size_t size_count = (size_t)bytes / sizeof *sizes, count = self->from.count;
    if (!begin_plan(self, arguments, count, count) ||
        !(self->encodings = allocate(1, sizeof *self->encodings)) ||
        !(self->files = allocate(count * size_count, sizeof *self->files))) {
        return NULL;
    }
    encoding.optimize = optimize, encoding.progressive = progressive, encoding.lossless = lossless;
    options.enlarge = enlarge, options.ignore_orientation = !orient, options.strict = strict;
    *self->encodings = encoding, options.encoding = self->encodings;
    self->thumbnail.options = options, self->thumbnail.sizes = sizes;
    self->thumbnail.size_count = size_count, self->further_files = count * (size_count - 1);
    self->kind = &THUMBNAILS;
    Py_RETURN_NONE;
}
