#include "script.h"

#include <string.h>

#include "random.h"
#include "suite.h"

enum {
    UNSENT = -1,
    MAX_SHIFT = 10,
    MAX_SCANS = 500,
    MAX_CUTS = 12 /* keeps a script well within MAX_SCANS */
};

typedef struct script {
    j_compress_ptr encoder;
    int shifts[4][DCTSIZE2]; /* the lowest bit that has been sent */
    unsigned cuts_left;
} script;

static int blocks_in_mcu(const script *state, int component) {
    const jpeg_component_info *info = &state->encoder->comp_info[component];
    return info->h_samp_factor * info->v_samp_factor;
}

/* Later components join if they have come as far and fit the MCU. */
static jpeg_scan_info dc_scan(const script *state, int first) {
    jpeg_scan_info scan = {.comps_in_scan = 1, .component_index = {first}};
    int blocks = blocks_in_mcu(state, first);
    for (int i = first + 1; i < state->encoder->num_components; i++) {
        if (state->shifts[i][0] != state->shifts[first][0] || random_one_in(4)) continue;
        if (blocks + blocks_in_mcu(state, i) > C_MAX_BLOCKS_IN_MCU) continue;
        blocks += blocks_in_mcu(state, i);
        scan.component_index[scan.comps_in_scan++] = i;
    }
    return scan;
}

static bool cuts(script *state) {
    if (!state->cuts_left || random_one_in(2)) return false;
    state->cuts_left--;
    return true;
}

/* The positions around `at` that have come as far, or some of them. */
static jpeg_scan_info band_scan(script *state, int component, int at) {
    const int *shifts = state->shifts[component];
    jpeg_scan_info scan = {.comps_in_scan = 1, .component_index = {component}, .Ss = at, .Se = at};
    while (scan.Ss > 1 && shifts[scan.Ss - 1] == shifts[at]) scan.Ss--;
    while (scan.Se < DCTSIZE2 - 1 && shifts[scan.Se + 1] == shifts[at]) scan.Se++;
    if (cuts(state)) scan.Ss = (int)random_between(scan.Ss, at);
    if (cuts(state)) scan.Se = random_one_in(3) ? at : (int)random_between(at, scan.Se);
    return scan;
}

static void send_next_bits(script *state, jpeg_scan_info *scan) {
    int sent = state->shifts[scan->component_index[0]][scan->Ss];
    scan->Ah = sent == UNSENT ? 0 : sent;
    scan->Al = sent == UNSENT ? (int)random_between(0, random_one_in(8) ? MAX_SHIFT : 2) : sent - 1;
    for (int i = 0; i < scan->comps_in_scan; i++)
        for (int k = scan->Ss; k <= scan->Se; k++)
            state->shifts[scan->component_index[i]][k] = scan->Al;
}

static bool is_complete(const script *state) {
    for (int i = 0; i < state->encoder->num_components; i++)
        for (int k = 0; k < DCTSIZE2; k++)
            if (state->shifts[i][k]) return false;
    return true;
}

static void add_random_scans(j_compress_ptr encoder, jpeg_scan_info *scans) {
    script state = {.encoder = encoder, .cuts_left = random_between(0, MAX_CUTS)};
    memset(state.shifts, UNSENT, sizeof state.shifts);
    while (!is_complete(&state)) {
        int component = (int)random_below(encoder->num_components);
        int at = (int)random_below(random_one_in(2) ? 6 : DCTSIZE2);
        if (state.shifts[component][0] == UNSENT) at = 0;
        if (!state.shifts[component][at]) continue;
        assert_true(encoder->num_scans < MAX_SCANS);
        jpeg_scan_info *scan = &scans[encoder->num_scans++];
        *scan = at ? band_scan(&state, component, at) : dc_scan(&state, component);
        send_next_bits(&state, scan);
    }
}

/* First bands that end at `ends`, and then refinements of all from `refined` on, down from `shift`.
 */
typedef struct outline {
    int ends[4];
    int refined, shift;
} outline;

static void add_outlined_scans(j_compress_ptr encoder, jpeg_scan_info *scans, int component,
                               outline plan) {
    const jpeg_scan_info dc = {.comps_in_scan = 1, .component_index = {component}};
    jpeg_scan_info scan = scans[encoder->num_scans++] = dc;
    for (const int *end = plan.ends; scan.Se < DCTSIZE2 - 1; end++) {
        scan.Ss = scan.Se + 1, scan.Se = *end;
        scan.Al = scan.Ss >= plan.refined ? plan.shift : 0;
        scans[encoder->num_scans++] = scan;
    }
    for (scan.Ss = plan.refined; scan.Al > 0;) {
        scan.Ah = scan.Al--;
        scans[encoder->num_scans++] = scan;
    }
}

void set_script(j_compress_ptr encoder, scan_script kind) {
    static const outline outlines[] = {[SCRIPT_MOZJPEG] = {{8, 63}, 1, 2},
                                       [SCRIPT_JPEGLI] = {{2, 63}, 3, 2},
                                       [SCRIPT_SPECTRAL] = {{1, 5, 20, 63}, 1, 0},
                                       [SCRIPT_DEEP] = {{63}, 1, MAX_SHIFT}};
    jpeg_scan_info *scans = encoder->mem->alloc_small((j_common_ptr)encoder, JPOOL_PERMANENT,
                                                      MAX_SCANS * sizeof *scans);
    encoder->scan_info = scans;
    if (kind == SCRIPT_RANDOM) {
        add_random_scans(encoder, scans);
        return;
    }
    for (int i = 0; i < encoder->num_components; i++) {
        outline plan = outlines[kind];
        if (kind == SCRIPT_MOZJPEG && i > 0) plan.shift = 0;
        add_outlined_scans(encoder, scans, i, plan);
    }
}
