/* Reads a batch of files into pinned memory. */
#include "api/context.h"

static const size_t LARGEST_FILE = 2048 * MIB;

enum { FILES_PER_TURN = 4 };

struct batch {
    const char *const *paths;
    jp_file *files;
    jp_result *results;
};

static void report(jp_result *result, const char *reason) {
    if (!reason) return;
    set_error("cannot read the file: %s", reason);
    set_result(result, JP_ERROR_ARGUMENT, jp_last_error());
}

static void measure_one(void *argument, size_t index) {
    const struct batch *batch = argument;
    const char *path = batch->paths[index];
    jp_file *file = &batch->files[index];
    jp_result *result = &batch->results[index];
    *file = (jp_file){.memory = JP_MEMORY_PINNED};
    *result = (jp_result){0};
    report(result, path ? measure_file(path, &file->size) : "its path is null");
    if (result->status == JP_OK && file->size > LARGEST_FILE) {
        set_result(result, JP_ERROR_LIMIT, "the file is over the limit of 2 GiB");
    }
}

static void read_one(void *argument, size_t index) {
    const struct batch *batch = argument;
    jp_file *file = &batch->files[index];
    if (!file->data) return;
    report(&batch->results[index], read_file_start(batch->paths[index], file->data, &file->size));
}

/* In order and on one thread, so that the files become neighbours and are uploaded together. */
static void provide_memory(jp_stream *stream, const struct batch *batch, size_t count) {
    for (size_t i = 0; i < count; i++) {
        jp_file *file = &batch->files[i];
        if (batch->results[i].status < 0) continue;
        struct piece piece;
        file->capacity = max_size(file->size, 1);
        jp_status status = pool_take(&stream->pools[JP_MEMORY_PINNED], file->capacity, &piece);
        if (status < 0) {
            set_result(&batch->results[i], status, jp_last_error());
        } else {
            file->data = (uint8_t *)piece.data + piece.offset, file->owner = piece.slab;
        }
    }
}

jp_status jp_read_files(jp_stream *stream, const char *const *paths, jp_file *files,
                        jp_result *results, size_t count) {
    if (!stream || (count && (!paths || !files || !results))) {
        return fail_results(results, count,
                            FAIL(JP_ERROR_ARGUMENT, "the stream or an array is null"));
    }
    struct batch batch = {paths, files, results};
    run_loop(&stream->context->threads, measure_one, &batch, count, FILES_PER_TURN);
    stream_enter(stream);
    provide_memory(stream, &batch, count);
    stream_leave(stream);
    run_loop(&stream->context->threads, read_one, &batch, count, FILES_PER_TURN);

    jp_status status = JP_OK;
    for (size_t i = count; i-- > 0;) {
        if (results[i].status == JP_OK) continue;
        jp_file_free(&files[i]);
        files[i] = (jp_file){0};
        status = FAIL(results[i].status, "file %zu: %s", i, results[i].message);
    }
    return status;
}
