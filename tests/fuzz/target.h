/* What libFuzzer calls. `data` has no spare room, so AddressSanitizer sees any over-read. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include "metadata/metadata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer keeps an input that makes the program abort. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Without spare room either. */
static inline struct buffer copy_of(const uint8_t *data, size_t size) {
    struct buffer copy = {0};
    buffer_add(&copy, data, size);
    REQUIRE(!copy.failed);
    return copy;
}

/* An input's size chooses them. */
static inline struct changes changes_for(size_t size) {
    return (struct changes){.width = size & 1 ? 640 : 70000,
                            .height = 480,
                            .turned = size & 1,
                            .transposed = (size & 3) == 3,
                            .resized = size & 2,
                            .reframed = (size & 12) == 4,
                            .drops_location = (size & 12) == 8,
                            .density = {PER_METRE, size & 16 ? 2835 : 0, 2835}};
}

#endif
