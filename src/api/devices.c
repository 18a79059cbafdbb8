/* The lists of devices, and the choice among them. */
#include "api/devices.h"

#include <stdio.h>
#include <string.h>

#include "api/self_test/record.h"
#include "base/sizes.h"
#include "cpu/avx2.h"
#include "cpu/turbo.h"

static const struct backend *const BACKENDS[] = {&CUDA_BACKEND, &OPENCL_BACKEND};

struct listing {
    const struct backend *backend;
    size_t count;
    jp_refused_device devices[MAX_DEVICES]; /* with no reason for those that can be used */
};

static void list_backend(const struct backend *backend, struct listing *listing) {
    memset(listing, 0, sizeof *listing);
    listing->backend = backend;
    listing->count = backend->list(listing->devices);
    for (size_t i = 0; i < listing->count; i++) {
        jp_refused_device *device = &listing->devices[i];
        snprintf(device->info.id, sizeof device->info.id, "%.8s:%u", backend->name, (uint8_t)i);
        if (!device->reason[0]) note_refusal(device, recall_failed_self_test(&device->info));
    }
}

jp_device_info cpu_info(void) {
    jp_device_info info = {.id = "cpu",
                           .vendor = "host",
                           .platform = "libjpeg-turbo",
                           .memory = host_memory_size(),
                           .backend = JP_BACKEND_CPU};
    snprintf(info.name, sizeof info.name, "CPU, %u threads%s", core_count(),
             uses_avx2() ? ", AVX2" : "");
    snprintf(info.driver, sizeof info.driver, "%s", turbo_version());
    return info;
}

/* Copies the first `item_size` bytes of each usable device, or of each refused one. */
static size_t copy_devices(bool refused, void *items, size_t item_size, size_t capacity) {
    struct listing listing;
    size_t total = 0;
    for (size_t b = 0; b < COUNT_OF(BACKENDS); b++) {
        list_backend(BACKENDS[b], &listing);
        for (size_t i = 0; i < listing.count; i++) {
            if ((listing.devices[i].reason[0] != '\0') != refused) continue;
            if (items && total < capacity)
                memcpy((char *)items + total * item_size, &listing.devices[i], item_size);
            total++;
        }
    }
    return total;
}

size_t jp_list_devices(jp_device_info *devices, size_t capacity) {
    size_t count = copy_devices(false, devices, sizeof *devices, capacity);
    if (devices && count < capacity) devices[count] = cpu_info();
    return count + 1;
}

size_t jp_list_refused_devices(jp_refused_device *devices, size_t capacity) {
    return copy_devices(true, devices, sizeof *devices, capacity);
}

/* Closes a device that fails. */
static jp_status admit(struct device **device, const jp_logger *logger) {
    jp_status status = pass_self_test_once(*device, logger);
    if (status < 0) {
        (*device)->backend->close(*device);
        *device = NULL;
    }
    return status;
}

static jp_status open_listed(const struct listing *listing, unsigned index, const jp_logger *logger,
                             struct device **device) {
    const jp_refused_device *listed = &listing->devices[index];
    if (listed->reason[0]) return FAIL(JP_ERROR_DEVICE, "%s", listed->reason);
    TRY(listing->backend->open(index, device));
    (*device)->info = listed->info;
    return admit(device, logger);
}

/* Passes over a GPU that is too old, too small, too busy to start, or wrong. */
static void open_best_gpu(const jp_logger *logger, struct device **device) {
    struct listing listing;
    for (size_t b = 0; b < COUNT_OF(BACKENDS); b++) {
        list_backend(BACKENDS[b], &listing);
        if (!listing.count || !listing.devices[0].info.is_gpu) {
            write_log(logger, JP_LOG_INFO, "passed over %s: %s", BACKENDS[b]->name,
                      listing.count ? "none of its devices is a GPU" : jp_last_error());
        }
        for (unsigned i = 0; i < listing.count && listing.devices[i].info.is_gpu; i++) {
            const jp_device_info *info = &listing.devices[i].info;
            if (open_listed(&listing, i, logger, device) == JP_OK) return;
            write_log(logger, JP_LOG_WARNING, "passed over %s (%s): %s", info->id, info->name,
                      jp_last_error());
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

static jp_status open_named(const char *id, const jp_logger *logger, struct device **device) {
    for (size_t b = 0; b < COUNT_OF(BACKENDS); b++) {
        unsigned long index;
        if (!parse_id(id, BACKENDS[b]->name, &index)) continue;
        struct listing listing;
        list_backend(BACKENDS[b], &listing);
        if (!listing.count) return FAIL(JP_ERROR_DEVICE, "no device %s: %s", id, jp_last_error());
        if (index >= listing.count) {
            return FAIL(JP_ERROR_DEVICE, "no device %s: the last is %s", id,
                        listing.devices[listing.count - 1].info.id);
        }
        return open_listed(&listing, (unsigned)index, logger, device);
    }
    return FAIL(JP_ERROR_ARGUMENT, "a device is auto, cpu, cuda[:N] or opencl[:N]");
}

jp_status open_device(const jp_context_options *options, struct device **device) {
    const char *id = options->device ? options->device : "auto";
    *device = NULL;
    if (options->cuda_context) return adopt_cuda_context(options->cuda_context, device);
    if (options->opencl_context) {
        TRY(adopt_opencl_context(options->opencl_context, device));
        return admit(device, &options->logger);
    }
    if (!strcmp(id, "cpu")) return JP_OK;
    if (strcmp(id, "auto") != 0) return open_named(id, &options->logger, device);
    open_best_gpu(&options->logger, device);
    return JP_OK;
}
