#include "codecs/sources.h"

#include "base/options.h"
#include "codecs/codec.h"
#include "image/check.h"
#include "image/format.h"

static jp_status describe_pixels(const jp_source *source, jp_info *info) {
    const jp_image *image = source->image;
    if (source->data) return FAIL(JP_ERROR_ARGUMENT, "the source has both a file and an image");
    TRY(check_image(image));
    if (format_of(image->format)->model == MODEL_YUV || image->sample > JP_SAMPLE_U16) {
        return FAIL(JP_ERROR_ARGUMENT, "a source's image must be grey or RGB, of 8 or 16 bits");
    }
    if (image->memory == JP_MEMORY_DEVICE) {
        return FAIL(JP_ERROR_ARGUMENT, "a source's image must be in host or pinned memory");
    }
    *info = (jp_info){.width = image->width,
                      .height = image->height,
                      .components = channel_count(image),
                      .precision = bit_depth(image),
                      .codec = JP_CODEC_NONE};
    complete_info(info);
    return JP_OK;
}

jp_status read_source_header(const jp_source *source, uint32_t codecs, struct header *header) {
    struct view file = {source->data, source->size};
    jp_codec codec = JP_CODEC_NONE;
    if (!source->image) TRY(accept_file(file, codecs, &codec));
    if (codec == JP_CODEC_JPEG) return read_header(file.data, file.size, header);
    *header = (struct header){.reader = {.data = file.data, .size = file.size}};
    return source->image ? describe_pixels(source, &header->info)
                         : probe_file(codec, file, &header->info);
}

jp_status prepare_decoding(struct decoding *decoding, const jp_source *source,
                           const jp_decode_options *options, jp_image *image) {
    TRY(check_reserved(source->reserved, sizeof source->reserved, "jp_source"));
    TRY(check_layout(image));
    if (!format_of(image->format)->decodable || image->sample > JP_SAMPLE_U16) {
        return FAIL(JP_ERROR_ARGUMENT, "decoding gives no floats, no planar alpha and no YUYV");
    }
    TRY(read_source_header(source, options->codecs, &decoding->header));
    decoding->colors = NULL, decoding->pixels = source->image,
    decoding->background = options->background;
    return choose_pixels(decoding, source, !options->ignore_orientation, image);
}
