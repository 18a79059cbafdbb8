/* How much processor time the process may use. In a container that is often far less than the cores
 * that it sees. This needs only the C library, so the command line compiles it too. */
#ifndef JP_BASE_CORES_H
#define JP_BASE_CORES_H

/* The cores that the calling thread may run on, or the CPU quota, rounded up, if that is less. */
unsigned core_count(void);

/* How long a thread that has nothing to do should look for work before it sleeps. It may be 0. */
double spin_seconds(void);

#endif
