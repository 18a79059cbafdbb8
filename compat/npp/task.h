/* What NPP's families share: checking images, and running jetpeg on the caller's stream. */
#ifndef COMPAT_NPP_TASK_H
#define COMPAT_NPP_TASK_H

#include <npp.h>

#include "common/runtime.h"

/* What a function's name and its stream context say. */
struct call {
    cudaStream_t stream;
    int sample_bytes, channels;
};

/* Defines a function and its _Ctx form, for `c` channels of the type Npp##t. `body` sees `call` and
 * their parameters, which have the names that jetpeg_npp_calls.h gives them. */
#define DEFINE(body, name, t, c, ...)                                                              \
    NppStatus name(__VA_ARGS__) {                                                                  \
        struct call call = {nppGetStream(), sizeof(Npp##t), c};                                    \
        return body;                                                                               \
    }                                                                                              \
    NppStatus name##_Ctx(__VA_ARGS__, NppStreamContext context) {                                  \
        struct call call = {context.hStream, sizeof(Npp##t), c};                                   \
        return body;                                                                               \
    }

/* An image as NPP passes it. */
struct operand {
    void *data;
    int step;
    NppiSize size;
    NppiRect roi;
};

/* From the parameters of the function that is being defined. */
#define SOURCE ((struct operand){(void *)from, from_step, from_size, from_roi})
#define DESTINATION(rect) ((struct operand){.data = to, .step = to_step, .roi = (rect)})

static inline NppiRect whole(NppiSize size) {
    return (NppiRect){0, 0, size.width, size.height};
}

static inline bool is_empty(NppiRect rect) {
    return rect.width <= 0 || rect.height <= 0;
}

static inline bool has_negative(NppiRect rect) {
    return (rect.x | rect.y | rect.width | rect.height) < 0;
}

NppiRect intersection(NppiRect a, NppiRect b);

/* Checks the pointer and the step, and describes `rect`, which is not negative, in that memory. */
NppStatus describe(struct call call, const void *data, int step, NppiRect rect, jp_image *image);

/* The checks of the families that place a source region by a formula. Cuts it to the image. */
NppStatus check_source(struct operand *from);

/* Gives the filter for an interpolation mode. Its family's modes are the bits of `allowed`. */
NppStatus choose_filter(int mode, uint32_t allowed, jp_filter *filter);

enum {
    USUAL_MODES = 1 << NPPI_INTER_NN | 1 << NPPI_INTER_LINEAR | 1 << NPPI_INTER_CUBIC,
    CUBIC2P_MODES = 1 << NPPI_INTER_CUBIC2P_BSPLINE | 1 << NPPI_INTER_CUBIC2P_CATMULLROM |
                    1 << NPPI_INTER_CUBIC2P_B05C03,
    SUPER_MODE = 1 << NPPI_INTER_SUPER,
    LANCZOS_MODE = 1 << NPPI_INTER_LANCZOS
};

/* NPP finds positions in single precision, where many land exactly on a limit or between two
 * pixels. This much makes ours fall on the same side. */
#define POSITION_SLACK 0x1p-16

/* `images` holds the inputs and then the outputs. `work` gets them in device memory. */
struct task {
    jp_image *images;
    size_t inputs, outputs;
    jp_status (*work)(jp_stream *stream, const jp_image *images, const void *details);
    const void *details;
};

NppStatus run_task(struct call call, struct task task);

/* Waits for the stream, and copies from device memory. */
NppStatus read_list(struct call call, void *to, const void *from, size_t size);

/* The context for the calling thread's place, made on first use; null if there is none. */
jp_context *current_context(void);

#endif
