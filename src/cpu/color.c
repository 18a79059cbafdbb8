#include "cpu/color.h"

#include "cpu/avx2.h"
#include "kernels/color.h"

static void gather_row(const struct rows *rows, size_t y, size_t width, uint8_t *restrict to) {
    size_t step = rows->step;
    u32 peak = rows->samples.peak;
    for (size_t c = 0; c < 4 && rows->channels[c].first; c++) {
        const uint8_t *from = rows->channels[c].first + y * rows->channels[c].pitch;
        if (peak == UINT8_MAX && rows->samples.bytes == 1) {
            for (size_t x = 0; x < width; x++) to[x * SRGB_PIXEL_BYTES + c] = from[x * step];
            continue;
        }
        for (size_t x = 0; x < width; x++, from += step) {
            u32 sample = (rows->samples.bytes == 1 ? *from : *(const uint16_t *)from) & peak;
            to[x * SRGB_PIXEL_BYTES + c] = (uint8_t)rescale(sample, UINT8_MAX, peak);
        }
    }
}

/* In runs, so that the matrix works on vectors between the two lookups. */
static void mix_pixels(const struct color_tables *tables, uint8_t *pixels, size_t count) {
    enum { RUN = 128 };
    i32 light[3][RUN] = {0}, mixed[3][RUN];
    for (size_t size; (size = min_size(count, RUN));
         count -= size, pixels += size * SRGB_PIXEL_BYTES) {
        for (size_t i = 0; i < size; i++) {
            for (size_t c = 0; c < 3; c++)
                light[c][i] = tables->light[c][pixels[i * SRGB_PIXEL_BYTES + c]];
        }
        for (size_t c = 0; c < 3; c++) {
            const i32 *row = tables->matrix[c];
            for (size_t i = 0; i < RUN; i++)
                mixed[c][i] =
                    mixed_light(light[0][i], light[1][i], light[2][i], row[0], row[1], row[2]);
        }
        for (size_t i = 0; i < size; i++) {
            for (size_t c = 0; c < 3; c++)
                pixels[i * SRGB_PIXEL_BYTES + c] = tables->levels[mixed[c][i]];
        }
    }
}

ALSO_IN_AVX2(run_matrix, mix_pixels,
             (const struct color_tables *tables, uint8_t *pixels, size_t count),
             (tables, pixels, count))

struct rows rows_in_srgb(const struct color_transform *transform, const struct rows *rows,
                         uint32_t width, uint8_t *memory) {
    size_t pitch = (size_t)width * SRGB_PIXEL_BYTES;
    for (size_t y = 0; y < rows->count; y++) {
        gather_row(rows, y, width, memory + y * pitch);
        if (transform->method == COLORS_BY_GRID) {
            run_grid(transform, memory + y * pitch, width);
        } else {
            run_matrix(&transform->tables, memory + y * pitch, width);
        }
    }
    struct rows converted =
        interleaved_rows(memory, pitch, SRGB_PIXEL_BYTES, (struct sample_range){1, UINT8_MAX});
    if (rows->is_cmyk || !rows->channels[3].first) converted.channels[3].first = NULL;
    converted.top = rows->top, converted.count = rows->count;
    return converted;
}
