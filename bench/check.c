/* Comparing pixels. */
#include "check.h"

#include <stdlib.h>
#include <string.h>

bool check_pixels(const photo *file, const uint8_t *rgb, size_t tolerance, findings *found,
                  verdict *result) {
    const size_t size = rgb_size(file);
    found->images++;
    if (memcmp(rgb, file->rgb, size) == 0) return true;

    size_t total = 0;
    int worst = 0;
    for (size_t i = 0; i < size; i++) {
        const int error = abs(rgb[i] - file->rgb[i]);
        total += (size_t)error;
        if (error > worst) worst = error;
    }
    found->worst_error = larger(found->worst_error, (size_t)worst);
    if (total <= tolerance * size) return true;
    return reject(result, OUTCOME_WRONG,
                  "%s differs from libjpeg-turbo by up to %d, %.2g on average", file->name, worst,
                  (double)total / (double)size);
}
