#include "cpu/row_writer.h"

#include "base/list.h"
#include "cpu/color.h"
#include "cpu/place.h"
#include "image/format.h"

enum { ALPHA = 3 };

static size_t pixel_bytes(const jp_image *image) {
    return (size_t)channel_count(image) * sample_bytes(image);
}

static size_t slice_pixels(const struct decoding *decoding) {
    return (size_t)decoding->crop.width * lesser(SLICE_ROWS, decoding->crop.height);
}

/* A slice in the image's samples, and then one in sRGB. */
size_t row_scratch_bytes(const struct decoding *decoding, const jp_image *image) {
    return slice_pixels(decoding) *
           (pixel_bytes(image) + (decoding->colors ? SRGB_PIXEL_BYTES : 0));
}

static bool is_gray(const struct rows *rows) {
    return rows->channels[0].first == rows->channels[1].first;
}

static bool has_alpha(const struct rows *rows) {
    return rows->channels[ALPHA].first && !rows->is_cmyk;
}

static bool is_blended(const struct row_writer *writer, const struct rows *rows) {
    return has_alpha(rows) && writer->decoding->background.enabled;
}

/* Whether each sample of the image is one of the rows'. */
static bool needs_no_arithmetic(const struct row_writer *writer, const struct rows *rows) {
    const jp_image *image = writer->image;
    unsigned channels = channel_count(image);
    return rows->samples.bytes == sample_bytes(image) && rows->samples.peak == peak_level(image) &&
           rows->samples.peak + 1 == 1U << 8 * rows->samples.bytes && !rows->is_cmyk &&
           !is_blended(writer, rows) && (channels != 1 || is_gray(rows)) &&
           (channels != 4 || has_alpha(rows));
}

/* Whether the samples of each of its planes lie side by side in the rows too. */
static bool has_order_of(const jp_image *image, const struct rows *rows) {
    const uint8_t *meanings = format_of(image->format)->meanings;
    const struct channel *first = &rows->channels[meanings[0]];
    for (size_t c = 1; c < plane_shape(image, 0).channels; c++) {
        const struct channel *next = &rows->channels[meanings[c]];
        if (next->first != first->first + c * rows->samples.bytes || next->pitch != first->pitch ||
            rows->step <= c * rows->samples.bytes) {
            return false;
        }
    }
    return true;
}

static const uint8_t *row_of(const struct rows *rows, unsigned channel, size_t y) {
    return rows->channels[channel].first + y * rows->channels[channel].pitch;
}

static u32 sample_in(const struct rows *rows, const uint8_t *row, size_t x) {
    const uint8_t *at = row + x * rows->step;
    return (rows->samples.bytes == 1 ? *at : *(const uint16_t *)at) & rows->samples.peak;
}

static bool is_opaque(const struct rows *rows, uint32_t width) {
    u32 common = rows->samples.peak;
    for (size_t y = 0; y < rows->count; y++) {
        const uint8_t *alpha = row_of(rows, ALPHA, y);
        for (size_t x = 0; x < width; x++) common &= sample_in(rows, alpha, x);
    }
    return common == rows->samples.peak;
}

static void reorder_bytes(const jp_image *image, const struct rows *rows, size_t y, size_t width,
                          uint8_t *restrict to) {
    size_t channels = channel_count(image), step = rows->step;
    for (size_t c = 0; c < channels; c++) {
        const uint8_t *from = row_of(rows, format_of(image->format)->meanings[c], y);
        for (size_t x = 0; x < width; x++) to[x * channels + c] = from[x * step];
    }
}

static void blend(u32 *value, jp_background background, u32 peak) {
    const u32 behind[] = {background.red, background.green, background.blue};
    for (unsigned c = 0; c < 3; c++) {
        u32 hidden = rescale(behind[c], peak, 255) * (peak - value[ALPHA]);
        value[c] = (value[c] * value[ALPHA] + hidden + peak / 2) / peak;
    }
    value[ALPHA] = peak;
}

static void convert_row(const struct row_writer *writer, const struct rows *rows, size_t y,
                        size_t width, uint8_t *to) {
    const jp_image *image = writer->image;
    struct depth in = {rows->is_cmyk ? 4 : 3, rows->samples.peak};
    struct depth out = {channel_count(image), peak_level(image)};
    bool reversed = has_blue_first(format_of(image->format)), is_wide = sample_bytes(image) > 1;
    bool blends = is_blended(writer, rows);
    unsigned given = rows->channels[ALPHA].first ? 4 : 3;
    for (size_t x = 0; x < width; x++) {
        u32 value[4] = {[ALPHA] = in.peak};
        for (unsigned c = 0; c < given; c++) value[c] = sample_in(rows, row_of(rows, c, y), x);
        if (blends) blend(value, writer->decoding->background, in.peak);
        u32 alpha = value[ALPHA];
        finish_pixel(value, in, out, reversed);
        if (!rows->is_cmyk) value[ALPHA] = rescale(alpha, out.peak, in.peak);
        for (size_t c = 0; c < out.channels; c++) {
            if (is_wide) {
                ((uint16_t *)to)[x * out.channels + c] = (uint16_t)value[c];
            } else {
                to[x * out.channels + c] = (uint8_t)value[c];
            }
        }
    }
}

static void place_as_they_are(const struct row_writer *writer, const struct rows *rows) {
    const jp_image *image = writer->image;
    for (unsigned plane = 0; plane < plane_count(image); plane++) {
        struct channel from = rows->channels[format_of(image->format)->meanings[plane]];
        place_rows(
            image, plane, writer->decoding->turn,
            (struct stored_rows){from.first, rows->step, from.pitch, rows->top, rows->count});
    }
}

/* At most SLICE_ROWS, inside the crop and counted from its corner. */
static void put_slice(const struct row_writer *writer, const struct rows *rows) {
    const jp_image *image = writer->image;
    jp_result *result = writer->decoding->result;
    uint32_t width = writer->decoding->crop.width;
    if (has_alpha(rows) && !is_blended(writer, rows) && channel_count(image) < 4) {
        result->dropped_alpha = result->dropped_alpha || !is_opaque(rows, width);
    }
    bool only_moves = needs_no_arithmetic(writer, rows);
    if (only_moves && has_order_of(image, rows)) {
        place_as_they_are(writer, rows);
        return;
    }
    size_t step = pixel_bytes(image), pitch = step * width;
    for (size_t y = 0; y < rows->count; y++) {
        if (only_moves && rows->samples.bytes == 1) {
            reorder_bytes(image, rows, y, width, writer->scratch + y * pitch);
        } else {
            convert_row(writer, rows, y, width, writer->scratch + y * pitch);
        }
    }
    for (size_t plane = 0; plane < plane_count(image); plane++) {
        const uint8_t *first = writer->scratch + plane * sample_bytes(image);
        place_rows(image, (unsigned)plane, writer->decoding->turn,
                   (struct stored_rows){first, step, pitch, rows->top, rows->count});
    }
}

static void put_rows(struct row_sink *sink, struct rows rows) {
    const struct row_writer *writer = HOLDER_OF(sink, struct row_writer, sink);
    const struct decoding *decoding = writer->decoding;
    jp_rect crop = decoding->crop;
    uint32_t bottom = lesser(rows.top + rows.count, crop.y + crop.height);
    for (uint32_t top = greater(rows.top, crop.y); top < bottom; top += SLICE_ROWS) {
        struct rows slice = rows;
        for (unsigned c = 0; c < 4 && rows.channels[c].first; c++) {
            slice.channels[c].first = row_of(&rows, c, top - rows.top) + crop.x * rows.step;
        }
        slice.top = top - crop.y, slice.count = lesser(SLICE_ROWS, bottom - top);
        if (decoding->colors) {
            uint8_t *memory = writer->scratch + slice_pixels(decoding) * pixel_bytes(writer->image);
            slice = rows_in_srgb(decoding->colors, &slice, crop.width, memory);
        }
        put_slice(writer, &slice);
    }
}

struct row_writer row_writer_for(const struct decoding *decoding, const jp_image *image,
                                 void *scratch) {
    return (struct row_writer){{put_rows}, decoding, image, scratch};
}
