/* The device side of a part to encode: writings that share a stretch of workspace and a set of
 * launches. */
#ifndef JP_GPU_ENCODE_PART_H
#define JP_GPU_ENCODE_PART_H

#include "gpu/workspace.h"
#include "jpeg/writing.h"
#include "kernels/encode/jobs.h"

/* Owners are 16 bits wide. */
enum { MAX_PART_WRITINGS = 4096 };
_Static_assert(MAX_PART_WRITINGS *MOST_WRITTEN_SCANS <= 1 << 16, "a tile must name its scan");

enum { AREA_ALIGNMENT = 128 };

/* Amounts that each writing adds to a part, or where in the part's areas a writing's share starts.
 */
struct shares {
    size_t patches, scans, tiles, slices;
    size_t optimized, progressive; /* writings */
    size_t output;                 /* bytes: bodies, or on the hybrid route coefficients */
    size_t headers;                /* bytes, for files in device memory */
    size_t scratch;                /* bytes that only the device has */
};

/* The workspace holds what is uploaded, what is downloaded, the headers and the scratch. The
 * staging holds all but the last, at the same offsets. */
struct encoding_part {
    const struct workspace *workspace;
    struct writing **writings;
    size_t count;
    jp_route route; /* gpu or hybrid */
    struct shares total;
    struct encode_part layout;
    size_t codes_at, headers_at, scratch_at;
    struct room room;
    size_t pieces; /* that each file is copied in, side by side */
};

/* The most that a writing adds to any part. */
struct room room_for_writing(struct writing *writing, jp_route route);

/* The workspace has room for each writing. */
void lay_out_encoding(struct encoding_part *part, const struct workspace *workspace,
                      struct writing **writings, size_t count, jp_route route);

/* Settles a writing whose size is known: gives its file memory, or else fails its result and
 * returns false. */
typedef bool file_claim(struct writing *writing, size_t size);

/* The next three are for the gpu route, in this order, each once the lane has finished. The hybrid
 * route has only the first, which leaves the coefficients in the staging. */

/* Queues the uploads, the kernels, and the download of the bodies' sizes. */
jp_status submit_encoding(struct encoding_part *part);

/* Gives the files memory and queues the download of the bodies. A writing that overflowed is left
 * undone, with the `stream_room` that it needs. */
jp_status fetch_encoding(struct encoding_part *part, file_claim *claim_file);

/* The loop that writes the files that are in host memory. */
void describe_delivery(const struct encoding_part *part, struct loop *loop);

static inline struct address part_address(const struct encoding_part *part, size_t offset) {
    return workspace_address(part->workspace, offset);
}

static inline struct encode_job *staged_jobs(const struct encoding_part *part) {
    return (struct encode_job *)(part->workspace->staging + part->layout.jobs_at);
}

static inline struct body_job *staged_bodies(const struct encoding_part *part) {
    return (struct body_job *)(part->workspace->staging + part->layout.bodies_at);
}

static inline struct coding_job *staged_scans(const struct encoding_part *part) {
    return (struct coding_job *)(part->workspace->staging + part->layout.scans_at);
}

/* ---- The entropy coder, for whoever brings coefficients ---- */

/* Writes the jobs of one writing's body. It takes the indices in order, with one `next`. */
void stage_body(const struct encoding_part *part, size_t index,
                struct coefficient_store coefficients, struct shares *next);

jp_status upload_encoding_jobs(struct encoding_part *part);

jp_status launch_encoding_step(const struct encoding_part *part, enum kernel kernel, size_t groups);

/* Once the coefficients are queued: queues the coder, and the download of the bodies' sizes. */
jp_status submit_entropy_coding(const struct encoding_part *part);

/* Before fetch_encoding: has it leave this writing undone. */
void drop_body(const struct encoding_part *part, size_t index);

/* ---- For the files of this folder ---- */

static inline size_t claim_area(size_t *end, size_t size) {
    size_t at = *end;
    *end += round_up(size, AREA_ALIGNMENT);
    return at;
}

static inline void own_groups(const struct encoding_part *part, size_t owners_at, size_t first,
                              size_t count, size_t job) {
    u16 *owners = (u16 *)(part->workspace->staging + owners_at) + first;
    for (size_t i = 0; i < count; i++) owners[i] = (u16)job;
}

/* Both fill in the jobs' sizes and offsets, and move `next` past their shares. Offsets count from
 * the areas of `part`. The first returns where an image from the host goes. */
size_t place_job(struct encode_job *job, const struct encoding_part *part,
                 const struct writing *writing, struct shares *next);
void place_body(struct body_job *body, struct coding_job *scans, const struct encoding_part *part,
                const struct writing *writing, struct shares *next);

#endif
