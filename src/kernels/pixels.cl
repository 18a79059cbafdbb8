/* The operations that move or change pixels one by one. */
#include "pixels/orient.cl"
#include "pixels/threshold.cl"
