/* A pass goes through a row in runs, and takes each run through one loop after another. Those are
 * plain enough for the compiler to vectorise. */
#include "cpu/passes.h"

#include <string.h>

#include "cpu/avx2.h"
#include "cpu/slices.h"
#include "kernels/steps/gather.h"

enum { RUN = 256, PIXELS_FOR_A_THREAD = 1 << 15 };

struct run {
    uint32_t x, y, count;
    uint8_t levels[3 * RUN]; /* interleaved */
};

static uint8_t *pointer_to(uint64_t address) {
    return (uint8_t *)(uintptr_t)address;
}

static const uint8_t *source_row(const struct pass_job *job, uint32_t y) {
    return pointer_to(job->from) + (size_t)y * job->from_pitch;
}

static struct pixel get_pixel(const uint8_t *levels, size_t i) {
    return (struct pixel){{levels[3 * i], levels[3 * i + 1], levels[3 * i + 2]}};
}

static void set_pixel(uint8_t *levels, size_t i, struct pixel pixel) {
    for (unsigned c = 0; c < 3; c++) levels[3 * i + c] = (uint8_t)pixel.channels[c];
}

/* ---- Gathering ---- */

static void add_weighted(uint32_t *restrict sums, const uint8_t *restrict from, size_t count,
                         uint32_t bytes, uint32_t weight) {
    const uint16_t *wide = (const uint16_t *)from;
    if (bytes == 1) {
        for (size_t i = 0; i < count; i++) sums[i] += weight * from[i];
    } else {
        for (size_t i = 0; i < count; i++) sums[i] += weight * wide[i];
    }
}

/* Only the pixels at the ends of a row have taps beyond it. */
static void add_tap_across(const struct pass_job *job, const struct run *run, uint32_t tap,
                           uint32_t weight, uint32_t *sums) {
    const uint8_t *row = source_row(job, run->y);
    for (uint32_t i = 0, count; i < run->count; i += count) {
        uint32_t place = tap_place(job, run->x + i, tap, job->width);
        bool is_inside = place + job->radius == run->x + i + tap;
        count = is_inside ? lesser(run->count - i, job->width - place) : 1;
        add_weighted(sums + 3 * (size_t)i, row + 3 * (size_t)place, 3 * (size_t)count, 1, weight);
    }
}

static void sum_taps(const struct pass *pass, const struct run *run, uint32_t *sums) {
    const struct pass_job *job = &pass->job;
    size_t count = 3 * (size_t)run->count, bytes = job->from_bytes;
    memset(sums, 0, count * sizeof *sums);
    for (uint32_t tap = 0; tap <= 2 * job->radius; tap++) {
        if (job->gather == GATHER_ACROSS) {
            add_tap_across(job, run, tap, pass->data[tap], sums);
        } else {
            const uint8_t *row = source_row(job, tap_place(job, run->y, tap, job->height));
            add_weighted(sums, row + 3 * bytes * run->x, count, job->from_bytes, pass->data[tap]);
        }
    }
}

static void blur(const struct pass *pass, struct run *restrict run) {
    uint32_t sums[3 * RUN], shift = pass->job.shift;
    size_t count = 3 * (size_t)run->count;
    sum_taps(pass, run, sums);
    for (size_t i = 0; i < count; i++) run->levels[i] = (uint8_t)blur_result(sums[i], shift);
}

/* The first pass of a Gaussian blur has no tones, and stores 16 bits. */
static void blur_to_wide_samples(const struct pass *pass, const struct run *run) {
    const struct pass_job *job = &pass->job;
    uint32_t sums[3 * RUN], shift = job->shift;
    size_t count = 3 * (size_t)run->count;
    uint16_t *to = (uint16_t *)pointer_to(job->to) + 3 * ((size_t)run->y * job->width + run->x);
    sum_taps(pass, run, sums);
    for (size_t i = 0; i < count; i++) to[i] = (uint16_t)blur_result(sums[i], shift);
}

static void sharpen(const struct pass_job *job, struct run *restrict run) {
    const uint8_t *row = source_row(job, run->y) + 3 * (size_t)run->x;
    memcpy(run->levels, row, 3 * (size_t)run->count);
    if (run->y == 0 || run->y + 1 == job->height) return;
    const uint8_t *above = row - job->from_pitch, *below = row + job->from_pitch;
    ptrdiff_t end = 3 * (ptrdiff_t)(run->count - (run->x + run->count == job->width));
    float factor = job->factor;
    for (ptrdiff_t i = run->x ? 0 : 3; i < end; i++) {
        int32_t around = above[i - 3] + above[i] + above[i + 3] + row[i - 3] + row[i] + row[i + 3] +
                         below[i - 3] + below[i] + below[i + 3];
        run->levels[i] = (uint8_t)sharpened_level(row[i], around, factor);
    }
}

static void move(const struct pass_job *job, struct run *restrict run) {
    for (uint32_t i = 0; i < run->count; i++) {
        set_pixel(run->levels, i,
                  moved_pixel(job, source_row(job, 0), run->x + i, run->y, GATHER_NEAREST));
    }
}

/* The taps of a run's pixels, each as a word that starts with its three levels. */
struct neighbours {
    uint32_t words[4][4][RUN];
    float across[RUN], down[RUN];
};

/* Fails near the source's edge, where taps repeat and a word could reach beyond the memory. */
static bool fetch_neighbours(const struct pass_job *job, int64_t x, int64_t y, unsigned margin,
                             struct neighbours *restrict near, size_t i) {
    int64_t left = first_tap(x), top = first_tap(y);
    if (left < 0 || top < 0 || left + 4 >= job->from_width || top + 4 > job->from_height)
        return false;
    const uint8_t *corner = source_row(job, (uint32_t)top) + 3 * left;
    for (size_t row = margin; row < 4 - margin; row++) {
        for (size_t column = margin; column < 4 - margin; column++) {
            memcpy(&near->words[row][column][i], corner + row * job->from_pitch + 3 * column, 4);
        }
    }
    near->across[i] = fraction_of(x), near->down[i] = fraction_of(y);
    return true;
}

static float filter_words(const struct neighbours *near, unsigned row, size_t i, unsigned channel,
                          bool is_cubic) {
    float taps[4];
    UNROLL for (unsigned t = 0; t < 4; t++) taps[t] =
        (float)(int32_t)(near->words[row][t][i] >> 8 * channel & 255);
    return is_cubic ? between_four(taps[0], taps[1], taps[2], taps[3], near->across[i])
                    : between_two(taps[1], taps[2], near->across[i]);
}

static void filter_neighbours(const struct neighbours *near, struct run *restrict run,
                              bool is_cubic) {
    for (size_t i = 0, count = run->count; i < count; i++) {
        UNROLL for (unsigned c = 0; c < 3; c++) {
            float rows[4];
            UNROLL for (unsigned row = 0; row < 4; row++) rows[row] =
                filter_words(near, row, i, c, is_cubic);
            run->levels[3 * i + c] = (uint8_t)filtered_level(rows, near->down[i], is_cubic);
        }
    }
}

/* Fetching apart from filtering lets that take many pixels at a time. */
static void move_and_filter(const struct pass_job *job, struct run *restrict run,
                            enum gather gather) {
    struct neighbours near = {0};
    uint32_t left_out[RUN], left_out_count = 0;
    bool is_cubic = gather == GATHER_CUBIC;
    for (uint32_t i = 0; i < run->count; i++) {
        int64_t x, y;
        find_position(job, run->x + i, run->y, &x, &y);
        if (!fetch_neighbours(job, x, y, !is_cubic, &near, i)) left_out[left_out_count++] = i;
    }
    filter_neighbours(&near, run, is_cubic);
    for (const uint32_t *i = left_out; i < left_out + left_out_count; i++) {
        set_pixel(run->levels, *i,
                  moved_pixel(job, source_row(job, 0), run->x + *i, run->y, gather));
    }
}

static void copy_or_pick(const struct pass *pass, struct run *restrict run) {
    const struct pass_job *job = &pass->job;
    const uint8_t *from = source_row(job, 0);
    if (job->gather == GATHER_COPY && job->from_channels == 3) {
        memcpy(run->levels, source_row(job, run->y) + 3 * (size_t)run->x, 3 * (size_t)run->count);
        return;
    }
    for (uint32_t i = 0; i < run->count; i++) {
        set_pixel(run->levels, i,
                  job->gather == GATHER_COPY
                      ? pixel_at(job, from, run->x + i, run->y)
                      : picked_pixel(job, from, pass->data, run->x + i, run->y));
    }
}

static void gather(const struct pass *pass, struct run *run) {
    const struct pass_job *job = &pass->job;
    switch (job->gather) {
    case GATHER_NEAREST: move(job, run); break;
    case GATHER_LINEAR: move_and_filter(job, run, GATHER_LINEAR); break;
    case GATHER_CUBIC: move_and_filter(job, run, GATHER_CUBIC); break;
    case GATHER_ACROSS:
    case GATHER_DOWN: blur(pass, run); break;
    case GATHER_SHARPENED: sharpen(job, run); break;
    case GATHER_NOTHING: memset(run->levels, 0, sizeof run->levels); break;
    default: copy_or_pick(pass, run);
    }
}

/* ---- Tones ---- */

static void change_levels(struct tone tone, enum tone_kind kind, uint8_t *levels, size_t count) {
    for (size_t i = 0; i < 3 * count; i++) {
        levels[i] = (uint8_t)toned_level(kind, tone.factor, tone.level, tone.lift, levels[i]);
    }
}

static void change_colors(struct tone tone, enum tone_kind kind, uint8_t *levels, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct pixel pixel = get_pixel(levels, i);
        set_pixel(levels, i,
                  kind == TONE_HUE ? hue_shifted(pixel, tone.level)
                                   : saturated(pixel, tone.factor));
    }
}

static void look_up(const uint8_t *table, uint8_t *restrict levels, size_t count) {
    for (size_t i = 0; i < 3 * count; i += 3) {
        for (size_t c = 0; c < 3; c++) levels[i + c] = table[c * 256 + levels[i + c]];
    }
}

/* A constant kind leaves each loop without branches. */
static void change_tone(const struct pass_job *job, struct tone tone, struct run *run) {
    switch (tone.kind) {
    case TONE_BRIGHTNESS: change_levels(tone, TONE_BRIGHTNESS, run->levels, run->count); break;
    case TONE_SOLARIZE: change_levels(tone, TONE_SOLARIZE, run->levels, run->count); break;
    case TONE_LIFT: change_levels(tone, TONE_LIFT, run->levels, run->count); break;
    case TONE_MASK: change_levels(tone, TONE_MASK, run->levels, run->count); break;
    case TONE_SATURATION: change_colors(tone, TONE_SATURATION, run->levels, run->count); break;
    case TONE_HUE: change_colors(tone, TONE_HUE, run->levels, run->count); break;
    default: look_up(pointer_to(job->measures), run->levels, run->count);
    }
}

/* ---- Storing ---- */

static void store_levels(const uint8_t *levels, size_t count, const uint32_t *values,
                         uint8_t *restrict to, size_t step, uint32_t bytes) {
    for (size_t i = 0; i < count; i++) {
        store_sample(to + i * step, bytes, values ? values[levels[3 * i]] : levels[3 * i]);
    }
}

/* Pixels of one patch, from the run's `first`. */
static void store_stretch(const struct pass *pass, const struct run *run, uint32_t first,
                          uint32_t count) {
    const struct layout *layout = &pass->job.layout;
    size_t bytes = layout->sample_bytes, step = layout->pixel_step * bytes;
    size_t place = row_place(layout, run->y) + column_place(layout, run->x + first);
    for (size_t i = 0; i < (size_t)layout->channels * layout->repeats; i++) {
        size_t c = i % layout->channels, repeat = i / layout->channels;
        const uint8_t *levels = run->levels + 3 * (size_t)first + (layout->blue_first ? 2 - c : c);
        const uint32_t *values = pass->values ? pass->values + 256 * c : NULL;
        uint8_t *to = pointer_to(pass->job.to) +
                      (place + c * layout->channel_step + repeat * layout->repeat_step) * bytes;
        if (bytes == 1) store_levels(levels, count, NULL, to, step, 1);
        if (bytes == 2) store_levels(levels, count, values, to, step, 2);
        if (bytes == 4) store_levels(levels, count, values, to, step, 4);
    }
}

static void store(const struct pass *pass, struct run *run) {
    const struct layout *layout = &pass->job.layout;
    if (layout->pixel_step == 3 && layout->sample_bytes == 1 && !layout->blue_first &&
        layout->repeats == 1 && layout->patch_width == pass->job.width) {
        memcpy(pointer_to(pass->job.to) + row_place(layout, run->y) + 3 * (size_t)run->x,
               run->levels, 3 * (size_t)run->count);
        return;
    }
    for (size_t i = 0; layout->channels == 1 && i < run->count; i++) {
        run->levels[3 * i] = (uint8_t)gray_of(get_pixel(run->levels, i));
    }
    for (uint32_t i = 0, count; i < run->count; i += count) {
        count = lesser(run->count - i, layout->patch_width - (run->x + i) % layout->patch_width);
        store_stretch(pass, run, i, count);
    }
}

static void erase_row(const struct pass *pass, const struct erasure *erasure, uint32_t y) {
    const struct layout *layout = &pass->job.layout;
    for (uint32_t x = erasure->x; x < pass->job.width && covers(erasure, x, y); x++) {
        size_t place = row_place(layout, y) + column_place(layout, x);
        for (uint32_t c = 0; c < layout->channels; c++) {
            uint32_t sample = erased_sample(erasure, pass->noise, x, y, c);
            for (size_t repeat = 0; repeat < layout->repeats; repeat++) {
                size_t at = place + (size_t)c * layout->channel_step + repeat * layout->repeat_step;
                store_sample(pointer_to(pass->job.to) + at * layout->sample_bytes,
                             layout->sample_bytes, sample);
            }
        }
    }
}

static void make_row(const struct pass *pass, uint32_t y) {
    const struct pass_job *job = &pass->job;
    for (struct run run = {.y = y}; run.x < job->width; run.x += RUN) {
        run.count = lesser(RUN, job->width - run.x);
        if (job->gather == GATHER_ACROSS && job->reflects) {
            blur_to_wide_samples(pass, &run);
            continue;
        }
        gather(pass, &run);
        for (uint32_t i = 0; i < job->tone_count; i++) change_tone(job, job->tones[i], &run);
        store(pass, &run);
    }
    for (uint32_t i = 0; i < job->erasure_count; i++) {
        erase_row(pass, (const struct erasure *)(pass->data + job->first_erasure) + i, y);
    }
}

ALSO_IN_AVX2(run_row, make_row, (const struct pass *pass, uint32_t y), (pass, y))

/* ---- Measuring ---- */

/* Contrast needs only the mean, which is quicker to find than a histogram. */
static void sum_grays(const uint8_t *row, size_t width, u64 *total) {
    uint64_t sum = 0;
    for (size_t x = 0; x < width; x++) sum += (uint32_t)gray_of(get_pixel(row, x));
    *total += sum;
}

ALSO_IN_AVX2(add_grays, sum_grays, (const uint8_t *row, size_t width, u64 *total),
             (row, width, total))

static void measure(const struct pass_job *job) {
    uint32_t histograms[3][256] = {0};
    struct summary summary = {.count = job->width * job->height};
    bool is_contrast = job->measure == MEASURE_CONTRAST;
    for (uint32_t y = 0; y < job->height; y++) {
        const uint8_t *row = source_row(job, y);
        if (is_contrast) add_grays(row, job->width, &summary.sum);
        for (size_t x = 0; !is_contrast && x < job->width; x++) {
            for (size_t c = 0; c < 3; c++) histograms[c][row[3 * x + c]]++;
        }
    }
    for (size_t c = 0; c < 3; c++) {
        if (!is_contrast) summarize(histograms[c], &summary);
        for (uint32_t level = 0, darker = 0; level < 256; darker += histograms[c][level++]) {
            pointer_to(job->measures)[c * 256 + level] =
                (uint8_t)measured_level(job->measure, job->factor, &summary, level, darker);
        }
    }
}

/* ---- Sharing out ---- */

struct wave {
    const struct pass *passes;
    uint32_t slices_each;
};

static void run_slice(void *argument, size_t index) {
    const struct wave *wave = argument;
    const struct pass *pass = &wave->passes[index / wave->slices_each];
    if (pass->job.measure) {
        measure(&pass->job);
        return;
    }
    struct slice slice = {0, (uint32_t)(index % wave->slices_each), wave->slices_each};
    struct row_range rows = rows_of_slice(slice, pass->job.height);
    for (uint32_t y = rows.top; y < rows.end; y++) run_row(pass, y);
}

void cpu_passes(struct threads *threads, const struct pass *passes, size_t count) {
    for (size_t first = 0, length; first < count; first += length) {
        length = passes_in_wave(passes + first, count - first);
        struct wave wave = {passes + first, 1};
        for (const struct pass *pass = wave.passes; pass < wave.passes + length; pass++) {
            uint32_t slices = pass->job.width * pass->job.height / PIXELS_FOR_A_THREAD;
            if (pass->job.measure) break;
            wave.slices_each = greater(wave.slices_each, lesser(slices, threads->size));
        }
        run_loop(threads, run_slice, &wave, length * wave.slices_each, 1);
    }
}
