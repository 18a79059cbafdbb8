/* Copies into memory that a device reads next. */
#ifndef JP_BASE_STAGING_COPY_H
#define JP_BASE_STAGING_COPY_H

#include <stddef.h>
#include <stdint.h>

/* As memcpy. */
void staging_copy(uint8_t *to, const uint8_t *from, size_t size);

#endif
