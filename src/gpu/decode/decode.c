#include "gpu/decode/decode.h"

#include "gpu/decode/part.h"

static struct plan *plan_at(const struct gpu_batch *batch, size_t index) {
    return (struct plan *)batch->decoder->plans.items + index;
}

static bool is_on_device(const struct decoding *decoding) {
    return decoding->result->status >= 0 && decoding->result->route != JP_ROUTE_CPU;
}

static void decline(const struct gpu_batch *batch, const struct decoding *decoding,
                    jp_status status) {
    bool by_name = batch->route != JP_ROUTE_AUTO;
    set_result(decoding->result, by_name ? status : JP_OK, jp_last_error());
    if (!by_name) decoding->result->route = JP_ROUTE_CPU;
}

jp_status gpu_decode_begin(struct gpu_batch *batch) {
    struct gpu_decoder *decoder = batch->decoder;
    size_t old = decoder->plans.capacity;
    TRY(array_reserve(&decoder->plans, batch->count, sizeof(struct plan)));
    for (size_t i = old; i < decoder->plans.capacity; i++)
        plan_at(batch, i)->scans = (struct array){0};
    TRY(array_reserve(&decoder->queued, batch->count, sizeof(struct plan *)));
    if (batch->route != JP_ROUTE_HARDWARE || decoder->hardware) return JP_OK;
    return hardware_open(batch->engine->device, &decoder->hardware);
}

static void plan_route(const struct gpu_batch *batch, size_t index, jp_route route,
                       const char *why) {
    struct plan *plan = plan_at(batch, index);
    struct decoding *decoding = &batch->decodings[index];
    const struct tuning *tuning = batch->engine->tuning;
    struct plan_rules rules = {tuning, batch->route != JP_ROUTE_AUTO,
                               batch->file_bytes <= tuning->small_batch_bytes};
    decoding->result->route = route;
    set_result(decoding->result, JP_OK, why);
    jp_status status = plan_image(plan, decoding, route, rules);
    size_t limit = min_size(batch->engine->share, LARGEST_PART);
    if (status == JP_OK && room_alone(plan).device > limit) {
        status = FAIL(JP_ERROR_LIMIT,
                      "the %s route needs %zu bytes for this image; the memory cap allows %zu",
                      jp_route_name(route), room_alone(plan).device, limit);
    }
    if (status < 0) decline(batch, decoding, status);
}

void gpu_decode_plan(const struct gpu_batch *batch, size_t index) {
    if (batch->route != JP_ROUTE_AUTO) {
        plan_route(batch, index, batch->route, "");
    } else if (batch->decodings[index].header.info.arithmetic) {
        plan_route(batch, index, JP_ROUTE_HYBRID, "arithmetic coding is decoded on the host");
    } else {
        plan_route(batch, index, JP_ROUTE_GPU, "");
    }
}

static int compare_plans(const void *a, const void *b) {
    return compare_file_sizes(&(*(struct plan *const *)a)->decoding,
                              &(*(struct plan *const *)b)->decoding);
}

static unsigned rank_of(const struct plan *plan) {
    return 2 * plan->method + plan->deep;
}

/* Lists the plans that are still wanted, with like ones together. Returns the compressed bytes of
 * the sequential ones. */
static size_t queue_plans(struct gpu_batch *batch) {
    struct plan **queued = batch->decoder->queued.items;
    size_t next[2 * METHOD_COUNT + 1] = {0}, bytes = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct plan *plan = plan_at(batch, i);
        if (!is_on_device(&batch->decodings[i])) continue;
        next[rank_of(plan) + 1]++;
        if (plan->method == BY_SEQUENTIAL_SCANS) bytes += plan->needs.input_bytes;
    }
    for (size_t rank = 1; rank < COUNT_OF(next); rank++) next[rank] += next[rank - 1];
    batch->queued = next[COUNT_OF(next) - 1];
    for (size_t i = 0; i < batch->count; i++) {
        struct plan *plan = plan_at(batch, i);
        if (is_on_device(&batch->decodings[i])) queued[next[rank_of(plan)]++] = plan;
    }
    for (size_t rank = 2 * (size_t)BY_HOST_COEFFICIENTS; rank + 1 < COUNT_OF(next); rank++) {
        size_t first = next[rank - 1];
        qsort(queued + first, next[rank] - first, sizeof(struct plan *), compare_plans);
    }
    return bytes;
}

static jp_status reserve_verdicts(const struct gpu_batch *batch) {
    struct block *verdicts = &batch->decoder->verdicts;
    struct engine *engine = batch->engine;
    size_t size = batch->queued * sizeof(struct verdict);
    if (size <= verdicts->size) return JP_OK;
    size = round_up(max_size(size, 2 * verdicts->size), 16 * KIB);
    block_free(engine->workspace.memory, verdicts);
    *verdicts = (struct block){
        .kind = JP_MEMORY_PINNED, .purpose = FOR_RESULTS, .stream = engine->queue.native};
    return block_alloc(engine->workspace.memory, verdicts, size);
}

/* For a device that cannot run one of the kernels. */
static void decline_queued(struct gpu_batch *batch) {
    struct plan *const *plans = batch->decoder->queued.items;
    engine_recover(batch->engine);
    for (size_t i = 0; i < batch->queued; i++)
        decline(batch, plans[i]->decoding, JP_ERROR_UNSUPPORTED);
    batch->queued = 0;
}

jp_status gpu_decode_submit(struct gpu_batch *batch) {
    struct engine *engine = batch->engine;
    struct gpu_decoder *decoder = batch->decoder;
    size_t bytes = queue_plans(batch), count = 0;
    /* Parts of equal size, so that the last is not a runt. */
    size_t part_bytes = bytes / (bytes / engine->tuning->part_bytes + 1) + 1;
    struct room total = {0}, largest = {0};
    TRY(reserve_verdicts(batch));
    for (size_t done = 0; done < batch->queued; count++) {
        TRY(array_reserve(&decoder->parts, count + 1, sizeof(struct part)));
        struct part *part = (struct part *)decoder->parts.items + count;
        fill_part(part, engine, (struct plan **)decoder->queued.items + done, batch->queued - done,
                  part_bytes);
        part->verdicts = (struct verdict *)decoder->verdicts.data + done;
        part->hardware = decoder->hardware, part->max_scans = batch->max_scans;
        done += part->count;
        total.device += part->room.device, total.pinned += part->room.pinned;
        largest.device = max_size(largest.device, part->room.device);
        largest.pinned = max_size(largest.pinned, part->room.pinned);
    }
    TRY(engine_reserve(engine, total, largest));
    jp_status status = count ? submit_parts(engine, decoder->parts.items, count) : JP_OK;
    if (status != JP_ERROR_UNSUPPORTED) return status;
    decline_queued(batch);
    return JP_OK;
}

jp_status gpu_decode_collect(struct gpu_batch *batch) {
    struct plan *const *plans = batch->decoder->queued.items;
    const struct verdict *verdicts = batch->decoder->verdicts.data;
    TRY(engine_wait_for_lanes(batch->engine));
    for (size_t i = 0; i < batch->queued; i++) {
        jp_status status = check_verdict(plans[i], &verdicts[i]);
        if (status < 0) {
            decline(batch, plans[i]->decoding, status);
        } else if (warning_of(plans[i], &verdicts[i])) {
            set_result(plans[i]->decoding->result, JP_WARNING, warning_of(plans[i], &verdicts[i]));
        }
    }
    return JP_OK;
}

void gpu_decoder_close(struct gpu_decoder *decoder, struct memory *memory) {
    struct plan *plans = decoder->plans.items;
    for (size_t i = 0; i < decoder->plans.capacity; i++) free(plans[i].scans.items);
    free(plans);
    free(decoder->queued.items);
    free(decoder->parts.items);
    block_free(memory, &decoder->verdicts);
    hardware_close(decoder->hardware);
}
