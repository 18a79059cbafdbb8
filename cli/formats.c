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

const input_format *input_format_of(const void *data, size_t size) {
    static const input_format known[] = {{is_png, probe_png, unpack_png},
                                         {is_pnm, probe_pnm, unpack_pnm}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].recognizes(data, size)) return &known[i];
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

static const output_format formats[] = {
    {"jpg", {"jpeg", "jpe", "jfif"}, HOLDS_GRAY, write_jpeg},
    {"png", {NULL}, HOLDS_GRAY | HOLDS_PRECISION | HOLDS_ALPHA | HOLDS_PROFILE, write_png},
    {"pnm", {"ppm", "pgm"}, HOLDS_GRAY | HOLDS_PRECISION | HOLDS_FRAMES, write_pnm},
    {"raw", {"rgb"}, HOLDS_FRAMES, write_raw},
};

const output_format *const jpeg_format = &formats[0];

const output_format *format_named(const char *name) {
    for (const output_format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (strcasecmp(name, format->name) == 0) return format;
        for (size_t i = 0; i < COUNT_OF(format->aliases) && format->aliases[i]; i++)
            if (strcasecmp(name, format->aliases[i]) == 0) return format;
    }
    return NULL;
}
