/* The interface of nvJPEG 12 and 13, as libjetpeg_nvjpeg provides it. docs/migration.md lists where
 * its behaviour differs from NVIDIA's. */
#ifndef JETPEG_NVJPEG_H
#define JETPEG_NVJPEG_H

#include "jetpeg_nvjpeg_types.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#include "jetpeg_nvjpeg_calls.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
