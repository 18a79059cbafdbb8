/* RGB and grey outputs from libjpeg-turbo's scanlines. */
#include "base/sizes.h"
#include "cpu/decode.h"
#include "cpu/row_writer.h"
#include "image/format.h"

enum { LEAST_SKIPPED_ROWS = 16 };

/* Whether libjpeg-turbo can write the output's pixels itself. */
static bool converts_itself(const struct decoding *decoding, const jp_image *image) {
    const jp_info *info = &decoding->header.info;
    return !decoding->colors && info->precision == 8 && info->process != JP_PROCESS_LOSSLESS &&
           info->components < 4 && sample_bytes(image) == 1 && peak_level(image) == 255;
}

static J_COLOR_SPACE choose_color_space(const struct decoding *decoding, const jp_image *image) {
    const jp_info *info = &decoding->header.info;
    unsigned channels = channel_count(image);
    bool reversed = has_blue_first(format_of(image->format));
    if (converts_itself(decoding, image)) {
        if (channels == 1) return JCS_GRAYSCALE;
        if (channels == 4) return reversed ? JCS_EXT_BGRA : JCS_EXT_RGBA;
        return reversed ? JCS_EXT_BGR : JCS_EXT_RGB;
    }
    if (info->components == 4) return JCS_CMYK;
    bool luma_alone = channels == 1 && info->color_space == JP_COLOR_YCBCR && !decoding->colors;
    return info->components == 1 || luma_alone ? JCS_GRAYSCALE : JCS_RGB;
}

/* Reads the next `count` rows, at most SLICE_ROWS, to `first` and on. */
static void read_rows(j_decompress_ptr decoder, uint8_t *first, size_t pitch, unsigned count) {
    union {
        JSAMPROW bytes[SLICE_ROWS];
        short *twelve[SLICE_ROWS];
        unsigned short *sixteen[SLICE_ROWS];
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

/* Skipping spares the inverse DCT and the colours. It still reads the entropy-coded data, in which
 * damage anywhere decides the status, unless it reaches the picture's end. */
static void skip_to_row(j_decompress_ptr decoder, const struct decoding *decoding, uint32_t row) {
    const jp_info *info = &decoding->header.info;
    bool can_skip = info->precision == 8 && info->process != JP_PROCESS_LOSSLESS &&
                    has_one_scan(&decoding->header);
    if (can_skip && row >= decoder->output_scanline + LEAST_SKIPPED_ROWS)
        jpeg_skip_scanlines(decoder, row - decoder->output_scanline);
}

static void read_through_slices(j_decompress_ptr decoder, const struct decoding *decoding,
                                const jp_image *image) {
    const jp_info *info = &decoding->header.info;
    unsigned channels = (unsigned)decoder->output_components;
    struct sample_range range = {info->precision > 8 ? 2 : 1, (1U << info->precision) - 1};
    size_t pitch = round_up((size_t)channels * range.bytes * decoding->width, 64);
    uint8_t *slice = decoder_scratch(decoder, pitch * SLICE_ROWS);
    struct row_writer writer = row_writer_for(
        decoding, image, decoder_scratch(decoder, row_scratch_bytes(decoding, image)));
    struct rows rows = interleaved_rows(slice, pitch, channels, range);
    rows.is_cmyk = decoder->out_color_space == JCS_CMYK;
    if (converts_itself(decoding, image) && has_blue_first(format_of(image->format))) {
        rows.channels[0].first = slice + 2, rows.channels[2].first = slice;
    }
    skip_to_row(decoder, decoding, decoding->crop.y);
    while (decoder->output_scanline < decoding->height) {
        if (decoder->output_scanline >= decoding->crop.y + decoding->crop.height)
            skip_to_row(decoder, decoding, decoding->height - 1);
        rows.top = decoder->output_scanline;
        rows.count = lesser(SLICE_ROWS, decoding->height - rows.top);
        read_rows(decoder, slice, pitch, rows.count);
        writer.sink.put(&writer.sink, rows);
    }
}

void read_pixels(j_decompress_ptr decoder, const struct decoding *decoding, const jp_image *image) {
    decoder->out_color_space = choose_color_space(decoding, image);
    jpeg_start_decompress(decoder);
    bool whole =
        decoding->crop.width == decoding->width && decoding->crop.height == decoding->height;
    if (!whole || decoding->turn || plane_count(image) > 1 || !converts_itself(decoding, image)) {
        read_through_slices(decoder, decoding, image);
        return;
    }
    for (uint32_t y = 0; y < decoding->height; y += SLICE_ROWS) {
        read_rows(decoder, plane_row(image, 0, y), image->planes[0].pitch,
                  lesser(SLICE_ROWS, decoding->height - y));
    }
}
