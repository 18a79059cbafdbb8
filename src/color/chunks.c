#include "color/chunks.h"

#include <lcms2.h>

#include "codecs/png_chunks.h"

struct space {
    cmsCIExyY white;
    cmsCIExyYTRIPLE primaries;
    double gamma; /* 0 for sRGB's curve */
};

static const struct space SRGB = {
    {0.3127, 0.3290, 1}, {{0.64, 0.33, 1}, {0.3, 0.6, 1}, {0.15, 0.06, 1}}, 0};

static struct view find_chunk(struct view rest, const char *name) {
    for (struct chunk chunk; next_chunk(&rest, &chunk);) {
        if (is_chunk(&chunk, name)) return chunk.data;
    }
    return (struct view){0};
}

/* ITU-T H.273's numbers. Screens show the curves of video as sRGB's. */
static bool read_codes(const uint8_t *codes, struct space *space) {
    enum { BT709 = 1, UNSPECIFIED = 2, BT2020 = 9, DISPLAY_P3 = 12 };
    enum { GAMMA_22 = 4, GAMMA_28 = 5, LINEAR = 8 };
    static const uint8_t LIKE_SRGB[] = {1, 2, 6, 13, 14, 15};
    if (codes[0] == BT2020) {
        space->primaries =
            (cmsCIExyYTRIPLE){{0.708, 0.292, 1}, {0.17, 0.797, 1}, {0.131, 0.046, 1}};
    } else if (codes[0] == DISPLAY_P3) {
        space->primaries = (cmsCIExyYTRIPLE){{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}};
    } else if (codes[0] != BT709 && codes[0] != UNSPECIFIED) {
        return false;
    }
    space->gamma = codes[1] == GAMMA_22 ? 2.2 : codes[1] == GAMMA_28 ? 2.8 : codes[1] == LINEAR;
    return space->gamma != 0 || memchr(LIKE_SRGB, codes[1], sizeof LIKE_SRGB);
}

static double number_at(struct view numbers, size_t index) {
    return big_endian_32(numbers.data + 4 * index) / 1e5;
}

static cmsCIExyY point_at(struct view numbers, size_t index) {
    return (cmsCIExyY){number_at(numbers, 2 * index), number_at(numbers, 2 * index + 1), 1};
}

/* cICP ranks above sRGB, and that above the rest. A gamma of 2.2 is how writers say sRGB. */
static bool read_space(struct view chunks, struct space *space) {
    struct view codes = find_chunk(chunks, "cICP"), gamma = find_chunk(chunks, "gAMA");
    struct view points = find_chunk(chunks, "cHRM");
    if (codes.size >= 2) return read_codes(codes.data, space);
    if (find_chunk(chunks, "sRGB").size) return true;
    double power = gamma.size >= 4 ? number_at(gamma, 0) : 0;
    if (power > 0 && (power < 0.445 || power > 0.465)) space->gamma = 1 / power;
    if (points.size >= 32) {
        space->white = point_at(points, 0);
        space->primaries =
            (cmsCIExyYTRIPLE){point_at(points, 1), point_at(points, 2), point_at(points, 3)};
    }
    return true;
}

void *profile_of_chunks(struct view chunks) {
    enum { WITH_LINEAR_START = 4 };
    static const double SRGB_CURVE[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    struct space space = SRGB;
    if (!read_space(chunks, &space)) return NULL;
    cmsToneCurve *curve = space.gamma != 0
                              ? cmsBuildGamma(NULL, space.gamma)
                              : cmsBuildParametricToneCurve(NULL, WITH_LINEAR_START, SRGB_CURVE);
    if (!curve) return NULL;
    cmsHPROFILE profile = cmsCreateRGBProfile(&space.white, &space.primaries,
                                              (cmsToneCurve *[]){curve, curve, curve});
    cmsFreeToneCurve(curve);
    return profile;
}

size_t write_display_p3(uint8_t *profile, uint32_t capacity) {
    static const uint8_t CHUNK[] = {0, 0, 0, 4, 'c', 'I', 'C', 'P', 12, 13, 0, 1, 0, 0, 0, 0};
    cmsHPROFILE made = profile_of_chunks((struct view){CHUNK, sizeof CHUNK});
    bool is_written = made && cmsSaveProfileToMem(made, profile, &capacity);
    if (made) cmsCloseProfile(made);
    return is_written ? capacity : 0;
}
