/* Plans a file's series of scans, and checks that together they send every coefficient once. */
#include <string.h>

#include "gpu/decode/plan.h"
#include "jpeg/standard_tables.h"

enum {
    /* More than this for each sample suggests that something large follows the image. */
    PLAUSIBLE_BYTES_PER_SAMPLE = 1,
    UNSENT = 0xff,
    MAX_SHIFT = 13
};

/* For each component and position, the lowest bit that has been sent. */
struct progress {
    uint8_t shifts[COMPONENT_SLOTS][64];
};

/* The usual file is one scan and an end marker, and the host need not look at its data. */
static bool is_usual(const struct header *header) {
    const jp_info *info = &header->info;
    const uint8_t *end = header->reader.data + header->reader.size;
    size_t samples = (size_t)info->width * info->height * info->components;
    return has_one_scan(header) && end[-2] == 0xff && end[-1] == MARKER_EOI &&
           header->reader.size - header->scan.data_at <= samples * PLAUSIBLE_BYTES_PER_SAMPLE;
}

/* T.81, G.1.1.1. */
static bool is_valid_band(const struct scan *scan) {
    bool positions = scan->band_first ? scan->band_first <= scan->band_last &&
                                            scan->band_last < 64 && scan->component_count == 1
                                      : scan->band_last == 0;
    return positions && scan->shift <= MAX_SHIFT &&
           (!scan->previous_shift || scan->previous_shift == scan->shift + 1);
}

static jp_status advance_progression(const struct scan *scan,
                                     const struct scan_component *component, uint8_t *shifts) {
    if (!is_valid_band(scan)) return DAMAGED("a progressive scan's parameters are invalid");
    /* libjpeg-turbo supplies the standard tables to sequential files alone. */
    const uint8_t *table = scan->band_first ? component->ac : component->dc;
    const uint8_t *const *standard = STANDARD_HUFFMAN[scan->band_first != 0];
    if ((scan->band_first || !scan->previous_shift) &&
        (table == standard[0] || table == standard[1])) {
        return DAMAGED("a Huffman table is missing");
    }
    bool in_order = !scan->band_first || shifts[0] != UNSENT;
    for (unsigned k = scan->band_first; k <= scan->band_last; k++) {
        in_order &= shifts[k] == (scan->previous_shift ? scan->previous_shift : UNSENT);
        shifts[k] = scan->shift;
    }
    return in_order ? JP_OK : DAMAGED("the progressive scans are out of order");
}

static jp_status add_to_components(struct plan *plan, struct progress *progress) {
    const struct scan *scan = &plan->decoding->header.scan;
    for (unsigned i = 0; i < scan->component_count; i++) {
        const struct scan_component *component = &scan->components[i];
        struct block_plan *blocks = &plan->components[component->index];
        if (progress) {
            TRY(advance_progression(scan, component, progress->shifts[component->index]));
            blocks->dc_bit_count += !scan->band_first && scan->previous_shift;
        } else if (blocks->quantizers) {
            return DAMAGED("a component has two scans");
        }
        /* A component keeps the table that was in force at its first scan. */
        if (!blocks->quantizers) blocks->quantizers = component->quantizers;
        if (!blocks->quantizers) return DAMAGED("a quantisation table is missing");
    }
    return JP_OK;
}

static jp_status finish_progressive(struct plan *plan, const struct progress *progress) {
    for (unsigned i = 0; i < plan->picture.plane_count; i++) {
        struct block_plan *component = &plan->components[i];
        for (unsigned k = 1; k < SMOOTHED_POSITIONS; k++) {
            if (progress->shifts[i][k] != 0) return FAIL(JP_ERROR_UNSUPPORTED, NEEDS_SMOOTHING);
        }
        plan->needs.job_bytes +=
            (component->band_count + component->dc_bit_count) * sizeof(struct interleave);
        plan->needs.refined_groups++;
    }
    return JP_OK;
}

jp_status plan_script(struct plan *plan, struct plan_rules rules) {
    struct header *header = &plan->decoding->header;
    bool progressive = plan->method == BY_PROGRESSIVE_SCANS;
    struct progress progress;
    memset(&progress, UNSENT, sizeof progress);
    plan->input = header->reader.data + header->scan.data_at;
    plan->end_unknown = is_usual(header);
    for (bool found = true; found;) {
        TRY(add_to_components(plan, progressive ? &progress : NULL));
        if (plan->end_unknown) return plan_scan(plan, header->reader.size, rules);
        skip_entropy_data(&header->reader);
        TRY(plan_scan(plan, min_size(header->reader.position + 2, header->reader.size), rules));
        TRY(read_to_next_scan(header, &found));
    }
    for (unsigned i = 0; i < plan->picture.plane_count; i++) {
        if (!plan->components[i].quantizers) return DAMAGED("a component has no scan");
    }
    return progressive ? finish_progressive(plan, &progress) : JP_OK;
}
