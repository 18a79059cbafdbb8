#include "internals.h"

#include "api/context.h"

struct tuning *tuning_of(jp_context *context) {
    return &context->tuning;
}
