/* Makes files of what the device has coded. */
#include "cpu/encode.h"
#include "gpu/copy.h"
#include "gpu/encode/part.h"
#include "jpeg/standard_tables.h"

/* Less is not worth another thread. */
enum { SMALLEST_PIECE = 64 << 10 };

static const struct coded_scan *scan_of(const struct encoding_part *part, size_t index) {
    return (const struct coded_scan *)(part->staging + part->layout.scans_at) + index;
}

/* Those after the metadata. */
static void write_headers(struct sink *sink, const struct encoding_part *part, size_t index) {
    const struct order *order = part->orders.list[index];
    const uint8_t *own = part->staging + staged_jobs(part)[index].tables_at;
    const uint8_t *const tables[2][2] = {{own, own + 2 * TABLE_BYTES},
                                         {own + TABLE_BYTES, own + 3 * TABLE_BYTES}};
    write_baseline_headers(sink, order, order->encoding->optimize ? tables : STANDARD_HUFFMAN);
}

static jp_image row_of_bytes(void *data, size_t offset, u32 size) {
    return (jp_image){.width = size,
                      .height = 1,
                      .format = JP_FORMAT_GRAY,
                      .planes = {{.data = data, .offset = offset, .pitch = size}}};
}

/* `headers` is the staging's room for them. */
static jp_status queue_device_file(const struct encoding_part *part, size_t index,
                                   struct sink *headers) {
    const struct engine *engine = part->orders.engine;
    const jp_file *file = part->orders.list[index]->file;
    const struct coded_scan *scan = scan_of(part, index);
    size_t begin = headers->size, size = file->size - scan->size;
    write_file_start(headers, part->orders.list[index]);
    write_headers(headers, part, index);
    TRY(queue_upload(part->queue, engine->device->backend->address(file->data, file->offset),
                     headers->data + begin, size));
    jp_image from =
        row_of_bytes(engine->workspace.device.data,
                     part->device_at + part->layout.output_at + scan->place, scan->size);
    jp_image to = row_of_bytes(file->data, file->offset + size, scan->size);
    return copy_image(part->queue, &from, &to);
}

static bool claim_scan(const struct encoding_part *part, size_t index) {
    struct order *order = part->orders.list[index];
    const struct coded_scan *scan = scan_of(part, index);
    if (!scan->size) {
        order->scan_room = scan->stream_bytes;
        return false;
    }
    struct sink measure = {.size = order->metadata_size};
    write_headers(&measure, part, index);
    return part->orders.claim_file(part->orders.owner, order, measure.size + scan->size);
}

jp_status fetch_encoding(struct encoding_part *part) {
    const struct engine *engine = part->orders.engine;
    struct sink headers = {part->staging + part->headers_at, 0};
    size_t wanted = 0, count = part->orders.count, output_at = part->layout.output_at;
    part->pieces = 1;
    if (part->orders.route == JP_ROUTE_HYBRID) return JP_OK;
    TRY(queue_wait(part->queue));
    for (size_t i = 0; i < count; i++) {
        const struct coded_scan *scan = scan_of(part, i);
        if (scan->size && !is_on_device(engine, part->orders.list[i]->file->memory)) {
            wanted = max_size(wanted, scan->place + scan->size);
        }
    }
    if (wanted) {
        TRY(queue_download(part->queue, part->staging + output_at, part_address(part, output_at),
                           wanted));
    }
    for (size_t i = 0; i < count; i++) {
        if (claim_scan(part, i) && is_on_device(engine, part->orders.list[i]->file->memory)) {
            TRY(queue_device_file(part, i, &headers));
        }
    }
    if (wanted)
        part->pieces += min_size(2 * engine->threads->size, wanted / SMALLEST_PIECE) / count;
    return JP_OK;
}

static void copy_piece(void *argument, size_t task) {
    const struct encoding_part *part = argument;
    size_t index = task / part->pieces, piece = task % part->pieces;
    const struct order *order = part->orders.list[index];
    const struct coded_scan *scan = scan_of(part, index);
    if (!order->done || order->result->status < 0 ||
        is_on_device(part->orders.engine, order->file->memory)) {
        return;
    }
    struct sink file = {(uint8_t *)order->file->data + order->file->offset, 0};
    if (!piece) {
        write_file_start(&file, order);
        write_headers(&file, part, index);
    }
    size_t begin = scan->size * piece / part->pieces, end = scan->size * (piece + 1) / part->pieces;
    memcpy(file.data + order->file->size - scan->size + begin,
           part->staging + part->layout.output_at + scan->place + begin, end - begin);
}

static void code_on_host(void *argument, size_t index) {
    const struct encoding_part *part = argument;
    const uint8_t *coefficients = part->staging + staged_jobs(part)[index].coefficients_at;
    cpu_encode_coefficients(part->orders.list[index], (const int16_t *)coefficients);
}

jp_status start_delivery(struct encoding_part *part) {
    struct loop *loop = &part->delivery;
    TRY(queue_wait(part->queue));
    loop->run = part->orders.route == JP_ROUTE_HYBRID ? code_on_host : copy_piece;
    loop->argument = part, loop->count = part->orders.count * part->pieces, loop->grain = 1;
    loop_start(part->orders.engine->threads, loop);
    return JP_OK;
}

jp_status finish_delivery(struct encoding_part *part) {
    loop_finish(part->orders.engine->threads, &part->delivery);
    return part->orders.route == JP_ROUTE_HYBRID ? deliver_coded(&part->orders) : JP_OK;
}
