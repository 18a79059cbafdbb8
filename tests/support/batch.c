#include "batch.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "expected.h"
#include "reference.h"

batch batch_on_route(device *dev, jp_route route) {
    return (batch){.device = dev,
                   .options = {.struct_size = sizeof(jp_decode_options), .route = route}};
}

batch batch_on(device *dev) {
    return batch_on_route(dev, dev->route);
}

job *batch_add(batch *work, bytes file) {
    enum { GROWTH = 64 };
    if (work->count % GROWTH == 0) {
        job *jobs = realloc(work->jobs, (work->count + GROWTH) * sizeof *jobs);
        if (!jobs) abort();
        work->jobs = jobs;
    }
    work->jobs[work->count] = (job){.file = file, .scale = 1, .orientation = 1};
    return &work->jobs[work->count++];
}

void job_orient(job *item, unsigned orientation, bool big_endian) {
    insert_exif_orientation(&item->file, orientation, big_endian);
    item->orientation = orientation;
}

job *batch_add_varied(batch *work, recipe plan) {
    job *item = batch_add(work, make_jpeg(plan));
    item->layout = random_layout();
    item->unguarded = random_one_in(4);
    if (random_one_in(2)) {
        unsigned orientation = random_between(1, 8);
        job_orient(item, orientation, random_one_in(2));
    }
    if (random_one_in(2))
        item->crop = item->orientation >= 5 ? random_rect(plan.height, plan.width)
                                            : random_rect(plan.width, plan.height);
    return item;
}

void batch_prepare(batch *work) {
    work->sources = allocate(work->count * sizeof *work->sources);
    work->images = allocate(work->count * sizeof *work->images);
    work->results = allocate(work->count * sizeof *work->results);
    for (size_t i = 0; i < work->count; i++) {
        job *item = &work->jobs[i];
        work->sources[i] = (jp_source){.data = item->file.data,
                                       .size = item->file.size,
                                       .crop = item->crop,
                                       .scale = item->scale};
        work->images[i] = item->layout;
        jp_image shape = item->layout;
        if (item->unguarded) continue;
        if (jp_decode_shape(&work->sources[i], &work->options, &shape) < 0) continue;
        item->output = guarded_create(work->device->stream, &shape);
        work->images[i] = item->output.image;
    }
}

jp_status batch_decode(batch *work) {
    if (!work->results) batch_prepare(work);
    return jp_decode(work->device->stream, work->sources, work->images, work->results, work->count,
                     &work->options);
}

void batch_free(batch *work) {
    assert_ok(jp_stream_wait(work->device->stream));
    for (size_t i = 0; i < work->count; i++) {
        jp_image_free(&work->images[i]);
        guarded_free(&work->jobs[i].output);
        free(work->jobs[i].file.data);
    }
    free(work->jobs);
    free(work->sources);
    free(work->images);
    free(work->results);
}

/* Enough to find the input again. Valid until the next call. */
static const char *describe(const batch *work, size_t index) {
    static char text[600];
    const job *item = &work->jobs[index];
    const jp_result *result = &work->results[index];
    jp_info info = {0};
    jp_probe(item->file.data, item->file.size, &info);
    snprintf(text, sizeof text,
             "image %zu (%zu bytes, process %d, %u bits, %ux%u / %u,"
             " colour %d, sampling %ux%u %ux%u %ux%u %ux%u, restart %u,"
             " orientation %u, crop %ux%u+%u+%u, format %d, memory %d; %s on route %s: \"%s\")",
             index, item->file.size, info.process, info.precision, info.width, info.height,
             item->scale, info.color_space, info.sampling_x[0], info.sampling_y[0],
             info.sampling_x[1], info.sampling_y[1], info.sampling_x[2], info.sampling_y[2],
             info.sampling_x[3], info.sampling_y[3], info.restart_interval, item->orientation,
             item->crop.width, item->crop.height, item->crop.x, item->crop.y, item->layout.format,
             item->layout.memory, jp_status_name(result->status), jp_route_name(result->route),
             result->message);
    return text;
}

void assert_job_status(const batch *work, size_t index, jp_status status) {
    const jp_result *result = &work->results[index];
    if (result->status != status)
        fail_msg("%s: expected \"%s\"", describe(work, index), jp_status_name(status));
    if (status != JP_OK && !result->message[0])
        fail_msg("%s: expected a message", describe(work, index));
}

void assert_job_mentions(const batch *work, size_t index, const char *words) {
    if (!strstr(work->results[index].message, words))
        fail_msg("%s: expected a mention of \"%s\"", describe(work, index), words);
}

void assert_job_route(const batch *work, size_t index, jp_route route) {
    if (work->results[index].route != route)
        fail_msg("%s: expected route %s", describe(work, index), jp_route_name(route));
}

typedef void comparison(const jp_image *actual, const jp_image *expected, const char *label);

static void compare_job(const batch *work, size_t index, comparison *compare) {
    const job *item = &work->jobs[index];
    const jp_image *image = &work->images[index];
    const char *label = describe(work, index);
    if (work->results[index].status < 0) fail_msg("%s: expected pixels", label);
    assert_int_equal(image->format, item->layout.format);
    assert_int_equal(image->memory, item->layout.memory);

    jp_stream *stream = work->device->stream;
    jp_image actual = item->output.arena.width ? guarded_read(stream, &item->output, label)
                                               : pixels_download(stream, image);
    unsigned orientation = work->options.ignore_orientation ? 1 : item->orientation;
    jp_image expected =
        expected_scaled_pixels(item->file, image, item->crop, orientation, item->scale,
                               work->options.route == JP_ROUTE_HARDWARE);
    compare(&actual, &expected, label);
    pixels_free(&actual);
    pixels_free(&expected);
}

void assert_job_pixels(const batch *work, size_t index) {
    compare_job(work, index, assert_same_pixels);
}

/* Two inverse transforms that are each within 1 of the true one (T.83) differ by 2 at most, and
 * blue adds 1.772 times Cb's difference to Y's. */
static void assert_close_pixels(const jp_image *actual, const jp_image *expected,
                                const char *label) {
    enum { TOLERANCE = 6 };
    for (unsigned plane = 0; plane < plane_count(expected); plane++) {
        jp_extent extent = jp_image_extent(expected, plane);
        for (size_t i = 0; i < extent.row_bytes * extent.rows; i++) {
            size_t x = i % extent.row_bytes, y = i / extent.row_bytes;
            int got = pixels_row(actual, plane, y)[x], wanted = pixels_row(expected, plane, y)[x];
            if (abs(got - wanted) > TOLERANCE)
                fail_msg("%s: plane %u, row %zu, byte %zu is %d, far from %d", label, plane, y, x,
                         got, wanted);
        }
    }
}

void assert_job_close(const batch *work, size_t index) {
    assert_job_status(work, index, JP_OK);
    assert_job_route(work, index, JP_ROUTE_HARDWARE);
    compare_job(work, index, assert_close_pixels);
}

void need_hardware_route(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_HARDWARE);
    batch_add(&work, make_photo(256, 256));
    batch_decode(&work);
    jp_result result = work.results[0];
    batch_free(&work);
    if (strstr(result.message, "not installed") || strstr(result.message, "no JPEG engine"))
        skip_because(result.message);
}

/* jetpeg always passes a few zeros after a scan. libjpeg-turbo does if it has read that far. */
static bool complains_of_padding(const reference *oracle) {
    return fnmatch("*: [1-8] extraneous bytes before marker*", oracle->complaint, 0) == 0 &&
           fnmatch("*0xd[0-7]", oracle->complaint, 0) != 0;
}

void assert_libjpegs_verdict(const batch *work, size_t index) {
    const job *item = &work->jobs[index];
    reference oracle = reference_decode_scaled(item->file, CHANNELS_RGB, item->scale);
    free(oracle.pixels);
    const jp_result *result = &work->results[index];
    /* It reads a file of several scans to its end before it gives a pixel. */
    if (oracle.verdict == VERDICT_REFUSED && result->status == JP_WARNING &&
        strstr(result->message, "other data than an end marker"))
        return;
    if (oracle.verdict == VERDICT_REFUSED && result->status >= 0)
        fail_msg("%s: libjpeg-turbo refuses it: %s", describe(work, index), oracle.complaint);
    bool excused = complains_of_padding(&oracle);
    if (oracle.verdict != VERDICT_CLEAN && !excused &&
        (result->status == JP_OK || !result->message[0]))
        fail_msg("%s: libjpeg-turbo finds it damaged: %s", describe(work, index), oracle.complaint);
    if (oracle.verdict < VERDICT_LATE_ERROR || result->status >= 0) assert_job_pixels(work, index);
}

void assert_job_exact(const batch *work, size_t index, jp_route route) {
    assert_job_status(work, index, JP_OK);
    assert_job_route(work, index, route);
    assert_job_pixels(work, index);
}

void assert_all_exact(const batch *work) {
    assert_true(work->count > 0);
    for (size_t i = 0; i < work->count; i++) assert_job_exact(work, i, work->device->route);
}

void assert_decodes_exactly(batch *work) {
    jp_status status = batch_decode(work);
    assert_all_exact(work);
    assert_ok(status);
    batch_free(work);
}
