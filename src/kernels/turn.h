/* The eight orientations, as flips followed by a transpose. */
#ifndef JP_KERNELS_TURN_H
#define JP_KERNELS_TURN_H

enum turn { FLIP_X = 1, FLIP_Y = 2, TRANSPOSE = 4 };

#endif
