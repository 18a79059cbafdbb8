/* The calls of posix.h that take a path or a file. */
#include "posix.h"

#include <errno.h>
#include <stdbool.h>
#include <windows.h>

#include "support.h"

static int failure(void) {
    errno = last_errno();
    return -1;
}

char *basename(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && !strchr(PATH_SEPARATORS, name[-1]) &&
           !(name == path + 2 && name[-1] == ':'))
        name--;
    return (char *)name;
}

static int descriptor_of(HANDLE file, int flags) {
    if (file == INVALID_HANDLE_VALUE) return failure();
    int descriptor = _open_osfhandle((intptr_t)file, flags | O_BINARY);
    if (descriptor < 0) CloseHandle(file);
    return descriptor;
}

int open(const char *path, int flags) {
    return descriptor_of(open_handle(path, GENERIC_READ, OPEN_EXISTING), flags);
}

FILE *fopen(const char *path, const char *mode) {
    DWORD creation = strchr(mode, 'x') ? CREATE_NEW : CREATE_ALWAYS;
    int descriptor = descriptor_of(open_handle(path, GENERIC_WRITE, creation), O_WRONLY);
    return descriptor < 0 ? NULL : _fdopen(descriptor, "wb");
}

static int describe(HANDLE file, struct stat *status) {
    BY_HANDLE_FILE_INFORMATION facts;
    *status = (struct stat){.st_mode = S_IFCHR};
    if (file == INVALID_HANDLE_VALUE) return failure();
    if (GetFileType(file) != FILE_TYPE_DISK) return 0;
    if (!GetFileInformationByHandle(file, &facts)) return failure();
    status->st_dev = facts.dwVolumeSerialNumber;
    status->st_ino = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow;
    status->st_size = (int64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    status->st_mode = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR : S_IFREG;
    return 0;
}

int stat(const char *path, struct stat *status) {
    HANDLE file = open_handle(path, 0, OPEN_EXISTING);
    int outcome = describe(file, status);
    if (file != INVALID_HANDLE_VALUE) CloseHandle(file);
    return outcome;
}

int fstat(int descriptor, struct stat *status) {
    return describe((HANDLE)_get_osfhandle(descriptor), status);
}

/* The start of a path, such as "C:", "\\server" or "\\server\share", names nothing to make. */
static bool is_root(const char *path) {
    if (strspn(path, PATH_SEPARATORS) != 2) return !*basename(path);
    const char *share = strpbrk(path + 2, PATH_SEPARATORS);
    return !share || share + 1 == basename(path);
}

int windows_mkdir(const char *path) {
    wchar_t wide[MOST_PATH_UNITS];
    return is_root(path) || (widen(path, wide) && CreateDirectoryW(wide, NULL)) ? 0 : failure();
}

int rename(const char *from, const char *to) {
    wchar_t old[MOST_PATH_UNITS], new[MOST_PATH_UNITS];
    return widen(from, old) && widen(to, new) && MoveFileExW(old, new, MOVEFILE_REPLACE_EXISTING)
               ? 0
               : failure();
}

int unlink(const char *path) {
    wchar_t wide[MOST_PATH_UNITS];
    return widen(path, wide) && DeleteFileW(wide) ? 0 : failure();
}

char *realpath(const char *path, char *null) {
    wchar_t wide[MOST_PATH_UNITS];
    HANDLE file = open_handle(path, 0, OPEN_EXISTING);
    DWORD length = GetFinalPathNameByHandleW(file, wide, MOST_PATH_UNITS, 0);
    CloseHandle(file);
    (void)null;
    /* Some drivers of disks know no final names. */
    return length && length < MOST_PATH_UNITS ? narrowed(wide) : new_string("%s", path);
}

int scandir(const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **)) {
    wchar_t wide[MOST_PATH_UNITS];
    WIN32_FIND_DATAW found;
    char *pattern = new_string("%s%s*", path, *basename(path) ? "\\" : "");
    HANDLE search = widen(pattern, wide) ? FindFirstFileW(wide, &found) : INVALID_HANDLE_VALUE;
    int count =
        search != INVALID_HANDLE_VALUE || GetLastError() == ERROR_FILE_NOT_FOUND ? 0 : failure();
    free(pattern);
    *entries = NULL;
    if (search == INVALID_HANDLE_VALUE) return count;
    size_t capacity = 0;
    do {
        struct dirent *entry = (struct dirent *)narrowed(found.cFileName);
        if (!filter(entry)) {
            free(entry);
            continue;
        }
        if ((size_t)count == capacity)
            *entries =
                must_have(reallocarray(*entries, capacity = 2 * capacity + 64, sizeof *entries));
        (*entries)[count++] = entry;
    } while (FindNextFileW(search, &found));
    FindClose(search);
    qsort(*entries, (size_t)count, sizeof *entries, (int (*)(const void *, const void *))compare);
    return count;
}
