/* Runs the self-test once for each device, driver version and set of kernels, and keeps the outcome
 * in the user's cache folder. Only OpenCL devices take it: their drivers compile the kernels. */
#ifndef JP_API_SELF_TEST_RECORD_H
#define JP_API_SELF_TEST_RECORD_H

#include "device/device.h"

/* Fails with the reason if the device is known to have given wrong results. Runs nothing. */
jp_status recall_failed_self_test(const jp_device_info *info);

jp_status pass_self_test_once(struct device *device, const jp_logger *logger);

#endif
