#include "lossless.h"

#include "footprint.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The host holds the coefficients both as they were and turned. */
void lossless_measure(picture *item) {
    item->pixel_bytes = 2 * item->size;
    item->scratch_bytes = 2 * scratch_to_encode(&item->image, &(jp_encoding){.optimize = true});
}

/* --rotate and then --mirror. A top-bottom mirror is a half turn and a left-right one. */
static jp_orientation turn_of(const options *call) {
    static const jp_orientation turns[2][4] = {
        {JP_ORIENT_COPY, JP_ORIENT_COUNTER_CLOCKWISE, JP_ORIENT_HALF_TURN, JP_ORIENT_CLOCKWISE},
        {JP_ORIENT_MIRROR_LEFT_RIGHT, JP_ORIENT_TRANSVERSE, JP_ORIENT_MIRROR_TOP_BOTTOM,
         JP_ORIENT_TRANSPOSE}};
    bool is_mirrored = call->mirror && call->mirror != JP_ORIENT_HALF_TURN;
    int quarters = (int)(fmod(call->degrees, 360) / 90) + 4;
    if (call->mirror > JP_ORIENT_MIRROR_LEFT_RIGHT) quarters += 2;
    return turns[is_mirrored][quarters % 4];
}

static jp_lossless_options options_of(const options *call) {
    return (jp_lossless_options){.struct_size = sizeof(jp_lossless_options),
                                 .route = call->decode.route,
                                 .turn = turn_of(call),
                                 /* As `jpegtran -copy none`. */
                                 .strip = call->strip ? JP_METADATA_ALL & ~JP_METADATA_DENSITY
                                                      : call->encoding.strip,
                                 .upright = !call->decode.ignore_orientation,
                                 .trim = call->trim,
                                 .optimize = call->encoding.optimize,
                                 .progressive = call->encoding.progressive,
                                 .baseline = call->baseline,
                                 .strict = call->decode.strict};
}

static void take_result(picture *item, const jp_file *file, const jp_result *result) {
    const char *advice = strstr(result->message, "; trimming")   ? " (--trim)"
                         : strstr(result->message, "not turned") ? " (--upright)"
                                                                 : "";
    item->encoded = *file, item->status = result->status, item->route = result->route;
    free(item->message);
    item->message = *result->message ? new_string("%s%s", result->message, advice) : NULL;
}

void lossless_run(jp_stream *stream, picture *const *items, size_t count, const options *call) {
    jp_source *sources = must_have(calloc(count, sizeof *sources));
    jp_file *files = must_have(calloc(count, sizeof *files));
    jp_result *results = must_have(calloc(count, sizeof *results));
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i]->status < 0) continue;
        sources[taken] =
            (jp_source){.data = items[i]->compressed, .size = items[i]->size, .crop = call->crop};
        files[taken++].memory = JP_MEMORY_HOST;
    }
    jp_lossless_options chosen = options_of(call);
    jp_lossless(stream, sources, files, results, taken, &chosen);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (items[i]->status < 0) continue;
        take_result(items[i], &files[next], &results[next]);
        next++;
    }
    free(sources);
    free(files);
    free(results);
}
