/* The commands. Each returns the program's exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options.h"

int run_devices(const options *call);
int run_info(const options *call);
int run_check(const options *call);
int run_convert(const options *call);
int run_bench(const options *call);
int run_program(const options *call);

/* For one command, or with 0 for all. */
void print_help(FILE *stream, command_id command);

#endif
