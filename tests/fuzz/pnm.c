/* The reader of PBM, PGM and PPM files, and the way from its rows to an image of any layout. */
#include "codecs/sources.h"
#include "cpu/decode.h"
#include "image/format.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    jp_source source = {.data = data, .size = size, .orientation = size / 3 % 9};
    jp_image image = {.format = size % (JP_FORMAT_GRAY + 1), .sample = size / 2 % 2};
    jp_result result = {0};
    struct decoding decoding = {.image = &image, .result = &result};
    jp_decode_options options = {.codecs = JP_CODEC_BIT(JP_CODEC_PNM)};
    if (prepare_decoding(&decoding, &source, &options, &image) < 0) return 0;
    /* A bitmap's eight pixels to a byte are the most that a file can hold. */
    REQUIRE((uint64_t)image.width * image.height <= 8 * size);
    image = packed_image(&image, JP_MEMORY_HOST, malloc(packed_size(&image)), 0);
    cpu_decode(&decoding, &image, 0);
    free(image.planes[0].data);
    return 0;
}
