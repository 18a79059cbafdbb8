/* `jetpeg check`: decodes everything, writes nothing and lists the damaged files. */
#include "commands.h"
#include "pipeline.h"

#include <stdlib.h>

int run_check(const options *call) {
    input_list inputs;
    if (!inputs_find(call, &inputs)) return EXIT_FAILURE;
    /* The list is this command's result, so it has standard output unless the report does. */
    journal log = {.verb = "decoded",
                   .problems = is_standard_stream(call->report) ? stderr : stdout};
    int status = journal_open(&log, call, &inputs);
    if (status == 0) status = pipeline_run(call, &inputs, NULL, &log);
    inputs_free(&inputs);
    /* A file that gives a picture only with a warning is damaged too. */
    return status == EXIT_SUCCESS && log.warnings ? EXIT_FAILURE : status;
}
