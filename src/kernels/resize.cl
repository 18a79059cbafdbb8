/* Resizing: tiles for nearly all 8-bit images, and separate passes for everything else. */
#include "resize/pass.cl"
#include "resize/tiles.cl"
