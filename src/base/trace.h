/* Ranges for NVIDIA's profilers, which cost a test of a pointer unless one is attached. They nest
 * on each thread. A build without the toolkit's header has none. */
#ifndef JP_BASE_TRACE_H
#define JP_BASE_TRACE_H

/* Names start with "jetpeg: ". */
void trace_begin(const char *name);
void trace_end(void);

#endif
