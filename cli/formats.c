#include "formats.h"

#include "support.h"

#include <endian.h>
#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <strings.h>
#include <zlib.h>

static const void *image_row(const jp_image *image, uint32_t y) {
    const jp_plane *plane = &image->planes[0];
    return (const uint8_t *)plane->data + plane->offset + y * plane->pitch;
}

static bool write_raw(FILE *stream, const jp_image *image) {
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

static bool write_pnm(FILE *stream, const jp_image *image) {
    if (fprintf(stream, "P%d\n%u %u\n%u\n", image->format == JP_FORMAT_GRAY ? 5 : 6, image->width,
                image->height, (1U << image->bit_depth) - 1) < 0)
        return false;
    return image->sample == JP_SAMPLE_U16 ? write_big_endian(stream, image)
                                          : write_raw(stream, image);
}

/* libpng's own handler would print. With a sound image it fails only when a write or an
 * allocation does, and both leave their cause in errno. */
static void on_png_error(png_structp png, png_const_charp message) {
    (void)message;
    png_longjmp(png, 1);
}

static void encode_png(png_structp png, png_infop info, const jp_image *image) {
    int stored_depth = image->sample == JP_SAMPLE_U16 ? 16 : 8;
    png_byte depth = (png_byte)image->bit_depth;
    png_color_8 significant = {.red = depth, .green = depth, .blue = depth, .gray = depth};
    png_set_IHDR(png, info, image->width, image->height, stored_depth,
                 image->format == JP_FORMAT_GRAY ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (depth != stored_depth) png_set_sBIT(png, info, &significant);
    /* On ImageNet and 1080p photographs, zlib's search for repeated strings takes three to four
     * times as long as run lengths alone, and saves 2 to 6%. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);

    if (depth != stored_depth) png_set_shift(png, &significant); /* stretches to the full range */
    if (BYTE_ORDER == LITTLE_ENDIAN) png_set_swap(png);
    for (uint32_t y = 0; y < image->height; y++) png_write_row(png, image_row(image, y));
    png_write_end(png, NULL);
}

static bool try_encode_png(png_structp png, png_infop info, const jp_image *image) {
    if (setjmp(png_jmpbuf(png))) return false;
    encode_png(png, info, image);
    return true;
}

static bool write_png(FILE *stream, const jp_image *image) {
    png_structp png =
        must_have(png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_png_error, NULL));
    png_infop info = must_have(png_create_info_struct(png));
    png_init_io(png, stream);
    bool written = try_encode_png(png, info, image);
    int error = errno;
    png_destroy_write_struct(&png, &info);
    errno = error;
    return written;
}

static const output_format formats[] = {
    {"png", {NULL}, PIXELS_OF_THE_FILE, write_png},
    {"pnm", {"ppm", "pgm"}, PIXELS_OF_THE_FILE, write_pnm},
    {"raw", {"rgb"}, PIXELS_RGB888, write_raw},
};

const output_format *format_named(const char *name) {
    for (const output_format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (strcasecmp(name, format->name) == 0) return format;
        for (size_t i = 0; i < COUNT_OF(format->aliases) && format->aliases[i]; i++)
            if (strcasecmp(name, format->aliases[i]) == 0) return format;
    }
    return NULL;
}
