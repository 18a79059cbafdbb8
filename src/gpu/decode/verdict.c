/* Puts into words what the kernels found in an image. */
#include "gpu/decode/plan.h"

static const char *damage_of(const struct verdict *verdict) {
    if (verdict->trouble & TROUBLE_RESTARTS) return "has missing or misplaced restart markers";
    if (verdict->trouble & TROUBLE_DATA_ENDS) return "ends early";
    if (verdict->trouble & TROUBLE_INVALID_CODE) return "has an invalid code";
    if (verdict->trouble & TROUBLE_FILL_BYTES) return "has fill bytes where no marker follows";
    return verdict->overflow ? "has coefficients that are out of range" : NULL;
}

size_t known_scan_end(const struct plan *plan, const struct verdict *verdict) {
    const struct header *header = &plan->decoding->header;
    if (!plan->end_unknown) return 0;
    return verdict->marker == NO_MARKER ? header->reader.size
                                        : header->scan.data_at + verdict->marker - 1;
}

jp_status check_verdict(const struct plan *plan, const struct verdict *verdict) {
    if (plan->host_result.status < 0) {
        return FAIL(plan->host_result.status, "%s", plan->host_result.message);
    }
    if (damage_of(verdict)) return FAIL(JP_ERROR_DAMAGED, "the image data %s", damage_of(verdict));
    if (verdict->trouble) {
        return FAIL(JP_ERROR_UNSUPPORTED, "the image data is too repetitive to decode in parallel");
    }
    if (!plan->end_unknown) return JP_OK;
    struct header *header = &plan->decoding->header;
    bool found;
    header->reader.position = known_scan_end(plan, verdict);
    TRY(read_to_next_scan(header, &found));
    return found ? DAMAGED("a component has two scans") : JP_OK;
}

const char *warning_of(const struct plan *plan, const struct verdict *verdict) {
    if (plan->host_result.status == JP_WARNING) return plan->host_result.message;
    if (plan->decoding->header.warning) return plan->decoding->header.warning;
    return verdict->notes & (NOTE_FEW_STRAY_BYTES | NOTE_STRAY_BYTES)
               ? "stray bytes follow the image data"
               : NULL;
}

bool is_doubtful(const struct plan *plan, const struct verdict *verdict) {
    return !plan->decoding->header.warning && !(verdict->notes & NOTE_STRAY_BYTES) &&
           verdict->notes & NOTE_FEW_STRAY_BYTES;
}
