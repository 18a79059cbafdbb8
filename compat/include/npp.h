/* The part of NPP that libjetpeg_npp provides. docs/migration.md lists the calls, and where their
 * behaviour differs from NVIDIA's. */
#ifndef JETPEG_NPP_H
#define JETPEG_NPP_H

#include "nppdefs.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#include "jetpeg_npp_calls.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
