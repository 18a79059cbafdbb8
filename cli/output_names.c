#include "output_names.h"

#include "namesakes.h"
#include "output_file.h"
#include "support.h"
#include "thumbnails.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_FRAME "-000001"

static bool ends_with_slash(const char *path) {
    return *basename(path) == '\0';
}

static int check_standard_output(const options *call) {
    if (is_standard_stream(call->report))
        return wrong_call("the pictures and the report cannot both go to standard output");
    if (isatty(STDOUT_FILENO)) return wrong_call("standard output is a terminal; redirect it");
    return 0;
}

static int check_folder(const options *call) {
    if (access(call->output, F_OK) == 0 && !is_folder(call->output))
        return wrong_call("%s is not a folder, which these inputs need", call->output);
    return 0;
}

static int choose_file_format(const options *call, destination *to) {
    const char *extension = path_extension(to->path);
    const output_format *implied = output_format_named(extension);
    if (implied && call->format && implied != call->format)
        return wrong_call("--format %s disagrees with the name %s", call->format->extensions[0],
                          to->path);
    if (implied) to->format = implied;
    if (implied || call->format || !extension) return 0;
    return wrong_call("%s needs another extension or --format: " FORMAT_NAMES, to->path);
}

static int choose_kind(const options *call, destination *to) {
    if (is_standard_stream(to->path)) {
        to->kind = TO_STANDARD_OUTPUT;
        return check_standard_output(call);
    }
    const char *first = call->inputs[0];
    if (call->input_count > 1 || ends_with_slash(first) || is_folder(first) ||
        ends_with_slash(to->path) || is_folder(to->path)) {
        to->kind = TO_FOLDER;
        to->numbered = (call->raw_size.width || call->frames) && !to->format->holds_frames;
        return check_folder(call);
    }
    if (call->sizes.count > 1)
        return wrong_call("several sizes need a folder as OUTPUT: end it with /");
    to->kind = TO_FILE;
    return choose_file_format(call, to);
}

int destination_choose(const options *call, destination *to) {
    if (!call->output)
        return wrong_call("%s needs -o OUTPUT; see jetpeg --help", call->command_name);
    *to =
        (destination){.path = call->output, .format = call->format ? call->format : default_format};
    int status = choose_kind(call, to);
    return status ? status : options_check_format(call, to->format);
}

static char *output_path(const destination *to, const input *file, const char *suffix) {
    if (to->kind != TO_FOLDER) return new_string("%s", to->path);
    const char *name = is_standard_stream(file->path) ? "stdin" : file->relative;
    const char *extension = path_extension(name);
    size_t stem_length = extension ? (size_t)(extension - 1 - name) : strlen(name);
    return new_string("%s%s%.*s%s.%s", to->path, ends_with_slash(to->path) ? "" : "/",
                      (int)stem_length, name, suffix, to->format->extensions[0]);
}

char *frame_output(const input *file, size_t number) {
    const char *dot = strrchr(file->output, '.');
    int stem_length = (int)(dot - strlen(FIRST_FRAME) - file->output);
    return new_string("%.*s-%06zu%s", stem_length, file->output, number, dot);
}

/* Clashes are settled here, not as files are written, so that the outcome is always the same. */
void destination_assign(const destination *to, input_list *inputs, const options *call) {
    char *suffix = to->numbered ? new_string(FIRST_FRAME) : thumbnail_suffix(call, 0);
    for (size_t i = 0; i < inputs->count; i++)
        if (!inputs->items[i].error)
            inputs->items[i].output = output_path(to, &inputs->items[i], suffix);
    free(suffix);
    if (to->kind == TO_FOLDER) namesakes_settle(inputs, call);
    for (input *file = inputs->items; file < inputs->items + inputs->count; file++) {
        if (file->error) continue;
        if (call->skip_existing && to->kind != TO_STANDARD_OUTPUT &&
            is_regular_file(file->output)) {
            if (to->numbered || call->sizes.count > 1) continue; /* each file decides for itself */
            file->skip = SKIP_QUIETLY, file->error = new_string("its output exists");
            inputs->bytes -= file->size;
            continue;
        }
        const char *obstacle = output_file_obstacle(file->output);
        if (obstacle) file->error = new_string("cannot write %s: %s", file->output, obstacle);
    }
}
