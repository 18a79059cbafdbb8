#include "color/transform.h"

#include <lcms2.h>
#include <math.h>

#include "color/chunks.h"

enum { PADDED_RGB = TYPE_RGBA_8, INVERTED_CMYK = TYPE_CMYK_8_REV };

static double srgb_light(double level) {
    return level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
}

static i32 fixed_light(double light) {
    return light > 0 ? (i32)lround(fmin(light, 1) * FULL_LIGHT) : 0;
}

static void fill_levels(struct color_tables *tables) {
    for (unsigned level = 0, light = 0; level < 256; level++) {
        double end = srgb_light((level + 0.5) / 255) * FULL_LIGHT;
        while (light <= FULL_LIGHT && light < end) tables->levels[light++] = (u8)level;
    }
}

static cmsHTRANSFORM to_srgb(cmsHPROFILE from, cmsUInt32Number format, cmsHPROFILE srgb) {
    return cmsCreateTransform(from, format, srgb, PADDED_RGB, INTENT_PERCEPTUAL, cmsFLAGS_NOCACHE);
}

static bool build_gray(struct color_tables *tables, cmsHPROFILE profile, cmsHPROFILE srgb) {
    cmsHTRANSFORM transform = cmsCreateTransform(profile, TYPE_GRAY_8, srgb, TYPE_RGB_8,
                                                 INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE);
    if (!transform) return false;
    for (unsigned level = 0; level < 256; level++) {
        uint8_t gray = (uint8_t)level, rgb[3];
        cmsDoTransform(transform, &gray, rgb, 1);
        for (unsigned c = 0; c < 3; c++) {
            tables->light[c][level] = fixed_light(srgb_light(rgb[1] / 255.0));
            tables->matrix[c][c] = FULL_LIGHT;
        }
    }
    cmsDeleteTransform(transform);
    return true;
}

static bool read_primaries(cmsHPROFILE profile, cmsCIEXYZ primaries[3]) {
    static const cmsTagSignature TAGS[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                           cmsSigBlueColorantTag};
    for (unsigned c = 0; c < 3; c++) {
        const cmsCIEXYZ *found = cmsReadTag(profile, TAGS[c]);
        if (!found) return false;
        primaries[c] = *found;
    }
    return true;
}

static double determinant(cmsCIEXYZ a, cmsCIEXYZ b, cmsCIEXYZ c) {
    return a.X * (b.Y * c.Z - b.Z * c.Y) - a.Y * (b.X * c.Z - b.Z * c.X) +
           a.Z * (b.X * c.Y - b.Y * c.X);
}

/* Each of the profile's primaries as a mix of sRGB's, by Cramer's rule. Returns false for a row
 * that is not a number, or whose magnitudes add up to about 8, where mixed_light would overflow. */
static bool build_matrix(struct color_tables *tables, cmsHPROFILE profile, cmsHPROFILE srgb) {
    cmsCIEXYZ own[3], usual[3];
    if (!read_primaries(profile, own) || !read_primaries(srgb, usual)) return false;
    for (unsigned row = 0; row < 3; row++) {
        double magnitude = 0;
        for (unsigned column = 0; column < 3; column++) {
            cmsCIEXYZ mix[] = {usual[0], usual[1], usual[2]};
            mix[row] = own[column];
            double share =
                determinant(mix[0], mix[1], mix[2]) / determinant(usual[0], usual[1], usual[2]);
            if (!((magnitude += fabs(share)) < 7.9)) return false;
            tables->matrix[row][column] = (i32)lround(share * FULL_LIGHT);
        }
    }
    return true;
}

static bool build_curves(struct color_tables *tables, cmsHPROFILE profile) {
    static const cmsTagSignature TAGS[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
    for (unsigned c = 0; c < 3; c++) {
        const cmsToneCurve *curve = cmsReadTag(profile, TAGS[c]);
        if (!curve) return false;
        for (unsigned level = 0; level < 256; level++)
            tables->light[c][level] = fixed_light(cmsEvalToneCurveFloat(curve, (float)level / 255));
    }
    return true;
}

/* The many profiles that are called sRGB differ from each other by about a level. */
static bool is_near_srgb(const struct color_tables *tables) {
    enum { MOST_OFF = 1, MOST_MIXED = FULL_LIGHT / 1000 };
    for (unsigned c = 0; c < 3; c++) {
        for (int level = 0; level < 256; level++) {
            if (abs(tables->levels[tables->light[c][level]] - level) > MOST_OFF) return false;
        }
        for (unsigned k = 0; k < 3; k++) {
            if (abs(tables->matrix[c][k] - (c == k) * FULL_LIGHT) > MOST_MIXED) return false;
        }
    }
    return true;
}

/* Returns the problem, or null. Grey profiles and those of curves and primaries become tables,
 * which a kernel can apply. Any other is left to Little CMS. */
static const char *build_from(struct color_transform *transform, cmsHPROFILE profile,
                              unsigned channels, cmsHPROFILE srgb) {
    static const char BROKEN[] = "the colour profile is broken, so the colours stay as they are";
    if (!profile || !srgb) return BROKEN;
    cmsColorSpaceSignature space = cmsGetColorSpace(profile);
    bool is_rgb = space == cmsSigRgbData;
    if (channels == 4 ? space != cmsSigCmykData
                      : !is_rgb && (channels > 1 || space != cmsSigGrayData)) {
        return "the colour profile is for another colour space, so the colours stay as they are";
    }
    struct color_tables *tables = &transform->tables;
    bool has_tables = space == cmsSigGrayData
                          ? build_gray(tables, profile, srgb)
                          : is_rgb && !cmsIsCLUT(profile, INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT) &&
                                build_curves(tables, profile) &&
                                build_matrix(tables, profile, srgb);
    if (has_tables) {
        fill_levels(tables);
        transform->method = is_near_srgb(tables) ? COLORS_STAY : COLORS_BY_MATRIX;
        return NULL;
    }
    transform->grid = to_srgb(profile, is_rgb ? PADDED_RGB : INVERTED_CMYK, srgb);
    if (!transform->grid) return BROKEN;
    transform->method = COLORS_BY_GRID;
    return NULL;
}

void build_transform(struct color_transform *transform, struct color_source source) {
    cmsHPROFILE srgb = cmsCreate_sRGBProfile();
    cmsHPROFILE profile =
        source.is_profile
            ? cmsOpenProfileFromMem(source.bytes.data, (cmsUInt32Number)source.bytes.size)
            : profile_of_chunks(source.bytes);
    transform->problem =
        profile || source.is_profile
            ? build_from(transform, profile, source.channels, srgb)
            : "the colours are of high dynamic range or of an unknown kind, and stay as they are";
    if (profile) cmsCloseProfile(profile);
    if (srgb) cmsCloseProfile(srgb);
}

void free_transform(struct color_transform *transform) {
    if (transform->grid) cmsDeleteTransform(transform->grid);
}

void run_grid(const struct color_transform *transform, uint8_t *pixels, uint32_t count) {
    cmsDoTransform(transform->grid, pixels, pixels, count);
}
