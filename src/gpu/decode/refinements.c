/* Decides how finely a part's refinement scans are cut, and queues their kernels.
 *
 * A search spends the device's idle cores to shorten the longest walk. The more files are in work,
 * the fewer cores are idle: so the pieces grow with the load, and in the end are whole scans.
 *
 * Level n is every component's nth refinement. docs/progressive.md explains the search. */
#include <math.h>

#include "gpu/decode/part.h"

enum {
    LEAST_FAN = 4,
    /* A spare round divides what failures have left this wide, and otherwise ends at once. */
    SPARE_GAP = 6,
    LEAD_INS_IN_A_PIECE = 16,
    /* Groups that find nothing to search for cost a little too. */
    MOST_SEARCH_GROUPS = 1 << 15
};

struct cutting {
    struct refine_part layout;
    uint32_t levels; /* those after are walked whole */
    uint32_t cuts, rounds;
};

static size_t claim(size_t *end, size_t size) {
    size_t at = *end;
    *end += round_up(size, 128);
    return at;
}

void plan_refinements(struct plan *plan, const struct tuning *tuning) {
    uint32_t cuts[COMPONENT_SLOTS] = {0};
    for (size_t n = 0; n < plan->needs.scans; n++) {
        const struct scan_plan *scan = &scan_plans(plan)[n];
        if (scan->job.kind != SCAN_REFINEMENT) continue;
        cuts[scan->component] =
            greater(cuts[scan->component], cuts_for(scan_cost(&scan->job), tuning->piece_bits));
    }
    size_t end = 0;
    for (unsigned i = 0; i < plan->decoding->header.info.components; i++) {
        struct block_plan *component = &plan->components[i];
        if (!cuts[i]) continue;
        jp_rect all = all_blocks(&plan->picture.planes[i]);
        size_t blocks = (size_t)all.width * all.height;
        component->masks_at =
            claim(&end, blocks * sizeof(u64) * lesser(refinement_count(component), 2));
        component->sums_at = claim(&end, (blocks / SUMMED_BLOCKS + 1) * sizeof(struct block_sums));
        component->cuts_at = claim(&end, (cuts[i] + 1) * sizeof(struct cut));
    }
    plan->needs.plane_bytes = max_size(plan->needs.plane_bytes, end);
}

/* Of a part's refinements. */
struct costs {
    size_t total, largest;
    uint32_t levels; /* up to the last with a scan that costs more than `least` */
};

static struct costs costs_of(const struct decoding_part *part, size_t least) {
    struct costs costs = {0};
    for (size_t i = 0; i < part->count; i++) {
        for (size_t n = 0; n < part->plans[i]->needs.scans; n++) {
            const struct scan_job *job = &scan_plans(part->plans[i])[n].job;
            size_t cost = job->kind == SCAN_REFINEMENT ? scan_cost(job) : 0;
            costs.total += cost, costs.largest = max_size(costs.largest, cost);
            if (cost > least) costs.levels = greater(costs.levels, job->band_number + 1U);
        }
    }
    return costs;
}

/* The searches that it takes to halve scans of that cost. */
static size_t searches_for(size_t cost, const struct refine_part *layout) {
    return cost * layout->window_percent / 100 / layout->stride / SEARCH_WALKERS + 1;
}

/* A wide fan saves rounds, but searches the same bits more often. Where even the least fan fills
 * the device, half as many walkers gain more than their misses lose. */
static void plan_rounds(struct cutting *cutting, const struct tuning *tuning, size_t load,
                        size_t largest) {
    struct refine_part *layout = &cutting->layout;
    double widest = (double)tuning->searches_at_once / (double)searches_for(load, layout);
    if (widest < LEAST_FAN) widest = LEAST_FAN, layout->stride *= 2;
    cutting->rounds = (uint32_t)ceil(log(cutting->cuts) / log(widest));
    layout->fan = (u32)ceil(pow(cutting->cuts, 1.0 / cutting->rounds));
    size_t searches = searches_for(largest, layout) * layout->fan + cutting->cuts;
    layout->search_groups = (u32)min_size(searches, MOST_SEARCH_GROUPS / layout->components + 1);
}

/* The time of one level in pieces, as the cost of a walk. A round takes a few lead-ins on an idle
 * device, and on a busy one about as long as the longest piece. */
static size_t level_cost(const struct cutting *cutting) {
    size_t walk = (size_t)cutting->layout.piece_bits * 3 / 2;
    return cutting->rounds * max_size((size_t)cutting->layout.lead_in_bits * 5 / 2, walk) + walk;
}

static struct cutting plan_cutting(const struct decoding_part *part, const struct tuning *tuning,
                                   unsigned crowd) {
    struct costs costs = costs_of(part, 0);
    size_t load = costs.total * crowd;
    size_t piece_bits = max_size(load / tuning->pieces_at_once + 1, tuning->piece_bits);
    struct cutting cutting = {.layout = {.start = part->layout.start,
                                         .owners_at = part->refined_owners_at,
                                         .components = (u32)part->total.refined_groups,
                                         .piece_bits = (u32)min_size(piece_bits, UINT32_MAX),
                                         .stride = tuning->search_stride,
                                         .window_bits = tuning->window_bits,
                                         .window_percent = tuning->window_percent,
                                         .lead_in_bits = tuning->search_lead_in_bits}};
    if (costs.largest < piece_bits) return cutting;
    cutting.cuts = cuts_for((u32)costs.largest, cutting.layout.piece_bits);
    /* Long pieces can afford long lead-ins, which leave fewer ties. */
    cutting.layout.lead_in_bits = greater(tuning->search_lead_in_bits,
                                          (u32)costs.largest / cutting.cuts / LEAD_INS_IN_A_PIECE);
    plan_rounds(&cutting, tuning, load, costs.largest);
    /* Whole levels overlap, and levels in pieces do not. */
    size_t each = level_cost(&cutting) * tuning->level_cost_percent / 100;
    uint32_t levels = costs_of(part, each).levels;
    if (levels * each < costs.largest * divide_up(levels, LEVELS_AT_ONCE)) cutting.levels = levels;
    return cutting;
}

static jp_status launch(const struct decoding_part *part, const struct refine_part *layout,
                        enum kernel kernel, u32 groups_each, u32 threads) {
    struct launch launch = {kernel,
                            groups_each * layout->components,
                            threads,
                            {workspace_address(part->workspace, 0).buffer},
                            1,
                            layout,
                            sizeof *layout};
    return queue_launch(part->workspace->lane, &launch);
}

/* The planned rounds, and a spare one. Settling a round also sets up the searches of the next, so
 * `least_gap` changes a round ahead. */
static jp_status launch_level(const struct decoding_part *part, const struct cutting *cutting) {
    struct refine_part layout = cutting->layout;
    TRY(launch(part, &layout, KERNEL_place_cuts, 1, DECODE_THREADS));
    for (uint32_t left = cutting->rounds + 1; left > 0; left--) {
        TRY(launch(part, &layout, KERNEL_search_cuts, layout.search_groups, SEARCH_THREADS));
        if (left == 2) layout.least_gap = SPARE_GAP;
        if (left == 1) layout.least_gap = UINT32_MAX;
        TRY(launch(part, &layout, KERNEL_settle_cuts, 1, DECODE_THREADS));
    }
    TRY(launch(part, &layout, KERNEL_walk_pieces, cutting->cuts, SEGMENT_BLOCKS));
    return launch(part, &layout, KERNEL_prove_pieces, 1, SEGMENT_BLOCKS);
}

jp_status submit_refinements(const struct decoding_part *part, const struct tuning *tuning,
                             unsigned crowd) {
    struct cutting cutting = plan_cutting(part, tuning, crowd);
    for (; cutting.layout.level < cutting.levels; cutting.layout.level++) {
        TRY(launch_level(part, &cutting));
    }
    return launch(part, &cutting.layout, KERNEL_walk_levels, 1, LEVEL_THREADS);
}
