/* HEIC and AVIF, through libheif. It is opened on first use, since it brings several video codecs
 * into the process. It turns pictures upright itself, by boxes that rank above EXIF. */
#include "base/system.h"
#include "codecs/codec.h"
#include "codecs/png_chunks.h"

/* The first box lists brands: the main one, a version, and then the others. */
static bool has_brand(struct view start, const char *brand) {
    if (!HAS_AT(start, 4, "ftyp")) return false;
    start.size = min_size(start.size, big_endian_32(start.data));
    for (size_t at = 8; at < start.size; at += at == 8 ? 8 : 4) {
        if (has_bytes_at(start, at, brand, 4)) return true;
    }
    return false;
}

static bool is_avif(struct view start) {
    return has_brand(start, "avif") || has_brand(start, "avis");
}

static bool is_heic(struct view start) {
    return !is_avif(start) && (has_brand(start, "heic") || has_brand(start, "heix") ||
                               has_brand(start, "mif1") || has_brand(start, "msf1"));
}

#if JETPEG_HEIF
#include <libheif/heif.h>

// clang-format off
#define HEIF_CALLS(X) \
    X(init) \
    X(have_decoder_for_format) \
    X(context_alloc) \
    X(context_free) \
    X(context_set_max_decoding_threads) \
    X(context_read_from_memory_without_copy) \
    X(context_get_primary_image_handle) \
    X(context_get_number_of_top_level_images) \
    X(image_handle_release) \
    X(image_handle_get_width) \
    X(image_handle_get_height) \
    X(image_handle_has_alpha_channel) \
    X(image_handle_get_luma_bits_per_pixel) \
    X(image_handle_get_list_of_metadata_block_IDs) \
    X(image_handle_get_metadata_content_type) \
    X(image_handle_get_metadata_size) \
    X(image_handle_get_metadata) \
    X(image_handle_get_raw_color_profile_size) \
    X(image_handle_get_raw_color_profile) \
    X(image_handle_get_nclx_color_profile) \
    X(nclx_color_profile_free) \
    X(decode_image) \
    X(image_get_width) \
    X(image_get_height) \
    X(image_get_bits_per_pixel_range) \
    X(image_get_plane_readonly) \
    X(image_release)
// clang-format on

static struct {
#define AS_MEMBER(name) __typeof__(heif_##name) *(name);
    HEIF_CALLS(AS_MEMBER)
    bool is_loaded;
} heif;

static void load(void) {
#define AS_SYMBOL(name) {"heif_" #name, &heif.name},
    const struct symbol symbols[] = {HEIF_CALLS(AS_SYMBOL)};
    heif.is_loaded =
        load_library(LIBRARY_FILE("libheif.so.1", "heif.dll"), symbols, COUNT_OF(symbols)) &&
        heif.init(NULL).code == heif_error_Ok;
}

static bool has_decoder(enum heif_compression_format format) {
    static once loading;
    run_once(&loading, load);
    return heif.is_loaded && heif.have_decoder_for_format(format);
}

static bool has_hevc(void) {
    return has_decoder(heif_compression_HEVC);
}

static bool has_av1(void) {
    return has_decoder(heif_compression_AV1);
}

static jp_status status_of(struct heif_error error, struct view file) {
    if (error.code == heif_error_Ok) return JP_OK;
    const char *title = is_avif(file) ? "AVIF" : "HEIC";
    if (error.subcode == heif_suberror_Security_limit_exceeded) {
        return FAIL(JP_ERROR_LIMIT, "the %s file is over a limit of libheif's: %s", title,
                    error.message);
    }
    if (error.code == heif_error_Memory_allocation_error) return NO_ROOM_FOR_PIXELS;
    if (error.code == heif_error_Unsupported_feature) {
        return FAIL(JP_ERROR_UNSUPPORTED, "libheif cannot read this %s file: %s", title,
                    error.message);
    }
    return FAIL(JP_ERROR_DAMAGED, "the %s file is damaged: %s", title, error.message);
}

/* For close_picture, whatever the status. */
struct heif_picture {
    struct heif_context *context;
    struct heif_image_handle *handle;
};

static jp_status open_picture(struct view file, struct heif_picture *picture) {
    *picture = (struct heif_picture){heif.context_alloc(), NULL};
    if (!picture->context) return NO_ROOM_FOR_PIXELS;
    heif.context_set_max_decoding_threads(picture->context, 0);
    TRY(status_of(
        heif.context_read_from_memory_without_copy(picture->context, file.data, file.size, NULL),
        file));
    return status_of(heif.context_get_primary_image_handle(picture->context, &picture->handle),
                     file);
}

static void close_picture(const struct heif_picture *picture) {
    if (picture->handle) heif.image_handle_release(picture->handle);
    if (picture->context) heif.context_free(picture->context);
}

static bool find_block(const struct heif_image_handle *handle, jp_metadata kind,
                       heif_item_id *found) {
    heif_item_id blocks[8];
    int count = heif.image_handle_get_list_of_metadata_block_IDs(
        handle, kind == JP_METADATA_EXIF ? "Exif" : "mime", blocks, COUNT_OF(blocks));
    for (int i = 0; i < count; i++) {
        const char *type = heif.image_handle_get_metadata_content_type(handle, *found = blocks[i]);
        if (kind == JP_METADATA_EXIF || (type && !strcmp(type, "application/rdf+xml"))) return true;
    }
    return false;
}

static jp_status describe(const struct heif_image_handle *handle, jp_info *info) {
    int width = heif.image_handle_get_width(handle), height = heif.image_handle_get_height(handle);
    int depth = heif.image_handle_get_luma_bits_per_pixel(handle);
    if (width < 1 || height < 1) return FAIL(JP_ERROR_DAMAGED, "the file's picture has no size");
    heif_item_id block;
    info->width = (uint32_t)width, info->height = (uint32_t)height;
    info->components = heif.image_handle_has_alpha_channel(handle) ? 4 : 3;
    info->precision = depth > 8 && depth <= 16 ? (uint32_t)depth : 8;
    if (find_block(handle, JP_METADATA_EXIF, &block)) info->metadata |= JP_METADATA_EXIF;
    if (find_block(handle, JP_METADATA_XMP, &block)) info->metadata |= JP_METADATA_XMP;
    if (heif.image_handle_get_raw_color_profile_size(handle)) info->metadata |= JP_METADATA_ICC;
    return JP_OK;
}

static jp_status probe(struct view file, jp_info *info) {
    struct heif_picture picture;
    jp_status status = open_picture(file, &picture);
    if (status == JP_OK) status = describe(picture.handle, info);
    close_picture(&picture);
    return status;
}

static void read_block(const struct heif_image_handle *handle, jp_metadata kind,
                       struct metadata *metadata) {
    heif_item_id block;
    if (!find_block(handle, kind, &block)) return;
    struct buffer contents = {0};
    size_t size = heif.image_handle_get_metadata_size(handle, block);
    if (size > 4 && size <= LARGEST_METADATA && buffer_grow(&contents, size) &&
        heif.image_handle_get_metadata(handle, block, contents.data).code == heif_error_Ok) {
        /* EXIF follows the number of bytes that come before it. */
        if (kind == JP_METADATA_EXIF) {
            add_exif(metadata,
                     view_after(view_of(&contents), 4 + (size_t)big_endian_32(contents.data)));
        } else {
            add_part(metadata, PART_XMP, view_of(&contents));
        }
    }
    metadata->parts[PART_XMP].failed |= contents.failed;
    buffer_free(&contents);
}

/* Without a profile, the file has the same codes as PNG's cICP chunk, and they are kept as one. */
static void read_colors(const struct heif_image_handle *handle, struct metadata *metadata) {
    struct buffer *profile = &metadata->parts[PART_ICC];
    size_t size = heif.image_handle_get_raw_color_profile_size(handle);
    if (size && size <= LARGEST_METADATA && buffer_grow(profile, size)) {
        if (heif.image_handle_get_raw_color_profile(handle, profile->data).code) profile->size = 0;
        return;
    }
    struct heif_color_profile_nclx *codes = NULL;
    if (heif.image_handle_get_nclx_color_profile(handle, &codes).code || !codes) return;
    bool is_wide = codes->color_primaries > heif_color_primaries_SMPTE_240M;
    bool is_bright =
        codes->transfer_characteristics >= heif_transfer_characteristic_ITU_R_BT_2100_0_PQ;
    const uint8_t fields[] = {codes->color_primaries, codes->transfer_characteristics, 0, 1};
    if (is_wide || is_bright) {
        add_color_chunk(metadata,
                        &(struct chunk){(const uint8_t *)"cICP", {fields, sizeof fields}});
    }
    heif.nclx_color_profile_free(codes);
}

static void read_boxes(struct view file, uint32_t kinds, struct metadata *metadata) {
    struct heif_picture picture;
    metadata->is_upright = true;
    if (open_picture(file, &picture) == JP_OK) {
        if (kinds & JP_METADATA_EXIF) read_block(picture.handle, JP_METADATA_EXIF, metadata);
        if (kinds & JP_METADATA_XMP) read_block(picture.handle, JP_METADATA_XMP, metadata);
        if (kinds & JP_METADATA_ICC) read_colors(picture.handle, metadata);
    }
    close_picture(&picture);
}

static jp_status put_pixels(const struct heif_image *image, const jp_info *info,
                            struct row_sink *sink) {
    const enum heif_channel all = heif_channel_interleaved;
    int pitch, depth = heif.image_get_bits_per_pixel_range(image, all);
    const uint8_t *first = heif.image_get_plane_readonly(image, all, &pitch);
    uint32_t bytes = info->precision > 8 ? 2 : 1;
    if (!first || (uint32_t)heif.image_get_width(image, all) != info->width ||
        (uint32_t)heif.image_get_height(image, all) != info->height ||
        (size_t)pitch < (size_t)info->width * info->components * bytes) {
        return FAIL(JP_ERROR_DAMAGED, "the file's picture is not as its header says");
    }
    uint32_t peak =
        (1U << (bytes > 1 && depth > 8 && depth <= 16 ? (uint32_t)depth : info->precision)) - 1;
    struct rows rows = interleaved_rows(first, (size_t)pitch, info->components,
                                        (struct sample_range){bytes, peak});
    rows.count = info->height;
    sink->put(sink, rows);
    return JP_OK;
}

static jp_status decode(struct view file, const jp_info *info, struct row_sink *sink) {
    static const enum heif_chroma LAYOUTS[2][2] = {
        {heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA},
        {heif_chroma_interleaved_RRGGBB_LE, heif_chroma_interleaved_RRGGBBAA_LE}};
    struct heif_picture picture;
    struct heif_image *image = NULL;
    jp_status status = open_picture(file, &picture);
    if (status == JP_OK) {
        status = status_of(heif.decode_image(picture.handle, &image, heif_colorspace_RGB,
                                             LAYOUTS[info->precision > 8][info->has_alpha], NULL),
                           file);
    }
    if (status == JP_OK) status = put_pixels(image, info, sink);
    if (status == JP_OK && (heif.context_get_number_of_top_level_images(picture.context) > 1 ||
                            has_brand(file, "avis") || has_brand(file, "msf1"))) {
        status = ONLY_FIRST_FRAME("HEIF");
    }
    if (image) heif.image_release(image);
    close_picture(&picture);
    return status;
}

#define THROUGH_LIBHEIF(has_its_decoder)                                                           \
    .is_installed = (has_its_decoder), .probe = probe, .read_metadata = read_boxes,                \
    .decode = decode, .scratch_per_pixel = 12
#else
#define THROUGH_LIBHEIF(has_its_decoder) .probe = NULL
#endif

const struct codec HEIC_CODEC = {.info = {"heic", "HEIC", .extensions = {"heic", "heif"}},
                                 .article = "a",
                                 .recognizes = is_heic,
                                 THROUGH_LIBHEIF(has_hevc)};

const struct codec AVIF_CODEC = {.info = {"avif", "AVIF", .extensions = {"avif"}},
                                 .article = "an",
                                 .recognizes = is_avif,
                                 THROUGH_LIBHEIF(has_av1)};
