#include "cpu/decode.h"

#include "base/error.h"
#include "codecs/codec.h"
#include "cpu/other_codecs.h"
#include "image/format.h"
#include "jpeg/appended.h"
#include "jpeg/sink.h"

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

/* One run of libjpeg-turbo over a file, or over its start. */
struct attempt {
    const struct header *header;
    struct view file;
    struct scan_limit limit;
    turbo_reader read;
    void *argument;
    bool has_pixels, has_all_scans;
};

/* Whether the scans that have begun bring every coefficient to its last bit. */
static bool has_all_scans(j_decompress_ptr decoder) {
    bool has_all =
        decoder->input_scan_number > 0 && (!decoder->progressive_mode || decoder->coef_bits);
    for (int i = 0; has_all && i < decoder->num_components; i++) {
        has_all = decoder->comp_info[i].quant_table;
        for (int k = 0; decoder->progressive_mode && k < DCTSIZE2; k++)
            has_all &= !decoder->coef_bits[i][k];
    }
    return has_all;
}

static void decode_or_escape(j_decompress_ptr decoder, struct attempt *attempt) {
    const struct header *header = attempt->header;
    struct turbo_errors *errors = (struct turbo_errors *)decoder->err;
    if (setjmp(errors->escape)) return;
    jp_status status = check_readable(&header->info);
    if (status < 0) abandon((j_common_ptr)decoder, status);
    jpeg_create_decompress(decoder);
    decoder->progress = &attempt->limit.manager;
    jpeg_mem_src(decoder, attempt->file.data, attempt->file.size);
    jpeg_read_header(decoder, TRUE);
    /* The output was sized from our own reading of the header. */
    if (decoder->image_width != header->info.width ||
        decoder->image_height != header->info.height ||
        (unsigned)decoder->num_components != header->info.components) {
        abandon((j_common_ptr)decoder, FAIL(JP_ERROR_DAMAGED, "the file's headers are ambiguous"));
    }
    attempt->read(decoder, attempt->argument);
    attempt->has_pixels = true, attempt->has_all_scans = has_all_scans(decoder);
    jpeg_finish_decompress(decoder);
    if (errors->result->status == JP_OK &&
        is_followed_by_frame(attempt->file, attempt->file.size - decoder->src->bytes_in_buffer)) {
        set_result(errors->result, JP_WARNING, FURTHER_FRAMES);
    }
}

/* A fresh decoder each time, since one that is reused remembers the last file's tables. */
static void make_attempt(struct attempt *attempt, jp_result *result) {
    struct turbo_errors errors;
    struct jpeg_decompress_struct decoder = {.err = catch_turbo_errors(&errors, result)};
    decode_or_escape(&decoder, attempt);
    if (!attempt->has_pixels) attempt->has_all_scans = has_all_scans(&decoder);
    attempt->has_all_scans &= !errors.has_lost_data;
    jpeg_destroy_decompress(&decoder);
}

/* Some phones leave out the end marker, and go on with data of their own. libjpeg-turbo reads a
 * file of several scans to its end before it gives a pixel, so that one is cut and read again. */
static void read_despite_trailer(struct attempt *attempt, jp_result *result) {
    make_attempt(attempt, result);
    if (result->status != JP_ERROR_DAMAGED || !attempt->has_all_scans) return;
    if (!attempt->has_pixels) {
        attempt->file.size = end_of_sound_scans(attempt->header);
        make_attempt(attempt, &(jp_result){0});
    }
    if (attempt->has_pixels && attempt->has_all_scans)
        set_result(result, JP_WARNING, "other data than an end marker follows the image");
}

void run_turbo_decoder(const struct header *header, unsigned max_scans, turbo_reader read,
                       void *argument, jp_result *result) {
    struct attempt attempt = {.header = header,
                              .file = {header->reader.data, header->reader.size},
                              .limit = {{.progress_monitor = check_scan_count}, max_scans},
                              .read = read,
                              .argument = argument};
    struct buffer mended = {0};
    /* libjpeg-turbo believes the frame header, so it gets a copy that states the true height. */
    if (header->false_height_at) {
        buffer_add(&mended, attempt.file.data, attempt.file.size);
        if (check_buffer(&mended, "a copy of the file") < 0) {
            set_result(result, JP_ERROR_MEMORY, jp_last_error());
            return;
        }
        put_16(&(struct sink){mended.data + header->false_height_at, 0}, header->info.height);
        set_result(result, JP_WARNING, header->warning);
        attempt.file = view_of(&mended);
    }
    read_despite_trailer(&attempt, result);
    buffer_free(&mended);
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
    if (is_jpeg(decoding)) {
        run_turbo_decoder(&decoding->header, max_scans, read_output, &output, decoding->result);
    } else {
        decode_other(decoding, image);
    }
}

/* libjpeg-turbo holds all the coefficients of a file of several scans. A lossless job holds them
 * twice. */
size_t host_scratch_bytes(const struct decoding *decoding) {
    const struct header *header = &decoding->header;
    return decoding->rewritten ? 2 * coefficient_bytes(header) : header->info.host_scratch;
}

/* Decoding one pixel still reads all the entropy-coded data, and skips most of the other work. */
const char *cpu_find_warning(const struct decoding *decoding, unsigned max_scans,
                             jp_result *scratch) {
    enum { QUICKEST_SCALE = 8 };
    const jp_info *info = &decoding->header.info;
    uint8_t pixel;
    jp_image image = {
        .width = 1, .height = 1, .format = JP_FORMAT_GRAY, .planes = {{&pixel, .pitch = 1}}};
    struct decoding corner = {.header = decoding->header,
                              .scale = QUICKEST_SCALE,
                              .width = divide_up(info->width, QUICKEST_SCALE),
                              .height = divide_up(info->height, QUICKEST_SCALE),
                              .crop = {0, 0, 1, 1},
                              .result = scratch};
    *scratch = (jp_result){0};
    cpu_decode(&corner, &image, max_scans);
    return scratch->status == JP_OK ? NULL : scratch->message;
}
