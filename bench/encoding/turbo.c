/* libjpeg-turbo: the source of the reference files, and a peer. Its errors end the program. */
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "encoder.h"

void turbo_encode(const uint8_t *rgb, uint32_t width, uint32_t height, coding kind, jp_file *file) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    unsigned char *data = file->data;
    unsigned long size = file->capacity;
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &data, &size);
    codec.image_width = width, codec.image_height = height;
    codec.input_components = 3, codec.in_color_space = JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, QUALITY, TRUE);
    codec.optimize_coding = kind == OPTIMIZED_TABLES;
    if (kind == PROGRESSIVE) jpeg_simple_progression(&codec);
    jpeg_start_compress(&codec, TRUE);
    while (codec.next_scanline < height) {
        JSAMPROW row = (JSAMPROW)rgb + (size_t)codec.next_scanline * width * 3;
        jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    if (data != file->data) die(EXIT_FAILURE, "a file is larger than its pixels");
    file->size = size;
}

static bool encode(encoding_worker *self, size_t slot, verdict *result) {
    const jp_image *image = &self->images[slot];
    (void)result;
    turbo_encode(image->planes[0].data, image->width, image->height, self->job->coding,
                 &self->files[slot]);
    return true;
}

const encoder turbo_encoder = {.name = "libjpeg-turbo", .exact = true, .encode = encode};
