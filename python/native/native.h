/* The extension does what must happen once per image or without the GIL. The package's Python
 * checks the arguments, chooses the stream and words the errors. */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <jetpeg.h>
#include <stdlib.h>
#include <string.h>

#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *saved_state = PyEval_SaveThread();                                          \
        statement;                                                                                 \
        PyEval_RestoreThread(saved_state);                                                         \
    } while (0)

/* ---- module.c ---- */

/* Counts forks. What an earlier generation made is never released: its threads and locks are gone.
 */
extern unsigned generation;

extern PyObject *device_error;

typedef struct stream {
    PyObject *object; /* the package's Stream, borrowed */
    jp_stream *handle;
    jp_context *context;
} stream;

/* A converter for "O&". */
int parse_stream(PyObject *object, stream *parsed);

/* Returns None, or raises the exception for a failed call. */
PyObject *none_or_raise(jp_status status);

/* Zeroed memory for PyMem_Free; raises if there is none. */
void *allocate(size_t count, size_t size);

/* A list of (index, status, message) for each result that is not JP_OK. */
PyObject *list_problems(const jp_result *results, size_t count);

/* ---- array.c ---- */

enum axes { AXES_HWC, AXES_CHW, AXES_HW };

/* One image, or a batch of like ones that lie `step` bytes apart. */
typedef struct array {
    PyObject_HEAD jp_image image;
    Py_ssize_t count; /* negative for one image without a batch axis */
    Py_ssize_t step;
    int axes;         /* one of `enum axes` */
    char lent;        /* another stream has been given the memory */
    PyObject *stream; /* whose work made the pixels; None for foreign memory */
    PyObject *base;   /* keeps the memory alive if `image.owner` does not */
    unsigned generation;
} array;

typedef struct images {
    jp_image *items; /* for PyMem_Free */
    size_t count;
} images;

extern PyTypeObject *array_type;
extern PyType_Spec ARRAY_SPEC;

unsigned count_planes(const jp_image *image);

/* Takes over the image's memory, also when it fails. */
PyObject *adopt_image(PyTypeObject *type, const stream *maker, jp_image *image, int axes);

/* A converter for "O&", from a list of arrays. None stands for a zeroed image. */
int parse_images(PyObject *list, images *parsed);

/* ---- sources.c ---- */

typedef struct sources {
    size_t count, path_count;
    jp_source *items;
    Py_buffer *views;    /* of each source's bytes, or of its path */
    jp_result *verdicts; /* of the probe or the reading; null before either */
    jp_image *shapes;    /* null before the probe */
    jp_file *files;      /* null unless the files were read whole */

    /* Without a Reader, sources are only paths and buffers, of any codec. */
    PyObject *reader;
    uint32_t codecs;
    char has_strangers; /* by their looks, and the reader has yet to be asked */
    PyObject *pictures; /* a list that keeps what it has given; null before the first */
    jp_result *notes;   /* likewise: its errors and warnings */
} sources;

/* Takes a tuple, and a Reader or null. `self` needs close_sources even if this fails. */
bool open_sources(sources *self, PyObject *items, PyObject *reader);
void close_sources(sources *self, bool forked);

/* Replaces the result of each source that had failed before the request began. */
void apply_verdicts(const sources *self, jp_result *results);

/* ---- strangers.c ---- */

/* A stranger is a file that the library cannot read, and Pillow perhaps can. A surprise is a path
 * whose extension hid that, so that only the library's result shows it. */

/* Makes a source of the Reader's answer. */
bool take_picture(sources *self, size_t index, PyObject *answer);

/* Whether a buffer's start, or a path's extension, says that the library cannot read it. */
bool looks_strange(const jp_source *item);

/* Whether the library has found such a file under another name. */
bool has_surprises(const sources *self, const jp_result *results);

/* Asks the reader about the sources that look strange, or with `results` about the surprises.
 * Returns how many it has replaced, or -1 with an exception. */
Py_ssize_t read_strangers(sources *self, const jp_result *results);

/* ---- mailbox.c ---- */

extern PyType_Spec MAILBOX_SPEC;
extern PyTypeObject *mailbox_type;

/* Makes a completion that posts `key` to the mailbox. It needs drop_completion if it is not used.
 */
bool make_completion(PyObject *mailbox, void *key, jp_completion *completion);
void drop_completion(const jp_completion *completion);

/* ---- log.c ---- */

extern const jp_logger LOGGER;

/* ---- request.c ---- */

typedef struct request request;

enum { MOST_SLICES = 6 };

/* What each kind of call does in its own way. A plan_ function chooses it. */
typedef struct request_kind {
    /* Without the GIL. A null `completion` makes the blocking call. */
    jp_status (*start)(request *self, const jp_completion *completion);
    PyObject *(*outputs)(request *self);
} request_kind;

/* A call in which each image has a result of its own, with all the memory that the library uses.
 * The collector does not see its references, so nothing is cleared while the library is at work. */
struct request {
    PyObject_HEAD stream on; /* a strong reference */
    unsigned generation;
    sources from;
    const request_kind *kind; /* null except between the plan and the outcome */
    PyObject *arguments;      /* of the plan, which hold the arrays and bytes that it points into */
    size_t count;
    jp_result *results;
    jp_request *submitted;
    /* The first slices of a blocking decode, which start while the later ones get their tensors. */
    jp_request *early[MOST_SLICES - 1];
    size_t early_count, early_images;

    jp_image *images;
    PyObject *made; /* a list with the object that owns each image, or None */
    jp_file *files;
    size_t further_files; /* beyond one for each result */
    jp_encoding *encodings;
    union {
        struct {
            jp_decode_options options;
            PyTypeObject *type;
            int axes;
        } decode;
        struct {
            jp_load_options options;
            jp_tensor tensor;
            const bool *flips;
            const jp_view *views;
            size_t view_count;
        } load;
        struct {
            jp_thumbnail_options options;
            const jp_thumbnail_size *sizes;
            size_t size_count;
        } thumbnail;
        jp_encode_options encode;
        jp_lossless_options lossless;
    };
};

extern PyType_Spec REQUEST_SPEC;

/* Without the GIL. What has not ended is cancelled and waited for. */
void free_early_slices(request *self);

/* What the kinds share, in codec.c. The last is a converter for "O&", from a Reader's number. */
bool begin_plan(request *self, PyObject *arguments, size_t count, size_t expected);
PyObject *encoded_files(request *self);
int parse_background(PyObject *number, jp_background *background);

/* The methods of a request that are in other files. */
PyObject *plan_thumbnail(PyObject *object, PyObject *arguments);
PyObject *select_pixels(PyObject *object, PyObject *arguments);
PyObject *probe_shapes(PyObject *object, PyObject *orient);
PyObject *get_sizes(PyObject *object, PyObject *Py_UNUSED(unused));
PyObject *probe_headers(PyObject *object, PyObject *Py_UNUSED(unused));
PyObject *read_known_strangers(PyObject *object, PyObject *Py_UNUSED(unused));
PyObject *read_whole_files(PyObject *object, PyObject *Py_UNUSED(unused));
PyObject *plan_decode(PyObject *object, PyObject *arguments);
PyObject *count_missing_samples(PyObject *object, PyObject *Py_UNUSED(unused));
PyObject *make_outputs(PyObject *object, PyObject *arguments);
PyObject *plan_load(PyObject *object, PyObject *arguments);
PyObject *plan_views(PyObject *object, PyObject *arguments);
PyObject *plan_encode(PyObject *object, PyObject *arguments);
PyObject *plan_lossless(PyObject *object, PyObject *arguments);

/* Each file's functions. */
extern PyMethodDef CUDA_FUNCTIONS[], DLPACK_FUNCTIONS[], LOG_FUNCTIONS[], OPERATION_FUNCTIONS[],
    SPLITTER_FUNCTIONS[], STRANGER_FUNCTIONS[];

#endif
