/* Decoding through the libjpeg API. */
#include "reference.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

enum { ROWS_PER_READ = 32 }; /* the tallest MCU */

struct reference_decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
};

static void escape(j_common_ptr jpeg) {
    reference_decoder *decoder = jpeg->client_data;
    longjmp(decoder->escape, 1);
}

static void escape_on_warning(j_common_ptr jpeg, int level) {
    if (level < 0) escape(jpeg);
}

static bool give_up(reference_decoder *decoder, verdict *result) {
    char message[JMSG_LENGTH_MAX];
    decoder->errors.format_message((j_common_ptr)&decoder->jpeg, message);
    jpeg_abort_decompress(&decoder->jpeg);
    return reject(result, OUTCOME_FAILED, "libjpeg-turbo: %s", message);
}

reference_decoder *reference_create(void) {
    reference_decoder *decoder = allocate(1, sizeof *decoder);
    decoder->jpeg.err = jpeg_std_error(&decoder->errors);
    jpeg_create_decompress(&decoder->jpeg);
    decoder->jpeg.client_data = decoder;
    decoder->errors.error_exit = escape;
    decoder->errors.emit_message = escape_on_warning;
    return decoder;
}

void reference_destroy(reference_decoder *decoder) {
    jpeg_destroy_decompress(&decoder->jpeg);
    free(decoder);
}

bool reference_shape(reference_decoder *decoder, const uint8_t *data, size_t size, uint32_t *width,
                     uint32_t *height, verdict *result) {
    if (setjmp(decoder->escape)) return give_up(decoder, result);
    jpeg_mem_src(&decoder->jpeg, data, size);
    jpeg_read_header(&decoder->jpeg, TRUE);
    *width = decoder->jpeg.image_width;
    *height = decoder->jpeg.image_height;
    jpeg_abort_decompress(&decoder->jpeg);
    return true;
}

static void read_rows(struct jpeg_decompress_struct *jpeg, uint8_t *rgb) {
    const size_t pitch = (size_t)jpeg->output_width * 3;
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW rows[ROWS_PER_READ];
        const size_t count = smaller(ROWS_PER_READ, jpeg->output_height - jpeg->output_scanline);
        for (size_t i = 0; i < count; i++) rows[i] = rgb + (jpeg->output_scanline + i) * pitch;
        jpeg_read_scanlines(jpeg, rows, (JDIMENSION)count);
    }
}

bool reference_decode(reference_decoder *decoder, const uint8_t *data, size_t size, uint8_t *rgb,
                      verdict *result) {
    if (setjmp(decoder->escape)) return give_up(decoder, result);
    jpeg_mem_src(&decoder->jpeg, data, size);
    jpeg_read_header(&decoder->jpeg, TRUE);
    decoder->jpeg.out_color_space = JCS_RGB;
    jpeg_start_decompress(&decoder->jpeg);
    read_rows(&decoder->jpeg, rgb);
    jpeg_finish_decompress(&decoder->jpeg);
    return true;
}

void reference_describe(char text[TEXT_SIZE]) {
    Dl_info library = {0};
    dladdr((void *)jpeg_read_header, &library);
    char *path = realpath(library.dli_fname, NULL);
    snprintf(text, TEXT_SIZE, "libjpeg-turbo %s (%s)", QUOTE_VALUE(LIBJPEG_TURBO_VERSION),
             path ? path : library.dli_fname);
    free(path);
}
