/* Chooses where to cut a refinement scan, and where to search for each cut. A group has a scan, and
 * a thread has a cut.
 *
 * Between two cuts that have been found, the masks give the exact number of correction bits. The
 * rest, the symbols, are spread over the blocks about as their weights are. */
#include "refinement.h"

enum {
    WALK_WEIGHT = 6,     /* what a block costs a walk, beyond its symbols */
    START_CHOICES = 32,  /* summed blocks among which a lead-in starts */
    MOST_RETRIES = 2,    /* searches grow no further, which bounds their cost on hopeless data */
    NARROW_WINDOW = 2048 /* bits; the lead-in grows with each doubling beyond */
};

struct cut_space {
    struct scan_space scan;
    u32 bits[GROUP_SIZE];
    struct block_sums sums[GROUP_SIZE];
    u32 blocks[GROUP_SIZE];
    struct failures failures[GROUP_SIZE];
    u32 longest_piece;
};

FUNCTION u32 known_in(const struct level *level, u32 block) {
    u64 mask = level->masks[block] & band_positions(level->scan);
    return popcount((u32)mask) + popcount((u32)(mask >> 32));
}

/* A block gains about as many coefficients as it has, until few zeros are left. One that has none
 * is in a run, the more often the sparser the scan. Fitted on photographs of qualities 60 to 95. */
FUNCTION u32 weight_of(const struct level *level, u32 known) {
    return known ? 16 + 4 * lesser(known, 12) : level->empty_weight;
}

FUNCTION struct block_sums add_blocks(struct block_sums sums, const struct level *level, u32 first,
                                      u32 end) {
    UNROLL for (u32 i = 0; i < SUMMED_BLOCKS; i++) {
        bool exists = first + i < end;
        u32 known = exists ? known_in(level, first + i) : 0;
        sums.known += known, sums.weight += exists ? weight_of(level, known) : 0;
    }
    return sums;
}

FUNCTION u32 sum_count(const struct level *level) {
    return level->scan->block_count / SUMMED_BLOCKS + 1;
}

FUNCTION void sum_masks(LOCAL struct scan_space *space, GLOBAL u8 *memory,
                        const struct level *level) {
    GLOBAL struct block_sums *sums = AT(struct block_sums, memory, level->job->sums_at);
    const struct block_sums none = {0, 0};
    u32 count = sum_count(level), total;
    for (u32 i = thread_index(); i < count; i += GROUP_SIZE) {
        sums[i] = add_blocks(none, level, i * SUMMED_BLOCKS, level->scan->block_count);
    }
    group_barrier();
    struct range strip = thread_strip(0, count);
    struct block_sums before = none;
    for (u32 i = strip.begin; i < strip.end; i++) {
        before.known += sums[i].known, before.weight += sums[i].weight;
    }
    before.known = group_sum_before(space, before.known, &total);
    before.weight = group_sum_before(space, before.weight, &total);
    for (u32 i = strip.begin; i < strip.end; i++) {
        struct block_sums own = sums[i];
        sums[i] = before;
        before.known += own.known, before.weight += own.weight;
    }
    group_barrier();
}

FUNCTION struct block_sums sums_before(GLOBAL const u8 *memory, const struct level *level,
                                       u32 block) {
    u32 i = block / SUMMED_BLOCKS;
    return add_blocks(AT(const struct block_sums, memory, level->job->sums_at)[i], level,
                      i * SUMMED_BLOCKS, block);
}

/* The last summed block in the range with no more than `weight` before it, or else the first. Each
 * block weighs `extra` more. */
FUNCTION u32 block_at_weight(GLOBAL const u8 *memory, const struct level *level,
                             struct range blocks, u32 weight, u32 extra) {
    GLOBAL const struct block_sums *sums = AT(const struct block_sums, memory, level->job->sums_at);
    u32 low = blocks.begin / SUMMED_BLOCKS, high = divide_up(blocks.end, SUMMED_BLOCKS);
    while (high > low + 1) {
        u32 middle = (low + high) / 2;
        if (sums[middle].weight + middle * SUMMED_BLOCKS * extra <= weight) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return greater(low * SUMMED_BLOCKS, blocks.begin);
}

/* The cuts share the walk equally. The first one in a restart interval moves to its start, where
 * the bit is known. */
FUNCTION struct cut place_cut(LOCAL struct cut_space *space, GLOBAL const u8 *memory,
                              const struct level *level) {
    GLOBAL const struct scan_job *scan = level->scan;
    u32 i = lesser(thread_index(), level->cut_count),
        weight =
            sums_before(memory, level, scan->block_count).weight + scan->block_count * WALK_WEIGHT;
    struct range all = {0, scan->block_count};
    u32 block =
        block_at_weight(memory, level, all, (u32)((u64)weight * i / level->cut_count), WALK_WEIGHT);
    u32 interval = space->blocks[thread_index()] = block / scan->interval_blocks;
    group_barrier();
    bool is_end = i == level->cut_count,
         is_known = is_end || !i || space->blocks[i - 1] != interval;
    group_barrier();
    struct cut cut = {0};
    cut.block = is_end ? all.end : is_known ? interval * scan->interval_blocks : block;
    cut.sums = sums_before(memory, level, cut.block);
    cut.entry.bit = NO_ENTRY;
    if (is_known)
        cut.entry.bit =
            AT(const u32, memory, scan->starts_at)[is_end ? scan->interval_count : interval];
    return cut;
}

/* The cuts that have been found on either side of one. */
struct gap {
    u32 left, right;
    u32 misses, ties; /* the most that a cut between them has had */
};

FUNCTION struct gap gap_round(LOCAL const struct cut_space *space, u32 i) {
    struct gap gap = {i, i + 1, 0, 0};
    while (space->bits[gap.left] == NO_ENTRY) gap.left--;
    while (space->bits[gap.right] == NO_ENTRY) gap.right++;
    for (u32 n = gap.left + 1; n < gap.right; n++) {
        gap.misses = greater(gap.misses, lesser(space->failures[n].misses, MOST_RETRIES));
        gap.ties = greater(gap.ties, lesser(space->failures[n].ties, MOST_RETRIES));
    }
    return gap;
}

/* A round splits each gap into `fan` parts, and into more to make up for a failure. */
FUNCTION bool is_due(struct gap gap, u32 i, u32 fan) {
    fan *= 1 + greater(gap.misses, gap.ties);
    u32 width = gap.right - gap.left, parts = lesser(fan, width), place = i - gap.left;
    return place && place * parts / width != (place - 1) * parts / width;
}

FUNCTION float symbol_bits(LOCAL const struct cut_space *space, struct gap gap) {
    i64 bits = (i64)space->bits[gap.right] - space->bits[gap.left];
    return fmax((float)(bits - (space->sums[gap.right].known - space->sums[gap.left].known)), 1.0f);
}

FUNCTION float gap_weight(LOCAL const struct cut_space *space, struct gap gap) {
    return fmax((float)(space->sums[gap.right].weight - space->sums[gap.left].weight), 1.0f);
}

/* A prediction is worst in the middle of its gap. */
FUNCTION u32 window_bits(LOCAL const struct cut_space *space, struct gap gap, const struct cut *cut,
                         struct refine_part part) {
    float x = (float)(cut->sums.weight - space->sums[gap.left].weight) / gap_weight(space, gap);
    float error = symbol_bits(space, gap) * (float)part.window_percent / 50 * sqrt(x * (1 - x));
    return (u32)fmin((error + (float)part.window_bits) * (float)(1 + gap.misses),
                     symbol_bits(space, gap) * 2);
}

/* Walkers start outside a run, so the true path must too. That is likeliest at a block with many
 * coefficients. Returns one in the heaviest summed blocks of the range, or else its first. */
FUNCTION u32 busy_block(GLOBAL const u8 *memory, const struct level *level, struct range blocks) {
    GLOBAL const struct block_sums *sums = AT(const struct block_sums, memory, level->job->sums_at);
    u32 heaviest = 0, first = blocks.begin;
    for (u32 i = divide_up(blocks.begin, SUMMED_BLOCKS); i < blocks.end / SUMMED_BLOCKS; i++) {
        u32 weight = sums[i + 1].weight - sums[i].weight;
        if (weight > heaviest) heaviest = weight, first = i * SUMMED_BLOCKS;
    }
    u32 most = 0, busiest = first;
    for (u32 block = first; block < lesser(first + SUMMED_BLOCKS, blocks.end); block++) {
        u32 known = known_in(level, block);
        if (known > most) most = known, busiest = block;
    }
    return busiest;
}

/* The walkers start this far before the cut, so that the wrong ones are dead when they reach it.
 * The more there are, the longer that takes. */
FUNCTION u32 start_of_lead_in(LOCAL const struct cut_space *space, GLOBAL const u8 *memory,
                              const struct level *level, struct gap gap, const struct cut *cut,
                              u32 bits) {
    u32 doublings = 32 - (u32)clz(cut->window_bits / NARROW_WINDOW);
    float lead_in = (float)bits * (float)((5 + doublings) * (1 + gap.ties)) / 5;
    float weight = lead_in * gap_weight(space, gap) / symbol_bits(space, gap);
    u32 reach = lesser(cut->block % level->scan->interval_blocks, (u32)lead_in);
    struct range blocks = {cut->block - reach, cut->block};
    u32 start = block_at_weight(memory, level, blocks,
                                (u32)fmax((float)cut->sums.weight - weight, 0.0f), 0);
    u32 leeway = lesser((cut->block - start) / 8, START_CHOICES * SUMMED_BLOCKS / 2);
    struct range choices = {start - lesser(leeway, start - blocks.begin),
                            lesser(start + leeway + SUMMED_BLOCKS, cut->block)};
    return busy_block(memory, level, choices);
}

FUNCTION i64 predict_bit(LOCAL const struct cut_space *space, struct gap gap,
                         struct block_sums sums) {
    struct block_sums left = space->sums[gap.left];
    float x = (float)(i32)(sums.weight - left.weight) / gap_weight(space, gap);
    return (i64)space->bits[gap.left] + (i32)(sums.known - left.known) +
           (i64)(symbol_bits(space, gap) * fmax(x, -4.0f));
}

FUNCTION void aim_search(LOCAL const struct cut_space *space, GLOBAL const u8 *memory,
                         const struct level *level, struct gap gap, struct cut *cut,
                         struct refine_part part) {
    cut->window_bits = window_bits(space, gap, cut, part);
    cut->lead_in = start_of_lead_in(space, memory, level, gap, cut, part.lead_in_bits);
    i64 begin =
        predict_bit(space, gap, sums_before(memory, level, cut->lead_in)) - cut->window_bits / 2;
    u32 end = space->bits[level->cut_count];
    cut->window = begin < 0 ? 0 : begin > end ? end : (u32)begin;
    cut->window_bits = lesser(cut->window_bits, end - cut->window);
    cut->least.bit = cut->least.run = cut->least_inverse = NO_ENTRY;
}

/* A level that is walked whole can overlap the later ones, and one in pieces cannot. So pieces must
 * save half of its time, unless it is the last, or short beside them or beside other scans' pieces.
 */
FUNCTION bool are_pieces_quicker(GLOBAL const u8 *memory, const struct level *level,
                                 struct refine_part part, u32 longest_piece) {
    u32 own = scan_cost(level->scan), later = 0;
    for (u32 number = part.level + 1; number < level_count(level->job); number++) {
        later = greater(later, scan_cost(scan_of_level(memory, level->job, number)));
    }
    return longest_piece < own / 2 || !later || own < later / 4 ||
           longest_piece / 2 < part.piece_bits;
}

/* Aims the next round's searches, and readies the pieces in case there is none. */
FUNCTION void plan_round(LOCAL struct cut_space *space, GLOBAL u8 *memory,
                         const struct level *level, struct cut *cut, struct refine_part part) {
    u32 i = thread_index(), searches;
    space->bits[i] = cut->entry.bit, space->sums[i] = cut->sums, space->blocks[i] = cut->block;
    space->failures[i] = cut->failures;
    if (i == 0) space->longest_piece = 0;
    group_barrier();
    cut->window_bits = 0;
    if (i < level->cut_count) {
        struct gap gap = gap_round(space, i);
        u32 bits = greater(space->bits[gap.right], space->bits[gap.left]) - space->bits[gap.left];
        atomic_max(&space->longest_piece,
                   walk_cost(bits, space->blocks[gap.right] - space->blocks[gap.left]));
        cut->next = gap.right;
        if (gap.right - gap.left >= part.least_gap && is_due(gap, i, part.fan))
            aim_search(space, memory, level, gap, cut, part);
    }
    cut->first_search = group_sum_before(
        &space->scan, divide_up(cut->window_bits, part.stride * SEARCH_WALKERS), &searches);
    if (i <= level->cut_count) level->cuts[i] = *cut;
    if (i != 0) return;
    level->job->search_count = searches;
    level->job->is_in_pieces = are_pieces_quicker(memory, level, part, space->longest_piece);
}

KERNEL(DECODE_THREADS, 2) place_cuts(GLOBAL u8 *workspace, struct refine_part part) {
    SHARED struct cut_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    struct level level = open_level(memory, part);
    if (!level.scan) return;
    sum_masks(&space.scan, memory, &level);
    struct cut cut = place_cut(&space, memory, &level);
    plan_round(&space, memory, &level, &cut, part);
}

/* A cut is found if all that survived its search agree. */
KERNEL(DECODE_THREADS, 2) settle_cuts(GLOBAL u8 *workspace, struct refine_part part) {
    SHARED struct cut_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    struct level level = open_level(memory, part);
    if (!level.scan) return;
    struct cut cut = level.cuts[lesser(thread_index(), level.cut_count)];
    if (cut.window_bits) {
        bool is_found = cut.least.bit == ~cut.least_inverse;
        if (is_found) cut.entry = cut.least;
        cut.failures.misses += cut.least.bit == NO_ENTRY;
        cut.failures.ties += cut.least.bit < ~cut.least_inverse;
        struct findings findings = {0, (u16)(is_found ? NOTE_CUT_FOUND : NOTE_CUT_MISSED)};
        report(memory, level.scan, findings);
    }
    plan_round(&space, memory, &level, &cut, part);
}
