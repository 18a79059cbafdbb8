#include "file_set.h"

#include "support.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct identity {
    uint64_t device, inode;
} identity;

static int compare_identities(const void *left, const void *right) {
    const identity *a = left, *b = right;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

void file_set_add(file_set *set, const struct stat *file) {
    if (file_set_has(set, file)) return;
    identity *key = must_have(malloc(sizeof *key));
    *key = (identity){file->st_dev, file->st_ino};
    must_have(tsearch(key, &set->tree, compare_identities));
}

bool file_set_has(const file_set *set, const struct stat *file) {
    identity key = {file->st_dev, file->st_ino};
    return tfind(&key, &set->tree, compare_identities) != NULL;
}

void file_set_free(file_set *set) {
    while (set->tree) {
        identity *key = *(identity **)set->tree; /* a node starts with its key */
        tdelete(key, &set->tree, compare_identities);
        free(key);
    }
}
