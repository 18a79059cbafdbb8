/* Decodes JPEG files as one batch on the best device, and writes each to FILE.ppm.
 *
 *     cc decode.c $(pkg-config --cflags --libs jetpeg) -o decode
 *     ./decode a.jpg b.jpg
 */
#include <stdio.h>
#include <stdlib.h>

#include <jetpeg.h>

enum { MAX_FILES = 64 };

static void require(jp_status status) {
    if (status >= 0) return;
    fprintf(stderr, "%s\n", jp_last_error());
    exit(EXIT_FAILURE);
}

static void require_file(bool ok, const char *path) {
    if (ok) return;
    perror(path);
    exit(EXIT_FAILURE);
}

/* Any memory will do for a source, but pinned memory saves the library a copy. */
static jp_source read_source(jp_context *context, const char *path) {
    FILE *file = fopen(path, "rb");
    require_file(file && fseek(file, 0, SEEK_END) == 0 && ftell(file) >= 0, path);
    size_t size = (size_t)ftell(file);
    void *data = NULL;
    require(jp_pinned_alloc(context, size + 1, &data));
    rewind(file);
    require_file(fread(data, 1, size, file) == size, path);
    fclose(file);
    return (jp_source){.data = data, .size = size};
}

static void write_ppm(jp_stream *stream, const jp_image *image, const char *source_path) {
    jp_image host = {.width = image->width, .height = image->height, .memory = JP_MEMORY_HOST};
    host.planes[0].pitch = (size_t)image->width * 3; /* PPM rows have no padding */
    require(jp_image_alloc(stream, &host));
    require(jp_image_copy(stream, image, &host));

    char path[FILENAME_MAX];
    snprintf(path, sizeof path, "%s.ppm", source_path);
    FILE *file = fopen(path, "wb");
    require_file(file, path);
    fprintf(file, "P6\n%u %u\n255\n", host.width, host.height);
    const jp_plane *plane = &host.planes[0];
    size_t rows = fwrite((char *)plane->data + plane->offset, plane->pitch, host.height, file);
    require_file(rows == host.height && fclose(file) == 0, path);
    jp_image_free(&host);
}

int main(int argc, char **argv) {
    char **paths = argv + 1;
    size_t count = (size_t)argc - 1;
    if (count < 1 || count > MAX_FILES) {
        fprintf(stderr, "usage: decode FILE... (up to %d)\n", MAX_FILES);
        return EXIT_FAILURE;
    }

    jp_context *context = NULL;
    jp_stream *stream = NULL;
    require(jp_context_create(NULL, &context));
    require(jp_stream_create(context, &stream));

    jp_source sources[MAX_FILES];
    jp_image images[MAX_FILES] = {0}; /* zero asks for RGB in device memory, allocated for us */
    jp_result results[MAX_FILES];
    for (size_t i = 0; i < count; i++) sources[i] = read_source(context, paths[i]);

    jp_status status = jp_decode(stream, sources, images, results, count, NULL);

    for (size_t i = 0; i < count; i++) {
        printf("%s: %s, route %s on %s %s\n", paths[i], jp_status_name(results[i].status),
               jp_route_name(results[i].route), jp_context_device(context)->id, results[i].message);
        if (results[i].status >= 0) write_ppm(stream, &images[i], paths[i]);
        jp_image_free(&images[i]);
        jp_pinned_free(context, (void *)sources[i].data);
    }
    jp_stream_destroy(stream);
    jp_context_destroy(context);
    return status < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
