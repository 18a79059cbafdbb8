/* Loading a folder as a set. */
#include "set.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "reference.h"

/* Every thread holds outputs for the whole set, so these bound the benchmark's memory. */
enum { MAX_FILES = 1024, ENOUGH_RGB_BYTES = 256 * MEGABYTE };
enum { MAX_PIXELS = 1 << 28 }; /* jetpeg's default limit */

typedef struct {
    char **paths;
    size_t count;
} listing;

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static char *copy_text(const char *text) {
    const size_t size = strlen(text) + 1;
    return memcpy(allocate(size, 1), text, size);
}

static listing list_files(char *folder) {
    listing found = {0};
    char *roots[] = {folder, NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL, compare_names);
    if (!tree) die(EXIT_USAGE, "%s: %s", folder, strerror(errno));
    for (const FTSENT *entry = fts_read(tree); entry; entry = fts_read(tree)) {
        if (entry->fts_info != FTS_F) continue;
        found.paths = reallocate(found.paths, found.count + 1, sizeof *found.paths);
        found.paths[found.count++] = copy_text(entry->fts_path);
    }
    fts_close(tree);
    return found;
}

static bool coprime(size_t a, size_t b) {
    while (b) {
        const size_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a == 1;
}

/* Steps of about the golden section visit every index once, and any run of them is well spread. */
static size_t spreading_step(size_t count) {
    size_t step = count * 618 / 1000;
    while (!coprime(step, count)) step++;
    return step;
}

static bool read_file(const char *path, photo *file, verdict *result) {
    FILE *stream = fopen(path, "rb");
    if (!stream) return reject(result, OUTCOME_FAILED, "%s", strerror(errno));
    struct stat status = {0};
    fstat(fileno(stream), &status);
    file->data = allocate((size_t)status.st_size, 1);
    file->size = fread(file->data, 1, (size_t)status.st_size, stream);
    fclose(stream);
    return true;
}

static bool decode_reference(reference_decoder *decoder, photo *file, verdict *result) {
    if (!reference_shape(decoder, file->data, file->size, &file->width, &file->height, result)) {
        return false;
    }
    if ((size_t)file->width * file->height > MAX_PIXELS) {
        return reject(result, OUTCOME_FAILED, "more than %d pixels", MAX_PIXELS);
    }
    file->rgb = allocate(rgb_size(file), 1);
    return reference_decode(decoder, file->data, file->size, file->rgb, result);
}

static void free_photo(photo *file) {
    free(file->path);
    free(file->data);
    free(file->rgb);
}

static void load_sample(photo_set *set, const listing *found) {
    const size_t step = spreading_step(found->count);
    size_t rgb_bytes = 0;
    for (size_t i = 0; i < found->count; i++) {
        if (set->count == MAX_FILES || rgb_bytes >= ENOUGH_RGB_BYTES) break;
        const char *path = found->paths[i * step % found->count];
        photo file = {.path = copy_text(path)};
        file.name = basename(file.path);
        verdict result = {0};
        /* A fresh decoder, since a used one would lend its tables to a file that lacks them. */
        reference_decoder *decoder = reference_create();
        if (read_file(path, &file, &result) && decode_reference(decoder, &file, &result)) {
            set->photos[set->count++] = file;
            rgb_bytes += rgb_size(&file);
        } else {
            fprintf(stderr, "jetpeg-bench: leaving out %s: %s\n", path, result.reason);
            set->summary.files_refused++;
            free_photo(&file);
        }
        reference_destroy(decoder);
    }
}

static int compare_sizes(const void *left, const void *right) {
    const photo *a = left, *b = right;
    return a->size == b->size ? strcmp(a->name, b->name) : (a->size > b->size ? 1 : -1);
}

/* A batch is rarely a multiple of the set, and its remainder must favour no side. */
static void spread_sizes(photo_set *set) {
    qsort(set->photos, set->count, sizeof *set->photos, compare_sizes);
    photo *spread = allocate(set->count, sizeof *spread);
    const size_t step = spreading_step(set->count);
    for (size_t i = 0; i < set->count; i++) spread[i] = set->photos[i * step % set->count];
    free(set->photos);
    set->photos = spread;
}

static bool is_progressive(const photo *file) {
    jp_info info = {0};
    return jp_probe(file->data, file->size, &info) >= 0 && info.process == JP_PROCESS_PROGRESSIVE;
}

static void summarise(photo_set *set) {
    size_t bytes = 0, pixels = 0;
    for (size_t i = 0; i < set->count; i++) {
        bytes += set->photos[i].size;
        set->summary.has_progressive |= is_progressive(&set->photos[i]);
        pixels += (size_t)set->photos[i].width * set->photos[i].height;
    }
    set->summary.mean_size = bytes / set->count;
    set->summary.mean_pixels = pixels / set->count;
}

photo_set set_load(const char *folder) {
    char *path = realpath(folder, NULL);
    if (!path) die(EXIT_USAGE, "%s: %s", folder, strerror(errno));
    listing found = list_files(path);
    photo_set set = {
        .summary = {.folder = folder,
                    .name = copy_text(basename(path)),
                    .files_found = found.count},
        .photos = allocate(MAX_FILES, sizeof(photo)),
    };
    load_sample(&set, &found);
    for (size_t i = 0; i < found.count; i++) free(found.paths[i]);
    free(found.paths);
    free(path);
    if (!set.count) die(EXIT_USAGE, "%s holds no usable JPEG file", folder);
    summarise(&set);
    spread_sizes(&set);
    return set;
}

void set_free(photo_set *set) {
    for (size_t i = 0; i < set->count; i++) free_photo(&set->photos[i]);
    free(set->photos);
    free(set->summary.name);
}
