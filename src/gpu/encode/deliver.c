/* Makes files of what the device has coded. */
#include "gpu/copy.h"
#include "gpu/encode/part.h"
#include "jpeg/standard_tables.h"

/* Less is not worth another thread. */
enum { SMALLEST_PIECE = 64 << 10 };

static const struct coded_scan *scan_of(const struct encoding_part *part, size_t index) {
    return (const struct coded_scan *)(part->workspace->staging + part->layout.scans_at) + index;
}

/* Those after the metadata. */
static void write_headers(struct sink *sink, const struct encoding_part *part, size_t index) {
    const struct order *order = part->orders[index];
    const uint8_t *own = part->workspace->staging + staged_jobs(part)[index].tables_at;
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
    const jp_file *file = part->orders[index]->file;
    const struct coded_scan *scan = scan_of(part, index);
    size_t begin = headers->size, size = file->size - scan->size;
    write_file_start(headers, part->orders[index]);
    write_headers(headers, part, index);
    TRY(queue_upload(part->workspace->lane,
                     part->workspace->lane->device->backend->address(file->data, file->offset),
                     headers->data + begin, size));
    jp_image from =
        row_of_bytes(part->workspace->data,
                     part->workspace->offset + part->layout.output_at + scan->place, scan->size);
    jp_image to = row_of_bytes(file->data, file->offset + size, scan->size);
    return copy_image(part->workspace->lane, &from, &to);
}

static bool claim_scan(const struct encoding_part *part, size_t index, file_claim *claim_file) {
    struct order *order = part->orders[index];
    const struct coded_scan *scan = scan_of(part, index);
    if (!scan->size) {
        order->scan_room = scan->stream_bytes;
        return false;
    }
    struct sink measure = {.size = order->metadata_size};
    write_headers(&measure, part, index);
    return claim_file(order, measure.size + scan->size);
}

jp_status fetch_encoding(struct encoding_part *part, file_claim *claim_file) {
    struct sink headers = {part->workspace->staging + part->headers_at, 0};
    size_t wanted = 0, count = part->count, output_at = part->layout.output_at;
    part->pieces = 1;
    for (size_t i = 0; i < count; i++) {
        const struct coded_scan *scan = scan_of(part, i);
        if (scan->size && part->orders[i]->file->memory != JP_MEMORY_DEVICE) {
            wanted = max_size(wanted, scan->place + scan->size);
        }
    }
    if (wanted) {
        TRY(queue_download(part->workspace->lane, part->workspace->staging + output_at,
                           part_address(part, output_at), wanted));
    }
    for (size_t i = 0; i < count; i++) {
        if (claim_scan(part, i, claim_file) && part->orders[i]->file->memory == JP_MEMORY_DEVICE) {
            TRY(queue_device_file(part, i, &headers));
        }
    }
    if (wanted)
        part->pieces +=
            min_size(2 * part->workspace->threads->size, wanted / SMALLEST_PIECE) / count;
    return JP_OK;
}

static void copy_piece(void *argument, size_t task) {
    const struct encoding_part *part = argument;
    size_t index = task / part->pieces, piece = task % part->pieces;
    const struct order *order = part->orders[index];
    const struct coded_scan *scan = scan_of(part, index);
    if (!order->done || order->result->status < 0 || order->file->memory == JP_MEMORY_DEVICE) {
        return;
    }
    struct sink file = {(uint8_t *)order->file->data + order->file->offset, 0};
    if (!piece) {
        write_file_start(&file, order);
        write_headers(&file, part, index);
    }
    size_t begin = scan->size * piece / part->pieces, end = scan->size * (piece + 1) / part->pieces;
    memcpy(file.data + order->file->size - scan->size + begin,
           part->workspace->staging + part->layout.output_at + scan->place + begin, end - begin);
}

void describe_delivery(const struct encoding_part *part, struct loop *loop) {
    *loop = (struct loop){.run = copy_piece,
                          .argument = (void *)part,
                          .count = part->count * part->pieces,
                          .grain = 1};
}
