#include "expected.h"

#include <stdlib.h>

#include "pixels.h"
#include "reference.h"
#include "suite.h"

enum { OPAQUE = 3 }; /* stands for a channel number */

/* Each plane's samples, as channels of the reference. */
static const struct {
    channels source;
    struct {
        unsigned count, channel[4];
    } planes[3];
} formats[] = {
    [JP_FORMAT_RGB] = {CHANNELS_RGB, {{3, {0, 1, 2}}}},
    [JP_FORMAT_BGR] = {CHANNELS_RGB, {{3, {2, 1, 0}}}},
    [JP_FORMAT_RGBA] = {CHANNELS_RGB, {{4, {0, 1, 2, OPAQUE}}}},
    [JP_FORMAT_BGRA] = {CHANNELS_RGB, {{4, {2, 1, 0, OPAQUE}}}},
    [JP_FORMAT_RGB_PLANAR] = {CHANNELS_RGB, {{1, {0}}, {1, {1}}, {1, {2}}}},
    [JP_FORMAT_BGR_PLANAR] = {CHANNELS_RGB, {{1, {2}}, {1, {1}}, {1, {0}}}},
    [JP_FORMAT_GRAY] = {CHANNELS_GRAY, {{1, {0}}}},
    [JP_FORMAT_YUV] = {CHANNELS_YCBCR, {{1, {0}}, {1, {1}}, {1, {2}}}},
    [JP_FORMAT_NV12] = {CHANNELS_YCBCR, {{1, {0}}, {2, {1, 2}}}},
};

typedef struct pair {
    uint32_t x, y;
} pair;

/* The way from an upright position to the stored one: swap the axes, then mirror. */
typedef struct turn {
    bool swap, mirror_x, mirror_y;
} turn;

static const turn turns[] = {
    [1] = {false, false, false}, [2] = {false, true, false}, [3] = {false, true, true},
    [4] = {false, false, true},  [5] = {true, false, false}, [6] = {true, false, true},
    [7] = {true, true, true},    [8] = {true, true, false},
};

static pair swapped_by(turn way, pair value) {
    return way.swap ? (pair){value.y, value.x} : value;
}

static jp_rect stored_rect(turn way, jp_rect upright, pair stored_size) {
    pair corner = swapped_by(way, (pair){upright.x, upright.y});
    pair size = swapped_by(way, (pair){upright.width, upright.height});
    return (jp_rect){way.mirror_x ? stored_size.x - corner.x - size.x : corner.x,
                     way.mirror_y ? stored_size.y - corner.y - size.y : corner.y, size.x, size.y};
}

static pair subsampling(const jp_image *image, unsigned plane) {
    if (image->format == JP_FORMAT_NV12 && plane == 1) return (pair){2, 2};
    const jp_plane *rows = &image->planes[plane];
    return (pair){rows->subsample_x ? rows->subsample_x : 1,
                  rows->subsample_y ? rows->subsample_y : 1};
}

unsigned rescale(unsigned value, unsigned from_depth, unsigned to_depth) {
    uint64_t from_max = (1U << from_depth) - 1;
    uint64_t to_max = (1U << to_depth) - 1;
    return (unsigned)((value * to_max + from_max / 2) / from_max);
}

/* Rounds half up, and counts only the cell's pixels that lie inside the picture. */
static unsigned cell_mean(const reference *picture, pair cell, pair step, unsigned channel) {
    if (channel == OPAQUE) return (1U << picture->precision) - 1;
    unsigned sum = 0;
    unsigned count = 0;
    for (uint32_t y = cell.y * step.y; y < (cell.y + 1) * step.y && y < picture->height; y++) {
        for (uint32_t x = cell.x * step.x; x < (cell.x + 1) * step.x && x < picture->width; x++) {
            sum += reference_sample(picture, ((size_t)y * picture->width + x) * 3 + channel);
            count++;
        }
    }
    return count == 1 ? sum : (sum + count / 2) / count;
}

/* Cells lie on the stored picture's grid, from the one that holds the crop's stored corner. Each
 * plane is then turned on its own. */
static void fill_plane(const jp_image *image, unsigned plane, const reference *picture,
                       jp_rect stored_crop, turn way) {
    pair step = swapped_by(way, subsampling(image, plane));
    pair first = {stored_crop.x / step.x, stored_crop.y / step.y};
    pair cells = {(stored_crop.width + step.x - 1) / step.x,
                  (stored_crop.height + step.y - 1) / step.y};
    pair size = swapped_by(way, cells);
    unsigned count = formats[image->format].planes[plane].count;
    const unsigned *channel = formats[image->format].planes[plane].channel;
    unsigned full_depth = image->sample == JP_SAMPLE_U16 ? 16 : 8;
    unsigned depth = image->bit_depth ? image->bit_depth : full_depth;
    for (uint32_t y = 0; y < size.y; y++) {
        for (uint32_t x = 0; x < size.x; x++) {
            jp_rect stored = stored_rect(way, (jp_rect){x, y, 1, 1}, cells);
            pair cell = {first.x + stored.x, first.y + stored.y};
            for (unsigned i = 0; i < count; i++) {
                unsigned mean = cell_mean(picture, cell, step, channel[i]);
                pixels_set(image, plane, (size_t)x * count + i, y,
                           depth == picture->precision ? mean
                                                       : rescale(mean, picture->precision, depth));
            }
        }
    }
}

jp_image expected_pixels(bytes file, const jp_image *layout, jp_rect crop, unsigned orientation) {
    return expected_scaled_pixels(file, layout, crop, orientation, 1, false);
}

jp_image expected_scaled_pixels(bytes file, const jp_image *layout, jp_rect crop,
                                unsigned orientation, unsigned scale, bool blocky) {
    channels source = formats[layout->format].source;
    if (blocky && source == CHANNELS_RGB) source = CHANNELS_BLOCKY_RGB;
    reference picture = reference_decode_scaled(file, source, scale);
    assert_int_not_equal(picture.verdict, VERDICT_REFUSED);
    turn way = turns[orientation];
    pair stored_size = {picture.width, picture.height};
    pair upright_size = swapped_by(way, stored_size);
    if (!crop.width) crop = (jp_rect){0, 0, upright_size.x, upright_size.y};

    jp_image shape = *layout;
    shape.width = crop.width;
    shape.height = crop.height;
    jp_image image = pixels_like(&shape);
    for (unsigned plane = 0; plane < plane_count(&image); plane++)
        fill_plane(&image, plane, &picture, stored_rect(way, crop, stored_size), way);
    free(picture.pixels);
    return image;
}
