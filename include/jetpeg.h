/* jetpeg: batches of JPEG images on CUDA, OpenCL and the CPU, with libjpeg-turbo's pixels.
 *
 * The library never prints, exits or aborts. A call that fails returns a jp_status, and
 * jp_last_error() then names the cause. Any number of threads may share a context or a stream.
 *
 * Programs keep working with later releases because
 *   - enums only gain members;
 *   - a struct that starts with `struct_size` may grow: set that field to its sizeof, since zero
 *     stands for the fields of its first release;
 *   - every other struct keeps its size and grows into `reserved`, which must be zero;
 *   - zero is the default of every field, and a null options pointer means all defaults.
 */
#ifndef JETPEG_H
#define JETPEG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JP_VERSION_MAJOR 0
#define JP_VERSION_MINOR 2
#define JP_VERSION_PATCH 0

#ifndef JP_API
#if defined(__GNUC__) && !defined(_WIN32)
#define JP_API __attribute__((visibility("default")))
#else
#define JP_API
#endif
#endif

/* The version of the library that is running, as "major.minor.patch". */
JP_API const char *jp_version(void);

/* ---- Statuses -------------------------------------------------------------------------------- */

/* Errors are negative: `status < 0` means that there is no result. */
typedef enum jp_status {
    JP_OK = 0,
    JP_WARNING = 1, /* there is a picture, but the file is damaged or irregular */
    JP_PENDING = 2, /* a request has not ended yet */
    JP_ERROR_ARGUMENT = -1,
    JP_ERROR_NOT_JPEG = -2, /* nor a file of any other codec that the call reads */
    JP_ERROR_DAMAGED = -3,
    JP_ERROR_UNSUPPORTED = -4,
    JP_ERROR_LIMIT = -5,
    JP_ERROR_MEMORY = -6,
    JP_ERROR_DEVICE = -7,
    JP_ERROR_BUSY = -8, /* the context has its limit of requests in work: submit again later */
    JP_ERROR_CANCELLED = -9
} jp_status;

/* A few fixed words, such as "not a JPEG". */
JP_API const char *jp_status_name(jp_status status);

/* Why this thread's latest failed call failed. Valid until the thread's next call. */
JP_API const char *jp_last_error(void);

/* ---- Devices and contexts -------------------------------------------------------------------- */

typedef enum jp_backend {
    JP_BACKEND_CPU = 0,
    JP_BACKEND_CUDA = 1,
    JP_BACKEND_OPENCL = 2
} jp_backend;

typedef struct jp_device_info {
    char id[16]; /* "cuda:0", "opencl:1" or "cpu", for jp_context_options.device */
    char name[128];
    char vendor[64];
    char platform[64];
    char driver[64];
    uint64_t memory; /* bytes */
    jp_backend backend;
    bool is_gpu; /* false for the CPU, and for an OpenCL device that is a CPU */
    uint64_t reserved[8];
} jp_device_info;

/* Writes up to `capacity` devices and returns how many exist: CUDA's, then OpenCL's with GPUs
 * first, then the CPU, which is always there. Loads the drivers. */
JP_API size_t jp_list_devices(jp_device_info *devices, size_t capacity);

typedef struct jp_refused_device {
    jp_device_info info;
    char reason[256];
} jp_refused_device;

/* The same for the devices that jp_list_devices leaves out because they cannot be used: they or
 * their driver are too old, or they have given wrong results. */
JP_API size_t jp_list_refused_devices(jp_refused_device *devices, size_t capacity);

/* Hooks for device or pinned memory. `stream` is a CUstream or cl_command_queue of the context's,
 * which is waited for before the memory is used, or null for jp_pinned_alloc. Device memory is a
 * device pointer aligned to 256 bytes on CUDA and a cl_mem on OpenCL. `alloc` returns null on
 * failure, and is then asked for less. Memory is idle when it is freed.
 * Hooks may be called at the same time from any thread that calls the library, and once a request
 * has been submitted from the context's own. They may free images and files. */
typedef struct jp_allocator {
    void *(*alloc)(void *user, size_t size, void *stream);
    void (*free)(void *user, void *memory, size_t size, void *stream);
    void *user;
} jp_allocator;

typedef enum jp_log_level {
    JP_LOG_INFO = 0,   /* `auto` passed over a route for an image, or over a kind of device */
    JP_LOG_WARNING = 1 /* it passed over a GPU that is there, or an allocation was refused */
} jp_log_level;

/* `write` is called on any thread, and on several at once. The message is one line, valid during
 * the call. */
typedef struct jp_logger {
    void (*write)(void *user, jp_log_level level, const char *message);
    void *user;
} jp_logger;

typedef struct jp_context_options {
    size_t struct_size;
    /* "cpu", "cuda[:N]", "opencl[:N]", or "auto" (the default): the best GPU that starts, else the
     * CPU. */
    const char *device;
    /* The hard limit: bytes of workspace on the device, and as many again of pinned memory. Images
     * do not count. Default: a quarter of the device's memory. */
    uint64_t memory_cap;
    uint64_t max_pixels; /* per image; default 2^28, which is 268 megapixels */
    uint32_t max_scans;  /* per image; default 500 */
    uint32_t threads;    /* host threads, the calling one included; default: one per usable core */
    jp_allocator device_allocator;
    jp_allocator pinned_allocator;
    /* A cl_context to work in, instead of `device`. Its first device is used. */
    void *opencl_context;
    /* The soft limit on the same memory, whatever the number of threads and streams. Work is cut to
     * fit it, and one large image may exceed it while it is in work. Default: 224 MiB, and on the
     * CPU 64 MiB a thread. */
    uint64_t memory_budget;
    uint64_t max_requests; /* submitted and not yet ended; default 1,024 */
    jp_logger logger;
    /* A CUcontext to work in, instead of `device`. It must outlive the jp_context. */
    void *cuda_context;
} jp_context_options;

/* A device, with the scheduler, the memory and the host threads that all its streams share.
 * On CUDA it shares the device's primary context with the runtime API and PyTorch. An OpenCL device
 * must first pass a self-test, which compiles the kernels, once for each version of its driver. */
typedef struct jp_context jp_context;

JP_API jp_status jp_context_create(const jp_context_options *options, jp_context **context);

/* Its streams and pinned memory must have been released. Null is allowed. */
JP_API void jp_context_destroy(jp_context *context);

JP_API const jp_device_info *jp_context_device(const jp_context *context);

/* The CUcontext or cl_context; null on the CPU. */
JP_API void *jp_context_native(const jp_context *context);

/* Totals since the context was created. */
typedef struct jp_stats {
    uint64_t workspace_bytes;      /* device workspace held now; on the CPU, that of jp_load */
    uint64_t peak_workspace_bytes; /* the most it has been */
    uint64_t staging_bytes;        /* pinned workspace held now */
    uint64_t pool_bytes;           /* held now for images, in use or not */
    uint64_t allocations;          /* of device, pinned and pool memory */
    uint64_t launches;             /* of kernels */
    uint64_t copied_input_bytes;   /* compressed bytes that had to be copied to pinned memory */
    uint64_t requests;             /* to decode, load, encode or operate, blocking or not */
    uint64_t parts;                /* groups of images that went through a route together */
    uint64_t merged_parts;         /* those that served more than one request */
    uint64_t gpu_images, cpu_images, hybrid_images, hardware_images; /* finished, by route */
    uint64_t reserved[2];
} jp_stats;

JP_API jp_stats jp_context_stats(const jp_context *context);

/* Gives back the workspace, the pooled memory and the caches that nothing is using. Later calls
 * take what they need again. A driver may wait for the whole device when it frees memory. */
JP_API void jp_context_release_memory(jp_context *context);

/* Host memory that the device reads directly. Sources that lie in it are uploaded without a copy,
 * and neighbours in one allocation travel together. On the CPU it is ordinary memory. */
JP_API jp_status jp_pinned_alloc(jp_context *context, size_t size, void **memory);
JP_API void jp_pinned_free(jp_context *context, void *memory);

/* ---- Streams --------------------------------------------------------------------------------- */

/* An order of work on the device. It is cheap, and a context can have any number. A call on a
 * stream that is capturing a CUDA graph fails with JP_ERROR_ARGUMENT. */
typedef struct jp_stream jp_stream;

JP_API jp_status jp_stream_create(jp_context *context, jp_stream **stream);

/* Orders work on the caller's CUstream (null is CUDA's default stream) or in-order
 * cl_command_queue, which must outlive the jp_stream. One that wraps CU_STREAM_PER_THREAD must stay
 * on one thread, and decoding and loading on it first wait for its earlier work. */
JP_API jp_status jp_stream_wrap(jp_context *context, void *native, jp_stream **stream);

/* Waits for the stream, then releases it and every image allocated on it. Null is allowed. */
JP_API void jp_stream_destroy(jp_stream *stream);

/* The CUstream or cl_command_queue; null on the CPU. */
JP_API void *jp_stream_native(const jp_stream *stream);

/* Returns once the requests submitted so far have ended, and everything queued has finished. */
JP_API jp_status jp_stream_wait(jp_stream *stream);

/* ---- Images ---------------------------------------------------------------------------------- */

typedef enum jp_format {
    JP_FORMAT_RGB = 0,
    JP_FORMAT_BGR = 1,
    JP_FORMAT_RGBA = 2, /* decoding writes opaque alpha */
    JP_FORMAT_BGRA = 3,
    JP_FORMAT_RGB_PLANAR = 4,
    JP_FORMAT_BGR_PLANAR = 5,
    JP_FORMAT_GRAY = 6,
    JP_FORMAT_YUV = 7,  /* planes Y, Cb and Cr, each with its own subsampling */
    JP_FORMAT_NV12 = 8, /* a Y plane, and one of Cb,Cr pairs at half the width and height */
    JP_FORMAT_RGBA_PLANAR = 9,
    JP_FORMAT_BGRA_PLANAR = 10,
    JP_FORMAT_YUYV = 11 /* Y,Cb,Y,Cr for each two pixels; an odd width still has the whole pair */
} jp_format;

typedef enum jp_sample {
    JP_SAMPLE_U8 = 0,
    JP_SAMPLE_U16 = 1,
    JP_SAMPLE_F32 = 2,
    JP_SAMPLE_F16 = 3,
    JP_SAMPLE_BF16 = 4
} jp_sample;

/* On the CPU back end all three are ordinary memory, and every call finishes before it returns. */
typedef enum jp_memory {
    JP_MEMORY_DEVICE = 0, /* read and written in stream order */
    JP_MEMORY_HOST = 1,   /* any host memory; a call that touches it waits for the stream */
    JP_MEMORY_PINNED = 2  /* page-locked host memory, read and written in stream order */
} jp_memory;

enum { JP_MAX_PLANES = 4 };

typedef struct jp_plane {
    /* A pointer; for device memory on OpenCL a cl_mem, the same one for all planes of an image. */
    void *data;
    size_t offset; /* bytes from `data` to the first sample */
    size_t pitch;  /* bytes from one row to the next: any value that holds a row */
    /* JP_FORMAT_YUV only: pixels per sample, 1 to 4. The plane is ceil(width / subsample_x) wide.
     * Zero means 1, except where decoding chooses: see jp_decode_shape. */
    uint32_t subsample_x, subsample_y;
} jp_plane;

/* Describes pixels in anyone's memory. */
typedef struct jp_image {
    uint32_t width, height;
    jp_format format;
    jp_sample sample;
    uint32_t bit_depth; /* integers run from 0 to 2^bit_depth - 1; default: all their bits */
    jp_memory memory;
    jp_plane planes[JP_MAX_PLANES];
    void *owner; /* set by jp_image_alloc; null in an image that describes other memory */
    uint64_t reserved[4];
} jp_image;

typedef struct jp_rect {
    uint32_t x, y, width, height;
} jp_rect;

/* The numbers are EXIF's, whose tag names the step that makes a stored picture upright. */
typedef enum jp_orientation {
    JP_ORIENT_DEFAULT = 0, /* for a jp_source alone */
    JP_ORIENT_COPY = 1,
    JP_ORIENT_MIRROR_LEFT_RIGHT = 2,
    JP_ORIENT_HALF_TURN = 3, /* both mirrors */
    JP_ORIENT_MIRROR_TOP_BOTTOM = 4,
    JP_ORIENT_TRANSPOSE = 5, /* this and the later ones swap width and height */
    JP_ORIENT_CLOCKWISE = 6,
    JP_ORIENT_TRANSVERSE = 7, /* a transpose about the other diagonal */
    JP_ORIENT_COUNTER_CLOCKWISE = 8
} jp_orientation;

/* The size of one plane's samples, without padding. Zero for a plane that the format lacks. */
typedef struct jp_extent {
    size_t row_bytes, rows;
} jp_extent;

JP_API jp_extent jp_image_extent(const jp_image *image, unsigned plane);

/* Gives memory from the context's pool to an image whose size, format, sample type and kind of
 * memory are set. A plane with a pitch keeps it; the others get rows aligned to 64 bytes. */
JP_API jp_status jp_image_alloc(jp_stream *stream, jp_image *image);

/* Returns an image's memory to the pool and clears its planes; does nothing if `owner` is null.
 * It never waits. Work queued on the stream that the image was allocated on may still be using
 * device memory; all other use must have finished, and so must any request that has the image. */
JP_API void jp_image_free(jp_image *image);

/* Describes a rectangle of `image` in the same memory. Its corner must lie on a whole sample of
 * every plane. */
JP_API jp_status jp_image_region(const jp_image *image, jp_rect rect, jp_image *region);

/* Copies between images of one size and format, with any pitches and in any kinds of memory.
 * They must not overlap. Padding is left alone. */
JP_API jp_status jp_image_copy(jp_stream *stream, const jp_image *from, const jp_image *to);

/* ---- Codecs ---------------------------------------------------------------------------------- */

/* Kinds of file. All but JPEG are read and written on host threads, and only by calls that ask. */
typedef enum jp_codec {
    JP_CODEC_NONE = -1, /* in the jp_info of a source that is an image already */
    JP_CODEC_JPEG = 0,
    JP_CODEC_PNG = 1,
    JP_CODEC_WEBP = 2,
    JP_CODEC_PNM = 3,  /* PBM, PGM and PPM */
    JP_CODEC_HEIC = 4, /* this and the next are read where libheif is installed */
    JP_CODEC_AVIF = 5,
    JP_CODEC_GIF = 6, /* these are only recognised */
    JP_CODEC_BMP = 7,
    JP_CODEC_TIFF = 8,
    JP_CODEC_JPEG_2000 = 9,
    JP_CODEC_JPEG_XL = 10
} jp_codec;

/* The codecs that a call reads are a set of these bits, in which zero stands for JPEG alone. */
#define JP_CODEC_BIT(codec) ((uint32_t)1 << (codec))
enum { JP_ALL_CODECS = 0x7fffffff }; /* with those of later releases */

typedef struct jp_codec_info {
    const char *name;          /* "webp" */
    const char *title;         /* "WebP" */
    const char *extensions[8]; /* without dots, the usual one first; null after the last */
    /* What jp_encode can write. All zero if it does not write this codec. */
    uint32_t max_side, max_bit_depth;
    bool holds_gray, holds_alpha;
    uint64_t reserved[4];
} jp_codec_info;

/* Null for a number that is no codec's. They count up from zero. */
JP_API const jp_codec_info *jp_describe_codec(jp_codec codec);

/* For HEIC and AVIF this loads libheif. */
JP_API bool jp_can_decode(jp_codec codec);

enum { JP_SIGNATURE_BYTES = 64 };

/* Tells a file's codec from its first JP_SIGNATURE_BYTES, or all of it if it is shorter. Gives
 * JP_CODEC_NONE for anything else. */
JP_API jp_codec jp_identify(const void *data, size_t size);

/* ---- Reading headers ------------------------------------------------------------------------- */

typedef enum jp_process {
    JP_PROCESS_BASELINE = 0,
    JP_PROCESS_EXTENDED = 1,
    JP_PROCESS_PROGRESSIVE = 2,
    JP_PROCESS_LOSSLESS = 3,
    JP_PROCESS_OTHER = 4 /* the file is not a JPEG */
} jp_process;

typedef enum jp_color_space {
    JP_COLOR_UNKNOWN = 0,
    JP_COLOR_GRAY = 1,
    JP_COLOR_YCBCR = 2,
    JP_COLOR_RGB = 3,
    JP_COLOR_CMYK = 4,
    JP_COLOR_YCCK = 5
} jp_color_space;

typedef enum jp_metadata {
    JP_METADATA_EXIF = 1,
    JP_METADATA_ICC = 2,
    JP_METADATA_XMP = 4,
    JP_METADATA_IPTC = 8,
    JP_METADATA_COMMENT = 16,
    JP_METADATA_DENSITY = 32, /* jp_probe does not report this or the next */
    /* The coordinates and place names in EXIF, XMP and IPTC, and the maker's note. */
    JP_METADATA_LOCATION = 64,
    JP_METADATA_ALL = 0xffff /* with any kinds of later releases */
} jp_metadata;

typedef struct jp_info {
    uint32_t width, height;     /* as stored; orientations 5 to 8 swap them */
    jp_orientation orientation; /* JP_ORIENT_COPY when the file has none */
    uint32_t components;        /* alpha included; a palette counts as its colours do */
    uint32_t precision;         /* bits per sample */
    jp_process process;
    bool arithmetic; /* the coding; else it is Huffman's */
    jp_color_space color_space;
    uint8_t sampling_x[4], sampling_y[4]; /* each component's factors: 4:2:0 is 2,1,1 and 2,1,1 */
    uint32_t restart_interval;            /* of the first scan, in MCUs; 0 for none */
    uint32_t metadata;                    /* the jp_metadata kinds present */
    jp_codec codec;
    bool has_alpha;
    uint64_t host_scratch; /* bytes that the cpu route holds beside the output while it decodes */
    uint64_t reserved[6];
} jp_info;

/* Reads a JPEG file's headers up to the first scan. Needs no context and touches no driver. */
JP_API jp_status jp_probe(const void *data, size_t size, jp_info *info);

/* The same for a file of any of these codecs. All but JPEG need the whole file, since their
 * orientation may come last. */
JP_API jp_status jp_probe_codecs(const void *data, size_t size, uint32_t codecs, jp_info *info);

/* ---- Decoding -------------------------------------------------------------------------------- */

/* All routes but JP_ROUTE_HARDWARE give the same pixels. One that is asked for by name never falls
 * back: an image that it cannot take fails, with the reason. That choice is for JPEG files; all
 * else takes the cpu route. */
typedef enum jp_route {
    JP_ROUTE_AUTO = 0,   /* in a result: the image failed before it had a route */
    JP_ROUTE_GPU = 1,    /* jetpeg's kernels: sound sequential and progressive Huffman files */
    JP_ROUTE_CPU = 2,    /* libjpeg-turbo on host threads, then uploaded if need be */
    JP_ROUTE_HYBRID = 3, /* entropy coding on host threads, pixels on the device */
    /* Decoding by NVIDIA's JPEG engines, which leaves most of the GPU free. Never chosen by `auto`:
     * its RGB repeats subsampled chroma, and damage may go unreported. */
    JP_ROUTE_HARDWARE = 4
} jp_route;

/* "auto", "gpu", "cpu", "hybrid" or "hardware". */
JP_API const char *jp_route_name(jp_route route);

typedef struct jp_source {
    const void *data; /* a whole file in host memory, pinned or not */
    size_t size;
    jp_rect crop;   /* in the scaled and oriented image; all zero for the whole of it */
    uint32_t scale; /* 2, 4 or 8 divides a JPEG's sides, rounding up, as `djpeg -scale` does */
    jp_orientation orientation; /* if set, replaces the file's own, whatever the options say */
    /* Instead of `data`: a regular file of up to 2 GiB, which the context's threads read when its
     * turn comes, within the memory budget. JP_ERROR_ARGUMENT if it cannot be read. */
    const char *path;
    /* Instead of either: pixels that are decoded already, whatever the call's codecs. They are grey
     * or RGB of any layout, of 8 or 16 bits, in host memory, and must be complete at the call. */
    const jp_image *image;
    uint32_t reserved[2];
} jp_source;

typedef struct jp_result {
    jp_status status;
    jp_route route;
    /* The cause of an error or a warning; else why `auto` did not take the gpu route; else "". */
    char message[184];
    /* Decoding met pixels that are not opaque, with no alpha in the output and no background. */
    bool dropped_alpha;
    uint64_t reserved[7];
} jp_result;

/* A colour to lay transparent pictures on, which leaves them opaque. Without one, an output that
 * has alpha keeps it, and any other gets the colours that are stored, however transparent. */
typedef struct jp_background {
    bool enabled;
    uint8_t red, green, blue;
} jp_background;

typedef enum jp_colors {
    JP_COLORS_STORED = 0,
    /* Converted by the file's ICC profile, or by PNG's colour chunks, to a precision of 8 bits and
     * before any background. A profile that cannot be used gives a warning. Not for YUV output. */
    JP_COLORS_SRGB = 1
} jp_colors;

/* Whether JP_COLORS_SRGB would change a file's pixels. */
JP_API bool jp_needs_srgb(jp_stream *stream, const void *data, size_t size);

typedef struct jp_decode_options {
    size_t struct_size;
    jp_route route;
    bool ignore_orientation; /* give the pixels as stored, whatever EXIF says */
    bool strict;             /* turn JP_WARNING into JP_ERROR_DAMAGED */
    bool packed_rows;        /* images that are allocated here get no padding after their rows */
    uint8_t reserved[1];
    uint32_t codecs; /* JP_CODEC_BIT of each that is read, or JP_ALL_CODECS; default: JPEG alone */
    jp_background background;
    jp_colors color;
    uint8_t more_reserved[4];
} jp_decode_options;

/* Sets the width and height that decoding `source` gives. For JP_FORMAT_YUV, planes whose
 * subsampling is zero get the file's own. For callers who bring their own memory. */
JP_API jp_status jp_decode_shape(const jp_source *source, const jp_decode_options *options,
                                 jp_image *image);

/* For many sources at once, on the context's threads, reading only the start of a JPEG's path.
 * infos[i] gets what jp_probe_codecs gives. shapes[i] is to name a format, and gets what
 * jp_decode_shape gives, unless the image is over the context's limit of pixels. Either array may
 * be null.
 *
 * Returns JP_OK if every source passed, else the status of the first that did not. */
JP_API jp_status jp_probe_sources(jp_context *context, const jp_source *sources, jp_info *infos,
                                  jp_image *shapes, jp_result *results, size_t count,
                                  const jp_decode_options *options);

/* Decodes sources[i] into images[i] and reports in results[i]. Sizes, formats and kinds of memory
 * may differ within a batch.
 *
 * An image with memory must have the shape that jp_decode_shape gives. An image without
 * (planes[0].data is null) is shaped and allocated here, in the format and kind of memory that it
 * names, and the caller frees it with jp_image_free; if it fails it stays without memory.
 *
 * On return every result is final and the sources may be freed. Pixels are written in stream
 * order: after the stream's earlier work, before its later work. The call does not wait for that
 * earlier work, until what is queued behind backlogs holds half of the memory budget. A bad file
 * affects only its own image, whose pixels are then unspecified. Outputs must not overlap.
 *
 * Returns JP_OK if every image has pixels, else the status of the first that has none. */
JP_API jp_status jp_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                           jp_result *results, size_t count, const jp_decode_options *options);

/* ---- Encoding -------------------------------------------------------------------------------- */

typedef enum jp_subsampling {
    JP_SUBSAMPLING_DEFAULT = 0, /* that of a YUV image's planes if it is listed here, else 4:2:0 */
    JP_SUBSAMPLING_444 = 1,
    JP_SUBSAMPLING_422 = 2,
    JP_SUBSAMPLING_420 = 3,
    JP_SUBSAMPLING_440 = 4,
    JP_SUBSAMPLING_411 = 5,
    JP_SUBSAMPLING_410 = 6, /* one chroma sample for 4x2 pixels */
    JP_SUBSAMPLING_GRAY = 7 /* which a grey image always gets */
} jp_subsampling;

/* How to encode one image. Of the fields before `strip`, WebP takes `quality` and `optimize`, and
 * PNG takes `optimize`; for both, that spends more time on a smaller file. */
typedef struct jp_encoding {
    uint32_t quality; /* 1 to 100; default 90 */
    jp_subsampling subsampling;
    /* Luma's and chroma's own table, used instead of `quality`: 64 steps of 1 to 255, by rows. */
    const uint8_t *quantizers[2];
    uint16_t restart_interval; /* in MCUs; default: no restart markers */
    bool optimize;             /* Huffman tables made for this image */
    bool progressive;          /* implies `optimize` */

    uint32_t strip; /* the jp_metadata kinds not to take from `metadata_from` */
    /* A file of any codec, in host memory, whose metadata the new file gets, without embedded
     * thumbnails and brought up to date with the new size. What is malformed in it is left out. If
     * the new file cannot hold its XMP or say what its colours mean, the result is a warning. */
    const void *metadata_from;
    size_t metadata_from_size;
    /* An ICC profile to write instead of that file's. Neither is written if it is for another
     * colour space than the new file's. */
    const void *icc_profile;
    size_t icc_profile_size;
    /* The pixels were not turned upright, so that file's orientation stays instead of being 1. */
    bool keep_orientation;
    /* They were cropped, mirrored or rotated, so what shows or locates parts of the old picture is
     * left out. A change of shape implies it. */
    bool reframed;
    bool lossless; /* for WebP */
    /* They were rotated by 90 or 270 degrees, so the density's axes swap. Implies `reframed`. */
    bool quarter_turned;
    uint8_t reserved[32];
    jp_codec codec; /* JPEG (the default), PNG, WebP or PNM */
} jp_encoding;

/* An encoded file, or the room for one. */
typedef struct jp_file {
    void *data;      /* a pointer; for device memory on OpenCL a cl_mem */
    size_t offset;   /* bytes from `data` to the file; 0 in a pointer that jp_encode sets */
    size_t capacity; /* bytes of room from there */
    size_t size;     /* set by jp_encode: the file's exact length */
    void *owner;     /* set when jp_encode allocates; null in the caller's own memory */
    jp_memory memory;
    uint32_t reserved[5];
} jp_file;

typedef struct jp_encode_options {
    size_t struct_size;
    /* All routes give the same bytes. */
    jp_route route;
    uint8_t reserved[4];
} jp_encode_options;

/* Encodes images[i] into files[i], as encodings[i] says, and reports in results[i]. `encodings`
 * may be null for all defaults. Images are in any format and any kind of memory. They have 8-bit
 * samples, or for PNG and PNM up to 16 bits of grey or RGB. Alpha is dropped unless the codec holds
 * it. A JPEG file's bytes are libjpeg-turbo's.
 *
 * A file without memory (`data` is null) is allocated here, in the kind of memory that it names,
 * and the caller frees it with jp_file_free; if it fails it stays without memory. A file with too
 * little capacity fails with JP_ERROR_LIMIT and is not written; its `size` is the capacity needed.
 *
 * Images are read after the stream's earlier work. On return the files are complete.
 *
 * Returns JP_OK if every file was written, else the status of the first that was not. */
JP_API jp_status jp_encode(jp_stream *stream, const jp_image *images, jp_file *files,
                           const jp_encoding *encodings, jp_result *results, size_t count,
                           const jp_encode_options *options);

/* As jp_image_free, for a file that jp_encode allocated. */
JP_API void jp_file_free(jp_file *file);

/* A capacity that is enough for a JPEG file of any pixels of this size and format. The image needs
 * no memory, and `encoding` may be null. */
JP_API jp_status jp_encode_bound(const jp_image *image, const jp_encoding *encoding,
                                 uint64_t *capacity);

/* Returns the size of any file's ICC profile, or 0 if it has none that is whole. Copies it to
 * `profile` if `capacity` is enough. */
JP_API size_t jp_read_icc_profile(const void *data, size_t size, void *profile, size_t capacity);

/* ---- Lossless jobs --------------------------------------------------------------------------- */

typedef struct jp_lossless_options {
    size_t struct_size;
    jp_route route;      /* auto, gpu or cpu, with the same bytes */
    jp_orientation turn; /* after the crop; default: none */
    uint32_t strip;      /* the jp_metadata kinds to leave out */
    bool upright;        /* first turn the picture by its orientation, which becomes 1 */
    /* The new file's top and left edges must be those of whole MCUs. If one is not, the job fails
     * with JP_ERROR_UNSUPPORTED, or with this drops the partial MCUs of the picture's own edge and
     * moves a crop's edge outwards. */
    bool trim;
    bool optimize;              /* Huffman tables made for this picture */
    bool progressive, baseline; /* default: progressive, and so optimised, if the source is */
    bool strict;                /* fail a damaged file, as in decoding */
    uint8_t reserved[6];
} jp_lossless_options;

/* Rewrites the JPEG file sources[i] into files[i] without decoding its pixels, and reports in
 * results[i]. A source's orientation and crop count as in decoding; it cannot have a scale. The
 * bytes are those of `jpegtran -copy all`, but for metadata that would no longer be true.
 *
 * Files are as for jp_encode, in host or pinned memory, and are complete on return. They must not
 * overlap the sources.
 *
 * Returns JP_OK if every file was written, else the status of the first that was not. */
JP_API jp_status jp_lossless(jp_stream *stream, const jp_source *sources, jp_file *files,
                             jp_result *results, size_t count, const jp_lossless_options *options);

/* ---- Reading files --------------------------------------------------------------------------- */

/* Reads the regular files at paths[i], on the context's threads, into pinned memory from which they
 * are decoded without a copy. The caller frees each with jp_file_free. One that cannot be read
 * (JP_ERROR_ARGUMENT) or is above 2 GiB (JP_ERROR_LIMIT) is left zeroed.
 *
 * Returns JP_OK if every file was read, else the status of the first that was not. */
JP_API jp_status jp_read_files(jp_stream *stream, const char *const *paths, jp_file *files,
                               jp_result *results, size_t count);

/* ---- Splitting streams of JPEG frames -------------------------------------------------------- */

/* Cuts JPEG files that follow each other, bare or as multipart MJPEG, out of bytes that arrive in
 * pieces of any size. What lies between them is passed over, and so are the pictures and videos
 * that an MPO file, a gain map or a motion photo appends to its own. One thread at a time. */
typedef struct jp_splitter jp_splitter;

typedef struct jp_splitter_options {
    size_t struct_size;
    uint64_t max_frame_bytes; /* which bounds the memory; default 64 MiB */
} jp_splitter_options;

typedef struct jp_frame {
    const void *data; /* valid until the splitter is next used */
    size_t size;
    uint64_t index;  /* from 0; frames that were lost count too */
    uint64_t offset; /* of its first byte in the stream */
    uint64_t reserved[4];
} jp_frame;

JP_API jp_status jp_splitter_create(const jp_splitter_options *options, jp_splitter **splitter);
JP_API void jp_splitter_destroy(jp_splitter *splitter); /* null is allowed */

/* Copies the stream's next bytes. A size of 0 ends the stream, as it does for read(). */
JP_API jp_status jp_splitter_feed(jp_splitter *splitter, const void *data, size_t size);

/* Gives the next frame, as soon as its last byte has been fed. Call it until it gives JP_PENDING.
 *
 *     JP_OK             a whole frame
 *     JP_WARNING        one that was cut short, which may still give a picture
 *     JP_ERROR_DAMAGED  one whose start is missing, without data
 *     JP_ERROR_LIMIT    one that is too large, without data
 *     JP_PENDING        no further frame in what has been fed */
JP_API jp_status jp_splitter_next(jp_splitter *splitter, jp_frame *frame);

/* ---- Filters --------------------------------------------------------------------------------- */

typedef enum jp_filter {
    JP_FILTER_DEFAULT = 0, /* each operation names its own */
    JP_FILTER_NEAREST = 1,
    JP_FILTER_BOX = 2,
    JP_FILTER_BILINEAR = 3,
    JP_FILTER_HAMMING = 4,
    JP_FILTER_BICUBIC = 5,  /* Keys' kernel with a = -0.5 */
    JP_FILTER_LANCZOS = 6,  /* three lobes */
    JP_FILTER_LAGRANGE = 7, /* NPP's cubic, through four samples */
    JP_FILTER_AREA = 8      /* each sample counts by the share of it that the pixel covers */
} jp_filter;

/* ---- Resizing -------------------------------------------------------------------------------- */

/* 8-bit results are rounded between the two passes, so their order shows in the last bit. Pillow
 * changed the shapes for which it goes down the columns first. */
typedef enum jp_pass_order {
    JP_PASS_ORDER_PILLOW_13 = 0,
    JP_PASS_ORDER_PILLOW_12 = 1 /* as in 12.2 and 12.3 */
} jp_pass_order;

typedef struct jp_resize_options {
    size_t struct_size;
    jp_filter filter; /* default: bicubic */
    jp_pass_order pass_order;
    bool no_antialias; /* do not widen the filter when shrinking, like OpenCV and PyTorch */
    /* Filter each channel by itself. Otherwise 8-bit colours are weighted by their alpha. */
    bool independent_alpha;
    uint8_t reserved[6];
} jp_resize_options;

/* Where a source lands in its destination. Pixel n covers n to n + 1. All zero: whole on whole. */
typedef struct jp_resize_geometry {
    /* Pillow's `box`: the left, top, right and bottom of what is spread over the destination. */
    float box[4];
    /* Or, with both factors above zero, position p lands on p * factor + shift. Destination pixels
     * whose centres are off the source are left alone. */
    double factor_x, factor_y, shift_x, shift_y;
    jp_rect region; /* only these pixels of the destination are written; it moves nothing */
    uint64_t reserved[4];
} jp_resize_geometry;

/* Resizes from[i] into to[i], in stream order. `geometry` is null or has an entry for each.
 *
 * The two have one format (any but YUYV) and one sample type (U8, U16 or F32). YUV and NV12 are
 * resized plane by plane, and take a box but no factors or region. No destination may overlap
 * another image of the call. On a device all must be in its memory. If any argument is bad, nothing
 * is written.
 *
 * Antialiased 8-bit results are those of Pillow's Image.resize, which has every filter but
 * JP_FILTER_LAGRANGE and JP_FILTER_AREA. */
JP_API jp_status jp_resize(jp_stream *stream, const jp_image *from, const jp_image *to,
                           const jp_resize_geometry *geometry, size_t count,
                           const jp_resize_options *options);

/* ---- Warping --------------------------------------------------------------------------------- */

/* In this section the centre of the pixel in column i and row j is the point (i, j), so an image
 * covers -0.5 up to width - 0.5. docs/operations.md has the formulas. */

/* Sends (x, y) to (m[0] . p, m[1] . p) / (m[2] . p), where p is (x, y, 1).
 * An affine matrix has the last row 0, 0, 1. */
typedef struct jp_matrix {
    double m[3][3];
} jp_matrix;

typedef struct jp_bounds {
    double left, top, right, bottom;
} jp_bounds;

/* A turn about (0, 0), counter-clockwise on the screen, followed by a shift. Multiples of 90
 * degrees are exact. */
JP_API jp_matrix jp_rotation(double degrees, double shift_x, double shift_y);

/* The smallest upright box that holds `area` once `matrix` has moved it. Fails if there is none,
 * because the area crosses a perspective's horizon. */
JP_API jp_status jp_warp_bounds(const jp_matrix *matrix, jp_bounds area, jp_bounds *bounds);

/* Sets the width and height of `to` so that it holds all of `from` turned by `degrees`, and gives
 * the rotation that puts centre on centre. Neither image needs memory. */
JP_API jp_status jp_rotation_to_fit(double degrees, const jp_image *from, jp_image *to,
                                    jp_matrix *matrix);

/* What lies beyond the source. With the first two, a pixel whose position is on the source is made
 * from the source alone, with its edge repeated for the filter. */
typedef enum jp_border {
    JP_BORDER_CONSTANT = 0,    /* other pixels get the border value */
    JP_BORDER_UNTOUCHED = 1,   /* other pixels keep their value, though they may be rewritten */
    JP_BORDER_REPLICATE = 2,   /* aaa|abcd|ddd */
    JP_BORDER_REFLECT = 3,     /* cba|abcd|dcb */
    JP_BORDER_REFLECT_101 = 4, /* dcb|abcd|cba */
    JP_BORDER_BLEND = 5        /* vvv|abcd|vvv with the border value, which gives a smooth edge */
} jp_border;

typedef struct jp_warp_options {
    size_t struct_size;
    jp_filter filter; /* nearest, bilinear (the default), bicubic, Lagrange or Lanczos */
    jp_border border;
    float border_value[4]; /* in the samples' own units, for the channels in the format's order */
    /* The point that the source's first pixel has, for a source that is a region of the image that
     * the matrices or maps speak of. */
    int32_t origin_x, origin_y;
    /* For the first two borders. Unless `window` is all zero, it takes the place of the source's
     * area: a pixel is made if its position lies in it, edges included, and less than a pixel and a
     * half off the source. The position is first moved into `clamp`, unless that is all zero. */
    jp_bounds window, clamp;
    bool inverse; /* the matrices send the destination to the source, as maps always do */
    uint8_t reserved[7];
} jp_warp_options;

/* Moves from[i] by matrices[i] into to[i], which has the same format and any size. Samples are
 * 8-bit, 16-bit or float, and only 8-bit in NV12 or subsampled YUV. A source's sides are at most
 * 2^20. The filters do not antialias. 8-bit results are the same on every device.
 *
 * As in all operations from images to images, the images are in the memory of the stream's device,
 * a destination overlaps no other image of the call, and the work is done in stream order. After
 * JP_ERROR_ARGUMENT nothing has been written. */
JP_API jp_status jp_warp(jp_stream *stream, const jp_image *from, const jp_image *to,
                         const jp_matrix *matrices, size_t count, const jp_warp_options *options);

/* As jp_warp, but each pixel of to[i] takes its position in from[i] from maps[2 * i] for x and
 * maps[2 * i + 1] for y: grey float images of the destination's size, which images may share.
 * Positions are clamped to +-2^30, and NaN counts as the lowest. */
JP_API jp_status jp_remap(jp_stream *stream, const jp_image *from, const jp_image *to,
                          const jp_image *maps, size_t count, const jp_warp_options *options);

/* ---- Orienting, thresholding and converting -------------------------------------------------- */

/* Mirrors, turns or transposes from[i] into to[i], of the same format: any but YUYV, and any sample
 * type. For orientations 1 to 4, to[i] may be from[i] itself. */
JP_API jp_status jp_orient(jp_stream *stream, const jp_image *from, const jp_image *to,
                           const jp_orientation *orientations, size_t count);

/* What a sample v becomes. NaN is neither less nor greater than anything. */
typedef enum jp_threshold_kind {
    JP_THRESHOLD_BINARY = 0,  /* v > high ? above : below */
    JP_THRESHOLD_LESS = 1,    /* v < low ? below : v */
    JP_THRESHOLD_GREATER = 2, /* v > high ? above : v */
    JP_THRESHOLD_BOTH = 3     /* v < low ? below : v > high ? above : v */
} jp_threshold_kind;

/* In the samples' own units, for the channels in the format's order, alpha included. For integer
 * samples, `below` and `above` are rounded and clamped to the samples' range. */
typedef struct jp_threshold_options {
    size_t struct_size;
    jp_threshold_kind kind;
    float low[4], high[4], below[4], above[4];
    uint8_t reserved[4];
} jp_threshold_options;

/* Thresholds from[i] into to[i], of the same size and format, which may be from[i] itself. Samples
 * are 8-bit, 16-bit or float, in any format but YUYV. */
JP_API jp_status jp_threshold(jp_stream *stream, const jp_image *from, const jp_image *to,
                              size_t count, const jp_threshold_options *options);

typedef enum jp_yuv_matrix {
    JP_YUV_BT601 = 0, /* JPEG's, and that of standard-definition video */
    JP_YUV_BT709 = 1,
    JP_YUV_BT2020 = 2
} jp_yuv_matrix;

typedef enum jp_yuv_range {
    JP_YUV_FULL_RANGE = 0,   /* 0 to 255, as in JPEG */
    JP_YUV_LIMITED_RANGE = 1 /* Y from 16 to 235, Cb and Cr from 16 to 240, as in most video */
} jp_yuv_range;

typedef struct jp_convert_options {
    size_t struct_size;
    jp_yuv_matrix matrix; /* also gives the weights of grey, which always has the full range */
    jp_yuv_range range;
    /* From 8 bits to floating point, a level becomes (level / 255 - mean) / deviation, for the
     * channels in the destination's order. A deviation of zero stands for 1. */
    float mean[4], deviation[4];
} jp_convert_options;

/* Converts from[i] into to[i], of the same size. An 8-bit source in any format goes to any format,
 * with 8-bit, float, half or bfloat16 samples. A 16-bit or float source keeps its sample type, and
 * neither side may be YUV. Alpha is dropped, kept or made opaque. Subsampled chroma is repeated
 * when read and averaged when written. I420 is JP_FORMAT_YUV with its chroma subsampled by 2. */
JP_API jp_status jp_convert(jp_stream *stream, const jp_image *from, const jp_image *to,
                            size_t count, const jp_convert_options *options);

/* ---- Loading batches for models -------------------------------------------------------------- */

/* Images of one size in device memory, one after the other, without any padding. */
typedef struct jp_tensor {
    void *data; /* as in a jp_plane */
    size_t offset;
    uint32_t width, height; /* up to 16,384 */
    jp_format format;       /* RGB or BGR for NHWC, their planar forms for NCHW, or GRAY */
    jp_sample sample;       /* U8, F16, BF16 or F32 */
    uint64_t reserved[4];
} jp_tensor;

/* The last two keep the aspect ratio. What is then too large for the tensor is cropped around its
 * centre, and what is too small is padded. */
typedef enum jp_fit {
    JP_FIT_STRETCH = 0,      /* resize to the tensor's size */
    JP_FIT_SHORTER_SIDE = 1, /* make the shorter side `side`; default: the tensor's longer one */
    JP_FIT_LONGER_SIDE = 2   /* make the longer side `side`; default: the tensor's shorter one */
} jp_fit;

typedef struct jp_load_options {
    size_t struct_size;
    jp_fit fit;
    uint32_t side;
    jp_filter filter; /* default: bilinear */
    jp_pass_order pass_order;
    jp_route route;
    /* Floating-point tensors get (level / 255 - mean) / deviation; a deviation of 0 stands for 1.
     * These and `padding` are in the order of the tensor's channels. */
    float mean[3], deviation[3];
    uint8_t padding[3]; /* 8-bit levels, normalised like the picture's */
    bool no_antialias, ignore_orientation, strict;
    uint8_t reserved[6];
    uint32_t codecs; /* as in jp_decode_options */
    jp_background background;
    jp_colors color;
    /* For jp_load: decode a JPEG at the smallest scale that leaves twice the size of its resize.
     * That is quicker, and no longer Pillow's pixels. */
    bool shrink_on_load;
    uint8_t more_reserved[3];
} jp_load_options;

/* Fills slot i of the tensor from sources[i]: decodes, orients, crops, resizes, centres, mirrors
 * left to right if flips[i], and normalises. `flips` may be null. The result is that of the same
 * steps in Pillow and NumPy.
 *
 * Results, stream order and the return value are as for jp_decode. An image that fails leaves its
 * slot zeroed, unless the device or its memory is to blame. If the tensor or the options are bad,
 * nothing is written. */
JP_API jp_status jp_load(jp_stream *stream, const jp_source *sources, const bool *flips,
                         const jp_tensor *tensor, jp_result *results, size_t count,
                         const jp_load_options *options);

/* ---- Views: several outputs of a source, each by its own steps ------------------------------- */

/* Steps work on 8-bit RGB, and give the pixels of the Pillow calls that are named. Each says which
 * fields of a jp_step it reads. */
typedef enum jp_step_kind {
    /* The rectangle x, y, width, height. It may reach beyond the picture, which pads: `border` is
     * constant (with `fill`), replicate or either reflection. */
    JP_STEP_CROP = 0,
    JP_STEP_RESIZE = 1, /* to width, height, with `filter` and `no_antialias`, as by jp_resize */
    JP_STEP_MIRROR_LEFT_RIGHT = 2,
    JP_STEP_MIRROR_TOP_BOTTOM = 3,
    /* Image.transform to width, height, with `fill` and a nearest, bilinear or bicubic `filter`.
     * The six `values` are two rows that send the result to the picture; pixel n covers n to n + 1.
     * The last two filters may be one level off. */
    JP_STEP_AFFINE = 4,
    /* ImageEnhance's four, by the factor values[0]. A saturation of zero gives grey. */
    JP_STEP_BRIGHTNESS = 5,
    JP_STEP_CONTRAST = 6,
    JP_STEP_SATURATION = 7,
    JP_STEP_SHARPNESS = 8,
    JP_STEP_HUE = 9,        /* adds x to the 8-bit hue of Pillow's HSV, modulo 256 */
    JP_STEP_SOLARIZE = 10,  /* inverts the levels from x up, so zero inverts all */
    JP_STEP_LIFT = 11,      /* adds y to the levels below x */
    JP_STEP_POSTERIZE = 12, /* keeps the x highest bits */
    JP_STEP_AUTOCONTRAST = 13,
    JP_STEP_EQUALIZE = 14,
    /* torchvision's, to within one level: the deviation is values[0], and the kernel has the odd
     * sides width, height, of up to 255. */
    JP_STEP_GAUSSIAN_BLUR = 15,
    JP_STEP_BOX_BLURS = 16, /* ImageFilter.GaussianBlur, with the radius values[0], up to 100 */
    /* These two come last, and cover the rectangle x, y, width, height of the normalised result:
     * with `values`, one for each of the tensor's channels, or with floating-point noise of the
     * standard normal distribution, from the seed values[0], which is below 2^32. */
    JP_STEP_ERASE = 17,
    JP_STEP_NOISE = 18
} jp_step_kind;

typedef struct jp_step {
    jp_step_kind kind;
    jp_filter filter; /* default: that of the options */
    jp_border border;
    uint8_t fill[3]; /* red, green and blue */
    bool no_antialias;
    int32_t x, y; /* these four are within 2^24 */
    uint32_t width, height;
    double values[6];
    uint64_t reserved[2];
} jp_step;

/* Stores a picture as patches or tiles, one after the other by rows, each of them laid out like a
 * small image of the tensor's format. All zero: in one piece. */
typedef struct jp_patches {
    uint32_t width, height;
    uint32_t merge;   /* the patches of each square of merge x merge come together; default 1 */
    uint32_t repeats; /* of each plane, up to 4, for models that take pictures as videos */
} jp_patches;

typedef struct jp_view {
    size_t source; /* its index */
    const jp_step *steps;
    size_t step_count; /* up to 1,024 */
    jp_tensor to;      /* one slot, of the size that the steps end with; grey is Pillow's */
    jp_patches patches;
    /* Instead of the options' mean and deviation: for each channel of a floating-point tensor, the
     * bits of the sample that each of the 256 levels becomes. */
    const uint32_t *levels;
    uint64_t reserved[4];
} jp_view;

/* Decodes each source once, as far as its views need it, and fills them. The views are in the order
 * of their sources, each source has at least one, and they do not overlap. jp_probe_sources gives
 * the sizes to choose steps by. Of the options, `fit`, `side` and `padding` have no part.
 *
 * All else is as for jp_load. A source fails with JP_ERROR_ARGUMENT if its steps do not suit its
 * size, and with JP_ERROR_LIMIT if they make a picture over the context's limit of pixels. */
JP_API jp_status jp_load_views(jp_stream *stream, const jp_source *sources, jp_result *results,
                               size_t count, const jp_view *views, size_t view_count,
                               const jp_load_options *options);

/* ---- Thumbnails ------------------------------------------------------------------------------ */

/* What happens when a size has both sides, and the picture another shape. */
typedef enum jp_thumbnail_mode {
    JP_THUMBNAIL_FIT = 0,  /* all of it, within the size */
    JP_THUMBNAIL_CROP = 1, /* its middle fills the size */
    JP_THUMBNAIL_PAD = 2   /* all of it, with margins up to the size */
} jp_thumbnail_mode;

typedef struct jp_thumbnail_size {
    uint32_t width, height; /* one may be 0, and then follows from the other */
    double percent;         /* of the picture's sides, instead of both */
    jp_thumbnail_mode mode;
    uint32_t reserved[5];
} jp_thumbnail_size;

typedef struct jp_thumbnail_options {
    size_t struct_size;
    /* The codec and its settings; null for the defaults. Its metadata_from, strip,
     * keep_orientation, reframed and quarter_turned have no part. */
    const jp_encoding *encoding;
    jp_route route;
    jp_filter filter; /* default: Lanczos */
    uint32_t codecs;  /* as in jp_decode_options */
    /* For transparency and margins. Default: white, or transparent if the picture and the codec
     * both have alpha. */
    jp_background background;
    /* The jp_metadata kinds that are taken over; default: none. With JP_METADATA_ICC the colours
     * stay as stored, and are otherwise converted to sRGB. */
    uint32_t keep;
    bool enlarge, no_shrink_on_load, ignore_orientation, strict;
    uint8_t reserved[8];
} jp_thumbnail_options;

/* Makes files[i * size_count + k] of sources[i] at sizes[k], for up to 64 sizes, from one decoding.
 * The files are allocated here, in host memory, for jp_file_free. A source that fails has none.
 * Sources have no crop or scale: a JPEG is decoded at the smallest scale that leaves twice the
 * largest size. Pictures are in work a few at a time, within the memory budget.
 *
 * Returns JP_OK if every source gave its files, else the status of the first that did not. */
JP_API jp_status jp_thumbnail(jp_stream *stream, const jp_source *sources, jp_result *results,
                              size_t count, const jp_thumbnail_size *sizes, size_t size_count,
                              jp_file *files, const jp_thumbnail_options *options);

/* ---- Requests that do not block -------------------------------------------------------------- */

/* A call of jp_decode, jp_load, jp_encode or jp_lossless that the context's own threads carry out.
 * Requests share launches with each other and with blocking calls, and end in any order.
 *
 * Options and the tensor's description are copied. The arrays, and all that they point to, belong
 * to the request until it ends; its results are written then. It follows the work that its stream
 * was given before the submission, and work that is queued after it has ended follows it. */
typedef struct jp_request jp_request;

/* `notify` is called once, when the request has ended, on a thread of the context's, and perhaps
 * before the submission has returned. It may submit, poll, cancel, and free a request that has
 * ended. It must not wait or make a blocking call, since other requests wait for it. */
typedef struct jp_completion {
    void (*notify)(void *user, jp_request *request);
    void *user;
} jp_completion;

/* These set `*request`, for jp_request_free, before it can end. `completion` may be null. If they
 * fail there is no request and no notification; JP_ERROR_BUSY means `max_requests` are in work. */
JP_API jp_status jp_submit_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                                  jp_result *results, size_t count,
                                  const jp_decode_options *options, const jp_completion *completion,
                                  jp_request **request);
JP_API jp_status jp_submit_load(jp_stream *stream, const jp_source *sources, const bool *flips,
                                const jp_tensor *tensor, jp_result *results, size_t count,
                                const jp_load_options *options, const jp_completion *completion,
                                jp_request **request);
JP_API jp_status jp_submit_load_views(jp_stream *stream, const jp_source *sources,
                                      jp_result *results, size_t count, const jp_view *views,
                                      size_t view_count, const jp_load_options *options,
                                      const jp_completion *completion, jp_request **request);
JP_API jp_status jp_submit_encode(jp_stream *stream, const jp_image *images, jp_file *files,
                                  const jp_encoding *encodings, jp_result *results, size_t count,
                                  const jp_encode_options *options, const jp_completion *completion,
                                  jp_request **request);
JP_API jp_status jp_submit_lossless(jp_stream *stream, const jp_source *sources, jp_file *files,
                                    jp_result *results, size_t count,
                                    const jp_lossless_options *options,
                                    const jp_completion *completion, jp_request **request);
/* Its results and files are written as it goes. */
JP_API jp_status jp_submit_thumbnail(jp_stream *stream, const jp_source *sources,
                                     jp_result *results, size_t count,
                                     const jp_thumbnail_size *sizes, size_t size_count,
                                     jp_file *files, const jp_thumbnail_options *options,
                                     const jp_completion *completion, jp_request **request);

/* JP_PENDING, or once the request has ended what the blocking call would have returned. */
JP_API jp_status jp_request_poll(jp_request *request);

/* The same, after waiting for the end up to this long. A negative time has no limit. */
JP_API jp_status jp_request_wait(jp_request *request, double seconds);

/* Images that have not started get JP_ERROR_CANCELLED, and the others finish. It does not wait, so
 * the arrays stay the request's until it ends. A cancelled slot of a tensor is left as it was. */
JP_API void jp_request_cancel(jp_request *request);

/* Cancels the request and waits for it, unless it has ended. Every request is freed before its
 * context is destroyed. Null is allowed. */
JP_API void jp_request_free(jp_request *request);

#ifdef __cplusplus
}
#endif

#endif
