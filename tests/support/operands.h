/* Images for the tests of operations, with samples of any type as doubles. */
#ifndef TESTS_OPERANDS_H
#define TESTS_OPERANDS_H

#include "guarded.h"
#include "pixels.h"
#include "suite.h"

/* An image in the device's memory, between guard bytes, and what it held at first. */
typedef struct operand {
    guarded stored;
    jp_image first;
} operand;

/* Holds noise. Floats are whole numbers from 0 to 255. */
operand operand_create(const device *dev, jp_image shape);

/* Stores `first` again, after the test has changed it. */
void operand_upload(const device *dev, const operand *image);

void operand_free(operand *image);

/* Fails the test, naming `label`, unless the image holds `expected`. */
void assert_operand_holds(const device *dev, const operand *image, const jp_image *expected,
                          const char *label);

/* One of `formats`, with 8-bit, 16-bit or float samples and sides of 1 to `max_side`. */
jp_image random_shape(const jp_format *formats, size_t count, uint32_t max_side);

unsigned sample_size(const jp_image *image);
double peak_of(const jp_image *image); /* 255 for floats */
unsigned plane_channels(const jp_image *image, unsigned plane);
size_t row_samples(const jp_image *image, unsigned plane);

/* `index` counts samples along the row. Integers are rounded and clamped. */
double sample_get(const jp_image *image, unsigned plane, size_t index, size_t y);
void sample_set(const jp_image *image, unsigned plane, size_t index, size_t y, double value);

double random_real(double low, double high);

/* How many random batches a test tries: more on a GPU, where they cost little. */
unsigned rounds_on(const device *dev, unsigned usual);

/* Makes a call that must succeed and, unless the device is the CPU, launch a kernel. */
#define assert_runs(dev, call)                                                                     \
    do {                                                                                           \
        uint64_t launches_before = jp_context_stats((dev)->context).launches;                      \
        assert_ok(call);                                                                           \
        assert_true((dev)->info.backend == JP_BACKEND_CPU ||                                       \
                    jp_context_stats((dev)->context).launches > launches_before);                  \
    } while (0)

/* The call must fail with this status and a message that holds `words`. */
#define assert_refused(call, status, words)                                                        \
    do {                                                                                           \
        assert_status(call, status);                                                               \
        assert_last_error_has(words);                                                              \
    } while (0)
void assert_last_error_has(const char *words);

#endif
