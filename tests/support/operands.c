#include "operands.h"

#include <math.h>
#include <string.h>

#include "random.h"

unsigned sample_size(const jp_image *image) {
    return image->sample == JP_SAMPLE_U8 ? 1 : image->sample == JP_SAMPLE_F32 ? 4 : 2;
}

double peak_of(const jp_image *image) {
    if (image->sample == JP_SAMPLE_F32) return 255;
    return (1 << (image->bit_depth ? image->bit_depth : 8 * sample_size(image))) - 1;
}

unsigned plane_channels(const jp_image *image, unsigned plane) {
    jp_image pixel = *image;
    pixel.width = 1;
    return (unsigned)row_samples(&pixel, plane);
}

size_t row_samples(const jp_image *image, unsigned plane) {
    return jp_image_extent(image, plane).row_bytes / sample_size(image);
}

double sample_get(const jp_image *image, unsigned plane, size_t index, size_t y) {
    const void *row = pixels_row(image, plane, y);
    if (image->sample == JP_SAMPLE_F32) return ((const float *)row)[index];
    return sample_size(image) == 2 ? ((const uint16_t *)row)[index] : ((const uint8_t *)row)[index];
}

void sample_set(const jp_image *image, unsigned plane, size_t index, size_t y, double value) {
    void *row = pixels_row(image, plane, y);
    double level = round(fmin(fmax(value, 0), peak_of(image)));
    switch (sample_size(image)) {
    case 1: ((uint8_t *)row)[index] = (uint8_t)level; break;
    case 2: ((uint16_t *)row)[index] = (uint16_t)level; break;
    default: ((float *)row)[index] = (float)value;
    }
}

operand operand_create(const device *dev, jp_image shape) {
    operand image = {guarded_create(dev->stream, &shape), pixels_like(&shape)};
    uint32_t peak = (uint32_t)peak_of(&shape);
    for (unsigned plane = 0; plane < plane_count(&shape); plane++) {
        size_t samples = row_samples(&shape, plane), rows = jp_image_extent(&shape, plane).rows;
        for (size_t i = 0; i < samples * rows; i++) {
            sample_set(&image.first, plane, i, 0, random_between(0, peak));
        }
    }
    operand_upload(dev, &image);
    return image;
}

void operand_upload(const device *dev, const operand *image) {
    assert_ok(jp_image_copy(dev->stream, &image->first, &image->stored.image));
}

void operand_free(operand *image) {
    guarded_free(&image->stored);
    pixels_free(&image->first);
}

void assert_operand_holds(const device *dev, const operand *image, const jp_image *expected,
                          const char *label) {
    jp_image actual = guarded_read(dev->stream, &image->stored, label);
    assert_same_pixels(&actual, expected, label);
    pixels_free(&actual);
}

jp_image random_shape(const jp_format *formats, size_t count, uint32_t max_side) {
    jp_image shape = {0};
    shape.width = random_between(1, random_one_in(5) ? 4 : max_side);
    shape.height = random_between(1, random_one_in(5) ? 4 : max_side);
    shape.format = formats[random_below(count)];
    shape.sample = random_one_in(2) ? JP_SAMPLE_U8 : (jp_sample)random_below(JP_SAMPLE_F32 + 1);
    if (shape.sample == JP_SAMPLE_U16 && random_one_in(2)) shape.bit_depth = 12;
    return shape;
}

double random_real(double low, double high) {
    return low + (high - low) * random_between(0, 1 << 30) / (1 << 30);
}

unsigned rounds_on(const device *dev, unsigned usual) {
    return dev->info.is_gpu ? 2 * usual : usual;
}

void assert_last_error_has(const char *words) {
    if (!strstr(jp_last_error(), words)) fail_msg("\"%s\" lacks \"%s\"", jp_last_error(), words);
}
