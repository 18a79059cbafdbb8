/* Decoding parameters, and what they mean for one file in jetpeg's terms. */
#include "nvjpeg/objects.h"

nvjpegStatus_t nvjpegDecodeParamsCreate(nvjpegHandle_t handle, nvjpegDecodeParams_t *params) {
    REQUIRE(handle && params);
    return CREATE(params);
}

nvjpegStatus_t nvjpegDecodeParamsDestroy(nvjpegDecodeParams_t params) {
    REQUIRE(params);
    free(params);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeParamsSetOutputFormat(nvjpegDecodeParams_t params,
                                                 nvjpegOutputFormat_t format) {
    REQUIRE(params && (unsigned)format <= NVJPEG_OUTPUT_FORMAT_MAX);
    params->format = format, params->has_format = true;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeParamsSetROI(nvjpegDecodeParams_t params, int x, int y, int width,
                                        int height) {
    bool whole = width == -1 && height == -1;
    REQUIRE(params && x >= 0 && y >= 0 && (whole || (width > 0 && height > 0)));
    params->region = whole ? (jp_rect){0} : (jp_rect){x, y, width, height};
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeParamsSetAllowCMYK(nvjpegDecodeParams_t params, int allow) {
    REQUIRE(params);
    params->allow_cmyk = allow;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeParamsSetScaleFactor(nvjpegDecodeParams_t params,
                                                nvjpegScaleFactor_t scale) {
    REQUIRE(params && (unsigned)scale <= NVJPEG_SCALE_1_BY_8);
    params->scale = scale;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeParamsSetExifOrientation(nvjpegDecodeParams_t params,
                                                    nvjpegExifOrientation_t orientation) {
    REQUIRE(params && (unsigned)orientation <= NVJPEG_ORIENTATION_ROTATE_270);
    params->orientation = orientation;
    return NVJPEG_STATUS_SUCCESS;
}

void adopt_planes(jp_image *image, const nvjpegImage_t *planes, const jp_context *context) {
    image->memory = caller_memory(context);
    for (unsigned i = 0; jp_image_extent(image, i).rows; i++) {
        image->planes[i].data = planes->channel[i], image->planes[i].pitch = planes->pitch[i];
    }
}

static bool is_whole(const jp_info *info, unsigned component) {
    struct cell cell = component_cell(info, component);
    return cell.width == 1 && cell.height == 1;
}

static bool is_decodable(const jp_info *info) {
    for (unsigned i = 0; i < info->components && i < NVJPEG_MAX_COMPONENT; i++) {
        if (!component_cell(info, i).width) return false;
    }
    return info->color_space != JP_COLOR_UNKNOWN;
}

static bool stores_whole_rgb(const jp_info *info) {
    return info->color_space == JP_COLOR_RGB && is_whole(info, 1) && is_whole(info, 2);
}

/* Callers size these planes by nvjpegGetImageInfo, which gives a grey file no chroma. */
static void choose_planes(const jp_info *info, bool transposed, jp_image *image) {
    image->format = info->components < 3 ? JP_FORMAT_GRAY : JP_FORMAT_YUV;
    for (unsigned i = 0; i < info->components && i < 3; i++) {
        struct cell cell = component_cell(info, i);
        image->planes[i].subsample_x = transposed ? cell.height : cell.width;
        image->planes[i].subsample_y = transposed ? cell.width : cell.height;
    }
}

/* Returns whether jetpeg can give this file in this format. */
static bool choose_format(const jp_info *info, nvjpegOutputFormat_t format, bool transposed,
                          jp_image *image) {
    static const jp_format fixed[] = {
        [NVJPEG_OUTPUT_Y] = JP_FORMAT_GRAY,         [NVJPEG_OUTPUT_RGB] = JP_FORMAT_RGB_PLANAR,
        [NVJPEG_OUTPUT_BGR] = JP_FORMAT_BGR_PLANAR, [NVJPEG_OUTPUT_RGBI] = JP_FORMAT_RGB,
        [NVJPEG_OUTPUT_BGRI] = JP_FORMAT_BGR,       [NVJPEG_OUTPUT_NV12] = JP_FORMAT_NV12,
        [NVJPEG_OUTPUT_YUY2] = JP_FORMAT_YUYV};
    bool gray = info->color_space == JP_COLOR_GRAY, rgb = stores_whole_rgb(info);
    switch (format) {
    case NVJPEG_OUTPUT_UNCHANGED:
        choose_planes(info, transposed, image);
        if (rgb) image->format = JP_FORMAT_RGB_PLANAR;
        return gray || rgb || info->color_space == JP_COLOR_YCBCR;
    case NVJPEG_OUTPUT_YUV: choose_planes(info, transposed, image); return true;
    case NVJPEG_OUTPUT_UNCHANGEDI_U16:
        image->format = gray ? JP_FORMAT_GRAY : JP_FORMAT_RGB;
        image->sample = JP_SAMPLE_U16, image->bit_depth = info->precision;
        return gray || rgb;
    case NVJPEG_OUTPUT_UNCHANGEDI: /* YCbCr is upsampled, and packed as if it were RGB */
        image->format = gray ? JP_FORMAT_GRAY : JP_FORMAT_RGB;
        return gray || rgb || info->color_space == JP_COLOR_YCBCR;
    default: image->format = fixed[format]; return true;
    }
}

nvjpegStatus_t plan_decoding(const jp_info *info, const struct nvjpegDecodeParams *params,
                             jp_source *source, jp_image *image) {
    bool transposed = params->orientation >= NVJPEG_ORIENTATION_TRANSPOSE;
    uint32_t width = transposed ? info->height : info->width;
    uint32_t height = transposed ? info->width : info->height;
    uint32_t scale = 1U << params->scale;
    jp_rect region = params->region.width ? params->region : (jp_rect){0, 0, width, height};
    REQUIRE(region.x + region.width <= width && region.y + region.height <= height);
    *image = (jp_image){.width = (region.width + scale - 1) / scale,
                        .height = (region.height + scale - 1) / scale};
    source->crop = (jp_rect){region.x / scale, region.y / scale, image->width, image->height};
    source->scale = scale;
    source->orientation =
        params->orientation ? (jp_orientation)params->orientation : JP_ORIENT_COPY;
    /* Callers take the first component's size for the picture's. */
    bool possible = is_decodable(info) && is_whole(info, 0) &&
                    (info->components < 4 || params->allow_cmyk) &&
                    (scale == 1 || info->process != JP_PROCESS_LOSSLESS) &&
                    choose_format(info, params->format, transposed, image);
    return possible ? NVJPEG_STATUS_SUCCESS : NVJPEG_STATUS_JPEG_NOT_SUPPORTED;
}

/* nvJPEG's answer is zero for a file that it can decode. */
nvjpegStatus_t nvjpegDecodeBatchedSupportedEx(nvjpegHandle_t handle, nvjpegJpegStream_t file,
                                              nvjpegDecodeParams_t params, int *refused) {
    REQUIRE(handle && is_parsed(file) && params && refused);
    *refused = plan_decoding(&file->info, params, &(jp_source){0}, &(jp_image){0}) != 0;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeBatchedSupported(nvjpegHandle_t handle, nvjpegJpegStream_t file,
                                            int *refused) {
    struct nvjpegDecodeParams params = plain_params(NVJPEG_OUTPUT_RGB);
    return nvjpegDecodeBatchedSupportedEx(handle, file, &params, refused);
}
