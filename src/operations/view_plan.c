#include "operations/view_plan.h"

#include <string.h>

#include "image/format.h"
#include "operations/normalize.h"
#include "operations/resize_task.h"

enum { SCRATCH_ALIGNMENT = 256, PIXELS_FOR_A_GROUP = 4096, MOST_MEASURING_GROUPS = 128 };

/* Passes count samples in 32 bits. */
static const uint64_t MOST_PIXELS = 1 << 30;

struct planner {
    struct view_plan *plan;
    const struct view_rules *rules;
    /* The steps so far give the `window` of what is `held`, and then what the open stage does. */
    struct spot held;
    jp_rect window;
    uint32_t width, height;
    bool is_open;
    struct stage stage;
    unsigned next_wave;
    size_t place_bytes[2], measure_bytes;
};

jp_image image_of_tensor(const jp_tensor *tensor) {
    jp_image shape = {.width = tensor->width,
                      .height = tensor->height,
                      .format = tensor->format,
                      .sample = tensor->sample};
    return packed_image(&shape, JP_MEMORY_DEVICE, tensor->data, tensor->offset);
}

/* ---- Opening and closing stages ---- */

static bool has_open(const struct planner *planner, enum stage_kind kind) {
    return planner->is_open && kind_of(&planner->stage) == kind;
}

static jp_rect union_of(jp_rect a, jp_rect b) {
    if (!a.width) return b;
    uint32_t x = lesser(a.x, b.x), y = lesser(a.y, b.y);
    return (jp_rect){x, y, greater(a.x + a.width, b.x + b.width) - x,
                     greater(a.y + a.height, b.y + b.height) - y};
}

static jp_status check_size(const struct planner *planner, uint32_t width, uint32_t height) {
    uint64_t most =
        planner->rules->max_pixels < MOST_PIXELS ? planner->rules->max_pixels : MOST_PIXELS;
    if ((uint64_t)width * height <= most) return JP_OK;
    return FAIL(JP_ERROR_LIMIT, "a step's picture is %ux%u, over the limit of %llu pixels", width,
                height, (unsigned long long)most);
}

static jp_status add_stage(struct planner *planner) {
    struct view_plan *plan = planner->plan;
    struct stage *stage = &planner->stage;
    if (kind_of(stage) == STAGE_RESIZE) {
        jp_rect read = narrow_source(&stage->resize.x, &stage->resize.y);
        read.x += stage->window.x, read.y += stage->window.y;
        stage->window = read;
    }
    if (stage->from.place == IN_PICTURE) plan->needed = union_of(plan->needed, stage->window);
    stage->first_word = plan->words.first, stage->words = plan->words.count - plan->words.first;
    plan->words.first = plan->words.count;
    TRY(array_reserve(&plan->stages, plan->stage_count + 1, sizeof *stage));
    *stage_at(plan, plan->stage_count++) = *stage;
    planner->is_open = false;
    return JP_OK;
}

/* Has the open stage, if there is one, leave its result in the scratch. */
static jp_status close_stage(struct planner *planner) {
    if (!planner->is_open) return JP_OK;
    TRY(check_size(planner, planner->width, planner->height));
    struct stage *stage = &planner->stage;
    bool is_pass = kind_of(stage) == STAGE_PASS;
    bool is_wide = is_pass && stage->job.gather == GATHER_ACROSS && stage->job.reflects;
    jp_image result = {.width = planner->width,
                       .height = planner->height,
                       .format = planner->held.channels == 1 ? JP_FORMAT_GRAY : JP_FORMAT_RGB,
                       .sample = is_wide ? JP_SAMPLE_U16 : JP_SAMPLE_U8};
    enum holder place = planner->held.place == IN_EVEN ? IN_ODD : IN_EVEN;
    stage->to =
        (struct spot){place, 0, result.width, channel_count(&result), sample_bytes(&result)};
    if (is_pass) stage->job.layout = layout_of(&result, (jp_patches){0}, false);
    planner->place_bytes[place] = max_size(planner->place_bytes[place], packed_size(&result));
    planner->held = stage->to, planner->window = (jp_rect){0, 0, result.width, result.height};
    return add_stage(planner);
}

static jp_status open_stage(struct planner *planner, enum stage_kind kind) {
    TRY(close_stage(planner));
    while (planner->next_wave % STAGE_KINDS != kind) planner->next_wave++;
    planner->stage = (struct stage){.wave = planner->next_wave++,
                                    .view = planner->plan->view_count,
                                    .from = planner->held,
                                    .window = planner->window};
    planner->is_open = true;
    if (kind == STAGE_RESIZE) return JP_OK;
    planner->stage.job = (struct pass_job){.from_width = planner->width,
                                           .from_height = planner->height,
                                           .from_channels = planner->held.channels,
                                           .from_bytes = planner->held.sample_bytes,
                                           .width = planner->width,
                                           .height = planner->height};
    return JP_OK;
}

/* ---- Geometry ---- */

static uint32_t fill_of(const jp_step *step) {
    return step->fill[0] | step->fill[1] << 8 | step->fill[2] << 16;
}

static jp_filter filter_of(const struct planner *planner, const jp_step *step) {
    jp_filter usual = planner->rules->options->filter;
    return step->filter ? step->filter : usual ? usual : JP_FILTER_BILINEAR;
}

static jp_status resize(struct planner *planner, const jp_step *step) {
    const jp_load_options *options = planner->rules->options;
    uint32_t width = planner->width, height = planner->height;
    if (step->width == width && step->height == height) return JP_OK;
    TRY(open_stage(planner, STAGE_RESIZE));
    jp_filter filter = filter_of(planner, step);
    bool antialias = !step->no_antialias && !options->no_antialias;
    planner->stage.resize.x = axis_of_box(width, 0, (float)width, step->width, filter, antialias);
    planner->stage.resize.y =
        axis_of_box(height, 0, (float)height, step->height, filter, antialias);
    planner->stage.resize.vertical_first =
        goes_vertical_first(options->pass_order, width, height, step->width, step->height);
    planner->width = step->width, planner->height = step->height;
    return JP_OK;
}

/* `filling` is the step whose border it reaches into, or null. */
static jp_status pick(struct planner *planner, struct picking x, struct picking y,
                      const jp_step *filling) {
    struct pass_job *job = &planner->stage.job;
    bool continues = has_open(planner, STAGE_PASS) && job->gather <= GATHER_PICKED &&
                     (!filling || (!job->tone_count && job->fill == fill_of(filling)));
    if (!continues) TRY(open_stage(planner, STAGE_PASS));
    if (filling) job->fill = fill_of(filling);
    if (filling) TRY(check_size(planner, x.count, y.count));
    planner->width = x.count, planner->height = y.count;
    return plan_picking(job, &planner->plan->words, x, y,
                        filling ? filling->border : JP_BORDER_CONSTANT);
}

static void keep_outputs(struct axis *axis, uint32_t first, uint32_t count) {
    if (axis->reversed) first = axis->count - first - count;
    axis_keep(axis, (struct span){axis->first + first, count});
}

static jp_status crop_within(struct planner *planner, jp_rect rect) {
    if (rect.width == planner->width && rect.height == planner->height) return JP_OK;
    if (has_open(planner, STAGE_PASS)) {
        return pick(planner, (struct picking){rect.x, 1, rect.width},
                    (struct picking){rect.y, 1, rect.height}, NULL);
    }
    if (planner->is_open) {
        keep_outputs(&planner->stage.resize.x, rect.x, rect.width);
        keep_outputs(&planner->stage.resize.y, rect.y, rect.height);
    } else {
        jp_rect was = planner->window;
        planner->window = (jp_rect){was.x + rect.x, was.y + rect.y, rect.width, rect.height};
    }
    planner->width = rect.width, planner->height = rect.height;
    return JP_OK;
}

/* What a crop needs of one axis, which is never empty. A reflection may need all. */
static struct span needed_span(int64_t first, uint32_t count, uint32_t size, jp_border border) {
    int64_t end = first + count;
    bool reflects = border == JP_BORDER_REFLECT || border == JP_BORDER_REFLECT_101;
    if (reflects && (first < 0 || end > size)) return (struct span){0, size};
    first = first < 0 ? 0 : first < size ? first : size - 1;
    end = end > size ? size : end > first ? end : first + 1;
    return (struct span){(uint32_t)first, (uint32_t)(end - first)};
}

static jp_status crop(struct planner *planner, const jp_step *step) {
    struct span x = needed_span(step->x, step->width, planner->width, step->border);
    struct span y = needed_span(step->y, step->height, planner->height, step->border);
    TRY(crop_within(planner, (jp_rect){x.first, y.first, x.count, y.count}));
    struct picking across = {(int64_t)step->x - x.first, 1, step->width};
    struct picking down = {(int64_t)step->y - y.first, 1, step->height};
    bool is_within =
        !across.first && !down.first && across.count == x.count && down.count == y.count;
    return is_within ? JP_OK : pick(planner, across, down, step);
}

static jp_status mirror(struct planner *planner, bool left_right) {
    if (has_open(planner, STAGE_RESIZE)) {
        (left_right ? &planner->stage.resize.x : &planner->stage.resize.y)->reversed ^= 1;
        return JP_OK;
    }
    struct picking x = {0, 1, planner->width}, y = {0, 1, planner->height};
    struct picking *mirrored = left_right ? &x : &y;
    mirrored->first = mirrored->count - 1, mirrored->step = -1;
    return pick(planner, x, y, NULL);
}

static jp_status move(struct planner *planner, const jp_step *step) {
    jp_filter filter = filter_of(planner, step);
    if (filter != JP_FILTER_NEAREST && filter != JP_FILTER_BILINEAR &&
        filter != JP_FILTER_BICUBIC) {
        return FAIL(JP_ERROR_ARGUMENT, "an affine step is nearest, bilinear or bicubic");
    }
    TRY(check_size(planner, step->width, step->height));
    TRY(open_stage(planner, STAGE_PASS));
    planner->stage.job.fill = fill_of(step);
    planner->width = step->width, planner->height = step->height;
    return plan_affine(&planner->stage.job, &planner->plan->words, step, filter);
}

/* ---- Colours and neighbours ---- */

static jp_status add_tone(struct planner *planner, struct tone tone) {
    struct pass_job *job = &planner->stage.job;
    if (!has_open(planner, STAGE_PASS) || job->tone_count == MOST_TONES) {
        TRY(open_stage(planner, STAGE_PASS));
    }
    job->tones[job->tone_count++] = tone;
    return JP_OK;
}

static jp_status measure(struct planner *planner, enum measure what, double factor) {
    TRY(open_stage(planner, STAGE_MEASURE));
    TRY(check_size(planner, planner->width, planner->height));
    struct pass_job *job = &planner->stage.job;
    job->measure = what, job->factor = (float)factor;
    job->measuring_groups =
        lesser(divide_up(job->width * job->height, PIXELS_FOR_A_GROUP), MOST_MEASURING_GROUPS);
    planner->measure_bytes =
        max_size(planner->measure_bytes, BINS + job->measuring_groups * sizeof(uint32_t[BINS]));
    TRY(add_stage(planner));
    return add_tone(planner, (struct tone){.kind = TONE_MEASURED});
}

static jp_status sharpen(struct planner *planner, const jp_step *step) {
    TRY(open_stage(planner, STAGE_PASS));
    planner->stage.job.gather = GATHER_SHARPENED,
    planner->stage.job.factor = (float)step->values[0];
    return JP_OK;
}

static jp_status blur(struct planner *planner, const jp_step *step) {
    struct pass_job *job = &planner->stage.job;
    struct words *words = &planner->plan->words;
    unsigned each_way = step->kind == JP_STEP_BOX_BLURS ? BOXES_IN_A_BLUR : 1;
    for (unsigned i = 0; i < 2 * each_way; i++) {
        bool across = i < each_way;
        TRY(open_stage(planner, STAGE_PASS));
        TRY(step->kind == JP_STEP_BOX_BLURS
                ? plan_box(job, words, step->values[0], across)
                : plan_gaussian(job, words, step->values[0], across ? step->width : step->height,
                                across));
    }
    return JP_OK;
}

static jp_status erase(struct planner *planner, const jp_step *step, jp_sample sample) {
    struct words *words = &planner->plan->words;
    struct erasure erasure = {(uint32_t)step->x, (uint32_t)step->y, step->width, step->height,
                              .is_noise = step->kind == JP_STEP_NOISE};
    for (unsigned c = 0; c < 3; c++)
        erasure.samples[c] = bits_of_sample((float)step->values[c], sample);
    if (erasure.is_noise) erasure.samples[0] = (uint32_t)step->values[0];
    if (!has_open(planner, STAGE_PASS)) TRY(open_stage(planner, STAGE_PASS));
    struct pass_job *job = &planner->stage.job;
    if (!job->erasure_count++) job->first_erasure = (uint32_t)(words->count - words->first);
    planner->stage.has_noise |= erasure.is_noise;
    uint32_t *room;
    TRY(add_words(words, sizeof erasure / sizeof *room, &room));
    memcpy(room, &erasure, sizeof erasure);
    return JP_OK;
}

/* ---- A whole view ---- */

static jp_status plan_step(struct planner *planner, const jp_step *step, jp_sample sample) {
    switch (step->kind) {
    case JP_STEP_CROP: return crop(planner, step);
    case JP_STEP_RESIZE: return resize(planner, step);
    case JP_STEP_MIRROR_LEFT_RIGHT: return mirror(planner, true);
    case JP_STEP_MIRROR_TOP_BOTTOM: return mirror(planner, false);
    case JP_STEP_AFFINE: return move(planner, step);
    case JP_STEP_CONTRAST: return measure(planner, MEASURE_CONTRAST, step->values[0]);
    case JP_STEP_AUTOCONTRAST: return measure(planner, MEASURE_RANGE, 0);
    case JP_STEP_EQUALIZE: return measure(planner, MEASURE_EQUALITY, 0);
    case JP_STEP_SHARPNESS: return sharpen(planner, step);
    case JP_STEP_GAUSSIAN_BLUR:
    case JP_STEP_BOX_BLURS: return blur(planner, step);
    case JP_STEP_ERASE:
    case JP_STEP_NOISE: return erase(planner, step, sample);
    default: return add_tone(planner, tone_of(step));
    }
}

static jp_status store(struct planner *planner, const jp_view *view) {
    jp_image to = image_of_tensor(&view->to);
    if (planner->width != to.width || planner->height != to.height) {
        return FAIL(JP_ERROR_ARGUMENT, "the steps give %ux%u, but the view's tensor is %ux%u",
                    planner->width, planner->height, to.width, to.height);
    }
    bool swaps = has_blue_first(format_of(to.format)) !=
                 has_blue_first(format_of(planner->rules->picture->format));
    bool suits_a_resize =
        !swaps && !view->patches.width && channel_count(&to) == planner->held.channels;
    if (!planner->is_open || (has_open(planner, STAGE_RESIZE) && !suits_a_resize)) {
        TRY(open_stage(planner, STAGE_PASS));
    }
    if (has_open(planner, STAGE_PASS))
        planner->stage.job.layout = layout_of(&to, view->patches, swaps);
    planner->stage.to.place = IN_TENSOR;
    return add_stage(planner);
}

static void place_scratch(const struct planner *planner, size_t first_stage) {
    struct view_plan *plan = planner->plan;
    size_t even = plan->scratch_bytes;
    size_t odd = even + round_up(planner->place_bytes[IN_EVEN], SCRATCH_ALIGNMENT);
    size_t measures = odd + round_up(planner->place_bytes[IN_ODD], SCRATCH_ALIGNMENT);
    plan->scratch_bytes = measures + round_up(planner->measure_bytes, SCRATCH_ALIGNMENT);
    for (size_t i = first_stage; i < plan->stage_count; i++) {
        struct stage *stage = stage_at(plan, i);
        stage->from.offset = stage->from.place == IN_EVEN ? even : odd;
        stage->to.offset = stage->to.place == IN_EVEN ? even : odd;
        stage->measures = measures;
    }
}

jp_status plan_view(struct view_plan *plan, const jp_view *view, const struct view_rules *rules) {
    const jp_image *picture = rules->picture;
    struct planner planner = {.plan = plan,
                              .rules = rules,
                              .held = {IN_PICTURE, 0, 0, channel_count(picture), 1},
                              .window = {0, 0, picture->width, picture->height},
                              .width = picture->width,
                              .height = picture->height};
    size_t first_stage = plan->stage_count;
    for (size_t i = 0; i < view->step_count; i++) {
        TRY(plan_step(&planner, &view->steps[i], view->to.sample));
    }
    TRY(store(&planner, view));
    place_scratch(&planner, first_stage);
    plan->view_count++;
    return JP_OK;
}

void view_plan_free(struct view_plan *plan) {
    free(plan->stages.items);
    free(plan->words.array.items);
}
