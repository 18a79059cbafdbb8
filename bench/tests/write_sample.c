/* Writes a small colour JPEG to stdout: `baseline` or `progressive`, which differ in size too. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

enum { MAX_WIDTH = 64, HEIGHT = 40 };

int main(int argc, char **argv) {
    const bool progressive = argc > 1 && strcmp(argv[1], "progressive") == 0;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, stdout);
    jpeg.image_width = progressive ? MAX_WIDTH : MAX_WIDTH - 13;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    if (progressive) jpeg_simple_progression(&jpeg);

    jpeg_start_compress(&jpeg, TRUE);
    for (size_t y = 0; y < HEIGHT; y++) {
        JSAMPLE samples[MAX_WIDTH * 3];
        JSAMPROW row = samples;
        for (size_t i = 0; i < sizeof samples; i++) samples[i] = (JSAMPLE)(i + y * (i % 3) / 2);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return 0;
}
