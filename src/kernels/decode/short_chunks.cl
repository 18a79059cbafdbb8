/* Guesses the chunks of a small batch, in place of guess_chunks.
 *
 * A small batch leaves the device idle, and takes as long as its longest walk. A warm-up is long
 * because it must stumble on the right phase. So here the chunks are short, and a few threads, the
 * trials, start at each of them, one for each phase. In every round each trial walks one chunk and
 * moves on to the next. One that leaves a chunk as another has left it before could only retrace
 * that one's steps, so it notes a link to it and stops.
 *
 *     chunk      0   1   2   3   4
 *     trial a    1   2   3                The numbers are rounds. b falls into step in chunk 2 and
 *     trial b            1   2   3        c in chunk 4, so a links to b, and b to c.
 *     trial c                    1   ...
 *
 * The links make a path through all of a group's chunks, its stretch, as one long walk would, but
 * in the time that a right trial takes to appear. The path too starts from a guess, so it starts
 * early: the stretch is a lead-in, and then the share of chunks that the group answers for. The
 * result is still a guess, which link_chunks checks and repairs like any other. */
#include "walk.h"

/* After this many rounds the path is left broken. More would not fit into OpenCL's 32 KiB. */
#ifdef USE_PTX
enum { TRIAL_ROUNDS = 16 };
#else
enum { TRIAL_ROUNDS = 8 };
#endif

enum {
    MAX_STRETCH = GROUP_SIZE / MIN_TRIALS,
    VISIT_PADDING = 2, /* spreads the chunks over the banks */
    MAX_VISITS = TRIAL_ROUNDS * GROUP_SIZE + VISIT_PADDING * MAX_STRETCH,
    STRETCH_SLACK_BITS = 128,
    NO_EXIT = 0xffff,
    LINK_BITS = 7
};

/* A visit is one trial's walk over one chunk. A chunk's are numbered round * trials + trial. */
struct ALIGNED(16) trial_space {
    u32 words[(MAX_STRETCH_BITS + 3 * STRETCH_SLACK_BITS) / 32];
    u16 exits[MAX_VISITS];
    u16 links[MAX_VISITS];       /* the blocks, and in LINK_BITS the visit that carries on */
    u32 edges[MAX_STRETCH + 1];  /* the first bit of each chunk, then the end */
    u8 flat_starts[MAX_STRETCH]; /* the bits before the chunk's first flat MCU, if it has one */
    u8 afresh[MAX_STRETCH + 1]; /* the path takes the chunk's first trial, wherever it comes from */
};

/* Chunks count from the stretch's first, which is `first` in the scan. */
struct stretch {
    u32 first, lead_in, count;
    u32 origin; /* the bit at which `words` begins */
    u32 trials, period, syntax, lookup_bits;
};

FUNCTION u32 visit_place(const struct stretch *stretch, u32 chunk, u32 visit) {
    return chunk * (TRIAL_ROUNDS * stretch->trials + VISIT_PADDING) + visit;
}

/* Where there are more trials than phases, the spare ones start at a later bit. */
FUNCTION u32 trial_state(LOCAL const struct trial_space *space, const struct stretch *stretch,
                         u32 chunk, u32 trial) {
    return trial ? trial % stretch->period << 11 | trial / stretch->period
                 : space->flat_starts[chunk];
}

/* Flat areas never fall into step, but their bits show where an MCU starts. Returns 32 for none. */
FUNCTION u32 find_flat_start(GLOBAL const u32 *words, u32 bit, u32 pattern) {
    u32 high = stream_window(words, bit), low = stream_window(words, bit + 32), found = 32;
    UNROLL for (u32 i = 32; i-- > 0;) found = funnel_left(high, low, i) == pattern ? i : found;
    return found;
}

/* Writes all of the chunk's record that needs no walk, if it is in the share. */
FUNCTION void lay_out_chunk(LOCAL struct trial_space *space, GLOBAL u8 *memory,
                            GLOBAL const struct scan_job *scan, const struct stretch *stretch,
                            u32 chunk) {
    u32 i = stretch->first + chunk, interval = interval_of(memory, scan, i);
    struct range bits = chunk_bit_range(memory, scan, i, interval);
    bool opens = bits.begin == AT(const u32, memory, scan->starts_at)[interval];
    u32 flat_start = opens ? 0
                           : find_flat_start(AT(const u32, memory, scan->stream_at), bits.begin,
                                             scan->flat_pattern);
    space->edges[chunk] = bits.begin;
    if (chunk + 1 == stretch->count)
        space->edges[chunk + 1] = bits.end, space->afresh[chunk + 1] = true;
    space->flat_starts[chunk] = flat_start % 32;
    /* In the lead-in, a flat MCU is a better guess than the path so far. */
    space->afresh[chunk] = opens || (flat_start < 32 && chunk < stretch->lead_in);
    if (chunk < stretch->lead_in) return;
    GLOBAL struct chunk *record = AT(struct chunk, memory, scan->chunks_at) + i;
    record->opens = opens, record->interval = interval;
}

FUNCTION void load_stretch(LOCAL struct trial_space *space, GLOBAL u8 *memory,
                           GLOBAL const struct scan_job *scan, struct stretch *stretch) {
    if (thread_index() < stretch->count)
        lay_out_chunk(space, memory, scan, stretch, thread_index());
    group_barrier();
    stretch->origin = space->edges[0] & ~127u;
    u32 bits = space->edges[stretch->count] - stretch->origin + STRETCH_SLACK_BITS;
    copy_to_local(space->words, memory + scan->stream_at + stretch->origin / 8,
                  divide_up(bits, 128) * 16, GROUP_SIZE);
    group_barrier();
}

/* One thread's walk, which is on its way to make `visit` to the chunk `at`. */
struct trial {
    u32 at, visit, state;
    bool goes;
};

/* The earliest of a chunk's first `count` visits that has this exit. */
FUNCTION u32 first_with_exit(LOCAL const u16 *exits, u32 count, u32 exit) {
    u32 found = count;
    for (u32 i = 0; i < count; i++) found = lesser(found, exits[i] == exit ? i : count);
    return found;
}

/* `visits` is how many each chunk has had once this round is over. */
FUNCTION void trial_round(LOCAL const struct walk_tables *tables, LOCAL struct trial_space *space,
                          const struct stretch *stretch, struct trial *trial, u32 visits) {
    u32 chunk = trial->at, place = visit_place(stretch, chunk, trial->visit);
    struct walk walk = {NO_EXIT, 0, 0};
    if (trial->goes) {
        struct range bits = {space->edges[chunk] - stretch->origin,
                             space->edges[chunk + 1] - stretch->origin};
        walk = walk_local_bits(tables, space->words, stretch->syntax, stretch->lookup_bits, bits,
                               trial->state);
    }
    if (chunk < stretch->count) space->exits[place] = (u16)walk.state;
    group_barrier();
    if (trial->goes) {
        u32 first = first_with_exit(&space->exits[place - trial->visit], visits, walk.state);
        u32 next = first + stretch->trials;
        bool ends = space->afresh[chunk + 1] || next >= TRIAL_ROUNDS * stretch->trials;
        space->links[place] = (u16)(walk.blocks << LINK_BITS | (ends ? 0 : next));
        trial->goes = first == trial->visit && !ends;
    }
    group_barrier();
    trial->at++, trial->visit += stretch->trials, trial->state = walk.state;
}

/* Every thread follows the path, as far as it has been walked, and keeps one chunk's visit. */
struct path {
    u32 at, visit;
    u32 kept_visit;
};

FUNCTION void extend_path(LOCAL const struct trial_space *space, const struct stretch *stretch,
                          struct path *path, u32 visits) {
    for (; path->at < stretch->count && path->visit < visits; path->at++) {
        if (path->at == thread_index()) path->kept_visit = path->visit;
        path->visit = space->links[visit_place(stretch, path->at, path->visit)] % (1 << LINK_BITS);
    }
}

FUNCTION void record_visit(GLOBAL struct chunk *record, LOCAL const struct trial_space *space,
                           const struct stretch *stretch, u32 chunk, u32 visit) {
    u32 place = visit_place(stretch, chunk, visit);
    record->entry = visit < stretch->trials
                        ? (u16)trial_state(space, stretch, chunk, visit)
                        : space->exits[visit_place(stretch, chunk - 1, visit - stretch->trials)];
    record->exit = space->exits[place], record->blocks = space->links[place] >> LINK_BITS;
}

FUNCTION void guess_share(LOCAL struct walk_tables *tables, LOCAL struct trial_space *space,
                          GLOBAL u8 *memory, GLOBAL const struct scan_job *scan,
                          struct range share) {
    u32 thread = thread_index(), lead_in = lesser(scan->lead_in_chunks, share.begin);
    struct stretch stretch = {share.begin - lead_in,
                              lead_in,
                              lead_in + share.end - share.begin,
                              0,
                              scan->trials,
                              scan->coder_period,
                              scan->syntax,
                              scan->lookup_bits};
    load_walk_tables(tables, memory, scan, stretch.period);
    load_stretch(space, memory, scan, &stretch);
    struct trial trial = {thread / stretch.trials, thread % stretch.trials, 0, false};
    trial.goes = trial.at < stretch.count;
    if (trial.goes) trial.state = trial_state(space, &stretch, trial.at, trial.visit);
    struct path path = {0, 0, 0};
    for (u32 visits = stretch.trials; path.at < stretch.count; visits += stretch.trials) {
        trial_round(tables, space, &stretch, &trial, visits);
        extend_path(space, &stretch, &path, visits);
    }
    if (thread < lead_in || thread >= stretch.count) return;
    record_visit(AT(struct chunk, memory, scan->chunks_at) + stretch.first + thread, space,
                 &stretch, thread, path.kept_visit);
}

/* Each GROUP_SIZE chunks have a group that finds their leaders, and then MAX_SHARES more. Those
 * that are not needed come last, so that the others spread evenly over the device. */
KERNEL(DECODE_THREADS, 4) guess_short_chunks(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct walk_tables tables;
    SHARED struct trial_space space;
    SHARED struct leader_space leader_space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    u32 group = group_index() % part.chunk_groups, role = group_index() / part.chunk_groups;
    GLOBAL const struct scan_job *scan = owner_of_chunks(memory, part, group);
    u32 begin = (group - scan->first_chunk_group) * GROUP_SIZE;
    u32 end = lesser(begin + GROUP_SIZE, scan->chunk_count);
    if (role == 0) {
        u32 i = begin + thread_index();
        find_leaders(&leader_space, memory, scan, i, i < end ? interval_of(memory, scan, i) : 0);
        return;
    }
    begin += (role - 1) * scan->share_chunks;
    struct range share = {begin, lesser(begin + scan->share_chunks, end)};
    if (share.begin < share.end) guess_share(&tables, &space, memory, scan, share);
}
