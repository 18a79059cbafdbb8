/* The rows that resize. NPP antialiases only with its "super" filter, which stands beside box, so
 * the other antialiased rows are beside NPP's filter of the same name, which does less work. */
#include "primitive.h"

/* A row's variant is a jp_filter, with this added or not. */
enum { ANTIALIASED = 0x100 };

static int resize(const workload *work) {
    const int variant = work->primitive->variant;
    const jp_resize_options options = {.struct_size = sizeof options,
                                       .filter = variant & ~ANTIALIASED,
                                       .no_antialias = !(variant & ANTIALIASED)};
    return jp_resize(work->stream, work->from, work->to, NULL, work->count, &options);
}

#ifdef BENCH_NPP
static int npp_filter(const workload *work) {
    switch (work->primitive->variant & ~ANTIALIASED) {
    case JP_FILTER_BOX: return NPPI_INTER_SUPER;
    case JP_FILTER_BILINEAR: return NPPI_INTER_LINEAR;
    case JP_FILTER_BICUBIC: return NPPI_INTER_CUBIC;
    default: return NPPI_INTER_LANCZOS;
    }
}

static NppiSize size_of(const jp_image *image) {
    return (NppiSize){(int)image->width, (int)image->height};
}

static NppiRect whole(const jp_image *image) {
    return (NppiRect){0, 0, (int)image->width, (int)image->height};
}

static int npp_resize(const workload *work) {
    const jp_image *from = work->from, *to = work->to;
    int status = 0;
    for (size_t i = 0; i < work->count && status >= 0; i++) {
        status =
            nppiResize_8u_C3R_Ctx(NPP_ROWS(from[i]), size_of(from), whole(from), NPP_ROWS(to[i]),
                                  size_of(to), whole(to), npp_filter(work), work->npp);
    }
    return status;
}

static jp_status upload_list(workload *work) {
    NppiResizeBatchCXR list[MAX_BATCH] = {0};
    for (size_t i = 0; i < work->count; i++) {
        list[i] = (NppiResizeBatchCXR){NPP_ROWS(work->from[i]), NPP_ROWS(work->to[i])};
    }
    jp_image on_host = work->extra[0] = (jp_image)IMAGE(sizeof list, 1, GRAY, U8);
    on_host.memory = JP_MEMORY_HOST;
    on_host.planes[0] = (jp_plane){.data = list, .pitch = sizeof list};
    const jp_status status = jp_image_alloc(work->stream, work->extra);
    return status < 0 ? status : jp_image_copy(work->stream, &on_host, work->extra);
}

/* The batched call has no Lanczos. */
static int npp_resize_batch(const workload *work) {
    if (npp_filter(work) == NPPI_INTER_LANCZOS || work->count == 1) return npp_resize(work);
    return nppiResizeBatch_8u_C3R_Ctx(
        size_of(work->from), whole(work->from), size_of(work->to), whole(work->to),
        npp_filter(work), work->extra[0].planes[0].data, (unsigned)work->count, work->npp);
}
#endif

#define ROW(w, h, words, filter)                                                                   \
    {                                                                                              \
        "resize to " #w "x" #h ", " words, FULL_HD(RGB, U8), IMAGE(w, h, RGB, U8), filter, resize, \
            WITH_NPP(npp_resize), WITH_NPP(npp_resize_batch), WITH_NPP(upload_list)                \
    }

#define PLAIN_ROWS(w, h)                                                                           \
    ROW(w, h, "bilinear", JP_FILTER_BILINEAR), ROW(w, h, "bicubic", JP_FILTER_BICUBIC),            \
        ROW(w, h, "Lanczos", JP_FILTER_LANCZOS)

#define ANTIALIASED_ROWS(w, h)                                                                     \
    ROW(w, h, "antialiased box", JP_FILTER_BOX | ANTIALIASED),                                     \
        ROW(w, h, "antialiased bicubic", JP_FILTER_BICUBIC | ANTIALIASED),                         \
        ROW(w, h, "antialiased Lanczos", JP_FILTER_LANCZOS | ANTIALIASED)

const primitive resize_primitives[] = {
    PLAIN_ROWS(960, 540),        ANTIALIASED_ROWS(960, 540), PLAIN_ROWS(1280, 720),
    ANTIALIASED_ROWS(1280, 720), PLAIN_ROWS(3840, 2160),     {0},
};
