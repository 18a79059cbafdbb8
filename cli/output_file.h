/* Writes files that appear whole or not at all, and never in the place of an input.
 *
 * A file is written under a temporary name in its own folder and then renamed. Temporary files
 * are removed on failure and on a fatal signal, which is why this state is the process's. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include "file_set.h"
#include "formats.h"

/* Call before any thread is started: threads inherit the blocked signals. */
void output_files_begin(const file_set *inputs, bool overwrite);
void output_files_end(void);

/* Keeps outputs off a file that this run writes by other means. */
void output_files_reserve(const struct stat *file);

/* Why `path` may not be written, or null. */
const char *output_file_obstacle(const char *path);

/* Writes to a file, making its folders, or straight into a pipe, a device or "-". Returns null,
 * or why it could not. Any thread may call it. */
const char *output_file_write(const char *path, const output_format *format, const jp_image *image);

#endif
