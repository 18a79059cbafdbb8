/* Three batches take turns: one is read, one is on the device and one is written. */
#include "frames.h"

#include "output_file.h"
#include "steps.h"
#include "support.h"
#include "workers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { BATCHES = 3, BATCH_FRAMES = 64 };

/* Small, because a live pipe's output lags by up to three batches. */
#define BATCH_BYTES (32 * MEBIBYTE)

typedef struct batch {
    picture frames[BATCH_FRAMES];
    size_t first;        /* the number of frames[0], from 0 */
    size_t room, count;  /* frames with memory, and frames that were read */
    size_t excess_bytes; /* of a frame that the input ended in */
    int read_error;
    char *write_problem;
    task reading, writing;
} batch;

typedef struct film {
    jp_stream *stream;
    const options *call;
    const destination *to;
    workers *reader, *writer;
    picture whole; /* the input's outcome, and the shape of its frames */
    int descriptor;
    size_t batch_frames, written;
    output_file output; /* open from the first frame on, if all frames share it */
    batch *batches;
} film;

static void read_batch(void *shared, void *argument) {
    const film *reel = shared;
    batch *work = argument;
    size_t frame_bytes = image_bytes(&reel->whole.image);
    for (; work->count < work->room; work->count++) {
        void *frame = image_row(&work->frames[work->count].image, 0);
        ssize_t filled = read_fully(reel->descriptor, frame, frame_bytes);
        if (filled == (ssize_t)frame_bytes) continue;
        work->read_error = filled < 0 ? errno : 0;
        work->excess_bytes = (size_t)MAX(filled, 0);
        return;
    }
}

/* Returns null, or a problem to free. */
static char *write_frame(film *reel, const picture *frame, size_t number) {
    const output_format *format = reel->to->format;
    const char *path = frame->file->output, *problem = NULL;
    char *numbered = NULL;
    if (reel->to->numbered) {
        path = numbered = frame_output(frame->file, number + 1);
        problem = output_file_write(path, format, frame);
    } else if (number > 0 && reel->to->kind == TO_FILE && !(format->holds & HOLDS_FRAMES)) {
        problem = "it cannot hold more than one frame; name a folder or -";
    } else {
        if (number == 0) problem = output_file_open(&reel->output, path);
        if (!problem) problem = output_file_add(&reel->output, format, frame);
    }
    char *message = problem ? new_string("cannot write %s: %s", path, problem) : NULL;
    free(numbered);
    return message;
}

static void write_batch(void *shared, void *argument) {
    batch *work = argument;
    for (size_t i = 0; i < work->count && !work->write_problem; i++)
        work->write_problem = write_frame(shared, &work->frames[i], work->first + i);
}

/* Keeps the first problem. */
static void fail_film(film *reel, char *message) {
    if (reel->whole.status >= 0)
        picture_fail(&reel->whole, message);
    else
        free(message);
}

static void fail_length(film *reel, uint64_t bytes) {
    const jp_image *shape = &reel->whole.image;
    fail_film(reel, new_string("%ju bytes are not a whole number of %ux%u frames of %zu bytes",
                               (uintmax_t)bytes, shape->width, shape->height, image_bytes(shape)));
}

static void start_reading(film *reel, batch *work, size_t first) {
    *work = (batch){.first = first};
    for (; work->room < reel->batch_frames; work->room++) {
        picture *frame = &work->frames[work->room];
        *frame = (picture){.file = reel->whole.file, .image = reel->whole.image};
        frame->image.planes[0].pitch = jp_image_extent(&frame->image, 0).row_bytes;
        if (jp_image_alloc(reel->stream, &frame->image) >= 0) continue;
        fail_film(reel, new_string("%s", jp_last_error()));
        return;
    }
    workers_submit(reel->reader, &work->reading, work);
}

static void run_steps(film *reel, batch *work) {
    picture *frames[BATCH_FRAMES];
    if (work->count == 0) return;
    for (size_t i = 0; i < work->count; i++) frames[i] = &work->frames[i];
    steps_run(reel->stream, frames, work->count, reel->call, reel->to->format);
    for (size_t i = 0; i < work->count; i++)
        if (frames[i]->status < 0) fail_film(reel, new_string("%s", frames[i]->message));
}

static void retire(film *reel, batch *work) {
    workers_wait(reel->reader, &work->reading);
    workers_wait(reel->writer, &work->writing);
    if (work->write_problem) fail_film(reel, work->write_problem);
    for (size_t i = 0; i < work->room; i++) picture_free(&work->frames[i]);
    *work = (batch){0};
}

static void run_batches(film *reel) {
    start_reading(reel, &reel->batches[0], 0);
    for (size_t turn = 0; reel->whole.status >= 0; turn++) {
        batch *work = &reel->batches[turn % BATCHES];
        workers_wait(reel->reader, &work->reading);
        size_t end = work->first + work->count;
        bool is_last = work->count < work->room;
        if (!is_last) start_reading(reel, &reel->batches[(turn + 1) % BATCHES], end);
        run_steps(reel, work);
        retire(reel, &reel->batches[(turn + BATCHES - 1) % BATCHES]);
        if (reel->whole.status < 0) break;
        workers_submit(reel->writer, &work->writing, work);
        reel->written = end;
        if (work->read_error) fail_film(reel, new_string("%s", strerror(work->read_error)));
        if (work->excess_bytes)
            fail_length(reel, end * image_bytes(&reel->whole.image) + work->excess_bytes);
        if (is_last) break;
    }
    for (size_t i = 0; i < BATCHES; i++) retire(reel, &reel->batches[i]);
    if (reel->written == 0) fail_film(reel, new_string("the input holds no frame"));
}

static void convert_film(film *reel) {
    picture *whole = &reel->whole;
    const input *file = whole->file;
    size_t frames = MIN(BATCH_FRAMES, BATCH_BYTES / whole->pixel_bytes);
    size_t cap = reel->call->context.memory_cap;
    if (cap) frames = MIN(frames, cap / (BATCHES * whole->pixel_bytes + whole->coefficient_bytes));
    reel->batch_frames = MAX(1, frames);
    if (file->size % image_bytes(&whole->image)) {
        fail_length(reel, file->size);
        return;
    }
    reel->descriptor =
        is_standard_stream(file->path) ? dup(STDIN_FILENO) : open(file->path, O_RDONLY | O_CLOEXEC);
    if (reel->descriptor < 0) {
        fail_film(reel, new_string("%s", strerror(errno)));
        return;
    }
    run_batches(reel);
    close(reel->descriptor);
    const char *problem = output_file_close(&reel->output, whole->status >= 0);
    if (problem) fail_film(reel, new_string("cannot write %s: %s", file->output, problem));
}

void frames_convert(jp_stream *stream, const options *call, const input_list *inputs,
                    const destination *to, journal *log) {
    film reel = {.stream = stream, .call = call, .to = to};
    reel.batches = must_have(calloc(BATCHES, sizeof *reel.batches));
    reel.reader = workers_start(1, read_batch, &reel);
    reel.writer = workers_start(1, write_batch, &reel);
    jp_info info = {.width = call->raw_size.width,
                    .height = call->raw_size.height,
                    .components = 3,
                    .precision = 8};
    for (size_t i = 0; i < inputs->count; i++) {
        picture *whole = &reel.whole;
        *whole = picture_of(&inputs->items[i], JP_MEMORY_PINNED);
        reel.written = 0;
        if (whole->status >= 0) picture_describe(whole, &info, call, 0);
        steps_measure(whole, call, to->format);
        if (whole->status >= 0) convert_film(&reel);
        journal_record(log, whole, reel.written);
        picture_free(whole);
    }
    workers_stop(reel.reader);
    workers_stop(reel.writer);
    free(reel.batches);
}
