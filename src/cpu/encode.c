#include "cpu/encode.h"

#include "base/sizes.h"
#include "cpu/turbo.h"
#include "image/format.h"
#include "kernels/zigzag.h"

enum { ROWS_PER_CALL = 16, FIRST_BYTES_PER_BLOCK = 16 };

struct destination {
    struct jpeg_destination_mgr manager;
    struct writing *writing;
    size_t capacity;
};

static boolean grow_output(j_compress_ptr encoder) {
    struct destination *output = (struct destination *)encoder->dest;
    const struct writing *writing = output->writing;
    size_t used = output->capacity;
    size_t capacity =
        used ? 2 * used
             : KIB + writing->source_bytes + (size_t)writing->frame.blocks * FIRST_BYTES_PER_BLOCK;
    uint8_t *data = realloc(output->writing->coded, capacity);
    if (!data) abandon((j_common_ptr)encoder, FAIL(JP_ERROR_MEMORY, "no host memory for the file"));
    output->writing->coded = data, output->capacity = capacity;
    output->manager.next_output_byte = data + used;
    output->manager.free_in_buffer = capacity - used;
    return TRUE;
}

static void begin_output(j_compress_ptr encoder) {
    grow_output(encoder);
}

static void end_output(j_compress_ptr encoder) {
    struct destination *output = (struct destination *)encoder->dest;
    output->writing->coded_size = output->capacity - output->manager.free_in_buffer;
}

static J_COLOR_SPACE color_space_of(jp_format format) {
    switch (format) {
    case JP_FORMAT_BGR: return JCS_EXT_BGR;
    case JP_FORMAT_RGBA: return JCS_EXT_RGBX;
    case JP_FORMAT_BGRA: return JCS_EXT_BGRX;
    case JP_FORMAT_GRAY: return JCS_GRAYSCALE;
    default: return format_of(format)->model == MODEL_YUV ? JCS_YCbCr : JCS_RGB;
    }
}

static bool is_read_in_place(const jp_image *image) {
    return plane_count(image) == 1 && format_of(image->format)->model != MODEL_YUV;
}

void configure_frame(j_compress_ptr encoder, const struct frame_spec *frame) {
    encoder->image_width = frame->width, encoder->image_height = frame->height;
#if JPEG_LIB_VERSION >= 80
    /* Under this ABI, transcoding takes the frame's size from fields that only pixels set. */
    encoder->jpeg_width = frame->width, encoder->jpeg_height = frame->height;
    encoder->min_DCT_h_scaled_size = encoder->min_DCT_v_scaled_size = DCTSIZE;
#endif
    encoder->write_JFIF_header = encoder->write_Adobe_marker = FALSE;
    encoder->restart_interval = frame->restart_interval;
    if (frame->optimize) encoder->optimize_coding = TRUE;
    if (frame->progressive) jpeg_simple_progression(encoder);
}

static void configure(j_compress_ptr encoder, const struct writing *writing) {
    const jp_image *image = writing->image;
    const struct frame_spec *frame = &writing->frame;
    encoder->in_color_space = color_space_of(image->format);
    encoder->input_components = is_read_in_place(image) ? (int)plane_shape(image, 0).channels : 3;
    jpeg_set_defaults(encoder);
    jpeg_set_colorspace(encoder, frame->components == 1 ? JCS_GRAYSCALE : JCS_YCbCr);
    encoder->comp_info[0].h_samp_factor = frame->sampling[0].x;
    encoder->comp_info[0].v_samp_factor = frame->sampling[0].y;
    for (unsigned slot = 0; slot < 2; slot++) {
        UINT16 *steps = encoder->quant_tbl_ptrs[slot]->quantval;
        for (unsigned i = 0; i < DCTSIZE2; i++) steps[i] = frame->quantizers[slot][i];
    }
    configure_frame(encoder, frame);
}

/* Subsampled planes are repeated. Downsampling by the same factors then gives them back exactly. */
static void interleave_row(uint8_t *restrict row, const jp_image *image, uint32_t y) {
    for (unsigned channel = 0; channel < 3; channel++) {
        struct channel_layout layout = channel_layout(image, channel);
        const uint8_t *samples =
            plane_row(image, layout.plane, y / layout.subsample_y) + layout.first_byte;
        for (size_t phase = 0; phase < layout.subsample_x; phase++) {
            for (size_t x = phase, at = 0; x < image->width; x += layout.subsample_x) {
                row[3 * x + channel] = samples[at];
                at += layout.step;
            }
        }
    }
}

/* What a file is made of: pixels or coefficients. */
struct contents {
    const struct writing *writing;
    const jp_image *pixels;
    const int16_t *coefficients;
    jvirt_barray_ptr arrays[3]; /* whose address libjpeg-turbo keeps until it has finished */
};

static void write_pixels(j_compress_ptr encoder, void *argument) {
    const struct contents *contents = argument;
    const jp_image *image = contents->pixels;
    configure(encoder, contents->writing);
    jpeg_start_compress(encoder, TRUE);
    bool in_place = is_read_in_place(image);
    JSAMPROW own_rows[ROWS_PER_CALL];
    JSAMPARRAY rows = in_place ? own_rows
                               : encoder->mem->alloc_sarray((j_common_ptr)encoder, JPOOL_IMAGE,
                                                            3 * image->width, ROWS_PER_CALL);
    while (encoder->next_scanline < image->height) {
        uint32_t top = encoder->next_scanline, count = lesser(ROWS_PER_CALL, image->height - top);
        for (uint32_t i = 0; i < count; i++) {
            if (in_place) {
                rows[i] = plane_row(image, 0, top + i);
            } else {
                interleave_row(rows[i], image, top + i);
            }
        }
        jpeg_write_scanlines(encoder, rows, count);
    }
}

static void fill_component(j_compress_ptr encoder, jvirt_barray_ptr array,
                           const struct frame_spec *frame, unsigned component,
                           const int16_t *coefficients) {
    uint32_t across = frame->sampling[component].x, down = frame->sampling[component].y;
    uint32_t first = component ? frame->mcu_blocks - 3 + component : 0;
    for (uint32_t y = 0; y < frame->mcus / frame->mcus_across * down; y++) {
        JBLOCKROW row = *encoder->mem->access_virt_barray((j_common_ptr)encoder, array, y, 1, TRUE);
        for (uint32_t x = 0; x < frame->mcus_across * across; x++) {
            size_t mcu = y / down * frame->mcus_across + x / across;
            size_t block = mcu * frame->mcu_blocks + first + y % down * across + x % across;
            for (size_t octet = 0; octet < 8; octet++) {
                const int16_t *values = coefficients + 8 * (octet * frame->blocks + block);
                for (size_t i = 0; i < 8; i++) row[x][natural_order[8 * octet + i]] = values[i];
            }
        }
    }
}

static void write_coefficients(j_compress_ptr encoder, void *argument) {
    struct contents *contents = argument;
    const struct frame_spec *frame = &contents->writing->frame;
    jvirt_barray_ptr *arrays = contents->arrays;
    configure(encoder, contents->writing);
    for (unsigned i = 0; i < frame->components; i++) {
        uint32_t across = frame->sampling[i].x, down = frame->sampling[i].y;
        arrays[i] = encoder->mem->request_virt_barray(
            (j_common_ptr)encoder, JPOOL_IMAGE, FALSE, frame->mcus_across * across,
            frame->mcus / frame->mcus_across * down, down);
    }
    jpeg_write_coefficients(encoder, arrays);
    for (unsigned i = 0; i < frame->components; i++) {
        fill_component(encoder, arrays[i], frame, i, contents->coefficients);
    }
}

static void encode_or_escape(j_compress_ptr encoder, struct destination *output, turbo_writer write,
                             void *argument) {
    if (setjmp(((struct turbo_errors *)encoder->err)->escape)) return;
    jpeg_create_compress(encoder);
    encoder->dest = &output->manager;
    write(encoder, argument);
    jpeg_finish_compress(encoder);
}

void run_turbo_encoder(struct writing *writing, turbo_writer write, void *argument,
                       jp_result *result) {
    struct turbo_errors errors;
    struct jpeg_compress_struct encoder = {.err = catch_turbo_errors(&errors, result)};
    struct destination output = {.manager = {.init_destination = begin_output,
                                             .empty_output_buffer = grow_output,
                                             .term_destination = end_output},
                                 .writing = writing};
    encode_or_escape(&encoder, &output, write, argument);
    jpeg_destroy_compress(&encoder);
}

void cpu_encode(struct writing *writing, const jp_image *pixels) {
    struct contents contents = {.writing = writing, .pixels = pixels};
    run_turbo_encoder(writing, write_pixels, &contents, writing->result);
}

void cpu_encode_coefficients(struct writing *writing, const int16_t *coefficients) {
    struct contents contents = {.writing = writing, .coefficients = coefficients};
    run_turbo_encoder(writing, write_coefficients, &contents, writing->result);
}
