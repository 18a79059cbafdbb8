#include "cpu/bands.h"

#include "base/sizes.h"

/* A smaller band would not repay waking a thread. Several for each thread even out their loads. */
enum { LEAST_BAND_PIXELS = 1 << 15, BANDS_A_THREAD = 4 };

struct banded_call {
    const jp_image *images;
    size_t most_parts;
    void (*run)(const void *call, struct band band);
    const void *call;
};

static size_t parts_of(const jp_image *image, size_t most) {
    return min_size((size_t)image->width * image->height / LEAST_BAND_PIXELS + 1, most);
}

static void run_band(void *argument, size_t index) {
    const struct banded_call *banded = argument;
    struct band band = {index / banded->most_parts, (uint32_t)(index % banded->most_parts), 0};
    band.parts = (uint32_t)parts_of(&banded->images[band.image], banded->most_parts);
    if (band.part < band.parts) banded->run(banded->call, band);
}

void run_bands(struct threads *threads, const jp_image *images, size_t count,
               void (*run)(const void *call, struct band band), const void *call) {
    struct banded_call banded = {images, 1, run, call};
    for (size_t i = 0; i < count; i++) {
        banded.most_parts = max_size(banded.most_parts,
                                     parts_of(&images[i], (size_t)BANDS_A_THREAD * threads->size));
    }
    run_loop(threads, run_band, &banded, count * banded.most_parts, 1);
}
