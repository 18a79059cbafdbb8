/* Queues the device's work for a part. */
#include "gpu/copy.h"
#include "gpu/decode/part.h"

/* Up to this size, a kernel that fetches the staging is done before the copy engine could hand over
 * to the next kernel. */
static const size_t FETCHED_BYTES = 2 * MIB;

static jp_status upload(const struct decoding_part *part, struct queue *queue) {
    const struct workspace *workspace = part->workspace;
    struct address start = workspace_address(workspace, 0);
    size_t size = part->room.pinned;
    TRY(workspace->is_mapped && size <= FETCHED_BYTES
            ? fetch_mapped(queue, start, workspace->staging, size)
            : queue_upload(queue, start, workspace->staging, size));
    for (size_t i = 0; i < part->count; i++) {
        const struct plan *plan = part->plans[i];
        if (!plan->upload_bytes) continue;
        TRY(queue_upload(queue, workspace_address(workspace, input_place(part, plan)), plan->input,
                         plan->upload_bytes));
    }
    return JP_OK;
}

static bool all_have_few_tiles(const struct decoding_part *part) {
    for (size_t i = 0; i < part->count; i++) {
        if (!part->plans[i]->few_tiles) return false;
    }
    return true;
}

static jp_status launch_step(const struct decoding_part *part, enum kernel kernel, u32 threads,
                             size_t groups) {
    struct launch launch = {kernel,
                            (u32)groups,
                            threads,
                            {workspace_address(part->workspace, 0).buffer},
                            1,
                            &part->layout,
                            sizeof part->layout};
    return queue_launch(part->workspace->lane, &launch);
}

/* Of all scans but refinements. Steps without groups fall away. */
static jp_status launch_indexing(const struct decoding_part *part) {
    const struct needs *total = &part->total;
    bool small = part->plans[0]->small_batch;
    bool few_tiles = all_have_few_tiles(part);
    bool few_chunks =
        part->plans[0]->method == BY_SEQUENTIAL_SCANS && total->chunk_groups == total->scans;
    size_t table_groups = total->scans * TABLE_GROUPS;
    size_t band_groups = total->refined_groups ? total->chunk_groups : 0;
    const struct {
        enum kernel kernel;
        size_t groups;
    } steps[] = {
        {KERNEL_unstuff_short_scans, few_tiles ? total->tiles + table_groups : 0},
        {KERNEL_count_stuffing, few_tiles ? 0 : total->tiles},
        {KERNEL_prepare_scans, few_tiles ? 0 : table_groups},
        {KERNEL_unstuff, few_tiles ? 0 : total->tiles},
        {KERNEL_guess_chunks, small ? 0 : total->chunk_groups},
        {KERNEL_guess_short_chunks, small ? total->chunk_groups * (MAX_SHARES + 1) : 0},
        {KERNEL_link_chunks, few_chunks ? 0 : total->scans},
        {KERNEL_index_blocks, few_chunks ? 0 : total->chunk_groups},
        {KERNEL_link_and_index, few_chunks ? total->scans : 0},
        {KERNEL_count_band_blocks, band_groups},
        {KERNEL_index_first_bands, band_groups},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        TRY(launch_step(part, steps[i].kernel, DECODE_THREADS, steps[i].groups));
    }
    return JP_OK;
}

static void *target_buffer(const struct decoding_part *part, size_t index) {
    return plane_address(part->workspace->lane->device, part->plans[index]->canvas.planes).buffer;
}

/* One launch for each run of images in the same buffer. */
static jp_status launch_painting(const struct decoding_part *part, struct queue *queue,
                                 void *buffer, bool copies_verdicts) {
    struct decode_part layout = part->layout;
    if (copies_verdicts) layout.verdict_copies = (uintptr_t)staged_verdicts(part);
    enum kernel kernel = part->plans[0]->deep ? KERNEL_paint_deep_pixels : KERNEL_paint_pixels;
    for (size_t i = 0; i < part->count;) {
        struct launch launch = {kernel, 0,       DECODE_THREADS, {buffer, target_buffer(part, i)},
                                2,      &layout, sizeof layout};
        layout.first_paint_group = (u32)part->plans[i]->at.paint_groups;
        for (; i < part->count && target_buffer(part, i) == launch.buffers[1]; i++) {
            launch.groups += (u32)part->plans[i]->needs.paint_groups;
        }
        TRY(queue_launch(queue, &launch));
    }
    return JP_OK;
}

jp_status submit_planes(const struct decoding_part *part, const struct tuning *tuning,
                        unsigned crowd) {
    static const enum kernel transforms[METHOD_COUNT] = {
        [BY_SEQUENTIAL_SCANS] = KERNEL_transform_sequential,
        [BY_PROGRESSIVE_SCANS] = KERNEL_transform_progressive,
        [BY_HOST_COEFFICIENTS] = KERNEL_transform_coefficients};
    enum method method = part->plans[0]->method;
    TRY(upload(part, part->workspace->lane));
    if (method == BY_HARDWARE) return JP_OK;
    TRY(launch_indexing(part));
    if (method == BY_PROGRESSIVE_SCANS) TRY(submit_refinements(part, tuning, crowd));
    return launch_step(part, transforms[method], TRANSFORM_THREADS, part->total.block_groups);
}

jp_status submit_painting(const struct decoding_part *part, struct queue *painter) {
    struct queue *lane = part->workspace->lane;
    struct address start = workspace_address(part->workspace, 0);
    TRY(queue_follow(painter, lane, part->workspace->event));
    /* A painter that copies the verdicts spares a lone image a transfer. On the caller's stream it
     * must not, since the host would then wait for that stream's backlog. */
    bool copies_verdicts = part->workspace->is_mapped && painter == lane;
    TRY(launch_painting(part, painter, start.buffer, copies_verdicts));
    if (copies_verdicts) return JP_OK;
    return queue_download(lane, staged_verdicts(part), start, part->count * sizeof(struct verdict));
}
