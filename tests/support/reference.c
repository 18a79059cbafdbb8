#include "reference.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "suite.h"

typedef struct reader {
    struct jpeg_decompress_struct decoder; /* first, so that callbacks can find the rest */
    struct jpeg_error_mgr errors;
    jmp_buf on_error;
    unsigned scale;
    reference result;
} reader;

static void keep_complaint(j_common_ptr common) {
    common->err->format_message(common, ((reader *)common)->result.complaint);
}

static void leave_on_error(j_common_ptr common) {
    keep_complaint(common);
    longjmp(((reader *)common)->on_error, 1);
}

void need_deep_oracle(void) {
    if (!ORACLE_IS_DEEP)
        skip_because("oracle too old: 12-bit and lossless files need libjpeg-turbo 3.1");
}

static unsigned sample_in(const void *samples, size_t index, unsigned precision) {
    return precision > 8 ? ((const uint16_t *)samples)[index] : ((const uint8_t *)samples)[index];
}

unsigned reference_sample(const reference *picture, size_t index) {
    return sample_in(picture->pixels, index, picture->precision);
}

static void read_row(j_decompress_ptr decoder, void *row) {
#if ORACLE_IS_DEEP
    if (decoder->data_precision > 12) {
        jpeg16_read_scanlines(decoder, &(J16SAMPROW){row}, 1);
        return;
    }
    if (decoder->data_precision > 8) {
        jpeg12_read_scanlines(decoder, &(J12SAMPROW){row}, 1);
        return;
    }
#endif
    jpeg_read_scanlines(decoder, &(JSAMPROW){row}, 1);
}

/* The arithmetic of libjpeg's encoder (jccolor.c). Only 8-bit files are asked for chroma. */
static void convert_from_rgb(unsigned *pixel, channels wanted) {
    enum { HALF = 1 << 15, CHROMA_BIAS = (128 << 16) + HALF - 1 };
    unsigned red = pixel[0], green = pixel[1], blue = pixel[2];
    pixel[0] = pixel[1] = pixel[2] = (19595 * red + 38470 * green + 7471 * blue + HALF) >> 16;
    if (wanted == CHANNELS_GRAY) return;
    pixel[1] = (CHROMA_BIAS - 11059 * red - 21709 * green + 32768 * blue) >> 16;
    pixel[2] = (CHROMA_BIAS + 32768 * red - 27439 * green - 5329 * blue) >> 16;
}

static bool is_rgb(channels wanted) {
    return wanted == CHANNELS_RGB || wanted == CHANNELS_BLOCKY_RGB;
}

static void convert_pixel(unsigned *pixel, J_COLOR_SPACE space, channels wanted, unsigned peak) {
    if (space == JCS_GRAYSCALE) pixel[1] = pixel[2] = wanted == CHANNELS_YCBCR ? 128 : pixel[0];
    /* libjpeg has no CMYK to RGB; djpeg and Pillow both round c * k / 255. */
    for (int i = 0; space == JCS_CMYK && i < 3; i++)
        pixel[i] = (pixel[i] * pixel[3] + peak / 2) / peak;
    if ((space == JCS_RGB || space == JCS_CMYK) && !is_rgb(wanted)) convert_from_rgb(pixel, wanted);
}

/* A damaged lossless file can give samples beyond its precision, whose extra bits are dropped. */
static void keep_row(reader *state, const void *row, size_t y, channels wanted) {
    const reference *picture = &state->result;
    unsigned peak = (1U << picture->precision) - 1;
    size_t count = state->decoder.output_components;
    for (size_t x = 0, at = y * picture->width * 3; x < picture->width; x++) {
        unsigned pixel[4] = {0};
        for (size_t i = 0; i < count; i++)
            pixel[i] = sample_in(row, x * count + i, picture->precision) & peak;
        convert_pixel(pixel, state->decoder.out_color_space, wanted, peak);
        for (int i = 0; i < 3; i++, at++) {
            if (picture->precision > 8)
                ((uint16_t *)picture->pixels)[at] = (uint16_t)pixel[i];
            else
                picture->pixels[at] = (uint8_t)pixel[i];
        }
    }
}

static J_COLOR_SPACE output_space(J_COLOR_SPACE stored, channels wanted) {
    if (stored == JCS_CMYK || stored == JCS_YCCK) return JCS_CMYK;
    if (stored == JCS_GRAYSCALE) return JCS_GRAYSCALE;
    if (stored != JCS_YCbCr || is_rgb(wanted)) return JCS_RGB;
    return wanted == CHANNELS_GRAY ? JCS_GRAYSCALE : JCS_YCbCr;
}

static void read_picture(reader *state, channels wanted) {
    j_decompress_ptr decoder = &state->decoder;
    jpeg_read_header(decoder, TRUE);
    decoder->do_fancy_upsampling = wanted != CHANNELS_YCBCR && wanted != CHANNELS_BLOCKY_RGB;
    decoder->out_color_space = output_space(decoder->jpeg_color_space, wanted);
    decoder->scale_num = 1;
    decoder->scale_denom = state->scale;
    jpeg_start_decompress(decoder);

    reference *picture = &state->result;
    picture->width = decoder->output_width;
    picture->height = decoder->output_height;
    picture->precision = decoder->data_precision;
    size_t channel_bytes = picture->width * (size_t)(picture->precision > 8 ? 2 : 1);
    picture->pixels = allocate(channel_bytes * 3 * picture->height);
    /* The row belongs to the decoder, so an error cannot leak it. */
    void *row = decoder->mem->alloc_large((j_common_ptr)decoder, JPOOL_IMAGE, channel_bytes * 4);
    for (size_t y = 0; y < picture->height; y++) {
        read_row(decoder, row);
        keep_row(state, row, y, wanted);
    }
}

/* `state` lives in the caller, so its changes survive the longjmp. */
static void read_or_leave(reader *state, bytes file, channels wanted) {
    if (setjmp(state->on_error)) return;
    jpeg_mem_src(&state->decoder, file.data, file.size);
    read_picture(state, wanted);
    state->result.verdict = VERDICT_LATE_ERROR;
    jpeg_finish_decompress(&state->decoder);
    state->result.verdict = state->errors.num_warnings ? VERDICT_WARNING : VERDICT_CLEAN;
}

reference reference_decode(bytes file, channels wanted) {
    return reference_decode_scaled(file, wanted, 1);
}

reference reference_decode_scaled(bytes file, channels wanted, unsigned scale) {
    reader state = {.scale = scale, .result.verdict = VERDICT_REFUSED};
    state.decoder.err = jpeg_std_error(&state.errors);
    jpeg_create_decompress(&state.decoder);
    state.errors.error_exit = leave_on_error;
    state.errors.output_message = keep_complaint;
    read_or_leave(&state, file, wanted);
    jpeg_destroy_decompress(&state.decoder);
    if (state.result.verdict != VERDICT_REFUSED) return state.result;
    free(state.result.pixels);
    state.result.pixels = NULL;
    return state.result;
}
