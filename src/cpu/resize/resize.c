#include "cpu/resize/resize.h"

#include <string.h>

#include "cpu/resize/passes.h"
#include "image/format.h"
#include "kernels/resize/weighted_sum.h"
#include "operations/normalize.h"

/* Source rows of a slice. Slices repeat the rows where their taps overlap, so short ones are only
 * for keeping threads busy. */
enum { TALL_SLICE = 8 * STRIP, SHORT_SLICE = 2 * STRIP, FEWEST_OUTPUT_ROWS = 16 };

struct resizer {
    struct resize_batch round;
    const struct strip_loops *loops;
    uint32_t slice_rows;
    size_t pieces_each; /* a task's slices are dealt out to this many pieces of the loop */
    atomic_bool out_of_memory;
};

/* Some rows of a task's output, and the memory that they take on the way. */
struct slice {
    const struct resize_task *task;
    struct pass across, down;
    uint8_t *premultiplied, *middle, *unplaced;
};

static struct pass pass_of(const struct resizer *resizer, const jp_image *from, uint32_t table) {
    const struct weight_cache *cache = resizer->round.cache;
    bool whole_bytes = from->sample == JP_SAMPLE_U8 && bit_depth(from) == 8;
    return (struct pass){cached_weights(cache, table),
                         table_stride(&cached_table(cache, table)->table),
                         channel_count(from),
                         sample_bytes(from),
                         peak_level(from),
                         whole_bytes ? resizer->loops : NULL};
}

static struct rows rows_of(const jp_image *image, struct span span) {
    return (struct rows){plane_row(image, 0, span.first), image->planes[0].pitch, image->width,
                         span.count, span.first};
}

/* Moves `rows` to new memory, which `*owner` keeps. */
static bool allocate_rows(const struct pass *pass, struct rows *rows, uint8_t **owner) {
    rows->pitch = round_up((size_t)rows->width * pass->channels * pass->sample_bytes, STRIP);
    rows->data = *owner = allocate_aligned(STRIP, rows->pitch * rows->count);
    return rows->data;
}

/* A flip makes the last output the one with the earliest taps. */
static struct span source_rows(const struct pass *down, struct span outputs) {
    const int32_t *a = entry_of(down, outputs.first);
    const int32_t *b = entry_of(down, outputs.first + outputs.count - 1);
    uint32_t first = lesser(a[ENTRY_FIRST], b[ENTRY_FIRST]);
    uint32_t end = greater(a[ENTRY_FIRST] + a[ENTRY_COUNT], b[ENTRY_FIRST] + b[ENTRY_COUNT]);
    return (struct span){first, end - first};
}

static void premultiply_row(const jp_image *from, size_t y, uint8_t *out) {
    bool planar = plane_count(from) > 1;
    size_t step = planar ? 1 : 4, width = from->width;
    const uint8_t *in[4];
    for (unsigned c = 0; c < 4; c++)
        in[c] = planar ? plane_row(from, c, y) : plane_row(from, 0, y) + c;
    for (size_t x = 0; x < width; x++) {
        u32 pixel = in[0][x * step] | in[1][x * step] << 8 | in[2][x * step] << 16 |
                    (u32)in[3][x * step] << 24;
        pixel = premultiplied(pixel);
        memcpy(out + 4 * x, &pixel, 4);
    }
}

static void unpremultiply_row(uint8_t *row, size_t width) {
    for (uint8_t *at = row; at < row + 4 * width; at += 4) {
        u32 pixel;
        memcpy(&pixel, at, 4);
        pixel = unpremultiplied(pixel);
        memcpy(at, &pixel, 4);
    }
}

/* Takes interleaved bytes to the output's own layout and sample type. */
static void place_row(const jp_image *to, size_t y, const uint8_t *row, const uint32_t *values) {
    struct plane_shape shape = plane_shape(to, 0);
    size_t channels = channel_count(to), bytes = sample_bytes(to);
    for (size_t c = 0; c < channels; c++) {
        uint8_t *out = plane_row(to, c / shape.channels, y) + c % shape.channels * bytes;
        for (size_t x = 0; x < shape.width; x++) {
            u32 level = row[x * channels + c];
            store_sample(out + x * shape.pixel_bytes, bytes,
                         bytes == 1 ? level : values[c * LEVEL_COUNT + level]);
        }
    }
}

static bool filter_slice(struct slice *slice, const struct rows *in, const struct rows *out) {
    const struct resize_task *task = slice->task;
    if (task->x.filter == JP_FILTER_NEAREST && task->y.filter == JP_FILTER_NEAREST) {
        pick_nearest(&slice->across, &slice->down, in, out);
        return true;
    }
    struct rows middle = task->vertical_first ? *out : *in;
    middle.width = task->vertical_first ? in->width : out->width;
    if (!allocate_rows(&slice->down, &middle, &slice->middle)) return false;
    if (task->vertical_first) {
        filter_down(&slice->down, in, &middle);
        return filter_across(&slice->across, &middle, out);
    }
    if (!filter_across(&slice->across, in, &middle)) return false;
    filter_down(&slice->down, &middle, out);
    return true;
}

static bool resize_slice(struct slice *slice, struct span outputs) {
    const struct resize_task *task = slice->task;
    struct rows in = rows_of(&task->from, source_rows(&slice->down, outputs));
    struct rows out = rows_of(&task->to, outputs);
    bool direct = plane_count(&task->to) == 1 && task->to.sample == task->from.sample;
    if (!direct && !allocate_rows(&slice->down, &out, &slice->unplaced)) return false;
    if (task->premultiply && !allocate_rows(&slice->down, &in, &slice->premultiplied)) return false;
    for (size_t y = in.first; task->premultiply && y < in.first + in.count; y++) {
        premultiply_row(&task->from, y, row_of(&in, y));
    }
    if (!filter_slice(slice, &in, &out)) return false;
    for (size_t y = out.first; y < out.first + out.count; y++) {
        if (task->premultiply) unpremultiply_row(row_of(&out, y), out.width);
        if (!direct) place_row(&task->to, y, row_of(&out, y), task->values);
    }
    return true;
}

/* As many output rows as take no more than `rows` of the source. */
static uint32_t slice_height(const struct resize_task *task, uint32_t rows) {
    if (task->vertical_first) return SHORT_SLICE;
    double height = ((double)rows - axis_max_taps(&task->y)) / task->y.scale;
    return height < FEWEST_OUTPUT_ROWS ? FEWEST_OUTPUT_ROWS
           : height > 2 * rows         ? 2 * rows
                                       : (uint32_t)height;
}

static void resize_piece(void *argument, size_t piece) {
    struct resizer *resizer = argument;
    const struct resize_task *task = &resizer->round.tasks[piece / resizer->pieces_each];
    uint32_t height = slice_height(task, resizer->slice_rows);
    for (size_t top = piece % resizer->pieces_each * height; top < task->to.height;
         top += resizer->pieces_each * height) {
        struct slice slice = {.task = task,
                              .across = pass_of(resizer, &task->from, task->x_table),
                              .down = pass_of(resizer, &task->from, task->y_table)};
        struct span outputs = {(uint32_t)top, lesser(height, task->to.height - (uint32_t)top)};
        if (!resize_slice(&slice, outputs)) resizer->out_of_memory = true;
        free_aligned(slice.premultiplied);
        free_aligned(slice.middle);
        free_aligned(slice.unplaced);
    }
}

static enum table_layout host_layout(const struct resize_task *task, bool first_pass) {
    (void)first_pass;
    return task->from.sample == JP_SAMPLE_U8 ? TABLE_PAIRS : TABLE_PLAIN;
}

static void share_out(struct resizer *resizer, unsigned threads) {
    const struct resize_batch *round = &resizer->round;
    resizer->slice_rows = 4 * round->count < threads ? SHORT_SLICE : TALL_SLICE;
    size_t most_slices = 1;
    for (const struct resize_task *task = round->tasks; task < round->tasks + round->count;
         task++) {
        uint32_t height = slice_height(task, resizer->slice_rows);
        most_slices = max_size(most_slices, divide_up(task->to.height, height));
    }
    resizer->pieces_each = min_size(most_slices, 4 * (size_t)threads);
}

jp_status cpu_resize(struct threads *threads, struct resize_batch batch) {
    struct resizer resizer = {.loops = avx2_strip_loops()};
    if (!resizer.loops) resizer.loops = &PORTABLE_STRIP_LOOPS;
    while (batch.count) {
        TRY(weigh_next_round(&batch, host_layout, threads, &resizer.round));
        share_out(&resizer, threads->size);
        run_loop(threads, resize_piece, &resizer, resizer.round.count * resizer.pieces_each, 1);
        if (resizer.out_of_memory) return FAIL(JP_ERROR_MEMORY, "no host memory for resizing");
    }
    return JP_OK;
}
