/* One of the names under which programs include NPP. */
#include "npp.h"
