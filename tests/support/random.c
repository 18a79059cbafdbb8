#include "random.h"

static _Thread_local uint64_t state;

/* SplitMix64. */
static uint64_t next(void) {
    state += 0x9e3779b97f4a7c15U;
    uint64_t mixed = (state ^ state >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

void random_seed(const char *name, uint64_t variant) {
    state = variant;
    for (; *name; name++) state = next() + (unsigned char)*name;
}

size_t random_below(size_t limit) {
    return next() % limit;
}

uint32_t random_between(uint32_t low, uint32_t high) {
    return low + (uint32_t)random_below((size_t)high - low + 1);
}

bool random_one_in(uint32_t odds) {
    return random_below(odds) == 0;
}

jp_rect random_rect(uint32_t width, uint32_t height) {
    jp_rect rect;
    rect.x = random_between(0, width - 1);
    rect.y = random_between(0, height - 1);
    rect.width = random_between(1, width - rect.x);
    rect.height = random_between(1, height - rect.y);
    return rect;
}
