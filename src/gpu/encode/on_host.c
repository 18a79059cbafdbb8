/* The cpu route, and the delivery of files that libjpeg-turbo has coded. */
#include "cpu/encode.h"
#include "gpu/copy.h"
#include "gpu/encode/encode.h"
#include "image/format.h"

enum { WAVE_IMAGES = 1024, SOI_BYTES = 2 };

/* Images that are encoded side by side. Those in device memory are downloaded to `memory`. */
struct wave {
    struct orders orders;
    uint8_t *memory;
    size_t size, offsets[WAVE_IMAGES];
};

static void assemble(uint8_t *file, const struct order *order) {
    struct sink sink = {.size = 0};
    sink.data = file;
    write_file_start(&sink, order);
    put_bytes(&sink, order->coded + SOI_BYTES, order->coded_size - SOI_BYTES);
}

static void deliver_to_host(void *argument, size_t index) {
    const struct orders *orders = argument;
    struct order *order = orders->list[index];
    if (order->result->status >= 0 && !is_on_device(orders->engine, order->file->memory)) {
        assemble((uint8_t *)order->file->data + order->file->offset, order);
    }
    free(order->coded);
    order->coded = NULL;
}

static jp_status deliver_to_device(struct engine *engine, const struct order *order) {
    const jp_file *file = order->file;
    uint8_t *bytes = malloc(file->size);
    if (!bytes) return FAIL(JP_ERROR_MEMORY, "no host memory for a file");
    assemble(bytes, order);
    struct address target = engine->device->backend->address(file->data, file->offset);
    jp_status status = queue_upload(&engine->queue, target, bytes, file->size);
    jp_status waited = queue_wait(&engine->queue);
    free(bytes);
    return status < 0 ? status : waited;
}

jp_status deliver_coded(const struct orders *orders) {
    for (size_t i = 0; i < orders->count; i++) {
        struct order *order = orders->list[i];
        if (order->result->status < 0) continue;
        size_t size = order->metadata_size + order->coded_size - SOI_BYTES;
        if (orders->claim_file(orders->owner, order, size) &&
            is_on_device(orders->engine, order->file->memory)) {
            TRY(deliver_to_device(orders->engine, order));
        }
    }
    run_loop(orders->engine->threads, deliver_to_host, (void *)orders, orders->count, 1);
    return JP_OK;
}

static jp_image pixels_of(const struct wave *wave, size_t index) {
    const jp_image *image = wave->orders.list[index]->image;
    if (!is_on_device(wave->orders.engine, image->memory)) return *image;
    return packed_image(image, JP_MEMORY_HOST, wave->memory, wave->offsets[index]);
}

static void encode_one(void *argument, size_t index) {
    const struct wave *wave = argument;
    jp_image pixels = pixels_of(wave, index);
    cpu_encode(wave->orders.list[index], &pixels);
}

static jp_status download(const struct wave *wave) {
    struct engine *engine = wave->orders.engine;
    for (size_t i = 0; i < wave->orders.count; i++) {
        const jp_image *image = wave->orders.list[i]->image, pixels = pixels_of(wave, i);
        if (is_on_device(engine, image->memory)) TRY(copy_image(&engine->queue, image, &pixels));
    }
    return JP_OK;
}

/* The copies must end before the memory goes, even after a failure. */
static jp_status run_wave(struct wave *wave) {
    struct engine *engine = wave->orders.engine;
    if (wave->size && !(wave->memory = malloc(wave->size))) {
        return FAIL(JP_ERROR_MEMORY, "no host memory for %zu bytes of pixels", wave->size);
    }
    jp_status status = download(wave), waited = queue_wait(&engine->queue);
    if (status >= 0) status = waited;
    if (status >= 0) run_loop(engine->threads, encode_one, wave, wave->orders.count, 1);
    free(wave->memory);
    return status < 0 ? status : deliver_coded(&wave->orders);
}

jp_status encode_on_host(const struct orders *orders) {
    const struct engine *engine = orders->engine;
    for (size_t done = 0; done < orders->count;) {
        struct wave wave = {.orders = *orders};
        wave.orders.list += done, wave.orders.count = 0;
        for (; done < orders->count && wave.orders.count < WAVE_IMAGES; done++) {
            const jp_image *image = orders->list[done]->image;
            size_t size = is_on_device(engine, image->memory) ? packed_size(image) : 0;
            if (wave.size && wave.size + size > engine->tuning->workspace_bytes) break;
            wave.offsets[wave.orders.count++] = wave.size;
            wave.size += size;
        }
        TRY(run_wave(&wave));
    }
    return JP_OK;
}
