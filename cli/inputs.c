#include "inputs.h"

#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Above this a file's first bytes are checked at once, so that a misnamed film is never loaded. */
#define LARGE_FILE (16 * MEBIBYTE)
#define FIRST_PIPE_BUFFER ((size_t)1 << 16)

static const uint8_t jpeg_start[] = {0xFF, 0xD8, 0xFF};

const char *path_extension(const char *path) {
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot + 1 : NULL;
}

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_named_like_raw(const char *path) {
    return output_format_named(path_extension(path)) == raw_format;
}

static bool is_named_as_wanted(const input_list *list, const char *name) {
    /* On foreign disks macOS keeps the attributes of photo.jpg in ._photo.jpg. */
    if (strncmp(name, "._", 2) == 0) return false;
    if (list->wanted == WANT_FRAMES) return is_named_like_raw(name);
    const char *extension = path_extension(name);
    return output_format_named(extension) == jpeg_format ||
           (list->wanted == WANT_PICTURES && input_format_named(extension));
}

static bool starts_as_wanted(const input_list *list, const uint8_t start[FORMAT_SIGNATURE_BYTES]) {
    if (list->wanted == WANT_PICTURES && input_format_of(start, FORMAT_SIGNATURE_BYTES))
        return true;
    return memcmp(start, jpeg_start, sizeof jpeg_start) == 0;
}

ssize_t read_fully(int descriptor, uint8_t *buffer, size_t size) {
    size_t filled = 0;
    while (filled < size) {
        ssize_t count = read(descriptor, buffer + filled, size - filled);
        if (count < 0) return -1;
        if (count == 0) break;
        filled += (size_t)count;
    }
    return (ssize_t)filled;
}

static ssize_t read_start(const char *path, void *buffer, size_t size) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return -1;
    ssize_t count = read_fully(descriptor, buffer, size);
    int error = errno;
    close(descriptor);
    errno = error;
    return count;
}

const char *input_read(const input *file, void *buffer, size_t size) {
    if (file->piped) {
        memcpy(buffer, file->piped, size);
        return NULL;
    }
    ssize_t count = read_start(file->path, buffer, size);
    if (count < 0) return strerror(errno);
    return (size_t)count == size ? NULL : "the file shrank while it was being read";
}

/* False for an unreadable file: that may be a picture, and must be reported, not skipped. */
static bool is_another_kind(const input_list *list, const char *path) {
    uint8_t start[FORMAT_SIGNATURE_BYTES] = {0};
    return read_start(path, start, sizeof start) >= 0 && !starts_as_wanted(list, start);
}

/* Returns 0 or an errno value. Stops early on what is no picture, which may have no end. */
static int read_pipe(const input_list *list, input *file, int descriptor) {
    for (size_t capacity = FIRST_PIPE_BUFFER;; capacity *= 2) {
        uint8_t *data = realloc(file->piped, capacity);
        if (!data) return ENOMEM;
        file->piped = data;
        ssize_t count = read_fully(descriptor, data + file->size, capacity - file->size);
        if (count < 0) return errno;
        file->size += (size_t)count;
        if (file->size < capacity || !starts_as_wanted(list, data)) return 0;
    }
}

static input *append(input_list *list, const char *path) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 64;
        list->items = must_have(reallocarray(list->items, list->capacity, sizeof *list->items));
    }
    input *file = &list->items[list->count++];
    *file = (input){.path = new_string("%s", path)};
    file->relative = basename(file->path);
    return file;
}

static void add_failure(input_list *list, const char *path, int error) {
    append(list, path)->error = new_string("%s", strerror(error));
}

static input *add_file(input_list *list, const char *path, const struct stat *status) {
    input *file = append(list, path);
    file_set_add(&list->files, status);
    if (list->wanted != WANT_FRAMES && (size_t)status->st_size > LARGE_FILE &&
        is_another_kind(list, path))
        file->error = new_string("%s", list->wanted == WANT_PICTURES && is_named_like_raw(path)
                                           ? NEEDS_RAW_SIZE
                                           : jp_status_name(JP_ERROR_NOT_JPEG));
    else
        file->size = (size_t)status->st_size;
    list->bytes += file->size;
    return file;
}

static void add_pipe(input_list *list, const char *path, int descriptor) {
    input *file = append(list, path);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        file_set_add(&list->files, &status);
    int error = list->wanted == WANT_FRAMES ? 0 : read_pipe(list, file, descriptor);
    if (error) file->error = new_string("%s", strerror(error));
    list->bytes += file->size;
}

static void add_named_pipe(input_list *list, const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        add_failure(list, path, errno);
        return;
    }
    add_pipe(list, path, descriptor);
    close(descriptor);
}

/* Takes what a walk meets that is not a folder. */
static void add_entry(input_list *list, const FTSENT *entry, const char *root) {
    bool expected = is_named_as_wanted(list, entry->fts_name);
    bool has_signature = list->wanted != WANT_FRAMES;
    if (entry->fts_info == FTS_F &&
        (expected || (has_signature && !is_another_kind(list, entry->fts_path)))) {
        input *file = add_file(list, entry->fts_path, entry->fts_statp);
        file->relative = file->path + strlen(root);
        file->relative += strspn(file->relative, "/");
    } else if (expected) {
        append(list, entry->fts_path)->error =
            new_string(entry->fts_info == FTS_SLNONE ? "a link to nothing" : "not a regular file");
    } else {
        list->skipped++;
    }
}

static int compare_names(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void add_folder(input_list *list, char *root, const file_set *left_out) {
    char *roots[] = {root, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL, compare_names);
    if (!walk) {
        add_failure(list, root, errno);
        return;
    }
    for (FTSENT *entry; (entry = fts_read(walk));) {
        switch (entry->fts_info) {
        case FTS_D:
            if (entry->fts_level > FTS_ROOTLEVEL && file_set_has(left_out, entry->fts_statp))
                fts_set(walk, entry, FTS_SKIP);
            break;
        case FTS_DC: /* a link back to a folder that is being walked */
        case FTS_DP: break;
        case FTS_DNR:
        case FTS_ERR:
        case FTS_NS: add_failure(list, entry->fts_path, entry->fts_errno); break;
        default: add_entry(list, entry, root);
        }
    }
    if (errno) add_failure(list, root, errno); /* fts_read clears it at a proper end */
    fts_close(walk);
}

static void add_argument(input_list *list, char *path, const file_set *left_out) {
    struct stat status;
    if (is_standard_stream(path))
        add_pipe(list, path, STDIN_FILENO);
    else if (stat(path, &status) != 0)
        add_failure(list, path, errno);
    else if (S_ISDIR(status.st_mode))
        add_folder(list, path, left_out);
    else if (S_ISREG(status.st_mode))
        add_file(list, path, &status);
    else if (list->wanted == WANT_FRAMES)
        append(list, path);
    else
        add_named_pipe(list, path);
}

bool inputs_find(const options *call, input_list *list) {
    static const char *const kinds[] = {"JPEG", "JPEG, PNG or PNM", ".raw or .rgb"};
    *list = (input_list){0};
    if (call->command == COMMAND_CONVERT)
        list->wanted = call->raw_size.width ? WANT_FRAMES : WANT_PICTURES;
    file_set left_out = {0};
    struct stat output;
    if (call->output && stat(call->output, &output) == 0) file_set_add(&left_out, &output);
    for (size_t i = 0; i < call->input_count; i++) add_argument(list, call->inputs[i], &left_out);
    file_set_free(&left_out);
    if (list->count == 0)
        complain("no %s files found (%zu other file%s skipped)", kinds[list->wanted], list->skipped,
                 plural(list->skipped));
    return list->count > 0;
}

void inputs_free(input_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].path);
        free(list->items[i].output);
        free(list->items[i].error);
        free(list->items[i].piped);
    }
    free(list->items);
    file_set_free(&list->files);
}
