/* The calling thread does the device work and keeps the journal. Around it,
 *
 *   - readers fill one of two pinned buffers with the next load of files, while the other load
 *     is decoded. A load is bounded by bytes, the only size known before reading;
 *   - a load is decoded in batches bounded by pixels, since a small file can be a huge image;
 *   - writers take decoded pictures one by one, so a slow picture holds up only its own thread.
 *
 * A picture keeps its pixels until it is retired, in order, to make room for a later batch. */
#include "pipeline.h"

#include "device.h"
#include "footprint.h"
#include "frames.h"
#include "lossless.h"
#include "output_file.h"
#include "steps.h"
#include "support.h"
#include "thumbnails.h"
#include "workers.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    LOAD_FILES = 1024,       /* enough small images to fill a GPU */
    WINDOW = 4 * LOAD_FILES, /* pictures between reading and retirement */
    BATCHES_IN_FLIGHT = 3,   /* writers have two to work on while the third is decoded */
    MAX_READERS = 8          /* more add nothing to the rate of copying into pinned memory */
};

/* A batch holds about one camera picture for each thread. */
#define BATCH_BYTES_PER_THREAD (32 * MEBIBYTE)
#define MAX_BATCH_BYTES (1024 * MEBIBYTE)

typedef struct slot {
    picture item;
    task reading, writing;
    bool is_abandoned; /* after standard output has failed */
} slot;

typedef struct load {
    size_t first, end; /* inputs */
    void *buffer;
    size_t capacity;
} load;

typedef struct pipeline {
    const options *call;
    const input_list *inputs;
    const destination *to;
    journal *log;
    device opened;
    workers *readers, *writers;
    size_t load_bytes, batch_bytes;
    size_t budget;     /* for held_bytes and the next batch together */
    size_t retired;    /* inputs before this one are in the journal */
    size_t held_bytes; /* of the pixels that are not yet retired */
    slot *slots;       /* a ring of WINDOW */
} pipeline;

static slot *slot_of(const pipeline *line, size_t index) {
    return &line->slots[index % WINDOW];
}

static void read_picture(void *shared, void *argument) {
    const pipeline *line = shared;
    picture_read(argument, line->call,
                 line->to ? steps_holds(line->call, line->to->format)
                          : HOLDS_GRAY | HOLDS_PRECISION);
    if (line->call->command == COMMAND_LOSSLESS)
        lossless_measure(argument);
    else if (line->call->command == COMMAND_THUMBNAIL)
        thumbnails_measure(argument, line->call);
    else if (line->to)
        steps_measure(argument, line->call, line->to->format);
}

static void write_picture(void *shared, void *argument) {
    const pipeline *line = shared;
    slot *place = argument;
    picture *item = &place->item;
    const char *path = item->file->output;
    place->is_abandoned = standard_output_has_failed();
    if (place->is_abandoned) return;
    if (item->thumbnails) thumbnails_write(item, line->call);
    const char *problem = item->thumbnails ? NULL : output_file_write(path, item);
    if (problem) picture_fail(item, new_string("cannot write %s: %s", path, problem));
}

static void retire_oldest(pipeline *line) {
    slot *oldest = slot_of(line, line->retired++);
    if (line->writers) workers_wait(line->writers, &oldest->writing);
    if (!oldest->is_abandoned) journal_record(line->log, &oldest->item, 1);
    line->held_bytes -= oldest->item.pixel_bytes;
    picture_free(&oldest->item);
}

/* Small outputs would otherwise wait for the end, and the report and the progress bar with them. */
static void retire_written(pipeline *line, size_t end) {
    while (line->writers && line->retired < end &&
           workers_finished(line->writers, &slot_of(line, line->retired)->writing))
        retire_oldest(line);
}

/* Sets where a load that starts at next->first ends, and returns its size. */
static size_t measure_load(const pipeline *line, load *next) {
    size_t bytes = 0, limit = MIN(line->inputs->count, next->first + LOAD_FILES);
    for (next->end = next->first; next->end < limit; next->end++) {
        const input *file = &line->inputs->items[next->end];
        size_t size = file->error ? 0 : file->size;
        if (next->end > next->first && bytes + size > line->load_bytes) break;
        bytes += size;
    }
    return bytes;
}

/* Pinning is slow, so the first buffer is large enough for every load but an oversized file. */
static bool reserve_buffer(const pipeline *line, load *next, size_t bytes) {
    if (next->buffer && bytes <= next->capacity) return true;
    jp_context *context = line->opened.context;
    if (next->buffer) jp_pinned_free(context, next->buffer);
    next->capacity = MAX(MAX(bytes, 1), MIN(line->load_bytes, line->inputs->bytes));
    if (jp_pinned_alloc(context, next->capacity, &next->buffer) >= 0) return true;
    next->buffer = NULL;
    return false;
}

static void start_reading(pipeline *line, load *next, size_t first) {
    next->first = first;
    size_t bytes = measure_load(line, next);
    if (next->end == first) return;
    while (next->end - line->retired > WINDOW) retire_oldest(line);
    bool has_room = reserve_buffer(line, next, bytes);

    jp_memory memory = line->to ? steps_memory(line->call, line->to->format) : JP_MEMORY_DEVICE;
    for (size_t i = first, offset = 0; i < next->end; i++) {
        slot *place = slot_of(line, i);
        picture *item = &place->item;
        *place = (slot){.item = picture_of(&line->inputs->items[i], memory)};
        if (item->status >= 0 && !has_room) picture_fail(item, new_string("%s", jp_last_error()));
        if (item->status < 0) continue;
        item->compressed = (uint8_t *)next->buffer + offset;
        offset += item->file->size;
        workers_submit(line->readers, &place->reading, item);
    }
}

/* Whether it fits in --memory beside the two loads and `held_bytes`. */
static bool fits_in_memory(const pipeline *line, footprint batch, size_t held_bytes) {
    return footprint_fits(batch, 2 * line->load_bytes + held_bytes, line->call);
}

static bool can_start(const pipeline *line, footprint batch) {
    return line->held_bytes + batch.pixel_bytes <= line->budget &&
           fits_in_memory(line, batch, line->held_bytes);
}

static void work_on(const pipeline *line, picture *const *items, size_t count) {
    if (line->call->command == COMMAND_LOSSLESS) {
        lossless_run(line->opened.stream, items, count, line->call);
        return;
    }
    if (line->to && line->call->command == COMMAND_THUMBNAIL) {
        thumbnails_run(line->opened.stream, items, count, line->call, line->to->format->codec);
        return;
    }
    pictures_decode(line->opened.stream, items, count, line->call);
    if (line->to)
        steps_run(line->opened.stream, items, count, line->call, line->to->format);
    else
        pictures_wait(line->opened.stream, items, count);
}

/* Takes one batch of the inputs from `first` to `end`, and returns where the next one starts. */
static size_t run_batch(pipeline *line, size_t first, size_t end) {
    picture *items[LOAD_FILES];
    size_t count = 0;
    footprint batch = {0};
    for (; first + count < end; count++) {
        slot *place = slot_of(line, first + count);
        workers_wait(line->readers, &place->reading);
        footprint grown = footprint_with(batch, &place->item);
        bool fits = grown.pixel_bytes <= line->batch_bytes && fits_in_memory(line, grown, 0);
        if (count > 0 && !fits) break;
        items[count] = &place->item;
        batch = grown;
    }
    while (line->retired < first && !can_start(line, batch)) retire_oldest(line);

    work_on(line, items, count);
    for (size_t i = 0; i < count; i++) {
        picture *item = items[i];
        item->pixel_bytes = item->image.owner ? image_bytes(&item->image) : item->encoded.size;
        for (size_t k = 0; k < item->thumbnail_count; k++)
            item->pixel_bytes += item->thumbnails[k].size;
        line->held_bytes += item->pixel_bytes;
        if (line->writers && item->status >= 0)
            workers_submit(line->writers, &slot_of(line, first + i)->writing,
                           slot_of(line, first + i));
    }
    retire_written(line, first);
    return first + count;
}

static void run_loads(pipeline *line) {
    load loads[2] = {0};
    start_reading(line, &loads[0], 0);
    size_t next = 0;
    for (size_t index = 0; next == loads[index].first && next < loads[index].end; index ^= 1) {
        const load *current = &loads[index];
        start_reading(line, &loads[index ^ 1], current->end);
        while (next < current->end && !standard_output_has_failed())
            next = run_batch(line, next, current->end);
    }
    while (line->retired < next) retire_oldest(line);
    /* Those that were being read when the job was given up. */
    for (; next < MAX(loads[0].end, loads[1].end); next++) {
        workers_wait(line->readers, &slot_of(line, next)->reading);
        picture_free(&slot_of(line, next)->item);
    }
    for (size_t i = 0; i < COUNT_OF(loads); i++)
        if (loads[i].buffer) jp_pinned_free(line->opened.context, loads[i].buffer);
}

/* The batches in flight and the two loads, of a quarter of a batch each, fit in --memory. */
static void choose_sizes(pipeline *line) {
    const jp_context_options *limits = &line->call->context;
    size_t bytes = MIN(limits->threads * BATCH_BYTES_PER_THREAD, MAX_BATCH_BYTES);
    if (limits->memory_cap) bytes = MIN(bytes, limits->memory_cap / (BATCHES_IN_FLIGHT + 1));
    line->load_bytes = bytes / 4;
    line->budget = line->to ? BATCHES_IN_FLIGHT * bytes : 0;
    /* A batch may take what writers do not hold. They hold less as files than as raw pixels, and
     * `check` has none. */
    size_t shares = !line->to ? BATCHES_IN_FLIGHT : is_raw(line->to->format) ? 1 : 2;
    line->batch_bytes = shares * bytes;
}

static void run_stages(pipeline *line) {
    unsigned threads = (unsigned)MIN(line->call->context.threads, line->inputs->count);
    line->slots = must_have(calloc(WINDOW, sizeof *line->slots));
    line->readers = workers_start(MIN(threads, MAX_READERS), read_picture, line);
    /* A single writer keeps pictures that share a stream whole and in order. */
    if (line->to)
        line->writers =
            workers_start(line->to->kind == TO_FOLDER ? threads : 1, write_picture, line);
    choose_sizes(line);
    run_loads(line);
    workers_stop(line->writers);
    workers_stop(line->readers);
    free(line->slots);
}

int pipeline_run(const options *call, const input_list *inputs, const destination *to,
                 journal *log) {
    pipeline line = {.call = call, .inputs = inputs, .to = to, .log = log};
    int status = device_open(call, inputs->bytes, &line.opened);
    if (status == 0) {
        log->device = jp_context_device(line.opened.context)->id;
        if (inputs->wanted != WANT_PICTURES)
            frames_convert(line.opened.stream, call, inputs, to, log);
        else
            run_stages(&line);
        journal_summarize(log);
        device_close(&line.opened);
    }
    bool reported = journal_close(log);
    if (status) return status;
    return reported && log->errors == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
