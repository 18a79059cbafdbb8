#include "gpu/copy.h"

#include <string.h>

#include "base/sizes.h"
#include "image/format.h"
#include "kernels/copy/job.h"

static jp_status copy_within_device(struct queue *queue, const jp_plane *from, const jp_plane *to,
                                    jp_extent extent) {
    struct address source = plane_address(queue->device, from);
    struct address target = plane_address(queue->device, to);
    u32 row_units = (u32)(extent.row_bytes / COPY_UNIT + 2);
    /* The kernel counts units in 32 bits. */
    size_t most_rows = INT32_MAX / row_units;
    for (size_t row = 0; row < extent.rows; row += most_rows) {
        struct copy_job job = {.from = source.offset + row * from->pitch,
                               .to = target.offset + row * to->pitch,
                               .from_pitch = from->pitch,
                               .to_pitch = to->pitch,
                               .row_bytes = (u32)extent.row_bytes,
                               .rows = (u32)min_size(most_rows, extent.rows - row),
                               .row_units = row_units};
        struct launch launch = {KERNEL_copy_rows,
                                divide_up(job.rows * row_units, COPY_THREADS),
                                COPY_THREADS,
                                {source.buffer, target.buffer},
                                2,
                                &job,
                                sizeof job};
        TRY(queue_launch(queue, &launch));
    }
    return JP_OK;
}

jp_status fetch_mapped(struct queue *queue, struct address to, const void *from, size_t size) {
    jp_plane source = {.data = (void *)from}, target = {.data = to.buffer, .offset = to.offset};
    return copy_within_device(queue, &source, &target, (jp_extent){size, 1});
}

static jp_status cross_bus(struct queue *queue, const jp_image *on_device, const jp_image *on_host,
                           unsigned plane, bool to_device) {
    jp_extent extent = jp_image_extent(on_host, plane);
    struct transfer transfer = {plane_address(queue->device, &on_device->planes[plane]),
                                plane_row(on_host, plane, 0),
                                on_device->planes[plane].pitch,
                                on_host->planes[plane].pitch,
                                extent.row_bytes,
                                extent.rows,
                                to_device};
    if (transfer.device_pitch == extent.row_bytes && transfer.host_pitch == extent.row_bytes) {
        transfer.row_bytes *= extent.rows, transfer.rows = 1;
    }
    return queue_transfer(queue, &transfer);
}

static jp_status copy_plane(struct queue *queue, const jp_image *from, const jp_image *to,
                            unsigned plane) {
    jp_extent extent = jp_image_extent(from, plane);
    bool from_device = queue->open && from->memory == JP_MEMORY_DEVICE;
    bool to_device = queue->open && to->memory == JP_MEMORY_DEVICE;
    if (from_device && to_device) {
        return copy_within_device(queue, &from->planes[plane], &to->planes[plane], extent);
    }
    if (from_device) return cross_bus(queue, from, to, plane, false);
    if (to_device) return cross_bus(queue, to, from, plane, true);
    TRY(queue_wait(queue));
    for (size_t row = 0; row < extent.rows; row++) {
        memcpy(plane_row(to, plane, row), plane_row(from, plane, row), extent.row_bytes);
    }
    return JP_OK;
}

jp_status copy_image(struct queue *queue, const jp_image *from, const jp_image *to) {
    for (unsigned plane = 0; plane < plane_count(from); plane++) {
        TRY(copy_plane(queue, from, to, plane));
    }
    return JP_OK;
}
