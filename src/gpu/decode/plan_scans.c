/* Plans the entropy decoding of an image's scans. */
#include <string.h>

#include "gpu/decode/plan.h"
#include "image/format.h"

/* Positions in a scan are 32-bit counts of bits. */
static const size_t MAX_INPUT_BYTES = 500 * MIB;

/* More than this for each sample suggests that something large follows the image. */
enum { PLAUSIBLE_BYTES_PER_SAMPLE = 1, END_OF_BLOCK_SYMBOL = 0 };

static jp_status damaged(const char *cause) {
    return FAIL(JP_ERROR_DAMAGED, "%s", cause);
}

static jp_status check_kind(const struct request *request) {
    const jp_info *info = &request->header.info;
    const char *kind = info->process == JP_PROCESS_LOSSLESS      ? "lossless files"
                       : info->arithmetic                        ? "arithmetic coding"
                       : info->process == JP_PROCESS_PROGRESSIVE ? "progressive files"
                       : info->precision != 8                    ? "12-bit files"
                                                                 : NULL;
    if (!kind && (request->image->sample != JP_SAMPLE_U8 || bit_depth(request->image) != 8)) {
        kind = "outputs of other than 8 bits";
    }
    return kind ? FAIL(JP_ERROR_UNSUPPORTED, "the gpu route does not take %s", kind) : JP_OK;
}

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

/* The length of the code for symbol 0: no DC difference, or the end of a block. */
static unsigned zero_code_bits(const uint8_t *table) {
    const uint8_t *symbols = table + 16;
    for (unsigned length = 1; length <= 16; symbols += table[length - 1], length++) {
        if (memchr(symbols, END_OF_BLOCK_SYMBOL, table[length - 1])) return length;
    }
    return 0;
}

/* Tables are told apart by content, since equal ones hide the phase whatever their slots. */
static jp_status find_coder(struct scan_plan *scan, const struct scan_component *component,
                            size_t *coder) {
    if (!component->dc || !component->ac) return damaged("a Huffman table is missing");
    for (*coder = 0; *coder < scan->job.coder_count; ++*coder) {
        if (same_table(scan->tables[2 * *coder], component->dc) &&
            same_table(scan->tables[2 * *coder + 1], component->ac)) {
            return JP_OK;
        }
    }
    if (!is_valid_table(component->dc, true) || !is_valid_table(component->ac, false)) {
        return damaged("a Huffman table is invalid");
    }
    scan->tables[2 * *coder] = component->dc, scan->tables[2 * *coder + 1] = component->ac;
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
static jp_status plan_mcus(struct plan *plan, unsigned index) {
    const struct header *header = &plan->request->header;
    const struct scan *scan = &header->scan;
    struct scan_job *job = &plan->scans[index].job;
    bool alone = scan->component_count == 1;
    const struct component_plane *first = &plan->picture.planes[scan->components[0].index];
    uint32_t columns = alone ? divide_up(first->width, 8)
                             : divide_up(header->info.width, 8 * header->max_sampling_x);
    uint32_t rows = alone ? divide_up(first->height, 8)
                          : divide_up(header->info.height, 8 * header->max_sampling_y);
    for (unsigned i = 0; i < scan->component_count; i++) {
        const struct scan_component *component = &scan->components[i];
        struct block_plan *blocks = &plan->components[component->index];
        size_t coder;
        if (blocks->quantizers) return damaged("a component has two scans");
        if (!component->quantizers) return damaged("a quantisation table is missing");
        TRY(find_coder(&plan->scans[index], component, &coder));
        *blocks =
            (struct block_plan){.scan = index,
                                .quantizers = component->quantizers,
                                .mcu_columns = columns,
                                .across = alone ? 1 : header->info.sampling_x[component->index],
                                .down = alone ? 1 : header->info.sampling_y[component->index],
                                .first_block = job->mcu_blocks};
        for (unsigned n = blocks->across * blocks->down; n > 0; n--, job->mcu_blocks++) {
            if (job->mcu_blocks == MAX_MCU_BLOCKS) return damaged("an MCU has over 10 blocks");
            job->coders[job->mcu_blocks] = (u8)coder, job->components[job->mcu_blocks] = (u8)i;
        }
    }
    uint32_t mcus = columns * rows,
             interval = scan->restart_interval ? scan->restart_interval : mcus;
    job->component_count = scan->component_count;
    job->block_count = mcus * job->mcu_blocks;
    job->interval_count = divide_up(mcus, interval);
    job->interval_blocks = interval * job->mcu_blocks;
    job->coder_period = coder_period(job);
    job->lookup_bits = job->coder_count <= 2 ? MAX_LOOKUP_BITS : MAX_LOOKUP_BITS - 1;
    return JP_OK;
}

/* The smallest chunks that need no further group, rounded up to whole flat MCUs: see
 * synchronize.cl. */
static void plan_chunks(struct scan_plan *scan, const struct tuning *tuning, bool persistent) {
    struct scan_job *job = &scan->job;
    uint32_t coder_bits[MAX_CODERS] = {0}, flat_bits = 0, bits = job->input_size * 8;
    for (size_t i = 0; i < 2 * (size_t)job->coder_count; i++) {
        coder_bits[i / 2] += zero_code_bits(scan->tables[i]);
    }
    for (unsigned i = 0; i < job->coder_period; i++) flat_bits += coder_bits[job->coders[i]];
    uint32_t groups =
        divide_up(bits / tuning->max_chunk_bits + job->interval_count, DECODE_THREADS);
    uint32_t size = bits / (groups * DECODE_THREADS - job->interval_count + 1) + 1;
    job->chunk_bits = (u32)round_up(greater(size, tuning->min_chunk_bits), greater(flat_bits, 1));
    job->warm_up_bits = tuning->warm_up_bits * job->coder_period;
    job->round_limit =
        persistent ? UINT32_MAX : tuning->round_limit + job->block_count / tuning->blocks_per_round;
    scan->chunk_groups = divide_up(bits / job->chunk_bits + job->interval_count, DECODE_THREADS);
}

static void claim_room(struct plan *plan, struct scan_plan *scan) {
    struct scan_job *job = &scan->job;
    size_t chunks = (size_t)job->input_size * 8 / job->chunk_bits + job->interval_count;
    job->stream_at = (u32)claim_scratch(plan, (size_t)job->input_size + STREAM_SLACK);
    job->starts_at = (u32)claim_scratch(plan, (job->interval_count + 1) * sizeof(u32));
    job->chunks_at = (u32)claim_scratch(plan, chunks * sizeof(struct chunk));
    job->dc_sums_at = (u32)claim_scratch(plan, chunks * sizeof(struct dc_sums));
    job->blocks_at = (u32)claim_scratch(plan, job->block_count * sizeof(struct block_start));
    job->tables_at = (u32)claim_scratch(plan, sizeof(struct scan_tables));
    job->specs_at = (u32)plan->needs.job_bytes;
    plan->needs.job_bytes += sizeof(struct huffman_spec) * 2 * job->coder_count;
    /* Tiles start at the aligned address below the scan, wherever that comes to lie. */
    job->tile_count = divide_up(job->input_size + 32, TILE_BYTES);
    job->first_tile = (u32)plan->needs.tiles;
    job->first_chunk_group = (u32)plan->needs.chunk_groups;
    plan->needs.tiles += job->tile_count;
    plan->needs.chunk_groups += scan->chunk_groups;
}

/* The usual file is one scan and an end marker, and the host need not look at its data. */
static bool is_usual(const struct header *header) {
    const jp_info *info = &header->info;
    const uint8_t *end = header->reader.data + header->reader.size;
    size_t samples = (size_t)info->width * info->height * info->components;
    return header->scan.component_count == info->components && end[-2] == 0xff &&
           end[-1] == MARKER_EOI &&
           header->reader.size - header->scan.data_at <= samples * PLAUSIBLE_BYTES_PER_SAMPLE;
}

static jp_status plan_next_scan(struct plan *plan, const struct tuning *tuning, bool persistent) {
    struct header *header = &plan->request->header;
    unsigned index = (unsigned)plan->needs.scans++;
    struct scan_plan *scan = &plan->scans[index];
    size_t first = (size_t)(plan->input - header->reader.data), end = header->reader.size;
    if (!plan->end_unknown) {
        skip_entropy_data(&header->reader);
        end = min_size(header->reader.position + 2, end);
    }
    if (end - first > MAX_INPUT_BYTES) {
        return FAIL(JP_ERROR_LIMIT, "the gpu route's limit is %zu MiB of image data",
                    MAX_INPUT_BYTES / MIB);
    }
    plan->needs.input_bytes = end - first;
    *scan = (struct scan_plan){.job = {.is_first = index == 0,
                                       .input_at = (u32)(header->scan.data_at - first),
                                       .input_size = (u32)(end - header->scan.data_at)}};
    TRY(plan_mcus(plan, index));
    /* No block has fewer than two bits. This keeps the workspace in proportion to the file. */
    if (scan->job.block_count / 4 > scan->job.input_size)
        return damaged("the image data ends early");
    plan_chunks(scan, tuning, persistent);
    claim_room(plan, scan);
    return JP_OK;
}

jp_status plan_scans(struct plan *plan, const struct tuning *tuning, bool persistent) {
    struct header *header = &plan->request->header;
    plan->input = header->reader.data + header->scan.data_at;
    plan->end_unknown = is_usual(header);
    unsigned components = 0;
    for (bool found = true; found;) {
        components += header->scan.component_count;
        if (components > plan->picture.plane_count) return damaged("a component has two scans");
        TRY(plan_next_scan(plan, tuning, persistent));
        if (plan->end_unknown) break;
        TRY(read_to_next_scan(header, &found));
    }
    return components < plan->picture.plane_count ? damaged("a component has no scan") : JP_OK;
}

jp_status plan_image(struct plan *plan, struct request *request, const struct tuning *tuning,
                     bool persistent) {
    TRY(check_kind(request));
    plan->request = request;
    plan->picture = picture_of(&request->header);
    plan->needs = (struct needs){0};
    memset(plan->components, 0, sizeof plan->components);
    TRY(plan_scans(plan, tuning, persistent));
    plan_output(plan);
    return JP_OK;
}
