/* YUV and NV12 outputs from libjpeg-turbo's raw components. */
#include "base/sizes.h"
#include "cpu/decode.h"
#include "cpu/place.h"
#include "image/format.h"

enum { MAX_MCU_ROWS = 4 * DCTSIZE };

/* Returns the bytes that the planes need, with whole MCUs. */
static size_t lay_out_planes(j_decompress_ptr decoder, struct picture *picture) {
    size_t size = 0;
    for (unsigned i = 0; i < picture->plane_count; i++) {
        const jpeg_component_info *component = &decoder->comp_info[i];
        picture->planes[i].origin = (u32)size;
        picture->planes[i].pitch = (u32)round_up((size_t)component->width_in_blocks * DCTSIZE, 32);
        size += (size_t)picture->planes[i].pitch * decoder->total_iMCU_rows *
                (size_t)component->v_samp_factor * DCTSIZE;
    }
    return size;
}

static void read_components(j_decompress_ptr decoder, const struct picture *picture,
                            uint8_t *memory) {
    JSAMPROW rows[COMPONENT_SLOTS][MAX_MCU_ROWS];
    JSAMPARRAY planes[COMPONENT_SLOTS] = {rows[0], rows[1], rows[2], rows[3]};
    for (size_t mcu_row = 0; mcu_row < decoder->total_iMCU_rows; mcu_row++) {
        for (unsigned i = 0; i < picture->plane_count; i++) {
            const struct component_plane *plane = &picture->planes[i];
            size_t count = (size_t)decoder->comp_info[i].v_samp_factor * plane->block_size;
            for (size_t row = 0; row < count; row++) {
                rows[i][row] = memory + plane->origin + (mcu_row * count + row) * plane->pitch;
            }
        }
        jpeg_read_raw_data(decoder, planes, (JDIMENSION)decoder->max_v_samp_factor * DCTSIZE);
    }
}

static void fill_row(uint8_t *row, const uint8_t *memory, const struct picture *picture,
                     const struct yuv_source *source, uint32_t y) {
    for (uint32_t x = source->cells.x; x < source->cells.x + source->cells.width; x++) {
        uint32_t mean = source->as_stored ? 0
                                          : cell_mean(memory, picture, x, y, source->cell_width,
                                                      source->cell_height);
        for (unsigned c = source->first_channel; c < source->first_channel + source->channels;
             c++) {
            *row++ = (uint8_t)(source->as_stored ? sample_at(memory, &picture->planes[c], x, y)
                                                 : mean >> 8 * c);
        }
    }
}

void read_yuv_planes(j_decompress_ptr decoder, const struct decoding *decoding,
                     const jp_image *image) {
    decoder->raw_data_out = TRUE;
    decoder->out_color_space = decoder->jpeg_color_space;
    jpeg_start_decompress(decoder);
    struct picture picture = picture_of(decoding);
    /* libjpeg-turbo refuses a gigabyte in one piece, so the planes' 32-bit origins hold. */
    uint8_t *memory = decoder_scratch(decoder, lay_out_planes(decoder, &picture));
    uint8_t *row = decoder_scratch(decoder, 2 * (size_t)picture.width);
    read_components(decoder, &picture, memory);
    for (unsigned plane = 0; plane < plane_count(image); plane++) {
        struct yuv_source source = yuv_source_of(decoding, &picture, plane);
        for (uint32_t y = 0; y < source.cells.height; y++) {
            fill_row(row, memory, &picture, &source, source.cells.y + y);
            place_rows(image, plane, decoding->turn,
                       (struct stored_rows){row, source.channels, 0, y, 1});
        }
    }
}
