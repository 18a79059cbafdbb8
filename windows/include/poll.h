/* As much of poll as the reader of frames needs. */
#include <stddef.h>

enum { POLLIN = 1 };

struct pollfd {
    int fd;
    short events, revents;
};

/* For one descriptor. Only a pipe is ever not ready. */
int poll(struct pollfd *wanted, size_t count, int milliseconds);
