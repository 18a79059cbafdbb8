/* What lies behind nvJPEG's handles, and what its parts share. */
#ifndef COMPAT_NVJPEG_OBJECTS_H
#define COMPAT_NVJPEG_OBJECTS_H

#include <nvjpeg.h>
#include <stdlib.h>

#include "common/runtime.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) return NVJPEG_STATUS_INVALID_PARAMETER;                                  \
    } while (0)

nvjpegStatus_t status_of(jp_status status);

struct bytes_held {
    uint8_t *data;
    size_t size, capacity;
};

/* The contents are unspecified afterwards. */
nvjpegStatus_t bytes_resize(struct bytes_held *bytes, size_t size);
nvjpegStatus_t bytes_assign(struct bytes_held *bytes, const void *data, size_t size);

/* Sets `*object` to zeroed memory. */
#define CREATE(object)                                                                             \
    ((*(object) = calloc(1, sizeof **(object))) ? NVJPEG_STATUS_SUCCESS                            \
                                                : NVJPEG_STATUS_ALLOCATOR_FAILURE)

/* Any of nvJPEG's four kinds of allocator. All null: the library's own memory. */
struct allocator {
    tDevMalloc alloc_device;
    tPinnedMalloc alloc_pinned;
    tDevFree free;
    tDevMallocV2 alloc_on_stream;
    tDevFreeV2 free_on_stream;
    void *user;
    _Atomic size_t padding;
    struct loan *loans;
};

/* Each takes null for the default, and returns false for an allocator that lacks a function. */
bool read_device_allocator(struct allocator *to, const nvjpegDevAllocator_t *from);
bool read_pinned_allocator(struct allocator *to, const nvjpegPinnedAllocator_t *from);
bool read_device_allocator_v2(struct allocator *to, const nvjpegDevAllocatorV2_t *from);
bool read_pinned_allocator_v2(struct allocator *to, const nvjpegPinnedAllocatorV2_t *from);

bool is_callers(const struct allocator *allocator);

/* Rounds up to a multiple of `padding`, unless that is zero. */
size_t padded(size_t size, size_t padding);

/* For a caller's allocator. The first returns null on failure. */
void *call_alloc(const struct allocator *allocator, size_t size, void *stream);
nvjpegStatus_t call_free(const struct allocator *allocator, void *memory, size_t size,
                         void *stream);

/* All null for the default allocator. */
jp_allocator hooks_of(struct allocator *allocator);

struct nvjpegHandle {
    jp_context *context;
    struct allocator device, pinned;
    nvjpegBackend_t backend;
    bool strict;
    _Atomic size_t dependants; /* its users less one, so that zero is the creator alone */
};

/* States and buffers keep their handle alive, since programs destroy them in any order. */
nvjpegHandle_t handle_retain(nvjpegHandle_t handle);
void handle_release(nvjpegHandle_t handle);

/* What the states for decoding and for encoding begin with. */
struct state_base {
    nvjpegHandle_t handle;
    struct bridge bridge;
};

/* Returns a state of `size` bytes that is zero after its base, or null. */
void *create_state(nvjpegHandle_t handle, size_t size, nvjpegStatus_t *status);
void destroy_state(struct state_base *state);

struct nvjpegDecodeParams {
    nvjpegOutputFormat_t format;
    jp_rect region; /* oriented but not scaled; all zero for the whole image */
    nvjpegScaleFactor_t scale;
    nvjpegExifOrientation_t orientation;
    bool allow_cmyk;
    bool has_format; /* else a batch takes the one that it was set up with */
};

enum { BLOCK_SAMPLES = 64, SMALLEST_FILE = 4 /* two markers */ };

struct nvjpegJpegStream {
    jp_info info; /* all zero until a file is parsed */
    const uint8_t *data;
    size_t size;
    struct bytes_held copy; /* `data` points here if the caller asked to save anything */
    struct bytes_held tables;
    uint8_t quantizers[2][BLOCK_SAMPLES];
    bool has_quantizers; /* whether those two describe the file */
};

static inline bool is_parsed(const struct nvjpegJpegStream *file) {
    return file && file->info.components;
}

/* jp_probe, with nvJPEG's own status for a file that ends in its headers. */
nvjpegStatus_t probe(const uint8_t *data, size_t size, jp_info *info);
bool reaches_a_scan(const uint8_t *data, size_t size);

/* Keeps the segments of a file that holds only tables. */
nvjpegStatus_t keep_tables(struct bytes_held *tables, const uint8_t *data, size_t size);

/* Turns an abbreviated file at `to + tables->size` into a whole one at `to`. */
void prepend_tables(uint8_t *to, const struct bytes_held *tables);

/* Whether the file's luma and chroma tables are two, with steps that fit a byte. */
bool read_quantizers(const uint8_t *data, size_t size, uint8_t quantizers[2][BLOCK_SAMPLES]);

/* Pixels for each sample of a plane. */
struct cell {
    uint32_t width, height;
};

/* Zero for a fractional ratio. */
struct cell component_cell(const jp_info *info, unsigned component);

/* Zero where there is no chroma. */
struct cell chroma_cell(nvjpegChromaSubsampling_t subsampling);

/* Gives an image the caller's planes, and leaves their subsampling. */
void adopt_planes(jp_image *image, const nvjpegImage_t *planes, const jp_context *context);

/* For the calls that take no parameters. */
static inline struct nvjpegDecodeParams plain_params(nvjpegOutputFormat_t format) {
    return (struct nvjpegDecodeParams){.format = format, .allow_cmyk = true};
}

/* Sets the crop, scale and orientation of `source`, and the size and format of `image`. */
nvjpegStatus_t plan_decoding(const jp_info *info, const struct nvjpegDecodeParams *params,
                             jp_source *source, jp_image *image);

#endif
