#include "device/device.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

void note_refusal(jp_refused_device *device, jp_status status) {
    if (status < 0) snprintf(device->reason, sizeof device->reason, "%s", jp_last_error());
}

void device_enter(struct device *device) {
    if (device) device->backend->enter(device);
}

void device_leave(struct device *device) {
    if (device) device->backend->leave(device);
}

jp_status queue_open(struct queue *queue, struct device *device) {
    if (queue->open) return JP_OK;
    queue->device = device;
    TRY(device->backend->open_queue(queue));
    queue->open = true;
    if (queue->borrowed) queue->exposed = true;
    return JP_OK;
}

void queue_close(struct queue *queue) {
    if (queue->open) queue->device->backend->close_queue(queue);
    queue->open = false;
}

/* The library's own work raises the ticket once it is queued. Of others' it knows nothing. */
uint64_t queue_ticket(struct queue *queue) {
    return queue->exposed ? ++queue->last_ticket : queue->last_ticket;
}

void queue_pass_ticket(struct queue *queue, uint64_t ticket) {
    uint64_t passed = queue->passed_ticket;
    while (passed < ticket && !atomic_compare_exchange_weak(&queue->passed_ticket, &passed, ticket))
        continue;
}

static jp_status count_work(struct queue *queue, jp_status status) {
    queue->last_ticket++;
    return status;
}

jp_status queue_wait(struct queue *queue) {
    if (!queue->open) return JP_OK;
    uint64_t ticket = queue_ticket(queue);
    if (queue_has_passed(queue, ticket)) return JP_OK;
    TRY(queue->device->backend->wait_for_queue(queue));
    queue_pass_ticket(queue, ticket);
    return JP_OK;
}

bool queue_is_idle(struct queue *queue) {
    if (!queue->open) return true;
    const struct backend *backend = queue->device->backend;
    uint64_t ticket = queue_ticket(queue);
    if (queue_has_passed(queue, ticket)) return true;
    if (!backend->is_idle || queue->thread_bound || queue->follows_others ||
        !backend->is_idle(queue))
        return false;
    queue_pass_ticket(queue, ticket);
    return true;
}

jp_status queue_refuse_capture(struct queue *queue) {
    if (!queue->open || !queue->exposed || !queue->device->backend->is_capturing ||
        !queue->device->backend->is_capturing(queue)) {
        return JP_OK;
    }
    return FAIL(JP_ERROR_ARGUMENT,
                "the stream is capturing a CUDA graph, and jetpeg's calls cannot "
                "be captured: make this one outside, or on another stream");
}

static jp_status launch_gathered(struct queue *queue) {
    struct series *series = queue->series;
    if (!series || !series->count) return JP_OK;
    const struct backend *backend = queue->device->backend;
    jp_status status = JP_OK;
    if (!backend->launch_series(queue, series)) {
        for (size_t i = 0; i < series->count && status == JP_OK; i++) {
            status = backend->launch(queue, &series->launches[i]);
        }
    }
    series->count = 0;
    return count_work(queue, status);
}

void queue_begin_series(struct queue *queue, struct series *series) {
    series->count = 0;
    if (queue->device->backend->launch_series) queue->series = series;
}

jp_status queue_end_series(struct queue *queue, jp_status status) {
    if (status >= 0) status = launch_gathered(queue);
    queue->series = NULL;
    return status;
}

jp_status queue_follow(struct queue *queue, struct queue *earlier, void **event) {
    if (queue == earlier) return JP_OK;
    TRY(launch_gathered(earlier));
    TRY(queue->device->backend->record(earlier, event));
    return count_work(queue, queue->device->backend->order_after(queue, *event));
}

jp_status queue_launch(struct queue *queue, const struct launch *launch) {
    struct series *series = queue->series;
    if (!launch->groups) return JP_OK;
    queue->device->launches++;
    bool joins = series && launch->parameter_size <= SERIES_PARAMETER_BYTES;
    if (!joins || series->count == SERIES_LAUNCHES) TRY(launch_gathered(queue));
    if (!joins) return count_work(queue, queue->device->backend->launch(queue, launch));
    struct launch *copy = &series->launches[series->count];
    *copy = *launch;
    copy->parameters =
        memcpy(series->parameters[series->count++], launch->parameters, launch->parameter_size);
    return JP_OK;
}

jp_status queue_transfer(struct queue *queue, const struct transfer *transfer) {
    TRY(launch_gathered(queue));
    return count_work(queue, queue->device->backend->transfer(queue, transfer));
}

jp_status queue_upload(struct queue *queue, struct address to, const void *from, size_t size) {
    return queue_transfer(queue, &(struct transfer){to, (void *)from, size, size, size, 1, true});
}

jp_status queue_download(struct queue *queue, void *to, struct address from, size_t size) {
    return queue_transfer(queue, &(struct transfer){from, to, size, size, size, 1, false});
}
