/* Scan scripts for progressive files. */
#ifndef TESTS_SCRIPT_H
#define TESTS_SCRIPT_H

#include <stdio.h>

#include <jpeglib.h>

#include "recipe.h"

/* Gives an encoder whose components are set a valid script (T.81, G.1.1.1) that sends every bit of
 * every coefficient. A random one does so in any order and with any bands. */
void set_script(j_compress_ptr encoder, scan_script kind);

#endif
