/* Checks the steps of a view. */
#ifndef JP_API_STEPS_H
#define JP_API_STEPS_H

#include "jetpeg.h"

/* As far as that can be done without the picture's size. */
jp_status check_steps(const jp_view *view);

#endif
