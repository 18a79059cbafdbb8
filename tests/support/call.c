#include "call.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "guarded.h"

static atomic_int owed;

/* The first fault is kept, since later ones tend to follow from it. */
__attribute__((format(printf, 2, 3))) static void note_fault(call *work, const char *format, ...) {
    if (work->fault[0]) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(work->fault, sizeof work->fault, format, arguments);
    va_end(arguments);
}

/* The steps around the call under test must get past an allocator that refuses now and then. */
static bool must_retry(call *work, jp_status status, int *attempts) {
    enum { MAX_ATTEMPTS = 100 };
    if (status == JP_ERROR_MEMORY && work->may_lack_memory && ++*attempts < MAX_ATTEMPTS)
        return true;
    if (status < 0) note_fault(work, "a step beside the call failed: %s", jp_last_error());
    return false;
}

static void copy(call *work, jp_stream *stream, const jp_image *from, const jp_image *to) {
    for (int attempts = 0; must_retry(work, jp_image_copy(stream, from, to), &attempts);) {
    }
}

static jp_image packed_image(call *work, const jp_image *shape, jp_memory memory) {
    jp_image image = {.width = shape->width,
                      .height = shape->height,
                      .memory = memory,
                      .planes = {{.pitch = 3 * shape->width}}};
    for (int attempts = 0; must_retry(work, jp_image_alloc(work->stream, &image), &attempts);) {
    }
    return image;
}

/* ---- Preparing ------------------------------------------------------------------------------- */

call *call_create(const device *dev, call_kind kind) {
    call *work = allocate(sizeof *work);
    work->kind = kind;
    work->stream = dev->stream;
    work->route = dev->route;
    work->status = JP_PENDING;
    work->ended = TALLY_ZERO;
    memset(work->results, UNWRITTEN_BYTE, sizeof work->results);
    return work;
}

void call_add(call *work, const specimen *item) {
    if (work->count == MAX_CALL_IMAGES) abort();
    work->sources[work->count] = (jp_source){.data = item->file.data, .size = item->file.size};
    work->specimens[work->count++] = item;
}

static bool has_canvas(const call *work) {
    return work->kind != CALL_ENCODE && !(work->kind == CALL_DECODE && work->allocates);
}

static const jp_image *expected_output(const call *work, size_t index) {
    const specimen *item = work->specimens[index];
    return work->kind == CALL_DECODE ? &item->pixels : &item->slot;
}

/* An output's place in the canvas. A file without pixels has a slot's. */
static jp_rect place_of(const call *work, size_t index) {
    jp_rect place = {0};
    for (size_t i = 0; i <= index; i++) {
        const jp_image *output = expected_output(work, i);
        place.y += place.height;
        place.width = output->width ? output->width : SLOT_SIDE;
        place.height = output->width ? output->height : SLOT_SIDE;
    }
    return place;
}

static void fill(const jp_image *pixels, uint8_t value) {
    for (size_t y = 0; y < pixels->height; y++)
        memset(pixels_row(pixels, 0, y), value, 3 * pixels->width);
}

static void prepare_canvas(call *work) {
    enum { GUARD_ROWS = 1 };
    jp_image shape = {.height = GUARD_ROWS};
    for (size_t i = 0; i < work->count; i++) {
        jp_rect place = place_of(work, i);
        if (place.width > shape.width) shape.width = place.width;
        shape.height += place.height;
    }
    jp_memory memory = work->kind == CALL_DECODE ? work->memory : JP_MEMORY_DEVICE;
    work->canvas = packed_image(work, &shape, memory);
    work->witness = packed_image(work, &shape, JP_MEMORY_DEVICE);
    jp_image guards = pixels_like(&shape);
    fill(&guards, GUARD_BYTE);
    copy(work, work->stream, &guards, &work->canvas);
    pixels_free(&guards);
    for (size_t i = 0; i < work->count; i++)
        jp_image_region(&work->canvas, place_of(work, i), &work->outputs[i]);
}

void call_prepare(call *work) {
    for (size_t i = 0; i < work->count; i++) {
        work->outputs[i].memory = work->files[i].memory = work->memory;
        if (work->kind < CALL_ENCODE) continue;
        const jp_image *pixels = &work->specimens[i]->pixels;
        work->inputs[i] = packed_image(work, pixels, JP_MEMORY_DEVICE);
        copy(work, work->stream, pixels, &work->inputs[i]);
    }
    if (has_canvas(work)) prepare_canvas(work);
}

call *call_of(const device *dev, call_kind kind, const specimen *items, size_t item_count,
              size_t count) {
    call *work = call_create(dev, kind);
    for (size_t i = 0; i < count; i++) call_add(work, &items[i % item_count]);
    call_prepare(work);
    return work;
}

void call_queue_witness(call *work, jp_stream *stream) {
    work->witnessed = has_canvas(work);
    if (work->witnessed) copy(work, stream, &work->canvas, &work->witness);
}

/* ---- Calling --------------------------------------------------------------------------------- */

static jp_tensor tensor_of(const call *work) {
    const jp_plane *slots = &work->canvas.planes[0];
    return (jp_tensor){slots->data, slots->offset, .width = SLOT_SIDE, .height = SLOT_SIDE};
}

static jp_status run_resize(call *work) {
    const jp_resize_options options = {sizeof options, .filter = JP_FILTER_BILINEAR};
    jp_status status =
        jp_resize(work->stream, work->inputs, work->outputs, NULL, work->count, &options);
    for (size_t i = 0; i < work->count; i++)
        work->results[i] = (jp_result){.status = status, .route = work->route};
    return status;
}

typedef struct arguments {
    jp_decode_options decoding;
    jp_load_options loading;
    jp_encode_options encoding;
    jp_tensor tensor;
} arguments;

static arguments arguments_of(const call *work) {
    return (arguments){{sizeof(jp_decode_options), .route = work->route},
                       {sizeof(jp_load_options), .route = work->route},
                       {sizeof(jp_encode_options), .route = work->route},
                       tensor_of(work)};
}

static jp_status run_blocking(call *work) {
    const arguments given = arguments_of(work);
    switch (work->kind) {
    case CALL_DECODE:
        return jp_decode(work->stream, work->sources, work->outputs, work->results, work->count,
                         &given.decoding);
    case CALL_LOAD:
        return jp_load(work->stream, work->sources, NULL, &given.tensor, work->results, work->count,
                       &given.loading);
    case CALL_ENCODE:
        return jp_encode(work->stream, work->inputs, work->files, NULL, work->results, work->count,
                         &given.encoding);
    default: return run_resize(work);
    }
}

jp_status call_run(call *work) {
    return work->status = run_blocking(work);
}

static void *run_and_tell(void *argument) {
    call *work = argument;
    call_run(work);
    tally_raise(&work->ended);
    return NULL;
}

void call_run_on_thread(call *work) {
    work->has_thread = true;
    if (pthread_create(&work->thread, NULL, run_and_tell, work)) abort();
}

static jp_status submit(call *work, const jp_completion *completion) {
    const arguments given = arguments_of(work);
    switch (work->kind) {
    case CALL_DECODE:
        return jp_submit_decode(work->stream, work->sources, work->outputs, work->results,
                                work->count, &given.decoding, completion, &work->request);
    case CALL_LOAD:
        return jp_submit_load(work->stream, work->sources, NULL, &given.tensor, work->results,
                              work->count, &given.loading, completion, &work->request);
    case CALL_ENCODE:
        return jp_submit_encode(work->stream, work->inputs, work->files, NULL, work->results,
                                work->count, &given.encoding, completion, &work->request);
    default: abort();
    }
}

static void tell_end(void *user, jp_request *request) {
    call *work = user;
    work->status = request == work->request ? jp_request_poll(request) : JP_PENDING;
    owed--;
    tally_raise(&work->ended);
}

jp_status call_submit(call *work, const jp_completion *completion) {
    if (completion) return submit(work, completion);
    jp_status status = submit(work, &(jp_completion){tell_end, work});
    owed += status == JP_OK;
    return status;
}

int notifications_owed(void) {
    return owed;
}

/* ---- Checking -------------------------------------------------------------------------------- */

static void check_results(call *work) {
    jp_status first_error = JP_OK;
    for (size_t i = 0; i < work->count; i++) {
        const jp_result *result = &work->results[i];
        jp_status expected = work->kind < CALL_ENCODE ? work->specimens[i]->status : JP_OK;
        bool excused = (result->status == JP_ERROR_CANCELLED && work->may_be_cancelled) ||
                       (result->status == JP_ERROR_MEMORY && work->may_lack_memory);
        if (result->status != expected && !excused)
            note_fault(work, "image %zu is \"%s\" (%.180s), not \"%s\"", i,
                       jp_status_name(result->status), result->message, jp_status_name(expected));
        if (result->status >= 0 && work->route != JP_ROUTE_AUTO && result->route != work->route)
            note_fault(work, "image %zu took the %s route", i, jp_route_name(result->route));
        if (result->status < 0 && first_error == JP_OK) first_error = result->status;
    }
    if (work->status != first_error)
        note_fault(work, "the call gave \"%s\", not \"%s\"", jp_status_name(work->status),
                   jp_status_name(first_error));
}

static void check_holds(call *work, const jp_image *image, const jp_image *expected,
                        const char *label) {
    jp_image actual = pixels_like(expected);
    copy(work, work->stream, image, &actual);
    size_t row_bytes = jp_image_extent(expected, 0).row_bytes;
    for (size_t y = 0; y < expected->height; y++)
        if (memcmp(pixels_row(&actual, 0, y), pixels_row(expected, 0, y), row_bytes) != 0)
            note_fault(work, "row %zu of %s is wrong", y, label);
    pixels_free(&actual);
}

/* Puts into `region` what an output must hold, or what it does hold where nothing is promised. */
static void expect_output(call *work, size_t index, const jp_image *region) {
    jp_status status = work->results[index].status;
    if (status >= 0) {
        const jp_image *pixels = expected_output(work, index);
        for (size_t y = 0; y < pixels->height; y++)
            memcpy(pixels_row(region, 0, y), pixels_row(pixels, 0, y), 3 * pixels->width);
    } else if (work->kind != CALL_LOAD || status == JP_ERROR_MEMORY) {
        /* Even zeroing a slot takes some workspace. */
        copy(work, work->stream, &work->outputs[index], region);
    } else if (status != JP_ERROR_CANCELLED) {
        fill(region, 0);
    }
}

static void check_canvas(call *work) {
    jp_image expected = pixels_like(&work->canvas), region;
    fill(&expected, GUARD_BYTE);
    if (work->witnessed) check_holds(work, &work->witness, &expected, "what earlier work saw");
    for (size_t i = 0; i < work->count; i++) {
        jp_image_region(&expected, place_of(work, i), &region);
        expect_output(work, i, &region);
    }
    check_holds(work, &work->canvas, &expected, "the outputs");
    pixels_free(&expected);
}

static jp_image file_as_row(void *data, size_t offset, size_t size, jp_memory memory) {
    return (jp_image){.width = (uint32_t)size,
                      .height = 1,
                      .format = JP_FORMAT_GRAY,
                      .memory = memory,
                      .planes = {{.data = data, .offset = offset, .pitch = size}}};
}

static void check_allocated(call *work, size_t index) {
    const specimen *item = work->specimens[index];
    const jp_file *file = &work->files[index];
    if (work->results[index].status < 0) {
        if (file->data || work->outputs[index].planes[0].data)
            note_fault(work, "image %zu failed, and has memory", index);
    } else if (work->kind == CALL_DECODE) {
        check_holds(work, &work->outputs[index], &item->pixels, "an image");
    } else {
        jp_image actual = file_as_row(file->data, file->offset, file->size, file->memory);
        jp_image expected = file_as_row(item->encoded.data, 0, item->encoded.size, JP_MEMORY_HOST);
        check_holds(work, &actual, &expected, "a file");
    }
}

const char *call_fault(call *work) {
    if ((work->request || work->has_thread) && !tally_await(&work->ended, 1, RESCUE_MS))
        return "the call does not end";
    if (work->request && jp_request_wait(work->request, 0) != work->status)
        note_fault(work, "its notification saw \"%s\"", jp_status_name(work->status));
    check_results(work);
    if (work->fault[0]) return work->fault;
    if (has_canvas(work))
        check_canvas(work);
    else
        for (size_t i = 0; i < work->count; i++) check_allocated(work, i);
    if (tally_read(&work->ended) > 1) note_fault(work, "it was notified more than once");
    return work->fault[0] ? work->fault : NULL;
}

size_t call_count_of(const call *work, jp_status status) {
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++) count += work->results[i].status == status;
    return count;
}

void call_free(call *work) {
    if (work->has_thread) pthread_join(work->thread, NULL);
    jp_request_free(work->request);
    for (size_t i = 0; i < work->count; i++) {
        jp_image_free(&work->inputs[i]);
        jp_image_free(&work->outputs[i]);
        jp_file_free(&work->files[i]);
    }
    jp_image_free(&work->canvas);
    jp_image_free(&work->witness);
    free(work);
}

void assert_call_ends_right(call *work) {
    static const char *const names[] = {"decode", "load", "encode", "resize"};
    const char *fault = call_fault(work);
    if (fault) fail_msg("%s of %zu images: %s", names[work->kind], work->count, fault);
    call_free(work);
}

void assert_call_runs_right(call *work) {
    call_run(work);
    assert_call_ends_right(work);
}
