#include "formats.h"

#include "png_file.h"
#include "pnm.h"
#include "support.h"

#include <endian.h>
#include <stdlib.h>
#include <strings.h>

void *image_row(const jp_image *image, uint32_t y) {
    const jp_plane *plane = &image->planes[0];
    return (uint8_t *)plane->data + plane->offset + y * plane->pitch;
}

static void probe_pnm(picture *item, jp_info *info) {
    const char *problem = pnm_probe(item->compressed, item->file->size, info);
    if (problem) picture_fail(item, new_string("%s", problem));
}

static void unpack_pnm(picture *item) {
    bool has_more;
    const char *problem = pnm_unpack(item->compressed, item->file->size, &item->image, &has_more);
    if (problem) {
        picture_fail(item, new_string("%s", problem));
    } else if (has_more) {
        item->status = JP_WARNING;
        item->message = new_string("only the first of the PNM file's pictures is read");
    }
}

static const input_format input_formats[] = {
    {{"png"}, is_png, probe_png, unpack_png},
    {{"pnm", "ppm", "pgm", "pbm"}, is_pnm, probe_pnm, unpack_pnm},
};

const input_format *input_format_of(const void *data, size_t size) {
    for (size_t i = 0; i < COUNT_OF(input_formats); i++)
        if (input_formats[i].recognizes(data, size)) return &input_formats[i];
    return NULL;
}

static bool is_among(const char *name, const char *const extensions[MAX_EXTENSIONS]) {
    for (size_t i = 0; name && i < MAX_EXTENSIONS && extensions[i]; i++)
        if (strcasecmp(name, extensions[i]) == 0) return true;
    return false;
}

const input_format *input_format_named(const char *extension) {
    for (size_t i = 0; i < COUNT_OF(input_formats); i++)
        if (is_among(extension, input_formats[i].extensions)) return &input_formats[i];
    return NULL;
}

static bool write_raw(FILE *stream, const picture *item) {
    const jp_image *image = &item->image;
    size_t row_bytes = jp_image_extent(image, 0).row_bytes;
    for (uint32_t y = 0; y < image->height; y++)
        if (fwrite(image_row(image, y), row_bytes, 1, stream) != 1) return false;
    return true;
}

static bool write_big_endian(FILE *stream, const jp_image *image) {
    size_t row_bytes = jp_image_extent(image, 0).row_bytes;
    uint16_t *swapped = must_have(malloc(row_bytes));
    bool written = true;
    for (uint32_t y = 0; written && y < image->height; y++) {
        const uint16_t *row = image_row(image, y);
        for (size_t i = 0; i < row_bytes / sizeof *row; i++) swapped[i] = htobe16(row[i]);
        written = fwrite(swapped, row_bytes, 1, stream) == 1;
    }
    free(swapped);
    return written;
}

static bool write_pnm(FILE *stream, const picture *item) {
    const jp_image *image = &item->image;
    if (fprintf(stream, "P%d\n%u %u\n%u\n", image->format == JP_FORMAT_GRAY ? 5 : 6, image->width,
                image->height, (1U << image->bit_depth) - 1) < 0)
        return false;
    return image->sample == JP_SAMPLE_U16 ? write_big_endian(stream, image)
                                          : write_raw(stream, item);
}

static bool write_jpeg(FILE *stream, const picture *item) {
    return fwrite(item->encoded.data, item->encoded.size, 1, stream) == 1;
}

enum { JPEG, PNG, PNM, RAW };

static const output_format output_formats[] = {
    [JPEG] = {{"jpg", "jpeg", "jpe", "jfif"}, HOLDS_GRAY, write_jpeg},
    [PNG] = {{"png"}, HOLDS_GRAY | HOLDS_PRECISION | HOLDS_ALPHA | HOLDS_PROFILE, write_png},
    [PNM] = {{"pnm", "ppm", "pgm"}, HOLDS_GRAY | HOLDS_PRECISION | HOLDS_FRAMES, write_pnm},
    [RAW] = {{"raw", "rgb"}, HOLDS_FRAMES, write_raw},
};

const output_format *const jpeg_format = &output_formats[JPEG];
const output_format *const raw_format = &output_formats[RAW];

const output_format *output_format_named(const char *extension) {
    for (size_t i = 0; i < COUNT_OF(output_formats); i++)
        if (is_among(extension, output_formats[i].extensions)) return &output_formats[i];
    return NULL;
}
