#include "cpu/decode.h"

#include "base/error.h"
#include "image/format.h"

struct scan_limit {
    struct jpeg_progress_mgr manager;
    unsigned max_scans;
};

static void check_scan_count(j_common_ptr codec) {
    unsigned limit = ((struct scan_limit *)codec->progress)->max_scans;
    if ((unsigned)((j_decompress_ptr)codec)->input_scan_number > limit) {
        abandon(codec, FAIL(JP_ERROR_LIMIT, "the file has more than the limit of %u scans", limit));
    }
}

static jp_status check_supported(const jp_info *info, const jp_image *image) {
    bool lossless = info->process == JP_PROCESS_LOSSLESS, plain = !lossless && info->precision == 8;
    if (!plain && !TURBO_HAS_DEEP_SAMPLES) {
        return FAIL(JP_ERROR_UNSUPPORTED, "%u-bit%s JPEG needs a build with libjpeg-turbo 3",
                    info->precision, lossless ? " lossless" : "");
    }
    if (lossless && info->arithmetic) {
        return FAIL(JP_ERROR_UNSUPPORTED, "lossless JPEG with arithmetic coding is not supported");
    }
    if (format_of(image->format)->model == MODEL_YUV &&
        (!plain || image->sample != JP_SAMPLE_U8 || bit_depth(image) != 8)) {
        return FAIL(JP_ERROR_UNSUPPORTED, "YUV output needs 8-bit samples and a lossy 8-bit file");
    }
    return JP_OK;
}

static void decode_or_escape(j_decompress_ptr decoder, const struct request *request,
                             const jp_image *image, struct scan_limit *limit) {
    if (setjmp(((struct turbo_errors *)decoder->err)->escape)) return;
    jpeg_create_decompress(decoder);
    decoder->progress = &limit->manager;
    jpeg_mem_src(decoder, request->header.reader.data, request->header.reader.size);
    jpeg_read_header(decoder, TRUE);
    /* The output was sized from our own reading of the header. */
    const jp_info *info = &request->header.info;
    if (decoder->image_width != info->width || decoder->image_height != info->height ||
        (unsigned)decoder->num_components != info->components) {
        abandon((j_common_ptr)decoder, FAIL(JP_ERROR_DAMAGED, "the file's headers are ambiguous"));
    }
    if (format_of(image->format)->model == MODEL_YUV) {
        read_yuv_planes(decoder, request, image);
    } else {
        read_pixels(decoder, request, image);
    }
    jpeg_finish_decompress(decoder);
}

void cpu_decode(const struct request *request, const jp_image *image, unsigned max_scans) {
    jp_status status = check_supported(&request->header.info, image);
    if (status < 0) {
        set_result(request->result, status, jp_last_error());
        return;
    }
    /* A fresh decoder each time, since one that is reused remembers the last file's tables. */
    struct turbo_errors errors;
    struct jpeg_decompress_struct decoder = {.err = catch_turbo_errors(&errors, request->result)};
    struct scan_limit limit = {{.progress_monitor = check_scan_count}, max_scans};
    decode_or_escape(&decoder, request, image, &limit);
    jpeg_destroy_decompress(&decoder);
}
