/* A context's transforms, each built once for its profile. */
#ifndef JP_COLOR_CACHE_H
#define JP_COLOR_CACHE_H

#include "base/system.h"
#include "color/transform.h"

enum { CACHED_TRANSFORMS = 16 };

/* Zeroed, it is empty. */
struct color_cache {
    mutex lock;
    struct cached_transform *entries[CACHED_TRANSFORMS]; /* the latest first */
};

/* For a file with this `info`. Gives null if it says nothing but sRGB about its colours, and
 * otherwise a transform for release_transform. */
jp_status find_transform(struct color_cache *cache, struct view file, const jp_info *info,
                         const struct color_transform **found);

/* Null is allowed. */
void release_transform(const struct color_transform *transform);

void empty_color_cache(struct color_cache *cache);

#endif
