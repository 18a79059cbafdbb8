/* What the manual's fragments of C take for granted. test_manual.py puts one in the place of each
 * include below. Any call that fails makes the program fail. */
#include <fcntl.h>
#include <jetpeg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct upload {
    jp_source source;
    jp_image image;
    jp_result result;
    jp_status status;
};

void wake_event_loop(struct upload *upload) {
    if (upload->status != JP_OK) abort();
}

void answer_try_later(struct upload *upload) {
    abort();
}

void show(const void *data, size_t size) {
    if (jp_probe(data, size, &(jp_info){0}) != JP_OK) abort();
}

#include "functions.h"

int main(void) {
    enum { count = 2 };
    static char bytes[4096], jpeg[1 << 20], memory[count * 3 * 224 * 224 * sizeof(float)];
    size_t jpeg_size = fread(jpeg, 1, sizeof jpeg, fopen("photo.jpg", "rb"));
    const char *first = jpeg, *second = jpeg;
    size_t first_size = jpeg_size, second_size = jpeg_size;
    FILE *output = tmpfile();
    int camera = open("camera.mjpeg", O_RDONLY);
    jp_context *context;
    jp_stream *stream;
    jp_context_create(&(jp_context_options){sizeof(jp_context_options), "cpu"}, &context);
    jp_stream_create(context, &stream);
    jp_source source = {jpeg, jpeg_size}, sources[count] = {source, source};
    jp_image photo = {0}, images[count] = {0};
    jp_result result, results[count];
    jp_file files[count] = {0};
    jp_decode(stream, &source, &photo, &result, 1, NULL);
    jp_image image = photo;
    struct upload *upload = &(struct upload){source};
    {
#include "statements.h"
    } jp_stream_wait(stream);
    /* A context that falls back on the CPU leaves its reason too. */
    const char *error = jp_last_error();
    return *error && !strstr(error, "driver") && !strstr(error, "OpenCL") && puts(error);
}
