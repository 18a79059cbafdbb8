/* Finds the true decoder state at the start of every chunk.
 *
 * A Huffman decoder that starts from a wrong state usually falls into step by itself. So each
 * chunk guesses, and a chunk whose entry is not its predecessor's exit is walked again, until none
 * is left. A guess is never trusted: the chain is right because it starts from a known state.
 * guess_chunks guesses by a warm-up, a walk that starts early; short_chunks.cl has a quicker and
 * more costly way for small batches.
 *
 * Flat areas never fall into step, since they repeat one MCU. The host makes the chunk size a
 * multiple of that MCU's length, so the chunks of a flat run have the same bits. Once the run's
 * second chunk, its leader, exits as it entered, all the later ones copy its result at once. */
#include "walk.h"

enum {
    GROUP_ROUNDS = 24, /* then link_chunks takes over, where a scan can give up */
    LINK_WINDOW = 32 * GROUP_SIZE,
    REPAIR_BITS = 1024 /* a thread may walk several short chunks in a round, up to this many bits */
};

struct repair_space {
    struct scan_space scan;
    u32 chunks[GROUP_SIZE];
    u16 entries[GROUP_SIZE];
    u8 reaches[GROUP_SIZE];
};

FUNCTION void follow_leaders(GLOBAL struct chunk *chunks, struct range strip) {
    for (u32 i = strip.begin; i < strip.end; i++) {
        if (chunks[i].leader == 0) continue;
        GLOBAL const struct chunk *leader = &chunks[i - chunks[i].leader];
        if (leader->entry != leader->exit) continue;
        chunks[i].entry = chunks[i].exit = leader->exit;
        chunks[i].blocks = leader->blocks;
    }
}

/* Loads that follow each other overlap, unless a branch or a store lies between them. So a strip is
 * read this many chunks at a time, with the last one repeated beyond its end. */
enum { CHUNKS_AT_ONCE = 8 };

FUNCTION bool is_broken(struct chunk chunk, u32 previous_exit) {
    return !chunk.opens & (chunk.entry != previous_exit);
}

/* The strip's first chunk whose entry is not its predecessor's exit, or else its end. The chunk
 * `unchecked` passes: it has no predecessor, or one that another group is still writing. */
FUNCTION u32 first_break(GLOBAL const struct chunk *chunks, struct range strip, u32 unchecked) {
    u32 found = strip.end, exit = chunks[greater(strip.begin, unchecked + 1) - 1].exit;
    if (strip.end - strip.begin == 1) {
        return strip.begin != unchecked && is_broken(chunks[strip.begin], exit) ? strip.begin
                                                                                : found;
    }
    for (u32 first = strip.begin; first < strip.end; first += CHUNKS_AT_ONCE) {
        UNROLL for (u32 k = 0; k < CHUNKS_AT_ONCE; k++) {
            u32 i = first + k;
            struct chunk chunk = chunks[lesser(i, strip.end - 1)];
            bool broken = (i != unchecked) & is_broken(chunk, exit);
            found = lesser(found, broken ? i : found), exit = chunk.exit;
        }
    }
    return found;
}

/* Walks the first of the chunks from a new entry, and the others for as long as that breaks them.
 */
FUNCTION void repair_chunks(LOCAL struct walk_space *space, GLOBAL u8 *memory,
                            GLOBAL const struct scan_job *scan, struct range range, u32 entry) {
    GLOBAL struct chunk *chunks = AT(struct chunk, memory, scan->chunks_at);
    u32 i = range.begin;
    do {
        struct range bits = chunk_bit_range(memory, scan, i, chunks[i].interval);
        struct walk walk = walk_bits(space, memory, scan, bits, entry, 0);
        chunks[i].entry = (u16)entry, chunks[i].exit = (u16)walk.state;
        chunks[i].blocks = (u16)walk.blocks;
        entry = walk.state;
    } while (++i < range.end && is_broken(chunks[i], entry));
}

/* Repairs the first break in each thread's strip, over up to `reach` chunks, packed into as few
 * warps as will do. Returns the first chunk that was broken, or `end`. */
FUNCTION u32 repair_round(LOCAL struct walk_space *walk_space, LOCAL struct repair_space *space,
                          GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 begin, u32 end,
                          u32 unchecked, u32 reach) {
    GLOBAL struct chunk *chunks = AT(struct chunk, memory, scan->chunks_at);
    u32 length = greater(divide_up(end - begin, GROUP_SIZE), reach);
    struct range strip = strip_of_length(begin, end, length);
    u32 broken = strip.begin < strip.end ? first_break(chunks, strip, unchecked) : end, count;
    u32 slot = group_sum_before(&space->scan, broken < strip.end, &count);
    if (broken < strip.end) {
        space->chunks[slot] = broken;
        space->entries[slot] = chunks[broken - 1].exit;
        space->reaches[slot] = (u8)lesser(reach, strip.end - broken);
    }
    group_barrier();
    u32 thread = thread_index(), first = count ? space->chunks[0] : end;
    if (thread < count) {
        struct range range = {space->chunks[thread],
                              space->chunks[thread] + space->reaches[thread]};
        repair_chunks(walk_space, memory, scan, range, space->entries[thread]);
    }
    group_barrier();
    if (count) follow_leaders(chunks, strip_of_length(first, end, length));
    group_barrier();
    return first;
}

FUNCTION u32 interval_of(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan, u32 chunk) {
    u32 low = 0, high = scan->interval_count;
    while (high - low > 1) {
        u32 middle = (low + high) / 2;
        if (first_chunk_of(memory, scan, middle) <= chunk) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* A walk sees up to a word past its chunk, so that word must repeat too. */
FUNCTION bool repeats_previous(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan, u32 i,
                               u32 interval) {
    GLOBAL const u32 *words = AT(const u32, memory, scan->stream_at);
    struct range bits = chunk_bit_range(memory, scan, i, interval);
    u32 start = AT(const u32, memory, scan->starts_at)[interval], chunk_bits = scan->chunk_bits;
    if (bits.end - bits.begin < chunk_bits || bits.begin - start < chunk_bits) return false;
    for (u32 bit = bits.begin; bit < bits.end + 32; bit += 32) {
        if (stream_window(words, bit) != stream_window(words, bit - chunk_bits)) return false;
    }
    return true;
}

/* A bit for each of a group's chunks, set if it repeats the one before. */
struct leader_space {
    u32 repeats[GROUP_SIZE / 32];
};

/* The first of the unbroken run of repeating chunks that ends with `chunk`, which must repeat. */
FUNCTION u32 start_of_run(LOCAL const struct leader_space *space, u32 chunk) {
    u32 word = chunk / 32, others = ~space->repeats[word] & low_bits((i32)(chunk % 32));
    while (!others && word > 0) others = ~space->repeats[--word];
    return word * 32 + 32 - (u32)clz(others);
}

/* For a whole group, with chunk `i` in `interval` for each thread, unless the scan ends before. */
FUNCTION void find_leaders(LOCAL struct leader_space *space, GLOBAL u8 *memory,
                           GLOBAL const struct scan_job *scan, u32 i, u32 interval) {
    u32 thread = thread_index();
    bool exists = i < scan->chunk_count,
         repeats = exists && repeats_previous(memory, scan, i, interval);
    if (thread < GROUP_SIZE / 32) space->repeats[thread] = 0;
    group_barrier();
    if (repeats) atomic_or(&space->repeats[thread / 32], 1u << thread % 32);
    group_barrier();
    u32 leader = repeats ? start_of_run(space, thread) : thread;
    if (exists) AT(struct chunk, memory, scan->chunks_at)[i].leader = (u8)(thread - leader);
}

FUNCTION void guess_chunk(LOCAL struct walk_space *space, GLOBAL u8 *memory,
                          GLOBAL const struct scan_job *scan, u32 i, u32 interval) {
    u32 start = AT(const u32, memory, scan->starts_at)[interval];
    struct range bits = chunk_bit_range(memory, scan, i, interval);
    struct range warm_up = {bits.begin - lesser(scan->warm_up_bits, bits.begin - start),
                            bits.begin};
    u32 entry = walk_bits(space, memory, scan, warm_up, 0, 0).state;
    struct walk walk = walk_bits(space, memory, scan, bits, entry, 0);
    struct chunk chunk = {
        (u16)entry, (u16)walk.state, (u16)walk.blocks, 0, bits.begin == start, interval, 0};
    AT(struct chunk, memory, scan->chunks_at)[i] = chunk;
}

KERNEL(DECODE_THREADS, 4) guess_chunks(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct walk_space walk_space;
    SHARED struct repair_space space;
    SHARED struct leader_space leader_space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL const struct scan_job *scan = owner_of_chunks(memory, part, group_index());
    u32 begin = (group_index() - scan->first_chunk_group) * GROUP_SIZE, i = begin + thread_index();
    u32 end = greater(begin, lesser(begin + GROUP_SIZE, scan->chunk_count));
    u32 interval = i < end ? interval_of(memory, scan, i) : 0;
    load_walk_tables(&walk_space.tables, memory, scan, scan->coder_period);
    group_barrier();
    if (i < end) guess_chunk(&walk_space, memory, scan, i, interval);
    find_leaders(&leader_space, memory, scan, i, interval);
    group_barrier();
    /* The group's first chunk follows another group's last, so it is left to link_chunks. */
    u32 broken = begin;
    for (u32 round = 0; round < GROUP_ROUNDS && broken < end; round++) {
        broken = repair_round(&walk_space, &space, memory, scan, begin, end, begin, 1);
    }
}

/* Gives zero beyond the strip's end. */
FUNCTION void read_block_counts(u32 counts[CHUNKS_AT_ONCE], GLOBAL const struct chunk *chunks,
                                u32 first, u32 end) {
    UNROLL for (u32 k = 0; k < CHUNKS_AT_ONCE; k++) {
        u32 count = chunks[lesser(first + k, end - 1)].blocks;
        counts[k] = first + k < end ? count : 0;
    }
}

/* Returns the blocks before `end`, given those before `begin`. */
FUNCTION u32 sum_blocks(LOCAL struct scan_space *space, GLOBAL struct chunk *chunks, u32 begin,
                        u32 end, u32 before) {
    struct range strip = thread_strip(begin, end);
    u32 sum = 0, total, counts[CHUNKS_AT_ONCE];
    for (u32 first = strip.begin; first < strip.end; first += CHUNKS_AT_ONCE) {
        read_block_counts(counts, chunks, first, strip.end);
        UNROLL for (u32 k = 0; k < CHUNKS_AT_ONCE; k++) sum += counts[k];
    }
    sum = before + group_sum_before(space, sum, &total);
    for (u32 first = strip.begin; first < strip.end; first += CHUNKS_AT_ONCE) {
        read_block_counts(counts, chunks, first, strip.end);
        UNROLL for (u32 k = 0; k < CHUNKS_AT_ONCE; k++) {
            if (first + k < strip.end) chunks[first + k].blocks_before = sum;
            sum += counts[k];
        }
    }
    group_barrier();
    return before + total;
}

FUNCTION void clear_dc_sums(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 chunks) {
    for (u32 i = thread_index(); i < divide_up(chunks, GROUP_SIZE) * 4; i += GROUP_SIZE) {
        AT(struct dc_sums, memory, scan->dc_sums_at)[i / 4].before_group[i % 4] = 0;
    }
}

/* One group joins the groups' chains. Chunks before `settled` are final, and each round
 * settles at least one more, at a bounded cost. It stops at the last block, because padding after
 * that need not fall into step. */
FUNCTION void link_scan(LOCAL struct walk_space *walk_space, LOCAL struct repair_space *space,
                        GLOBAL u8 *memory, GLOBAL struct scan_job *scan) {
    GLOBAL struct chunk *chunks = AT(struct chunk, memory, scan->chunks_at);
    u32 count = chunks_to_walk(scan), last_interval = scan->interval_count - 1;
    u32 last_opening = count ? first_chunk_of(memory, scan, last_interval) : 0;
    u32 settled = 0, blocks = 0, reach = greater(REPAIR_BITS / scan->chunk_bits, 1);
    bool done = count == 0;
    clear_dc_sums(memory, scan, count);
    load_walk_tables(&walk_space->tables, memory, scan, scan->coder_period);
    group_barrier();
    for (u32 round = 0; round < scan->round_limit && !done; round++) {
        u32 end = lesser(settled + LINK_WINDOW, count);
        u32 broken = repair_round(walk_space, space, memory, scan, settled, end, 0, reach);
        blocks = sum_blocks(&space->scan, chunks, settled, broken, blocks);
        settled = broken;
        done = settled == count ||
               (settled > last_opening && blocks - chunks[last_opening].blocks_before >=
                                              blocks_in_interval(scan, last_interval));
    }
    if (thread_index() == 0 && count) {
        scan->chunk_count = done ? settled : 0;
        if (!done) report_trouble(memory, scan, TROUBLE_NO_SYNC);
    }
}

KERNEL(DECODE_THREADS, 4) link_chunks(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct walk_space walk_space;
    SHARED struct repair_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    link_scan(&walk_space, &space, memory,
              AT(struct scan_job, memory, part.scans_at) + group_index());
}
