/* Makes files of what the device has coded. */
#include "gpu/copy.h"
#include "gpu/encode/part.h"

/* Less is not worth another thread. */
enum { SMALLEST_PIECE = 64 << 10 };

static struct coded_body *body_of(const struct encoding_part *part, size_t index) {
    return (struct coded_body *)(part->workspace->staging + part->layout.coded_at) + index;
}

void drop_body(const struct encoding_part *part, size_t index) {
    body_of(part, index)->size = 0;
}

/* All that comes before the body. */
static void write_headers(struct sink *sink, const struct writing *writing) {
    write_file_start(sink, writing);
    write_frame_headers(sink, &writing->frame);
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
    const jp_file *file = part->writings[index]->file;
    const struct coded_body *body = body_of(part, index);
    size_t begin = headers->size, size = file->size - body->size;
    write_headers(headers, part->writings[index]);
    TRY(queue_upload(part->workspace->lane,
                     part->workspace->lane->device->backend->address(file->data, file->offset),
                     headers->data + begin, size));
    jp_image from =
        row_of_bytes(part->workspace->data,
                     part->workspace->offset + part->layout.output_at + body->place, body->size);
    jp_image to = row_of_bytes(file->data, file->offset + size, body->size);
    return copy_image(part->workspace->lane, &from, &to);
}

static bool claim_body(const struct encoding_part *part, size_t index, file_claim *claim_file) {
    struct writing *writing = part->writings[index];
    const struct coded_body *body = body_of(part, index);
    if (!body->size) {
        writing->stream_room = body->stream_bytes;
        return false;
    }
    struct sink measure = {.size = writing->metadata_size};
    write_frame_headers(&measure, &writing->frame);
    return claim_file(writing, measure.size + body->size);
}

jp_status fetch_encoding(struct encoding_part *part, file_claim *claim_file) {
    struct sink headers = {part->workspace->staging + part->headers_at, 0};
    size_t wanted = 0, count = part->count, output_at = part->layout.output_at;
    part->pieces = 1;
    for (size_t i = 0; i < count; i++) {
        const struct coded_body *body = body_of(part, i);
        if (body->size && part->writings[i]->file->memory != JP_MEMORY_DEVICE) {
            wanted = max_size(wanted, body->place + body->size);
        }
    }
    if (wanted) {
        TRY(queue_download(part->workspace->lane, part->workspace->staging + output_at,
                           part_address(part, output_at), wanted));
    }
    for (size_t i = 0; i < count; i++) {
        if (claim_body(part, i, claim_file) &&
            part->writings[i]->file->memory == JP_MEMORY_DEVICE) {
            TRY(queue_device_file(part, i, &headers));
        }
    }
    if (wanted)
        part->pieces +=
            min_size(2 * part->workspace->threads->size, wanted / SMALLEST_PIECE) / count;
    return JP_OK;
}

static void copy_piece(void *argument, size_t item) {
    const struct encoding_part *part = argument;
    size_t index = item / part->pieces, piece = item % part->pieces;
    const struct writing *writing = part->writings[index];
    const struct coded_body *body = body_of(part, index);
    if (!writing->done || writing->result->status < 0 ||
        writing->file->memory == JP_MEMORY_DEVICE) {
        return;
    }
    struct sink file = {(uint8_t *)writing->file->data + writing->file->offset, 0};
    if (!piece) write_headers(&file, writing);
    size_t begin = body->size * piece / part->pieces, end = body->size * (piece + 1) / part->pieces;
    memcpy(file.data + writing->file->size - body->size + begin,
           part->workspace->staging + part->layout.output_at + body->place + begin, end - begin);
}

void describe_delivery(const struct encoding_part *part, struct loop *loop) {
    *loop = (struct loop){.run = copy_piece,
                          .argument = (void *)part,
                          .count = part->count * part->pieces,
                          .grain = 1};
}
