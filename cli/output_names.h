/* Decides where each input's picture goes. */
#ifndef CLI_OUTPUT_NAMES_H
#define CLI_OUTPUT_NAMES_H

#include "inputs.h"

typedef struct destination {
    enum { TO_FILE, TO_FOLDER, TO_STANDARD_OUTPUT } kind;
    const char *path;
    const output_format *format;
    bool numbered; /* each frame has a file, and an input's output is that of its first */
} destination;

/* Returns 0, or complains and returns EXIT_WRONG_CALL. */
int destination_choose(const options *call, destination *to);

/* Gives each input its output, or an error if that output is taken or may not be written. */
void destination_assign(const destination *to, input_list *inputs, const options *call);

/* The output of one frame, counted from 1, where each has a file. The caller frees it. */
char *frame_output(const input *file, size_t number);

#endif
