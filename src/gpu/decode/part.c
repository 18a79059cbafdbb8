/* Lays a part out as part.h shows, and decides for each input whether it is copied to the staging
 * or travels straight from the caller's pinned memory. */
#include "gpu/decode/part.h"

enum {
    AREA_ALIGNMENT = 256,
    INPUT_ALIGNMENT = 64,
    /* Pinned files up to this far apart travel in one piece: the bus moves this much in the time
     * that one more transfer takes to set up. */
    PINNED_GAP = 64 << 10,
    /* Asking the driver about a smaller input takes longer than copying it. */
    WORTH_ASKING = 16 << 10,
    FEW_FILES = 4
};

static size_t claim(size_t *end, size_t size) {
    size_t at = *end;
    *end += round_up(size, AREA_ALIGNMENT);
    return at;
}

static void lay_out(struct decoding_part *part, enum method method) {
    const struct needs *total = &part->total;
    struct decode_part *layout = &part->layout;
    size_t end = 0;
    layout->tile_count = (u32)total->tiles, layout->chunk_groups = (u32)total->chunk_groups;
    claim(&end, part->count * sizeof(struct verdict));
    layout->scans_at = (u32)claim(&end, total->scans * sizeof(struct scan_job));
    layout->tile_owners_at = (u32)claim(&end, total->tiles * sizeof(u32));
    layout->chunk_owners_at = (u32)claim(&end, total->chunk_groups * sizeof(u32));
    part->refined_owners_at = (u32)claim(&end, total->refined_groups * sizeof(u32));
    layout->block_owners_at = (u32)claim(&end, total->block_groups * sizeof(u32));
    layout->paint_owners_at = (u32)claim(&end, total->paint_groups * sizeof(u32));
    part->jobs_at = claim(&end, total->job_bytes);
    part->staged_at = claim(&end, part->staged_bytes);
    part->room.pinned = end;
    part->pinned_at = claim(&end, total->input_bytes);
    size_t after_input = end;
    /* The host's coefficients are still being read while the samples are written. */
    if (method != BY_HOST_COEFFICIENTS) end = part->staged_at;
    part->planes_at = claim(&end, total->plane_bytes);
    end = max_size(end, after_input);
    layout->tiles_at = (u32)claim(&end, total->tiles * sizeof(struct tile));
    part->scratch_at = claim(&end, total->scratch_bytes);
    part->room.device = end;
}

/* Adds all but the input. */
static void add_plan(struct decoding_part *part, const struct plan *plan) {
    struct needs *total = &part->total;
    total->job_bytes += plan->needs.job_bytes;
    total->plane_bytes += plan->needs.plane_bytes;
    total->scratch_bytes += plan->needs.scratch_bytes;
    total->scans += plan->needs.scans;
    total->tiles += plan->needs.tiles;
    total->chunk_groups += plan->needs.chunk_groups;
    total->refined_groups += plan->needs.refined_groups;
    total->block_groups += plan->needs.block_groups;
    total->paint_groups += plan->needs.paint_groups;
    part->count++;
}

/* Neighbours in memory have a file's headers between their scans. */
static size_t allowed_gap(const struct plan *plan) {
    if (!plan->input) return 0;
    size_t headers = (size_t)(plan->input - plan->decoding->header.reader.data);
    return min_size(PINNED_GAP, headers + 4 * KIB + plan->needs.input_bytes / 8);
}

struct room room_for_plan(const struct plan *plan) {
    struct decoding_part part = {.staged_bytes =
                                     plan->pinned.end && plan->input ? 0 : plan->needs.input_bytes};
    part.total.input_bytes =
        plan->needs.input_bytes - part.staged_bytes + allowed_gap(plan) + INPUT_ALIGNMENT;
    add_plan(&part, plan);
    lay_out(&part, plan->method);
    return part.room;
}

/* A stretch of the caller's pinned memory that holds the input of neighbouring plans. */
struct pinned_run {
    struct allocation allocation;
    struct plan *first;
};

/* The plan's offset from the run's start, or 0 if it does not continue the run. */
static size_t place_in_run(const struct pinned_run *run, const struct plan *plan) {
    uintptr_t input = (uintptr_t)plan->input;
    if (!run->first || !allocation_holds(&run->allocation, NULL, input, plan->needs.input_bytes)) {
        return 0;
    }
    uintptr_t start = (uintptr_t)run->first->input, end = start + run->first->upload_bytes;
    return input >= end && input - end <= allowed_gap(plan) ? input - start : 0;
}

static bool is_pinned(struct device *device, struct pinned_run *run, const struct plan *plan,
                      bool always_asks) {
    uintptr_t input = (uintptr_t)plan->input;
    size_t size = plan->needs.input_bytes;
    struct allocation found;
    if (allocation_holds(&run->allocation, NULL, input, size)) return true;
    if (plan->pinned.end) {
        run->allocation = plan->pinned;
        return true;
    }
    if (!always_asks && !run->first && size < WORTH_ASKING) return false;
    if (!device->backend->find_pinned_memory(device, plan->input, &found) ||
        !allocation_holds(&found, NULL, input, size)) {
        return false;
    }
    run->allocation = found;
    return true;
}

static void add_input(struct decoding_part *part, struct pinned_run *run, struct plan *plan,
                      bool always_asks) {
    size_t size = plan->needs.input_bytes, offset = plan->input ? place_in_run(run, plan) : 0;
    plan->staged_at = part->staged_bytes;
    plan->staged_bytes = plan->upload_bytes = 0;
    if (offset) {
        plan->at.input_bytes = run->first->at.input_bytes + offset;
        run->first->upload_bytes = offset + size;
    } else if (plan->input && is_pinned(part->workspace->lane->device, run, plan, always_asks)) {
        plan->at.input_bytes = round_up(part->total.input_bytes, INPUT_ALIGNMENT);
        plan->upload_bytes = size;
        run->first = plan;
    } else {
        plan->staged_bytes = size;
        part->staged_bytes += round_up(size, INPUT_ALIGNMENT);
        return;
    }
    part->total.input_bytes = plan->at.input_bytes + size;
}

void lay_out_part(struct decoding_part *part, const struct workspace *workspace,
                  struct plan **plans, size_t count) {
    struct pinned_run run = {0};
    *part = (struct decoding_part){.workspace = workspace, .plans = plans};
    for (size_t i = 0; i < count; i++) {
        plans[i]->at = part->total;
        /* Small files are asked about only if there are many, and the first is pinned. */
        add_input(part, &run, plans[i], i == 0 && count > FEW_FILES);
        add_plan(part, plans[i]);
    }
    lay_out(part, plans[0]->method);
    part->layout.start = workspace_address(workspace, 0).offset;
}
