/* Resizing on host threads, in slices of rows. */
#ifndef JP_CPU_RESIZE_RESIZE_H
#define JP_CPU_RESIZE_RESIZE_H

#include "operations/resize_task.h"

jp_status cpu_resize(struct threads *threads, struct resize_batch batch);

#endif
