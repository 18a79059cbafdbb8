/* Turns the steps of one source's views into as few stages as give the same pixels. A resize takes
 * in the crops before it, and the crops and mirrors after it; a pass takes in the changes of tone
 * after it; and the last stage stores the result in the caller's layout. */
#ifndef JP_OPERATIONS_VIEW_PLAN_H
#define JP_OPERATIONS_VIEW_PLAN_H

#include "operations/axis.h"
#include "operations/pass_plan.h"

/* A stage's wave is its place in the order of a part's launches. Waves cycle through the kinds, and
 * a view skips those that it does not need, so the like stages of all views meet in one launch. */
enum stage_kind { STAGE_RESIZE, STAGE_PASS, STAGE_MEASURE, STAGE_KINDS };

/* Between its stages a view's picture goes back and forth between two places of the scratch. */
enum holder { IN_EVEN, IN_ODD, IN_PICTURE, IN_TENSOR };

struct spot {
    enum holder place;
    size_t offset; /* in the scratch */
    uint32_t width, channels, sample_bytes;
};

struct stage {
    unsigned wave, view; /* the latter counts the source's own */
    struct spot from, to;
    jp_rect window;  /* what it reads */
    size_t measures; /* in the scratch */
    size_t first_word, words;
    bool has_noise;
    union {
        struct {
            struct axis x, y;
            bool vertical_first;
        } resize;
        struct pass_job job;
    };
};

/* Zeroed, it has no views. */
struct view_plan {
    struct array stages;
    size_t stage_count;
    unsigned view_count;
    struct words words;
    size_t scratch_bytes;
    jp_rect needed; /* of the picture */
};

struct view_rules {
    const jp_image *picture; /* its shape alone */
    const jp_load_options *options;
    uint64_t max_pixels;
};

/* The view has been checked, as far as it can be without the picture's size. */
jp_status plan_view(struct view_plan *plan, const jp_view *view, const struct view_rules *rules);

void view_plan_free(struct view_plan *plan);

static inline struct stage *stage_at(const struct view_plan *plan, size_t index) {
    return (struct stage *)plan->stages.items + index;
}

static inline enum stage_kind kind_of(const struct stage *stage) {
    return stage->wave % STAGE_KINDS;
}

/* The tensor's first slot. */
jp_image image_of_tensor(const jp_tensor *tensor);

#endif
