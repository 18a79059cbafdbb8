/* libjpeg-turbo's colour arithmetic, for kernels and the host alike. Pixels are packed into a word
 * with the first channel in the lowest byte. */
#ifndef JP_KERNELS_COLOR_H
#define JP_KERNELS_COLOR_H

#include "portable.h"

/* How a file's components become RGB. */
enum conversion { FROM_RGB, FROM_GRAY, FROM_YCBCR, FROM_CMYK, FROM_YCCK };

/* Not yet clamped. Cb and Cr are as stored: their bias of 128 is folded into the constant. */
FUNCTION i32 red_of(i32 y, i32 cr) {
    return (y * 65536 + 91881 * cr + (32768 - 128 * 91881)) >> 16;
}

FUNCTION i32 green_of(i32 y, i32 cb, i32 cr) {
    return (y * 65536 - 22554 * cb - 46802 * cr + (32768 + 128 * (22554 + 46802))) >> 16;
}

FUNCTION i32 blue_of(i32 y, i32 cb) {
    return (y * 65536 + 116130 * cb + (32768 - 128 * 116130)) >> 16;
}

FUNCTION u32 luma_of(u32 red, u32 green, u32 blue) {
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
}

FUNCTION u32 blue_chroma_of(u32 red, u32 green, u32 blue) {
    return (32768 * blue - 11059 * red - 21709 * green + 128 * 65536 + 32767) >> 16;
}

FUNCTION u32 red_chroma_of(u32 red, u32 green, u32 blue) {
    return (32768 * red - 27439 * green - 5329 * blue + 128 * 65536 + 32767) >> 16;
}

/* Files store inks inverted, so a channel's light is its ink times the black, rounded. */
FUNCTION u32 light_of(u32 ink, u32 black) {
    return (ink * black + 127) / 255;
}

FUNCTION u32 pack_pixel(u32 first, u32 second, u32 third) {
    return first | second << 8 | third << 16;
}

FUNCTION u32 rgb_pixel(u32 components, u32 conversion) {
    u32 a = components & 255, b = components >> 8 & 255, c = components >> 16 & 255;
    if (conversion == FROM_GRAY) return pack_pixel(a, a, a);
    if (conversion == FROM_YCBCR || conversion == FROM_YCCK) {
        u32 rgb = pack_pixel(clamp_byte(red_of((i32)a, (i32)c)),
                             clamp_byte(green_of((i32)a, (i32)b, (i32)c)),
                             clamp_byte(blue_of((i32)a, (i32)b)));
        if (conversion == FROM_YCBCR) return rgb;
        a = ~rgb & 255, b = ~rgb >> 8 & 255, c = ~rgb >> 16 & 255;
    }
    if (conversion == FROM_RGB) return pack_pixel(a, b, c);
    u32 black = components >> 24;
    return pack_pixel(light_of(a, black), light_of(b, black), light_of(c, black));
}

FUNCTION u32 ycbcr_pixel(u32 components, u32 conversion) {
    if (conversion == FROM_YCBCR) return components;
    if (conversion == FROM_GRAY) return pack_pixel(components & 255, 128, 128);
    u32 rgb = rgb_pixel(components, conversion);
    u32 red = rgb & 255, green = rgb >> 8 & 255, blue = rgb >> 16;
    return pack_pixel(luma_of(red, green, blue), blue_chroma_of(red, green, blue),
                      red_chroma_of(red, green, blue));
}

/* value * by / over, rounded, for numbers of up to 16 bits. */
FUNCTION u32 rescale(u32 value, u32 by, u32 over) {
    return by == over ? value : (value * by + over / 2) / over;
}

/* Pixels of any depth. */
struct depth {
    u32 channels, peak;
};

/* In place on four values: from grey, RGB or CMYK to grey, RGB or RGBA. */
FUNCTION void finish_pixel(u32 *value, struct depth in, struct depth out, bool reversed) {
    if (in.channels == 1) value[1] = value[2] = value[0];
    for (u32 c = 0; c < 3 && in.channels == 4; c++) value[c] = rescale(value[c], value[3], in.peak);
    u32 red = out.channels == 1 ? luma_of(value[0], value[1], value[2]) : value[0], blue = value[2];
    value[0] = rescale(reversed ? blue : red, out.peak, in.peak);
    value[1] = rescale(value[1], out.peak, in.peak);
    value[2] = rescale(reversed ? red : blue, out.peak, in.peak);
    value[3] = out.peak;
}

#endif
