#include "output_file.h"

#include "options.h"
#include "signals.h"
#include "support.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Rows are short, and stdio's 4 KiB would cost a system call for each. */
enum { WRITE_BUFFER_BYTES = 1 << 17 };

static struct {
    /* Held while a name is made, checked or removed. Recursive, because a thread that runs out of
     * memory under it goes on to remove the temporary files. */
    pthread_mutex_t lock;
    struct link temporaries;
    unsigned long names_used;
    const file_set *inputs;
    file_set written;
    bool overwrite;
    atomic_bool has_lost_standard_output;
} outputs = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
             .temporaries = {&outputs.temporaries, &outputs.temporaries}};

/* Keeps the lock, so that no other file appears before the process ends. */
static void abandon_temporaries(void) {
    pthread_mutex_lock(&outputs.lock);
    FOR_EACH_LINK(at, &outputs.temporaries) unlink(HOLDER_OF(at, output_file, link)->temporary);
}

void output_files_begin(const file_set *inputs, bool overwrite) {
    outputs.inputs = inputs;
    outputs.overwrite = overwrite;
    atexit(abandon_temporaries);
    watch_fatal_signals(abandon_temporaries);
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
    for (char *slash = path; (slash = strpbrk(slash + 1, PATH_SEPARATORS));) {
        char separator = *slash;
        *slash = '\0';
        bool exists = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = separator;
        if (!exists) return false;
    }
    return true;
}

/* Returns 0 or an errno value. mkstemp would not do: it ignores the umask. */
static int create_temporary(output_file *file) {
    int folder_length = (int)(basename(file->target) - file->target);
    int error;
    pthread_mutex_lock(&outputs.lock);
    do {
        free(file->temporary);
        file->temporary = new_string("%.*s" TEMPORARY_START "%d-%lu" TEMPORARY_END, folder_length,
                                     file->target, getpid(), outputs.names_used++);
        file->stream = fopen(file->temporary, "wxe");
        if (!file->stream && errno == ENOENT && make_folders(file->temporary))
            file->stream = fopen(file->temporary, "wxe");
        error = errno;
    } while (!file->stream && error == EEXIST);
    if (file->stream) list_insert_before(&outputs.temporaries, &file->link);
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

static void release(output_file *file) {
    free(file->buffer);
    free(file->temporary);
    free(file->target);
    *file = (output_file){0};
}

/* A file that is replaced is no more open to others than it was. Its group's rights go with the
 * group, which only some may set. */
static void keep_access(int descriptor, const struct stat *old) {
    bool has_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (has_group ? 0777 : 0707));
}

/* Returns 0 or an errno value. */
static int open_stream(output_file *file, const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        file->stream = fopen(path, "we");
        return errno;
    }
    /* A link stays a link, and its file is replaced: /dev/stdout is one. */
    file->target = exists ? realpath(path, NULL) : new_string("%s", path);
    int error = file->target ? create_temporary(file) : errno;
    if (exists && file->stream) keep_access(fileno(file->stream), &status);
    return error;
}

const char *output_file_open(output_file *file, const char *path) {
    *file = (output_file){0};
    if (is_standard_stream(path)) {
        file->stream = stdout;
        return NULL;
    }
    int error = open_stream(file, path);
    if (!file->stream) {
        release(file);
        return strerror(error);
    }
    file->buffer = must_have(malloc(WRITE_BUFFER_BYTES));
    setvbuf(file->stream, file->buffer, _IOFBF, WRITE_BUFFER_BYTES);
    return NULL;
}

const char *output_file_add(output_file *file, const picture *item) {
    bool written = item->encoded.data
                       ? fwrite(item->encoded.data, item->encoded.size, 1, file->stream) == 1
                       : write_raw(file->stream, &item->image);
    if (written && fflush(file->stream) == 0) return NULL;
    if (file->stream == stdout) outputs.has_lost_standard_output = true;
    return strerror(errno);
}

bool standard_output_has_failed(void) {
    return outputs.has_lost_standard_output;
}

const char *output_file_close(output_file *file, bool keep) {
    const char *problem = NULL;
    if (file->stream && file->stream != stdout && fclose(file->stream) != 0)
        problem = strerror(errno);
    if (file->temporary) {
        pthread_mutex_lock(&outputs.lock);
        if (keep && !problem) problem = rename_under_lock(file->temporary, file->target);
        if (!keep || problem) unlink(file->temporary);
        list_remove(&file->link);
        pthread_mutex_unlock(&outputs.lock);
    }
    release(file);
    return problem;
}

const char *output_file_write(const char *path, const picture *item) {
    output_file file;
    const char *problem = output_file_open(&file, path);
    if (!problem) problem = output_file_add(&file, item);
    const char *closing = output_file_close(&file, !problem);
    return problem ? problem : closing;
}
