#include "cpu/slices.h"

#include "base/sizes.h"

/* A smaller slice would not repay waking a thread. Several for each thread even out their loads. */
enum { LEAST_SLICE_PIXELS = 1 << 15, SLICES_A_THREAD = 4 };

struct sliced_call {
    const jp_image *images;
    size_t most_parts;
    void (*run)(const void *call, struct slice slice);
    const void *call;
};

static size_t parts_of(const jp_image *image, size_t most) {
    return min_size((size_t)image->width * image->height / LEAST_SLICE_PIXELS + 1, most);
}

static void run_slice(void *argument, size_t index) {
    const struct sliced_call *sliced = argument;
    struct slice slice = {index / sliced->most_parts, (uint32_t)(index % sliced->most_parts), 0};
    slice.parts = (uint32_t)parts_of(&sliced->images[slice.image], sliced->most_parts);
    if (slice.part < slice.parts) sliced->run(sliced->call, slice);
}

void run_slices(struct threads *threads, const jp_image *images, size_t count,
                void (*run)(const void *call, struct slice slice), const void *call) {
    struct sliced_call sliced = {images, 1, run, call};
    for (size_t i = 0; i < count; i++) {
        sliced.most_parts = max_size(sliced.most_parts,
                                     parts_of(&images[i], (size_t)SLICES_A_THREAD * threads->size));
    }
    run_loop(threads, run_slice, &sliced, count * sliced.most_parts, 1);
}
