/* What the sources take from glibc and MinGW lacks. Every file of a Windows build starts with it.
 */
#ifndef WINDOWS_C_LIBRARY_H
#define WINDOWS_C_LIBRARY_H

#include <stddef.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define howmany(value, unit) (((value) + (unit)-1) / (unit))
#define powerof2(value) (((value) & ((value)-1)) == 0)

void *memmem(const void *data, size_t size, const void *wanted, size_t wanted_size);
void *reallocarray(void *items, size_t count, size_t size);
char *strsep(char **rest, const char *separators);

enum { MOST_PATH_UNITS = 4096 };

/* Gives `wide`, or null with GetLastError's reason. The path is UTF-8. */
wchar_t *widen(const char *path, wchar_t wide[MOST_PATH_UNITS]);

/* As CreateFile, which others may then still read, write and remove. Folders open too. */
void *open_handle(const char *path, unsigned long access, unsigned long creation);

/* The errno value for GetLastError's. */
int last_errno(void);

#endif
