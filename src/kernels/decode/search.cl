/* Searches for the bit at which a refinement scan reaches a cut.
 *
 * A walker starts at every few bits of a window, all on the first block of the cut's lead-in. A
 * wrong one reads correction bits as symbols, and soon runs past the band or meets what no encoder
 * writes. One that starts near the true bit usually joins the true path first. So those that reach
 * the cut are nearly always right.
 *
 * A group takes SEARCH_WALKERS of a window. They go in stages that double in length, and after each
 * the dead and the duplicates are dropped, so that the rest fill few warps. */
#include "refinement.h"

enum {
    LISTED_BLOCKS = 64, /* a power of two */
    SEEN_BITS = 16384,
    AFTER_SHORT_RUN = 1 << 15,
    /* Where the masks are too alike to tell walkers apart, more than this many would arrive. */
    HOPELESS = 16
};

struct ALIGNED(16) search_space {
    struct move_table table;
    struct block_zeros zeros[LISTED_BLOCKS];
    u32 bits[SEARCH_WALKERS];
    u16 runs[SEARCH_WALKERS]; /* with AFTER_SHORT_RUN */
    u32 seen[SEEN_BITS / 32]; /* the bits at which a walker has ended the stage */
    u32 kept;
};

/* Returns whether the walker is alive at the end. */
FUNCTION bool walk_stage(struct refinement_walker *walker, LOCAL const struct block_zeros *zeros,
                         u32 blocks, u32 last_bit) {
    bool alive = walker->bit <= last_bit;
    for (u32 i = 0; i < blocks && alive; i++) {
        walk_refined_block(walker, zeros + i);
        alive = !(walker->invalid | walker->unusual) & (walker->bit <= last_bit);
    }
    return alive;
}

FUNCTION void keep_walker(LOCAL struct search_space *space,
                          const struct refinement_walker *walker) {
    u32 place = walker->bit % SEEN_BITS, flag = 1u << place % 32;
    if (!walker->run && atomic_or(&space->seen[place / 32], flag) & flag) return;
    u32 slot = atomic_add(&space->kept, 1u);
    space->bits[slot] = walker->bit;
    space->runs[slot] = (u16)(walker->run | (walker->after_short_run ? AFTER_SHORT_RUN : 0));
}

/* Returns how many of the `count` walkers are left. They close up in place. */
FUNCTION u32 run_stage(LOCAL struct search_space *space, struct refinement_walker walker, u32 count,
                       struct range listed, u32 last_bit) {
    for (u32 i = thread_index(); i < SEEN_BITS / 32; i += SEARCH_THREADS) space->seen[i] = 0;
    if (thread_index() == 0) space->kept = 0;
    for (u32 first = 0; first < count; first += SEARCH_THREADS) {
        u32 i = lesser(first + thread_index(), count - 1);
        walker.bit = space->bits[i], walker.run = space->runs[i] % AFTER_SHORT_RUN;
        walker.after_short_run = space->runs[i] >= AFTER_SHORT_RUN;
        walker.invalid = walker.unusual = false;
        group_barrier();
        if (first + thread_index() < count &&
            walk_stage(&walker, space->zeros + listed.begin, listed.end - listed.begin, last_bit)) {
            keep_walker(space, &walker);
        }
    }
    group_barrier();
    count = space->kept;
    group_barrier();
    return count;
}

FUNCTION void record_arrival(GLOBAL struct cut *cut, u32 bit, u32 run) {
    atomic_min(&cut->least.bit, bit);
    atomic_min(&cut->least.run, run);
    atomic_min(&cut->least_inverse, ~bit);
}

/* Searches the `share`-th part of the cut's window. It gives up once count * done / blocks, its
 * estimate of the walkers that will arrive, is over HOPELESS. */
FUNCTION void search_window(LOCAL struct search_space *space, GLOBAL const u8 *memory,
                            const struct level *level, GLOBAL struct cut *cut, u32 share,
                            u32 stride) {
    GLOBAL const struct scan_job *scan = level->scan;
    u32 thread = thread_index(), skipped = share * SEARCH_WALKERS, done = 0;
    u32 count = lesser(divide_up(cut->window_bits, stride) - skipped, SEARCH_WALKERS);
    u32 lead_in = cut->lead_in, blocks = cut->block - lead_in;
    u32 last_bit = AT(const u32, memory, scan->starts_at)[lead_in / scan->interval_blocks + 1];
    struct refinement_walker walker = open_refinement(&space->table, memory, scan);
    for (u32 i = thread; i < count; i += SEARCH_THREADS) {
        space->bits[i] = cut->window + (skipped + i) * stride, space->runs[i] = 0;
    }
    group_barrier();
    while (count && done < blocks && (done < 8 || count * done <= HOPELESS * blocks)) {
        u32 length = lesser(lesser(greater(done, 1), LISTED_BLOCKS), blocks - done);
        struct range listed = {done % LISTED_BLOCKS, done % LISTED_BLOCKS + length};
        if (!listed.begin && thread < lesser(blocks - done, LISTED_BLOCKS)) {
            list_zeros(&space->zeros[thread], &walker, level->masks[lead_in + done + thread]);
        }
        count = run_stage(space, walker, count, listed, last_bit);
        done += length;
    }
    /* After giving up these are somewhere else, and many: so they disagree. */
    for (u32 i = thread; i < count; i += SEARCH_THREADS) {
        record_arrival(cut, space->bits[i], space->runs[i] % AFTER_SHORT_RUN);
    }
    group_barrier();
}

FUNCTION GLOBAL struct cut *owner_of_search(const struct level *level, u32 search) {
    u32 low = 0, high = level->cut_count;
    while (high - low > 1) {
        u32 middle = (low + high) / 2;
        if (level->cuts[middle].first_search <= search) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return level->cuts + low;
}

KERNEL(SEARCH_THREADS, 10)
search_cuts(GLOBAL u8 *workspace, struct refine_part part) {
    SHARED struct search_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    struct level level = open_level(memory, part);
    u32 search = group_index() / part.components, count = level.job->search_count;
    if (!level.scan || search >= count) return;
    load_move_table(&space.table, memory, level.scan, SEARCH_THREADS);
    for (; search < count; search += part.search_groups) {
        GLOBAL struct cut *cut = owner_of_search(&level, search);
        search_window(&space, memory, &level, cut, search - cut->first_search, part.stride);
    }
}
