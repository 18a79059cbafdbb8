#include "base/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/sizes.h"

void mutex_lock_eagerly(mutex *lock) {
    /* Each try takes the lock's cache line from its holder, so the tries thin out. */
    enum { TRIES = 48, MOST_PAUSES = 16 };
    for (int tried = 1; tried <= TRIES; tried++) {
        if (pthread_mutex_trylock(lock) == 0) return;
#ifdef __x86_64__
        for (int i = 0; i < tried && i < MOST_PAUSES; i++) __builtin_ia32_pause();
#endif
    }
    pthread_mutex_lock(lock);
}

void condition_wait_for(condition *signal, mutex *lock, double seconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    seconds += 1e-9 * (double)until.tv_nsec;
    until.tv_sec += (time_t)seconds;
    until.tv_nsec = (long)(1e9 * (seconds - (double)(time_t)seconds));
    pthread_cond_timedwait(signal, lock, &until);
}

bool thread_start(thread *started, void *(*run)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(started, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error == 0;
}

void thread_join(thread started) {
    pthread_join(started, NULL);
}

void thread_yield(void) {
    sched_yield();
}

uint64_t host_memory_size(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *measure_file(const char *path, size_t *size) {
    struct stat facts;
    if (stat(path, &facts)) return strerror(errno);
    *size = (size_t)facts.st_size;
    return S_ISREG(facts.st_mode) ? NULL : "it is not a regular file";
}

const char *read_file_start(const char *path, void *data, size_t *size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return strerror(errno);
    const char *reason = NULL;
    for (size_t done = 0; done < *size && !reason;) {
        ssize_t got = read(file, (char *)data + done, *size - done);
        if (got > 0) done += (size_t)got;
        if (got == 0) *size = done;
        if (got < 0 && errno != EINTR) reason = strerror(errno);
    }
    close(file);
    return reason;
}

const char *write_small_file(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    if (!file) return strerror(errno);
    fputs(text, file);
    return fclose(file) ? strerror(errno) : NULL;
}

bool find_cache_file(const char *name, bool to_write, char *path, size_t capacity) {
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    bool is_named = caches && *caches == '/';
    if (!is_named && !(home && *home)) return false;
    const char *steps[] = {is_named ? caches : home, is_named ? "" : "/.cache", "/jetpeg/", name};
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(steps) && length < capacity; i++) {
        if (i && to_write) mkdir(path, S_IRWXU);
        length += (size_t)snprintf(path + length, capacity - length, "%s", steps[i]);
    }
    return length < capacity;
}

int lock_file(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    while (file >= 0 && flock(file, LOCK_EX) && errno == EINTR) continue;
    return file;
}

/* Closing alone would leave the lock with any child that was forked meanwhile. */
void unlock_file(int lock) {
    if (lock < 0) return;
    flock(lock, LOCK_UN);
    close(lock);
}

bool load_library(const char *file, const struct symbol *symbols, size_t count) {
    /* A wholly static program, which has no place in the loader's list, crashes in a driver. */
    if (!dladdr((void *)load_library, &(Dl_info){0})) return false;
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library) return false;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) return false;
        memcpy(symbols[i].pointer, &address, sizeof address);
    }
    return true;
}
