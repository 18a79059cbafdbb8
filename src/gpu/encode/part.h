/* A part of a batch to encode: orders that share a stretch of workspace and a set of launches. */
#ifndef JP_GPU_ENCODE_PART_H
#define JP_GPU_ENCODE_PART_H

#include "gpu/encode/encode.h"
#include "kernels/encode/jobs.h"

enum part_stage { PART_PLANNED, PART_SUBMITTED, PART_FETCHED, PART_DELIVERING, PART_DONE };

/* Amounts that each order adds to a part, or where in the part's areas an order's share starts. */
struct shares {
    size_t patches, tiles;
    size_t tables;  /* bytes, downloaded with the scans' sizes */
    size_t output;  /* bytes: scans, or on the hybrid route coefficients */
    size_t headers; /* bytes, for files in device memory */
    size_t scratch; /* bytes that only the device has */
};

/* The workspace holds what is uploaded, what is downloaded, the headers and the scratch. The
 * staging holds all but the last, at the same offsets. */
struct encoding_part {
    struct orders orders;
    struct shares total;
    struct encode_part layout;
    size_t codes_at, tables_at, headers_at, scratch_at;
    struct room room;

    enum part_stage stage;
    struct queue *queue;
    size_t device_at; /* in the stream's workspace */
    uint8_t *staging;
    struct loop delivery;
    size_t pieces; /* that each file is copied in, side by side */
};

/* What a part of this order alone takes. */
struct room room_for_order(const struct orders *orders, struct order *order);

/* Takes as many of the orders as suit one part, and at least one. */
void plan_part(struct encoding_part *part, const struct orders *orders);

/* Queues the uploads, the kernels, and the download of the scans' sizes. */
jp_status submit_encoding(struct encoding_part *part);

/* Waits for the sizes, gives the files memory and queues the download of the scans. An order that
 * overflowed is left undone, with the `scan_room` that it needs. */
jp_status fetch_encoding(struct encoding_part *part);

/* Waits for the download, and sets the host's threads to work on it. */
jp_status start_delivery(struct encoding_part *part);
jp_status finish_delivery(struct encoding_part *part);

static inline struct address part_address(const struct encoding_part *part, size_t offset) {
    const struct engine *engine = part->orders.engine;
    return engine->device->backend->address(engine->workspace.device.data,
                                            part->device_at + offset);
}

static inline struct encode_job *staged_jobs(const struct encoding_part *part) {
    return (struct encode_job *)(part->staging + part->layout.jobs_at);
}

/* Fills in the job's sizes and offsets, and moves `next` past the order's shares. Offsets count
 * from the areas of `part`. Returns where an image from the host goes. */
size_t place_job(struct encode_job *job, const struct encoding_part *part,
                 const struct order *order, struct shares *next);

#endif
