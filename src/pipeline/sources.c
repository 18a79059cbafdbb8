#include "pipeline/sources.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/system.h"
#include "codecs/codec.h"
#include "jpeg/header.h"
#include "pipeline/context.h"

static const size_t LARGEST_FILE = 2048 * MIB;

static jp_status check_reading(const char *reason) {
    return reason ? FAIL(JP_ERROR_ARGUMENT, "cannot read the file: %s", reason) : JP_OK;
}

jp_status measure_path(const char *path, size_t *size) {
    TRY(check_reading(path ? measure_file(path, size) : "its path is null"));
    return *size > LARGEST_FILE ? FAIL(JP_ERROR_LIMIT, "the file is over the limit of 2 GiB")
                                : JP_OK;
}

jp_status read_path(const char *path, void *data, size_t *size) {
    return check_reading(read_file_start(path, data, size));
}

static bool needs_more(struct view start, uint32_t whole_codecs) {
    jp_codec codec = identify(start);
    if (codec != JP_CODEC_JPEG) return accept_file(start, whole_codecs, &codec) == JP_OK;
    struct header header;
    jp_status status = read_header(start.data, start.size, &header);
    return status < 0 && may_be_cut_off(&header, status);
}

jp_status read_source_start(const jp_source *source, uint32_t codecs, jp_source *start,
                            void **buffer) {
    /* A page holds the headers of a file without much metadata. */
    enum { FIRST_BYTES = 4096, GROWTH = 8 };
    size_t whole;
    *start = *source, *buffer = NULL;
    if (!source->path) return JP_OK;
    if (source->data || source->image) {
        return FAIL(JP_ERROR_ARGUMENT, "the source has both %s and a path",
                    source->data ? "data" : "an image");
    }
    TRY(measure_path(source->path, &whole));
    for (size_t wanted = FIRST_BYTES;;) {
        size_t size = min_size(wanted, whole);
        free(*buffer);
        *buffer = malloc(size + 1);
        if (!*buffer) return FAIL(JP_ERROR_MEMORY, "no host memory for the file's headers");
        TRY(read_path(source->path, *buffer, &size));
        start->data = *buffer, start->size = size, start->path = NULL;
        struct view read = {*buffer, size};
        if (size < wanted || !needs_more(read, codecs)) return JP_OK;
        wanted = identify(read) == JP_CODEC_JPEG ? wanted * GROWTH : whole + 1;
    }
}

static jp_status judge_start(const jp_context *context, struct view start, uint32_t codecs) {
    jp_codec codec;
    struct header header;
    TRY(accept_file(start, codecs, &codec));
    if (codec != JP_CODEC_JPEG) return JP_OK;
    TRY(read_header(start.data, start.size, &header));
    return check_pixel_limit(context, header.info.width, header.info.height);
}

jp_status look_at_start(const jp_context *context, const jp_source *source, uint32_t codecs) {
    jp_source start;
    void *buffer;
    jp_status status = read_source_start(source, JP_CODEC_BIT(JP_CODEC_JPEG), &start, &buffer);
    if (status == JP_OK)
        status = judge_start(context, (struct view){start.data, start.size}, codecs);
    free(buffer);
    return status;
}
