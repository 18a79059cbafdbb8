/* Ratios between the sides, and the verdict on a set. */
#include "results.h"

static double rate(const side_results *own, row_kind kind) {
    return own ? own->rows[kind].measurement.rate : 0;
}

static double ratio(double own, double other) {
    return other > 0 ? own / other : 0;
}

static row_kind peer_row(row_kind kind) {
    return ROW_BIT(kind) & ONE_CALLER_ROWS ? ROW_BEST : kind;
}

double cpu_microseconds(const side_results *own, row_kind kind) {
    return kind == ROW_MATRIX ? 0 : own->rows[kind].measurement.cpu_seconds_per_image * 1e6;
}

double product_slowdown(const row *line) {
    return 1 - line->product.beside / ((line->product.before + line->product.after) / 2);
}

double product_microseconds(const row *line) {
    return product_slowdown(line) / line->measurement.rate * 1e6;
}

const side_results *best_peer(const set_results *results, row_kind kind) {
    const side_results *best = NULL;
    for (size_t i = 0; i < MAX_SIDES; i++) {
        const side_results *peer = &results->sides[i];
        if (!peer->side || is_jetpeg(peer->side)) continue;
        if (rate(peer, peer_row(kind)) > rate(best, peer_row(kind))) best = peer;
    }
    return best;
}

double ratio_to_best_peer(const set_results *results, const side_results *own, row_kind kind) {
    if (kind == ROW_MATRIX) return 0; /* the pace sets those rates */
    return ratio(rate(own, kind), rate(best_peer(results, kind), peer_row(kind)));
}

static const side_results *find_side(const set_results *results, const side *wanted) {
    for (size_t i = 0; i < MAX_SIDES; i++) {
        if (results->sides[i].side == wanted) return &results->sides[i];
    }
    return NULL;
}

double ratio_of_best_rows(const set_results *results, const side *own, const side *other) {
    return ratio(rate(find_side(results, own), ROW_BEST),
                 rate(find_side(results, other), ROW_BEST));
}

static bool search_passes(const search *tried) {
    for (size_t i = 0; i < tried->count; i++) {
        if (tried->trials[i].verdict.outcome >= OUTCOME_FAILED) return false;
    }
    return true;
}

static bool side_passes(const side_results *own) {
    for (size_t i = 0; i < ROW_KINDS; i++) {
        if (own->rows[i].measurement.verdict.outcome >= OUTCOME_FAILED) return false;
    }
    return search_passes(&own->search) && search_passes(&own->two_thread_search) &&
           search_passes(&own->singles_search);
}

bool results_pass(const set_results *results) {
    for (size_t i = 0; i < MAX_SIDES; i++) {
        const side_results *own = &results->sides[i];
        if (own->side && is_jetpeg(own->side) && !side_passes(own)) return false;
    }
    return true;
}
