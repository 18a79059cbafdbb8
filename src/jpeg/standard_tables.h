/* The example tables of T.81, annex K. */
#ifndef JP_JPEG_STANDARD_TABLES_H
#define JP_JPEG_STANDARD_TABLES_H

#include <stdint.h>

/* By class (DC, AC) and then slot (luma, chroma), each as in a DHT segment: 16 counts, symbols. */
extern const uint8_t *const STANDARD_HUFFMAN[2][2];

/* Luma's and chroma's, by rows. They are quality 50. */
extern const uint8_t STANDARD_QUANTIZERS[2][64];

#endif
