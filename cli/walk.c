#include "walk.h"

#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct walk {
    const file_set *left_out;
    void (*visit)(void *user, const walk_entry *entry);
    void *user;
} walk;

typedef struct level {
    const struct level *parent;
    walk_entry entry;
} level;

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_names(const struct dirent **left, const struct dirent **right) {
    return strcmp((*left)->d_name, (*right)->d_name);
}

static bool is_passed_over(const walk *search, const level *folder) {
    const struct stat *own = &folder->entry.status;
    for (const level *above = folder->parent; above; above = above->parent) {
        const struct stat *theirs = &above->entry.status;
        if (theirs->st_dev == own->st_dev && theirs->st_ino == own->st_ino) return true;
    }
    return folder->parent && file_set_has(search->left_out, own);
}

static walk_entry examine(const char *path) {
    walk_entry entry = {.path = path, .name = basename(path)};
    if (stat(path, &entry.status) == 0) return entry;
    int error = errno;
    entry.is_broken_link = lstat(path, &entry.status) == 0;
    entry.error = entry.is_broken_link ? 0 : error;
    return entry;
}

/* The system's limit on a path's length bounds the depth. */
// NOLINTNEXTLINE(misc-no-recursion)
static void take(const walk *search, const level *parent, const char *path) {
    level here = {parent, examine(path)};
    if (here.entry.error || !S_ISDIR(here.entry.status.st_mode)) {
        search->visit(search->user, &here.entry);
        return;
    }
    if (is_passed_over(search, &here)) return;
    struct dirent **children = NULL;
    int count = scandir(path, &children, is_child, compare_names);
    if (count < 0) {
        here.entry.error = errno;
        search->visit(search->user, &here.entry);
    }
    for (int i = 0; i < count; i++) {
        char *child = new_string("%s%s%s", path, *here.entry.name ? "/" : "", children[i]->d_name);
        free(children[i]);
        take(search, &here, child);
        free(child);
    }
    free(children);
}

void walk_folder(const char *root, const file_set *left_out,
                 void (*visit)(void *user, const walk_entry *entry), void *user) {
    take(&(walk){left_out, visit, user}, NULL, root);
}
