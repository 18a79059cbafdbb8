/* Files in pooled memory, and reading a batch of them from disk. */
#include "api/context.h"

static const size_t LARGEST_FILE = 2048 * MIB;

enum { FILES_PER_TURN = 4 };

struct batch {
    const char *const *paths;
    jp_file *files;
    jp_result *results;
};

jp_status stream_alloc_file(jp_stream *stream, jp_file *file, size_t capacity) {
    struct piece piece;
    TRY(pool_take(&stream->pools[file->memory], capacity, &piece));
    file->data = piece.data, file->offset = piece.offset;
    file->capacity = capacity, file->owner = piece.slab;
    return JP_OK;
}

void jp_file_free(jp_file *file) {
    if (!file || !file->owner) return;
    pool_give_back(file->owner, file->data, file->offset);
    *file = (jp_file){.memory = file->memory};
}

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
        jp_status status = stream_alloc_file(stream, file, max_size(file->size, 1));
        if (status < 0) set_result(&batch->results[i], status, jp_last_error());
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

    for (size_t i = count; i-- > 0;) {
        if (results[i].status == JP_OK) continue;
        jp_file_free(&files[i]);
        files[i] = (jp_file){0};
    }
    return first_failure(results, count, "file");
}
