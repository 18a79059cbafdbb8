/* Makes libjpeg-turbo take as long over arithmetic-coded files as a test likes. */
#ifndef TESTS_SLOW_FILE_H
#define TESTS_SLOW_FILE_H

#include <stdbool.h>

/* From now on a thread stops when it starts to decode such a file, for RESCUE_MS at most. */
void slow_files_hold(void);

/* Waits until one has. */
void slow_files_await_arrival(void);

/* Returns whether they were still being held. */
bool slow_files_let_go(void);

#endif
