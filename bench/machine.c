/* Facts about the host, from Linux. */
#include "machine.h"

#include <sched.h>
#include <stdio.h>

size_t machine_cores(void) {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    return larger((size_t)CPU_COUNT(&allowed), 1);
}

void machine_processor(char name[TEXT_SIZE]) {
    name[0] = '\0';
    FILE *info = fopen("/proc/cpuinfo", "r");
    if (!info) return;
    char line[TEXT_SIZE];
    while (fgets(line, sizeof line, info)) {
        if (sscanf(line, "model name : %255[^\n]", name) == 1) break;
    }
    fclose(info);
}
