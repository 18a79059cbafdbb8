#include "codecs/files.h"

#include "base/options.h"
#include "codecs/codec.h"
#include "image/check.h"
#include "image/format.h"
#include "jpeg/metadata.h"

static jp_status check_encoding(const jp_encoding *encoding) {
    if (!codec_of(encoding->codec))
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a codec", (int)encoding->codec);
    const jp_codec_info *codec = &codec_of(encoding->codec)->info;
    if (!codec->max_side)
        return FAIL(JP_ERROR_UNSUPPORTED, "%s files are not written", codec->title);
    if (encoding->quality > 100) {
        return FAIL(JP_ERROR_ARGUMENT, "the quality is %u; the range is 1 to 100",
                    encoding->quality);
    }
    if (encoding->lossless && encoding->codec == JP_CODEC_JPEG) {
        return FAIL(JP_ERROR_UNSUPPORTED, "lossless JPEG files are not written");
    }
    if ((encoding->metadata_from_size && !encoding->metadata_from) ||
        (encoding->icc_profile_size && !encoding->icc_profile)) {
        return FAIL(JP_ERROR_ARGUMENT, "metadata_from or the ICC profile has a size but is null");
    }
    if (encoding->icc_profile_size > MAX_ICC_BYTES) {
        return FAIL(JP_ERROR_LIMIT, "the ICC profile has %zu bytes; a file holds %d",
                    encoding->icc_profile_size, MAX_ICC_BYTES);
    }
    return check_reserved(encoding->reserved, sizeof encoding->reserved, "jp_encoding");
}

static jp_status check_encodable(const jp_image *image, const jp_codec_info *codec) {
    TRY(check_shape(image));
    bool is_deep = codec->max_bit_depth > 8 && format_of(image->format)->model != MODEL_YUV;
    if (is_deep ? image->sample > JP_SAMPLE_U16
                : image->sample != JP_SAMPLE_U8 || bit_depth(image) != 8) {
        return FAIL(JP_ERROR_UNSUPPORTED, "encoding needs 8-bit samples%s",
                    is_deep ? " or 16-bit ones" : "");
    }
    if (max_size(image->width, image->height) <= codec->max_side) return JP_OK;
    return FAIL(JP_ERROR_LIMIT, "the image is %ux%u, but a %s file's sides end at %u pixels",
                image->width, image->height, codec->title, codec->max_side);
}

static jp_status take_metadata(const struct writing *writing, bool is_gray,
                               struct metadata *metadata) {
    const jp_encoding *encoding = writing->encoding;
    jp_info source;
    read_metadata((struct view){encoding->metadata_from, encoding->metadata_from_size},
                  JP_METADATA_ALL, metadata, &source);
    update_metadata(metadata, &source, writing->image, encoding, is_gray);
    return check_metadata(metadata);
}

static jp_status warn_of_colors(const struct metadata *metadata, jp_codec codec) {
    if (!metadata->unusual_colors || codec == JP_CODEC_PNG) return JP_OK;
    return FAIL(JP_WARNING,
                "the source's colours are not sRGB, and a %s file cannot keep the %s that says so",
                codec_of(codec)->info.title, metadata->unusual_colors);
}

static jp_status write_jpeg_start(struct writing *writing, const struct metadata *metadata) {
    struct sink sink = {0};
    write_jpeg_metadata(&sink, metadata);
    sink = (struct sink){writing->start = malloc(sink.size), 0};
    if (!sink.data) return FAIL(JP_ERROR_MEMORY, "no host memory for the metadata");
    const char *lost = write_jpeg_metadata(&sink, metadata);
    writing->metadata_size = sink.size;
    if (lost) return FAIL(JP_WARNING, "the source's %s is too large for a JPEG file", lost);
    return warn_of_colors(metadata, JP_CODEC_JPEG);
}

jp_status prepare_encoding(struct writing *writing, const jp_image *image,
                           const jp_encoding *encoding) {
    static const jp_encoding DEFAULTS;
    if (!encoding) encoding = &DEFAULTS;
    TRY(check_encoding(encoding));
    TRY(check_encodable(image, &codec_of(encoding->codec)->info));
    writing->image = image, writing->encoding = encoding;
    if (encoding->codec != JP_CODEC_JPEG) return JP_OK;
    TRY(prepare_writing(writing));
    if (!encoding->metadata_from_size && !encoding->icc_profile_size) return JP_OK;
    struct metadata metadata = {0};
    jp_status status = take_metadata(writing, writing->frame.components == 1, &metadata);
    if (status == JP_OK) status = write_jpeg_start(writing, &metadata);
    metadata_free(&metadata);
    return status;
}

jp_format format_to_write(const struct writing *writing) {
    const jp_codec_info *codec = &codec_of(writing->encoding->codec)->info;
    const jp_image *image = writing->image;
    if (image->format == JP_FORMAT_GRAY && codec->holds_gray) return JP_FORMAT_GRAY;
    bool has_alpha = format_of(image->format)->model == MODEL_RGB && channel_count(image) == 4;
    return has_alpha && codec->holds_alpha ? JP_FORMAT_RGBA : JP_FORMAT_RGB;
}

jp_status write_other_file(struct writing *writing, const jp_image *pixels) {
    const struct codec *codec = codec_of(writing->encoding->codec);
    struct metadata metadata = {0};
    struct buffer file = {0};
    jp_status status = codec->read_metadata
                           ? take_metadata(writing, pixels->format == JP_FORMAT_GRAY, &metadata)
                           : JP_OK;
    if (status == JP_OK) status = codec->encode(pixels, writing->encoding, &metadata, &file);
    if (status == JP_OK) status = check_buffer(&file, "the file");
    if (status == JP_OK) status = warn_of_colors(&metadata, writing->encoding->codec);
    metadata_free(&metadata);
    writing->coded = file.data, writing->coded_size = file.size;
    return status;
}
