#include "gpu/engine.h"

/* Room for a series of small calls to queue up behind the caller's work. */
static const struct room SMALLEST_RINGS = {16 * MIB, 4 * MIB};

/* Two calls' worth, so that one can be prepared while the other ends. Powers of two keep batches
 * of slightly different sizes from growing the ring again and again. */
static size_t ring_size(size_t total, size_t largest, size_t smallest, size_t usual_limit,
                        size_t share) {
    if (!total) return 0;
    size_t size = smallest;
    while (size < 2 * total) size *= 2;
    size = min_size(size, max_size(usual_limit, round_up(2 * largest, usual_limit / 4)));
    return min_size(size, share);
}

jp_status engine_reserve(struct engine *engine, struct room total, struct room largest) {
    struct room size = {ring_size(total.device, largest.device, SMALLEST_RINGS.device,
                                  engine->tuning->workspace_bytes, engine->share),
                        ring_size(total.pinned, largest.pinned, SMALLEST_RINGS.pinned,
                                  engine->tuning->staging_bytes, engine->share)};
    return workspace_reserve(&engine->workspace, size);
}

struct room engine_lease_limit(const struct engine *engine) {
    return (struct room){min_size(engine->tuning->workspace_bytes, engine->share) / LANE_COUNT,
                         min_size(engine->tuning->staging_bytes, engine->share) / LANE_COUNT};
}

jp_status engine_take_lane(struct engine *engine, struct lane **lane) {
    *lane = &engine->lanes[engine->next_lane++ % LANE_COUNT];
    TRY(queue_open(&(*lane)->queue, engine->device));
    (*lane)->busy = true;
    return JP_OK;
}

jp_status engine_join_lane(struct engine *engine, struct lane *lane) {
    const struct backend *backend = engine->device->backend;
    TRY(backend->record(&lane->queue, &lane->event));
    return backend->order_after(&engine->queue, lane->event);
}

jp_status engine_wait_for_lanes(struct engine *engine) {
    jp_status status = JP_OK;
    for (struct lane *lane = engine->lanes; lane < engine->lanes + LANE_COUNT; lane++) {
        jp_status waited = lane->busy ? queue_wait(&lane->queue) : JP_OK;
        if (waited < 0) status = waited;
        lane->busy = false;
    }
    engine->next_lane = 0;
    return status;
}

void engine_recover(struct engine *engine) {
    jp_result cause;
    set_result(&cause, JP_OK, jp_last_error());
    engine_wait_for_lanes(engine);
    queue_wait(&engine->queue);
    workspace_reset(&engine->workspace);
    set_error("%s", cause.message);
}

void engine_close(struct engine *engine) {
    workspace_release(&engine->workspace);
    for (struct lane *lane = engine->lanes; lane < engine->lanes + LANE_COUNT; lane++) {
        if (lane->event) engine->device->backend->free_event(lane->event);
        queue_close(&lane->queue);
    }
    queue_close(&engine->queue);
    free(engine->jobs.items);
    free(engine->job_starts.items);
    free(engine->job_data.items);
}
