/* Whole files. A failure ends the program. */
#ifndef EXAMPLES_FILES_H
#define EXAMPLES_FILES_H

#include <stdio.h>
#include <stdlib.h>

static inline void die(const char *path) {
    perror(path);
    exit(EXIT_FAILURE);
}

static inline unsigned char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    unsigned char *data = length < 0 ? NULL : malloc((size_t)length + 1);
    if (!data || fseek(file, 0, SEEK_SET) != 0) die(path);
    *size = fread(data, 1, (size_t)length, file);
    fclose(file);
    return data;
}

/* Never replaces a file. */
static inline void write_file(const char *path, const char *header, const void *data, size_t size) {
    FILE *file = fopen(path, "wbx");
    if (!file || fputs(header, file) < 0 || fwrite(data, 1, size, file) != size || fclose(file))
        die(path);
}

#endif
