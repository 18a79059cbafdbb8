/* Files in pooled memory, and reading a batch of them from disk. */
#include "api/call.h"
#include "pipeline/sources.h"

struct batch {
    const char *const *paths;
    jp_file *files;
    jp_result *results;
};

void jp_file_free(jp_file *file) {
    if (file) pool_free_file(file);
}

static void report(jp_result *result, jp_status status) {
    if (status < 0) set_result(result, status, jp_last_error());
}

static void measure_one(void *argument, size_t index) {
    const struct batch *batch = argument;
    jp_file *file = &batch->files[index];
    jp_result *result = &batch->results[index];
    *file = (jp_file){.memory = JP_MEMORY_PINNED};
    *result = (jp_result){0};
    report(result, measure_path(batch->paths[index], &file->size));
}

static void read_one(void *argument, size_t index) {
    const struct batch *batch = argument;
    jp_file *file = &batch->files[index];
    if (!file->data) return;
    report(&batch->results[index], read_path(batch->paths[index], file->data, &file->size));
}

/* In order and on one thread, so that the files become neighbours and are uploaded together. */
static void provide_memory(jp_stream *stream, const struct batch *batch, size_t count) {
    for (size_t i = 0; i < count; i++) {
        jp_file *file = &batch->files[i];
        if (batch->results[i].status < 0) continue;
        report(&batch->results[i], pool_alloc_file(stream, file, max_size(file->size, 1)));
    }
}

jp_status jp_read_files(jp_stream *stream, const char *const *paths, jp_file *files,
                        jp_result *results, size_t count) {
    if (!stream || (count && (!paths || !files || !results))) {
        return fail_results(results, count,
                            FAIL(JP_ERROR_ARGUMENT, "the stream or an array is null"));
    }
    struct batch batch = {paths, files, results};
    run_loop(&stream->context->threads, measure_one, &batch, count, FILES_A_GRAIN);
    call_begin(stream->context, "jetpeg: jp_read_files");
    provide_memory(stream, &batch, count);
    run_loop(&stream->context->threads, read_one, &batch, count, FILES_A_GRAIN);
    call_end(stream->context, JP_OK);

    for (size_t i = count; i-- > 0;) {
        if (results[i].status == JP_OK) continue;
        jp_file_free(&files[i]);
        files[i] = (jp_file){0};
    }
    return first_failure(results, count, "file");
}
