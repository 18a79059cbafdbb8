/* A set: the JPEG files of one folder, with their reference pixels. */
#ifndef BENCH_SET_H
#define BENCH_SET_H

#include "base.h"

typedef struct {
    char *path;
    const char *name; /* the end of `path` */
    uint8_t *data;
    size_t size;
    uint32_t width, height;
    uint8_t *rgb;
} photo;

typedef struct {
    const char *folder;
    char *name;
    size_t files_found;
    size_t files_refused; /* unreadable, or not decoded cleanly to RGB by libjpeg-turbo */
    size_t mean_size, mean_pixels;
    bool has_progressive;
} set_summary;

typedef struct {
    set_summary summary;
    photo *photos; /* ordered so that any run of neighbours is a fair sample of the sizes */
    size_t count;
} photo_set;

static inline size_t rgb_pitch(const photo *file) {
    return (size_t)file->width * 3;
}

static inline size_t rgb_size(const photo *file) {
    return rgb_pitch(file) * file->height;
}

/* Takes one file, a folder or an even sample of a large one, and names each refused file on stderr.
 * Ends the program if no file is usable. */
photo_set set_load(const char *folder);
void set_free(photo_set *set);

#endif
