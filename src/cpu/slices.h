/* Shares the rows of a batch's images among the host threads. */
#ifndef JP_CPU_SLICES_H
#define JP_CPU_SLICES_H

#include "base/threads.h"
#include "jetpeg.h"

/* One of the equal parts of an image. */
struct slice {
    size_t image;
    uint32_t part, parts;
};

struct row_range {
    uint32_t top, end;
};

static inline struct row_range rows_of_slice(struct slice slice, uint32_t rows) {
    return (struct row_range){(uint32_t)((uint64_t)rows * slice.part / slice.parts),
                              (uint32_t)((uint64_t)rows * (slice.part + 1) / slice.parts)};
}

void run_slices(struct threads *threads, const jp_image *images, size_t count,
                void (*run)(const void *call, struct slice slice), const void *call);

#endif
