/* Repeatable random numbers. Each thread has its own sequence. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <jetpeg.h>

void random_seed(const char *name, uint64_t variant);

/* Both ends are included. */
uint32_t random_between(uint32_t low, uint32_t high);
size_t random_below(size_t limit);
bool random_one_in(uint32_t odds);

/* A rectangle of at least one pixel inside an image of this size. */
jp_rect random_rect(uint32_t width, uint32_t height);

#define RANDOM_ITEM(array) ((array)[random_below(sizeof(array) / sizeof((array)[0]))])

#endif
