/* Checks of arguments, with the statuses that NPP 13 gives. */
#include "npp/task.h"

static void overlap(int first, int first_size, int second, int second_size, int *start, int *size) {
    int64_t end = (int64_t)first + first_size, second_end = (int64_t)second + second_size;
    if (second_end < end) end = second_end;
    *start = first > second ? first : second;
    *size = end > *start ? (int)(end - *start) : 0;
}

NppiRect intersection(NppiRect a, NppiRect b) {
    NppiRect both;
    overlap(a.x, a.width, b.x, b.width, &both.x, &both.width);
    overlap(a.y, a.height, b.y, b.height, &both.y, &both.height);
    return both;
}

NppStatus describe(struct call call, const void *data, int step, NppiRect rect, jp_image *image) {
    int64_t pixel_bytes = call.sample_bytes * call.channels;
    if (!data) return NPP_NULL_POINTER_ERROR;
    if (step <= 0 || step < rect.width * pixel_bytes) return NPP_STEP_ERROR;
    if (step % call.sample_bytes) return NPP_NOT_EVEN_STEP_ERROR;
    if ((uintptr_t)data % call.sample_bytes) return NPP_ALIGNMENT_ERROR;
    *image = (jp_image){.width = (uint32_t)rect.width,
                        .height = (uint32_t)rect.height,
                        .format = call.channels == 1   ? JP_FORMAT_GRAY
                                  : call.channels == 3 ? JP_FORMAT_RGB
                                                       : JP_FORMAT_RGBA,
                        .sample = call.sample_bytes == 1   ? JP_SAMPLE_U8
                                  : call.sample_bytes == 2 ? JP_SAMPLE_U16
                                                           : JP_SAMPLE_F32,
                        .planes = {{.data = (void *)data,
                                    .offset = (size_t)rect.y * step + rect.x * pixel_bytes,
                                    .pitch = (size_t)step}}};
    return NPP_SUCCESS;
}

NppStatus choose_filter(int mode, uint32_t allowed, jp_filter *filter) {
    static const jp_filter filters[] = {[NPPI_INTER_NN] = JP_FILTER_NEAREST,
                                        [NPPI_INTER_LINEAR] = JP_FILTER_BILINEAR,
                                        [NPPI_INTER_CUBIC] = JP_FILTER_LAGRANGE,
                                        [NPPI_INTER_CUBIC2P_CATMULLROM] = JP_FILTER_BICUBIC,
                                        [NPPI_INTER_SUPER] = JP_FILTER_AREA,
                                        [NPPI_INTER_LANCZOS] = JP_FILTER_LANCZOS};
    if ((size_t)mode >= COUNT_OF(filters) || !(allowed >> mode & 1)) return NPP_INTERPOLATION_ERROR;
    *filter = filters[mode];
    return *filter ? NPP_SUCCESS : NPP_NOT_SUPPORTED_MODE_ERROR;
}

NppStatus check_source(struct operand *from) {
    if (!from->data) return NPP_NULL_POINTER_ERROR;
    if (has_negative(whole(from->size)) || from->roi.x < 0 || from->roi.y < 0)
        return NPP_SIZE_ERROR;
    if (from->roi.x >= from->size.width || from->roi.y >= from->size.height)
        return NPP_WRONG_INTERSECTION_ROI_WARNING;
    from->roi = intersection(from->roi, whole(from->size));
    return from->roi.width < 2 || from->roi.height < 2 ? NPP_RECTANGLE_ERROR : NPP_SUCCESS;
}
