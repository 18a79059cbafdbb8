#include "operations/axis.h"

#include <float.h>
#include <math.h>

#include "base/sizes.h"
#include "kernels/resize/weighted_sum.h"

static double box(double x) {
    return x > -0.5 && x <= 0.5 ? 1 : 0;
}

static double triangle(double x) {
    return fabs(x) < 1 ? 1 - fabs(x) : 0;
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

/* As in Pillow, the constants are floats. Their sum is not quite 1, so zero is set apart. */
static double hamming(double x) {
    x = fabs(x);
    return x == 0 ? 1 : x >= 1 ? 0 : sinc(x) * (0.54F + 0.46F * cos(x * M_PI));
}

/* Keys's cubic with a = -0.5, which is Pillow's bicubic. */
static double keys(double x) {
    x = fabs(x);
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

static double lagrange(double x) {
    x = fabs(x);
    return x < 1 ? (x * x - 1) * (x - 2) / 2 : x < 2 ? (1 - x) * (x - 2) * (x - 3) / 6 : 0;
}

static double lanczos(double x) {
    return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

static const struct filter {
    double radius;
    double (*shape)(double distance);
} FILTERS[] = {
    [JP_FILTER_NEAREST] = {0, NULL},      [JP_FILTER_BOX] = {0.5, box},
    [JP_FILTER_BILINEAR] = {1, triangle}, [JP_FILTER_HAMMING] = {1, hamming},
    [JP_FILTER_BICUBIC] = {2, keys},      [JP_FILTER_LANCZOS] = {3, lanczos},
    [JP_FILTER_LAGRANGE] = {2, lagrange}, [JP_FILTER_AREA] = {0, NULL},
};

bool is_resize_filter(jp_filter filter) {
    return (size_t)filter < COUNT_OF(FILTERS);
}

/* At whole steps from a whole start every filter is a copy. Saying so saves the taps of weight
 * zero, which would also spread a float image's infinities. */
static struct axis make_axis(uint32_t source_size, double start, double scale, uint32_t outputs,
                             jp_filter filter, bool antialias) {
    if (scale == 1 && start == floor(start)) filter = JP_FILTER_NEAREST;
    return (struct axis){.start = start,
                         .scale = scale,
                         .source_size = source_size,
                         .count = outputs,
                         .filter = filter,
                         .antialias = antialias};
}

struct axis axis_of_box(uint32_t source_size, float low, float high, uint32_t outputs,
                        jp_filter filter, bool antialias) {
    float length = high - low;
    return make_axis(source_size, low, (double)length / outputs, outputs, filter, antialias);
}

static uint32_t clamped(double value, uint32_t low, uint32_t high) {
    return value < low ? low : value > high ? high : (uint32_t)value;
}

struct axis axis_of_factor(uint32_t source_size, double factor, double shift, uint32_t outputs,
                           jp_filter filter, bool antialias) {
    struct axis axis =
        make_axis(source_size, -shift / factor, 1 / factor, outputs, filter, antialias);
    axis.first = clamped(ceil(shift - 0.5), 0, outputs);
    axis.count = clamped(ceil(source_size * factor + shift - 0.5), 0, outputs) - axis.first;
    return axis;
}

void axis_keep(struct axis *axis, struct span wanted) {
    uint32_t end = lesser(axis->first + axis->count, wanted.first + wanted.count);
    axis->first = greater(axis->first, wanted.first);
    axis->count = greater(end, axis->first) - axis->first;
}

bool axis_is_identity(const struct axis *axis) {
    return axis->scale == 1 && axis->start == 0;
}

static double stretch_of(const struct axis *axis) {
    return axis->antialias && axis->scale > 1 ? axis->scale : 1;
}

/* An area stops just short of the samples that it only touches. */
static double support_of(const struct axis *axis) {
    if (axis->filter == JP_FILTER_AREA) return (axis->scale + 1) / 2 - 1e-9;
    return FILTERS[axis->filter].radius * stretch_of(axis);
}

/* The margin covers the rounding of positions up to 2^24. */
uint32_t axis_max_taps(const struct axis *axis) {
    return clamped(2 * support_of(axis) + 1 + 1e-6, 1, axis->source_size);
}

static double centre_of(const struct axis *axis, uint32_t output) {
    return axis->start + (output + 0.5) * axis->scale;
}

static struct span taps_around(const struct axis *axis, double centre) {
    double support = support_of(axis);
    uint32_t first = clamped(centre - support + 0.5, 0, axis->source_size - 1);
    uint32_t end = clamped(centre + support + 0.5, first + 1, axis->source_size);
    return (struct span){first, end - first};
}

/* Nearest's running sum strays from the closed formula, but by far less than a sample. */
struct span axis_source_span(const struct axis *axis) {
    double slack = axis->filter == JP_FILTER_NEAREST ? 1 : 0;
    struct span low = taps_around(axis, centre_of(axis, axis->first) - slack);
    struct span high = taps_around(axis, centre_of(axis, axis->first + axis->count - 1));
    uint32_t end = lesser(high.first + high.count + (uint32_t)slack, axis->source_size);
    return (struct span){low.first, end - low.first};
}

struct axis_walk axis_walk_from(const struct axis *axis, uint32_t output) {
    double position = centre_of(axis, 0);
    for (uint32_t i = 0; axis->filter == JP_FILTER_NEAREST && i < output; i++) {
        position += axis->scale;
    }
    return (struct axis_walk){axis, output, position};
}

static int32_t encode_weight(double weight, jp_sample sample) {
    if (sample == JP_SAMPLE_F32) return (int32_t)bits_of_float((float)weight);
    double one = 1 << (sample == JP_SAMPLE_U8 ? BYTE_WEIGHT_BITS : WORD_WEIGHT_BITS);
    return (int32_t)(weight * one + copysign(0.5, weight));
}

/* Without antialiasing, a sample on the edge also stands for those that the filter finds beyond. */
static double raw_weight(const struct axis *axis, double centre, double squeeze, uint32_t tap) {
    if (axis->filter == JP_FILTER_AREA) {
        double half = axis->scale / 2;
        return fmax(fmin(centre + half, tap + 1.0) - fmax(centre - half, tap), DBL_EPSILON);
    }
    const struct filter *filter = &FILTERS[axis->filter];
    double weight = filter->shape((tap - centre + 0.5) * squeeze);
    if (axis->antialias || (tap > 0 && tap < axis->source_size - 1)) return weight;
    for (int step = 1; step <= filter->radius; step++) {
        if (tap == 0) weight += filter->shape(tap - centre + 0.5 - step);
        if (tap == axis->source_size - 1) weight += filter->shape(tap - centre + 0.5 + step);
    }
    return weight;
}

static void weigh_taps(const struct axis *axis, double centre, struct span taps, jp_sample sample,
                       int32_t *weights) {
    double kept[256], sum = 0, squeeze = 1 / stretch_of(axis);
    for (uint32_t i = 0; i < taps.count; i++) {
        double weight = raw_weight(axis, centre, squeeze, taps.first + i);
        if (i < COUNT_OF(kept)) kept[i] = weight;
        sum += weight;
    }
    for (uint32_t i = 0; i < taps.count; i++) {
        double weight =
            i < COUNT_OF(kept) ? kept[i] : raw_weight(axis, centre, squeeze, taps.first + i);
        weights[i] = encode_weight(sum == 0 ? weight : weight / sum, sample);
    }
}

struct span axis_walk_next(struct axis_walk *walk, jp_sample sample, int32_t *weights) {
    const struct axis *axis = walk->axis;
    struct span taps;
    if (axis->filter == JP_FILTER_NEAREST) {
        taps = (struct span){clamped(walk->position, 0, axis->source_size - 1), 1};
        weights[0] = encode_weight(1, sample);
        walk->position += axis->scale;
    } else {
        double centre = centre_of(axis, walk->output);
        taps = taps_around(axis, centre);
        weigh_taps(axis, centre, taps, sample, weights);
    }
    walk->output++;
    taps.first -= axis->origin;
    return taps;
}
