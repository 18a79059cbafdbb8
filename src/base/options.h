/* Reads public structs that a program of any release has filled in. */
#ifndef JP_BASE_OPTIONS_H
#define JP_BASE_OPTIONS_H

#include "jetpeg.h"

/* Copies a caller's options, of any release, over zeroed ones of this release. `first_size` is
 * the struct's size in the first release that had it, which a `struct_size` of zero stands for. */
jp_status read_options(void *options, size_t size, size_t first_size, const void *given);

/* The size of a struct whose last field is `field`. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* `owner` names the struct in the message. */
jp_status check_reserved(const void *reserved, size_t size, const char *owner);

#endif
