/* Queues the device's work for the parts of a batch. */
#include "gpu/copy.h"
#include "gpu/decode/part.h"

static jp_status upload(const struct part *part, struct queue *queue) {
    const struct workspace *workspace = &part->engine->workspace;
    size_t copied = 0;
    TRY(queue_upload(queue, lease_address(workspace, part->lease, 0),
                     lease_staging(workspace, part->lease), part->room.pinned));
    for (size_t i = 0; i < part->count; i++) {
        const struct plan *plan = part->plans[i];
        if (plan->input) copied += plan->staged_bytes;
        if (!plan->upload_bytes) continue;
        TRY(queue_upload(queue, lease_address(workspace, part->lease, input_place(part, plan)),
                         plan->input, plan->upload_bytes));
    }
    *part->engine->copied_input_bytes += copied;
    return JP_OK;
}

/* Up to the component planes, all within the workspace. Steps without groups fall away. */
static jp_status launch_decoding(const struct part *part, struct queue *queue, void *buffer) {
    const struct needs *total = &part->total;
    size_t blocks[METHOD_COUNT] = {0};
    blocks[part->plans[0]->method] = total->block_groups;
    bool small = part->plans[0]->small_batch;
    bool few_tiles = small && total->tiles <= part->engine->tuning->few_tiles;
    bool few_chunks =
        part->plans[0]->method == BY_SEQUENTIAL_SCANS && total->chunk_groups == total->scans;
    size_t table_groups = total->scans * TABLE_GROUPS;
    const struct {
        enum kernel kernel;
        u32 threads;
        size_t groups;
    } steps[] = {
        {KERNEL_unstuff_short_scans, DECODE_THREADS, few_tiles ? total->tiles + table_groups : 0},
        {KERNEL_count_stuffing, DECODE_THREADS, few_tiles ? 0 : total->tiles},
        {KERNEL_prepare_scans, DECODE_THREADS, few_tiles ? 0 : table_groups},
        {KERNEL_unstuff, DECODE_THREADS, few_tiles ? 0 : total->tiles},
        {KERNEL_guess_chunks, DECODE_THREADS, small ? 0 : total->chunk_groups},
        {KERNEL_guess_short_chunks, DECODE_THREADS,
         small ? total->chunk_groups * (MAX_SHARES + 1) : 0},
        {KERNEL_link_chunks, DECODE_THREADS, few_chunks ? 0 : total->scans},
        {KERNEL_index_blocks, DECODE_THREADS, few_chunks ? 0 : total->chunk_groups},
        {KERNEL_link_and_index, DECODE_THREADS, few_chunks ? total->scans : 0},
        {KERNEL_index_bands, TRANSFORM_THREADS, total->band_groups},
        {KERNEL_transform_sequential, TRANSFORM_THREADS, blocks[BY_SEQUENTIAL_SCANS]},
        {KERNEL_transform_progressive, TRANSFORM_THREADS, blocks[BY_PROGRESSIVE_SCANS]},
        {KERNEL_transform_coefficients, TRANSFORM_THREADS, blocks[BY_HOST_COEFFICIENTS]},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct launch launch = {
            steps[i].kernel, (u32)steps[i].groups, steps[i].threads, {buffer}, 1,
            &part->layout,   sizeof part->layout};
        TRY(queue_launch(queue, &launch));
    }
    return JP_OK;
}

static void *target_buffer(const struct part *part, size_t index) {
    const jp_image *image = part->plans[index]->decoding->image;
    return image->memory == JP_MEMORY_DEVICE
               ? plane_address(part->engine->device, &image->planes[0]).buffer
               : lease_address(&part->engine->workspace, part->lease, 0).buffer;
}

/* One launch for each run of images in the same buffer. */
static jp_status launch_painting(const struct part *part, void *buffer) {
    struct decode_part layout = part->layout;
    enum kernel kernel = part->plans[0]->deep ? KERNEL_paint_deep_pixels : KERNEL_paint_pixels;
    for (size_t i = 0; i < part->count;) {
        struct launch launch = {kernel, 0,       DECODE_THREADS, {buffer, target_buffer(part, i)},
                                2,      &layout, sizeof layout};
        layout.first_paint_group = (u32)part->plans[i]->at.paint_groups;
        for (; i < part->count && target_buffer(part, i) == launch.buffers[1]; i++) {
            launch.groups += (u32)part->plans[i]->needs.paint_groups;
        }
        TRY(queue_launch(&part->engine->queue, &launch));
    }
    return JP_OK;
}

static jp_status download_host_images(const struct part *part) {
    for (size_t i = 0; i < part->count; i++) {
        const jp_image *image = part->plans[i]->decoding->image;
        if (image->memory == JP_MEMORY_DEVICE) continue;
        jp_image canvas = canvas_of(part, part->plans[i]);
        TRY(copy_image(&part->engine->queue, &canvas, image));
    }
    return JP_OK;
}

/* Only what touches the caller's images goes on the caller's queue. */
static jp_status submit_part(struct part *part) {
    struct engine *engine = part->engine;
    struct address start = lease_address(&engine->workspace, part->lease, 0);
    struct lane *lane;
    part->layout.start = start.offset;
    TRY(engine_take_lane(engine, &lane));
    if (part->plans[0]->method == BY_HARDWARE) TRY(decode_on_hardware(part, &lane->queue));
    TRY(upload(part, &lane->queue));
    TRY(launch_decoding(part, &lane->queue, start.buffer));
    TRY(engine_join_lane(engine, lane));
    TRY(launch_painting(part, start.buffer));
    /* Painting need not wait for the verdicts' way back, but the end of the lease must. */
    TRY(queue_download(&lane->queue, part->verdicts, start, part->count * sizeof(struct verdict)));
    TRY(engine_join_lane(engine, lane));
    TRY(download_host_images(part));
    return workspace_hand_back(&engine->workspace, part->lease);
}

/* The pool stages each part while this thread submits the one before. */
jp_status submit_parts(struct engine *engine, struct part *parts, size_t count) {
    struct part *staged = NULL;
    for (struct part *part = parts; part < parts + count; part++) {
        if (staged && workspace_would_evict(&engine->workspace, part->room, staged->lease)) {
            TRY(submit_part(staged));
            staged = NULL;
        }
        TRY(workspace_lease(&engine->workspace, part->room, &part->lease));
        prepare_staging(part);
        loop_start(engine->threads, &part->staging);
        jp_status status = staged ? submit_part(staged) : JP_OK;
        loop_finish(engine->threads, &part->staging);
        TRY(status);
        staged = part;
    }
    return staged ? submit_part(staged) : JP_OK;
}
