/* WebP, through libwebp. Of an animation, the first frame is laid on a transparent canvas. */
#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "codecs/codec.h"
#include "image/format.h"

#define DAMAGED_WEBP(cause) FAIL(JP_ERROR_DAMAGED, "the WebP file is damaged: %s", cause)

enum { DEFAULT_QUALITY = 90, SLOWEST_METHOD = 6, LOSSY_FORMAT = 1 };

static const struct {
    const char *name;
    jp_metadata kind;
    enum metadata_part part;
} CHUNKS[] = {{"ICCP", JP_METADATA_ICC, PART_ICC},
              {"EXIF", JP_METADATA_EXIF, PART_EXIF},
              {"XMP ", JP_METADATA_XMP, PART_XMP}};

static bool is_webp(struct view start) {
    return HAS_AT(start, 0, "RIFF") && HAS_AT(start, 8, "WEBP");
}

struct container {
    WebPDemuxer *chunks; /* for WebPDemuxDelete, whatever the status */
    bool is_whole;
    WebPIterator frame; /* the first */
    WebPBitstreamFeatures features;
};

static jp_status open_container(struct view file, struct container *container) {
    WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
    *container =
        (struct container){.chunks = WebPDemuxPartial(&(WebPData){file.data, file.size}, &state)};
    container->is_whole = state == WEBP_DEMUX_DONE;
    if (state == WEBP_DEMUX_PARSE_ERROR) return DAMAGED_WEBP("its chunks are malformed");
    WebPIterator *frame = &container->frame;
    if (!WebPDemuxGetFrame(container->chunks, 1, frame) || !frame->complete) {
        return DAMAGED_WEBP("it ends early");
    }
    VP8StatusCode code =
        WebPGetFeatures(frame->fragment.bytes, frame->fragment.size, &container->features);
    return code == VP8_STATUS_OK ? JP_OK : DAMAGED_WEBP("its picture's header is malformed");
}

static struct view chunk_named(const struct container *container, const char *name) {
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(container->chunks, name, 1, &found)) return (struct view){0};
    return (struct view){found.chunk.bytes, found.chunk.size};
}

static jp_status describe(const struct container *container, jp_info *info) {
    const WebPIterator *frame = &container->frame;
    bool has_alpha =
        WebPDemuxGetI(container->chunks, WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG || frame->has_alpha;
    info->width = WebPDemuxGetI(container->chunks, WEBP_FF_CANVAS_WIDTH);
    info->height = WebPDemuxGetI(container->chunks, WEBP_FF_CANVAS_HEIGHT);
    info->components = 3 + has_alpha, info->precision = 8;
    for (size_t i = 0; i < COUNT_OF(CHUNKS); i++) {
        if (chunk_named(container, CHUNKS[i].name).size) info->metadata |= CHUNKS[i].kind;
    }
    /* A lossy picture spends more than a bit on each block of 16 by 16 pixels. */
    size_t blocks = (size_t)(frame->width / 16) * (size_t)(frame->height / 16);
    if (container->features.format != LOSSY_FORMAT || blocks <= 8 * frame->fragment.size)
        return JP_OK;
    return FAIL(JP_ERROR_DAMAGED,
                "the WebP file claims %dx%d pixels, over the limit of what its %zu bytes can hold",
                frame->width, frame->height, frame->fragment.size);
}

static jp_status probe(struct view file, jp_info *info) {
    struct container container;
    jp_status status = open_container(file, &container);
    if (status == JP_OK) status = describe(&container, info);
    WebPDemuxDelete(container.chunks);
    return status;
}

static void read_chunks(struct view file, uint32_t kinds, struct metadata *metadata) {
    struct container container;
    open_container(file, &container);
    for (size_t i = 0; container.chunks && i < COUNT_OF(CHUNKS); i++) {
        if (!(kinds & CHUNKS[i].kind)) continue;
        struct view contents = chunk_named(&container, CHUNKS[i].name);
        if (CHUNKS[i].part == PART_EXIF) {
            add_exif(metadata, contents);
        } else {
            add_part(metadata, CHUNKS[i].part, contents);
        }
    }
    WebPDemuxDelete(container.chunks);
}

static jp_status paint_frame(const struct container *container, const jp_info *info,
                             uint8_t *canvas) {
    const WebPIterator *frame = &container->frame;
    if ((uint32_t)(frame->x_offset + container->features.width) > info->width ||
        (uint32_t)(frame->y_offset + container->features.height) > info->height) {
        return DAMAGED_WEBP("its frame lies outside its canvas");
    }
    size_t pitch = (size_t)info->width * info->components;
    size_t corner = (size_t)frame->y_offset * pitch + (size_t)frame->x_offset * info->components;
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return FAIL(JP_ERROR_UNSUPPORTED, "libwebp is of another release");
    config.output.colorspace = info->has_alpha ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA.rgba = canvas + corner;
    config.output.u.RGBA.stride = (int)pitch;
    config.output.u.RGBA.size = pitch * info->height - corner;
    VP8StatusCode code = WebPDecode(frame->fragment.bytes, frame->fragment.size, &config);
    if (code == VP8_STATUS_OUT_OF_MEMORY) return NO_ROOM_FOR_PIXELS;
    if (code != VP8_STATUS_OK) return DAMAGED_WEBP("its image data is malformed or ends early");
    if (frame->num_frames > 1) return ONLY_FIRST_FRAME("WebP");
    return container->is_whole ? JP_OK
                               : FAIL(JP_WARNING, "the WebP file ends early, after its picture");
}

static jp_status decode(struct view file, const jp_info *info, struct row_sink *sink) {
    size_t pitch = (size_t)info->width * info->components;
    struct container container;
    jp_status status = open_container(file, &container);
    uint8_t *canvas = status == JP_OK ? calloc(info->height, pitch) : NULL;
    if (status == JP_OK)
        status = canvas ? paint_frame(&container, info, canvas) : NO_ROOM_FOR_PIXELS;
    if (status >= 0) {
        struct rows rows =
            interleaved_rows(canvas, pitch, info->components, (struct sample_range){1, UINT8_MAX});
        rows.count = info->height;
        sink->put(sink, rows);
    }
    free(canvas);
    WebPDemuxDelete(container.chunks);
    return status;
}

static int add_bytes(const uint8_t *bytes, size_t size, const WebPPicture *picture) {
    buffer_add(picture->custom_ptr, bytes, size);
    return true;
}

static jp_status write_picture(const jp_image *image, const jp_encoding *encoding,
                               struct buffer *file) {
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&picture)) {
        return FAIL(JP_ERROR_UNSUPPORTED, "libwebp is of another release");
    }
    /* For a lossless file, libwebp's quality is effort. */
    if (!encoding->lossless)
        config.quality = encoding->quality ? (float)encoding->quality : DEFAULT_QUALITY;
    if (encoding->optimize) config.method = SLOWEST_METHOD;
    config.lossless = config.exact = picture.use_argb = encoding->lossless;
    picture.width = (int)image->width, picture.height = (int)image->height;
    picture.writer = add_bytes, picture.custom_ptr = file;
    bool written = (image->format == JP_FORMAT_RGBA ? WebPPictureImportRGBA : WebPPictureImportRGB)(
                       &picture, plane_row(image, 0, 0), (int)image->planes[0].pitch) &&
                   WebPEncode(&config, &picture);
    bool is_too_large = picture.error_code == VP8_ENC_ERROR_PARTITION0_OVERFLOW ||
                        picture.error_code == VP8_ENC_ERROR_PARTITION_OVERFLOW;
    WebPPictureFree(&picture);
    if (is_too_large)
        return FAIL(JP_ERROR_LIMIT, "the picture has too much detail for a lossy WebP file");
    return written ? check_buffer(file, "the file") : NO_ROOM_FOR_PIXELS;
}

static jp_status add_chunks(const struct metadata *metadata, struct buffer *file) {
    WebPMux *mux = WebPMuxCreate(&(WebPData){file->data, file->size}, false);
    WebPData whole = {0};
    bool added = mux;
    for (size_t i = 0; added && i < COUNT_OF(CHUNKS); i++) {
        const struct buffer *part = &metadata->parts[CHUNKS[i].part];
        added = !part->size ||
                WebPMuxSetChunk(mux, CHUNKS[i].name, &(WebPData){part->data, part->size}, false) ==
                    WEBP_MUX_OK;
    }
    added = added && WebPMuxAssemble(mux, &whole) == WEBP_MUX_OK;
    WebPMuxDelete(mux);
    file->size = 0;
    buffer_add(file, whole.bytes, whole.size);
    WebPDataClear(&whole);
    return added ? JP_OK : FAIL(JP_ERROR_MEMORY, "no host memory for the metadata");
}

static jp_status encode(const jp_image *image, const jp_encoding *encoding,
                        const struct metadata *metadata, struct buffer *file) {
    TRY(write_picture(image, encoding, file));
    for (size_t i = 0; i < COUNT_OF(CHUNKS); i++) {
        if (metadata->parts[CHUNKS[i].part].size) return add_chunks(metadata, file);
    }
    return JP_OK;
}

const struct codec WEBP_CODEC = {
    .info = {"webp", "WebP", {"webp"}, WEBP_MAX_DIMENSION, 8, .holds_alpha = true},
    .article = "a",
    .recognizes = is_webp,
    .probe = probe,
    .read_metadata = read_chunks,
    .decode = decode,
    .scratch_per_pixel = 8,
    .encode = encode};
