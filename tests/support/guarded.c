#include "guarded.h"

#include <string.h>

#include "pixels.h"
#include "random.h"
#include "suite.h"

enum { ARENA_WIDTH = 2048, GUARD_SIZE = 64, WIDEST_STORE = 16 };

static size_t round_up(size_t value, size_t step) {
    return (value + step - 1) / step * step;
}

/* Kernels may choose their stores by alignment, so tight, aligned and odd layouts are all common.
 * Returns the offset of the plane's end. */
static size_t place_plane(jp_image *image, unsigned plane, size_t start) {
    size_t sample_size = image->sample == JP_SAMPLE_U8 ? 1 : image->sample == JP_SAMPLE_F32 ? 4 : 2;
    size_t alignment = random_one_in(3) ? WIDEST_STORE : sample_size;
    size_t padding = random_one_in(3) ? 0 : random_between(1, 40);
    jp_extent extent = jp_image_extent(image, plane);
    jp_plane *rows = &image->planes[plane];
    rows->offset = round_up(start + GUARD_SIZE + random_below(WIDEST_STORE), alignment);
    rows->pitch = round_up(extent.row_bytes + padding, alignment);
    return rows->offset + rows->pitch * extent.rows;
}

static size_t arena_size(const jp_image *arena) {
    return (size_t)arena->width * arena->height;
}

static jp_image create_arena(jp_stream *stream, jp_memory memory, size_t size) {
    jp_image arena = {.width = ARENA_WIDTH,
                      .height = (uint32_t)(round_up(size, ARENA_WIDTH) / ARENA_WIDTH),
                      .format = JP_FORMAT_GRAY,
                      .memory = memory,
                      .planes = {{.pitch = ARENA_WIDTH}}};
    jp_image filled = pixels_like(&arena);
    memset(filled.planes[0].data, GUARD_BYTE, arena_size(&arena));
    if (memory == JP_MEMORY_HOST) return filled;
    assert_ok(jp_image_alloc(stream, &arena));
    assert_ok(jp_image_copy(stream, &filled, &arena));
    pixels_free(&filled);
    return arena;
}

guarded guarded_create(jp_stream *stream, const jp_image *shape) {
    guarded output = {.image = *shape};
    size_t end = 0;
    for (unsigned plane = 0; plane < plane_count(shape); plane++)
        end = place_plane(&output.image, plane, end);
    output.arena = create_arena(stream, shape->memory, end + GUARD_SIZE);
    for (unsigned plane = 0; plane < plane_count(shape); plane++) {
        output.image.planes[plane].data = output.arena.planes[0].data;
        output.image.planes[plane].offset += output.arena.planes[0].offset;
    }
    return output;
}

void guarded_free(guarded *output) {
    if (output->arena.memory == JP_MEMORY_HOST)
        pixels_free(&output->arena);
    else
        jp_image_free(&output->arena);
}

jp_image guarded_read(jp_stream *stream, const guarded *output, const char *label) {
    jp_image arena = pixels_download(stream, &output->arena);
    uint8_t *memory = arena.planes[0].data;
    jp_image pixels = pixels_like(&output->image);
    for (unsigned plane = 0; plane < plane_count(&pixels); plane++) {
        jp_extent extent = jp_image_extent(&pixels, plane);
        const jp_plane *rows = &output->image.planes[plane];
        for (size_t y = 0; y < extent.rows; y++) {
            size_t at = rows->offset - output->arena.planes[0].offset + y * rows->pitch;
            memcpy(pixels_row(&pixels, plane, y), memory + at, extent.row_bytes);
            memset(memory + at, GUARD_BYTE, extent.row_bytes);
        }
    }
    for (size_t at = 0, size = arena_size(&arena); at < size; at++)
        if (memory[at] != GUARD_BYTE) fail_msg("%s: guard byte %zu was overwritten", label, at);
    pixels_free(&arena);
    return pixels;
}
