/* Three batches go round: one is read, one is on the device and one is written. A batch ends when
 * it is full or the input pauses, so a live stream's frames go through one by one. */
#include "frames.h"

#include "frame_reader.h"
#include "output_file.h"
#include "steps.h"
#include "support.h"
#include "workers.h"

#include <stdlib.h>
#include <sys/param.h>

enum { BATCHES = 3, BATCH_FRAMES = 64 };

#define BATCH_BYTES (32 * MEBIBYTE)

typedef struct batch {
    picture frames[BATCH_FRAMES];
    size_t count;
    bool is_last;
    task reading, writing;
} batch;

/* One input while its frames are converted. */
typedef struct film {
    jp_stream *stream;
    const options *call;
    const destination *to;
    journal *log;
    workers *reader, *writer;
    batch *batches;

    picture whole; /* the input's outcome */
    frame_reader source;
    size_t seen, lost, damaged;

    /* The writer's, until it has finished. */
    output_file output; /* open from the first frame on, if all frames share it */
    size_t written;
    char *write_problem;
} film;

static void read_batch(void *shared, void *argument) {
    film *reel = shared;
    batch *work = argument;
    size_t cap = reel->call->context.memory_cap, bytes = 0;
    size_t room = cap ? MIN(BATCH_BYTES, cap / BATCHES) : BATCH_BYTES;
    while (work->count < BATCH_FRAMES &&
           frame_reader_next(&reel->source, work->count == 0, &work->frames[work->count])) {
        const picture *frame = &work->frames[work->count++];
        size_t each = frame->size + frame->pixel_bytes + (cap ? frame->scratch_bytes : 0);
        bytes += each;
        if (bytes + each > room) break; /* the next is taken to be like this one */
    }
    work->is_last = reel->source.has_ended;
}

static const char *write_numbered(const film *reel, const char *path, const picture *frame) {
    if (reel->call->skip_existing && is_regular_file(path)) return NULL;
    return output_file_write(path, frame);
}

static const char *write_in_line(film *reel, const char *path, const picture *frame) {
    if (reel->written && reel->to->kind == TO_FILE && !reel->to->format->holds_frames)
        return "it cannot hold more than one frame; name a folder or -";
    const char *problem = reel->written ? NULL : output_file_open(&reel->output, path);
    return problem ? problem : output_file_add(&reel->output, frame);
}

static void write_frame(film *reel, const picture *frame) {
    char *numbered = reel->to->numbered ? frame_output(frame->file, frame->number) : NULL;
    const char *path = numbered ? numbered : frame->file->output;
    const char *problem =
        numbered ? write_numbered(reel, path, frame) : write_in_line(reel, path, frame);
    if (problem) {
        reel->write_problem = new_string("cannot write %s: %s", path, problem);
        reel->source.is_stopped = true;
    }
    reel->written += !problem;
    free(numbered);
}

static void write_batch(void *shared, void *argument) {
    film *reel = shared;
    batch *work = argument;
    for (size_t i = 0; i < work->count && !reel->write_problem; i++)
        if (work->frames[i].status >= 0) write_frame(reel, &work->frames[i]);
}

/* A raw frame cannot be bad by itself, so what fails one would fail them all. */
static void note_outcome(film *reel, const picture *frame) {
    reel->seen++;
    if (frame->status >= 0) reel->whole.pixels = frame->pixels, reel->whole.route = frame->route;
    if (frame->status == JP_OK) return;
    if (reel->call->frames) {
        journal_record_frame(reel->log, frame);
        *(frame->status < 0 ? &reel->lost : &reel->damaged) += 1;
    } else if (frame->status < 0 && reel->whole.status >= 0) {
        picture_fail(&reel->whole, new_string("%s", frame->message));
        reel->source.is_stopped = true;
    }
}

static void run_steps(film *reel, batch *work) {
    picture *frames[BATCH_FRAMES];
    if (work->count == 0) return;
    for (size_t i = 0; i < work->count; i++) frames[i] = &work->frames[i];
    if (reel->call->frames) pictures_decode(reel->stream, frames, work->count, reel->call);
    steps_run(reel->stream, frames, work->count, reel->call, reel->to->format);
    for (size_t i = 0; i < work->count; i++) note_outcome(reel, frames[i]);
}

static void retire(film *reel, batch *work) {
    workers_wait(reel->reader, &work->reading);
    workers_wait(reel->writer, &work->writing);
    for (size_t i = 0; i < work->count; i++) picture_free(&work->frames[i]);
    work->count = 0;
}

static void run_batches(film *reel) {
    workers_submit(reel->reader, &reel->batches[0].reading, &reel->batches[0]);
    for (size_t index = 0; !reel->source.is_stopped; index++) {
        batch *work = &reel->batches[index % BATCHES],
              *next = &reel->batches[(index + 1) % BATCHES];
        workers_wait(reel->reader, &work->reading);
        retire(reel, next);
        if (!work->is_last) workers_submit(reel->reader, &next->reading, next);
        run_steps(reel, work);
        workers_submit(reel->writer, &work->writing, work);
        if (work->is_last) break;
    }
    for (size_t i = 0; i < BATCHES; i++) retire(reel, &reel->batches[i]);
}

/* Keeps the first problem. Takes `message`, which may be null. */
static void fail_film(film *reel, char *message) {
    if (message && reel->whole.status >= 0)
        picture_fail(&reel->whole, message);
    else
        free(message);
}

static void conclude(film *reel) {
    picture *whole = &reel->whole;
    fail_film(reel, reel->write_problem);
    fail_film(reel, reel->source.problem);
    if (reel->seen == 0) fail_film(reel, new_string("the input holds no frame"));
    const char *problem = output_file_close(&reel->output, whole->status >= 0);
    if (problem) fail_film(reel, new_string("cannot write %s: %s", whole->file->output, problem));
    if (whole->status < 0) return;
    if (reel->lost) {
        picture_fail(whole,
                     new_string("%zu of %zu frames gave no picture", reel->lost, reel->seen));
        whole->keeps_output = reel->written > 0;
    } else if (reel->damaged) {
        picture_warn(whole,
                     new_string("%zu of %zu frames had a warning", reel->damaged, reel->seen));
    }
}

static void convert_film(film *reel) {
    picture model = reel->whole;
    if (!reel->call->frames) {
        picture_describe_raw(&model, reel->call);
        steps_measure(&model, reel->call, reel->to->format);
    }
    if (model.status < 0) {
        picture_fail(&reel->whole, model.message);
        return;
    }
    reel->source = (frame_reader){
        .stream = reel->stream, .call = reel->call, .format = reel->to->format, .model = &model};
    frame_reader_open(&reel->source);
    run_batches(reel);
    frame_reader_close(&reel->source);
    conclude(reel);
}

void frames_convert(jp_stream *stream, const options *call, const input_list *inputs,
                    const destination *to, journal *log) {
    film reel;
    film fresh = {.stream = stream, .call = call, .to = to, .log = log};
    fresh.batches = must_have(calloc(BATCHES, sizeof *fresh.batches));
    fresh.reader = workers_start(1, read_batch, &reel);
    fresh.writer = workers_start(1, write_batch, &reel);
    for (size_t i = 0; i < inputs->count && !standard_output_has_failed(); i++) {
        reel = fresh;
        reel.whole = picture_of(&inputs->items[i], JP_MEMORY_PINNED);
        if (reel.whole.status >= 0) convert_film(&reel);
        journal_record(log, &reel.whole, reel.written);
        picture_free(&reel.whole);
    }
    workers_stop(fresh.reader);
    workers_stop(fresh.writer);
    free(fresh.batches);
}
