/* Makes JPEG files with libjpeg-turbo. */
#ifndef TESTS_RECIPE_H
#define TESTS_RECIPE_H

#include "bytes.h"
#include "pixels.h"

typedef enum huffman_tables {
    TABLES_STANDARD = 0, /* ITU T.81, Annex K */
    TABLES_OPTIMIZED,    /* made anew for each scan */
    TABLES_RANDOM,       /* any symbol may have any length */
    TABLES_LONG          /* no code is shorter than 11 bits */
} huffman_tables;

typedef enum table_slots {
    SLOTS_USUAL = 0,
    SLOTS_SHARED,   /* one pair for all components, which hides the position in an MCU */
    SLOTS_DISTINCT, /* a pair and a quantisation table for each component */
    SLOTS_RANDOM
} table_slots;

typedef enum scan_script {
    SCRIPT_LIBJPEG = 0,
    SCRIPT_RANDOM,
    SCRIPT_MOZJPEG,  /* two bands; only the first component's are refined */
    SCRIPT_JPEGLI,   /* the two lowest frequencies whole, and the rest in three steps */
    SCRIPT_SPECTRAL, /* no refinement */
    SCRIPT_DEEP      /* a bit at a time */
} scan_script;

typedef struct sampling {
    uint8_t x[4], y[4]; /* zero means 1 */
} sampling;

#define SAMPLING_444 ((sampling){{1}, {1}})
#define SAMPLING_422 ((sampling){{2}, {1}})
#define SAMPLING_420 ((sampling){{2}, {2}})

typedef struct recipe {
    uint32_t width, height;
    content content;
    jp_color_space color; /* default: YCbCr */
    sampling sampling;
    int quality;          /* default: 85 */
    bool wide_quantizers; /* lets a low quality use values above 255 */
    huffman_tables tables;
    table_slots slots;
    uint32_t restart_mcus, restart_rows;
    uint8_t scan_of[4]; /* each component's scan, numbered from 0 without gaps */
    bool progressive, arithmetic;
    scan_script script; /* of a progressive file */
    unsigned precision; /* default: 8 */
    int predictor;      /* 1 to 7 makes the file lossless */
} recipe;

bytes make_jpeg(recipe plan);

/* A 4:2:0 photograph with the usual tables. */
bytes make_photo(uint32_t width, uint32_t height);

/* A progressive file of one grey block, blank but for a value of 7 to 13 bits in a first AC scan.
 */
bytes make_lone_coefficient(scan_script script, unsigned scan, unsigned value);

unsigned component_count(jp_color_space color);

/* Whether libjpeg-turbo can upsample these factors: each must divide the largest. */
bool sampling_is_whole(sampling factors, unsigned components);

/* Sets the factors, with a scan per component if they exceed an MCU's 10 blocks. */
void set_sampling(recipe *plan, sampling factors);

/* A sound sequential Huffman file of any kind, with sides of 1 to `max_side`. */
recipe random_recipe(uint32_t max_side);
recipe random_recipe_in(jp_color_space color, uint32_t max_side);

#endif
