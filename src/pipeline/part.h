/* A part: tasks that go through a recipe together, with a lease and a lane. One thread runs it from
 * its first step to its last. */
#ifndef JP_PIPELINE_PART_H
#define JP_PIPELINE_PART_H

#include "gpu/decode/part.h"
#include "gpu/encode/part.h"
#include "gpu/lossless.h"
#include "operations/weight_cache.h"
#include "pipeline/request.h"

/* A queue, and what its parts keep from one to the next so that a warm call allocates nothing. */
struct lane {
    struct queue queue;
    void *event;
    struct job_lists job_lists;
    struct weight_cache weights;
    struct array members, resize_tasks, stages, passes;
    struct hardware *hardware; /* opened on first use */
};

/* The struct is used again, with its lane, by later parts. */
struct part {
    struct link link; /* among its driver's parts, or the spare ones */
    jp_context *context;
    const struct recipe *recipe;
    enum pace pace;
    struct task_list tasks;
    struct lease *lease;
    jp_stream *stream; /* whose queue is the target; null if the lane is */
    unsigned crowd;    /* the parts of its pace that ran as it began, itself included */
    unsigned step;     /* the next */

    /* A step may leave the host's threads at a loop, which then finishes before the next. Its
     * driver launches an earlier part meanwhile. */
    struct loop loop;
    bool is_looping;

    struct workspace workspace;
    jp_plane pictures;   /* the lease's data on the device */
    uint8_t *files;      /* and on the host */
    struct room used;    /* a step may lower it, to give the rest of the workspace back early */
    size_t canvas_bytes; /* of the pictures, when decoding */
    union {
        struct decoding_part decoding;
        struct encoding_part encoding;
        struct lossless_part lossless;
    };
    struct lane lane;
};

/* Without the scheduler's lock: waits for the lane if the part has begun, and runs steps until one
 * gives the lane or the host's threads work. Returns whether the part is done. Its tasks then have
 * their next recipes. */
bool advance_part(struct part *part);

/* For a step that has described the part's loop, and has another after it. */
void start_loop(struct part *part);

/* For the launches on the lane, up to queue_end_series. */
void begin_launches(struct part *part, struct series *series);

/* Has the recipe deal with each task, for this status and the last error. */
void fail_tasks(struct task_list tasks, const struct recipe *recipe, jp_status status);

/* Lists what lies `offset` bytes into each task. The list lasts until this is called again. */
jp_status list_members(struct part *part, size_t offset, void *members);

void part_free(struct part *part);

#endif
