/* Facts about the host. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include "base.h"

/* Those that this process may run on. */
size_t machine_cores(void);

/* Empty where the system does not name it. */
void machine_processor(char name[TEXT_SIZE]);

#endif
