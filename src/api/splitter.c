/* Splitting streams of JPEG frames. */
#include "jpeg/splitter.h"

#include "base/options.h"

static const uint64_t DEFAULT_MAX_FRAME_BYTES = 64 * MIB;

jp_status jp_splitter_create(const jp_splitter_options *given, jp_splitter **splitter) {
    jp_splitter_options options;
    if (!splitter) return FAIL(JP_ERROR_ARGUMENT, "the place for the splitter is null");
    *splitter = NULL;
    TRY(read_options(&options, sizeof options, SIZE_THROUGH(jp_splitter_options, max_frame_bytes),
                     given));
    *splitter = calloc(1, sizeof **splitter);
    if (!*splitter) return FAIL(JP_ERROR_MEMORY, "no host memory for a splitter");
    (*splitter)->max_frame_bytes =
        options.max_frame_bytes ? options.max_frame_bytes : DEFAULT_MAX_FRAME_BYTES;
    return JP_OK;
}

void jp_splitter_destroy(jp_splitter *splitter) {
    if (splitter) buffer_free(&splitter->pending);
    free(splitter);
}

jp_status jp_splitter_feed(jp_splitter *splitter, const void *data, size_t size) {
    if (!splitter || (size && !data))
        return FAIL(JP_ERROR_ARGUMENT, "the splitter or the data is null");
    if (splitter->has_ended && size) return FAIL(JP_ERROR_ARGUMENT, "the stream has ended");
    return feed_splitter(splitter, (struct view){data, size});
}

jp_status jp_splitter_next(jp_splitter *splitter, jp_frame *frame) {
    if (!splitter || !frame) return FAIL(JP_ERROR_ARGUMENT, "the splitter or the frame is null");
    return next_frame(splitter, frame);
}
