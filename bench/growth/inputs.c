/* Painting, encoding and comparing the inputs. */
#include "inputs.h"

#include <string.h>

#include "base.h"

session session_open(const char *device) {
    session work;
    require(jp_context_create(&(jp_context_options){sizeof(jp_context_options), .device = device},
                              &work.context));
    require(jp_stream_create(work.context, &work.stream));
    return work;
}

void session_close(session work) {
    jp_stream_destroy(work.stream);
    jp_context_destroy(work.context);
}

static uint8_t *row_of(const jp_image *image, size_t y) {
    const jp_plane *plane = &image->planes[0];
    return (uint8_t *)plane->data + plane->offset + y * plane->pitch;
}

/* Ramps under a light grain, which take about as many bits as a photograph. */
static void paint(const jp_image *image, uint32_t seed) {
    for (uint32_t y = 0; y < image->height; y++) {
        uint8_t *row = row_of(image, y);
        for (uint32_t i = 0; i < 3 * image->width; i++) {
            const uint32_t hash = (i * 2654435761U) ^ ((y + 1000 * seed) * 2246822519U);
            row[i] = (uint8_t)((i / 16 + y / 8 + 11 * seed) % 128 + (hash * 3266489917U >> 27));
        }
    }
}

inputs make_inputs(session cpu, size_t count, uint32_t width, uint32_t height, bool progressive) {
    inputs made = {.count = count};
    const jp_encoding encoding = {.quality = 75, .progressive = progressive};
    for (size_t i = 0; i < count; i++) {
        jp_image *image = &made.pixels[i];
        jp_file *file = &made.files[i];
        jp_result result;
        *image = (jp_image){.width = width, .height = height};
        require(jp_image_alloc(cpu.stream, image));
        paint(image, (uint32_t)i);
        require(jp_encode(cpu.stream, image, file, &encoding, &result, 1, NULL));
        const jp_source source = {.data = file->data, .size = file->size};
        require(jp_decode(cpu.stream, &source, image, &result, 1, NULL));
    }
    return made;
}

bool match_inputs(session work, const jp_image *images, size_t count, const inputs *expected) {
    jp_image copy = {.width = images->width, .height = images->height, .memory = JP_MEMORY_PINNED};
    require(jp_image_alloc(work.stream, &copy));
    bool same = true;
    for (size_t i = 0; i < count && same; i++) {
        require(jp_image_copy(work.stream, &images[i], &copy));
        require(jp_stream_wait(work.stream));
        const jp_image *wanted = &expected->pixels[i % expected->count];
        for (size_t y = 0; y < copy.height; y++) {
            same &= !memcmp(row_of(&copy, y), row_of(wanted, y), 3 * (size_t)copy.width);
        }
    }
    jp_image_free(&copy);
    return same;
}
