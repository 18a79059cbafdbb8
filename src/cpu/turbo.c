#include "cpu/turbo.h"

#include <jerror.h>

#include "base/error.h"

static jp_status status_of(int code) {
    switch (code) {
    case JERR_NO_BACKING_STORE: /* over the limit that JPEGMEM sets */
    case JERR_OUT_OF_MEMORY: return JP_ERROR_MEMORY;
    case JERR_BAD_PRECISION:
    case JERR_CONVERSION_NOTIMPL:
    case JERR_NOT_COMPILED:
    case JERR_NOTIMPL:
    case JERR_SOF_UNSUPPORTED: return JP_ERROR_UNSUPPORTED;
    default: return JP_ERROR_DAMAGED;
    }
}

void abandon(j_common_ptr codec, jp_status status) {
    struct turbo_errors *errors = (struct turbo_errors *)codec->err;
    set_result(errors->result, status, jp_last_error());
    longjmp(errors->escape, 1);
}

static void on_error(j_common_ptr codec) {
    char text[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, text);
    abandon(codec, FAIL(status_of(codec->err->msg_code), "%s", text));
}

static void on_message(j_common_ptr codec, int level) {
    struct turbo_errors *errors = (struct turbo_errors *)codec->err;
    if (level >= 0 || errors->result->status == JP_WARNING) return;
    char text[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, text);
    set_result(errors->result, JP_WARNING, text);
}

const char *turbo_version(void) {
    return BUILT_FOR_TURBO_3 && !RUNS_ON_TURBO_3 ? "older than 3" : TEXT_OF(LIBJPEG_TURBO_VERSION);
}

struct jpeg_error_mgr *catch_turbo_errors(struct turbo_errors *errors, jp_result *result) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    errors->result = result;
    return &errors->manager;
}
