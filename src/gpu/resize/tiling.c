#include "gpu/resize/tiling.h"

#include "image/format.h"
#include "kernels/resize/jobs.h"

/* A tile has `lines` outputs of its first pass, a power of two, by `length` of its second. The
 * usual number across was the best for 1080p RGB on an H100. */
enum { FEWEST_LINES = 4, USUAL_LINES_ACROSS = 128, USUAL_LINES_DOWN = 16, LONGEST = 256 };

/* Fewer groups leave much of a large GPU idle. A lone image is done soonest if its groups, however
 * short, all run at once. */
enum { ENOUGH_GROUPS = 1024, GROUPS_AT_ONCE = 512 };

static const struct axis *first_axis(const struct resize_task *task) {
    return task->vertical_first ? &task->y : &task->x;
}

static const struct axis *second_axis(const struct resize_task *task) {
    return task->vertical_first ? &task->x : &task->y;
}

/* The most outputs of the second pass whose taps local memory holds. Three more taps may be in
 * front of the first, which is rounded down to a quartet, and one more comes from rounding. */
static uint32_t longest_length(const struct resize_task *task, uint32_t lines) {
    const struct axis *axis = second_axis(task);
    uint32_t quartets = TILE_WORDS / (lines * channel_count(&task->from));
    double spare = 4.0 * quartets - axis_max_taps(axis) - 4;
    if (spare < 0) return 0;
    return spare >= axis->scale * LONGEST ? LONGEST : 1 + (uint32_t)(spare / axis->scale);
}

bool fits_tiles(const struct resize_task *task) {
    const jp_image *from = &task->from;
    return from->sample == JP_SAMPLE_U8 && bit_depth(from) == 8 && plane_count(from) == 1 &&
           (from->height + 4) * from->planes[0].pitch <= INT32_MAX &&
           axis_max_taps(&task->x) <= MAX_QUAD_TAPS && axis_max_taps(&task->y) <= MAX_QUAD_TAPS &&
           longest_length(task, FEWEST_LINES) > 0;
}

/* Neighbouring tiles both filter the lines where their taps overlap, so a tile must be much longer
 * than a filter is wide. */
static uint32_t shortest_good_length(const struct axis *axis) {
    double length = 8.0 * axis_max_taps(axis) / axis->scale;
    return greater(lesser(length < LONGEST / 4.0 ? (uint32_t)length : LONGEST / 4, axis->count), 1);
}

static bool wastes_lines(uint32_t outputs, uint32_t lines) {
    return lines > 32 ? round_up(outputs, lines) > outputs + outputs / 8 : lines >= 2 * outputs;
}

/* First takes the most lines that leave room for a good length and overhang the picture little.
 * Then cuts the other axis into as many tiles as local memory demands, or more if the device would
 * otherwise be short of groups. */
struct tiling tiling_of(const struct resize_task *task, size_t batch_size) {
    uint32_t across = first_axis(task)->count, along = second_axis(task)->count;
    uint32_t good = shortest_good_length(second_axis(task));
    uint32_t lines = task->vertical_first ? USUAL_LINES_DOWN : USUAL_LINES_ACROSS;
    if (channel_count(&task->from) == 1) lines *= 2;
    while (lines > FEWEST_LINES &&
           (longest_length(task, lines) < good || wastes_lines(across, lines))) {
        lines /= 2;
    }
    uint32_t fewest = divide_up(along, greater(longest_length(task, lines), 1));
    uint32_t groups = batch_size == 1 ? GROUPS_AT_ONCE : ENOUGH_GROUPS;
    uint32_t wanted = groups / (batch_size * divide_up(across, lines));
    if (batch_size == 1) good = divide_up(good, 2);
    uint32_t length = divide_up(along, greater(fewest, lesser(wanted, along / good)));
    return task->vertical_first ? (struct tiling){length, lines} : (struct tiling){lines, length};
}
