/* One row of the operations' benchmark: the same work as jetpeg does it, and as NPP does. */
#ifndef BENCH_OPERATIONS_PRIMITIVE_H
#define BENCH_OPERATIONS_PRIMITIVE_H

#include <jetpeg.h>

#include "base.h"

#ifdef BENCH_NPP
#include <nppi.h>
#define WITH_NPP(function) function
#else
#define WITH_NPP(function) NULL
#endif

enum { WIDTH = 1920, HEIGHT = 1080, MAX_BATCH = 64 };

typedef struct primitive primitive;

/* Images on one device, with tight rows. The sources hold noise. */
typedef struct {
    const primitive *primitive;
    jp_stream *stream;
    size_t count;
    jp_image from[MAX_BATCH], to[MAX_BATCH];
    jp_image extra[2]; /* for `prepare` to allocate; freed with the rest */
#ifdef BENCH_NPP
    NppStreamContext npp;
#endif
} workload;

/* Queues the work for all images. Returns a jp_status or an NppStatus: negative for an error. */
typedef int workload_call(const workload *work);

struct primitive {
    const char *name;
    jp_image from, to; /* sizes, formats and sample types */
    int variant;       /* for its own functions, such as a filter */
    workload_call *run;
    workload_call *npp, *npp_batched;     /* either may be null; the faster one counts */
    jp_status (*prepare)(workload *work); /* may be null */
};

/* Each ends with a row without a name. */
extern const primitive resize_primitives[];
extern const primitive pixel_primitives[];
extern const primitive warp_primitives[];

#define IMAGE(w, h, layout, type)                                                                  \
    { .width = (w), .height = (h), .format = JP_FORMAT_##layout, .sample = JP_SAMPLE_##type }
#define FULL_HD(layout, type) IMAGE(WIDTH, HEIGHT, layout, type)

/* An image's first plane, as NPP takes it: a pointer and a step. */
#define NPP_ROWS(image) (image).planes[0].data, (int)(image).planes[0].pitch

#endif
