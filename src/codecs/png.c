/* PNG, through libpng. Palettes and samples of fewer than 8 bits are expanded, and a transparent
 * colour becomes alpha. */
#include <png.h>
#include <zlib.h>

#include "codecs/codec.h"
#include "codecs/png_chunks.h"
#include "image/format.h"

#define DAMAGED_PNG(cause) FAIL(JP_ERROR_DAMAGED, "the PNG file is damaged: %s", cause)

static const bool SWAPS_BYTES = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

/* One whose line ends or high bits were changed in transfer still counts, so that it is told so. */
static bool is_png(struct view start) {
    return HAS_AT(start, 0, "\x89PNG") || HAS_AT(start, 0, "\x09PNG\r\n");
}

/* ---- Probing ---- */

enum { HEADER_BYTES = 13, DEPTH_AT = 8, TYPE_AT = 9 };

static jp_status read_first_chunk(struct view *rest, struct chunk *header) {
    if (rest->size >= PNG_SIGNATURE_BYTES && !HAS_AT(*rest, 0, PNG_SIGNATURE)) {
        return DAMAGED_PNG("its signature was changed, as by a transfer in text mode");
    }
    *rest = view_after(*rest, PNG_SIGNATURE_BYTES);
    if (!next_chunk(rest, header)) return DAMAGED_PNG("it ends early");
    if (is_chunk(header, "CgBI")) {
        return FAIL(JP_ERROR_UNSUPPORTED, "Apple's CgBI variant of PNG is not supported");
    }
    if (!is_chunk(header, "IHDR") || header->data.size != HEADER_BYTES) {
        return DAMAGED_PNG("it does not start with its header");
    }
    return has_right_checksum(header) ? JP_OK : DAMAGED_PNG("its header has a wrong CRC");
}

static jp_status probe(struct view file, jp_info *info) {
    enum { DEFLATE_BEST_RATIO = 1032 };
    struct view rest = file;
    struct chunk chunk;
    TRY(read_first_chunk(&rest, &chunk));
    unsigned depth = chunk.data.data[DEPTH_AT], type = chunk.data.data[TYPE_AT];
    info->width = big_endian_32(chunk.data.data), info->height = big_endian_32(chunk.data.data + 4);
    if (!info->width || !info->height) return DAMAGED_PNG("it has no width or no height");
    bool has_alpha = type & PNG_COLOR_MASK_ALPHA, before_pixels = true;
    unsigned colors = type & PNG_COLOR_MASK_COLOR ? 3 : 1;
    unsigned stored = type & PNG_COLOR_MASK_PALETTE ? 1 : colors + has_alpha;
    while (next_chunk(&rest, &chunk)) {
        before_pixels &= !is_chunk(&chunk, "IDAT");
        has_alpha |= before_pixels && is_chunk(&chunk, "tRNS");
        info->metadata |= metadata_in_chunk(&chunk);
    }
    info->components = colors + has_alpha, info->precision = depth == 16 ? 16 : 8;
    double bytes = (double)info->width * info->height * stored * depth / 8;
    if (bytes <= (double)file.size * DEFLATE_BEST_RATIO) return JP_OK;
    return FAIL(JP_ERROR_DAMAGED,
                "the PNG file claims %ux%u pixels, over the limit of what its %zu bytes can hold",
                info->width, info->height, file.size);
}

/* ---- What reading and writing share ---- */

/* libpng leaves by longjmp, so all that changes is kept here. */
struct session {
    jp_status status;
    bool heeds_warnings;
    struct view unread;
    uint8_t *rows;
    struct buffer *file;
};

static void on_error(png_structp png, png_const_charp message) {
    struct session *session = png_get_error_ptr(png);
    if (session->status >= 0) {
        session->status = session->file ? FAIL(JP_ERROR_UNSUPPORTED, "libpng: %s", message)
                                        : DAMAGED_PNG(message);
    }
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    struct session *session = png_get_error_ptr(png);
    if (!session->heeds_warnings || session->status != JP_OK) return;
    session->status = FAIL(JP_WARNING, "the PNG file is damaged: %s", message);
}

static png_voidp allocate(png_structp png, png_alloc_size_t size) {
    void *memory = malloc(size);
    if (!memory) ((struct session *)png_get_mem_ptr(png))->status = NO_ROOM_FOR_PIXELS;
    return memory;
}

static void release(png_structp png, png_voidp memory) {
    (void)png;
    free(memory);
}

/* Sizes are the context's business, and a profile that libpng dislikes costs only itself. */
static void relax_checks(png_structp png) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_benign_errors(png, true);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
}

/* ---- Decoding ---- */

static void take_bytes(png_structp png, png_bytep bytes, size_t count) {
    struct session *session = png_get_io_ptr(png);
    if (count > session->unread.size) png_error(png, "it ends early");
    if (count) memcpy(bytes, session->unread.data, count);
    session->unread = view_after(session->unread, count);
}

/* Returns the number of passes. */
static int start_reading(png_structp png, png_infop tags, struct session *session) {
    png_set_read_fn(png, session, take_bytes);
    relax_checks(png);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, tags);
    png_set_crc_action(png, PNG_CRC_WARN_USE, PNG_CRC_NO_CHANGE);
    png_set_expand(png);
    if (SWAPS_BYTES) png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, tags);
    session->heeds_warnings = true;
    return passes;
}

/* Each pass of an interlaced file adds to rows all over the picture, so that is held whole. */
static void read_rows(png_structp png, png_infop tags, struct session *session,
                      struct row_sink *sink) {
    if (setjmp(png_jmpbuf(png))) return;
    int passes = start_reading(png, tags, session);
    uint32_t height = png_get_image_height(png, tags), depth = png_get_bit_depth(png, tags);
    uint32_t slice = passes > 1 ? height : (uint32_t)min_size(SLICE_ROWS, height);
    size_t pitch = png_get_rowbytes(png, tags);
    session->rows = png_malloc(png, pitch * slice);
    struct rows rows = interleaved_rows(session->rows, pitch, png_get_channels(png, tags),
                                        (struct sample_range){depth / 8, (1U << depth) - 1});
    for (; rows.top < height; rows.top += slice) {
        rows.count = (uint32_t)min_size(slice, height - rows.top);
        for (size_t i = 0; i < (size_t)passes * rows.count; i++) {
            png_read_row(png, session->rows + i % rows.count * pitch, NULL);
        }
        sink->put(sink, rows);
    }
}

/* libpng reads no further than the last row, and knows nothing of animations. */
static jp_status check_wrapper(struct view file) {
    struct view rest = view_after(file, PNG_SIGNATURE_BYTES);
    for (struct chunk chunk; next_chunk(&rest, &chunk);) {
        if (is_chunk(&chunk, "IEND")) return JP_OK;
        if (is_chunk(&chunk, "acTL") && chunk.data.size >= 4 &&
            big_endian_32(chunk.data.data) > 1) {
            return ONLY_FIRST_FRAME("PNG");
        }
    }
    return FAIL(JP_WARNING, "the PNG file ends without its end chunk");
}

static jp_status decode(struct view file, const jp_info *info, struct row_sink *sink) {
    (void)info;
    struct session session = {.unread = file};
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &session, on_error,
                                               on_warning, &session, allocate, release);
    png_infop tags = png ? png_create_info_struct(png) : NULL;
    if (tags) read_rows(png, tags, &session, sink);
    jp_status status = tags ? session.status : NO_ROOM_FOR_PIXELS;
    png_destroy_read_struct(&png, &tags, NULL);
    free(session.rows);
    return status == JP_OK ? check_wrapper(file) : status;
}

/* ---- Encoding ---- */

/* NOLINTNEXTLINE(readability-non-const-parameter): libpng's signature */
static void add_bytes(png_structp png, png_bytep bytes, size_t count) {
    buffer_add(((struct session *)png_get_io_ptr(png))->file, bytes, count);
}

static void flush_nothing(png_structp png) {
    (void)png;
}

static void write_headers(png_structp png, png_infop tags, const jp_image *image,
                          const struct metadata *metadata) {
    int stored_depth = 8 * (int)sample_bytes(image);
    int type = image->format == JP_FORMAT_GRAY   ? PNG_COLOR_TYPE_GRAY
               : image->format == JP_FORMAT_RGBA ? PNG_COLOR_TYPE_RGBA
                                                 : PNG_COLOR_TYPE_RGB;
    png_byte depth = (png_byte)bit_depth(image);
    png_color_8 significant = {depth, depth, depth, depth, depth};
    const struct buffer *profile = &metadata->parts[PART_ICC];
    png_set_IHDR(png, tags, image->width, image->height, stored_depth, type, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (depth != stored_depth) png_set_sBIT(png, tags, &significant);
    /* libpng leaves out a profile that is malformed. */
    if (profile->size) {
        png_set_iCCP(png, tags, "ICC profile", PNG_COMPRESSION_TYPE_BASE, profile->data,
                     (png_uint_32)profile->size);
    }
    png_write_info(png, tags);
    if (depth != stored_depth) png_set_shift(png, &significant); /* stretches to the full range */
    if (SWAPS_BYTES) png_set_swap(png);
}

static void write_file(png_structp png, png_infop tags, const jp_image *image,
                       const jp_encoding *encoding, const struct metadata *metadata) {
    struct session *session = png_get_error_ptr(png);
    if (setjmp(png_jmpbuf(png))) return;
    png_set_write_fn(png, session, add_bytes, flush_nothing);
    relax_checks(png);
    /* On ImageNet and 1080p photographs, zlib's search for repeated strings takes three to four
     * times as long as run lengths alone, and saves 2 to 6%. */
    if (!encoding->optimize) {
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
        png_set_compression_strategy(png, Z_RLE);
    }
    write_headers(png, tags, image, metadata);
    write_png_metadata(metadata, session->file);
    for (uint32_t y = 0; y < image->height; y++) png_write_row(png, plane_row(image, 0, y));
    png_write_end(png, NULL);
}

static jp_status encode(const jp_image *image, const jp_encoding *encoding,
                        const struct metadata *metadata, struct buffer *file) {
    struct session session = {.file = file};
    png_structp png = png_create_write_struct_2(PNG_LIBPNG_VER_STRING, &session, on_error,
                                                on_warning, &session, allocate, release);
    png_infop tags = png ? png_create_info_struct(png) : NULL;
    if (tags) write_file(png, tags, image, encoding, metadata);
    jp_status status = tags ? session.status : NO_ROOM_FOR_PIXELS;
    png_destroy_write_struct(&png, &tags);
    return status;
}

const struct codec PNG_CODEC = {
    .info = {"png", "PNG", {"png"}, PNG_UINT_31_MAX, 16, .holds_gray = true, .holds_alpha = true},
    .article = "a",
    .recognizes = is_png,
    .probe = probe,
    .read_metadata = read_png_metadata,
    .decode = decode,
    .scratch_per_pixel = 4,
    .extra_deep_scratch = 4,
    .encode = encode};
