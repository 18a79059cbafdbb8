/* One resize, checked and ready for any back end. */
#ifndef JP_OPERATIONS_RESIZE_TASK_H
#define JP_OPERATIONS_RESIZE_TASK_H

#include "operations/weight_cache.h"

/* `from` is interleaved, or 8-bit planes with alpha to premultiply; `to` has the same channels,
 * interleaved or planar. */
struct resize_task {
    jp_image from; /* starts at the axes' origins */
    jp_image to;   /* holds exactly the wanted outputs */
    struct axis x, y;
    bool vertical_first;
    bool premultiply;
    /* For a task that takes 8-bit samples to wider ones: 256 of those for each channel. */
    const uint32_t *values;
    uint32_t x_table, y_table; /* in the cache, once weighed */
};

struct resize_batch {
    struct resize_task *tasks;
    size_t count;
    struct weight_cache *cache;
};

/* Whether Pillow filters the columns of a source of this size before its rows. */
bool goes_vertical_first(jp_pass_order order, uint32_t from_width, uint32_t from_height,
                         uint32_t to_width, uint32_t to_height);

/* Returns the rectangle that the wanted outputs take, and moves the origins to its corner. */
jp_rect narrow_source(struct axis *x, struct axis *y);

/* How a back end wants the weights of a task's first or second pass. */
typedef enum table_layout layout_choice(const struct resize_task *task, bool first_pass);

/* The two tables that a task needs: across, then down. */
void describe_weights(const struct resize_task *task, layout_choice *layout,
                      struct weight_table tables[2]);

/* Puts the weights of the batch's next tasks in the cache, as many as it holds, and moves those
 * tasks from `batch` to `round`. Earlier rounds' weights may be gone afterwards. */
jp_status weigh_next_round(struct resize_batch *batch, layout_choice *layout,
                           struct threads *threads, struct resize_batch *round);

#endif
