/* Shares the rows of a batch's images among the host threads. */
#ifndef JP_CPU_BANDS_H
#define JP_CPU_BANDS_H

#include "base/threads.h"
#include "jetpeg.h"

/* One of the equal parts of an image. */
struct band {
    size_t image;
    uint32_t part, parts;
};

struct row_range {
    uint32_t top, end;
};

static inline struct row_range rows_of_band(struct band band, uint32_t rows) {
    return (struct row_range){(uint32_t)((uint64_t)rows * band.part / band.parts),
                              (uint32_t)((uint64_t)rows * (band.part + 1) / band.parts)};
}

void run_bands(struct threads *threads, const jp_image *images, size_t count,
               void (*run)(const void *call, struct band band), const void *call);

#endif
