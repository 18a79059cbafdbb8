/* Writes files that appear whole or not at all, and never in the place of an input.
 *
 * A file is written under a temporary name in its own folder and then renamed. Temporary files
 * are removed on failure and on a fatal signal, which is why this state is the process's. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include "base/list.h"
#include "file_set.h"
#include "picture.h"

/* Call before any thread is started: threads inherit the blocked signals. */
void output_files_begin(const file_set *inputs, bool overwrite);
void output_files_end(void);

/* Keeps outputs off a file that this run writes by other means. */
void output_files_reserve(const struct stat *file);

/* Why `path` may not be written, or null. */
const char *output_file_obstacle(const char *path);

/* Once it has, nothing more can reach it, and the job ends. */
bool standard_output_has_failed(void);

typedef struct output_file {
    FILE *stream; /* null unless it is open */
    char *buffer;
    char *temporary, *target; /* null for a pipe, a device or "-", which are written straight */
    struct link link;
} output_file;

/* These return null, or why they failed. Any thread may call them. */

/* Makes the folders that lead to `path`. `file` may not move until it is closed. */
const char *output_file_open(output_file *file, const char *path);
const char *output_file_add(output_file *file, const picture *item);

/* Gives the file its name, or removes it unless `keep` is set. Does nothing if it is not open. */
const char *output_file_close(output_file *file, bool keep);

/* All three, for a file of one picture. */
const char *output_file_write(const char *path, const picture *item);

#endif
