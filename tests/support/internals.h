/* The one place where tests reach past the public header. */
#ifndef TESTS_INTERNALS_H
#define TESTS_INTERNALS_H

#include <jetpeg.h>

#include "gpu/tuning.h"
#include "kernels/decode/verdict.h"

/* Changes take effect with the next call. */
struct tuning *tuning_of(jp_context *context);

/* The notes of all verdicts since the last call. */
unsigned take_notes(jp_context *context);

#endif
