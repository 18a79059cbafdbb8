/* Settles which of several inputs gets an output that they would share. */
#ifndef CLI_NAMESAKES_H
#define CLI_NAMESAKES_H

#include "inputs.h"

/* The first that gives a picture gets it, with JPEG, PNG and PNM files ahead of the rest. Those
 * before it get their own errors. One of those three kinds after it is an error, and any other is
 * passed over with a warning. */
void namesakes_settle(input_list *inputs, const options *call);

#endif
