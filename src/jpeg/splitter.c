/* The walk goes in steps, any of which may stop for more bytes and be taken again. Between frames
 * it seeks a start. Within one it leaps over segments by their lengths, and searches the rest for
 * markers.
 *
 * A frame may be cut anywhere, and a length then leaps into the next frame. So each segment is
 * searched for a frame's start. One that may hold a thumbnail is trusted until the bytes after it
 * show its length to be false, and only then does the walk go back. */
#include "jpeg/splitter.h"

#include "jpeg/segments.h"

/* What a step of the walk comes to. */
enum outcome { GOES_ON, NEEDS_MORE, WHOLE, CUT_SHORT, TOO_LARGE, HEADLESS };

jp_status feed_splitter(jp_splitter *splitter, struct view bytes) {
    struct buffer *pending = &splitter->pending;
    size_t done = splitter->is_in_frame ? splitter->start : splitter->at;
    if (done && done >= pending->size / 2) {
        memmove(pending->data, pending->data + done, pending->size - done);
        pending->size -= done, splitter->dropped += done, splitter->at -= done;
        splitter->unchecked -= min_size(splitter->unchecked, done), splitter->start = 0;
    }
    splitter->has_ended = !bytes.size;
    pending->failed = false;
    buffer_add(pending, bytes.data, bytes.size);
    return check_buffer(pending, "the stream");
}

/* ---- Between frames ---- */

static void begin_frame(jp_splitter *splitter, size_t start) {
    splitter->is_in_frame = true, splitter->start = start, splitter->at = start + 2;
    splitter->unchecked = 0;
    splitter->has_scan = splitter->is_appended = splitter->is_in_lost_frame = false;
    for (unsigned i = 0; i < splitter->appended.count; i++) {
        splitter->is_appended |= splitter->appended.starts[i] == splitter->dropped + start;
    }
}

/* The header of a scan of one or three components. */
static bool has_scan_before(struct view bytes, size_t from, size_t end) {
    for (; from < end; from++) {
        if (HAS_AT(bytes, from, "\xff\xda\0\x08") || HAS_AT(bytes, from, "\xff\xda\0\x0c"))
            return true;
    }
    return false;
}

static enum outcome seek_frame(jp_splitter *splitter) {
    struct view bytes = view_of(&splitter->pending);
    if (splitter->resume_at > splitter->dropped + splitter->at) {
        splitter->at = min_size(splitter->resume_at - splitter->dropped, bytes.size);
    }
    if (bytes.size - splitter->at < FRAME_START_BYTES) return NEEDS_MORE;
    size_t from = splitter->at, end = bytes.size - FRAME_START_BYTES + 1;
    splitter->at = find_frame_start(bytes, from, end);
    if (!splitter->is_in_lost_frame && has_scan_before(bytes, from, splitter->at)) return HEADLESS;
    if (splitter->at == end) return NEEDS_MORE;
    begin_frame(splitter, splitter->at);
    return GOES_ON;
}

/* ---- Within a frame ---- */

/* Goes back to a frame that starts in what had passed for this one's. */
static bool finds_frame_within(jp_splitter *splitter, size_t from, size_t end) {
    size_t found = find_frame_start(view_of(&splitter->pending), from, end);
    if (found < end) splitter->at = found;
    return found < end;
}

/* Nearly every frame's first segment is short, or is EXIF. Few other bytes look like that. */
static bool is_likely_frame(struct view bytes, size_t start) {
    return HAS_AT(bytes, start + 4, "\0") || HAS_AT(bytes, start + 6, "Exif");
}

/* Of the other segments, only a table of coarse steps could look like a frame's start. */
static bool finds_frame_in_segment(jp_splitter *splitter, unsigned marker, size_t from,
                                   size_t end) {
    struct view bytes = view_of(&splitter->pending);
    bool may_hold_picture = (marker > MARKER_APP0 && marker <= MARKER_APP15) ||
                            marker == MARKER_COM ||
                            (marker == MARKER_APP0 && HAS_AT(bytes, from + 2, "JFXX"));
    if (may_hold_picture && !splitter->has_scan) return false;
    for (; (from = find_frame_start(bytes, from, end)) < end; from++) {
        if (marker != MARKER_DQT || is_likely_frame(bytes, from)) {
            splitter->at = from;
            return true;
        }
    }
    return false;
}

static enum outcome pass_segment(jp_splitter *splitter) {
    /* A frame's start that straddles the segment's end must have arrived too. An end marker there
     * rules that out, so a live stream's frame does not wait for the next. */
    enum { LOOK_AHEAD = 10 };
    struct view bytes = view_of(&splitter->pending);
    size_t length_at = splitter->at + 2, end = bytes.size + 1;
    unsigned marker = bytes.data[splitter->at + 1];
    if (length_at + 2 <= bytes.size)
        end = length_at + max_size(big_endian_16(bytes.data + length_at), 2);
    if (end + (splitter->has_scan || marker == MARKER_SOS ? 3 : LOOK_AHEAD) > bytes.size &&
        !splitter->has_ended && !(end < bytes.size && HAS_AT(bytes, end, "\xff\xd9"))) {
        return NEEDS_MORE;
    }
    if (end > bytes.size) {
        if (!finds_frame_within(splitter, length_at, bytes.size)) splitter->at = bytes.size;
        return CUT_SHORT;
    }
    if (finds_frame_in_segment(splitter, marker, length_at, end)) return CUT_SHORT;
    splitter->has_scan |= marker == MARKER_SOS;
    splitter->unchecked = marker == MARKER_SOS ? 0 : length_at;
    splitter->at = end;
    return GOES_ON;
}

static bool has_length(unsigned marker) {
    return marker >= MARKER_SOF0 && marker != 0xff && (marker < MARKER_RST0 || marker > MARKER_EOI);
}

static enum outcome wait_or_end(jp_splitter *splitter) {
    if (!splitter->has_ended) return NEEDS_MORE;
    splitter->at = splitter->pending.size;
    return CUT_SHORT;
}

/* Whether the last picture that starts in a segment goes on after it. A thumbnail may lack the end
 * of its scan, but then no marker that belongs to scans comes next. */
static bool picture_runs_past(struct view bytes, size_t from, size_t end) {
    size_t last = end;
    for (; (from = find_frame_start(bytes, from, end)) < end; from++) {
        if (is_likely_frame(bytes, from)) last = from;
    }
    if (last == end) return false;
    struct segment_reader reader = {.data = bytes.data + last, .size = end - last};
    bool has_scan = false;
    for (struct segment segment; next_segment(&reader, &segment);) {
        if (segment.marker == MARKER_EOI) return false;
        if (segment.marker == MARKER_SOS) has_scan = true, skip_entropy_data(&reader);
    }
    unsigned next = bytes.data[end + 1];
    return !has_scan || next == MARKER_DHT || (next >= MARKER_RST0 && next <= MARKER_SOS);
}

/* A frame that was cut inside a segment with a thumbnail shows by what comes after its length. */
static enum outcome check_latest_length(jp_splitter *splitter) {
    struct view bytes = view_of(&splitter->pending);
    size_t from = splitter->unchecked, at = splitter->at;
    splitter->unchecked = 0;
    bool is_sound = bytes.size - at >= 2 && bytes.data[at] == 0xff &&
                    bytes.data[at + 1] >= MARKER_SOF0 && bytes.data[at + 1] != MARKER_SOI &&
                    !picture_runs_past(bytes, from, at);
    return !is_sound && finds_frame_within(splitter, from, at) ? CUT_SHORT : GOES_ON;
}

/* Entropy-coded data and stray bytes alike end at the next marker that means something. */
static enum outcome pass_to_marker(jp_splitter *splitter) {
    struct view bytes = view_of(&splitter->pending);
    const uint8_t *found = memchr(bytes.data + splitter->at, 0xff, bytes.size - splitter->at);
    size_t at = splitter->at = found ? (size_t)(found - bytes.data) : bytes.size;
    if (bytes.size - at < 2) return wait_or_end(splitter);
    unsigned marker = bytes.data[at + 1];
    if (has_length(marker)) return pass_segment(splitter);
    if (marker == MARKER_SOI) {
        if (bytes.size - at < FRAME_START_BYTES) return wait_or_end(splitter);
        if (finds_frame_within(splitter, at, at + 1)) return CUT_SHORT;
    }
    splitter->at += marker == 0xff ? 1 : 2;
    return marker == MARKER_EOI ? WHOLE : GOES_ON;
}

static enum outcome take_step(jp_splitter *splitter) {
    if (!splitter->is_in_frame) return seek_frame(splitter);
    enum outcome outcome =
        splitter->unchecked ? check_latest_length(splitter) : pass_to_marker(splitter);
    return splitter->at - splitter->start > splitter->max_frame_bytes ? TOO_LARGE : outcome;
}

static void note_appended(jp_splitter *splitter, const jp_frame *frame) {
    splitter->appended = find_appended((struct view){frame->data, frame->size});
    splitter->resume_at = frame->offset + frame->size + splitter->appended.bytes;
    for (unsigned i = 0; i < splitter->appended.count; i++)
        splitter->appended.starts[i] += frame->offset;
}

static jp_status give_frame(jp_splitter *splitter, enum outcome outcome, jp_frame *frame) {
    size_t start = outcome == HEADLESS ? splitter->at : splitter->start;
    *frame = (jp_frame){.index = splitter->next_index++, .offset = splitter->dropped + start};
    if (outcome == HEADLESS) return FAIL(JP_ERROR_DAMAGED, "the frame's start is missing");
    if (outcome == TOO_LARGE) {
        return FAIL(JP_ERROR_LIMIT, "the frame is over the limit of %llu bytes",
                    (unsigned long long)splitter->max_frame_bytes);
    }
    frame->data = splitter->pending.data + start, frame->size = splitter->at - start;
    if (outcome == CUT_SHORT) return FAIL(JP_WARNING, "the frame is cut short");
    note_appended(splitter, frame);
    return JP_OK;
}

jp_status next_frame(jp_splitter *splitter, jp_frame *frame) {
    for (;;) {
        enum outcome outcome = take_step(splitter);
        if (outcome == NEEDS_MORE) return JP_PENDING;
        if (outcome == GOES_ON) continue;
        bool is_appended = splitter->is_in_frame && splitter->is_appended;
        splitter->is_in_frame = false;
        splitter->is_in_lost_frame = outcome == TOO_LARGE || outcome == HEADLESS;
        if (!is_appended) return give_frame(splitter, outcome, frame);
    }
}
