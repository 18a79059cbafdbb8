/* Picks the command and runs it. */
#include "commands.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct command {
    const char *name;
    command_id id;
    int (*run)(const options *call);
} commands[] = {
    {"devices", COMMAND_DEVICES, run_devices},   {"info", COMMAND_INFO, run_info},
    {"check", COMMAND_CHECK, run_check},         {"convert", COMMAND_CONVERT, run_convert},
    {"bench", COMMAND_BENCH, run_bench},         {"run", COMMAND_RUN, run_program},
    {"lossless", COMMAND_LOSSLESS, run_convert}, {"thumbnail", COMMAND_THUMBNAIL, run_convert},
};

static int show_help(command_id command) {
    print_help(stdout, command);
    return EXIT_SUCCESS;
}

static int show_version(void) {
    printf("jetpeg %s\n", jp_version());
    return EXIT_SUCCESS;
}

/* Null for none. */
static const struct command *command_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0) return &commands[i];
    return NULL;
}

/* argv[0] is the command's name. */
static int dispatch(int argc, char **argv) {
    const char *name = argv[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        return show_help(command_named(argv[1]) ? command_named(argv[1])->id : 0);
    if (strcmp(name, "--version") == 0) return show_version();
    const struct command *command = command_named(name);
    if (!command) return wrong_call("'%s' is not a command; see jetpeg --help", name);
    options call;
    int status = options_parse(command->id, argc, argv, &call);
    if (status) return status;
    if (call.help) return show_help(command->id);
    return call.version ? show_version() : command->run(&call);
}

/* The next file to be opened would take a closed stream's number, and get what is meant for that.
 * Opened the wrong way round, the stream still fails. */
static void fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv) {
    /* Lines are printed in pieces, and must not mingle with those of other processes. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    fill_closed_streams();
    if (argc < 2) {
        print_help(stderr, 0);
        return EXIT_WRONG_CALL;
    }
    int status = dispatch(argc - 1, argv + 1);
    if (status == EXIT_SUCCESS && (fflush(stdout) != 0 || ferror(stdout))) {
        complain("cannot write to standard output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
