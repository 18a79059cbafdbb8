/* The `run` command. Its libraries are those of compat/run. */
#include "commands.h"
#include "support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
int run_program(const options *call) {
    (void)call;
    return wrong_call("run needs Linux");
}
#else
/* As a shell's. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const char PRELOADED[] = "libjetpeg_run.so";

/* They lie beside the program in a build folder and in the wheel, else with the other libraries. */
static char *find_libraries(void) {
    static const char *const ways[] = {".", JETPEG_BIN_TO_LIB};
    char *program = realpath("/proc/self/exe", NULL), *folder = NULL;
    if (program) *strrchr(program, '/') = '\0';
    for (size_t i = 0; program && !folder && i < COUNT_OF(ways); i++) {
        char *path = new_string("%s/%s/jetpeg-run", program, ways[i]);
        folder = realpath(path, NULL);
        free(path);
    }
    free(program);
    return folder;
}

/* Earlier preloads stay first, as a sanitizer's runtime must. */
static void add_to_list(const char *variable, const char *item, bool first) {
    const char *others = getenv(variable);
    char *list = others && *others
                     ? new_string("%s:%s", first ? item : others, first ? others : item)
                     : new_string("%s", item);
    setenv(variable, list, true);
    free(list);
}

static bool preload_from(const char *folder) {
    if (strpbrk(folder, ":;")) {
        complain("the loader cannot use a path with a colon or a semicolon: %s", folder);
        return false;
    }
    /* A space would end the name. A whole path is better where a script resets the loader's. */
    char *path = new_string("%s/%s", folder, PRELOADED);
    add_to_list("LD_PRELOAD", strchr(path, ' ') ? PRELOADED : path, false);
    add_to_list("LD_LIBRARY_PATH", folder, true);
    free(path);
    return true;
}

int run_program(const options *call) {
    char *folder = find_libraries();
    if (!folder) complain("this installation lacks the folder jetpeg-run");
    bool is_ready = folder && preload_from(folder);
    free(folder);
    if (!is_ready) return EXIT_CANNOT_RUN;
    execvp(call->inputs[0], call->inputs);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    complain("cannot run %s: %s", call->inputs[0], strerror(errno));
    return status;
}
#endif
