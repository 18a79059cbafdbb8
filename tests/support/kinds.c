#include "kinds.h"

#include "reference.h"

static void make_lossless(recipe *plan) {
    plan->precision = random_between(2, 16);
    plan->predictor = (int)random_between(1, 7);
    plan->sampling = SAMPLING_444;
    plan->restart_rows = plan->restart_mcus % 4;
    plan->restart_mcus = 0;
    /* A colour transform would lose bits. */
    if (plan->color == JP_COLOR_YCBCR) plan->color = JP_COLOR_RGB;
    if (plan->color == JP_COLOR_YCCK) plan->color = JP_COLOR_CMYK;
}

recipe random_recipe_of(file_kind kind, uint32_t max_side) {
    recipe plan = random_recipe(max_side);
    if (kind >= KIND_TWELVE_BITS) {
        need_deep_oracle();
        plan.precision = 12;
        plan.tables = TABLES_OPTIMIZED;
    }
    if (kind == KIND_LOSSLESS) make_lossless(&plan);
    if (kind == KIND_ARITHMETIC) {
        plan.arithmetic = true;
        plan.tables = TABLES_STANDARD;
    }
    plan.progressive = kind == KIND_PROGRESSIVE || kind == KIND_TWELVE_BITS_PROGRESSIVE ||
                       (plan.arithmetic && random_one_in(2));
    /* libjpeg's own script needs all components in one MCU. */
    plan.script = plan.scan_of[1] || !random_one_in(4) ? SCRIPT_RANDOM : SCRIPT_LIBJPEG;
    return plan;
}

file_kind random_kind(void) {
    return (file_kind)random_between(KIND_SEQUENTIAL,
                                     ORACLE_IS_DEEP ? KIND_LOSSLESS : KIND_ARITHMETIC);
}

jp_image random_deep_layout(void) {
    jp_image layout = {0};
    layout.format = (jp_format)random_between(JP_FORMAT_RGB, JP_FORMAT_GRAY);
    layout.memory = (jp_memory)random_between(JP_MEMORY_DEVICE, JP_MEMORY_PINNED);
    layout.sample = random_one_in(3) ? JP_SAMPLE_U8 : JP_SAMPLE_U16;
    if (random_one_in(2))
        layout.bit_depth = random_between(2, layout.sample == JP_SAMPLE_U8 ? 8 : 16);
    return layout;
}

job *batch_add_any_depth(batch *work, recipe plan) {
    job *item = batch_add_varied(work, plan);
    if (plan.precision || random_one_in(4)) item->layout = random_deep_layout();
    return item;
}

void job_scale(job *item, uint32_t scale) {
    jp_info info;
    assert_ok(jp_probe(item->file.data, item->file.size, &info));
    bool turned = item->orientation >= 5;
    uint32_t width = ((turned ? info.height : info.width) + scale - 1) / scale;
    uint32_t height = ((turned ? info.width : info.height) + scale - 1) / scale;
    item->scale = scale;
    item->crop = random_one_in(2) ? random_rect(width, height) : (jp_rect){0};
}
