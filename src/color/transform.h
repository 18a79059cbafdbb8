/* The way from a file's colours to sRGB, which Little CMS works out. */
#ifndef JP_COLOR_TRANSFORM_H
#define JP_COLOR_TRANSFORM_H

#include "base/buffer.h"
#include "kernels/color/job.h"

enum color_method {
    COLORS_STAY, /* they are within a level of sRGB's, or there is a problem */
    COLORS_BY_MATRIX,
    COLORS_BY_GRID /* CMYK, and other profiles of tables: Little CMS itself, on the host */
};

/* What a file says about its colours. */
struct color_source {
    struct view bytes; /* an ICC profile, or else PNG's colour chunks */
    bool is_profile;
    unsigned channels; /* of the picture's colours: 1, 3 or 4 */
};

struct color_transform {
    enum color_method method;
    const char *problem; /* or null */
    void *grid; /* from four bytes a pixel to RGB in the first three; any thread may use it */
    struct color_tables tables;
};

/* Takes a zeroed transform. */
void build_transform(struct color_transform *transform, struct color_source source);
void free_transform(struct color_transform *transform);

/* `pixels` have four bytes each: RGB and one that stays, or inverted CMYK. */
void run_grid(const struct color_transform *transform, uint8_t *pixels, uint32_t count);

#endif
