/* The rows that rotate and remap. Like NPP, they leave pixels that the source misses untouched. */
#include "primitive.h"

/* About the picture's centre. */
static const double DEGREES = 30, SHIFT_X = -141, SHIFT_Y = 552;

static jp_warp_options options_of(const workload *work) {
    return (jp_warp_options){.struct_size = sizeof(jp_warp_options),
                             .filter = (jp_filter)work->primitive->variant,
                             .border = JP_BORDER_UNTOUCHED};
}

static int warp(const workload *work, jp_matrix matrix) {
    const jp_warp_options options = options_of(work);
    jp_matrix matrices[MAX_BATCH];
    for (size_t i = 0; i < work->count; i++) matrices[i] = matrix;
    return jp_warp(work->stream, work->from, work->to, matrices, work->count, &options);
}

static int rotate(const workload *work) {
    return warp(work, jp_rotation(DEGREES, SHIFT_X, SHIFT_Y));
}

static const jp_matrix PERSPECTIVE = {{{1.1, 0.1, -50}, {0.05, 1.1, -30}, {5e-5, 5e-5, 1}}};

static int tilt(const workload *work) {
    return warp(work, PERSPECTIVE);
}

/* All images share one pair of maps, which enlarge a little and mirror. */
static jp_status make_maps(workload *work) {
    jp_image map = FULL_HD(GRAY, F32);
    map.memory = JP_MEMORY_HOST, map.planes[0].pitch = WIDTH * sizeof(float);
    jp_status status = jp_image_alloc(work->stream, &map);
    for (int axis = 0; axis < 2 && status >= 0; axis++) {
        float *entry = map.planes[0].data;
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++)
                *entry++ = axis ? HEIGHT - 1 - y * 0.97F : x * 0.97F + 3.3F;
        }
        work->extra[axis] = (jp_image)FULL_HD(GRAY, F32);
        status = jp_image_alloc(work->stream, &work->extra[axis]);
        if (status >= 0) status = jp_image_copy(work->stream, &map, &work->extra[axis]);
    }
    jp_image_free(&map);
    return status;
}

static int remap(const workload *work) {
    const jp_warp_options options = options_of(work);
    jp_image maps[2 * MAX_BATCH];
    for (size_t i = 0; i < 2 * work->count; i++) maps[i] = work->extra[i % 2];
    return jp_remap(work->stream, work->from, work->to, maps, work->count, &options);
}

#ifdef BENCH_NPP
static const NppiSize SIZE = {WIDTH, HEIGHT};
static const NppiRect WHOLE = {0, 0, WIDTH, HEIGHT};

static int npp_mode(const workload *work) {
    switch (work->primitive->variant) {
    case JP_FILTER_NEAREST: return NPPI_INTER_NN;
    case JP_FILTER_BILINEAR: return NPPI_INTER_LINEAR;
    case JP_FILTER_BICUBIC: return NPPI_INTER_CUBIC;
    default: return NPPI_INTER_LANCZOS;
    }
}

/* An image as NPP's geometry functions take a source. */
#define NPP_SOURCE(image) (image).planes[0].data, SIZE, (int)(image).planes[0].pitch, WHOLE

static int npp_rotate(const workload *work) {
    int status = 0;
    for (size_t i = 0; i < work->count && status >= 0; i++) {
        status = nppiRotate_8u_C3R_Ctx(NPP_SOURCE(work->from[i]), NPP_ROWS(work->to[i]), WHOLE,
                                       DEGREES, SHIFT_X, SHIFT_Y, npp_mode(work), work->npp);
    }
    return status;
}

static int npp_tilt(const workload *work) {
    int status = 0;
    for (size_t i = 0; i < work->count && status >= 0; i++) {
        status = nppiWarpPerspective_8u_C3R_Ctx(NPP_SOURCE(work->from[i]), NPP_ROWS(work->to[i]),
                                                WHOLE, PERSPECTIVE.m, npp_mode(work), work->npp);
    }
    return status;
}

static int npp_remap(const workload *work) {
    int status = 0;
    for (size_t i = 0; i < work->count && status >= 0; i++) {
        status = nppiRemap_8u_C3R_Ctx(NPP_SOURCE(work->from[i]), NPP_ROWS(work->extra[0]),
                                      NPP_ROWS(work->extra[1]), NPP_ROWS(work->to[i]), SIZE,
                                      npp_mode(work), work->npp);
    }
    return status;
}
#endif

#define ROW(name, filter, call, first)                                                             \
    {                                                                                              \
        name, FULL_HD(RGB, U8), FULL_HD(RGB, U8), JP_FILTER_##filter, call, WITH_NPP(npp_##call),  \
            .prepare = (first)                                                                     \
    }

const primitive warp_primitives[] = {
    ROW("rotate by 30 degrees, nearest", NEAREST, rotate, NULL),
    ROW("rotate by 30 degrees, bilinear", BILINEAR, rotate, NULL),
    ROW("rotate by 30 degrees, bicubic", BICUBIC, rotate, NULL),
    ROW("perspective, bilinear", BILINEAR, tilt, NULL),
    ROW("remap, bilinear", BILINEAR, remap, make_maps),
    ROW("remap, bicubic", BICUBIC, remap, make_maps),
    ROW("remap, Lanczos", LANCZOS, remap, make_maps),
    {0},
};
