#include "encoding.h"

#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

jp_encoding encoding_for(const options *call, jp_codec codec) {
    jp_encoding encoding = call->encoding;
    encoding.codec = codec;
    if (call->decode.color == JP_COLORS_SRGB) encoding.strip |= JP_METADATA_ICC;
    encoding.keep_orientation = call->decode.ignore_orientation;
    encoding.reframed = call->crop.width || call->mirror || fmod(call->degrees, 360) != 0;
    encoding.quarter_turned = fabs(fmod(call->degrees, 180)) == 90;
    return encoding;
}

static jp_encoding encoding_of(const picture *item, const options *call, jp_codec codec) {
    jp_encoding encoding = encoding_for(call, codec);
    if (!call->strip)
        encoding.metadata_from = item->compressed, encoding.metadata_from_size = item->size;
    return encoding;
}

/* PNM has no place for a profile, as those who choose it know. */
static void warn_of_dropped_profile(jp_stream *stream, picture *item, const options *call,
                                    jp_codec codec) {
    jp_info info;
    if (call->decode.color == JP_COLORS_SRGB || codec == JP_CODEC_PNM || !item->compressed) return;
    bool is_cmyk = !call->strip && item->codec == JP_CODEC_JPEG &&
                   jp_probe(item->compressed, item->size, &info) >= 0 && info.components == 4;
    if ((call->strip || is_cmyk) && jp_needs_srgb(stream, item->compressed, item->size))
        picture_warn(item, new_string("its colour profile is dropped, which changes its colours; "
                                      "--color srgb converts them"));
}

/* A route that was named holds for encoding too, where it can. */
static jp_route encoding_route(const options *call) {
    jp_route named = call->decode.route;
    return named == JP_ROUTE_HARDWARE ? JP_ROUTE_AUTO : named;
}

static void take_result(picture *item, const jp_file *file, const jp_result *result,
                        jp_codec codec) {
    jp_image_free(&item->image);
    item->encoded = *file;
    if (item->codec != JP_CODEC_JPEG && codec == JP_CODEC_JPEG) item->route = result->route;
    const char *advice = strstr(result->message, "not sRGB") ? "; --color srgb converts them" : "";
    if (result->status == JP_WARNING)
        picture_warn(item, new_string("%s%s", result->message, advice));
    if (result->status < 0) picture_fail(item, new_string("cannot encode: %s", result->message));
}

void pictures_encode(jp_stream *stream, picture *const *items, size_t count, const options *call,
                     jp_codec codec) {
    jp_image *images = must_have(calloc(count, sizeof *images));
    jp_file *files = must_have(calloc(count, sizeof *files));
    jp_encoding *encodings = must_have(calloc(count, sizeof *encodings));
    jp_result *results = must_have(calloc(count, sizeof *results));
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i]->status < 0) continue;
        warn_of_dropped_profile(stream, items[i], call, codec);
        images[taken] = items[i]->image;
        files[taken].memory = JP_MEMORY_HOST;
        encodings[taken++] = encoding_of(items[i], call, codec);
    }
    jp_encode_options chosen = {.struct_size = sizeof chosen, .route = encoding_route(call)};
    jp_encode(stream, images, files, encodings, results, taken, &chosen);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (items[i]->status < 0) continue;
        take_result(items[i], &files[next], &results[next], codec);
        next++;
    }
    free(images);
    free(files);
    free(encodings);
    free(results);
}
