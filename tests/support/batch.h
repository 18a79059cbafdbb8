/* Builds a call of jp_decode, and checks its images against libjpeg-turbo. */
#ifndef TESTS_BATCH_H
#define TESTS_BATCH_H

#include "guarded.h"
#include "random.h"
#include "recipe.h"
#include "suite.h"

typedef struct job {
    bytes file;
    jp_image layout; /* format, sample type and kind of memory; default: RGB on the device */
    jp_rect crop;
    uint32_t scale;
    unsigned orientation; /* what the file's EXIF says */
    bool unguarded; /* `layout` is the output: the library allocates it unless it has memory */
    guarded output;
} job;

typedef struct batch {
    device *device;
    jp_decode_options options;
    size_t count;
    job *jobs;
    jp_source *sources; /* these three exist once the batch is prepared */
    jp_image *images;
    jp_result *results;
} batch;

/* Asks for the device's own route by name, so that no fallback can hide a broken kernel. */
batch batch_on(device *dev);
batch batch_on_route(device *dev, jp_route route);

/* Takes over the file. The pointer lasts until the next file is added. */
job *batch_add(batch *work, bytes file);

/* Adds a file with a random layout, orientation and crop. */
job *batch_add_varied(batch *work, recipe plan);
void job_orient(job *item, unsigned orientation, bool big_endian);

/* Makes the call's arrays and the outputs, for a test that alters them before decoding. */
void batch_prepare(batch *work);

/* Prepares the batch unless that is done, and decodes it. Asserts nothing once it is prepared, so
 * any thread may then call it. */
jp_status batch_decode(batch *work);

void batch_free(batch *work);

/* The status, and that a message explains any other than JP_OK. */
void assert_job_status(const batch *work, size_t index, jp_status status);
void assert_job_mentions(const batch *work, size_t index, const char *words);
void assert_job_route(const batch *work, size_t index, jp_route route);

/* The image has libjpeg-turbo's pixels, and its guard bytes are whole. */
void assert_job_pixels(const batch *work, size_t index);

/* JP_OK on the hardware route, whose pixels are only close to libjpeg-turbo's. */
void assert_job_close(const batch *work, size_t index);

/* Skips the running test unless the device has JPEG engines, and nvJPEG is there to drive them. */
void need_hardware_route(device *dev);

/* Pixels exactly if libjpeg-turbo gives some, and not JP_OK if it has a complaint. */
void assert_libjpegs_verdict(const batch *work, size_t index);

/* JP_OK, the route and the pixels. */
void assert_job_exact(const batch *work, size_t index, jp_route route);
void assert_all_exact(const batch *work);

/* Decodes, asserts that every image is exact on the device's own route, and frees the batch. */
void assert_decodes_exactly(batch *work);

#endif
