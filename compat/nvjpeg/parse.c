/* What a file's headers say. */
#include <string.h>

#include "nvjpeg/objects.h"

static const struct cell CHROMA_CELLS[] = {
    [NVJPEG_CSS_444] = {1, 1}, [NVJPEG_CSS_422] = {2, 1}, [NVJPEG_CSS_420] = {2, 2},
    [NVJPEG_CSS_440] = {1, 2}, [NVJPEG_CSS_411] = {4, 1}, [NVJPEG_CSS_410] = {4, 2},
    [NVJPEG_CSS_410V] = {2, 4}};

struct cell chroma_cell(nvjpegChromaSubsampling_t subsampling) {
    return (size_t)subsampling < COUNT_OF(CHROMA_CELLS) ? CHROMA_CELLS[subsampling]
                                                        : (struct cell){0};
}

static uint32_t largest(const uint8_t *factors, unsigned count) {
    uint32_t most = 1;
    for (unsigned i = 0; i < count; i++) most = factors[i] > most ? factors[i] : most;
    return most;
}

struct cell component_cell(const jp_info *info, unsigned component) {
    uint32_t across = largest(info->sampling_x, info->components);
    uint32_t down = largest(info->sampling_y, info->components);
    uint32_t x = info->sampling_x[component], y = info->sampling_y[component];
    return across % x || down % y ? (struct cell){0} : (struct cell){across / x, down / y};
}

static bool has_cell(const jp_info *info, unsigned component, struct cell wanted) {
    struct cell cell = component_cell(info, component);
    return wanted.width && cell.width == wanted.width && cell.height == wanted.height;
}

static nvjpegChromaSubsampling_t subsampling_of(const jp_info *info) {
    if (info->components == 1) return NVJPEG_CSS_GRAY;
    if (info->components < 3 || !has_cell(info, 0, (struct cell){1, 1})) return NVJPEG_CSS_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(CHROMA_CELLS); i++) {
        if (has_cell(info, 1, CHROMA_CELLS[i]) && has_cell(info, 2, CHROMA_CELLS[i]))
            return (nvjpegChromaSubsampling_t)i;
    }
    return NVJPEG_CSS_UNKNOWN;
}

static unsigned component_side(uint32_t side, const uint8_t *factors, unsigned count,
                               unsigned component) {
    uint32_t most = largest(factors, count);
    return component < count ? (side * factors[component] + most - 1) / most : 0;
}

nvjpegStatus_t probe(const uint8_t *data, size_t size, jp_info *info) {
    jp_status status = jp_probe(data, size, info);
    if (status == JP_ERROR_DAMAGED && !reaches_a_scan(data, size)) {
        return NVJPEG_STATUS_INCOMPLETE_BITSTREAM;
    }
    return status_of(status);
}

nvjpegStatus_t nvjpegGetImageInfo(nvjpegHandle_t handle, const unsigned char *data, size_t size,
                                  int *components, nvjpegChromaSubsampling_t *subsampling,
                                  int *widths, int *heights) {
    REQUIRE(handle && data && components && subsampling && widths && heights);
    jp_info info;
    ENSURE(probe(data, size, &info));
    *components = (int)info.components, *subsampling = subsampling_of(&info);
    for (unsigned i = 0; i < NVJPEG_MAX_COMPONENT; i++) {
        widths[i] = (int)component_side(info.width, info.sampling_x, info.components, i);
        heights[i] = (int)component_side(info.height, info.sampling_y, info.components, i);
    }
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamCreate(nvjpegHandle_t handle, nvjpegJpegStream_t *file) {
    REQUIRE(handle && file);
    return CREATE(file);
}

nvjpegStatus_t nvjpegJpegStreamDestroy(nvjpegJpegStream_t file) {
    REQUIRE(file);
    free(file->copy.data);
    free(file->tables.data);
    free(file);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamParse(nvjpegHandle_t handle, const unsigned char *data, size_t size,
                                     int save_metadata, int save_data, nvjpegJpegStream_t file) {
    REQUIRE(handle && data && file);
    file->info = (jp_info){0};
    if (size < SMALLEST_FILE) return NVJPEG_STATUS_BAD_JPEG;
    if (save_metadata || save_data || file->tables.size) {
        ENSURE(bytes_resize(&file->copy, file->tables.size + size));
        memcpy(file->copy.data + file->tables.size, data, size);
        prepend_tables(file->copy.data, &file->tables);
        data = file->copy.data, size = file->copy.size;
    }
    ENSURE(probe(data, size, &file->info));
    file->data = data, file->size = size;
    file->has_quantizers = read_quantizers(data, size, file->quantizers);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamParseHeader(nvjpegHandle_t handle, const unsigned char *data,
                                           size_t size, nvjpegJpegStream_t file) {
    return nvjpegJpegStreamParse(handle, data, size, 0, 0, file);
}

nvjpegStatus_t nvjpegJpegStreamParseTables(nvjpegHandle_t handle, const unsigned char *data,
                                           size_t size, nvjpegJpegStream_t file) {
    REQUIRE(handle && data && file);
    return keep_tables(&file->tables, data, size);
}

nvjpegStatus_t nvjpegJpegStreamGetJpegEncoding(nvjpegJpegStream_t file,
                                               nvjpegJpegEncoding_t *encoding) {
    REQUIRE(is_parsed(file) && encoding);
    *encoding = file->info.arithmetic ? NVJPEG_ENCODING_UNKNOWN
                                      : NVJPEG_ENCODING_BASELINE_DCT + file->info.process;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamGetFrameDimensions(nvjpegJpegStream_t file, unsigned *width,
                                                  unsigned *height) {
    REQUIRE(is_parsed(file) && width && height);
    *width = file->info.width, *height = file->info.height;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamGetComponentsNum(nvjpegJpegStream_t file, unsigned *components) {
    REQUIRE(is_parsed(file) && components);
    *components = file->info.components;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamGetComponentDimensions(nvjpegJpegStream_t file, unsigned component,
                                                      unsigned *width, unsigned *height) {
    REQUIRE(is_parsed(file) && component < file->info.components && width && height);
    const jp_info *info = &file->info;
    *width = component_side(info->width, info->sampling_x, info->components, component);
    *height = component_side(info->height, info->sampling_y, info->components, component);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamGetExifOrientation(nvjpegJpegStream_t file,
                                                  nvjpegExifOrientation_t *orientation) {
    REQUIRE(is_parsed(file) && orientation);
    bool has_exif = file->info.metadata & JP_METADATA_EXIF;
    /* Both libraries number orientations as EXIF does. */
    *orientation =
        has_exif ? (nvjpegExifOrientation_t)file->info.orientation : NVJPEG_ORIENTATION_UNKNOWN;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamGetSamplePrecision(nvjpegJpegStream_t file, unsigned *precision) {
    REQUIRE(is_parsed(file) && precision);
    *precision = file->info.precision;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamGetChromaSubsampling(nvjpegJpegStream_t file,
                                                    nvjpegChromaSubsampling_t *subsampling) {
    REQUIRE(is_parsed(file) && subsampling);
    *subsampling = subsampling_of(&file->info);
    return NVJPEG_STATUS_SUCCESS;
}
