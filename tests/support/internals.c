#include "internals.h"

#include "pipeline/context.h"

struct tuning *tuning_of(jp_context *context) {
    return &context->tuning;
}

unsigned take_notes(jp_context *context) {
    return atomic_exchange(&context->counters.notes, 0);
}
