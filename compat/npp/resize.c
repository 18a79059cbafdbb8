/* Resizes. NPP interpolates both ways at once, where jp_resize rounds and clamps between its two
 * passes, so all but the area filter go through jp_warp. */
#include <math.h>
#include <stdlib.h>

#include "npp/task.h"

/* Destination pixel i is centred on i * ratio + start of the source, whose centres are whole. */
struct axis {
    double ratio, start;
};

static jp_matrix matrix_of(struct axis x, struct axis y, jp_filter filter) {
    double tie = filter == JP_FILTER_NEAREST ? POSITION_SLACK / 2 : 0;
    return (jp_matrix){{{x.ratio, 0, x.start + tie}, {0, y.ratio, y.start + tie}, {0, 0, 1}}};
}

struct resize {
    size_t count;
    bool is_batch; /* NPP's batches have conventions of their own */
    jp_filter filter;
    jp_image *images; /* the sources, then the destinations */
    jp_matrix *matrices;
};

static jp_status average(jp_stream *stream, const jp_image *from, const jp_image *to,
                         const jp_resize_geometry *geometry, size_t count) {
    jp_resize_options options = {
        .struct_size = sizeof options, .filter = JP_FILTER_AREA, .independent_alpha = true};
    return jp_resize(stream, from, to, geometry, count, &options);
}

static jp_status run_resize(jp_stream *stream, const jp_image *images, const void *details) {
    const struct resize *resize = details;
    const jp_image *to = images + resize->count;
    if (resize->filter == JP_FILTER_AREA) return average(stream, images, to, NULL, resize->count);
    jp_warp_options options = {.struct_size = sizeof options,
                               .filter = resize->filter,
                               .border = JP_BORDER_REPLICATE,
                               .inverse = true};
    return jp_warp(stream, images, to, resize->matrices, resize->count, &options);
}

/* NPP starts a quarter pixel early when it enlarges, and always in a batch. A batch reads the whole
 * image, so only there does the region's `first` pixel count. */
static struct axis resize_axis(const struct resize *resize, int first, int from, int to) {
    return (struct axis){(double)from / to, resize->is_batch ? first - 0.25
                                            : from < to      ? -0.25
                                                             : 0};
}

/* Outside batches, filters stop at the region's left and top, but at the image's other edges. */
static NppStatus plan_resize(struct call call, struct operand from, struct operand to,
                             struct resize *resize, size_t index) {
    if (!from.data || !to.data) return NPP_NULL_POINTER_ERROR;
    NppiRect source = intersection(from.roi, whole(from.size));
    NppiRect target = intersection(to.roi, whole(to.size));
    if (source.width < 2 || source.height < 2 || is_empty(target))
        return NPP_RESIZE_NO_OPERATION_ERROR;
    if (has_negative(from.roi) || has_negative(to.roi)) return NPP_SIZE_ERROR;
    NppiRect read = {source.x, source.y, from.size.width - source.x, from.size.height - source.y};
    if (resize->is_batch) read = whole(from.size);
    if (resize->filter == JP_FILTER_AREA) read = source;
    ENSURE(describe(call, from.data, from.step, read, &resize->images[index]));
    ENSURE(describe(call, to.data, to.step, target, &resize->images[resize->count + index]));
    if (resize->filter == JP_FILTER_AREA &&
        (target.width >= source.width || target.height >= source.height)) {
        return NPP_RESIZE_FACTOR_ERROR;
    }
    resize->matrices[index] =
        matrix_of(resize_axis(resize, source.x, source.width, target.width),
                  resize_axis(resize, source.y, source.height, target.height), resize->filter);
    return NPP_SUCCESS;
}

static NppStatus finish_resize(struct call call, const struct resize *resize) {
    return run_task(
        call, (struct task){resize->images, resize->count, resize->count, run_resize, resize});
}

static NppStatus resize_one(struct call call, struct operand from, struct operand to, int mode) {
    jp_image images[2];
    jp_matrix matrix;
    struct resize resize = {.count = 1, .images = images, .matrices = &matrix};
    ENSURE(choose_filter(mode, USUAL_MODES | SUPER_MODE | LANCZOS_MODE, &resize.filter));
    ENSURE(plan_resize(call, from, to, &resize, 0));
    return finish_resize(call, &resize);
}

/* Either form's arguments. The lists lie in device memory. */
struct batch {
    struct operand from, to; /* the sizes and regions that go with `list` */
    const NppiResizeBatchCXR *list;
    const NppiImageDescriptor *sources, *destinations;
    const NppiResizeBatchROI_Advanced *rois;
};

static NppStatus plan_plain_batch(struct call call, struct batch batch, struct resize *resize,
                                  void *room) {
    const NppiResizeBatchCXR *list = room;
    ENSURE(read_list(call, room, batch.list, resize->count * sizeof *list));
    for (size_t i = 0; i < resize->count; i++) {
        batch.from.data = (void *)list[i].pSrc, batch.from.step = list[i].nSrcStep;
        batch.to.data = list[i].pDst, batch.to.step = list[i].nDstStep;
        ENSURE(plan_resize(call, batch.from, batch.to, resize, i));
    }
    return NPP_SUCCESS;
}

static NppStatus plan_advanced_batch(struct call call, struct batch batch, struct resize *resize,
                                     void *room) {
    size_t count = resize->count;
    NppiImageDescriptor *from = room, *to = from + count;
    NppiResizeBatchROI_Advanced *rois = (NppiResizeBatchROI_Advanced *)(to + count);
    ENSURE(read_list(call, from, batch.sources, count * sizeof *from));
    ENSURE(read_list(call, to, batch.destinations, count * sizeof *to));
    ENSURE(read_list(call, rois, batch.rois, count * sizeof *rois));
    for (size_t i = 0; i < count; i++) {
        struct operand source = {from[i].pData, from[i].nStep, from[i].oSize, rois[i].oSrcRectROI};
        struct operand target = {to[i].pData, to[i].nStep, to[i].oSize, rois[i].oDstRectROI};
        ENSURE(plan_resize(call, source, target, resize, i));
    }
    return NPP_SUCCESS;
}

static NppStatus resize_batch(struct call call, struct batch batch, size_t count, int mode) {
    struct resize resize = {.count = count, .is_batch = true};
    if (!batch.list && !(batch.sources && batch.destinations && batch.rois))
        return NPP_NULL_POINTER_ERROR;
    if (count < 2) return NPP_BAD_ARGUMENT_ERROR;
    ENSURE(choose_filter(mode, USUAL_MODES | SUPER_MODE, &resize.filter));
    size_t list_bytes = 2 * sizeof *batch.sources + sizeof *batch.rois;
    resize.images = malloc(count * (2 * sizeof(jp_image) + sizeof(jp_matrix) + list_bytes));
    if (!resize.images) return NPP_MEMORY_ALLOCATION_ERR;
    resize.matrices = (jp_matrix *)(resize.images + 2 * count);
    NppStatus status = (batch.list ? plan_plain_batch : plan_advanced_batch)(
        call, batch, &resize, resize.matrices + count);
    if (status == NPP_SUCCESS) status = finish_resize(call, &resize);
    free(resize.images);
    return status;
}

/* The area filter takes whatever lies outside its source as zero, so a pixel that the source covers
 * only in part is read from a copy with a margin of zeros. */
static jp_status run_shifted_average(jp_stream *stream, const jp_image *images,
                                     const void *details) {
    jp_resize_geometry geometry = *(const jp_resize_geometry *)details;
    const jp_image *from = &images[0], *to = &images[1];
    uint32_t left = geometry.shift_x > POSITION_SLACK, top = geometry.shift_y > POSITION_SLACK;
    double right = ceil((to->width - geometry.shift_x) / geometry.factor_x - POSITION_SLACK);
    double bottom = ceil((to->height - geometry.shift_y) / geometry.factor_y - POSITION_SLACK);
    if (!left && !top && right <= from->width && bottom <= from->height)
        return average(stream, from, to, &geometry, 1);
    geometry.shift_x -= left * geometry.factor_x, geometry.shift_y -= top * geometry.factor_y;
    jp_image padded = {.width = (uint32_t)fmin(left + fmax(right, from->width), INT32_MAX),
                       .height = (uint32_t)fmin(top + fmax(bottom, from->height), INT32_MAX),
                       .format = from->format,
                       .sample = from->sample};
    jp_image inner;
    ENSURE(jp_image_alloc(stream, &padded));
    /* A binary threshold whose two values are zero clears the image. */
    jp_status status = jp_threshold(stream, &padded, &padded, 1, &(jp_threshold_options){0});
    if (status == JP_OK)
        status = jp_image_region(&padded, (jp_rect){left, top, from->width, from->height}, &inner);
    if (status == JP_OK) status = jp_image_copy(stream, from, &inner);
    if (status == JP_OK) status = average(stream, &padded, to, &geometry, 1);
    jp_image_free(&padded);
    return status;
}

/* Source position p lands on p * factor + shift, where pixel n covers n to n + 1. */
struct stretch {
    double factor, shift;
};

/* Narrows the destination's `*size` pixels from `*first` to those whose position is in the source
 * region. NPP widens that by a quarter pixel if the destination region is the longer one, whatever
 * the factor. An area's position is its start. */
static void narrow(struct stretch by, int from, int from_size, bool by_area, int *first,
                   int *size) {
    double origin = by.shift + (by_area ? 0 : 0.5 * by.factor - 0.5);
    double low = from - (from_size < *size ? 0.75 : 0.5), high = (double)from + from_size;
    double begin = ceil(low * by.factor + origin - POSITION_SLACK);
    double end = ceil(high * by.factor + origin - POSITION_SLACK);
    begin = fmax(begin, *first), end = fmin(end, (double)*first + *size);
    *size = end > begin && begin <= INT32_MAX ? (int)(end - begin) : 0;
    if (*size) *first = (int)begin;
}

static struct axis stretch_axis(struct stretch by, int first) {
    return (struct axis){1 / by.factor, (first + 0.5 - by.shift) / by.factor - 0.5};
}

/* The first area can start in the pixel before the region. */
static NppiRect read_by_areas(NppiRect roi) {
    int left = roi.x > 0, top = roi.y > 0;
    return (NppiRect){roi.x - left, roi.y - top, roi.width + left, roi.height + top};
}

/* The destination is described twice: first so that a bad step is reported ahead of a bad mode or
 * factor, and again once the factors have narrowed it. */
static NppStatus resize_by_factors(struct call call, struct operand from, struct operand to,
                                   struct stretch x, struct stretch y, int mode) {
    jp_image images[2];
    jp_matrix matrix;
    struct resize resize = {.count = 1, .images = images, .matrices = &matrix};
    bool by_area = mode == NPPI_INTER_SUPER;
    ENSURE(check_source(&from));
    if (has_negative(to.roi)) return NPP_SIZE_ERROR;
    NppiRect read = by_area ? read_by_areas(from.roi) : whole(from.size);
    ENSURE(describe(call, from.data, from.step, read, &images[0]));
    ENSURE(describe(call, to.data, to.step, to.roi, &images[1]));
    ENSURE(choose_filter(mode, USUAL_MODES | CUBIC2P_MODES | SUPER_MODE | LANCZOS_MODE,
                         &resize.filter));
    double limit = by_area ? 1 : INFINITY;
    if (!(x.factor > 0 && y.factor > 0 && x.factor < limit && y.factor < limit))
        return NPP_RESIZE_FACTOR_ERROR;
    narrow(x, from.roi.x, from.roi.width, by_area, &to.roi.x, &to.roi.width);
    narrow(y, from.roi.y, from.roi.height, by_area, &to.roi.y, &to.roi.height);
    ENSURE(describe(call, to.data, to.step, to.roi, &images[1]));
    if (by_area) {
        jp_resize_geometry geometry = {.factor_x = x.factor,
                                       .factor_y = y.factor,
                                       .shift_x = read.x * x.factor + x.shift - to.roi.x,
                                       .shift_y = read.y * y.factor + y.shift - to.roi.y};
        return run_task(call, (struct task){images, 1, 1, run_shifted_average, &geometry});
    }
    matrix = matrix_of(stretch_axis(x, to.roi.x), stretch_axis(y, to.roi.y), resize.filter);
    return finish_resize(call, &resize);
}

/* clang-format off */
#define RESIZE(...) \
    DEFINE(resize_one(call, SOURCE, (struct operand){to, to_step, to_size, to_roi}, mode), \
           __VA_ARGS__)
#define PLAIN_BATCH ((struct batch){.from = {.size = from_size, .roi = from_roi}, \
                                    .to = {.size = to_size, .roi = to_roi}, .list = list})
#define RESIZE_BATCH(...) DEFINE(resize_batch(call, PLAIN_BATCH, count, mode), __VA_ARGS__)
#define ADVANCED_BATCH ((void)widest, (void)tallest, \
                        (struct batch){.sources = from, .destinations = to, .rois = rois})
#define RESIZE_BATCH_ADVANCED(...) \
    DEFINE(resize_batch(call, ADVANCED_BATCH, count, mode), __VA_ARGS__)
#define RESIZE_SQR_PIXEL(...) \
    DEFINE(resize_by_factors(call, SOURCE, DESTINATION(to_roi), \
                             (struct stretch){factor_x, shift_x}, \
                             (struct stretch){factor_y, shift_y}, mode), __VA_ARGS__)

JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_RESIZE, RESIZE)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_RESIZE_BATCH, RESIZE_BATCH)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_RESIZE_BATCH_ADVANCED, RESIZE_BATCH_ADVANCED)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_RESIZE_SQR_PIXEL, RESIZE_SQR_PIXEL)
/* clang-format on */
