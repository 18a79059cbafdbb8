/* One axis of a resize: which source samples each output takes, and with what weights.
 * The arithmetic is Pillow's, operation for operation, since the last bit decides roundings. */
#ifndef JP_OPERATIONS_AXIS_H
#define JP_OPERATIONS_AXIS_H

#include "jetpeg.h"

/* Output i is centred on start + (i + 0.5) * scale, where source sample n covers n to n + 1.
 * There is no padding, so that axes can be compared and hashed as bytes. */
struct axis {
    double start, scale;
    uint32_t source_size;
    uint32_t origin;       /* the source sample that the memory at hand starts with */
    uint32_t first, count; /* the outputs that are wanted */
    uint32_t filter;       /* a jp_filter other than the default */
    uint16_t antialias;    /* else the filter keeps its width, and the edge sample repeats */
    uint16_t reversed;     /* the outputs are stored last to first */
};

struct span {
    uint32_t first, count;
};

bool is_resize_filter(jp_filter filter);

/* Spreads the source from `low` to `high` over `outputs` samples. */
struct axis axis_of_box(uint32_t source_size, float low, float high, uint32_t outputs,
                        jp_filter filter, bool antialias);

/* Sends source position p to p * factor + shift. Of `outputs` samples, only those whose centres
 * lie on the source are wanted. */
struct axis axis_of_factor(uint32_t source_size, double factor, double shift, uint32_t outputs,
                           jp_filter filter, bool antialias);

/* Wants only those outputs that are also in `wanted`, which may leave none. */
void axis_keep(struct axis *axis, struct span wanted);

/* Whether each output is a copy of the source sample with its own index. */
bool axis_is_identity(const struct axis *axis);

/* No output has more taps. */
uint32_t axis_max_taps(const struct axis *axis);

/* The source samples that the wanted outputs take. */
struct span axis_source_span(const struct axis *axis);

/* Visits outputs in rising order, which is the only way to get Pillow's nearest positions. */
struct axis_walk {
    const struct axis *axis;
    uint32_t output;
    double position;
};

struct axis_walk axis_walk_from(const struct axis *axis, uint32_t output);

/* Returns the next output's taps, counted from the origin, and writes a weight for each in the
 * form that kernels/resize/weighted_sum.h takes for `sample`. */
struct span axis_walk_next(struct axis_walk *walk, jp_sample sample, int32_t *weights);

#endif
