#include "specimen.h"

#include <stdlib.h>

#include "encoded.h"
#include "expected.h"
#include "random.h"

static jp_image stretched_to_slot(const jp_image *pixels) {
    const jp_resize_options options = {sizeof options, .filter = JP_FILTER_BILINEAR};
    jp_image slot = pixels_like(&(jp_image){.width = SLOT_SIDE, .height = SLOT_SIDE});
    device cpu = device_open(&(jp_device_info){.id = "cpu"}, (jp_context_options){.threads = 1});
    assert_ok(jp_resize(cpu.stream, pixels, &slot, NULL, 1, &options));
    device_close(&cpu);
    return slot;
}

specimen specimen_of(bytes file, jp_status status) {
    specimen item = {.file = file, .status = status};
    if (status < 0) return item;
    item.pixels = expected_pixels(file, &(jp_image){0}, (jp_rect){0}, 1);
    item.slot = stretched_to_slot(&item.pixels);
    item.encoded = reference_file(&item.pixels, &(jp_encoding){0});
    return item;
}

void specimen_free(specimen *item) {
    free(item->file.data);
    pixels_free(&item->pixels);
    pixels_free(&item->slot);
    free(item->encoded.data);
}

specimen *specimens_create(size_t count, uint32_t max_side) {
    specimen *items = allocate(count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        uint32_t width = random_between(max_side / 2, max_side);
        items[i] = specimen_of(make_photo(width, random_between(max_side / 2, max_side)), JP_OK);
    }
    return items;
}

void specimens_free(specimen *items, size_t count) {
    for (size_t i = 0; i < count; i++) specimen_free(&items[i]);
    free(items);
}

specimen specimen_not_jpeg(void) {
    static const char text[] = "<html>This is no picture.</html>";
    return specimen_of(bytes_copy(text, sizeof text), JP_ERROR_NOT_JPEG);
}
