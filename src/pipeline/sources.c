#include "pipeline/sources.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/system.h"
#include "jpeg/header.h"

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

/* Headers that are cut off fail within a segment's length of the cut. */
static bool may_be_cut_off(const uint8_t *data, size_t size) {
    enum { LONGEST_SEGMENT = 65540 };
    struct header header;
    return read_header(data, size, &header) == JP_ERROR_DAMAGED &&
           header.reader.position + LONGEST_SEGMENT >= size;
}

jp_status read_source_start(const jp_source *source, jp_source *start, void **buffer) {
    /* A page holds the headers of a file without much metadata. */
    enum { FIRST_BYTES = 4096, GROWTH = 8 };
    size_t whole;
    *start = *source, *buffer = NULL;
    if (!source->path) return JP_OK;
    if (source->data) return FAIL(JP_ERROR_ARGUMENT, "the source has both data and a path");
    TRY(measure_path(source->path, &whole));
    for (size_t wanted = FIRST_BYTES;; wanted *= GROWTH) {
        size_t size = min_size(wanted, whole);
        free(*buffer);
        *buffer = malloc(size + 1);
        if (!*buffer) return FAIL(JP_ERROR_MEMORY, "no host memory for the file's headers");
        TRY(read_path(source->path, *buffer, &size));
        start->data = *buffer, start->size = size, start->path = NULL;
        if (size < wanted || !may_be_cut_off(*buffer, size)) return JP_OK;
    }
}
