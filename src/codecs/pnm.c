/* PBM, PGM and PPM, plain or binary. */
#include <math.h>
#include <stdio.h>

#include "codecs/codec.h"
#include "image/format.h"

#define CUT_SHORT "the PNM file ends before its last pixel"
#define DAMAGED_PNM(cause) FAIL(JP_ERROR_DAMAGED, cause)

typedef struct pnm_file {
    const uint8_t *next, *end;
    uint32_t width, height, channels, maximum;
    bool plain;  /* samples are decimal text */
    bool bitmap; /* a sample is one bit, and 1 is black */
} pnm_file;

/* Whatever the locale. */
static bool is_blank(uint8_t letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

static bool is_digit(uint8_t letter) {
    return letter >= '0' && letter <= '9';
}

static bool is_pnm(struct view start) {
    const uint8_t *text = start.data;
    return start.size >= 3 && text[0] == 'P' && text[1] >= '1' && text[1] <= '6' &&
           (is_blank(text[2]) || text[2] == '#');
}

static size_t bytes_left(const pnm_file *file) {
    return (size_t)(file->end - file->next);
}

/* Stops at the end of the comment's line. */
static void skip_comment(pnm_file *file) {
    if (!bytes_left(file) || *file->next != '#') return;
    while (bytes_left(file) && *file->next != '\n' && *file->next != '\r') file->next++;
}

static void skip_blanks(pnm_file *file) {
    for (skip_comment(file); bytes_left(file) && is_blank(*file->next); skip_comment(file))
        file->next++;
}

static bool take_number(pnm_file *file, size_t most_digits, uint32_t *number) {
    skip_blanks(file);
    uint64_t value = 0;
    size_t digits = 0;
    for (; digits < most_digits && bytes_left(file) && is_digit(*file->next); digits++) {
        value = 10 * value + (*file->next++ - '0');
        if (value > INT32_MAX) return false;
    }
    *number = (uint32_t)value;
    return digits > 0;
}

/* Exact for a binary file, and the least that is possible for a plain one. */
static uint64_t stored_row_bytes(const pnm_file *file) {
    uint64_t samples = (uint64_t)file->width * file->channels;
    if (file->plain) return samples;
    if (file->bitmap) return (samples + 7) / 8;
    return file->maximum > UINT8_MAX ? 2 * samples : samples;
}

/* Leaves file->next at the first sample. */
static jp_status read_header(struct view all, pnm_file *file) {
    int kind = all.data[1] - '1';
    *file = (pnm_file){.next = all.data + 2,
                       .end = all.data + all.size,
                       .channels = kind % 3 == 2 ? 3 : 1,
                       .maximum = 1,
                       .plain = kind < 3,
                       .bitmap = kind % 3 == 0};
    if (!take_number(file, SIZE_MAX, &file->width) || !take_number(file, SIZE_MAX, &file->height) ||
        file->width == 0 || file->height == 0)
        return DAMAGED_PNM("the PNM header has no valid width and height");
    if (!file->bitmap && (!take_number(file, SIZE_MAX, &file->maximum) || file->maximum == 0 ||
                          file->maximum > UINT16_MAX))
        return DAMAGED_PNM("the PNM header has no maximum value from 1 to 65535");
    skip_comment(file);
    if (!bytes_left(file)) return DAMAGED_PNM(CUT_SHORT);
    if (!is_blank(*file->next++))
        return DAMAGED_PNM("the PNM header does not end with white space");
    return bytes_left(file) / stored_row_bytes(file) < file->height ? DAMAGED_PNM(CUT_SHORT)
                                                                    : JP_OK;
}

static jp_status probe(struct view all, jp_info *info) {
    pnm_file file;
    TRY(read_header(all, &file));
    info->width = file.width, info->height = file.height, info->components = file.channels;
    /* A maximum that is not all ones has no precision of its own, and is stretched. */
    info->precision = file.maximum > UINT8_MAX ? 16 : 8;
    if (!file.bitmap && (file.maximum & (file.maximum + 1)) == 0)
        info->precision = (uint32_t)__builtin_popcount(file.maximum);
    return JP_OK;
}

/* A plain file is read as it goes; in a binary one file->next stays at the start of the row. */
static jp_status take_sample(pnm_file *file, size_t index, uint32_t *sample) {
    if (file->plain) {
        if (!take_number(file, file->bitmap ? 1 : SIZE_MAX, sample))
            return bytes_left(file) ? DAMAGED_PNM("a PNM sample is not a valid number")
                                    : DAMAGED_PNM(CUT_SHORT);
    } else if (file->bitmap) {
        *sample = (file->next[index / 8] >> (7 - index % 8)) & 1;
    } else if (file->maximum > UINT8_MAX) {
        *sample = big_endian_16(file->next + 2 * index);
    } else {
        *sample = file->next[index];
    }
    if (*sample > file->maximum)
        return DAMAGED_PNM("a PNM sample is above the header's maximum value");
    *sample ^= file->bitmap;
    return JP_OK;
}

static jp_status unpack_row(pnm_file *file, struct sample_range range, void *row) {
    for (size_t i = 0; i < (size_t)file->width * file->channels; i++) {
        uint32_t sample;
        TRY(take_sample(file, i, &sample));
        /* Halves go to the even level, as in Pillow. */
        if (range.peak != file->maximum)
            sample = (uint32_t)rint((double)sample / file->maximum * range.peak);
        if (range.bytes == 2)
            ((uint16_t *)row)[i] = (uint16_t)sample;
        else
            ((uint8_t *)row)[i] = (uint8_t)sample;
    }
    if (!file->plain) file->next += stored_row_bytes(file);
    return JP_OK;
}

static jp_status unpack_rows(pnm_file *file, struct sample_range range, struct row_sink *sink) {
    uint8_t *row = malloc((size_t)file->width * file->channels * range.bytes);
    if (!row) return NO_ROOM_FOR_PIXELS;
    struct rows rows = interleaved_rows(row, 0, file->channels, range);
    jp_status status = JP_OK;
    for (; rows.top < file->height && (status = unpack_row(file, range, row)) == JP_OK; rows.top++)
        sink->put(sink, rows);
    free(row);
    return status;
}

static jp_status decode(struct view all, const jp_info *info, struct row_sink *sink) {
    struct sample_range range = {info->precision > 8 ? 2 : 1, (1U << info->precision) - 1};
    pnm_file file;
    TRY(read_header(all, &file));
    if (file.plain || file.maximum != UINT8_MAX) {
        TRY(unpack_rows(&file, range, sink));
    } else {
        struct rows rows =
            interleaved_rows(file.next, stored_row_bytes(&file), file.channels, range);
        rows.count = file.height;
        sink->put(sink, rows);
        file.next += stored_row_bytes(&file) * file.height;
    }
    skip_blanks(&file);
    return is_pnm((struct view){file.next, bytes_left(&file)}) ? ONLY_FIRST_FRAME("PNM") : JP_OK;
}

static jp_status encode(const jp_image *image, const jp_encoding *encoding,
                        const struct metadata *metadata, struct buffer *file) {
    (void)encoding, (void)metadata;
    char header[64];
    int length =
        snprintf(header, sizeof header, "P%d\n%u %u\n%u\n", image->format == JP_FORMAT_GRAY ? 5 : 6,
                 image->width, image->height, peak_level(image));
    buffer_add(file, header, (size_t)length);
    size_t row_bytes = jp_image_extent(image, 0).row_bytes;
    uint8_t *to = buffer_grow(file, packed_size(image));
    for (uint32_t y = 0; to && y < image->height; y++) {
        const uint8_t *row = plane_row(image, 0, y);
        if (image->sample == JP_SAMPLE_U8) {
            to = mempcpy(to, row, row_bytes);
            continue;
        }
        for (size_t i = 0; i < row_bytes / 2; i++) {
            unsigned sample = ((const uint16_t *)row)[i];
            if (bit_depth(image) > 8) *to++ = (uint8_t)(sample >> 8);
            *to++ = (uint8_t)sample;
        }
    }
    if (to) file->size = (size_t)(to - file->data);
    return JP_OK;
}

const struct codec PNM_CODEC = {
    .info = {"pnm", "PNM", {"pnm", "ppm", "pgm", "pbm"}, INT32_MAX, 16, .holds_gray = true},
    .article = "a",
    .recognizes = is_pnm,
    .probe = probe,
    .decode = decode,
    .encode = encode};
