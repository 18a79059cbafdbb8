/* Chooses and opens the device that a call works on. */
#ifndef CLI_DEVICE_H
#define CLI_DEVICE_H

#include "options.h"

typedef struct device {
    jp_context *context;
    jp_stream *stream;
} device;

/* `job_bytes` is the size of the compressed input. Returns 0, or complains and returns the exit
 * status with nothing to close. */
int device_open(const options *call, uint64_t job_bytes, device *opened);

void device_close(device *opened);

#endif
