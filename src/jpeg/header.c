#include "jpeg/header.h"

#include <string.h>

#include "base/sizes.h"
#include "jpeg/appended.h"
#include "jpeg/metadata.h"
#include "jpeg/standard_tables.h"
#include "metadata/exif.h"
#include "metadata/xmp.h"

enum { MARKER_JPEG_LS_FRAME = 0xf7 };

static jp_status malformed(const char *part) {
    return FAIL(JP_ERROR_DAMAGED, "the file's %s is malformed", part);
}

static void warn(struct header *header, const char *warning) {
    if (!header->warning) header->warning = warning;
}

static jp_status read_frame_components(struct header *header, const uint8_t *fields) {
    jp_info *info = &header->info;
    for (unsigned i = 0; i < info->components; i++, fields += 3) {
        uint8_t across = fields[1] >> 4, down = fields[1] & 15;
        if (across < 1 || across > 4 || down < 1 || down > 4) {
            return FAIL(JP_ERROR_DAMAGED, "a component's sampling is %ux%u; the range is 1 to 4",
                        across, down);
        }
        header->component_ids[i] = fields[0];
        header->quantizer_slots[i] = fields[2];
        info->sampling_x[i] = across, info->sampling_y[i] = down;
        if (across > header->max_sampling_x) header->max_sampling_x = across;
        if (down > header->max_sampling_y) header->max_sampling_y = down;
    }
    return JP_OK;
}

static jp_status refuse_size(const jp_info *info) {
    return FAIL(JP_ERROR_LIMIT, "the image is %ux%u; the limit for a side is %d pixels",
                info->width, info->height, MAX_JPEG_SIDE);
}

/* The marker's low bits tell the kind (T.81, table B.1): two for the process, 4 for a differential
 * frame and 8 for arithmetic coding. 8 alone is reserved. */
static jp_status read_frame(struct header *header, const struct segment *segment) {
    jp_info *info = &header->info;
    unsigned kind = segment->marker - MARKER_SOF0;
    if (kind & 4 || kind == 8)
        return FAIL(JP_ERROR_UNSUPPORTED, "hierarchical JPEG is not supported");
    if (info->components) return FAIL(JP_ERROR_DAMAGED, "the file has a second frame header");
    const uint8_t *fields = segment->data;
    if (segment->size < 6 || !fields[5] || segment->size != 6 + 3 * (size_t)fields[5]) {
        return malformed("frame header");
    }
    info->process = (jp_process)(kind & 3), info->arithmetic = kind >> 3;
    info->precision = fields[0], info->components = fields[5];
    info->height = big_endian_16(fields + 1), info->width = big_endian_16(fields + 3);
    if (!info->width || info->precision < 2 || info->precision > 16)
        return malformed("frame header");
    if (!info->height || info->height > MAX_JPEG_SIDE) {
        header->false_height_at = (size_t)(fields + 1 - header->reader.data);
    }
    if (info->width > MAX_JPEG_SIDE) return refuse_size(info);
    if (info->components > COMPONENT_SLOTS) {
        return FAIL(JP_ERROR_UNSUPPORTED, "images of %u components are not supported",
                    info->components);
    }
    return read_frame_components(header, fields + 6);
}

size_t huffman_symbol_count(const uint8_t *table) {
    size_t count = 0;
    for (unsigned i = 0; i < 16; i++) count += table[i];
    return count;
}

static jp_status read_huffman_tables(struct header *header, const struct segment *segment) {
    const uint8_t *at = segment->data;
    size_t left = segment->size;
    while (left > 16) {
        size_t size = 17 + huffman_symbol_count(at + 1);
        if (at[0] & ~0x13 || size > 17 + 256 || size > left) break;
        header->huffman[at[0] >> 4][at[0] & 3] = at + 1;
        at += size, left -= size;
    }
    return left ? malformed("Huffman table") : JP_OK;
}

static jp_status read_quantizers(struct header *header, const struct segment *segment) {
    for (size_t at = 0; at < segment->size;) {
        const uint8_t *table = segment->data + at;
        at += table[0] >> 4 ? 129 : 65;
        if ((table[0] & 15) >= TABLE_SLOTS || at > segment->size) {
            return malformed("quantisation table");
        }
        header->quantizers[table[0] & 15] = table;
    }
    return JP_OK;
}

static jp_status check_arithmetic_conditioning(const struct segment *segment) {
    bool valid = segment->size % 2 == 0;
    for (size_t at = 0; valid && at < segment->size; at += 2) {
        unsigned table = segment->data[at], value = segment->data[at + 1];
        valid = table < 32 && (table >= 16 || (value & 15) <= value >> 4);
    }
    return valid ? JP_OK : malformed("arithmetic conditioning table");
}

static void note_metadata(struct header *header, const struct segment *segment) {
    struct view contents;
    unsigned kind = metadata_in_segment(segment, &contents);
    header->info.metadata |= kind & ~JP_METADATA_DENSITY;
    if (header->scan.data_at) return;
    header->exif_segments += kind == JP_METADATA_EXIF;
    if (kind == JP_METADATA_EXIF && !header->info.orientation) {
        header->info.orientation = exif_orientation(contents);
    } else if (kind == JP_METADATA_XMP && !header->xmp_orientation) {
        header->xmp_orientation = xmp_orientation(contents);
    }
}

static void read_application_segment(struct header *header, const struct segment *segment) {
    unsigned number = segment->marker - MARKER_APP0;
    if (number == 0 && segment->size >= 14 && segment_starts_with(segment, "JFIF\0")) {
        header->has_jfif = true;
        if (segment->data[5] != 1) warn(header, "the JFIF version is unknown");
    } else if (number == 14 && segment->size >= 12 && segment_starts_with(segment, "Adobe")) {
        header->has_adobe = true;
        header->adobe_transform = segment->data[11];
    } else {
        note_metadata(header, segment);
    }
}

/* Like libjpeg-turbo, a scan's nth component is sought from the frame's nth on, which makes sense
 * of files that give several components one id. */
static jp_status read_scan_component(struct header *header, unsigned n, const uint8_t *fields) {
    unsigned index = n;
    while (index < header->info.components && header->component_ids[index] != fields[0]) index++;
    if (index >= header->info.components) return malformed("scan header");
    for (unsigned i = 0; i < n; i++) {
        if (header->scan.components[i].index == index) return malformed("scan header");
    }
    unsigned dc = fields[1] >> 4, ac = fields[1] & 15, slot = header->quantizer_slots[index];
    header->scan.components[n] = (struct scan_component){
        .index = index,
        .dc = dc < TABLE_SLOTS ? header->huffman[0][dc] : NULL,
        .ac = ac < TABLE_SLOTS ? header->huffman[1][ac] : NULL,
        .quantizers = slot < TABLE_SLOTS ? header->quantizers[slot] : NULL,
    };
    return JP_OK;
}

static jp_status read_scan(struct header *header, const struct segment *segment) {
    if (!header->info.components) return FAIL(JP_ERROR_DAMAGED, "the file has no frame header");
    unsigned count = segment->size ? segment->data[0] : 0;
    if (count < 1 || count > COMPONENT_SLOTS || segment->size != 4 + 2 * (size_t)count) {
        return malformed("scan header");
    }
    header->scan.data_at = header->reader.position;
    header->scan.component_count = count;
    header->scan.restart_interval = header->restart_interval;
    const uint8_t *fields = segment->data + 1;
    for (unsigned i = 0; i < count; i++, fields += 2) TRY(read_scan_component(header, i, fields));
    header->scan.band_first = fields[0], header->scan.band_last = fields[1];
    header->scan.previous_shift = fields[2] >> 4, header->scan.shift = fields[2] & 15;
    if (header->info.process <= JP_PROCESS_EXTENDED &&
        (fields[0] || fields[1] != 63 || fields[2])) {
        warn(header, "a sequential scan has the parameters of a progressive one");
    }
    return JP_OK;
}

static jp_status read_segment(struct header *header, const struct segment *segment) {
    unsigned marker = segment->marker;
    if (segment->bad_length && marker < MARKER_APP0 && marker != MARKER_DNL)
        return malformed("segment length");
    switch (marker) {
    case MARKER_SOS: return read_scan(header, segment);
    case MARKER_DHT: return read_huffman_tables(header, segment);
    case MARKER_DQT: return read_quantizers(header, segment);
    case MARKER_DAC: return check_arithmetic_conditioning(segment);
    case MARKER_COM: header->info.metadata |= JP_METADATA_COMMENT; return JP_OK;
    case MARKER_TEM:
    case MARKER_DNL: return JP_OK;
    case MARKER_DRI:
        if (segment->size != 2) return malformed("restart interval");
        header->restart_interval = big_endian_16(segment->data);
        return JP_OK;
    case MARKER_JPEG_LS_FRAME: return FAIL(JP_ERROR_UNSUPPORTED, "JPEG-LS is not supported");
    default: break;
    }
    if (marker >= MARKER_SOF0 && marker <= MARKER_SOF15) return read_frame(header, segment);
    if (marker >= MARKER_RST0 && marker <= MARKER_RST7) return JP_OK;
    if (marker < MARKER_APP0 || marker > MARKER_APP15) {
        return FAIL(JP_ERROR_DAMAGED, "the file has an unexpected marker, 0x%02X", marker);
    }
    read_application_segment(header, segment);
    return JP_OK;
}

jp_status read_to_next_scan(struct header *header, bool *found) {
    struct segment segment = {0};
    while (segment.marker != MARKER_SOS) {
        if (!next_segment(&header->reader, &segment)) {
            /* libjpeg-turbo makes up the rest of such a segment, and then reads or refuses it. */
            if (header->scan.data_at && has_marker_ahead(&header->reader)) {
                return FAIL(JP_ERROR_DAMAGED, "the file ends in the middle of a header");
            }
            warn(header, "the file ends without an end marker");
            break;
        }
        if (header->reader.skipped_junk) warn(header, "the file has stray bytes between markers");
        if (segment.marker == MARKER_EOI) {
            struct view file = {header->reader.data, header->reader.size};
            if (is_followed_by_frame(file, header->reader.position)) warn(header, FURTHER_FRAMES);
            break;
        }
        TRY(read_segment(header, &segment));
    }
    *found = segment.marker == MARKER_SOS;
    return JP_OK;
}

size_t end_of_sound_scans(const struct header *header) {
    struct header again;
    size_t end = header->reader.size;
    bool found = read_header(header->reader.data, header->reader.size, &again) == JP_OK;
    while (found) {
        skip_entropy_data(&again.reader);
        end = again.reader.position;
        if (read_to_next_scan(&again, &found) < 0) break;
    }
    return end;
}

unsigned count_scans(const struct header *header, unsigned limit) {
    struct segment_reader reader = header->reader;
    struct segment segment = {.marker = MARKER_SOS};
    unsigned count = 0;
    do {
        if (segment.marker != MARKER_SOS) continue;
        count++;
        skip_entropy_data(&reader);
    } while (count <= limit && next_segment(&reader, &segment) && segment.marker != MARKER_EOI);
    return count;
}

jp_rect all_mcus(const struct header *header) {
    uint32_t width = 8 * header->max_sampling_x, height = 8 * header->max_sampling_y;
    return (jp_rect){0, 0, (header->info.width + width - 1) / width,
                     (header->info.height + height - 1) / height};
}

size_t coefficient_bytes(const struct header *header) {
    const jp_info *info = &header->info;
    jp_rect mcus = all_mcus(header);
    size_t blocks = 0;
    for (unsigned i = 0; i < info->components && i < COMPONENT_SLOTS; i++)
        blocks += (size_t)info->sampling_x[i] * info->sampling_y[i];
    return blocks * mcus.width * mcus.height * sizeof(int16_t[64]);
}

static jp_color_space adobe_color_space(struct header *header, jp_color_space plain,
                                        jp_color_space transformed, unsigned usual_transform) {
    if (header->adobe_transform == 0) return plain;
    if (header->adobe_transform != usual_transform) warn(header, "the Adobe transform is unknown");
    return transformed;
}

static jp_color_space find_color_space(struct header *header) {
    unsigned count = header->info.components;
    if (count == 1) return JP_COLOR_GRAY;
    if (count == 2) return JP_COLOR_UNKNOWN;
    if (count == 4) {
        return header->has_adobe ? adobe_color_space(header, JP_COLOR_CMYK, JP_COLOR_YCCK, 2)
                                 : JP_COLOR_CMYK;
    }
    if (header->has_jfif) return JP_COLOR_YCBCR;
    if (header->has_adobe) return adobe_color_space(header, JP_COLOR_RGB, JP_COLOR_YCBCR, 1);
    bool is_rgb =
        header->info.process == JP_PROCESS_LOSSLESS || !memcmp(header->component_ids, "RGB", 3);
    return is_rgb ? JP_COLOR_RGB : JP_COLOR_YCBCR;
}

/* Scanners that do not know a sheet's length give it after the first scan (T.81, B.2.5). */
static jp_status find_late_height(struct header *header) {
    struct segment_reader reader = header->reader;
    struct segment segment;
    skip_entropy_data(&reader);
    if (next_segment(&reader, &segment) && segment.marker == MARKER_DNL && segment.size == 2) {
        header->info.height = big_endian_16(segment.data);
    }
    warn(header, "the image's height is given only after its data, by DNL");
    if (header->info.height > MAX_JPEG_SIDE) return refuse_size(&header->info);
    return header->info.height ? JP_OK : FAIL(JP_ERROR_DAMAGED, "the file gives no height");
}

/* Its directory may lie in any of the segments. */
static jp_status find_orientation_in_split_exif(struct header *header) {
    struct metadata metadata = {0};
    read_jpeg_metadata((struct view){header->reader.data, header->reader.size}, JP_METADATA_EXIF,
                       &metadata);
    unsigned joined = exif_orientation(view_of(&metadata.parts[PART_EXIF]));
    if (joined) header->info.orientation = joined;
    metadata_free(&metadata);
    return check_metadata(&metadata);
}

/* The reader stops before a segment that is not whole, so a cut leaves it within one segment of the
 * end. A height that DNL gives lies beyond the first scan's data. */
bool may_be_cut_off(const struct header *header, jp_status status) {
    enum { LONGEST_SEGMENT = 65540 };
    struct segment_reader reader = header->reader;
    if (header->false_height_at && header->scan.data_at) {
        skip_entropy_data(&reader);
    } else if (status != JP_ERROR_DAMAGED) {
        return false;
    }
    return reader.position + LONGEST_SEGMENT >= reader.size;
}

jp_status read_header(const uint8_t *data, size_t size, struct header *header) {
    *header = (struct header){.reader = {data, size, 2, false}};
    /* Motion JPEG frames leave their tables out. */
    for (unsigned ac = 0; ac < 2; ac++) {
        memcpy(header->huffman[ac], STANDARD_HUFFMAN[ac], sizeof STANDARD_HUFFMAN[ac]);
    }
    bool found;
    TRY(read_to_next_scan(header, &found));
    if (!found) return FAIL(JP_ERROR_DAMAGED, "the file ends before its image data");
    header->info.color_space = find_color_space(header);
    header->info.restart_interval = header->restart_interval;
    if (header->exif_segments > 1) TRY(find_orientation_in_split_exif(header));
    if (!header->info.orientation) header->info.orientation = header->xmp_orientation;
    if (!header->info.orientation) header->info.orientation = JP_ORIENT_COPY;
    if (header->false_height_at) TRY(find_late_height(header));
    if (!has_one_scan(header)) header->info.host_scratch = coefficient_bytes(header);
    return JP_OK;
}
