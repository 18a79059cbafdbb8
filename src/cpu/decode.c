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
        abandon(codec, FAIL(JP_ERROR_LIMIT, TOO_MANY_SCANS, limit));
    }
}

static jp_status check_readable(const jp_info *info) {
    bool lossless = info->process == JP_PROCESS_LOSSLESS;
    if ((lossless || info->precision != 8) && !RUNS_ON_TURBO_3) {
        return FAIL(JP_ERROR_UNSUPPORTED, "%u-bit%s JPEG needs %s", info->precision,
                    lossless ? " lossless" : "",
                    BUILT_FOR_TURBO_3 ? "libjpeg-turbo 3, and this process has loaded an older one"
                                      : "a build with libjpeg-turbo 3");
    }
    if (lossless && info->arithmetic) {
        return FAIL(JP_ERROR_UNSUPPORTED, "lossless JPEG with arithmetic coding is not supported");
    }
    return JP_OK;
}

static void decode_or_escape(j_decompress_ptr decoder, const struct header *header,
                             struct scan_limit *limit, turbo_reader read, void *argument) {
    if (setjmp(((struct turbo_errors *)decoder->err)->escape)) return;
    jp_status status = check_readable(&header->info);
    if (status < 0) abandon((j_common_ptr)decoder, status);
    jpeg_create_decompress(decoder);
    decoder->progress = &limit->manager;
    jpeg_mem_src(decoder, header->reader.data, header->reader.size);
    jpeg_read_header(decoder, TRUE);
    /* The output was sized from our own reading of the header. */
    if (decoder->image_width != header->info.width ||
        decoder->image_height != header->info.height ||
        (unsigned)decoder->num_components != header->info.components) {
        abandon((j_common_ptr)decoder, FAIL(JP_ERROR_DAMAGED, "the file's headers are ambiguous"));
    }
    read(decoder, argument);
    jpeg_finish_decompress(decoder);
}

void run_turbo_decoder(const struct header *header, unsigned max_scans, turbo_reader read,
                       void *argument, jp_result *result) {
    /* A fresh decoder each time, since one that is reused remembers the last file's tables. */
    struct turbo_errors errors;
    struct jpeg_decompress_struct decoder = {.err = catch_turbo_errors(&errors, result)};
    struct scan_limit limit = {{.progress_monitor = check_scan_count}, max_scans};
    decode_or_escape(&decoder, header, &limit, read, argument);
    jpeg_destroy_decompress(&decoder);
}

struct output {
    const struct decoding *decoding;
    const jp_image *image;
};

static void read_output(j_decompress_ptr decoder, void *argument) {
    const struct decoding *decoding = ((struct output *)argument)->decoding;
    const jp_image *image = ((struct output *)argument)->image;
    const jp_info *info = &decoding->header.info;
    decoder->scale_num = 1, decoder->scale_denom = decoding->scale;
    if (format_of(image->format)->model != MODEL_YUV) {
        read_pixels(decoder, decoding, image);
    } else if (info->process != JP_PROCESS_LOSSLESS && info->precision == 8 &&
               image->sample == JP_SAMPLE_U8 && bit_depth(image) == 8) {
        read_yuv_planes(decoder, decoding, image);
    } else {
        abandon(
            (j_common_ptr)decoder,
            FAIL(JP_ERROR_UNSUPPORTED, "YUV output needs 8-bit samples and a lossy 8-bit file"));
    }
}

void cpu_decode(const struct decoding *decoding, const jp_image *image, unsigned max_scans) {
    struct output output = {decoding, image};
    run_turbo_decoder(&decoding->header, max_scans, read_output, &output, decoding->result);
}
