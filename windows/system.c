/* base/system.h on Windows. Paths are UTF-8, whatever the program's code page. */
#include "base/system.h"

#include <process.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

#include "base/sizes.h"

_Static_assert(sizeof(mutex) == sizeof(SRWLOCK) &&
                   sizeof(condition) == sizeof(CONDITION_VARIABLE) &&
                   sizeof(once) == sizeof(INIT_ONCE),
               "each is one pointer, and zero at first");

void mutex_lock(mutex *lock) {
    AcquireSRWLockExclusive((SRWLOCK *)lock);
}

void mutex_unlock(mutex *lock) {
    ReleaseSRWLockExclusive((SRWLOCK *)lock);
}

/* These locks spin before they sleep. */
void mutex_lock_eagerly(mutex *lock) {
    mutex_lock(lock);
}

void condition_wait(condition *signal, mutex *lock) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)signal, (SRWLOCK *)lock, INFINITE, 0);
}

/* Windows waits for whole ticks of up to 16 ms, so a shorter wait only gives up the core. */
void condition_wait_for(condition *signal, mutex *lock, double seconds) {
    double milliseconds = seconds * 1000;
    SleepConditionVariableSRW((CONDITION_VARIABLE *)signal, (SRWLOCK *)lock,
                              milliseconds < INFINITE - 1 ? (DWORD)milliseconds : INFINITE - 1, 0);
    if (milliseconds >= 1) return;
    mutex_unlock(lock);
    thread_yield();
    mutex_lock(lock);
}

void condition_wake_one(condition *signal) {
    WakeConditionVariable((CONDITION_VARIABLE *)signal);
}

void condition_wake_all(condition *signal) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)signal);
}

void run_once(once *state, void (*run)(void)) {
    BOOL is_first;
    if (!InitOnceBeginInitialize((INIT_ONCE *)state, 0, &is_first, NULL) || !is_first) return;
    run();
    InitOnceComplete((INIT_ONCE *)state, 0, NULL);
}

struct thread_start {
    void *(*run)(void *), *argument;
};

static unsigned __stdcall begin_thread(void *given) {
    struct thread_start start = *(struct thread_start *)given;
    free(given);
    start.run(start.argument);
    return 0;
}

bool thread_start(thread *started, void *(*run)(void *), void *argument) {
    struct thread_start *start = malloc(sizeof *start);
    if (!start) return false;
    *start = (struct thread_start){run, argument};
    *started = (thread)_beginthreadex(NULL, 0, begin_thread, start, 0, NULL);
    if (!*started) free(start);
    return *started;
}

void thread_join(thread started) {
    WaitForSingleObject(started, INFINITE);
    CloseHandle(started);
}

void thread_yield(void) {
    SwitchToThread();
}

uint64_t host_memory_size(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GlobalMemoryStatusEx(&memory);
    return memory.ullTotalPhys;
}

double monotonic_seconds(void) {
    LARGE_INTEGER ticks, in_a_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&in_a_second);
    return (double)ticks.QuadPart / (double)in_a_second.QuadPart;
}

static const char *last_reason(void) {
    return strerror(last_errno());
}

const char *measure_file(const char *path, size_t *size) {
    HANDLE file = open_handle(path, 0, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE) return last_reason();
    BY_HANDLE_FILE_INFORMATION facts = {0};
    bool is_regular = GetFileType(file) == FILE_TYPE_DISK &&
                      GetFileInformationByHandle(file, &facts) &&
                      !(facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
    CloseHandle(file);
    *size = (size_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    return is_regular ? NULL : "it is not a regular file";
}

const char *read_file_start(const char *path, void *data, size_t *size) {
    HANDLE file = open_handle(path, GENERIC_READ, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE) return last_reason();
    const char *reason = NULL;
    DWORD got;
    for (size_t done = 0; done < *size && !reason; done += got) {
        if (!ReadFile(file, (char *)data + done, (DWORD)min_size(*size - done, INT_MAX), &got,
                      NULL)) {
            reason = last_reason();
        } else if (!got) {
            *size = done;
        }
    }
    CloseHandle(file);
    return reason;
}

const char *write_small_file(const char *path, const char *text) {
    HANDLE file = open_handle(path, GENERIC_WRITE, CREATE_ALWAYS);
    if (file == INVALID_HANDLE_VALUE) return last_reason();
    const char *reason =
        WriteFile(file, text, (DWORD)strlen(text), &(DWORD){0}, NULL) ? NULL : last_reason();
    CloseHandle(file);
    return reason;
}

bool find_cache_file(const char *name, bool to_write, char *path, size_t capacity) {
    const wchar_t *caches = _wgetenv(L"LOCALAPPDATA");
    wchar_t folder[MOST_PATH_UNITS];
    if (!caches || _snwprintf(folder, COUNT_OF(folder) - 1, L"%ls\\jetpeg\\", caches) < 0)
        return false;
    if (to_write) CreateDirectoryW(folder, NULL);
    size_t size =
        (size_t)WideCharToMultiByte(CP_UTF8, 0, folder, -1, path, (int)capacity, NULL, NULL);
    if (!size || size + strlen(name) > capacity) return false;
    strcat(path, name);
    return true;
}

/* Windows enforces a lock, so it is on a byte far past the contents. A handle fits 32 bits. */
int lock_file(const char *path) {
    HANDLE file = open_handle(path, GENERIC_READ, OPEN_ALWAYS);
    if (file != INVALID_HANDLE_VALUE)
        LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &(OVERLAPPED){.Offset = INT_MAX});
    return HandleToLong(file);
}

void unlock_file(int lock) {
    if (lock < 0) return;
    UnlockFile(LongToHandle(lock), INT_MAX, 0, 1, 0);
    CloseHandle(LongToHandle(lock));
}

/* From beside the program or from the system, and never from the working folder. */
bool load_library(const char *file, const struct symbol *symbols, size_t count) {
    HMODULE library = LoadLibraryExA(file, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!library) return false;
    for (size_t i = 0; i < count; i++) {
        FARPROC address = GetProcAddress(library, symbols[i].name);
        if (!address) return false;
        memcpy(symbols[i].pointer, &address, sizeof address);
    }
    return true;
}
