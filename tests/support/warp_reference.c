#include "warp_reference.h"

#include <math.h>

#include "operands.h"

enum { TAPS = 6 };

point apply_matrix(const jp_matrix *matrix, point at) {
    double sums[3];
    for (int i = 0; i < 3; i++)
        sums[i] = matrix->m[i][0] * at.x + matrix->m[i][1] * at.y + matrix->m[i][2];
    return (point){sums[0] / sums[2], sums[1] / sums[2]};
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double keys(double d) {
    return d < 1   ? 1.5 * d * d * d - 2.5 * d * d + 1
           : d < 2 ? -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2
                   : 0;
}

static double lagrange(double d) {
    return d < 1 ? (d + 1) * (d - 1) * (d - 2) / 2 : d < 2 ? -(d - 1) * (d - 2) * (d - 3) / 6 : 0;
}

static double filter_weight(jp_filter filter, double distance) {
    switch (filter) {
    case JP_FILTER_NEAREST: return distance >= -0.5 && distance < 0.5;
    case JP_FILTER_BICUBIC: return keys(fabs(distance));
    case JP_FILTER_LAGRANGE: return lagrange(fabs(distance));
    case JP_FILTER_LANCZOS: return sinc(distance) * sinc(distance / 3);
    default: return fmax(1 - fabs(distance), 0);
    }
}

/* Negative for the border value. */
static int64_t source_index(int64_t index, int64_t size, jp_border border) {
    if (index >= 0 && index < size) return index;
    if (border == JP_BORDER_BLEND) return -1;
    if (border < JP_BORDER_REFLECT || size == 1) return index < 0 ? 0 : size - 1;
    int64_t edge = border == JP_BORDER_REFLECT;
    index %= 2 * (size - 1 + edge);
    while (index < 0 || index >= size)
        index = index < 0 ? -index - edge : 2 * (size - 1) + edge - index;
    return index;
}

struct taps {
    int64_t indices[TAPS];
    double weights[TAPS];
};

static struct taps taps_at(double position, uint32_t size, const jp_warp_options *options) {
    struct taps taps;
    double sum = 0;
    for (int i = 0; i < TAPS; i++) {
        double index = floor(position) - 2 + i;
        taps.indices[i] = source_index((int64_t)index, size, options->border);
        sum += taps.weights[i] = filter_weight(options->filter, position - index);
    }
    for (int i = 0; i < TAPS; i++) taps.weights[i] /= sum;
    return taps;
}

double warped_value(const jp_image *from, unsigned plane, unsigned channel, point at,
                    const jp_warp_options *options, double old) {
    double x = fmin(fmax(at.x, -0x1p30), 0x1p30) - options->origin_x;
    double y = fmin(fmax(at.y, -0x1p30), 0x1p30) - options->origin_y;
    double border = options->border_value[plane + channel], sum = 0;
    bool covered = x >= -0.5 && x < from->width - 0.5 && y >= -0.5 && y < from->height - 0.5;
    if (!covered && options->border == JP_BORDER_CONSTANT) return border;
    if (!covered && options->border == JP_BORDER_UNTOUCHED) return old;
    struct taps across = taps_at(x, from->width, options), down = taps_at(y, from->height, options);
    unsigned channels = plane_channels(from, plane);
    for (int i = 0; i < TAPS * TAPS; i++) {
        int64_t column = across.indices[i % TAPS], row = down.indices[i / TAPS];
        double weight = across.weights[i % TAPS] * down.weights[i / TAPS];
        if (weight == 0) continue;
        sum += weight * (column < 0 || row < 0
                             ? border
                             : sample_get(from, plane, column * channels + channel, row));
    }
    return sum;
}
