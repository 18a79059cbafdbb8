/* `jetpeg convert` and `lossless`: finds the inputs, names their outputs and runs the pipeline. */
#include "commands.h"
#include "output_file.h"
#include "pipeline.h"

#include <stdlib.h>

static int convert_inputs(const options *call, input_list *inputs, const destination *to) {
    journal log = {.verb = call->command == COMMAND_LOSSLESS ? "rewrote" : "converted",
                   .problems = stderr};
    int status = journal_open(&log, call, inputs);
    if (status) return status;

    output_files_begin(&inputs->files, call->overwrite);
    struct stat report;
    if (log.report && fstat(fileno(log.report), &report) == 0) output_files_reserve(&report);
    destination_assign(to, inputs, call);
    status = pipeline_run(call, inputs, to, &log);
    output_files_end();
    return status;
}

int run_convert(const options *call) {
    destination to;
    int status = destination_choose(call, &to);
    if (status) return status;
    input_list inputs;
    if (!inputs_find(call, &inputs)) return EXIT_FAILURE;
    status = convert_inputs(call, &inputs, &to);
    inputs_free(&inputs);
    return status;
}
