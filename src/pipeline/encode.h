/* Requests to encode. encode.c checks the images and starts the tasks; encode_routes.c has the
 * rest. */
#ifndef JP_PIPELINE_ENCODE_H
#define JP_PIPELINE_ENCODE_H

#include "jpeg/writing.h"
#include "pipeline/request.h"

/* A call of jp_encode, whose arrays are there and whose route is one for encoding. */
struct encode_call {
    const jp_image *images;
    jp_file *files;
    const jp_encoding *encodings;
    size_t count;
    jp_route route;
};

struct encode_request {
    jp_request request;
    struct encode_call call;
};

struct encode_task {
    struct task task;
    struct writing writing;
    uint8_t *host_pixels; /* where the cpu route downloads an image from the device */
};

jp_status start_encode(jp_stream *stream, const struct encode_call *call, jp_result *results,
                       struct ending ending);

/* For a task whose writing is prepared. */
jp_status choose_encoding_route(struct encode_task *task);

static inline const struct encode_call *call_of(const struct encode_task *task) {
    return &((const struct encode_request *)task->task.request)->call;
}

#endif
