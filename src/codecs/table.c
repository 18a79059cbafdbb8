#include "codecs/codec.h"
#include "jpeg/header.h"
#include "jpeg/metadata.h"

static bool is_jpeg_file(struct view start) {
    return HAS_AT(start, 0, "\xff\xd8");
}

static jp_status probe_jpeg(struct view file, jp_info *info) {
    struct header header;
    TRY(read_header(file.data, file.size, &header));
    *info = header.info;
    return JP_OK;
}

static bool is_gif(struct view start) {
    return HAS_AT(start, 0, "GIF87a") || HAS_AT(start, 0, "GIF89a");
}

/* Words start with these letters too, so the size of its second header must be a small number. */
static bool is_bmp(struct view start) {
    return HAS_AT(start, 0, "BM") && HAS_AT(start, 15, "\0\0\0");
}

static bool is_tiff(struct view start) {
    return HAS_AT(start, 0, "II*\0") || HAS_AT(start, 0, "MM\0*") || HAS_AT(start, 0, "II+\0") ||
           HAS_AT(start, 0, "MM\0+");
}

static bool is_jpeg_2000(struct view start) {
    return HAS_AT(start, 4, "jP  \r\n") || HAS_AT(start, 0, "\xff\x4f\xff\x51");
}

static bool is_jpeg_xl(struct view start) {
    return HAS_AT(start, 4, "JXL \r\n") || HAS_AT(start, 0, "\xff\x0a");
}

#define RECOGNIZED(name, title, recognizer, ...)                                                   \
    &(const struct codec) {                                                                        \
        .info = {name, title, .extensions = {__VA_ARGS__}}, .article = "a",                        \
        .recognizes = (recognizer)                                                                 \
    }

static const struct codec JPEG_CODEC = {
    .info = {"jpeg", "JPEG", {"jpg", "jpeg", "jpe", "jfif"}, MAX_JPEG_SIDE, 8, .holds_gray = true},
    .article = "a",
    .recognizes = is_jpeg_file,
    .probe = probe_jpeg,
    .read_metadata = read_jpeg_metadata};

static const struct codec *const CODECS[] = {
    [JP_CODEC_JPEG] = &JPEG_CODEC,
    [JP_CODEC_PNG] = &PNG_CODEC,
    [JP_CODEC_WEBP] = &WEBP_CODEC,
    [JP_CODEC_PNM] = &PNM_CODEC,
    [JP_CODEC_HEIC] = &HEIC_CODEC,
    [JP_CODEC_AVIF] = &AVIF_CODEC,
    [JP_CODEC_GIF] = RECOGNIZED("gif", "GIF", is_gif, "gif"),
    [JP_CODEC_BMP] = RECOGNIZED("bmp", "BMP", is_bmp, "bmp"),
    [JP_CODEC_TIFF] = RECOGNIZED("tiff", "TIFF", is_tiff, "tif", "tiff"),
    [JP_CODEC_JPEG_2000] = RECOGNIZED("jpeg2000", "JPEG 2000", is_jpeg_2000, "jp2", "j2k"),
    [JP_CODEC_JPEG_XL] = RECOGNIZED("jxl", "JPEG XL", is_jpeg_xl, "jxl")};

const struct codec *codec_of(jp_codec codec) {
    return (size_t)codec < COUNT_OF(CODECS) ? CODECS[codec] : NULL;
}

bool can_decode(jp_codec number) {
    const struct codec *codec = codec_of(number);
    return codec && codec->probe && (!codec->is_installed || codec->is_installed());
}

jp_codec identify(struct view start) {
    start.size = min_size(start.size, JP_SIGNATURE_BYTES);
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        if (CODECS[i]->recognizes(start)) return (jp_codec)i;
    }
    return JP_CODEC_NONE;
}

static jp_status refuse_unknown(struct view start, const char *wanted) {
    const char *kind = HAS_AT(start, 0, "%PDF") ? "a PDF document"
                       : HAS_AT(start, 0, "<")  ? "HTML or XML text"
                                                : NULL;
    return kind ? FAIL(JP_ERROR_NOT_JPEG, "the file is %s, not %s", kind, wanted)
                : FAIL(JP_ERROR_NOT_JPEG, "the file does not start as %s does", wanted);
}

jp_status accept_file(struct view start, uint32_t codecs, jp_codec *codec) {
    if (start.size == 0) return FAIL(JP_ERROR_NOT_JPEG, "the file is empty");
    if (!start.data) return FAIL(JP_ERROR_ARGUMENT, "the data is null");
    if (!codecs) codecs = JP_CODEC_BIT(JP_CODEC_JPEG);
    bool only_jpeg = codecs == JP_CODEC_BIT(JP_CODEC_JPEG);
    *codec = identify(start);
    const struct codec *found = codec_of(*codec);
    if (!found) return refuse_unknown(start, only_jpeg ? "a JPEG" : "a JPEG or other picture");
    bool is_wanted = codecs & JP_CODEC_BIT(*codec);
    if (is_wanted && can_decode(*codec)) return JP_OK;
    const char *reason = only_jpeg             ? "not a JPEG"
                         : !is_wanted          ? "which is not among the formats asked for"
                         : found->is_installed ? "which needs libheif with a decoder for it"
                                               : "which this build cannot read";
    return FAIL(JP_ERROR_NOT_JPEG, "the file is %s %s image, %s", found->article, found->info.title,
                reason);
}

void complete_info(jp_info *info) {
    info->process = JP_PROCESS_OTHER, info->orientation = JP_ORIENT_COPY;
    info->has_alpha = info->components % 2 == 0;
    info->color_space = info->components < 3 ? JP_COLOR_GRAY : JP_COLOR_RGB;
    memset(info->sampling_x, 1, info->components);
    memset(info->sampling_y, 1, info->components);
}

jp_status probe_file(jp_codec number, struct view file, jp_info *info) {
    const uint32_t with_orientation = JP_METADATA_EXIF | JP_METADATA_XMP;
    const struct codec *codec = codec_of(number);
    *info = (jp_info){.codec = number};
    TRY(codec->probe(file, info));
    complete_info(info);
    unsigned extra = info->precision > 8 ? codec->extra_deep_scratch : 0;
    info->host_scratch = (uint64_t)info->width * info->height * (codec->scratch_per_pixel + extra);
    if (!(info->metadata & with_orientation)) return JP_OK;
    struct metadata metadata = {0};
    codec->read_metadata(file, with_orientation, &metadata);
    info->orientation = orientation_of(&metadata);
    metadata_free(&metadata);
    return check_metadata(&metadata);
}

void read_metadata(struct view file, uint32_t kinds, struct metadata *metadata, jp_info *info) {
    jp_codec number = identify(file);
    *info = (jp_info){0};
    if (can_decode(number) && codec_of(number)->read_metadata) {
        codec_of(number)->read_metadata(file, kinds, metadata);
        if (codec_of(number)->probe(file, info) < 0) info->orientation = JP_ORIENT_DEFAULT;
    }
    info->codec = number;
    if (!info->orientation) info->orientation = orientation_of(metadata);
}
