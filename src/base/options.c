#include "base/options.h"

#include <string.h>

#include "base/sizes.h"

jp_status check_reserved(const void *reserved, size_t size, const char *owner) {
    uint8_t any = 0;
    for (size_t i = 0; i < size; i++) any |= ((const uint8_t *)reserved)[i];
    return any ? FAIL(JP_ERROR_ARGUMENT, "the reserved fields of %s must be zero", owner) : JP_OK;
}

jp_status read_options(void *options, size_t size, size_t first_size, const void *given) {
    memset(options, 0, size);
    if (!given) return JP_OK;
    size_t given_size = *(const size_t *)given ? *(const size_t *)given : first_size;
    if (given_size < first_size || given_size > 4 * KIB) {
        return FAIL(JP_ERROR_ARGUMENT, "struct_size is %zu, which no release has", given_size);
    }
    memcpy(options, given, min_size(size, given_size));
    if (given_size > size &&
        check_reserved((const char *)given + size, given_size - size, "") < 0) {
        return FAIL(JP_ERROR_ARGUMENT, "an option of a later release than %s is set", jp_version());
    }
    return JP_OK;
}
