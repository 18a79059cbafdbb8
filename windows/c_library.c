#include "c_library.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

void *memmem(const void *data, size_t size, const void *wanted, size_t wanted_size) {
    for (const char *at = data; size >= wanted_size; at++, size--) {
        if (memcmp(at, wanted, wanted_size) == 0) return (void *)at;
    }
    return NULL;
}

void *reallocarray(void *items, size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? NULL : realloc(items, bytes);
}

char *strsep(char **rest, const char *separators) {
    char *word = *rest;
    if (word && (*rest = strpbrk(word, separators))) *(*rest)++ = '\0';
    return word;
}

wchar_t *widen(const char *path, wchar_t wide[MOST_PATH_UNITS]) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, MOST_PATH_UNITS)
               ? wide
               : NULL;
}

void *open_handle(const char *path, unsigned long access, unsigned long creation) {
    wchar_t wide[MOST_PATH_UNITS];
    if (!widen(path, wide)) return INVALID_HANDLE_VALUE;
    return CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                       creation, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

int last_errno(void) {
    switch (GetLastError()) {
    case ERROR_BAD_NETPATH:
    case ERROR_FILE_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_PATH_NOT_FOUND: return ENOENT;
    case ERROR_ALREADY_EXISTS:
    case ERROR_FILE_EXISTS: return EEXIST;
    case ERROR_ACCESS_DENIED:
    case ERROR_LOCK_VIOLATION:
    case ERROR_SHARING_VIOLATION: return EACCES;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER: return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    case ERROR_DISK_FULL: return ENOSPC;
    case ERROR_WRITE_PROTECT: return EROFS;
    default: return EIO;
    }
}
