#include "reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "suite.h"

typedef struct reader {
    struct jpeg_decompress_struct decoder; /* first, so that callbacks can find the rest */
    struct jpeg_error_mgr errors;
    jmp_buf on_error;
    reference result;
} reader;

static void leave_on_error(j_common_ptr common) {
    longjmp(((reader *)common)->on_error, 1);
}

static void print_nothing(j_common_ptr common) {
    (void)common;
}

/* The rows belong to the decoder, so an error cannot leak them. */
static JSAMPARRAY scratch_rows(j_decompress_ptr decoder, JDIMENSION size, JDIMENSION count) {
    return decoder->mem->alloc_sarray((j_common_ptr)decoder, JPOOL_IMAGE, size, count);
}

static uint8_t *result_row(const reader *state, size_t y) {
    return state->result.pixels + y * state->result.width * 3;
}

static void read_rgb(reader *state) {
    j_decompress_ptr decoder = &state->decoder;
    for (size_t y = 0; y < decoder->output_height; y++) {
        JSAMPROW row = result_row(state, y);
        jpeg_read_scanlines(decoder, &row, 1);
    }
}

static void read_gray(reader *state) {
    j_decompress_ptr decoder = &state->decoder;
    JSAMPARRAY rows = scratch_rows(decoder, decoder->output_width, 1);
    for (size_t y = 0; y < decoder->output_height; y++) {
        jpeg_read_scanlines(decoder, rows, 1);
        uint8_t *out = result_row(state, y);
        for (size_t i = 0; i < (size_t)decoder->output_width * 3; i++) out[i] = rows[0][i / 3];
    }
}

/* libjpeg has no CMYK to RGB; djpeg and Pillow both round c * k / 255. */
static void read_cmyk(reader *state) {
    j_decompress_ptr decoder = &state->decoder;
    JSAMPARRAY rows = scratch_rows(decoder, decoder->output_width * 4, 1);
    for (size_t y = 0; y < decoder->output_height; y++) {
        jpeg_read_scanlines(decoder, rows, 1);
        uint8_t *out = result_row(state, y);
        for (size_t x = 0; x < decoder->output_width; x++) {
            const uint8_t *inks = rows[0] + x * 4;
            for (int i = 0; i < 3; i++) *out++ = (uint8_t)((inks[i] * inks[3] + 127) / 255);
        }
    }
}

static void spread_band(reader *state, int index, JSAMPARRAY band, size_t top) {
    j_decompress_ptr decoder = &state->decoder;
    size_t step_x = decoder->max_h_samp_factor / decoder->comp_info[index].h_samp_factor;
    size_t step_y = decoder->max_v_samp_factor / decoder->comp_info[index].v_samp_factor;
    for (size_t y = top; y < decoder->output_scanline && y < decoder->output_height; y++)
        for (size_t x = 0; x < decoder->output_width; x++)
            result_row(state, y)[x * 3 + index] = band[(y - top) / step_y][x / step_x];
}

static void read_stored_samples(reader *state) {
    j_decompress_ptr decoder = &state->decoder;
    JDIMENSION band_height = decoder->max_v_samp_factor * DCTSIZE;
    JSAMPARRAY bands[3];
    for (int i = 0; i < decoder->num_components; i++)
        bands[i] =
            scratch_rows(decoder, decoder->comp_info[i].width_in_blocks * DCTSIZE, band_height);
    memset(state->result.pixels, 128, (size_t)decoder->output_width * decoder->output_height * 3);
    for (size_t top = 0; top < decoder->output_height; top += band_height) {
        jpeg_read_raw_data(decoder, bands, band_height);
        for (int i = 0; i < decoder->num_components; i++) spread_band(state, i, bands[i], top);
    }
}

/* The arithmetic of libjpeg's encoder (jccolor.c). */
static void convert_from_rgb(const reference *picture, channels wanted) {
    enum { HALF = 1 << 15, CHROMA_BIAS = (128 << 16) + HALF - 1 };
    for (size_t i = 0; i < (size_t)picture->width * picture->height; i++) {
        uint8_t *pixel = picture->pixels + i * 3;
        int red = pixel[0];
        int green = pixel[1];
        int blue = pixel[2];
        memset(pixel, (19595 * red + 38470 * green + 7471 * blue + HALF) >> 16, 3);
        if (wanted == CHANNELS_GRAY) continue;
        pixel[1] = (uint8_t)((-11059 * red - 21709 * green + 32768 * blue + CHROMA_BIAS) >> 16);
        pixel[2] = (uint8_t)((32768 * red - 27439 * green - 5329 * blue + CHROMA_BIAS) >> 16);
    }
}

static void read_picture(reader *state, channels wanted) {
    j_decompress_ptr decoder = &state->decoder;
    jpeg_read_header(decoder, TRUE);
    bool has_luma =
        decoder->jpeg_color_space == JCS_GRAYSCALE || decoder->jpeg_color_space == JCS_YCbCr;
    decoder->raw_data_out = has_luma && wanted == CHANNELS_YCBCR;
    decoder->do_fancy_upsampling = wanted != CHANNELS_YCBCR;
    decoder->out_color_space = decoder->num_components == 4 ? JCS_CMYK : JCS_RGB;
    if (has_luma && wanted == CHANNELS_GRAY) decoder->out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(decoder);

    state->result.width = decoder->output_width;
    state->result.height = decoder->output_height;
    state->result.pixels = allocate((size_t)decoder->output_width * decoder->output_height * 3);
    if (decoder->raw_data_out)
        read_stored_samples(state);
    else if (decoder->out_color_space == JCS_GRAYSCALE)
        read_gray(state);
    else if (decoder->out_color_space == JCS_CMYK)
        read_cmyk(state);
    else
        read_rgb(state);
    if (!has_luma && wanted != CHANNELS_RGB) convert_from_rgb(&state->result, wanted);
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
    reader state = {.result.verdict = VERDICT_REFUSED};
    state.decoder.err = jpeg_std_error(&state.errors);
    jpeg_create_decompress(&state.decoder);
    state.errors.error_exit = leave_on_error;
    state.errors.output_message = print_nothing;
    read_or_leave(&state, file, wanted);
    jpeg_destroy_decompress(&state.decoder);
    if (state.result.verdict != VERDICT_REFUSED) return state.result;
    free(state.result.pixels);
    return (reference){.verdict = VERDICT_REFUSED};
}
