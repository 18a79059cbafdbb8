#include "image/rows.h"

#include "image/format.h"

struct rows interleaved_rows(const uint8_t *first, size_t pitch, unsigned channels,
                             struct sample_range samples) {
    struct rows rows = {.step = (size_t)channels * samples.bytes, .samples = samples, .count = 1};
    for (size_t c = 0; c < 3; c++) {
        rows.channels[c] = (struct channel){first + (channels < 3 ? 0 : c * samples.bytes), pitch};
    }
    if (channels % 2 == 0)
        rows.channels[3] = (struct channel){first + rows.step - samples.bytes, pitch};
    return rows;
}

struct rows rows_of_image(const jp_image *image) {
    struct rows rows = {.samples = {sample_bytes(image), peak_level(image)},
                        .count = image->height};
    for (unsigned meaning = 0; meaning < (channel_count(image) == 4 ? 4 : 3); meaning++) {
        struct channel_layout at = channel_layout(image, meaning);
        rows.channels[meaning] = (struct channel){plane_row(image, at.plane, 0) + at.first_byte,
                                                  image->planes[at.plane].pitch};
        rows.step = at.step;
    }
    return rows;
}
