/* What both libraries need beside jetpeg: the caller's current device, its memory and its streams.
 *
 * JETPEG_DEVICE can name the CPU or an OpenCL device. The caller's "device" pointers are then host
 * pointers, its streams are ignored, and every call finishes before it returns. */
#ifndef COMPAT_RUNTIME_H
#define COMPAT_RUNTIME_H

#include <jetpeg.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the function unless `call` gives zero, which is success in all three interfaces. */
#define ENSURE(call)                                                                               \
    do {                                                                                           \
        __auto_type outcome = (call);                                                              \
        if (outcome) return outcome;                                                               \
    } while (0)

/* Where a caller's work belongs. Two that are equal byte for byte are the same place. */
struct place {
    char device[32];
    /* The caller's CUDA context, or null, and a number that tells it from a later one. */
    void *cuda_context;
    unsigned long long cuda_context_id;
};

/* JETPEG_DEVICE if that is set, else the calling thread's CUDA context. */
struct place current_place(void);

jp_status create_context_at(const struct place *place, jp_context_options options,
                            jp_context **context);

bool is_cuda(const jp_context *context);

/* The kind of memory that the caller's "device" pointers lie in. */
jp_memory caller_memory(const jp_context *context);

/* Such memory, unpooled, or null. */
void *caller_alloc(jp_context *context, size_t size);
void caller_free(jp_context *context, void *memory);

/* Copies between any two kinds of memory after the stream's earlier work, and waits. */
jp_status copy_bytes(jp_context *context, void *to, const void *from, size_t size, void *stream);

/* For a CUDA context. `attribute` is a CUdevice_attribute. */
jp_status cuda_device_attribute(jp_context *context, int attribute, int *value);
jp_status cuda_stream_facts(jp_context *context, void *stream, int *device, unsigned *flags);

/* A stream of our own, tied to the caller's by an event. A wrapped stream would not do: callers
 * may name another in every call, and destroy it before the object that was used with it. */
struct bridge {
    jp_context *context;
    jp_stream *stream;
    void *event;
};

jp_status bridge_open(struct bridge *bridge, jp_context *context);
void bridge_close(struct bridge *bridge);

/* Work that is queued between these two runs as if it were on `caller_stream`, which must be of
 * the bridge's CUDA context. */
jp_status bridge_enter(struct bridge *bridge, void *caller_stream);
jp_status bridge_leave(struct bridge *bridge, void *caller_stream);

/* Image operations need device memory, so on OpenCL they work on a copy of the caller's image.
 * Elsewhere `staged` is the image itself. It is for jp_image_free, even after a failure. */
jp_status stage_image(jp_stream *stream, const jp_image *image, jp_image *staged);
jp_status unstage_image(jp_stream *stream, const jp_image *staged, const jp_image *image);

#endif
