#include "device/hardware.h"

#include "base/sizes.h"
#include "base/system.h"
#include "device/cuda_driver.h"

/* nvJPEG's values and its nvjpegImage_t, declared here so that the build needs no toolkit. */
enum {
    BAD_JPEG = 3,
    NOT_SUPPORTED = 4,
    ALLOCATOR_FAILURE = 5,
    NOT_IMPLEMENTED = 9,
    INCOMPLETE_BITSTREAM = 10,
    HARDWARE_BACKEND = 3,
    YUV_OUTPUT = 1,
    RGB_OUTPUT = 3
};

struct nvjpeg_image {
    uint64_t planes[4];
    size_t pitches[4];
};

#define EACH_NVJPEG_CALL(X)                                                                        \
    X(nvjpegCreateEx, int, void *, void *, unsigned, void **)                                      \
    X(nvjpegDestroy, void *)                                                                       \
    X(nvjpegJpegStateCreate, void *, void **)                                                      \
    X(nvjpegJpegStateDestroy, void *)                                                              \
    X(nvjpegJpegStreamCreate, void *, void **)                                                     \
    X(nvjpegJpegStreamDestroy, void *)                                                             \
    X(nvjpegJpegStreamParseHeader, void *, const uint8_t *, size_t, void *)                        \
    X(nvjpegDecodeBatchedSupported, void *, void *, int *)                                         \
    X(nvjpegDecodeBatchedInitialize, void *, void *, int, int, int)                                \
    X(nvjpegDecodeBatched, void *, void *, const uint8_t **, const size_t *,                       \
      struct nvjpeg_image *, void *)

#define NVJPEG(version) LIBRARY_FILE("libnvjpeg.so." version, "nvjpeg64_" version ".dll")
#define CALL_POINTER(name, ...) int (*(name))(__VA_ARGS__);
#define CALL_SYMBOL(name, ...) {#name, &nvjpeg.name},
#define CALL(name, ...) check(nvjpeg.name(__VA_ARGS__), #name)

static struct { EACH_NVJPEG_CALL(CALL_POINTER) } nvjpeg;
static bool nvjpeg_loaded;
static bool is_stand_in; /* what bears nvJPEG's name is jetpeg's own layer, which has no engines */

struct hardware {
    void *handle, *state, *parser;
    size_t batch_size; /* that the state is set up for, or 0 */
    bool as_rgb;
    struct array data, sizes, images;
};

static jp_status check(int code, const char *call) {
    switch (code) {
    case 0: return JP_OK;
    case BAD_JPEG:
    case INCOMPLETE_BITSTREAM: return FAIL(JP_ERROR_DAMAGED, "nvJPEG finds the file damaged");
    case NOT_IMPLEMENTED:
    case NOT_SUPPORTED: return FAIL(JP_ERROR_UNSUPPORTED, "the JPEG engines refuse the file");
    case ALLOCATOR_FAILURE: return FAIL(JP_ERROR_MEMORY, "nvJPEG: %s: out of memory", call);
    default: return FAIL(JP_ERROR_DEVICE, "nvJPEG: %s: error %d", call, code);
    }
}

static bool load_version(const char *file) {
    static const struct symbol symbols[] = {EACH_NVJPEG_CALL(CALL_SYMBOL)};
    void *mark;
    is_stand_in = load_library(file, &(struct symbol){"nvjpeg_of_jetpeg", &mark}, 1);
    return load_library(file, symbols, COUNT_OF(symbols));
}

static void load_nvjpeg(void) {
    /* Version 13 also loads on an older driver, and fails only when it is used. */
    nvjpeg_loaded = (cuda_driver_version() >= 13000 && load_version(NVJPEG("13"))) ||
                    load_version(NVJPEG("12"));
}

static jp_status start(struct hardware *hardware, const struct device *device) {
    int code = nvjpeg.nvjpegCreateEx(HARDWARE_BACKEND, NULL, NULL, 0, &hardware->handle);
    if (code) {
        hardware->handle = NULL;
        return FAIL(JP_ERROR_UNSUPPORTED, "nvJPEG finds no JPEG engine on the %s (error %d)",
                    device->info.name, code);
    }
    TRY(CALL(nvjpegJpegStateCreate, hardware->handle, &hardware->state));
    return CALL(nvjpegJpegStreamCreate, hardware->handle, &hardware->parser);
}

jp_status hardware_open(struct device *device, struct hardware **opened) {
    static once loading;
    if (device->backend != &CUDA_BACKEND) {
        return FAIL(JP_ERROR_UNSUPPORTED, "the hardware route needs a CUDA device");
    }
    run_once(&loading, load_nvjpeg);
    if (is_stand_in) {
        return FAIL(JP_ERROR_UNSUPPORTED,
                    "the hardware route needs NVIDIA's nvJPEG, which jetpeg run hides");
    }
    if (!nvjpeg_loaded) {
        return FAIL(JP_ERROR_UNSUPPORTED,
                    "the hardware route needs " NVJPEG("12") "%s, which is not installed",
                    cuda_driver_version() >= 13000 ? " or .13" : "");
    }
    struct hardware *hardware = calloc(1, sizeof *hardware);
    if (!hardware) return FAIL(JP_ERROR_MEMORY, "no host memory for the hardware route");
    jp_status status = start(hardware, device);
    if (status < 0) {
        hardware_close(hardware);
        return status;
    }
    *opened = hardware;
    return JP_OK;
}

void hardware_close(struct hardware *hardware) {
    if (!hardware) return;
    if (hardware->parser) nvjpeg.nvjpegJpegStreamDestroy(hardware->parser);
    if (hardware->state) nvjpeg.nvjpegJpegStateDestroy(hardware->state);
    if (hardware->handle) nvjpeg.nvjpegDestroy(hardware->handle);
    free(hardware->data.items);
    free(hardware->sizes.items);
    free(hardware->images.items);
    free(hardware);
}

jp_status hardware_check(struct hardware *hardware, const struct hardware_file *file) {
    int refused;
    TRY(CALL(nvjpegJpegStreamParseHeader, hardware->handle, file->data, file->size,
             hardware->parser));
    TRY(CALL(nvjpegDecodeBatchedSupported, hardware->handle, hardware->parser, &refused));
    return check(refused ? NOT_SUPPORTED : 0, "");
}

jp_status hardware_decode(struct hardware *hardware, struct queue *queue,
                          const struct hardware_file *files, size_t count, bool as_rgb) {
    TRY(array_reserve(&hardware->data, count, sizeof(const uint8_t *)));
    TRY(array_reserve(&hardware->sizes, count, sizeof(size_t)));
    TRY(array_reserve(&hardware->images, count, sizeof(struct nvjpeg_image)));
    const uint8_t **data = hardware->data.items;
    size_t *sizes = hardware->sizes.items;
    struct nvjpeg_image *images = hardware->images.items;
    for (size_t i = 0; i < count; i++) {
        const struct hardware_file *file = &files[i];
        data[i] = file->data, sizes[i] = file->size;
        images[i] = (struct nvjpeg_image){{file->planes[0], file->planes[1], file->planes[2]},
                                          {file->pitches[0], file->pitches[1], file->pitches[2]}};
    }
    /* A failed call leaves the state to be set up again. */
    bool ready = hardware->batch_size == count && hardware->as_rgb == as_rgb;
    hardware->batch_size = 0;
    if (!ready) {
        TRY(CALL(nvjpegDecodeBatchedInitialize, hardware->handle, hardware->state, (int)count, 1,
                 as_rgb ? RGB_OUTPUT : YUV_OUTPUT));
    }
    int code = nvjpeg.nvjpegDecodeBatched(hardware->handle, hardware->state, data, sizes, images,
                                          queue->native);
    TRY(queue->device->backend->wait_for_queue(queue));
    TRY(check(code, "nvjpegDecodeBatched"));
    hardware->batch_size = count, hardware->as_rgb = as_rgb;
    return JP_OK;
}
