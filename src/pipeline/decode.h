/* Requests that start from files: jp_decode's, and through load.c jp_load's.
 *
 *     decode.c         reads the headers, and starts the tasks
 *     decode_routes.c  chooses each task's route, and has the routes' recipes
 *     decode_colors.c  converts to sRGB
 *     decode_paths.c   reads the files of sources that are paths, in rounds */
#ifndef JP_PIPELINE_DECODE_H
#define JP_PIPELINE_DECODE_H

#include "pipeline/part.h"

struct decode_task {
    struct task task;
    struct decoding decoding;
    struct plan plan;                     /* its canvas serves the cpu route too */
    bool planned, allocated;              /* the latter: its image is the library's doing */
    size_t table_bytes;                   /* that delivering it adds to the end of the workspace */
    const struct color_transform *colors; /* that it has taken from the cache, or null */
    /* For a path: its file's size, and its contents during its round. */
    size_t file_size;
    uint8_t *file;
    uint8_t *host_pixels; /* where the cpu route decodes a picture for the device */
};

/* What becomes of the pictures. */
struct destination {
    /* They are steps on the way: each has a canvas in the workspace, and a file that fails has
     * something delivered too. */
    bool is_indirect;
    /* On any thread: prepares the task's decoding, and the image that it is to give. */
    jp_status (*shape)(struct decode_task *task, const jp_source *source);
    /* Once a task has its route or has failed: adds what `deliver` takes to its need, or gives it a
     * recipe of the destination's own. May be null. */
    void (*add_need)(struct decode_task *task);
    /* Queues the way from the canvases, which are at the start of the part's pictures, to the
     * caller's memory. */
    jp_status (*deliver)(struct part *part, size_t canvas_bytes);
    /* For every task, shaped or not, as the request ends. May be null. */
    void (*release)(struct decode_task *task);
};

struct decode_request {
    jp_request request;
    const jp_source *sources;
    jp_image *images; /* null if the destination is indirect */
    jp_decode_options options;
    const struct destination *destination;

    size_t counted_bytes;     /* among the context's bytes in decoding */
    size_t bytes_in_decoding; /* that total, as this round began */
    bool small_batch;
    bool has_paths;
    size_t first, end; /* the round: all the sources, unless some are paths */
    size_t next_end, unread_bytes, round_limit;
    struct allocation files; /* of the round, if they are in pinned memory */
    struct task readers[2];  /* of this round and of the next */
};

/* The arguments have been checked. */
jp_status start_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                       jp_result *results, size_t count, const jp_decode_options *options,
                       struct ending ending);

/* For a request that has its sources, options and destination. */
jp_status run_decoding(struct decode_request *request, jp_result *results, struct ending ending);

/* Reads the headers of the round's sources, and gives the tasks that are then to run. */
struct task_list prepare_round(struct decode_request *request);

/* For a destination: as prepare_decoding, within the context's limits. */
jp_status read_image_header(struct decode_task *task, const jp_source *source, jp_image *image);

/* Gives a task whose header has been read its first route. */
void choose_route(struct decode_task *task);

/* Ends a task with the status and the last error, once its destination has been told. */
void fail_decoding(struct decode_task *task, jp_status status);

/* Sends a task that its route cannot take to the cpu route, with the last error as the reason, or
 * fails it if the route was asked for by name. */
void decline_decoding(struct decode_task *task, jp_status status);

/* These three are for a destination's own recipes too. This one is a recipe's `fail`. */
void fail_on_device(struct task *task, jp_status status);

/* Sets the host's threads to copying the part's input into its staging. */
void start_staging(struct part *part, const struct decoding_part *decoding);

/* Declines the tasks that have a bad verdict, and gives the others their warnings. */
void judge_plans(const struct decoding_part *decoding);

/* Once the header is read: finds the transform, if the options ask for one. */
jp_status choose_colors(struct decode_task *task, const jp_image *image);

/* Fails for a transform that only the host can apply. */
jp_status check_colors_for_device(const struct decoding *decoding);

/* Of the workspace, on the device and again in the staging, for convert_canvases. */
size_t color_room(const struct decoding *decoding);
jp_status convert_canvases(struct part *part, struct queue *painter);

/* Warns of a profile that could not be used, and lets the transform go. */
void conclude_colors(struct decode_task *task);

/* Gives the task that sets the rounds going. */
struct task *start_reading(struct decode_request *request);

static inline struct decode_request *decode_request_of(const struct decode_task *task) {
    return (struct decode_request *)task->task.request;
}

#endif
