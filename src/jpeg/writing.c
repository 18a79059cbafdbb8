#include "jpeg/writing.h"

#include "base/sizes.h"
#include "image/format.h"
#include "jpeg/header.h"
#include "jpeg/metadata.h"
#include "jpeg/standard_tables.h"
#include "kernels/portable.h"

enum { DEFAULT_QUALITY = 90 };

static const struct sampling FACTORS[] = {
    [JP_SUBSAMPLING_444] = {1, 1}, [JP_SUBSAMPLING_422] = {2, 1}, [JP_SUBSAMPLING_420] = {2, 2},
    [JP_SUBSAMPLING_440] = {1, 2}, [JP_SUBSAMPLING_411] = {4, 1}, [JP_SUBSAMPLING_410] = {4, 2},
    [JP_SUBSAMPLING_GRAY] = {1, 1}};

static jp_subsampling choose_subsampling(const jp_image *image, jp_subsampling wanted) {
    enum color_model model = format_of(image->format)->model;
    if (model == MODEL_GRAY) return JP_SUBSAMPLING_GRAY;
    if (wanted) return wanted;
    struct channel_layout chroma = channel_layout(image, 1);
    for (unsigned i = JP_SUBSAMPLING_444; model == MODEL_YUV && i < JP_SUBSAMPLING_GRAY; i++) {
        if (FACTORS[i].x == chroma.subsample_x && FACTORS[i].y == chroma.subsample_y) return i;
    }
    return JP_SUBSAMPLING_420;
}

static jp_status check_encoding(const jp_encoding *encoding) {
    if ((unsigned)encoding->subsampling > JP_SUBSAMPLING_GRAY) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a subsampling", (int)encoding->subsampling);
    }
    for (unsigned i = 0; i < 2; i++) {
        if (encoding->quantizers[i] && memchr(encoding->quantizers[i], 0, 64)) {
            return FAIL(JP_ERROR_ARGUMENT, "quantisation table %u has a step of zero", i);
        }
    }
    return JP_OK;
}

/* libjpeg-turbo's scale, held to baseline's range. */
static void scale_quantizers(uint8_t *restrict steps, const uint8_t *standard, unsigned quality) {
    unsigned percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
    for (unsigned i = 0; i < 64; i++) {
        steps[i] = (uint8_t)lesser(greater((standard[i] * percent + 50) / 100, 1), 255);
    }
}

static void describe_frame(struct frame_spec *frame, const jp_image *image,
                           const jp_encoding *encoding) {
    jp_subsampling subsampling = choose_subsampling(image, encoding->subsampling);
    *frame = (struct frame_spec){.width = image->width,
                                 .height = image->height,
                                 .components = subsampling == JP_SUBSAMPLING_GRAY ? 1 : 3,
                                 .sampling = {FACTORS[subsampling], {1, 1}, {1, 1}},
                                 .ids = {1, 2, 3},
                                 .quantizer_slots = {0, 1, 1},
                                 .restart_interval = encoding->restart_interval,
                                 .progressive = encoding->progressive,
                                 .optimize = encoding->optimize || encoding->progressive};
    count_frame_blocks(frame);
    for (unsigned i = 0; i < 2; i++) {
        scale_quantizers(frame->quantizers[i], STANDARD_QUANTIZERS[i],
                         encoding->quality ? encoding->quality : DEFAULT_QUALITY);
        if (encoding->quantizers[i]) memcpy(frame->quantizers[i], encoding->quantizers[i], 64);
    }
}

jp_status prepare_writing(struct writing *writing) {
    TRY(check_encoding(writing->encoding));
    describe_frame(&writing->frame, writing->image, writing->encoding);
    writing->metadata_size = PLAIN_START_BYTES;
    return JP_OK;
}

/* A baseline block has at most 27 bits of DC and 63 times 26 of AC. Progression adds up to two
 * correction bits to a coefficient, and an end-of-band run of 30 bits in each of four scans. Every
 * byte may be stuffed. A restart takes a stuffed byte of padding and a marker; in a progressive
 * file, one may follow a block in each of its six scans. */
uint64_t largest_file_size(const struct writing *writing) {
    enum { BASELINE_BLOCK = 418, PROGRESSIVE_BLOCK = 478, RESTART = 4 };
    bool progressive = writing->encoding->progressive;
    uint64_t interval = writing->encoding->restart_interval, blocks = writing->frame.blocks;
    uint64_t restarts = interval ? (progressive ? 6 * blocks : writing->frame.mcus) / interval : 0;
    return writing->metadata_size +
           (progressive ? MOST_WRITTEN_SCANS : 1) * (MAX_HEADER_BYTES + RESTART) +
           blocks * (progressive ? PROGRESSIVE_BLOCK : BASELINE_BLOCK) + restarts * RESTART;
}

void write_file_start(struct sink *sink, const struct writing *writing) {
    if (writing->start) {
        put_bytes(sink, writing->start, writing->metadata_size);
    } else {
        write_jpeg_metadata(sink, &(struct metadata){0});
    }
}
