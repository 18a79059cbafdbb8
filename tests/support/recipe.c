#include "recipe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "expected.h"
#include "random.h"
#include "reference.h"
#include "script.h"
#include "suite.h"

enum { LONGEST_CODE = 16, DC_SYMBOLS = 12, AC_SYMBOLS = 162, DEFAULT_QUALITY = 85 };

unsigned component_count(jp_color_space color) {
    if (color == JP_COLOR_GRAY) return 1;
    return color == JP_COLOR_CMYK || color == JP_COLOR_YCCK ? 4 : 3;
}

static int factor(uint8_t value) {
    return value ? value : 1;
}

static void set_color(j_compress_ptr encoder, jp_color_space color) {
    static const J_COLOR_SPACE inputs[] = {[1] = JCS_GRAYSCALE, [3] = JCS_RGB, [4] = JCS_CMYK};
    static const J_COLOR_SPACE stored[] = {
        [JP_COLOR_UNKNOWN] = JCS_YCbCr, [JP_COLOR_GRAY] = JCS_GRAYSCALE,
        [JP_COLOR_YCBCR] = JCS_YCbCr,   [JP_COLOR_RGB] = JCS_RGB,
        [JP_COLOR_CMYK] = JCS_CMYK,     [JP_COLOR_YCCK] = JCS_YCCK};
    encoder->input_components = (int)component_count(color);
    encoder->in_color_space = inputs[encoder->input_components];
    jpeg_set_defaults(encoder);
    jpeg_set_colorspace(encoder, stored[color]);
}

/* Keeps the table's symbols, and deals them lengths that leave the all-ones code unused. */
static void randomize_table(JHUFF_TBL *table, unsigned symbols, unsigned shortest) {
    uint32_t spare_codes = (1U << LONGEST_CODE) - 1 - symbols;
    memset(table->bits, 0, sizeof table->bits);
    for (unsigned i = 0; i < symbols; i++) {
        unsigned length = random_between(shortest, LONGEST_CODE);
        while ((1U << (LONGEST_CODE - length)) - 1 > spare_codes) length++;
        spare_codes -= (1U << (LONGEST_CODE - length)) - 1;
        table->bits[length]++;

        size_t other = random_below(i + 1);
        UINT8 symbol = table->huffval[i];
        table->huffval[i] = table->huffval[other];
        table->huffval[other] = symbol;
    }
}

static void set_huffman_tables(j_compress_ptr encoder, huffman_tables kind) {
    encoder->optimize_coding = kind == TABLES_OPTIMIZED;
    for (int slot = 2; slot < NUM_HUFF_TBLS; slot++) {
        encoder->dc_huff_tbl_ptrs[slot] = jpeg_alloc_huff_table((j_common_ptr)encoder);
        encoder->ac_huff_tbl_ptrs[slot] = jpeg_alloc_huff_table((j_common_ptr)encoder);
        *encoder->dc_huff_tbl_ptrs[slot] = *encoder->dc_huff_tbl_ptrs[slot - 2];
        *encoder->ac_huff_tbl_ptrs[slot] = *encoder->ac_huff_tbl_ptrs[3 - slot];
    }
    if (kind != TABLES_RANDOM && kind != TABLES_LONG) return;
    unsigned shortest = kind == TABLES_LONG ? 11 : 1;
    for (int slot = 0; slot < NUM_HUFF_TBLS; slot++) {
        randomize_table(encoder->dc_huff_tbl_ptrs[slot], DC_SYMBOLS, shortest);
        randomize_table(encoder->ac_huff_tbl_ptrs[slot], AC_SYMBOLS, shortest);
    }
}

static void set_quantizers(j_compress_ptr encoder, const recipe *plan) {
    int quality = plan->quality ? plan->quality : DEFAULT_QUALITY;
    jpeg_set_quality(encoder, quality, !plan->wide_quantizers);
    for (int slot = 2; slot < NUM_QUANT_TBLS; slot++) {
        unsigned steps[DCTSIZE2];
        for (int i = 0; i < DCTSIZE2; i++) steps[i] = random_between(8, 80);
        jpeg_add_quant_table(encoder, slot, steps, jpeg_quality_scaling(quality),
                             !plan->wide_quantizers);
    }
}

static void set_component(jpeg_component_info *component, int index, const recipe *plan) {
    component->h_samp_factor = factor(plan->sampling.x[index]);
    component->v_samp_factor = factor(plan->sampling.y[index]);
    if (plan->slots == SLOTS_SHARED) {
        component->dc_tbl_no = component->ac_tbl_no = 0;
    } else if (plan->slots == SLOTS_DISTINCT) {
        component->dc_tbl_no = component->ac_tbl_no = component->quant_tbl_no = index;
    } else if (plan->slots == SLOTS_RANDOM) {
        component->dc_tbl_no = (int)random_below(NUM_HUFF_TBLS);
        component->ac_tbl_no = (int)random_below(NUM_HUFF_TBLS);
        component->quant_tbl_no = (int)random_below(NUM_QUANT_TBLS);
    }
}

static void set_scans(j_compress_ptr encoder, const recipe *plan, jpeg_scan_info *scans) {
#if ORACLE_IS_DEEP
    if (plan->predictor) {
        jpeg_enable_lossless(encoder, plan->predictor, 0);
        return;
    }
#endif
    if (plan->progressive && plan->script != SCRIPT_LIBJPEG) {
        set_script(encoder, plan->script);
        return;
    }
    if (plan->progressive) {
        jpeg_simple_progression(encoder);
        return;
    }
    encoder->scan_info = scans;
    for (int i = 0; i < encoder->num_components; i++) {
        jpeg_scan_info *scan = &scans[plan->scan_of[i]];
        encoder->num_scans += scan->comps_in_scan == 0;
        scan->component_index[scan->comps_in_scan++] = i;
        scan->Se = DCTSIZE2 - 1;
    }
}

/* Grainy pictures get grain in their low bits too. */
static void write_deep_row(j_compress_ptr encoder, const recipe *plan, const uint8_t *row) {
    size_t count = (size_t)plan->width * component_count(plan->color);
    uint16_t *wide = allocate(count * sizeof *wide);
    size_t grain = plan->content <= CONTENT_NOISE ? 1U << (plan->precision - 8) : 1;
    for (size_t i = 0; i < count; i++)
        wide[i] = (uint16_t)(rescale(row[i], 8, plan->precision) ^ random_below(grain));
#if ORACLE_IS_DEEP
    if (plan->precision > 12)
        jpeg16_write_scanlines(encoder, &wide, 1);
    else
        jpeg12_write_scanlines(encoder, &(J12SAMPROW){(J12SAMPROW)wide}, 1);
#else
    (void)encoder;
#endif
    free(wide);
}

static void write_rows(j_compress_ptr encoder, const recipe *plan) {
    unsigned components = component_count(plan->color);
    size_t count = (size_t)plan->width * components;
    uint8_t *row = allocate(count);
    for (uint32_t y = 0; y < plan->height; y++) {
        paint_row(plan->content, plan->width, plan->height, y, components, row);
        for (size_t i = 0; plan->precision < 8 && i < count; i++) row[i] >>= 8 - plan->precision;
        if (plan->precision > 8)
            write_deep_row(encoder, plan, row);
        else
            jpeg_write_scanlines(encoder, &row, 1);
    }
    free(row);
}

/* libjpeg's own error handler ends the program, which suits a mistake in a recipe. */
bytes make_jpeg(recipe plan) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    errors.trace_level = -1; /* silences the caution about 16-bit quantisers */
    jpeg_create_compress(&encoder);
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&encoder, &data, &size);

    jpeg_scan_info scans[4] = {0};
    encoder.image_width = plan.width;
    encoder.image_height = plan.height;
    set_color(&encoder, plan.color);
    if (!plan.precision) plan.precision = 8;
    encoder.data_precision = (int)plan.precision;
    set_quantizers(&encoder, &plan);
    set_huffman_tables(&encoder, plan.tables);
    for (int i = 0; i < encoder.num_components; i++) set_component(&encoder.comp_info[i], i, &plan);
    set_scans(&encoder, &plan, scans);
    encoder.arith_code = plan.arithmetic;
    encoder.restart_interval = plan.restart_mcus;
    encoder.restart_in_rows = (int)plan.restart_rows;

    jpeg_start_compress(&encoder, TRUE);
    write_rows(&encoder, &plan);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    bytes file = bytes_copy(data, size);
    free(data);
    return file;
}

bytes make_photo(uint32_t width, uint32_t height) {
    return make_jpeg((recipe){.width = width, .height = height, .sampling = SAMPLING_420});
}

static bool all_divide_the_largest(const uint8_t *factors, unsigned count) {
    int largest = 1;
    for (unsigned i = 0; i < count; i++)
        if (factors[i] > largest) largest = factors[i];
    for (unsigned i = 0; i < count; i++)
        if (largest % factor(factors[i])) return false;
    return true;
}

bool sampling_is_whole(sampling factors, unsigned components) {
    return all_divide_the_largest(factors.x, components) &&
           all_divide_the_largest(factors.y, components);
}

void set_sampling(recipe *plan, sampling factors) {
    plan->sampling = factors;
    int blocks = 0;
    for (unsigned i = 0; i < component_count(plan->color); i++)
        blocks += factor(factors.x[i]) * factor(factors.y[i]);
    if (blocks <= C_MAX_BLOCKS_IN_MCU) return;
    for (uint8_t i = 0; i < 4; i++) plan->scan_of[i] = i;
}

/* Mostly the samplings that cameras write, since those have paths of their own. */
static sampling random_sampling(unsigned components) {
    static const sampling common[] = {{{1}, {1}}, {{2}, {2}}, {{2}, {1}}, {{1}, {2}}, {{4}, {1}}};
    static const uint8_t factors[] = {1, 1, 1, 1, 2, 2, 3, 4};
    sampling chosen = RANDOM_ITEM(common);
    if (!random_one_in(3)) return chosen;
    do {
        for (unsigned i = 0; i < components; i++) {
            chosen.x[i] = RANDOM_ITEM(factors);
            chosen.y[i] = RANDOM_ITEM(factors);
        }
    } while (!sampling_is_whole(chosen, components));
    return chosen;
}

recipe random_recipe_in(jp_color_space color, uint32_t max_side) {
    static const content contents[] = {CONTENT_PHOTO, CONTENT_PHOTO, CONTENT_NOISE,
                                       CONTENT_GRADIENT, CONTENT_PRODUCT_SHOT};
    recipe plan = {.color = color};
    plan.width = random_between(1, max_side);
    plan.height = random_between(1, max_side);
    plan.content = RANDOM_ITEM(contents);
    plan.quality = (int)random_between(20, 100);
    plan.tables = random_one_in(2) ? TABLES_OPTIMIZED : TABLES_STANDARD;
    if (random_one_in(4)) plan.slots = (table_slots)random_between(SLOTS_SHARED, SLOTS_RANDOM);
    if (random_one_in(4)) plan.restart_mcus = random_between(1, 20);
    set_sampling(&plan, random_sampling(component_count(color)));
    return plan;
}

recipe random_recipe(uint32_t max_side) {
    jp_color_space any = (jp_color_space)random_between(JP_COLOR_GRAY, JP_COLOR_YCCK);
    return random_recipe_in(random_one_in(2) ? JP_COLOR_YCBCR : any, max_side);
}

static void set_lone_coefficient(bytes *file, unsigned scan, unsigned value) {
    unsigned size = 0;
    while (value >> size) size++;
    /* The code 0 is the value's size, and 10 ends the band. Ones fill the second byte. */
    const uint8_t table[1 + 16 + 2] = {0x10, 1, 1, [17] = size, 0};
    unsigned spare = 13 - size, bits = (((value << 2 | 2) + 1) << spare) - 1;
    size_t at = scan_data_offset(*file, scan);
    file->data[at] = bits & 0xFF;
    bytes_insert_repeated(file, at, bits >> 8, 1);
    insert_segment(file, marker_offset(*file, MARKER_SOS, scan), MARKER_DHT, table, sizeof table);
}

bytes make_lone_coefficient(scan_script script, unsigned scan, unsigned value) {
    bytes file = make_jpeg((recipe){.width = 8,
                                    .height = 8,
                                    .content = CONTENT_BLACK,
                                    .color = JP_COLOR_GRAY,
                                    .quality = 100,
                                    .progressive = true,
                                    .script = script});
    set_lone_coefficient(&file, scan, value);
    return file;
}
