#include "cpu/turbo.h"

#include <jerror.h>
#include <string.h>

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
    /* It makes up the rest of a segment, and would then blame what it has made up. */
    if (((struct turbo_errors *)codec->err)->has_run_out) {
        abandon(codec, FAIL(JP_ERROR_DAMAGED, "the file ends in the middle of a header"));
    }
    codec->err->format_message(codec, text);
    /* By its text, since another version numbers its messages differently. */
    if (strstr(text, "library version")) {
        abandon(codec, FAIL(JP_ERROR_UNSUPPORTED,
                            "the program has another libjpeg than jetpeg was built for"));
    }
    abandon(codec, FAIL(status_of(codec->err->msg_code), "%s", text));
}

/* Webcams pad a scan with a few zeros, which libjpeg-turbo notices only if it has not read that far
 * ahead. The kernels always pass them, and the verdict must not depend on the route. */
static bool is_about_padding(j_decompress_ptr decoder) {
    enum { MOST_ZEROS = 8 };
    const int *numbers = decoder->err->msg_parm.i;
    if (decoder->err->msg_code != JWRN_EXTRANEOUS_DATA || !decoder->input_scan_number ||
        (numbers[1] >= JPEG_RST0 && numbers[1] < JPEG_RST0 + 8) ||
        ((struct turbo_errors *)decoder->err)->has_run_out) {
        return false;
    }
    int zeros = 0;
    /* The zero after 0xff is stuffing, and belongs to the data. */
    for (const JOCTET *at = decoder->src->next_input_byte - 1;
         zeros <= MOST_ZEROS && !*at && at[-1] != 0xff; at--)
        zeros++;
    return numbers[0] <= zeros && zeros <= MOST_ZEROS;
}

static void on_message(j_common_ptr codec, int level) {
    struct turbo_errors *errors = (struct turbo_errors *)codec->err;
    if (level >= 0) return;
    errors->has_run_out |= codec->err->msg_code == JWRN_JPEG_EOF;
    errors->has_lost_data |= codec->err->msg_code == JWRN_HIT_MARKER ||
                             codec->err->msg_code == JWRN_HUFF_BAD_CODE ||
                             codec->err->msg_code == JWRN_MUST_RESYNC;
    if (errors->result->status == JP_WARNING) return;
    if (codec->is_decompressor && is_about_padding((j_decompress_ptr)codec)) return;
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
    errors->result = result, errors->has_run_out = errors->has_lost_data = false;
    return &errors->manager;
}
