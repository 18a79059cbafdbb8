/* The self-test: small jobs that reach every family of kernels, run on a device and on the CPU. */
#ifndef JP_API_SELF_TEST_JOBS_H
#define JP_API_SELF_TEST_JOBS_H

#include "device/device.h"

/* Sets `*wrong_job` to the name of the first whose results differ, or to null. */
jp_status run_self_test(struct device *device, const char **wrong_job);

#endif
