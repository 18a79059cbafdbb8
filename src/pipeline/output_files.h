/* Gives the files that requests write their memory and their bytes. Each has a writing, whose
 * result is its task's. */
#ifndef JP_PIPELINE_OUTPUT_FILES_H
#define JP_PIPELINE_OUTPUT_FILES_H

#include "pipeline/part.h"

/* In a part of the host's, whose output is held until it ends. */
enum { MOST_HOST_WRITINGS = 1024 };

jp_status check_output_file(const jp_file *file);

/* A file_claim. */
bool claim_file(struct writing *writing, size_t size);

/* Free what has been made for a writing's file, so that it can fail, or start afresh. */
void discard_file(struct writing *writing);
void restart_file(struct writing *writing);

/* Makes files of what the host has coded. */
jp_status deliver_coded(const struct part *part, struct writing **writings);

/* Sets the host's threads to making files of the bodies that have been fetched. */
void start_delivery(struct part *part, const struct encoding_part *encoding);

#endif
