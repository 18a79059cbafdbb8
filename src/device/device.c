#include "device/device.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

static const struct backend *const BACKENDS[] = {&CUDA_BACKEND, &OPENCL_BACKEND};

static size_t list_backend(const struct backend *backend, jp_device_info *devices) {
    memset(devices, 0, MAX_DEVICES * sizeof *devices);
    size_t count = backend->list(devices);
    for (size_t i = 0; i < count; i++) {
        snprintf(devices[i].id, sizeof devices[i].id, "%.8s:%u", backend->name, (uint8_t)i);
    }
    return count;
}

size_t list_devices(jp_device_info *devices, size_t capacity) {
    jp_device_info found[MAX_DEVICES];
    size_t total = 0;
    for (size_t b = 0; b < COUNT_OF(BACKENDS); b++) {
        size_t count = list_backend(BACKENDS[b], found);
        for (size_t i = 0; i < count; i++, total++) {
            if (total < capacity) devices[total] = found[i];
        }
    }
    return total;
}

static jp_status open_listed(const struct backend *backend, const jp_device_info *listed,
                             unsigned index, struct device **device) {
    TRY(backend->open(index, device));
    (*device)->info = listed[index];
    return JP_OK;
}

/* Passes over a GPU that is too old, too small or too busy to start. */
static void open_best_gpu(struct device **device) {
    jp_device_info found[MAX_DEVICES];
    for (size_t b = 0; b < COUNT_OF(BACKENDS); b++) {
        size_t count = list_backend(BACKENDS[b], found);
        for (unsigned i = 0; i < count && found[i].is_gpu; i++) {
            if (open_listed(BACKENDS[b], found, i, device) == JP_OK) return;
        }
    }
}

/* Reads "name" or "name:N". */
static bool parse_id(const char *id, const char *name, unsigned long *index) {
    size_t length = strlen(name);
    if (strncmp(id, name, length) != 0) return false;
    *index = 0;
    if (!id[length]) return true;
    const char *digits = id + length + 1;
    if (id[length] != ':' || !*digits || digits[strspn(digits, "0123456789")]) return false;
    *index = strtoul(digits, NULL, 10);
    return true;
}

jp_status open_device(const char *id, struct device **device) {
    *device = NULL;
    if (!id || !strcmp(id, "auto")) {
        open_best_gpu(device);
        return JP_OK;
    }
    if (!strcmp(id, "cpu")) return JP_OK;
    for (size_t b = 0; b < COUNT_OF(BACKENDS); b++) {
        unsigned long index;
        if (!parse_id(id, BACKENDS[b]->name, &index)) continue;
        jp_device_info found[MAX_DEVICES];
        size_t count = list_backend(BACKENDS[b], found);
        if (!count) return FAIL(JP_ERROR_DEVICE, "no device %s: %s", id, jp_last_error());
        if (index >= count) {
            return FAIL(JP_ERROR_DEVICE, "no device %s: the last is %s", id, found[count - 1].id);
        }
        return open_listed(BACKENDS[b], found, (unsigned)index, device);
    }
    return FAIL(JP_ERROR_ARGUMENT, "a device is auto, cpu, cuda[:N] or opencl[:N]");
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
    return JP_OK;
}

void queue_close(struct queue *queue) {
    if (queue->open) queue->device->backend->close_queue(queue);
    queue->open = false;
}

jp_status queue_wait(struct queue *queue) {
    return queue->open ? queue->device->backend->wait_for_queue(queue) : JP_OK;
}

jp_status queue_launch(struct queue *queue, const struct launch *launch) {
    if (!launch->groups) return JP_OK;
    queue->device->launches++;
    return queue->device->backend->launch(queue, launch);
}

jp_status queue_upload(struct queue *queue, struct address to, const void *from, size_t size) {
    struct transfer transfer = {to, (void *)from, size, size, size, 1, true};
    return queue->device->backend->transfer(queue, &transfer);
}

jp_status queue_download(struct queue *queue, void *to, struct address from, size_t size) {
    struct transfer transfer = {from, to, size, size, size, 1, false};
    return queue->device->backend->transfer(queue, &transfer);
}
