#include "thumbnails.h"

#include "output_file.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A byte a pixel is more than most files take. */
void thumbnails_measure(picture *item, const options *call) {
    item->pixel_bytes = item->scratch_bytes = 0;
    for (size_t i = 0; i < call->sizes.count; i++) {
        const jp_thumbnail_size *size = &call->sizes.items[i];
        double side = MAX(size->width, size->height), share = size->percent / 100;
        item->pixel_bytes += (size_t)MIN(side * side + share * share * item->pixels, item->pixels);
    }
}

static void take_result(picture *item, const jp_file *files, size_t count,
                        const jp_result *result) {
    item->status = result->status;
    if (item->codec == JP_CODEC_JPEG) item->route = result->route;
    free(item->message);
    item->message = *result->message ? new_string("%s", result->message) : NULL;
    item->thumbnails =
        memcpy(must_have(calloc(count, sizeof *files)), files, count * sizeof *files);
    item->thumbnail_count = count;
}

void thumbnails_run(jp_stream *stream, picture *const *items, size_t count, const options *call,
                    jp_codec codec) {
    size_t sizes = call->sizes.count, taken = 0;
    jp_source *sources = must_have(calloc(count, sizeof *sources));
    jp_file *files = must_have(calloc(count * sizes, sizeof *files));
    jp_result *results = must_have(calloc(count, sizeof *results));
    for (size_t i = 0; i < count; i++)
        if (items[i]->status >= 0)
            sources[taken++] = (jp_source){.data = items[i]->compressed, .size = items[i]->size};
    jp_encoding encoding = call->encoding;
    encoding.codec = codec;
    jp_thumbnail_options chosen = {.struct_size = sizeof chosen,
                                   .encoding = &encoding,
                                   .route = call->decode.route,
                                   .filter = call->filter,
                                   .codecs = call->decode.codecs,
                                   .background = call->decode.background,
                                   .keep = call->keep,
                                   .enlarge = call->enlarge,
                                   .ignore_orientation = call->decode.ignore_orientation,
                                   .strict = call->decode.strict};
    jp_thumbnail(stream, sources, results, taken, call->sizes.items, sizes, files, &chosen);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (items[i]->status < 0) continue;
        take_result(items[i], &files[next * sizes], sizes, &results[next]);
        next++;
    }
    free(sources);
    free(files);
    free(results);
}

char *thumbnail_suffix(const options *call, size_t size) {
    const jp_thumbnail_size *own = &call->sizes.items[size];
    if (call->sizes.count < 2 || is_standard_stream(call->output)) return new_string("%s", "");
    if (own->percent > 0) return new_string("-%gpct", own->percent);
    return new_string("-%.0ux%.0u", own->width, own->height); /* which prints nothing for zero */
}

/* The input's output is that of the first size. */
static char *path_of(const picture *item, const options *call, size_t size) {
    const char *path = item->file->output, *stem_end = NULL;
    if (size == 0 || is_standard_stream(path)) return new_string("%s", path);
    char *first = thumbnail_suffix(call, 0), *own = thumbnail_suffix(call, size);
    for (const char *found = path; (found = strstr(found, first)); found++) stem_end = found;
    char *whole =
        new_string("%.*s%s%s", (int)(stem_end - path), path, own, stem_end + strlen(first));
    free(first);
    free(own);
    return whole;
}

void thumbnails_write(picture *item, const options *call) {
    for (size_t size = 0; size < item->thumbnail_count && item->status >= 0; size++) {
        char *path = path_of(item, call, size);
        bool is_there = call->skip_existing && !is_standard_stream(path) && is_regular_file(path);
        const char *problem =
            is_there ? NULL
                     : output_file_write(path, &(picture){.encoded = item->thumbnails[size]});
        if (problem) picture_fail(item, new_string("cannot write %s: %s", path, problem));
        free(path);
    }
}
