#include "output_file.h"

#include "options.h"
#include "support.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

/* Rows are short, and stdio's 4 KiB would cost a system call for each. */
enum { WRITE_BUFFER_BYTES = 1 << 17 };

typedef struct temporary {
    LIST_ENTRY(temporary) link;
    char *path;
    FILE *stream;
} temporary;

static struct {
    /* Held while a name is made, checked or removed. Recursive, because a thread that runs out of
     * memory under it goes on to remove the temporary files. */
    pthread_mutex_t lock;
    LIST_HEAD(, temporary) temporaries;
    unsigned long names_used;
    const file_set *inputs;
    file_set written;
    bool overwrite;
    sigset_t fatal_signals;
} outputs = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

/* Keeps the lock, so that no other file appears before the process ends. */
static void abandon_temporaries(void) {
    pthread_mutex_lock(&outputs.lock);
    for (temporary *file = LIST_FIRST(&outputs.temporaries); file; file = LIST_NEXT(file, link))
        unlink(file->path);
}

static void *await_fatal_signal(void *unused) {
    int number;
    sigwait(&outputs.fatal_signals, &number);
    abandon_temporaries();
    if (isatty(STDERR_FILENO)) dprintf(STDERR_FILENO, "\n"); /* leaves the progress bar */
    /* Dying of the signal tells a shell to stop its loop. A driver may have set its own handler. */
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &outputs.fatal_signals, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process does not die of signals */
    return unused;
}

static void watch_fatal_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigemptyset(&outputs.fatal_signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        sigaction(numbers[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) sigaddset(&outputs.fatal_signals, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &outputs.fatal_signals, NULL);
    pthread_t watcher;
    int error = pthread_create(&watcher, NULL, await_fatal_signal, NULL);
    if (error) {
        complain("cannot start a thread: %s", strerror(error));
        exit(EXIT_FAILURE);
    }
    pthread_detach(watcher);
}

void output_files_begin(const file_set *inputs, bool overwrite) {
    outputs.inputs = inputs;
    outputs.overwrite = overwrite;
    /* These two would kill in the middle of a file. Ignored, they become errors of the write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    atexit(abandon_temporaries);
    watch_fatal_signals();
}

void output_files_end(void) {
    outputs.inputs = NULL;
    file_set_free(&outputs.written);
}

void output_files_reserve(const struct stat *file) {
    pthread_mutex_lock(&outputs.lock);
    file_set_add(&outputs.written, file);
    pthread_mutex_unlock(&outputs.lock);
}

static const char *obstacle_under_lock(const char *path) {
    bool standard = is_standard_stream(path);
    struct stat status;
    if ((standard ? fstat(STDOUT_FILENO, &status) : stat(path, &status)) != 0) return NULL;
    if (S_ISDIR(status.st_mode)) return "it is a folder";
    if (!S_ISREG(status.st_mode)) return NULL;
    if (file_set_has(outputs.inputs, &status)) return "it is an input";
    /* Different names can be one file: through a link, or on a disk that ignores case. */
    if (file_set_has(&outputs.written, &status)) return "this run has already written it";
    return standard || outputs.overwrite ? NULL : "it exists; --overwrite replaces it";
}

const char *output_file_obstacle(const char *path) {
    pthread_mutex_lock(&outputs.lock);
    const char *obstacle = obstacle_under_lock(path);
    pthread_mutex_unlock(&outputs.lock);
    return obstacle;
}

/* Makes the folders that lead to `path`. Sets errno when it returns false. */
static bool make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool exists = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!exists) return false;
    }
    return true;
}

/* Returns 0 or an errno value. mkstemp would not do: it ignores the umask. */
static int create_temporary(temporary *file, const char *target) {
    int folder_length = (int)(basename(target) - target);
    int error;
    pthread_mutex_lock(&outputs.lock);
    do {
        free(file->path);
        file->path = new_string("%.*s.jetpeg-%d-%lu.tmp", folder_length, target, getpid(),
                                outputs.names_used++);
        file->stream = fopen(file->path, "wxe");
        if (!file->stream && errno == ENOENT && make_folders(file->path))
            file->stream = fopen(file->path, "wxe");
        error = errno;
    } while (!file->stream && error == EEXIST);
    if (file->stream) LIST_INSERT_HEAD(&outputs.temporaries, file, link);
    pthread_mutex_unlock(&outputs.lock);
    return error;
}

static const char *rename_under_lock(const char *from, const char *to) {
    const char *obstacle = obstacle_under_lock(to);
    if (obstacle) return obstacle;
    struct stat status;
    if (rename(from, to) != 0 || stat(to, &status) != 0) return strerror(errno);
    file_set_add(&outputs.written, &status);
    return NULL;
}

static const char *write_and_close(FILE *stream, const output_format *format,
                                   const jp_image *image) {
    char *buffer = must_have(malloc(WRITE_BUFFER_BYTES));
    setvbuf(stream, buffer, _IOFBF, WRITE_BUFFER_BYTES);
    const char *problem = format->write(stream, image) ? NULL : strerror(errno);
    if (fclose(stream) != 0 && !problem) problem = strerror(errno);
    free(buffer);
    return problem;
}

static const char *write_whole(const char *target, const output_format *format,
                               const jp_image *image) {
    temporary file = {0};
    int error = create_temporary(&file, target);
    if (!file.stream) {
        free(file.path);
        return strerror(error);
    }
    const char *problem = write_and_close(file.stream, format, image);
    pthread_mutex_lock(&outputs.lock);
    if (!problem) problem = rename_under_lock(file.path, target);
    if (problem) unlink(file.path);
    LIST_REMOVE(&file, link);
    pthread_mutex_unlock(&outputs.lock);
    free(file.path);
    return problem;
}

const char *output_file_write(const char *path, const output_format *format,
                              const jp_image *image) {
    if (is_standard_stream(path))
        return format->write(stdout, image) && fflush(stdout) == 0 ? NULL : strerror(errno);
    struct stat status;
    if (stat(path, &status) != 0) return write_whole(path, format, image);
    if (!S_ISREG(status.st_mode)) {
        FILE *stream = fopen(path, "we");
        return stream ? write_and_close(stream, format, image) : strerror(errno);
    }
    /* A link stays a link, and its file is replaced: /dev/stdout is one. */
    char *target = realpath(path, NULL);
    if (!target) return strerror(errno);
    const char *problem = write_whole(target, format, image);
    free(target);
    return problem;
}
