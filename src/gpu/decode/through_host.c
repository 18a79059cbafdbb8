/* The cpu route on a device's stream. */
#include "cpu/decode.h"
#include "gpu/copy.h"
#include "gpu/decode/decode.h"
#include "image/format.h"

enum { WAVE_IMAGES = 256 };

/* Images that are decoded side by side into one stretch of host memory. */
struct wave {
    struct decoding **decodings;
    size_t count, size;
    size_t offsets[WAVE_IMAGES];
    uint8_t *memory;
    unsigned max_scans;
};

static jp_image stand_in(const struct wave *wave, size_t index) {
    return packed_image(wave->decodings[index]->image, JP_MEMORY_HOST, wave->memory,
                        wave->offsets[index]);
}

static void decode_one(void *argument, size_t index) {
    const struct wave *wave = argument;
    jp_image image = stand_in(wave, index);
    cpu_decode(wave->decodings[index], &image, wave->max_scans);
}

static jp_status run_wave(struct engine *engine, struct wave *wave) {
    run_loop(engine->threads, decode_one, wave, wave->count, 1);
    for (size_t i = 0; i < wave->count; i++) {
        jp_image image = stand_in(wave, i);
        if (wave->decodings[i]->result->status < 0) continue;
        TRY(copy_image(&engine->queue, &image, wave->decodings[i]->image));
    }
    return JP_OK;
}

static jp_status run_in_staging(struct engine *engine, struct wave *wave) {
    struct room room = {0, wave->size};
    struct lease *lease;
    TRY(engine_reserve(engine, room, room));
    TRY(workspace_lease(&engine->workspace, room, &lease));
    wave->memory = lease_staging(&engine->workspace, lease);
    TRY(run_wave(engine, wave));
    return workspace_hand_back(&engine->workspace, lease);
}

/* For an image beyond the cap on pinned memory. The copy must end before the memory goes. */
static jp_status run_in_heap(struct engine *engine, struct wave *wave) {
    wave->memory = malloc(wave->size);
    if (!wave->memory) {
        set_result(wave->decodings[0]->result, JP_ERROR_MEMORY, "no host memory for the image");
        return JP_OK;
    }
    jp_status status = run_wave(engine, wave), waited = queue_wait(&engine->queue);
    free(wave->memory);
    return status < 0 ? status : waited;
}

/* A wave grows past the usual size of a lease until every thread has an image. */
static void fill_wave(const struct engine *engine, struct wave *wave, size_t available) {
    size_t usual = engine->tuning->staging_bytes / 2;
    size_t limit = min_size(engine->share, engine->tuning->workspace_bytes);
    while (wave->count < min_size(available, WAVE_IMAGES)) {
        size_t size = round_up(packed_size(wave->decodings[wave->count]->image), LEASE_ALIGNMENT);
        bool enough = wave->count >= engine->threads->size && wave->size + size > usual;
        if (wave->count && (enough || wave->size + size > limit)) break;
        wave->offsets[wave->count++] = wave->size;
        wave->size += size;
    }
}

jp_status decode_through_host(struct engine *engine, struct decoding **decodings, size_t count,
                              unsigned max_scans) {
    for (size_t done = 0; done < count;) {
        struct wave wave = {.decodings = decodings + done, .max_scans = max_scans};
        fill_wave(engine, &wave, count - done);
        TRY(wave.size <= engine->share ? run_in_staging(engine, &wave)
                                       : run_in_heap(engine, &wave));
        done += wave.count;
    }
    return JP_OK;
}
