/* The encoders that are compared, and the task that times any of them: from RGB in the device's
 * memory to files in ordinary memory, at quality 90 and 4:2:0. */
#ifndef BENCH_ENCODING_ENCODER_H
#define BENCH_ENCODING_ENCODER_H

#include <jetpeg.h>

#include "set.h"
#include "timing.h"

enum { QUALITY = 90 };

typedef enum { STANDARD_TABLES, OPTIMIZED_TABLES, PROGRESSIVE, CODING_COUNT } coding;

typedef struct encoder encoder;

typedef struct {
    const encoder *encoder;
    const photo_set *set;
    const jp_file *expected; /* libjpeg-turbo's file for each photo */
    coding coding;
    jp_context *context; /* in whose memory the pixels lie */
    void *shared;        /* what the encoder's threads share */
} encoding_job;

/* One thread's images and files. Each slot has its own copy of a photo. */
typedef struct {
    const encoding_job *job;
    config setup;
    size_t first_photo;
    jp_stream *stream;
    jp_image *images;
    jp_file *files;
    void *state; /* the encoder's */
} encoding_worker;

/* All calls but `encode` may be null. */
struct encoder {
    const char *name;
    bool batches, exact;
    bool (*open)(encoding_job *job, verdict *result);
    void (*close)(encoding_job *job);
    bool (*start)(encoding_worker *self, verdict *result);
    void (*stop)(encoding_worker *self);
    bool (*encode)(encoding_worker *self, size_t first_slot, verdict *result);
};

extern const encoder jetpeg_encoder, turbo_encoder, nvjpeg_encoder;
extern const task encoding_task;

/* Room for a file of this photo, whose `data` is for `free`. */
jp_file room_for(const photo *picture);

/* `rgb` has no padding. */
void turbo_encode(const uint8_t *rgb, uint32_t width, uint32_t height, coding kind, jp_file *file);

static inline bool jetpeg_ok(jp_status status, verdict *result) {
    return status == JP_OK || reject(result, OUTCOME_FAILED, "%s", jp_last_error());
}

#endif
