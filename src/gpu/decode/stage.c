/* Writes a part's jobs and input into pinned memory, on any number of threads. */
#include <string.h>

#include "base/staging_copy.h"
#include "gpu/decode/part.h"

/* What a thread takes at a time. Slices of the input cut across files, so that one large file keeps
 * all threads busy. */
enum { PLANS_PER_ITEM = 16, SLICE_BYTES = 128 << 10 };

/* Where one plan's things go, as offsets in the part. */
struct places {
    uint8_t *staging;
    const struct decoding_part *part;
    u32 verdict, scans, jobs, planes, scratch;
};

static void own_groups(const struct places *places, u32 owners_at, u32 first, u32 count, u32 job) {
    u32 *owners = (u32 *)(places->staging + owners_at) + first;
    for (u32 i = 0; i < count; i++) owners[i] = job;
}

/* For what only a component with refinements has. */
static u32 place_if_refined(const struct places *places, const struct block_plan *component,
                            size_t at) {
    return refinement_count(component) ? places->planes + (u32)at : 0;
}

static void write_scan(struct places *places, const struct plan *plan, unsigned index) {
    const struct scan_plan *scan = &scan_plans(plan)[index];
    const struct decode_part *layout = &places->part->layout;
    u32 at = places->scans + index * (u32)sizeof(struct scan_job);
    struct scan_job job = scan->job;
    job.verdict_at = places->verdict;
    job.input_at += (u32)input_place(places->part, plan);
    job.first_tile += (u32)plan->at.tiles;
    job.first_chunk_group += (u32)plan->at.chunk_groups;
    job.stream_at += places->scratch, job.starts_at += places->scratch;
    job.chunks_at += places->scratch, job.dc_sums_at += places->scratch;
    job.blocks_at += places->scratch, job.tables_at += places->scratch;
    const struct block_plan *component = &plan->components[scan->component];
    job.masks_at = place_if_refined(places, component, component->masks_at);
    job.specs_at = places->jobs;
    for (unsigned i = 0; i < 2 * job.coder_count; i++) {
        const uint8_t *table = scan->tables[i];
        memcpy(places->staging + places->jobs, table, 16 + huffman_symbol_count(table));
        places->jobs += sizeof(struct huffman_spec);
    }
    memcpy(places->staging + at, &job, sizeof job);
    own_groups(places, layout->tile_owners_at, job.first_tile, job.tile_count, at);
    own_groups(places, layout->chunk_owners_at, job.first_chunk_group, job.chunk_groups, at);
}

static void read_quantizers(u16 *restrict quantizers, const uint8_t *restrict table) {
    if (table[0] >> 4) {
        for (size_t i = 0; i < 64; i++) quantizers[i] = (u16)big_endian_16(table + 1 + 2 * i);
    } else {
        for (size_t i = 0; i < 64; i++) quantizers[i] = table[1 + i];
    }
}

static struct interleave interleave_in_scan(const struct places *places, const struct plan *plan,
                                            size_t scan, unsigned component) {
    struct interleave interleave = scan_plans(plan)[scan].interleaves[component];
    interleave.scan_at = places->scans + (u32)(scan * sizeof(struct scan_job));
    return interleave;
}

/* Tells a component's job about its scans. */
static void write_interleaves(struct places *places, const struct plan *plan, unsigned component,
                              struct block_job *job) {
    struct interleave *bands = (struct interleave *)(places->staging + places->jobs);
    struct interleave *next[] = {[SCAN_SEQUENTIAL] = &job->interleave,
                                 [SCAN_DC] = &job->interleave,
                                 [SCAN_FIRST_BAND] = bands,
                                 [SCAN_REFINEMENT] = bands + job->first_band_count,
                                 [SCAN_DC_BITS] = bands + job->band_count};
    job->later_at = places->jobs;
    places->jobs += (job->band_count + job->dc_bit_count) * (u32)sizeof *bands;
    for (size_t i = 0; i < plan->needs.scans; i++) {
        struct interleave interleave = interleave_in_scan(places, plan, i, component);
        if (interleave.across) *next[scan_plans(plan)[i].job.kind]++ = interleave;
    }
}

static void write_block_jobs(struct places *places, const struct plan *plan) {
    const struct decode_part *layout = &places->part->layout;
    const jp_info *info = &plan->decoding->header.info;
    u32 group = (u32)plan->at.block_groups;
    for (unsigned i = 0; i < info->components; i++) {
        const struct block_plan *component = &plan->components[i];
        u32 at = places->jobs, groups = block_groups(plan, component->blocks);
        struct block_job *job = (struct block_job *)(places->staging + at);
        *job = (struct block_job){
            .interleave = {.mcu_columns = component->stored_columns},
            .verdict_at = places->verdict,
            .first_group = group,
            .blocks_a_thread = plan->blocks_a_thread,
            .left = component->blocks.x,
            .top = component->blocks.y,
            .columns = component->blocks.width,
            .rows = component->blocks.height,
            .samples_at = places->planes + (u32)component->samples_at,
            .pitch = plan->picture.planes[i].pitch * plane_sample_bytes(plan),
            .block_size = plan->picture.planes[i].block_size,
            .precision = (u16)info->precision,
            .first_band_count = component->first_band_count,
            .band_count = component->band_count,
            .dc_bit_count = component->dc_bit_count,
            .masks_at = place_if_refined(places, component, component->masks_at),
            .sums_at = place_if_refined(places, component, component->sums_at),
            .cuts_at = place_if_refined(places, component, component->cuts_at),
            .coefficients_at = (u32)(input_place(places->part, plan) + component->coefficients_at),
            .move = component->move,
        };
        job->move.values_at += places->scratch;
        if (component->quantizers) read_quantizers(job->quantizers, component->quantizers);
        places->jobs += sizeof *job;
        write_interleaves(places, plan, i, job);
        own_groups(places, layout->block_owners_at, group, groups, at);
        own_groups(places, places->part->refined_owners_at, (u32)plan->at.refined_groups + i,
                   plan->needs.refined_groups != 0, at);
        group += groups;
    }
}

static void write_paint_jobs(struct places *places, const struct plan *plan) {
    const jp_plane *plane = plan->canvas.planes;
    u32 group = (u32)plan->at.paint_groups;
    places->jobs = (u32)round_up(places->jobs, _Alignof(struct paint_job));
    for (unsigned i = 0; i < plan->paint_count; i++) {
        struct paint_job job = plan->paints[i];
        job.verdict_at = places->verdict, job.first_group = group;
        for (unsigned p = 0; p < job.picture.plane_count; p++) {
            job.picture.planes[p].origin += places->planes / plane_sample_bytes(plan);
        }
        for (unsigned p = 0; p < job.plane_count; p++, plane++) {
            job.targets[p] = plane_address(places->part->workspace->lane->device, plane).offset;
            job.pitches[p] = plane->pitch;
        }
        memcpy(places->staging + places->jobs, &job, sizeof job);
        u32 groups = paint_groups(&job);
        own_groups(places, places->part->layout.paint_owners_at, group, groups, places->jobs);
        group += groups, places->jobs += sizeof job;
    }
}

static void write_jobs(const struct decoding_part *part, uint8_t *staging, size_t index) {
    const struct plan *plan = part->plans[index];
    struct places places = {
        .staging = staging,
        .part = part,
        .verdict = (u32)(index * sizeof(struct verdict)),
        .scans = part->layout.scans_at + (u32)(plan->at.scans * sizeof(struct scan_job)),
        .jobs = (u32)(part->jobs_at + plan->at.job_bytes),
        .planes = (u32)(part->planes_at + plan->at.plane_bytes),
        .scratch = (u32)(part->scratch_at + plan->at.scratch_bytes),
    };
    memset(staging + places.verdict, 0, sizeof(struct verdict));
    for (unsigned i = 0; i < plan->needs.scans; i++) write_scan(&places, plan, i);
    write_block_jobs(&places, plan);
    write_paint_jobs(&places, plan);
}

static void copy_slice(const struct decoding_part *part, uint8_t *staging, size_t slice) {
    size_t begin = slice * SLICE_BYTES, end = begin + SLICE_BYTES, low = 0, high = part->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (part->plans[middle]->staged_at <= begin) {
            low = middle;
        } else {
            high = middle;
        }
    }
    for (size_t i = low; i < part->count && part->plans[i]->staged_at < end; i++) {
        const struct plan *plan = part->plans[i];
        size_t from = max_size(begin, plan->staged_at);
        size_t to = min_size(end, plan->staged_at + plan->staged_bytes);
        if (from >= to) continue;
        staging_copy(staging + part->staged_at + from, plan->input + (from - plan->staged_at),
                     to - from);
    }
}

static size_t slice_count(const struct decoding_part *part) {
    return (part->staged_bytes + SLICE_BYTES - 1) / SLICE_BYTES;
}

/* The loop's items are the slices of the input, and then the plans. */
static void stage_item(void *argument, size_t item) {
    const struct decoding_part *part = argument;
    uint8_t *staging = part->workspace->staging;
    if (item < slice_count(part)) {
        copy_slice(part, staging, item);
        return;
    }
    size_t first = (item - slice_count(part)) * PLANS_PER_ITEM;
    for (size_t i = first; i < min_size(first + PLANS_PER_ITEM, part->count); i++) {
        write_jobs(part, staging, i);
    }
}

void describe_staging(const struct decoding_part *part, struct loop *loop) {
    enum { ITEMS_WORTH_SHARING = 5 };
    size_t count = slice_count(part) + (part->count + PLANS_PER_ITEM - 1) / PLANS_PER_ITEM;
    *loop = (struct loop){.run = stage_item,
                          .argument = (void *)part,
                          .count = count,
                          .grain = count < ITEMS_WORTH_SHARING ? count : 1,
                          .feeds_device = true};
}

struct block_job *stage_jobs(const struct decoding_part *part, size_t index) {
    uint8_t *staging = part->workspace->staging;
    write_jobs(part, staging, index);
    return (struct block_job *)(staging + part->jobs_at + part->plans[index]->at.job_bytes);
}
