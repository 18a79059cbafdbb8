/* Picks the command and runs it. */
#include "commands.h"
#include "support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
    const char *name;
    command_id id;
    int (*run)(const options *call);
} commands[] = {
    {"devices", COMMAND_DEVICES, run_devices}, {"info", COMMAND_INFO, run_info},
    {"check", COMMAND_CHECK, run_check},       {"convert", COMMAND_CONVERT, run_convert},
    {"bench", COMMAND_BENCH, run_bench},       {"run", COMMAND_RUN, run_program},
};

static int show_help(void) {
    print_help(stdout);
    return EXIT_SUCCESS;
}

static int show_version(void) {
    printf("jetpeg %s\n", jp_version());
    return EXIT_SUCCESS;
}

/* argv[0] is the command's name. */
static int dispatch(int argc, char **argv) {
    const char *name = argv[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        return show_help();
    if (strcmp(name, "--version") == 0) return show_version();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) != 0) continue;
        options call;
        int status = options_parse(commands[i].id, argc, argv, &call);
        if (status) return status;
        if (call.help) return show_help();
        return call.version ? show_version() : commands[i].run(&call);
    }
    return wrong_call("'%s' is not a command; see jetpeg --help", name);
}

int main(int argc, char **argv) {
    /* Lines are printed in pieces, and must not mingle with those of other processes. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    if (argc < 2) {
        print_help(stderr);
        return EXIT_WRONG_CALL;
    }
    int status = dispatch(argc - 1, argv + 1);
    if (status == EXIT_SUCCESS && (fflush(stdout) != 0 || ferror(stdout))) {
        complain("cannot write to standard output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
