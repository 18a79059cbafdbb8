/* RGB and grey outputs from libjpeg-turbo's scanlines. */
#include "base/sizes.h"
#include "cpu/decode.h"
#include "cpu/place.h"
#include "image/format.h"

enum { BAND_ROWS = 16 };

/* Interleaved pixels in one of the layouts that pass through here. */
struct layout {
    unsigned channels, sample_bytes;
    uint32_t peak;
};

static struct layout output_layout(const jp_image *image) {
    return (struct layout){channel_count(image), sample_bytes(image), peak_level(image)};
}

/* Whether libjpeg-turbo can write the output's pixels itself. */
static bool converts_itself(const jp_info *info, struct layout out) {
    return info->precision == 8 && info->process != JP_PROCESS_LOSSLESS && info->components < 4 &&
           out.sample_bytes == 1 && out.peak == 255;
}

static J_COLOR_SPACE choose_color_space(const jp_info *info, const jp_image *image) {
    struct layout out = output_layout(image);
    bool reversed = has_blue_first(format_of(image->format));
    if (converts_itself(info, out)) {
        if (out.channels == 1) return JCS_GRAYSCALE;
        if (out.channels == 4) return reversed ? JCS_EXT_BGRA : JCS_EXT_RGBA;
        return reversed ? JCS_EXT_BGR : JCS_EXT_RGB;
    }
    if (info->components == 4) return JCS_CMYK;
    bool luma_alone = out.channels == 1 && info->color_space == JP_COLOR_YCBCR;
    return info->components == 1 || luma_alone ? JCS_GRAYSCALE : JCS_RGB;
}

/* `first` is the next row, and `count` rows follow it. */
static void read_rows(j_decompress_ptr decoder, uint8_t *first, size_t pitch, unsigned count) {
    union {
        JSAMPROW bytes[BAND_ROWS];
        short *twelve[BAND_ROWS];
        unsigned short *sixteen[BAND_ROWS];
    } rows;
    for (unsigned i = 0; i < count; i++) rows.bytes[i] = first + i * pitch;
    for (unsigned done = 0; done < count;) {
#if BUILT_FOR_TURBO_3
        if (decoder->data_precision > 8) {
            done += decoder->data_precision > 12
                        ? jpeg16_read_scanlines(decoder, rows.sixteen + done, count - done)
                        : jpeg12_read_scanlines(decoder, rows.twelve + done, count - done);
            continue;
        }
#endif
        done += jpeg_read_scanlines(decoder, rows.bytes + done, count - done);
    }
}

static void convert_pixel(const uint8_t *from, struct layout in, uint8_t *to, struct layout out,
                          bool reversed) {
    u32 value[4] = {0};
    for (unsigned c = 0; c < in.channels; c++) {
        value[c] = (in.sample_bytes == 1 ? from[c] : ((const uint16_t *)from)[c]) & in.peak;
    }
    finish_pixel(value, (struct depth){in.channels, in.peak},
                 (struct depth){out.channels, out.peak}, reversed);
    for (unsigned c = 0; c < out.channels; c++) {
        if (out.sample_bytes == 1) {
            to[c] = (uint8_t)value[c];
        } else {
            ((uint16_t *)to)[c] = (uint16_t)value[c];
        }
    }
}

static struct stored_rows convert_rows(struct stored_rows rows, uint32_t width, struct layout in,
                                       uint8_t *to, const jp_image *image) {
    struct layout out = output_layout(image);
    bool reversed = has_blue_first(format_of(image->format));
    size_t step = (size_t)out.channels * out.sample_bytes;
    struct stored_rows converted = {to, step, step * width, rows.top, rows.count};
    for (uint32_t y = 0; y < rows.count; y++) {
        for (uint32_t x = 0; x < width; x++, to += step) {
            convert_pixel(rows.first + y * rows.pitch + x * rows.pixel_step, in, to, out, reversed);
        }
    }
    return converted;
}

/* Rows outside the crop are read too, because damage anywhere decides the status. */
static void read_through_bands(j_decompress_ptr decoder, const struct decoding *decoding,
                               const jp_image *image) {
    const jp_info *info = &decoding->header.info;
    jp_rect crop = decoding->crop;
    struct layout out = output_layout(image);
    struct layout in = {(unsigned)decoder->output_components, info->precision > 8 ? 2 : 1,
                        (1U << info->precision) - 1};
    size_t step = (size_t)in.channels * in.sample_bytes,
           pitch = round_up(step * decoding->width, 64);
    uint8_t *band = decoder_scratch(decoder, pitch * BAND_ROWS), *converted = NULL;
    if (!converts_itself(info, out)) {
        converted = decoder_scratch(decoder, (size_t)crop.width * 8 * BAND_ROWS);
    }
    for (uint32_t y = 0; y < decoding->height; y += BAND_ROWS) {
        read_rows(decoder, band, pitch, lesser(BAND_ROWS, decoding->height - y));
        uint32_t top = greater(y, crop.y), bottom = lesser(y + BAND_ROWS, crop.y + crop.height);
        if (top >= bottom) continue;
        struct stored_rows rows = {band + (top - y) * pitch + crop.x * step, step, pitch,
                                   top - crop.y, bottom - top};
        if (converted) rows = convert_rows(rows, crop.width, in, converted, image);
        for (unsigned plane = 0; plane < plane_count(image); plane++) {
            place_rows(image, plane, decoding->turn, rows);
            rows.first += out.sample_bytes;
        }
    }
}

void read_pixels(j_decompress_ptr decoder, const struct decoding *decoding, const jp_image *image) {
    const jp_info *info = &decoding->header.info;
    decoder->out_color_space = choose_color_space(info, image);
    jpeg_start_decompress(decoder);
    bool whole =
        decoding->crop.width == decoding->width && decoding->crop.height == decoding->height;
    if (!whole || decoding->turn || plane_count(image) > 1 ||
        !converts_itself(info, output_layout(image))) {
        read_through_bands(decoder, decoding, image);
        return;
    }
    for (uint32_t y = 0; y < decoding->height; y += BAND_ROWS) {
        read_rows(decoder, plane_row(image, 0, y), image->planes[0].pitch,
                  lesser(BAND_ROWS, decoding->height - y));
    }
}
