/* Chooses the device that a context works on. */
#ifndef JP_API_DEVICES_H
#define JP_API_DEVICES_H

#include "device/device.h"

/* The CPU gives a null device. */
jp_status open_device(const jp_context_options *options, struct device **device);

jp_device_info cpu_info(void);

#endif
