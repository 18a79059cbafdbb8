#include "gpu/decode/decode.h"

#include "gpu/copy.h"
#include "gpu/decode/part.h"

/* Offsets within a part are 32 bits. */
static const size_t LARGEST_PART = 4000 * MIB;

static void decline(const struct gpu_batch *batch, const struct request *request,
                    jp_status status) {
    set_result(request->result, batch->by_name ? status : JP_OK, jp_last_error());
    if (!batch->by_name) request->result->route = JP_ROUTE_CPU;
}

jp_status gpu_decode_begin(struct gpu_batch *batch) {
    return array_reserve(&batch->engine->plans, batch->count, sizeof(struct plan));
}

void gpu_decode_plan(const struct gpu_batch *batch, size_t index) {
    struct engine *engine = batch->engine;
    struct plan *plan = (struct plan *)engine->plans.items + index;
    struct request *request = &batch->requests[index];
    request->result->route = JP_ROUTE_GPU;
    jp_status status = plan_image(plan, request, engine->tuning, batch->by_name);
    size_t limit = min_size(engine->share, LARGEST_PART);
    if (status == JP_OK && room_alone(plan).device > limit) {
        status = FAIL(JP_ERROR_LIMIT,
                      "the gpu route needs %zu bytes for this image; the memory cap allows %zu",
                      room_alone(plan).device, limit);
    }
    if (status < 0) decline(batch, request, status);
}

/* Moves the plans that are still wanted to the front. Returns their compressed bytes. */
static size_t gather_plans(struct gpu_batch *batch) {
    struct plan *plans = batch->engine->plans.items;
    size_t bytes = 0;
    batch->planned = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (!awaits_route(&batch->requests[i], JP_ROUTE_GPU)) continue;
        if (batch->planned != i) plans[batch->planned] = plans[i];
        bytes += plans[batch->planned++].needs.input_bytes;
    }
    return bytes;
}

static jp_status cut_into_parts(struct gpu_batch *batch, size_t *part_count) {
    struct engine *engine = batch->engine;
    size_t bytes = gather_plans(batch);
    /* Parts of equal size, so that the last is not a runt. */
    size_t part_bytes = bytes / (bytes / engine->tuning->part_bytes + 1) + 1;
    struct room total = {0}, largest = {0};
    for (size_t done = 0; done < batch->planned; ++*part_count) {
        TRY(array_reserve(&engine->parts, *part_count + 1, sizeof(struct part)));
        struct part *part = (struct part *)engine->parts.items + *part_count;
        fill_part(part, engine, (struct plan *)engine->plans.items + done, batch->planned - done,
                  part_bytes);
        done += part->count;
        total.device += part->room.device, total.pinned += part->room.pinned;
        largest.device = max_size(largest.device, part->room.device);
        largest.pinned = max_size(largest.pinned, part->room.pinned);
    }
    return engine_reserve(engine, total, largest);
}

static jp_status reserve_verdicts(struct engine *engine, size_t count) {
    size_t size = count * sizeof(struct verdict);
    if (size <= engine->verdicts.size) return JP_OK;
    size = round_up(max_size(size, 2 * engine->verdicts.size), 16 * KIB);
    block_free(engine->workspace.memory, &engine->verdicts);
    engine->verdicts = (struct block){
        .kind = JP_MEMORY_PINNED, .purpose = FOR_RESULTS, .stream = engine->queue.native};
    return block_alloc(engine->workspace.memory, &engine->verdicts, size);
}

static jp_status upload(const struct part *part, struct queue *queue) {
    const struct workspace *workspace = &part->engine->workspace;
    size_t copied = 0;
    TRY(queue_upload(queue, lease_address(workspace, part->lease, 0),
                     lease_staging(workspace, part->lease), part->room.pinned));
    for (const struct plan *plan = part->plans; plan < part->plans + part->count; plan++) {
        copied += plan->staged_bytes;
        if (!plan->upload_bytes) continue;
        TRY(queue_upload(queue, lease_address(workspace, part->lease, input_place(part, plan)),
                         plan->input, plan->upload_bytes));
    }
    *part->engine->copied_input_bytes += copied;
    return JP_OK;
}

/* From compressed bytes to component planes, all within the workspace. */
static jp_status launch_decoding(const struct part *part, struct queue *queue, void *buffer) {
    const struct needs *total = &part->total;
    const struct {
        enum kernel kernel;
        size_t groups;
    } steps[] = {
        {KERNEL_count_stuffing, total->tiles}, {KERNEL_prepare_scans, total->scans},
        {KERNEL_unstuff, total->tiles},        {KERNEL_guess_chunks, total->chunk_groups},
        {KERNEL_link_chunks, total->scans},    {KERNEL_index_blocks, total->chunk_groups},
        {KERNEL_sum_dc, total->scans * 4},     {KERNEL_transform_blocks, total->block_groups},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        u32 threads =
            steps[i].kernel == KERNEL_transform_blocks ? TRANSFORM_THREADS : DECODE_THREADS;
        struct launch launch = {steps[i].kernel, (u32)steps[i].groups, threads, {buffer}, 1,
                                &part->layout,   sizeof part->layout};
        TRY(queue_launch(queue, &launch));
    }
    return JP_OK;
}

static void *target_buffer(const struct part *part, const struct plan *plan) {
    const jp_image *image = plan->request->image;
    return image->memory == JP_MEMORY_DEVICE
               ? plane_address(part->engine->device, &image->planes[0]).buffer
               : lease_address(&part->engine->workspace, part->lease, 0).buffer;
}

/* One launch for each run of images in the same buffer. */
static jp_status launch_painting(const struct part *part, void *buffer) {
    struct decode_part layout = part->layout;
    for (const struct plan *plan = part->plans, *end = plan + part->count; plan < end;) {
        struct launch launch = {
            KERNEL_paint_pixels, 0, DECODE_THREADS, {buffer, target_buffer(part, plan)}, 2, &layout,
            sizeof layout};
        layout.first_paint_group = (u32)plan->at.paint_groups;
        for (; plan < end && target_buffer(part, plan) == launch.buffers[1]; plan++) {
            launch.groups += (u32)plan->needs.paint_groups;
        }
        TRY(queue_launch(&part->engine->queue, &launch));
    }
    return JP_OK;
}

static jp_status download_host_images(const struct part *part) {
    for (const struct plan *plan = part->plans; plan < part->plans + part->count; plan++) {
        if (plan->request->image->memory == JP_MEMORY_DEVICE) continue;
        jp_image canvas = canvas_of(part, plan);
        TRY(copy_image(&part->engine->queue, &canvas, plan->request->image));
    }
    return JP_OK;
}

/* Only what touches the caller's images goes on the caller's queue. */
static jp_status submit_part(struct part *part) {
    struct engine *engine = part->engine;
    struct address start = lease_address(&engine->workspace, part->lease, 0);
    struct verdict *verdicts = (struct verdict *)engine->verdicts.data +
                               (part->plans - (struct plan *)engine->plans.items);
    struct lane *lane;
    part->layout.start = start.offset;
    TRY(engine_take_lane(engine, &lane));
    TRY(upload(part, &lane->queue));
    TRY(launch_decoding(part, &lane->queue, start.buffer));
    TRY(queue_download(&lane->queue, verdicts, start, part->count * sizeof *verdicts));
    TRY(engine_join_lane(engine, lane));
    TRY(launch_painting(part, start.buffer));
    TRY(download_host_images(part));
    return workspace_hand_back(&engine->workspace, part->lease);
}

/* The pool stages each part while this thread submits the one before. */
static jp_status run_parts(struct engine *engine, struct part *parts, size_t count) {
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

jp_status gpu_decode_submit(struct gpu_batch *batch) {
    size_t part_count = 0;
    TRY(cut_into_parts(batch, &part_count));
    if (!part_count) return JP_OK;
    TRY(reserve_verdicts(batch->engine, batch->planned));
    return run_parts(batch->engine, batch->engine->parts.items, part_count);
}

static jp_status check_verdict(const struct plan *plan, const struct verdict *verdict) {
    const char *cause = verdict->trouble & TROUBLE_RESTARTS    ? "has missing or misplaced restarts"
                        : verdict->trouble & TROUBLE_DATA_ENDS ? "ends early"
                        : verdict->trouble & TROUBLE_INVALID_CODE ? "has an invalid code"
                        : verdict->overflow ? "has coefficients that are out of range"
                                            : NULL;
    if (cause) return FAIL(JP_ERROR_DAMAGED, "the image data %s", cause);
    if (verdict->trouble) {
        return FAIL(JP_ERROR_UNSUPPORTED, "the image data is too repetitive to decode in parallel");
    }
    if (!plan->end_unknown) return JP_OK;
    struct header *header = &plan->request->header;
    bool found;
    header->reader.position = verdict->marker == NO_MARKER
                                  ? header->reader.size
                                  : header->scan.data_at + verdict->marker - 1;
    TRY(read_to_next_scan(header, &found));
    return found ? FAIL(JP_ERROR_DAMAGED, "a component has two scans") : JP_OK;
}

jp_status gpu_decode_collect(struct gpu_batch *batch) {
    const struct plan *plans = batch->engine->plans.items;
    const struct verdict *verdicts = batch->engine->verdicts.data;
    TRY(engine_wait_for_lanes(batch->engine));
    for (size_t i = 0; i < batch->planned; i++) {
        const struct request *request = plans[i].request;
        jp_status status = check_verdict(&plans[i], &verdicts[i]);
        if (status < 0) {
            decline(batch, request, status);
        } else if (request->header.warning) {
            set_result(request->result, JP_WARNING, request->header.warning);
        } else if (verdicts[i].junk) {
            set_result(request->result, JP_WARNING, "stray bytes follow the image data");
        }
    }
    return JP_OK;
}
