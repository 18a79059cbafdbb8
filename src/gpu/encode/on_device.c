/* The gpu and hybrid routes. Parts follow each other through the stages, each on a lane, so that
 * kernels, downloads and the host's work overlap. */
#include "gpu/encode/part.h"

/* Part i has slot i modulo `slots` to itself: a lane, and a stretch of the call's one lease. */
struct pipeline {
    struct engine *engine;
    struct encoding_part *parts;
    size_t count, slots;
    struct room starts[LANE_COUNT + 1];
};

static jp_status check_room(const struct orders *orders, struct order *order) {
    const char *route = jp_route_name(orders->route);
    size_t needed = room_for_order(orders, order).device;
    if (needed > LARGEST_PART) {
        return FAIL(JP_ERROR_LIMIT, "the image or its file is too large for the %s route", route);
    }
    if (needed <= orders->engine->share) return JP_OK;
    return FAIL(JP_ERROR_LIMIT,
                "the %s route needs %zu bytes for this image; the memory cap allows %zu", route,
                needed, orders->engine->share);
}

static void decline_oversized(struct orders *orders, bool by_name) {
    size_t kept = 0;
    for (size_t i = 0; i < orders->count; i++) {
        struct order *order = orders->list[i];
        jp_status status = check_room(orders, order);
        if (status == JP_OK) {
            orders->list[kept++] = order;
            continue;
        }
        set_result(order->result, by_name ? status : JP_OK, jp_last_error());
        if (!by_name) order->result->route = JP_ROUTE_CPU;
    }
    orders->count = kept;
}

static jp_status plan_parts(struct pipeline *pipeline, struct orders left, struct array *parts) {
    while (left.count) {
        TRY(array_reserve(parts, pipeline->count + 1, sizeof(struct encoding_part)));
        pipeline->parts = parts->items;
        struct encoding_part *part = &pipeline->parts[pipeline->count++];
        plan_part(part, &left);
        left.list += part->orders.count, left.count -= part->orders.count;
    }
    return JP_OK;
}

/* Returns the room that all slots take. */
static struct room size_slots(struct pipeline *pipeline) {
    for (size_t slot = 0; slot < pipeline->slots; slot++) {
        struct room size = {0}, start = pipeline->starts[slot];
        for (size_t i = slot; i < pipeline->count; i += pipeline->slots) {
            size.device = max_size(size.device, pipeline->parts[i].room.device);
            size.pinned = max_size(size.pinned, pipeline->parts[i].room.pinned);
        }
        pipeline->starts[slot + 1] =
            (struct room){start.device + size.device, start.pinned + size.pinned};
    }
    return pipeline->starts[pipeline->slots];
}

/* Steps of up to a quarter keep similar batches from growing a ring again and again. */
static size_t with_slack(size_t size, size_t share) {
    size_t step = MIB / 4;
    while (8 * step <= size) step *= 2;
    return min_size(round_up(size, step), share);
}

/* Very large images get fewer slots. */
static jp_status lease_slots(struct pipeline *pipeline, struct lease **lease) {
    struct engine *engine = pipeline->engine;
    size_t limit = min_size(engine->share, engine->tuning->workspace_bytes);
    pipeline->slots = min_size(pipeline->count, LANE_COUNT);
    while (pipeline->slots > 1 && size_slots(pipeline).device > limit) pipeline->slots--;
    struct room size = size_slots(pipeline);
    TRY(workspace_reserve(&engine->workspace,
                          (struct room){with_slack(size.device, engine->share),
                                        with_slack(size.pinned, engine->share)}));
    return workspace_lease(&engine->workspace, size, lease);
}

static jp_status advance(struct encoding_part *part, enum part_stage stage) {
    static jp_status (*const STEPS[])(struct encoding_part *) = {[PART_PLANNED] = submit_encoding,
                                                                 [PART_SUBMITTED] = fetch_encoding,
                                                                 [PART_FETCHED] = start_delivery,
                                                                 [PART_DELIVERING] =
                                                                     finish_delivery};
    for (; part->stage < stage; part->stage++) {
        jp_status status = STEPS[part->stage](part);
        if (status >= 0) continue;
        part->stage = PART_DONE;
        return status;
    }
    return JP_OK;
}

static jp_status start_part(struct pipeline *pipeline, size_t index, const struct lease *lease) {
    struct encoding_part *part = &pipeline->parts[index];
    struct engine *engine = pipeline->engine;
    struct room start = pipeline->starts[index % pipeline->slots];
    struct lane *lane;
    if (index >= pipeline->slots) TRY(advance(part - pipeline->slots, PART_DONE));
    TRY(engine_take_lane(engine, &lane));
    part->queue = &lane->queue;
    part->device_at = lease->at.device + start.device;
    part->staging = lease_staging(&engine->workspace, lease) + start.pinned;
    TRY(advance(part, PART_SUBMITTED));
    /* This sets an OpenCL device going. */
    return engine->device->backend->record(&lane->queue, &lane->event);
}

static jp_status run_parts(struct pipeline *pipeline, const struct lease *lease) {
    struct encoding_part *parts = pipeline->parts;
    for (size_t i = 0, count = pipeline->count; i < count + 2; i++) {
        if (i < count) TRY(start_part(pipeline, i, lease));
        if (i >= 2) TRY(advance(&parts[i - 2], PART_DELIVERING));
        if (i >= 1 && i <= count) TRY(advance(&parts[i - 1], PART_FETCHED));
    }
    for (size_t i = 0; i < pipeline->count; i++) TRY(advance(&parts[i], PART_DONE));
    return engine_wait_for_lanes(pipeline->engine);
}

jp_status encode_on_device(struct orders *orders, bool by_name, struct array *parts) {
    struct pipeline pipeline = {.engine = orders->engine};
    struct lease *lease;
    decline_oversized(orders, by_name);
    if (!orders->count) return JP_OK;
    TRY(plan_parts(&pipeline, *orders, parts));
    TRY(lease_slots(&pipeline, &lease));
    jp_status status = run_parts(&pipeline, lease);
    if (status == JP_OK) return workspace_hand_back(&orders->engine->workspace, lease);
    for (struct encoding_part *part = pipeline.parts; part < pipeline.parts + pipeline.count;
         part++) {
        if (part->stage == PART_DELIVERING) loop_finish(orders->engine->threads, &part->delivery);
    }
    return status;
}
