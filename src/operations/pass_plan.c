#include "operations/pass_plan.h"

#include <string.h>

#include "image/format.h"
#include "kernels/steps/gather.h"

static const uint32_t FILLED = UINT32_MAX;

/* So that a position fits 64 bits, whatever the order of its sum. */
static const double FURTHEST_POSITION = 1 << 21;

jp_status add_words(struct words *words, size_t count, uint32_t **added) {
    TRY(array_reserve(&words->array, words->count + count, sizeof **added));
    *added = (uint32_t *)words->array.items + words->count;
    words->count += count;
    return JP_OK;
}

/* ---- Crops, pads and mirrors ---- */

static uint32_t place_within(int64_t place, int64_t size, jp_border border) {
    if (place >= 0 && place < size) return (uint32_t)place;
    if (border == JP_BORDER_CONSTANT) return FILLED;
    if (border == JP_BORDER_REPLICATE || size == 1) return place < 0 ? 0 : (uint32_t)size - 1;
    bool repeats_edge = border == JP_BORDER_REFLECT;
    int64_t period = 2 * (size - !repeats_edge);
    place = (place % period + period) % period;
    return (uint32_t)(place < size ? place : period - place - repeats_edge);
}

static void pick(struct picking picking, uint32_t size, jp_border border, uint32_t *picks) {
    for (uint32_t i = 0; i < picking.count; i++) {
        picks[i] = place_within(picking.first + i * picking.step, size, border);
    }
}

/* The new picks are made behind the job's old ones, looked up in those if there are any, and then
 * moved down to replace them. So any series of crops, pads and mirrors leaves one table. */
jp_status plan_picking(struct pass_job *job, struct words *words, struct picking x,
                       struct picking y, jp_border border) {
    size_t count = (size_t)x.count + y.count;
    uint32_t *picks;
    TRY(add_words(words, count, &picks));
    uint32_t *first = (uint32_t *)words->array.items + words->first;
    pick(x, job->width, border, picks);
    pick(y, job->height, border, picks + x.count);
    for (size_t i = 0; job->gather == GATHER_PICKED && i < count; i++) {
        if (picks[i] != FILLED) picks[i] = first[picks[i] + (i < x.count ? 0 : job->width)];
    }
    memmove(first, picks, count * sizeof *picks);
    words->count = words->first + count;
    job->gather = GATHER_PICKED, job->width = x.count, job->height = y.count;
    return JP_OK;
}

/* ---- Affine steps ---- */

/* Pillow finds the nearest pixels of a plain scaling by a running sum. */
static void pick_scaled(double scale, double shift, uint32_t count, uint32_t size,
                        uint32_t *picks) {
    double position = shift + scale * 0.5;
    for (uint32_t i = 0; i < count; i++) {
        picks[i] = position >= 0 && position < size ? (uint32_t)position : FILLED;
        position += scale;
    }
}

static bool has_short_positions(const double *row, const jp_step *step) {
    double across = row[0] * step->width, down = row[1] * step->height;
    return row[2] + fmax(across, 0) + fmax(down, 0) < 32768 &&
           row[2] + fmin(across, 0) + fmin(down, 0) > -32768;
}

static int64_t fixed_point(double value, int bits) {
    return (int64_t)floor(ldexp(value, bits) + 0.5) * ((int64_t)1 << (POSITION_BITS - bits));
}

jp_status plan_affine(struct pass_job *job, struct words *words, const jp_step *step,
                      jp_filter filter) {
    const double *m = step->values;
    job->width = step->width, job->height = step->height;
    if (filter == JP_FILTER_NEAREST && m[1] == 0 && m[3] == 0) {
        uint32_t *picks;
        TRY(add_words(words, (size_t)job->width + job->height, &picks));
        pick_scaled(m[0], m[2], job->width, job->from_width, picks);
        pick_scaled(m[4], m[5], job->height, job->from_height, picks + job->width);
        job->gather = GATHER_PICKED;
        return JP_OK;
    }
    job->gather = filter == JP_FILTER_NEAREST    ? GATHER_NEAREST
                  : filter == JP_FILTER_BILINEAR ? GATHER_LINEAR
                                                 : GATHER_CUBIC;
    /* Other nearest positions have 16 bits of fraction in Pillow, if the rest fits 16 too. Finer
     * ones get a margin, so that one which is whole but for rounding does not fall short. */
    bool is_coarse = filter == JP_FILTER_NEAREST && has_short_positions(m, step) &&
                     has_short_positions(m + 3, step);
    int bits = is_coarse ? 16 : POSITION_BITS;
    double margin = is_coarse ? 0 : ldexp(1, -FRACTION_BITS - 2);
    for (unsigned i = 0; i < 6; i += 3) {
        double reach = fabs(m[i]) * job->width + fabs(m[i + 1]) * job->height + fabs(m[i + 2]);
        if (reach > FURTHEST_POSITION) {
            return FAIL(JP_ERROR_ARGUMENT, "an affine step has positions beyond 2^21");
        }
        job->matrix[i] = fixed_point(m[i], bits), job->matrix[i + 1] = fixed_point(m[i + 1], bits);
        job->matrix[i + 2] = fixed_point(m[i + 2] + m[i] * 0.5 + m[i + 1] * 0.5 + margin, bits);
    }
    return JP_OK;
}

/* ---- Blurs ---- */

static double bell(uint32_t distance, double deviation) {
    return exp(-0.5 * (distance / deviation) * (distance / deviation));
}

/* The weights have 16 bits of fraction, and the middle one takes up the others' rounding. The pass
 * across leaves 8 bits of fraction in its samples for the pass down. */
jp_status plan_gaussian(struct pass_job *job, struct words *words, double deviation, uint32_t taps,
                        bool across) {
    enum { ONE = 1 << 16 };
    uint32_t radius = taps / 2, *weights;
    if (radius >= (across ? job->width : job->height)) {
        return FAIL(JP_ERROR_ARGUMENT, "a blur of %u taps is too wide for a picture of %ux%u", taps,
                    job->width, job->height);
    }
    double sum = 1;
    for (uint32_t i = 1; i <= radius; i++) sum += 2 * bell(i, deviation);
    while (radius && bell(radius, deviation) / sum * ONE < 0.5) radius--;
    TRY(add_words(words, 2 * (size_t)radius + 1, &weights));
    weights[radius] = ONE;
    for (uint32_t i = 1; i <= radius; i++) {
        weights[radius - i] = weights[radius + i] =
            (uint32_t)lround(bell(i, deviation) / sum * ONE);
        weights[radius] -= 2 * weights[radius + i];
    }
    job->gather = across ? GATHER_ACROSS : GATHER_DOWN;
    job->radius = radius, job->reflects = true, job->shift = across ? 8 : 24;
    return JP_OK;
}

/* Of the box that has a third of the variance, with its two end taps counting in part (Gwosdek and
 * others, "Theoretical Foundations of Gaussian Convolution by Extended Box Filtering"). The choice
 * of floats is Pillow's. */
static float box_radius(float deviation) {
    float variance = deviation * deviation / BOXES_IN_A_BLUR;
    float whole = (float)floor(((float)sqrt(12.0 * variance + 1) - 1.0) / 2);
    float next = whole + 1;
    return whole + (whole + next) * (whole * next - 3 * variance) / (6 * (variance - next * next));
}

jp_status plan_box(struct pass_job *job, struct words *words, double deviation, bool across) {
    enum { ONE = 1 << 24 };
    float radius = box_radius((float)deviation);
    uint32_t inner = 2 * (uint32_t)radius + 1, weight = (uint32_t)(ONE / (2 * radius + 1));
    uint32_t *weights;
    TRY(add_words(words, inner + 2, &weights));
    for (uint32_t i = 1; i <= inner; i++) weights[i] = weight;
    weights[0] = weights[inner + 1] = (ONE - inner * weight) / 2;
    job->gather = across ? GATHER_ACROSS : GATHER_DOWN;
    job->radius = inner / 2 + 1, job->shift = 24;
    return JP_OK;
}

/* ---- Tones and layouts ---- */

struct tone tone_of(const jp_step *step) {
    switch (step->kind) {
    case JP_STEP_BRIGHTNESS:
        return (struct tone){TONE_BRIGHTNESS, .factor = (float)step->values[0]};
    case JP_STEP_SATURATION:
        return (struct tone){TONE_SATURATION, .factor = (float)step->values[0]};
    case JP_STEP_HUE: return (struct tone){TONE_HUE, .level = step->x};
    case JP_STEP_SOLARIZE: return (struct tone){TONE_SOLARIZE, .level = step->x};
    case JP_STEP_LIFT: return (struct tone){TONE_LIFT, .level = step->x, .lift = step->y};
    default: return (struct tone){TONE_MASK, .level = 0xff00 >> step->x};
    }
}

struct layout layout_of(const jp_image *to, jp_patches patches, bool swaps_red_and_blue) {
    struct layout layout = {.channels = channel_count(to),
                            .sample_bytes = sample_bytes(to),
                            .blue_first = swaps_red_and_blue,
                            .patch_width = patches.width ? patches.width : to->width,
                            .patch_height = patches.height ? patches.height : to->height,
                            .merge = greater(patches.merge, 1),
                            .repeats = greater(patches.repeats, 1)};
    uint32_t planes = plane_count(to);
    layout.pixel_step = layout.channels / planes;
    layout.row_step = layout.pixel_step * layout.patch_width;
    layout.repeat_step = layout.row_step * layout.patch_height;
    layout.channel_step = planes > 1 ? layout.repeat_step * layout.repeats : 1;
    layout.patch_step = layout.repeat_step * layout.repeats * planes;
    layout.squares_across = to->width / layout.patch_width / layout.merge;
    return layout;
}

struct pass_job blank_job(const jp_image *to, jp_patches patches) {
    return (struct pass_job){.width = to->width,
                             .height = to->height,
                             .gather = GATHER_NOTHING,
                             .layout = layout_of(to, patches, false)};
}
