/* Host memory that grows and is reused. */
#include <string.h>

#include "nvjpeg/objects.h"

nvjpegStatus_t bytes_resize(struct bytes_held *bytes, size_t size) {
    if (size > bytes->capacity) {
        free(bytes->data);
        *bytes = (struct bytes_held){.data = malloc(size)};
        if (!bytes->data) return NVJPEG_STATUS_ALLOCATOR_FAILURE;
        bytes->capacity = size;
    }
    bytes->size = size;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t bytes_assign(struct bytes_held *bytes, const void *data, size_t size) {
    ENSURE(bytes_resize(bytes, size));
    if (size) memcpy(bytes->data, data, size);
    return NVJPEG_STATUS_SUCCESS;
}
