/* Photoshop's resources, one of which holds the records of IPTC. */
#ifndef JP_METADATA_IPTC_H
#define JP_METADATA_IPTC_H

#include "metadata/metadata.h"

/* Takes resources, or bare records. */
void add_iptc(struct metadata *metadata, struct view iptc);

/* Keeps the resources up to the first malformed one, except thumbnails, copies of the other kinds
 * of metadata, and what is no longer true. */
void update_iptc(struct buffer *resources, const struct changes *changes);

#endif
