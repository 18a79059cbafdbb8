/* Draws a few Julia sets and saves them as JPEG files of different kinds, for `make run`. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

enum { MAX_WIDTH = 1920, MAX_STEPS = 160, QUALITY = 90 };

typedef struct sample {
    const char *name;
    unsigned width, height;
    J_COLOR_SPACE color;
    int sampling_x, sampling_y;
    int restart_rows;
    double real, imaginary; /* the set's constant */
} sample;

static const sample samples[] = {
    {"spirals-420.jpg", 1920, 1080, JCS_YCbCr, 2, 2, 0, -0.8, 0.156},
    {"islands-444.jpg", 1000, 750, JCS_YCbCr, 1, 1, 0, -0.4, 0.6},
    {"webcam-422.jpg", 640, 480, JCS_YCbCr, 2, 1, 1, 0.285, 0.01},
    {"lightning-gray.jpg", 801, 601, JCS_GRAYSCALE, 1, 1, 0, 0.0, 0.8},
    {"icon.jpg", 64, 64, JCS_YCbCr, 2, 2, 0, -0.123, 0.745},
};

/* The steps that a point takes to escape, made continuous so that colours do not band. */
static double escape_time(const sample *picture, double x, double y) {
    for (int step = 0; step < MAX_STEPS; step++) {
        double squared_radius = x * x + y * y;
        if (squared_radius > 256) return step + 4 - log2(log2(squared_radius));
        double next_x = x * x - y * y + picture->real;
        y = 2 * x * y + picture->imaginary;
        x = next_x;
    }
    return MAX_STEPS;
}

static void paint_row(const sample *picture, unsigned y, JSAMPLE *row) {
    double pixel_size = 3.4 / picture->width;
    for (unsigned x = 0; x < picture->width; x++) {
        double time = escape_time(picture, (x - picture->width / 2.0) * pixel_size,
                                  (y - picture->height / 2.0) * pixel_size);
        for (int channel = 0; channel < 3; channel++)
            *row++ = (JSAMPLE)(127.5 - 127 * cos(0.07 * time + 0.6 * channel));
    }
}

static void write_jpeg(const sample *picture, FILE *file) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&encoder);
    jpeg_stdio_dest(&encoder, file);
    encoder.image_width = picture->width;
    encoder.image_height = picture->height;
    encoder.input_components = 3;
    encoder.in_color_space = JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_set_colorspace(&encoder, picture->color);
    jpeg_set_quality(&encoder, QUALITY, TRUE);
    encoder.comp_info[0].h_samp_factor = picture->sampling_x;
    encoder.comp_info[0].v_samp_factor = picture->sampling_y;
    encoder.restart_in_rows = picture->restart_rows;

    jpeg_start_compress(&encoder, TRUE);
    for (unsigned y = 0; y < picture->height; y++) {
        JSAMPLE row[MAX_WIDTH * 3];
        paint_row(picture, y, row);
        jpeg_write_scanlines(&encoder, &(JSAMPROW){row}, 1);
    }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
}

static bool save(const sample *picture, const char *folder) {
    char path[FILENAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, picture->name);
    FILE *file = fopen(path, "wb");
    if (file) write_jpeg(picture, file);
    if (file && fclose(file) == 0) return true;
    perror(path);
    return false;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: make_samples FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++)
        if (!save(&samples[i], argv[1])) return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
