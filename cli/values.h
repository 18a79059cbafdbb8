/* Parses the values of options. Each function returns false for text that it cannot take. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include <jetpeg.h>

typedef struct dimensions {
    uint32_t width, height; /* 0 when not given */
} dimensions;

enum { ROUTE_COUNT = JP_ROUTE_HARDWARE + 1, MOST_SIZES = 16 };

typedef struct size_list {
    jp_thumbnail_size items[MOST_SIZES];
    size_t count;
} size_list;

bool parse_count(const char *text, uint64_t most, uint64_t *count);
bool parse_small_count(const char *text, uint32_t most, uint32_t *count);
bool parse_size(const char *text, uint64_t *bytes); /* such as 512M */
bool parse_crop(const char *text, jp_rect *crop);
bool parse_dimensions(const char *text, dimensions *size);
bool parse_route(const char *text, jp_route *route);
bool parse_scale(const char *text, uint32_t *divisor);
bool parse_real(const char *text, double least, double most, double *number);
bool parse_restart(const char *text, uint16_t *interval);
bool parse_subsampling(const char *text, jp_subsampling *subsampling);
bool parse_filter(const char *text, jp_filter *filter);
bool parse_mirror(const char *text, jp_orientation *mirror);
bool parse_color(const char *text, jp_background *color); /* of --background */
bool parse_codecs(const char *text, uint32_t *codecs);
bool parse_colors(const char *text, jp_colors *colors); /* of --color */
bool parse_mode(const char *text, jp_thumbnail_mode *mode);
bool parse_kinds(const char *text, uint32_t *kinds);
/* Adds those that the list lacks. */
bool parse_thumbnail_sizes(const char *text, size_list *sizes);
bool parse_matrix(const char *text, jp_yuv_matrix *matrix);
bool parse_range(const char *text, jp_yuv_range *range);
bool parse_threshold(const char *text, jp_threshold_options *levels);

#endif
