#include "png_file.h"

#include "support.h"

#include <endian.h>
#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { SIGNATURE_BYTES = 8 };

bool is_png(const void *data, size_t size) {
    return size >= SIGNATURE_BYTES && png_sig_cmp(data, 0, SIGNATURE_BYTES) == 0;
}

/* libpng warns of ancillary chunks that it leaves out, and its own handler would print. */
static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

/* Sizes are --max-pixels' business, and a profile that libpng dislikes costs only itself. */
static void relax_checks(png_structp png) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_benign_errors(png, true);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
}

typedef struct reading {
    picture *item;
    size_t offset;
    jp_info *found; /* null when the pixels are wanted */
} reading;

static void on_read_error(png_structp png, png_const_charp message) {
    picture_fail(png_get_error_ptr(png), new_string("the PNG file is damaged: %s", message));
    png_longjmp(png, 1);
}

static void take_bytes(png_structp png, png_bytep bytes, size_t count) {
    reading *from = png_get_io_ptr(png);
    if (count > from->item->file->size - from->offset) png_error(png, "it ends early");
    memcpy(bytes, (const uint8_t *)from->item->compressed + from->offset, count);
    from->offset += count;
}

static void describe(png_structp png, png_infop info, const reading *from) {
    png_byte type = png_get_color_type(png, info);
    bool has_alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS);
    *from->found = (jp_info){.width = png_get_image_width(png, info),
                             .height = png_get_image_height(png, info),
                             .orientation = 1,
                             .components = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + has_alpha,
                             .precision = png_get_bit_depth(png, info) == 16 ? 16 : 8};
    png_charp name;
    png_bytep profile;
    png_uint_32 size;
    int compression;
    if (!png_get_iCCP(png, info, &name, &compression, &profile, &size)) return;
    from->item->profile = memcpy(must_have(malloc(size)), profile, size); /* libpng limits it */
    from->item->profile_size = size;
}

static void read_pixels(png_structp png, png_infop info, const jp_image *image) {
    png_set_expand(png);
    if (image->format != JP_FORMAT_GRAY) png_set_gray_to_rgb(png);
    if (image->format != JP_FORMAT_RGBA) png_set_strip_alpha(png);
    if (image->sample == JP_SAMPLE_U8)
        png_set_scale_16(png);
    else if (BYTE_ORDER == LITTLE_ENDIAN)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != jp_image_extent(image, 0).row_bytes)
        png_error(png, "its rows are not as its header says");
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t y = 0; y < image->height; y++) png_read_row(png, image_row(image, y), NULL);
}

static void try_read(png_structp png, png_infop info, const reading *from) {
    if (setjmp(png_jmpbuf(png))) return;
    png_read_info(png, info);
    if (from->found)
        describe(png, info, from);
    else
        read_pixels(png, info, &from->item->image);
}

static void read_png(picture *item, jp_info *found) {
    png_structp png = must_have(
        png_create_read_struct(PNG_LIBPNG_VER_STRING, item, on_read_error, ignore_warning));
    png_infop info = must_have(png_create_info_struct(png));
    reading from = {.item = item, .found = found};
    png_set_read_fn(png, &from, take_bytes);
    relax_checks(png);
    try_read(png, info, &from);
    png_destroy_read_struct(&png, &info, NULL);
}

void probe_png(picture *item, jp_info *info) {
    read_png(item, info);
}

void unpack_png(picture *item) {
    read_png(item, NULL);
}

/* With a sound image, writing fails only when a write or an allocation does, and both leave their
 * cause in errno. */
static void on_write_error(png_structp png, png_const_charp message) {
    (void)message;
    png_longjmp(png, 1);
}

static int color_type(const jp_image *image) {
    if (image->format == JP_FORMAT_GRAY) return PNG_COLOR_TYPE_GRAY;
    return image->format == JP_FORMAT_RGBA ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB;
}

static void encode_png(png_structp png, png_infop info, const picture *item) {
    const jp_image *image = &item->image;
    int stored_depth = image->sample == JP_SAMPLE_U16 ? 16 : 8;
    png_byte depth = (png_byte)image->bit_depth;
    png_color_8 significant = {.red = depth, .green = depth, .blue = depth, .gray = depth};
    png_set_IHDR(png, info, image->width, image->height, stored_depth, color_type(image),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (depth != stored_depth) png_set_sBIT(png, info, &significant);
    /* libpng leaves out a profile that is malformed or is for another colour space. */
    if (item->profile)
        png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, item->profile,
                     (png_uint_32)item->profile_size);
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

static bool try_encode_png(png_structp png, png_infop info, const picture *item) {
    if (setjmp(png_jmpbuf(png))) return false;
    encode_png(png, info, item);
    return true;
}

bool write_png(FILE *stream, const picture *item) {
    png_structp png = must_have(
        png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_write_error, ignore_warning));
    png_infop info = must_have(png_create_info_struct(png));
    png_init_io(png, stream);
    relax_checks(png);
    bool written = try_encode_png(png, info, item);
    int error = errno;
    png_destroy_write_struct(&png, &info);
    errno = error;
    return written;
}
