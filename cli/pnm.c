#include "pnm.h"

#include <ctype.h>
#include <string.h>

static const char CUT_SHORT[] = "the PNM file ends before its last pixel";

typedef struct pnm_file {
    const uint8_t *next, *end;
    uint32_t width, height, channels, maximum;
    bool plain;  /* samples are decimal text */
    bool bitmap; /* a sample is one bit, and 1 is black */
} pnm_file;

bool is_pnm(const void *data, size_t size) {
    const uint8_t *start = data;
    return size >= 3 && start[0] == 'P' && start[1] >= '1' && start[1] <= '6' &&
           (isspace(start[2]) || start[2] == '#');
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
    for (skip_comment(file); bytes_left(file) && isspace(*file->next); skip_comment(file))
        file->next++;
}

static bool take_number(pnm_file *file, size_t most_digits, uint32_t *number) {
    skip_blanks(file);
    uint64_t value = 0;
    size_t digits = 0;
    for (; digits < most_digits && bytes_left(file) && isdigit(*file->next); digits++) {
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
static const char *read_header(const uint8_t *data, size_t size, pnm_file *file) {
    if (!is_pnm(data, size)) return "the file does not start as a PNM does";
    int kind = data[1] - '1';
    *file = (pnm_file){.next = data + 2,
                       .end = data + size,
                       .channels = kind % 3 == 2 ? 3 : 1,
                       .maximum = 1,
                       .plain = kind < 3,
                       .bitmap = kind % 3 == 0};
    if (!take_number(file, SIZE_MAX, &file->width) || !take_number(file, SIZE_MAX, &file->height) ||
        file->width == 0 || file->height == 0)
        return "the PNM header has no valid width and height";
    if (!file->bitmap && (!take_number(file, SIZE_MAX, &file->maximum) || file->maximum == 0 ||
                          file->maximum > UINT16_MAX))
        return "the PNM header has no maximum value from 1 to 65535";
    skip_comment(file);
    if (!bytes_left(file)) return CUT_SHORT;
    if (!isspace(*file->next++)) return "the PNM header does not end with white space";
    return bytes_left(file) / stored_row_bytes(file) < file->height ? CUT_SHORT : NULL;
}

const char *pnm_probe(const void *data, size_t size, jp_info *info) {
    pnm_file file;
    const char *problem = read_header(data, size, &file);
    if (problem) return problem;
    /* A maximum that is not all ones has no precision of its own, and is stretched. */
    uint32_t precision = file.maximum > UINT8_MAX ? 16 : 8;
    if (!file.bitmap && (file.maximum & (file.maximum + 1)) == 0)
        precision = (uint32_t)__builtin_popcount(file.maximum);
    *info = (jp_info){.width = file.width,
                      .height = file.height,
                      .orientation = 1,
                      .components = file.channels,
                      .precision = precision};
    return NULL;
}

/* A plain file is read as it goes; in a binary one file->next stays at the start of the row. */
static const char *take_sample(pnm_file *file, size_t index, uint32_t *sample) {
    if (file->plain) {
        if (!take_number(file, file->bitmap ? 1 : SIZE_MAX, sample))
            return bytes_left(file) ? "a PNM sample is not a valid number" : CUT_SHORT;
    } else if (file->bitmap) {
        *sample = (file->next[index / 8] >> (7 - index % 8)) & 1;
    } else if (file->maximum > UINT8_MAX) {
        *sample = (uint32_t)file->next[2 * index] << 8 | file->next[2 * index + 1];
    } else {
        *sample = file->next[index];
    }
    if (*sample > file->maximum) return "a PNM sample is above the header's maximum value";
    *sample ^= file->bitmap;
    return NULL;
}

static const char *unpack_row(pnm_file *file, const jp_image *image, void *row) {
    size_t samples = (size_t)file->width * file->channels;
    size_t copies = file->channels == 1 && image->format != JP_FORMAT_GRAY ? 3 : 1;
    uint32_t top = (1U << image->bit_depth) - 1;
    if (!file->plain && file->maximum == UINT8_MAX && top == UINT8_MAX && copies == 1) {
        memcpy(row, file->next, samples);
        return NULL;
    }
    for (size_t i = 0; i < samples; i++) {
        uint32_t sample;
        const char *problem = take_sample(file, i, &sample);
        if (problem) return problem;
        if (top != file->maximum) sample = (sample * top + file->maximum / 2) / file->maximum;
        for (size_t place = i * copies; place < (i + 1) * copies; place++) {
            if (image->sample == JP_SAMPLE_U16)
                ((uint16_t *)row)[place] = (uint16_t)sample;
            else
                ((uint8_t *)row)[place] = (uint8_t)sample;
        }
    }
    return NULL;
}

const char *pnm_unpack(const void *data, size_t size, const jp_image *image, bool *has_more) {
    pnm_file file;
    const char *problem = read_header(data, size, &file);
    if (problem) return problem;
    const jp_plane *plane = &image->planes[0];
    for (uint32_t y = 0; y < file.height; y++) {
        uint8_t *row = (uint8_t *)plane->data + plane->offset + y * plane->pitch;
        problem = unpack_row(&file, image, row);
        if (problem) return problem;
        if (!file.plain) file.next += stored_row_bytes(&file);
    }
    skip_blanks(&file);
    *has_more = is_pnm(file.next, bytes_left(&file));
    return NULL;
}
