/* Searches a folder to any depth, in the byte order of its names, and through links. */
#ifndef CLI_WALK_H
#define CLI_WALK_H

#include "file_set.h"

typedef struct walk_entry {
    const char *path, *name;
    struct stat status;
    bool is_broken_link;
    int error; /* an errno value if it cannot be examined or, being a folder, listed; else 0 */
} walk_entry;

/* Visits all that is no folder, and every error. It enters no folder of `left_out`, nor one that
 * it is in already. */
void walk_folder(const char *root, const file_set *left_out,
                 void (*visit)(void *user, const walk_entry *entry), void *user);

#endif
