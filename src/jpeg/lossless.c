#include "jpeg/lossless.h"

#include "base/error.h"
#include "image/turn.h"
#include "kernels/block_turn.h"
#include "kernels/zigzag.h"

/* A lone component's factors mean nothing. */
static struct sampling sampling_of(const struct header *header, unsigned component) {
    const jp_info *info = &header->info;
    if (info->components == 1) return (struct sampling){1, 1};
    return (struct sampling){info->sampling_x[component], info->sampling_y[component]};
}

/* The crop along one axis of the source. */
struct extent {
    uint32_t begin, end;
    uint32_t side, mcu; /* the picture's pixels, and an MCU's */
    bool is_flipped;
};

static struct extent extent_of(const struct decoding *decoding, unsigned axis) {
    const struct header *header = &decoding->header;
    jp_rect crop = decoding->crop;
    unsigned most = axis == FLIP_X ? header->max_sampling_x : header->max_sampling_y;
    uint32_t begin = axis == FLIP_X ? crop.x : crop.y;
    return (struct extent){begin, begin + (axis == FLIP_X ? crop.width : crop.height),
                           axis == FLIP_X ? header->info.width : header->info.height,
                           header->info.components == 1 ? 8 : 8 * most, decoding->turn & axis};
}

/* A file may end within a block, but not start there. `edge` names the one that this axis starts
 * with in the new file. */
static jp_status align_extent(struct extent *extent, const char *edge, bool trim) {
    uint32_t start = extent->is_flipped ? extent->end : extent->begin, mcu = extent->mcu;
    if (start % mcu == 0) return JP_OK;
    if (!trim && start == extent->side) {
        return FAIL(JP_ERROR_UNSUPPORTED,
                    "the new %s edge is not of whole blocks: the side of %u pixels is no multiple "
                    "of %u; trimming drops the %u left over",
                    edge, start, mcu, start % mcu);
    }
    if (!trim) {
        return FAIL(JP_ERROR_UNSUPPORTED,
                    "the new %s edge is not of whole blocks: the crop cuts them at %u, no multiple "
                    "of %u; trimming moves it to a multiple",
                    edge, start, mcu);
    }
    if (extent->is_flipped) {
        extent->end = lesser(divide_up(start, mcu), extent->side / mcu) * mcu;
    } else {
        extent->begin -= start % mcu;
    }
    if (extent->begin < extent->end) return JP_OK;
    return FAIL(JP_ERROR_UNSUPPORTED,
                "trimming the new %s edge to whole blocks of %u pixels leaves nothing", edge, mcu);
}

jp_status choose_blocks(struct decoding *decoding, unsigned turn, bool trim) {
    if (decoding->header.info.process == JP_PROCESS_LOSSLESS) {
        return FAIL(JP_ERROR_UNSUPPORTED, "a file of JPEG's lossless process has no DCT blocks");
    }
    decoding->turn = turn_then(decoding->turn, turn);
    struct extent x = extent_of(decoding, FLIP_X), y = extent_of(decoding, FLIP_Y);
    TRY(align_extent(decoding->turn & TRANSPOSE ? &y : &x, "left", trim));
    TRY(align_extent(decoding->turn & TRANSPOSE ? &x : &y, "top", trim));
    decoding->crop = (jp_rect){x.begin, y.begin, x.end - x.begin, y.end - y.begin};
    return JP_OK;
}

static uint32_t block_count(struct extent extent, unsigned factor) {
    return divide_up((extent.end - extent.begin) * factor, extent.mcu);
}

static uint32_t first_block(struct extent extent, unsigned factor) {
    return extent.is_flipped ? extent.end / extent.mcu * factor - block_count(extent, factor)
                             : extent.begin / extent.mcu * factor;
}

jp_rect blocks_to_move(const struct decoding *decoding, unsigned component) {
    struct extent x = extent_of(decoding, FLIP_X), y = extent_of(decoding, FLIP_Y);
    struct sampling own = sampling_of(&decoding->header, component);
    return (jp_rect){first_block(x, own.x), first_block(y, own.y), block_count(x, own.x),
                     block_count(y, own.y)};
}

struct sampling turned_sampling(const struct decoding *decoding, unsigned component) {
    struct sampling own = sampling_of(&decoding->header, component);
    return decoding->turn & TRANSPOSE ? (struct sampling){own.y, own.x} : own;
}

/* Returns false for a step that a baseline file cannot hold. */
static bool turn_quantizers(uint8_t *steps, const uint8_t *table, unsigned turn) {
    bool fits = true;
    for (size_t i = 0; i < 64; i++) {
        unsigned step = table[0] >> 4 ? big_endian_16(table + 1 + 2 * i) : table[1 + i];
        steps[source_index(natural_order[i], turn)] = (uint8_t)step;
        fits &= step <= UINT8_MAX;
    }
    return fits;
}

static jp_status refuse(const char *files) {
    return FAIL(JP_ERROR_UNSUPPORTED, "the gpu route does not rewrite %s", files);
}

jp_status describe_rewritten_frame(const struct decoding *decoding,
                                   const uint8_t *const *quantizers) {
    const struct header *header = &decoding->header;
    const jp_info *info = &header->info;
    struct frame_spec *frame = decoding->rewritten;
    if (info->precision != 8) return refuse("12-bit files");
    if (info->color_space != JP_COLOR_GRAY && info->color_space != JP_COLOR_YCBCR) {
        return refuse("RGB, CMYK or YCCK files");
    }
    frame->components = info->components;
    for (unsigned i = 0; i < info->components; i++) {
        frame->sampling[i] = turned_sampling(decoding, i);
        frame->ids[i] = header->component_ids[i];
        frame->quantizer_slots[i] = header->quantizer_slots[i];
        if (quantizers[i] != header->quantizers[frame->quantizer_slots[i]]) {
            return refuse("files that define a quantisation table again");
        }
        if (!turn_quantizers(frame->quantizers[i], quantizers[i], decoding->turn)) {
            return refuse("files with quantisation steps above 255");
        }
    }
    count_frame_blocks(frame);
    return frame->mcu_blocks <= MOST_WRITTEN_MCU_BLOCKS ? JP_OK : refuse("MCUs of so many blocks");
}
