/* Sorting by output brings the claims to one name together, best first. All but the last of each
 * such run are then tried, by their headers or by decoding, so that a bad file cannot keep the name
 * from a good one. The last has no rival left, and fails in the job itself if it is bad. */
#include "namesakes.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

typedef struct claim {
    input *file;
    jp_codec codec;
    bool is_contested; /* a later claim has the same output */
} claim;

/* Folders of photographs often hold these beside a JPEG of the same picture. */
static bool is_alternative(const claim *each) {
    return each->codec != JP_CODEC_NONE && each->codec != JP_CODEC_JPEG &&
           each->codec != JP_CODEC_PNG && each->codec != JP_CODEC_PNM;
}

static int compare_outputs(const claim *a, const claim *b) {
    return strcmp(a->file->output, b->file->output);
}

static int compare_claims(const void *left, const void *right) {
    const claim *a = left, *b = right;
    int order = compare_outputs(a, b);
    if (!order) order = is_alternative(a) - is_alternative(b);
    return order ? order : (a->file > b->file) - (a->file < b->file);
}

/* Keeps those that share an output, in order of rank. Returns their number. */
static size_t keep_namesakes(claim *claims, size_t count, bool are_pictures) {
    size_t kept = 0;
    qsort(claims, count, sizeof *claims, compare_claims);
    for (size_t i = 0; i < count; i++) {
        if ((kept && !compare_outputs(&claims[kept - 1], &claims[i])) ||
            (i + 1 < count && !compare_outputs(&claims[i], &claims[i + 1])))
            claims[kept++] = claims[i];
    }
    for (size_t i = 0; are_pictures && i < kept; i++) claims[i].codec = input_codec(claims[i].file);
    qsort(claims, kept, sizeof *claims, compare_claims);
    for (size_t i = 0; i + 1 < kept; i++)
        claims[i].is_contested = !compare_outputs(&claims[i], &claims[i + 1]);
    return kept;
}

/* A JPEG with sound headers gives a picture, unless damage is to fail it. The rest are decoded. */
static bool needs_decoding(const claim *each, const options *call) {
    return each->codec != JP_CODEC_JPEG || call->decode.strict;
}

/* Damage anywhere decides the status, so one pixel of the picture will do. */
static jp_source source_of(const input *file, const options *call, bool decodes) {
    jp_source source = {.crop = decodes ? (jp_rect){0, 0, 1, 1} : call->crop, .scale = call->scale};
    if (file->piped)
        source.data = file->piped, source.size = file->size;
    else
        source.path = file->path;
    return source;
}

static void try_some(jp_stream *stream, jp_context *context, claim *claims, size_t count,
                     const options *call, bool decodes) {
    enum { AT_ONCE = 256 };
    input *files[AT_ONCE];
    jp_source sources[AT_ONCE];
    jp_image images[AT_ONCE];
    jp_result results[AT_ONCE];
    jp_decode_options chosen = call->decode;
    chosen.route = JP_ROUTE_AUTO;
    for (size_t next = 0; next < count;) {
        size_t taken = 0;
        for (; next < count && taken < AT_ONCE; next++) {
            input *file = claims[next].file;
            if (!claims[next].is_contested || file->error ||
                (decodes && !needs_decoding(&claims[next], call)))
                continue;
            sources[taken] = source_of(file, call, decodes);
            images[taken] = (jp_image){.memory = JP_MEMORY_HOST};
            files[taken++] = file;
        }
        if (decodes)
            jp_decode(stream, sources, images, results, taken, &chosen);
        else
            jp_probe_sources(context, sources, NULL, images, results, taken, &chosen);
        for (size_t i = 0; i < taken; i++) {
            jp_image_free(&images[i]);
            if (results[i].status < 0) files[i]->error = new_string("%s", results[i].message);
        }
    }
}

/* On the CPU, since the job's device has not started. Without one, each claim is taken as sound. */
static void try_contested(claim *claims, size_t count, const options *call) {
    jp_context_options on_cpu = call->context;
    jp_context *context = NULL;
    jp_stream *stream = NULL;
    on_cpu.device = "cpu";
    if (jp_context_create(&on_cpu, &context) >= 0 && jp_stream_create(context, &stream) >= 0) {
        try_some(stream, context, claims, count, call, false);
        try_some(stream, context, claims, count, call, true);
    }
    jp_stream_destroy(stream);
    jp_context_destroy(context);
}

static void give_way(const claim *loser, const input *owner) {
    input *file = loser->file;
    free(file->error);
    file->error =
        is_alternative(loser)
            ? new_string("skipped, since %s is the output of %s", file->output, owner->path)
            : new_string("cannot write %s: it is the output of %s", file->output, owner->path);
    if (is_alternative(loser)) file->skip = SKIP_WITH_WARNING;
}

void namesakes_settle(input_list *inputs, const options *call) {
    claim *claims = must_have(calloc(inputs->count, sizeof *claims));
    size_t count = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].output)
            claims[count++] = (claim){&inputs->items[i], JP_CODEC_NONE, false};
    count = keep_namesakes(claims, count, inputs->wanted == WANT_PICTURES);
    if (count && inputs->wanted == WANT_PICTURES) try_contested(claims, count, call);
    const input *owner = NULL;
    for (size_t i = 0; i < count; i++) {
        if (owner)
            give_way(&claims[i], owner);
        else if (!claims[i].file->error)
            owner = claims[i].file;
        if (!claims[i].is_contested) owner = NULL;
    }
    free(claims);
}
