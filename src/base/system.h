/* All that the library asks of the operating system, so that a port touches only this and
 * cores.h. Windows has its own of both in windows/. */
#ifndef JP_BASE_SYSTEM_H
#define JP_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cores.h"

/* A zeroed mutex or condition is ready for use, and needs no clean-up. */
#ifdef _WIN32
typedef struct {
    void *state;
} mutex, condition, once;
typedef void *thread;

void mutex_lock(mutex *lock);
void mutex_unlock(mutex *lock);
void condition_wait(condition *signal, mutex *lock);
void condition_wake_one(condition *signal);
void condition_wake_all(condition *signal);
void run_once(once *state, void (*run)(void));

#define allocate_aligned(alignment, size) _aligned_malloc(size, alignment)
#define free_aligned _aligned_free
#define LIBRARY_FILE(on_linux, on_windows) on_windows
#else
#include <pthread.h>

typedef pthread_mutex_t mutex;
typedef pthread_cond_t condition;
typedef pthread_t thread;
typedef pthread_once_t once;

#define mutex_lock pthread_mutex_lock
#define mutex_unlock pthread_mutex_unlock
#define condition_wait pthread_cond_wait
#define condition_wake_one pthread_cond_signal
#define condition_wake_all pthread_cond_broadcast
#define run_once pthread_once

#define allocate_aligned aligned_alloc
#define free_aligned free
#define LIBRARY_FILE(on_linux, on_windows) on_linux
#endif

/* For a lock that many want and none holds for long: sleeping on it would cost more than its use.
 */
void mutex_lock_eagerly(mutex *lock);

/* As condition_wait, for at most this long. */
void condition_wait_for(condition *signal, mutex *lock, double seconds);

/* The thread takes no signals: those belong to the application. */
bool thread_start(thread *started, void *(*run)(void *), void *argument);
void thread_join(thread started);
void thread_yield(void);

uint64_t host_memory_size(void);
double monotonic_seconds(void);

/* These return null, or the reason why they could not. */
const char *measure_file(const char *path, size_t *size);
const char *write_small_file(const char *path, const char *text);
/* `size` comes back smaller if the file has shrunk. */
const char *read_file_start(const char *path, void *data, size_t *size);

/* The path of one of the user's cached files, whose folder is made if `to_write`. Returns false if
 * there is no such place. */
bool find_cache_file(const char *name, bool to_write, char *path, size_t capacity);

/* Makes the file if need be, and waits until no other thread or process holds it. It stays readable
 * and writable. Gives -1 if it cannot, which unlock_file allows. */
int lock_file(const char *path);
void unlock_file(int lock);

#define CUDA_LIBRARY LIBRARY_FILE("libcuda.so.1", "nvcuda.dll")
#define OPENCL_LIBRARY LIBRARY_FILE("libOpenCL.so.1", "OpenCL.dll")

struct symbol {
    const char *name;
    void *pointer; /* the address of the function pointer to fill */
};

/* Opens a library for good. Returns false if it, or any of the symbols, is missing. */
bool load_library(const char *file, const struct symbol *symbols, size_t count);

#endif
