/* Finds the files that a call names, and reads them. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "file_set.h"
#include "options.h"

/* How the name of an output starts and ends while it is written. A run that was killed can leave
 * such a file, which is no input. */
#define TEMPORARY_START ".jetpeg-"
#define TEMPORARY_END ".tmp"

#define NEEDS_RAW_SIZE "raw frames need --raw-size WxH"

typedef struct input {
    char *path;
    const char *relative; /* the end of `path`: below the folder named, or the file's own name */
    char *output;         /* its path, in a command that writes */
    char *error;          /* why it failed or was skipped before it was read; else null */
    enum { SKIP_NOT, SKIP_QUIETLY, SKIP_WITH_WARNING } skip;
    void *piped; /* the contents of a pipe, which can be read only once */
    size_t size; /* 0 for a pipe of frames, which is read as it is converted */
} input;

enum { MOST_CODECS = 32 };

typedef struct input_list {
    input *items; /* in the order of the arguments, and by name within a folder */
    size_t count, capacity;
    size_t skipped; /* files in folders that are of no kind wanted, nor named as if they were */
    enum { WANT_PICTURES, WANT_RAW_FRAMES, WANT_STREAMS } wanted;
    const options *call;
    /* By codec: those of the skipped that are pictures which this build cannot read. */
    struct {
        size_t count;
        char *example;
    } unreadable[MOST_CODECS];
    uint64_t bytes;
    file_set files;
} input_list;

/* Finds everything before anything is written, so that no output is taken for an input. An output
 * folder inside an input folder is left out. If there is nothing, complains and returns false
 * with nothing to free. */
bool inputs_find(const options *call, input_list *list);

void inputs_free(input_list *list);

/* Reads the first `size` bytes, at most file->size. Returns null, or why it could not, as
 * when the file is no longer of that size. */
const char *input_read(const input *file, void *buffer, size_t size);

/* By its first bytes. */
jp_codec input_codec(const input *file);

/* What follows the last dot of a file's name; null if it has no extension. */
const char *path_extension(const char *path);

bool is_named_like_raw(const char *path);

bool is_folder(const char *path);
bool is_regular_file(const char *path);

#endif
