#include "inputs.h"

#include "support.h"
#include "walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Above this a file's first bytes are checked at once, so that a misnamed film is never loaded. */
#define LARGE_FILE (16 * MEBIBYTE)
#define FIRST_PIPE_BUFFER ((size_t)1 << 16)

const char *path_extension(const char *path) {
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot + 1 : NULL;
}

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_named_like_raw(const char *path) {
    return is_raw(output_format_named(path_extension(path)));
}

static bool is_asked_for(const input_list *list, jp_codec codec) {
    return codec != JP_CODEC_NONE && list->call->decode.codecs & JP_CODEC_BIT(codec);
}

static bool is_wanted(const input_list *list, jp_codec codec) {
    return is_asked_for(list, codec) && jp_can_decode(codec);
}

static bool is_named_as_wanted(const input_list *list, const char *name) {
    /* On foreign disks macOS keeps the attributes of photo.jpg in ._photo.jpg. */
    if (strncmp(name, "._", 2) == 0) return false;
    const char *extension = path_extension(name);
    const output_format *format = output_format_named(extension);
    if (list->wanted == WANT_RAW_FRAMES)
        return format == list->call->raw_format || format == raw_rgb_format;
    if (list->wanted == WANT_STREAMS) return format && format->codec == JP_CODEC_JPEG;
    for (jp_codec codec = 0; jp_describe_codec(codec); codec++)
        if (is_extension_of(codec, extension)) return is_wanted(list, codec);
    return false;
}

/* Two bytes are too few to make a file of any name a JPEG. */
static jp_codec codec_of_start(const uint8_t *start, size_t size) {
    jp_codec codec = jp_identify(start, size);
    return codec == JP_CODEC_JPEG && (size < 3 || start[2] != 0xFF) ? JP_CODEC_NONE : codec;
}

/* Returns fewer than `size` bytes only at the end of the file, and -1 on an error. */
static ssize_t read_fully(int descriptor, uint8_t *buffer, size_t size) {
    size_t filled = 0;
    while (filled < size) {
        ssize_t count = read(descriptor, buffer + filled, size - filled);
        if (count < 0) return -1;
        if (count == 0) break;
        filled += (size_t)count;
    }
    return (ssize_t)filled;
}

/* `whole` gets the size of the file that was read. */
static ssize_t read_start(const char *path, void *buffer, size_t size, size_t *whole) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return -1;
    struct stat status;
    ssize_t count = read_fully(descriptor, buffer, size);
    if (count >= 0 && fstat(descriptor, &status) != 0) count = -1;
    if (count >= 0) *whole = (size_t)status.st_size;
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
    size_t whole;
    ssize_t count = read_start(file->path, buffer, size, &whole);
    if (count < 0) return strerror(errno);
    if ((size_t)count < size) return "the file shrank while it was being read";
    return whole == file->size ? NULL : "the file was changed after the job had started";
}

/* Returns false for a file that cannot be read. */
static bool find_codec(const char *path, jp_codec *codec) {
    uint8_t start[JP_SIGNATURE_BYTES];
    size_t whole;
    ssize_t count = read_start(path, start, sizeof start, &whole);
    *codec = count < 0 ? JP_CODEC_NONE : codec_of_start(start, (size_t)count);
    return count >= 0;
}

jp_codec input_codec(const input *file) {
    jp_codec codec;
    if (file->piped) return jp_identify(file->piped, file->size);
    find_codec(file->path, &codec);
    return codec;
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
        if (file->size < capacity || !is_wanted(list, codec_of_start(data, file->size))) return 0;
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

static char *refusal_of_large_file(const input_list *list, const char *path) {
    uint8_t start[JP_SIGNATURE_BYTES];
    size_t whole;
    jp_info info;
    ssize_t count = read_start(path, start, sizeof start, &whole);
    if (count < 0 || is_wanted(list, jp_identify(start, (size_t)count))) return NULL;
    jp_probe_codecs(start, (size_t)count, list->call->decode.codecs, &info);
    if (list->call->command == COMMAND_CONVERT && is_named_like_raw(path))
        return new_string(NEEDS_RAW_SIZE);
    bool is_known = jp_identify(start, (size_t)count) != JP_CODEC_NONE;
    return new_string("%s", is_known ? jp_last_error() : jp_status_name(JP_ERROR_NOT_JPEG));
}

static input *add_file(input_list *list, const char *path, const struct stat *status) {
    input *file = append(list, path);
    file_set_add(&list->files, status);
    if (list->wanted == WANT_PICTURES && (size_t)status->st_size > LARGE_FILE)
        file->error = refusal_of_large_file(list, path);
    if (!file->error) file->size = (size_t)status->st_size;
    list->bytes += file->size;
    return file;
}

static void add_pipe(input_list *list, const char *path, int descriptor) {
    input *file = append(list, path);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        file_set_add(&list->files, &status);
    int error = list->wanted == WANT_PICTURES ? read_pipe(list, file, descriptor) : 0;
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

static bool is_temporary_name(const char *name) {
    return strncmp(name, TEMPORARY_START, strlen(TEMPORARY_START)) == 0 &&
           strcmp(strrchr(name, '.'), TEMPORARY_END) == 0;
}

/* For a file whose name does not say so. One that cannot be read may be a picture, and must be
 * reported. */
static bool starts_as_wanted(input_list *list, const walk_entry *entry) {
    jp_codec codec;
    if (list->wanted == WANT_RAW_FRAMES || is_temporary_name(entry->name)) return false;
    if (!find_codec(entry->path, &codec) || is_wanted(list, codec)) return true;
    if (is_asked_for(list, codec) && !list->unreadable[codec].count++)
        list->unreadable[codec].example = new_string("%s", entry->path);
    return false;
}

typedef struct search {
    input_list *list;
    const char *root;
} search;

static void add_entry(void *user, const walk_entry *entry) {
    const search *in = user;
    input_list *list = in->list;
    bool expected = is_named_as_wanted(list, entry->name);
    if (entry->error) {
        add_failure(list, entry->path, entry->error);
    } else if (S_ISREG(entry->status.st_mode) && (expected || starts_as_wanted(list, entry))) {
        input *file = add_file(list, entry->path, &entry->status);
        file->relative = file->path + strlen(in->root);
        file->relative += strspn(file->relative, "/");
    } else if (expected) {
        append(list, entry->path)->error =
            new_string(entry->is_broken_link ? "a link to nothing" : "not a regular file");
    } else {
        list->skipped++;
    }
}

static void add_argument(input_list *list, const char *path, const file_set *left_out) {
    struct stat status;
    if (is_standard_stream(path))
        add_pipe(list, path, STDIN_FILENO);
    else if (stat(path, &status) != 0)
        add_failure(list, path, errno);
    else if (S_ISDIR(status.st_mode))
        walk_folder(path, left_out, add_entry, &(search){list, path});
    else if (S_ISREG(status.st_mode))
        add_file(list, path, &status);
    else if (list->wanted != WANT_PICTURES)
        append(list, path);
    else
        add_named_pipe(list, path);
}

static void name_unreadable(input_list *list) {
    for (jp_codec codec = 0; jp_describe_codec(codec); codec++) {
        size_t count = list->unreadable[codec].count;
        if (count)
            complain("warning: skipped %zu %s picture%s that this build cannot read: %s%s", count,
                     jp_describe_codec(codec)->title, plural(count),
                     list->unreadable[codec].example, count > 1 ? " and others" : "");
        free(list->unreadable[codec].example);
    }
}

static const char *name_of_wanted(const input_list *list) {
    if (list->wanted == WANT_RAW_FRAMES) return "files of raw frames";
    return list->call->decode.codecs == JP_CODEC_BIT(JP_CODEC_JPEG) ? "JPEG files" : "pictures";
}

bool inputs_find(const options *call, input_list *list) {
    *list = (input_list){.call = call,
                         .wanted = call->frames           ? WANT_STREAMS
                                   : call->raw_size.width ? WANT_RAW_FRAMES
                                                          : WANT_PICTURES};
    file_set left_out = {0};
    struct stat output;
    if (call->output && stat(call->output, &output) == 0) file_set_add(&left_out, &output);
    for (size_t i = 0; i < call->input_count; i++) add_argument(list, call->inputs[i], &left_out);
    file_set_free(&left_out);
    name_unreadable(list);
    if (list->count == 0)
        complain("no %s found (%zu other file%s skipped)", name_of_wanted(list), list->skipped,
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
