/* NVIDIA's JPEG engines, which only nvJPEG can reach. It is opened on first use. */
#ifndef JP_DEVICE_HARDWARE_H
#define JP_DEVICE_HARDWARE_H

#include "device/device.h"

/* For one thread at a time, with the device entered. */
struct hardware;

/* A file, and the device addresses for its planes. */
struct hardware_file {
    const uint8_t *data;
    size_t size;
    uint64_t planes[3];
    size_t pitches[3];
};

jp_status hardware_open(struct device *device, struct hardware **opened);

/* Null is allowed. */
void hardware_close(struct hardware *hardware);

/* Whether the engines take the file, going by its headers. */
jp_status hardware_check(struct hardware *hardware, const struct hardware_file *file);

/* Writes the stored components, or red, green and blue at full size. Returns when that is done. A
 * failure is that of all the files. */
jp_status hardware_decode(struct hardware *hardware, struct queue *queue,
                          const struct hardware_file *files, size_t count, bool as_rgb);

#endif
