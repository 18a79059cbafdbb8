/* Plans the entropy decoding of one scan. */
#include <string.h>

#include "gpu/decode/plan.h"

/* Positions in a scan are counts of bits, of which a band's index keeps 31. */
static const size_t MAX_SCAN_BYTES = 255 * MIB;

enum { END_OF_BLOCK_SYMBOL = 0 };

/* The codes must leave the all-ones code free (T.81, annex C), and DC sizes end at 15. */
static bool is_valid_table(const uint8_t *table, bool is_dc) {
    uint32_t space = 0, symbols = 0;
    for (unsigned i = 0; i < 16; i++) space += (uint32_t)table[i] << (15 - i);
    for (size_t i = is_dc ? huffman_symbol_count(table) : 0; i > 0; i--) symbols |= table[15 + i];
    return space < 1 << 16 && symbols <= 15;
}

static bool same_table(const uint8_t *a, const uint8_t *b) {
    return a == b || (!memcmp(a, b, 16) && !memcmp(a + 16, b + 16, huffman_symbol_count(a)));
}

struct code {
    uint32_t value, length;
};

/* The code for symbol 0: no DC difference, or the end of a block. Empty if there is none. */
static struct code zero_code(const uint8_t *table) {
    const uint8_t *symbols = table + 16;
    for (uint32_t length = 1, first = 0; length <= 16; length++) {
        unsigned count = table[length - 1];
        const uint8_t *zero = memchr(symbols, END_OF_BLOCK_SYMBOL, count);
        if (zero) return (struct code){first + (uint32_t)(zero - symbols), length};
        symbols += count, first = (first + count) * 2;
    }
    return (struct code){0, 0};
}

/* Tables are told apart by content, since equal ones hide the phase whatever their slots. A
 * progressive scan has one table for a component, which then stands for both. */
static jp_status find_coder(struct scan_plan *scan, const struct scan_component *component,
                            size_t *coder) {
    unsigned kind = scan->job.kind;
    const uint8_t *first = is_band(&scan->job) ? component->ac : component->dc;
    const uint8_t *second = kind == SCAN_DC ? component->dc : component->ac;
    *coder = 0;
    if (kind == SCAN_DC_BITS) return JP_OK;
    if (!first || !second) return DAMAGED("a Huffman table is missing");
    for (; *coder < scan->job.coder_count; ++*coder) {
        const uint8_t *const *pair = &scan->tables[2 * *coder];
        if (same_table(pair[0], first) && same_table(pair[1], second)) return JP_OK;
    }
    if (!is_valid_table(first, !is_band(&scan->job)) || !is_valid_table(second, false)) {
        return DAMAGED("a Huffman table is invalid");
    }
    scan->tables[2 * *coder] = first, scan->tables[2 * *coder + 1] = second;
    scan->job.coder_count++;
    return JP_OK;
}

static uint32_t coder_period(const struct scan_job *job) {
    uint32_t period = 1;
    while (job->mcu_blocks % period ||
           memcmp(job->coders, job->coders + period, job->mcu_blocks - period) != 0) {
        period++;
    }
    return period;
}

/* A scan of one component has one block to an MCU, whatever its sampling (T.81, A.2.2). */
static jp_status plan_mcus(const struct plan *plan, struct scan_plan *planned) {
    const struct header *header = &plan->decoding->header;
    const struct scan *scan = &header->scan;
    struct scan_job *job = &planned->job;
    bool alone = scan->component_count == 1;
    jp_rect mcus =
        alone ? all_blocks(&plan->picture.planes[scan->components[0].index]) : all_mcus(header);
    for (unsigned i = 0; i < scan->component_count; i++) {
        unsigned index = scan->components[i].index;
        size_t coder;
        TRY(find_coder(planned, &scan->components[i], &coder));
        struct interleave interleave = {.mcu_columns = mcus.width,
                                        .across = alone ? 1 : header->info.sampling_x[index],
                                        .down = alone ? 1 : header->info.sampling_y[index],
                                        .first_block = (u8)job->mcu_blocks};
        planned->interleaves[index] = interleave;
        for (unsigned n = interleave.across * interleave.down; n > 0; n--, job->mcu_blocks++) {
            if (job->mcu_blocks == MAX_MCU_BLOCKS) return DAMAGED("an MCU has over 10 blocks");
            job->coders[job->mcu_blocks] = (u8)coder, job->components[job->mcu_blocks] = (u8)i;
        }
    }
    uint32_t count = mcus.width * mcus.height;
    uint32_t interval = scan->restart_interval ? scan->restart_interval : count;
    job->component_count = scan->component_count;
    job->block_count = count * job->mcu_blocks;
    job->interval_count = divide_up(count, interval);
    job->interval_blocks = interval * job->mcu_blocks;
    job->coder_period = coder_period(job);
    job->lookup_bits = job->coder_count <= 2 ? MAX_LOOKUP_BITS : MAX_LOOKUP_BITS - 1;
    return JP_OK;
}

/* The smallest chunks that need no further group. */
static uint32_t wanted_chunk_bits(const struct scan_job *job, const struct tuning *tuning) {
    uint32_t bits = job->input_size * 8;
    uint32_t groups =
        divide_up(bits / tuning->max_chunk_bits + job->interval_count, DECODE_THREADS);
    uint32_t size = bits / (groups * DECODE_THREADS - job->interval_count + 1) + 1;
    return greater(size, tuning->min_chunk_bits);
}

/* Returns the bits after which a flat area repeats, at least 1, and gives the first 32 of them. */
static uint32_t measure_flat_area(const struct scan_plan *scan, uint32_t *pattern) {
    const struct scan_job *job = &scan->job;
    struct code codes[2 * MAX_CODERS] = {{0}};
    for (size_t i = 0; i < 2 * (size_t)job->coder_count; i++) {
        if (i % 2 == 0 || job->kind == SCAN_SEQUENTIAL) codes[i] = zero_code(scan->tables[i]);
    }
    uint64_t bits = 0;
    uint32_t length = 0;
    for (unsigned i = 0; i < 2 * job->coder_period; i++) {
        struct code code = codes[2 * job->coders[i / 2] + i % 2];
        if (length < 32 && code.length) bits |= (uint64_t)code.value << (64 - length - code.length);
        length += code.length;
    }
    length = greater(length, 1);
    for (uint32_t filled = length; filled < 32; filled *= 2) bits |= bits >> filled;
    *pattern = (uint32_t)(bits >> 32);
    return length;
}

/* Short chunks make every walk short, but many of them fill the device and slow link_chunks down.
 * A group's threads and its local memory limit its stretch; the lead-in gives way to the share. */
static void plan_short_chunks(struct scan_job *job, const struct tuning *tuning,
                              uint32_t flat_bits) {
    uint32_t wanted = greater(tuning->short_chunk_bits, job->input_size * 8 / tuning->short_chunks);
    job->chunk_bits =
        lesser((u32)round_up(wanted, flat_bits), MAX_SHORT_CHUNK_BITS / flat_bits * flat_bits);
    job->trials = lesser(greater(job->coder_period, MIN_TRIALS), MAX_TRIALS);
    uint32_t stretch = lesser(DECODE_THREADS / job->trials, MAX_STRETCH_BITS / job->chunk_bits);
    uint32_t lead_in =
        lesser(tuning->lead_in_bits / job->chunk_bits, stretch - DECODE_THREADS / MAX_SHARES);
    uint32_t shares = divide_up(DECODE_THREADS, stretch - lead_in);
    job->share_chunks = divide_up(DECODE_THREADS, shares);
    job->lead_in_chunks = lead_in;
}

/* Chunks are whole flat MCUs: see synchronize.cl. */
static void plan_chunks(struct scan_plan *scan, struct plan_rules rules) {
    const struct tuning *tuning = rules.tuning;
    struct scan_job *job = &scan->job;
    uint32_t flat_bits = measure_flat_area(scan, &job->flat_pattern), bits = job->input_size * 8;
    uint32_t rounds = tuning->round_limit + job->block_count / tuning->blocks_per_round;
    if (rules.small_batch) {
        plan_short_chunks(job, tuning, flat_bits);
        rounds *= 2; /* they are half as long */
    } else {
        job->chunk_bits = (u32)round_up(wanted_chunk_bits(job, tuning), flat_bits);
        job->warm_up_bits = tuning->warm_up_bits * job->coder_period;
    }
    /* One band is too little of the file for the CPU to gain on it. */
    job->round_limit = rules.persistent || is_band(job) ? UINT32_MAX : rounds;
    /* Refinements are cut into pieces instead, and the later bits of DC need no walk. */
    if (job->kind > SCAN_FIRST_BAND) return;
    job->chunk_groups = divide_up(bits / job->chunk_bits + job->interval_count, DECODE_THREADS);
}

static void claim_room(struct plan *plan, struct scan_plan *scan) {
    struct scan_job *job = &scan->job;
    static const size_t index_entry_bytes[] = {[SCAN_SEQUENTIAL] = sizeof(struct block_start),
                                               [SCAN_DC] = sizeof(struct block_start),
                                               [SCAN_FIRST_BAND] = sizeof(u32),
                                               [SCAN_REFINEMENT] = sizeof(u32),
                                               [SCAN_DC_BITS] = 0};
    size_t chunks =
        job->chunk_groups ? (size_t)job->input_size * 8 / job->chunk_bits + job->interval_count : 0;
    job->stream_at = (u32)claim_scratch(plan, (size_t)job->input_size + STREAM_SLACK);
    job->starts_at = (u32)claim_scratch(plan, (job->interval_count + 1) * sizeof(u32));
    job->chunks_at = (u32)claim_scratch(plan, chunks * sizeof(struct chunk));
    job->dc_sums_at = (u32)claim_scratch(plan, job->chunk_groups * sizeof(struct dc_sums));
    job->blocks_at = (u32)claim_scratch(plan, job->block_count * index_entry_bytes[job->kind]);
    job->tables_at =
        (u32)claim_scratch(plan, offsetof(struct scan_tables, steps) +
                                     (2 * sizeof(u32) * job->coder_count << job->lookup_bits));

    plan->needs.job_bytes += sizeof(struct huffman_spec) * 2 * job->coder_count;
    /* Tiles start at the aligned address below the scan, wherever that comes to lie. */
    job->tile_count = divide_up(job->input_size + 32, TILE_BYTES);
    job->first_tile = (u32)plan->needs.tiles;
    job->first_chunk_group = (u32)plan->needs.chunk_groups;
    plan->needs.tiles += job->tile_count;
    plan->needs.chunk_groups += job->chunk_groups;
}

static enum scan_kind kind_of(const struct header *header) {
    if (header->info.process != JP_PROCESS_PROGRESSIVE) return SCAN_SEQUENTIAL;
    if (header->scan.band_first)
        return header->scan.previous_shift ? SCAN_REFINEMENT : SCAN_FIRST_BAND;
    return header->scan.previous_shift ? SCAN_DC_BITS : SCAN_DC;
}

static u16 syntax_of(const struct scan_job *job) {
    unsigned outside = job->kind == SCAN_FIRST_BAND ? 63U - job->band_last + job->band_first : 0;
    return (u16)(job->kind | outside << 8);
}

/* Counts the scan, which is a band, towards its component. */
static uint32_t number_band(struct block_plan *component, enum scan_kind kind) {
    uint32_t number =
        kind == SCAN_FIRST_BAND ? component->first_band_count++ : refinement_count(component);
    component->band_count++;
    return number;
}

jp_status plan_scan(struct plan *plan, size_t end, struct plan_rules rules) {
    const struct header *header = &plan->decoding->header;
    const struct scan *read = &header->scan;
    size_t first = (size_t)(plan->input - header->reader.data);
    if (end - read->data_at > MAX_SCAN_BYTES) {
        return FAIL(JP_ERROR_LIMIT, "the gpu route's limit for a scan is %zu MiB",
                    MAX_SCAN_BYTES / MIB);
    }
    TRY(plan_reserve_scan(plan));
    struct scan_plan *scan = &scan_plans(plan)[plan->needs.scans];
    *scan = (struct scan_plan){.job = {.kind = kind_of(header),
                                       .is_first = plan->needs.scans == 0,
                                       .band_first = read->band_first,
                                       .band_last = read->band_last,
                                       .shift = read->shift,
                                       .input_at = (u32)(read->data_at - first),
                                       .input_size = (u32)(end - read->data_at)}};
    scan->job.syntax = syntax_of(&scan->job);
    if (is_band(&scan->job)) {
        scan->component = read->components[0].index;
        scan->job.band_number = number_band(&plan->components[scan->component], scan->job.kind);
    }
    plan->needs.scans++;
    plan->needs.input_bytes = end - first;
    TRY(plan_mcus(plan, scan));
    /* Only a band spends less than a bit on a block. This keeps the workspace in proportion to the
     * file. */
    if (!is_band(&scan->job) && scan->job.block_count / 8 > scan->job.input_size) {
        return DAMAGED("the image data ends early");
    }
    plan_chunks(scan, rules);
    claim_room(plan, scan);
    return JP_OK;
}
