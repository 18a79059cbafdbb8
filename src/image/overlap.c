#include "image/overlap.h"

#include "base/sizes.h"

/* Restores a heap with the lowest `begin` on top, after its top has changed. */
static void sink_top(struct footprint *heap, size_t count) {
    struct footprint top = heap[0];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].begin < heap[child].begin;
        if (top.begin <= heap[child].begin) break;
        heap[at] = heap[child];
    }
    heap[at] = top;
}

static void add_to_heap(struct footprint *heap, size_t count, struct footprint added) {
    size_t at = count;
    for (; at && added.begin < heap[(at - 1) / 2].begin; at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = added;
}

/* The row that reaches furthest, of those visited. */
struct reach {
    uint64_t end;
    size_t owner;
};

/* Visits the rows of sorted footprints in order of address. Those under way form a heap at the
 * front of the list. With one pitch the pattern repeats from row to row, so only rows near the
 * first row of a footprint need a visit. */
static bool rows_collide(struct footprint *list, size_t count, bool one_pitch, size_t pair[2]) {
    struct reach any = {0}, written = {0};
    for (size_t started = 0, active = 0; started < count || active;) {
        if (started < count && (!active || list[started].begin < list->begin)) {
            add_to_heap(list, active++, list[started++]);
        }
        struct reach rival = list->written ? any : written;
        struct reach row = {list->begin + list->row_bytes, list->owner};
        if (list->begin < rival.end) {
            pair[0] = rival.owner, pair[1] = row.owner;
            return true;
        }
        if (row.end > any.end) any = row;
        if (list->written) written = row;
        uint64_t next = started < count ? list[started].begin : list->end;
        uint64_t skipped = one_pitch && next > row.end ? (next - row.end) / list->pitch : 0;
        list->begin += (skipped + 1) * list->pitch;
        if (list->begin >= list->end) *list = list[--active];
        sink_top(list, active);
    }
    return false;
}

static int compare_places(const void *first, const void *second) {
    const struct footprint *a = first, *b = second;
    if (a->buffer != b->buffer) return a->buffer < b->buffer ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

bool find_overlap(struct footprint *list, size_t count, size_t pair[2]) {
    size_t in_order = 1;
    while (in_order < count && compare_places(&list[in_order - 1], &list[in_order]) <= 0)
        in_order++;
    if (in_order < count) qsort(list, count, sizeof *list, compare_places);
    /* Only footprints whose spans touch need a closer look. */
    for (size_t first = 0, next; first < count; first = next) {
        uint64_t end = list[first].end;
        bool written = list[first].written, one_pitch = true;
        for (next = first + 1;
             next < count && list[next].buffer == list[first].buffer && list[next].begin < end;
             next++) {
            end = max_size(end, list[next].end);
            written |= list[next].written;
            one_pitch &= list[next].pitch == list[first].pitch;
        }
        if (written && next - first > 1 &&
            rows_collide(list + first, next - first, one_pitch, pair)) {
            return true;
        }
    }
    return false;
}
