/* Prints file names, which may hold any bytes, as valid UTF-8 that a terminal will not act on. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdio.h>

/* Control characters and bytes that are not UTF-8 become \xNN. */
void print_visible(FILE *stream, const char *text);

/* A JSON string, or null for a null pointer. JSON cannot hold a byte that is not UTF-8, so it
 * becomes the four characters \xNN. */
void print_json_string(FILE *stream, const char *text);

#endif
