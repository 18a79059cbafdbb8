#include "internals.h"

#include "pipeline/context.h"

struct tuning *tuning_of(jp_context *context) {
    return &context->tuning;
}
