/* What libFuzzer calls. `data` has no spare room, so AddressSanitizer sees any over-read. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer keeps an input that makes the program abort. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

#endif
