/* A set of files by device and inode, so that no link or other spelling of a path hides one. */
#ifndef CLI_FILE_SET_H
#define CLI_FILE_SET_H

#include <stdbool.h>
#include <sys/stat.h>

typedef struct file_set {
    void *tree; /* null for the empty set */
} file_set;

void file_set_add(file_set *set, const struct stat *file);
bool file_set_has(const file_set *set, const struct stat *file);
void file_set_free(file_set *set);

#endif
