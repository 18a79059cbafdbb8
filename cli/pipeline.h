/* Takes inputs through reading, device work and writing, all three at once, in bounded memory. */
#ifndef CLI_PIPELINE_H
#define CLI_PIPELINE_H

#include "journal.h"
#include "output_names.h"

/* Records every input in the open journal, in order, and closes it. With a null destination the
 * pixels stay on the device and are dropped. Returns the exit status. */
int pipeline_run(const options *call, const input_list *inputs, const destination *to,
                 journal *log);

#endif
