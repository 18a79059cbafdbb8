/* A temporary folder, and the paths that have been given out in it. */
#ifndef TESTS_FOLDER_H
#define TESTS_FOLDER_H

#include "bytes.h"

enum { MAX_FOLDER_ENTRIES = 32 };

typedef struct folder {
    char path[32];
    size_t count;
    char *entries[MAX_FOLDER_ENTRIES];
} folder;

folder folder_create(void);
void folder_remove(folder *place);

/* The path lasts as long as the folder. No file is made. */
const char *folder_name(folder *place, const char *name);

/* What `size` has beyond `start` is a hole, which takes no room on the disk. */
const char *folder_write(folder *place, const char *name, bytes start, size_t size);

#endif
