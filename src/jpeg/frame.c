#include "jpeg/frame.h"

#include "base/sizes.h"
#include "jpeg/header.h"
#include "jpeg/standard_tables.h"
#include "kernels/zigzag.h"

enum { MARKER_PROGRESSIVE_FRAME = MARKER_SOF0 + 2 };

/* The progressions are those that libjpeg-turbo writes by default. */
static const struct scan_spec ONE_SCAN = {0, 0, 63, 0, 0};
static const struct scan_spec GRAY_SCANS[] = {{0, 0, 0, 0, 1},  {0, 1, 5, 0, 2}, {0, 6, 63, 0, 2},
                                              {0, 1, 63, 2, 1}, {0, 0, 0, 1, 0}, {0, 1, 63, 1, 0}};
static const struct scan_spec COLOR_SCANS[MOST_WRITTEN_SCANS] = {
    {0, 0, 0, 0, 1},  {0, 1, 5, 0, 2}, {2, 1, 63, 0, 1}, {1, 1, 63, 0, 1}, {0, 6, 63, 0, 2},
    {0, 1, 63, 2, 1}, {0, 0, 0, 1, 0}, {2, 1, 63, 1, 0}, {1, 1, 63, 1, 0}, {0, 1, 63, 1, 0}};

struct scan_script script_of(const struct frame_spec *frame) {
    if (!frame->progressive) return (struct scan_script){&ONE_SCAN, 1};
    return frame->components == 1 ? (struct scan_script){GRAY_SCANS, COUNT_OF(GRAY_SCANS)}
                                  : (struct scan_script){COLOR_SCANS, COUNT_OF(COLOR_SCANS)};
}

void count_frame_blocks(struct frame_spec *frame) {
    struct sampling most = {1, 1};
    frame->mcu_blocks = 0;
    for (unsigned i = 0; i < frame->components; i++) {
        struct sampling own = frame->sampling[i];
        most.x = (uint8_t)greater(most.x, own.x), most.y = (uint8_t)greater(most.y, own.y);
        frame->mcu_blocks += own.x * own.y;
    }
    frame->most_sampling = most, frame->mcus_across = divide_up(frame->width, 8 * most.x);
    frame->mcus = frame->mcus_across * divide_up(frame->height, 8 * most.y);
    frame->blocks = frame->mcus * frame->mcu_blocks;
}

static void write_frame(struct sink *sink, const struct frame_spec *frame) {
    begin_segment(sink, frame->progressive ? MARKER_PROGRESSIVE_FRAME : MARKER_SOF0,
                  6 + 3 * frame->components);
    put_byte(sink, 8);
    put_16(sink, frame->height);
    put_16(sink, frame->width);
    put_byte(sink, frame->components);
    for (unsigned i = 0; i < frame->components; i++) {
        put_byte(sink, frame->ids[i]);
        put_byte(sink, frame->sampling[i].x << 4 | frame->sampling[i].y);
        put_byte(sink, frame->quantizer_slots[i]);
    }
}

void write_frame_headers(struct sink *sink, const struct frame_spec *frame) {
    unsigned slots = lesser(frame->components, 2);
    for (unsigned i = 0; i < frame->components; i++) {
        uint8_t table[65] = {frame->quantizer_slots[i]};
        if (memchr(frame->quantizer_slots, table[0], i)) continue;
        for (unsigned k = 0; k < 64; k++) table[1 + k] = frame->quantizers[i][natural_order[k]];
        begin_segment(sink, MARKER_DQT, sizeof table);
        put_bytes(sink, table, sizeof table);
    }
    write_frame(sink, frame);
    for (unsigned i = 0; !frame->optimize && i < 2 * slots; i++) {
        const uint8_t *table = STANDARD_HUFFMAN[i % 2][i / 2];
        size_t size = 16 + huffman_symbol_count(table);
        begin_segment(sink, MARKER_DHT, 1 + size);
        put_byte(sink, i % 2 << 4 | i / 2);
        put_bytes(sink, table, size);
    }
}

void write_scan_header(struct sink *sink, const struct frame_spec *frame, uint32_t index) {
    const struct scan_spec *scan = &script_of(frame).scans[index];
    unsigned components = scan->band_first ? 1 : frame->components;
    /* A table that the scan does not use is named as 0. */
    unsigned chroma_tables = (has_dc_symbols(scan) ? 0x10 : 0) | (has_ac_symbols(scan) ? 0x01 : 0);
    if (!index && frame->restart_interval) {
        begin_segment(sink, MARKER_DRI, 2);
        put_16(sink, frame->restart_interval);
    }
    begin_segment(sink, MARKER_SOS, 4 + 2 * components);
    put_byte(sink, components);
    for (unsigned i = scan->component; i < scan->component + components; i++) {
        put_byte(sink, frame->ids[i]);
        put_byte(sink, i ? chroma_tables : 0);
    }
    put_byte(sink, scan->band_first);
    put_byte(sink, scan->band_last);
    put_byte(sink, scan->previous_shift << 4 | scan->shift);
}
