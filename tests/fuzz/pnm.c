/* The command line's reader of PBM, PGM and PPM files. */
#include "pnm.h"

#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    jp_info info;
    if (pnm_probe(data, size, &info)) return 0;
    /* A bitmap's eight pixels to a byte are the most that a file can hold. */
    REQUIRE((uint64_t)info.width * info.height <= 8 * size);
    bool gray = info.components == 1 && size % 2;
    jp_image image = {.width = info.width,
                      .height = info.height,
                      .format = gray ? JP_FORMAT_GRAY : JP_FORMAT_RGB,
                      .bit_depth = size / 2 % 2 ? info.precision : 8,
                      .memory = JP_MEMORY_HOST};
    image.sample = image.bit_depth > 8 ? JP_SAMPLE_U16 : JP_SAMPLE_U8;
    jp_extent extent = jp_image_extent(&image, 0);
    image.planes[0] =
        (jp_plane){.data = malloc(extent.row_bytes * extent.rows), .pitch = extent.row_bytes};
    bool has_more;
    pnm_unpack(data, size, &image, &has_more);
    free(image.planes[0].data);
    return 0;
}
