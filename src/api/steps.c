#include "api/steps.h"

#include <math.h>

#include "api/call.h"

enum { MOST_STEPS = 1024, FURTHEST = 1 << 24, MOST_TAPS = 255 };

/* Beyond this a blend would not fit an integer. */
static const double LARGEST_FACTOR = 1 << 20;

static jp_status check_range(const char *name, double value, double lowest, double highest) {
    if (value >= lowest && value <= highest) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "its %s is %.10g, but must be from %.10g to %.10g", name, value,
                lowest, highest);
}

static jp_status check_size(const jp_step *step, double highest) {
    TRY(check_range("width", step->width, 1, highest));
    return check_range("height", step->height, 1, highest);
}

static jp_status check_rectangle(const jp_step *step, double lowest) {
    TRY(check_range("x", step->x, lowest, FURTHEST));
    TRY(check_range("y", step->y, lowest, FURTHEST));
    return check_size(step, FURTHEST);
}

static jp_status check_crop(const jp_step *step) {
    if ((unsigned)step->border > JP_BORDER_REFLECT_101 || step->border == JP_BORDER_UNTOUCHED) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a border for a crop", (int)step->border);
    }
    return check_rectangle(step, -FURTHEST);
}

static jp_status check_gaussian_blur(const jp_step *step) {
    TRY(check_size(step, MOST_TAPS));
    if (step->width % 2 && step->height % 2 && step->values[0] > 0) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "a blur's sides are odd, and its deviation is above zero");
}

static jp_status check_noise(const jp_step *step, jp_sample sample) {
    if (sample == JP_SAMPLE_U8) return FAIL(JP_ERROR_ARGUMENT, "an 8-bit tensor cannot take noise");
    TRY(check_range("seed", step->values[0], 0, UINT32_MAX));
    return check_rectangle(step, 0);
}

static jp_status check_step(const jp_step *step, jp_sample sample) {
    TRY(check_reserved(step->reserved, sizeof step->reserved, "jp_step"));
    TRY(check_filter_and_order(step->filter, JP_PASS_ORDER_PILLOW_13));
    for (size_t i = 0; i < COUNT_OF(step->values); i++) {
        if (!isfinite(step->values[i])) return FAIL(JP_ERROR_ARGUMENT, "a value is not finite");
    }
    switch (step->kind) {
    case JP_STEP_CROP: return check_crop(step);
    case JP_STEP_RESIZE:
    case JP_STEP_AFFINE: return check_size(step, FURTHEST);
    case JP_STEP_BRIGHTNESS:
    case JP_STEP_CONTRAST:
    case JP_STEP_SATURATION:
    case JP_STEP_SHARPNESS:
        return check_range("factor", step->values[0], -LARGEST_FACTOR, LARGEST_FACTOR);
    case JP_STEP_HUE:
    case JP_STEP_SOLARIZE: return check_range("x", step->x, -FURTHEST, FURTHEST);
    case JP_STEP_LIFT: return check_range("y", step->y, -FURTHEST, FURTHEST);
    case JP_STEP_POSTERIZE: return check_range("number of bits", step->x, 0, 8);
    case JP_STEP_GAUSSIAN_BLUR: return check_gaussian_blur(step);
    case JP_STEP_BOX_BLURS: return check_range("radius", step->values[0], 0, 100);
    case JP_STEP_ERASE: return check_rectangle(step, 0);
    case JP_STEP_NOISE: return check_noise(step, sample);
    case JP_STEP_MIRROR_LEFT_RIGHT:
    case JP_STEP_MIRROR_TOP_BOTTOM:
    case JP_STEP_AUTOCONTRAST:
    case JP_STEP_EQUALIZE: return JP_OK;
    }
    return FAIL(JP_ERROR_ARGUMENT, "%d is not a kind of step", (int)step->kind);
}

static bool erases(const jp_step *step) {
    return step->kind == JP_STEP_ERASE || step->kind == JP_STEP_NOISE;
}

jp_status check_steps(const jp_view *view) {
    if (view->step_count > MOST_STEPS) {
        return FAIL(JP_ERROR_ARGUMENT, "it has %zu steps, over %d", view->step_count, MOST_STEPS);
    }
    if (view->step_count && !view->steps) return FAIL(JP_ERROR_ARGUMENT, "its steps are null");
    for (size_t i = 0; i < view->step_count; i++) {
        const jp_step *step = &view->steps[i];
        jp_status status = i && erases(step - 1) && !erases(step)
                               ? FAIL(JP_ERROR_ARGUMENT, "only erasing can follow erasing")
                               : check_step(step, view->to.sample);
        if (status < 0) return blame(status, "step", i);
    }
    return JP_OK;
}
