/* Finds the files that a call names, and reads them. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "file_set.h"
#include "options.h"

#define NEEDS_RAW_SIZE "raw frames need --raw-size WxH"

typedef struct input {
    char *path;
    const char *relative; /* the end of `path`: below the folder named, or the file's own name */
    char *output;         /* its path, in a command that writes */
    char *error;          /* why it failed before it was read; else null */
    void *piped;          /* the contents of a pipe, which can be read only once */
    size_t size;          /* 0 for a pipe of raw frames, which is read as it is converted */
} input;

typedef struct input_list {
    input *items; /* in the order of the arguments, and by name within a folder */
    size_t count, capacity;
    size_t skipped; /* files in folders that are of no kind wanted, nor named as if they were */
    enum { WANT_JPEGS, WANT_PICTURES, WANT_FRAMES } wanted;
    uint64_t bytes;
    file_set files;
} input_list;

/* Finds everything before anything is written, so that no output is taken for an input. An output
 * folder inside an input folder is left out. If there is nothing, complains and returns false
 * with nothing to free. */
bool inputs_find(const options *call, input_list *list);

void inputs_free(input_list *list);

/* Reads the first `size` bytes, at most file->size. Returns null, or why it could not. */
const char *input_read(const input *file, void *buffer, size_t size);

/* What follows the last dot of a file's name; null if it has no extension. */
const char *path_extension(const char *path);

bool is_named_like_raw(const char *path);

/* Returns fewer than `size` bytes only at the end of the file, and -1 on an error. */
ssize_t read_fully(int descriptor, uint8_t *buffer, size_t size);

bool is_folder(const char *path);

#endif
