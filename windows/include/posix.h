/* The command line's POSIX calls, as far as it uses them, with UTF-8 paths and binary files.
 * MinGW's headers come first, so that the macros change only the calls. */
#ifndef WINDOWS_POSIX_H
#define WINDOWS_POSIX_H

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#undef stat
#undef fstat
#define access(path, mode) windows_stat(path, &(struct windows_stat){0})
#define basename windows_basename
#define dirent windows_dirent
#define fopen windows_fopen
#define fstat windows_fstat
#define isatty windows_isatty
#define main windows_main
#define mkdir(path, mode) windows_mkdir(path)
#define open windows_open
#define read(descriptor, data, size) _read(descriptor, data, (unsigned)MIN(size, INT32_MAX))
#define rename windows_rename
#define stat windows_stat
#define unlink windows_unlink

/* A new file takes its rights from its folder, and a process always has its three streams. */
#define fchmod(descriptor, mode) ((void)(mode))
#define fchown(descriptor, user, group) ((void)(descriptor), 0)
#define fcntl(descriptor, request) 0
#define lstat(path, status) (-1)

#define O_CLOEXEC 0
#define O_NONBLOCK 0
#define PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP PTHREAD_RECURSIVE_MUTEX_INITIALIZER
#undef _IOLBF
#define _IOLBF _IONBF /* which would otherwise mean whole buffers */

/* MinGW's has no number that tells one file from another. */
struct stat {
    uint64_t st_dev, st_ino;
    int64_t st_size;
    unsigned st_mode;
};

struct dirent {
    char d_name[3 * 256]; /* only as much as the name needs is there, as in glibc */
};

int main(int argc, char **argv);
char *basename(const char *path);
FILE *fopen(const char *path, const char *mode); /* for writing */
int open(const char *path, int flags);           /* for reading */
int stat(const char *path, struct stat *status);
int fstat(int descriptor, struct stat *status);
int isatty(int descriptor);
int windows_mkdir(const char *path);
int rename(const char *from, const char *to);
int unlink(const char *path);
char *realpath(const char *path, char *null);
int scandir(const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **));

/* In UTF-8, for the caller to free. */
char *narrowed(const wchar_t *text);

#endif
