#include "color/cache.h"

#include <stdatomic.h>

#include "codecs/codec.h"

/* Of profiles, beside the latest. */
static const size_t MOST_CACHED_BYTES = 16 * MIB;

struct cached_transform {
    struct color_transform transform;
    atomic_uint users; /* the cache is one */
    struct color_source source;
    uint8_t bytes[];
};

void release_transform(const struct color_transform *transform) {
    struct cached_transform *entry = (struct cached_transform *)transform;
    if (!entry || --entry->users) return;
    free_transform(&entry->transform);
    free(entry);
}

static bool is_for(const struct cached_transform *entry, struct color_source source) {
    return entry->source.channels == source.channels &&
           entry->source.is_profile == source.is_profile &&
           entry->source.bytes.size == source.bytes.size &&
           !memcmp(entry->bytes, source.bytes.data, source.bytes.size);
}

static struct cached_transform *build_entry(struct color_source source) {
    struct cached_transform *entry = calloc(1, sizeof *entry + source.bytes.size);
    if (!entry) return NULL;
    memcpy(entry->bytes, source.bytes.data, source.bytes.size);
    entry->source = source, entry->source.bytes.data = entry->bytes, entry->users = 1;
    build_transform(&entry->transform, source);
    return entry;
}

/* Keeps the first `count` entries, or fewer if they are too large. */
static void trim(struct color_cache *cache, size_t count) {
    for (size_t i = 0, bytes = 0; i < CACHED_TRANSFORMS && cache->entries[i]; i++) {
        if (i) bytes += cache->entries[i]->source.bytes.size;
        if (i < count && bytes <= MOST_CACHED_BYTES) continue;
        release_transform(&cache->entries[i]->transform);
        cache->entries[i] = NULL;
    }
}

/* Building holds the lock, since a batch's threads tend to want the same profile at once. */
static struct cached_transform *take_entry(struct color_cache *cache, struct color_source source) {
    struct cached_transform **entries = cache->entries;
    size_t at = 0;
    while (at < CACHED_TRANSFORMS && entries[at] && !is_for(entries[at], source)) at++;
    if (at == CACHED_TRANSFORMS) trim(cache, --at);
    struct cached_transform *entry = entries[at] ? entries[at] : build_entry(source);
    if (!entry) return NULL;
    for (; at > 0; at--) entries[at] = entries[at - 1];
    entries[0] = entry;
    entry->users++;
    trim(cache, CACHED_TRANSFORMS);
    return entry;
}

static jp_status find_for(struct color_cache *cache, const struct metadata *metadata,
                          const jp_info *info, const struct color_transform **found) {
    struct view profile = view_of(&metadata->parts[PART_ICC]);
    TRY(check_metadata(metadata));
    if (!profile.size && !metadata->unusual_colors) return JP_OK;
    struct color_source source = {profile.size ? profile
                                               : view_of(&metadata->parts[PART_COLOR_CHUNKS]),
                                  profile.size > 0, info->components - info->has_alpha};
    mutex_lock(&cache->lock);
    struct cached_transform *entry = take_entry(cache, source);
    mutex_unlock(&cache->lock);
    if (!entry) return FAIL(JP_ERROR_MEMORY, "no host memory for a colour transform");
    *found = &entry->transform;
    return JP_OK;
}

jp_status find_transform(struct color_cache *cache, struct view file, const jp_info *info,
                         const struct color_transform **found) {
    const struct codec *codec = codec_of(info->codec);
    struct metadata metadata = {0};
    *found = NULL;
    if (!codec || !codec->read_metadata) return JP_OK;
    codec->read_metadata(file, JP_METADATA_ICC, &metadata);
    /* A profile that is announced but cannot be put together is a broken one. */
    if (info->metadata & JP_METADATA_ICC && !metadata.parts[PART_ICC].size)
        buffer_add(&metadata.parts[PART_ICC], "", 1);
    jp_status status = find_for(cache, &metadata, info, found);
    metadata_free(&metadata);
    return status;
}

void empty_color_cache(struct color_cache *cache) {
    mutex_lock(&cache->lock);
    trim(cache, 0);
    mutex_unlock(&cache->lock);
}
