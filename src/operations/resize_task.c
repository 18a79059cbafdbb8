#include "operations/resize_task.h"

bool goes_vertical_first(jp_pass_order order, uint32_t from_width, uint32_t from_height,
                         uint32_t to_width, uint32_t to_height) {
    int64_t rows_lost = (int64_t)from_height - to_height;
    int64_t columns_lost = (int64_t)from_width - to_width;
    return rows_lost > 0 && (order == JP_PASS_ORDER_PILLOW_12 ? from_height > 100 * from_width
                                                              : rows_lost > 2 * columns_lost);
}

jp_rect narrow_source(struct axis *x, struct axis *y) {
    struct span across = axis_source_span(x), down = axis_source_span(y);
    x->origin = across.first, y->origin = down.first;
    return (jp_rect){across.first, down.first, across.count, down.count};
}

void describe_weights(const struct resize_task *task, layout_choice *layout,
                      struct weight_table tables[2]) {
    jp_sample sample = task->from.sample;
    tables[0] = (struct weight_table){task->x, layout(task, !task->vertical_first), sample};
    tables[1] = (struct weight_table){task->y, layout(task, task->vertical_first), sample};
}

jp_status weigh_next_round(struct resize_batch *batch, layout_choice *layout,
                           struct threads *threads, struct resize_batch *round) {
    *round = *batch;
    round->count = 0;
    weight_cache_make_room(batch->cache);
    for (; batch->count && !weight_cache_is_full(batch->cache); batch->count--, round->count++) {
        struct resize_task *task = batch->tasks++;
        struct weight_table tables[2];
        describe_weights(task, layout, tables);
        TRY(weight_cache_find(batch->cache, &tables[0], &task->x_table));
        TRY(weight_cache_find(batch->cache, &tables[1], &task->y_table));
    }
    weight_cache_fill(batch->cache, threads);
    return JP_OK;
}
