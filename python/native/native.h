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

typedef struct stream {
    PyObject *object; /* the package's Stream, borrowed */
    jp_stream *handle;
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

/* One image, or a batch of like ones that lie `step` bytes apart. */
typedef struct array {
    PyObject_HEAD jp_image image;
    Py_ssize_t count; /* negative for one image without a batch axis */
    Py_ssize_t step;
    int axes;         /* which the package gives meaning to */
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

/* Takes over the image's memory, also when it fails. */
PyObject *adopt_image(PyTypeObject *type, const stream *maker, jp_image *image, int axes);

/* A converter for "O&", from a list of arrays. None stands for a zeroed image. */
int parse_images(PyObject *list, images *parsed);

/* ---- sources.c ---- */

typedef struct sources {
    size_t count;
    jp_source *items;
    Py_buffer *views; /* of each source's bytes, or of its path */
    size_t path_count;
    size_t *path_places; /* the index of each source that is a path */
    jp_file *files;
    jp_result *readings;
    PyObject *stream;
    unsigned generation;
} sources;

/* A converter for "O&". */
int parse_sources(PyObject *capsule, sources **parsed);

/* As list_problems, but a file that could not be read is reported for that. */
PyObject *list_source_problems(const sources *from, jp_result *results);

/* Each file's functions. */
extern PyMethodDef CODEC_FUNCTIONS[], DLPACK_FUNCTIONS[], OPERATION_FUNCTIONS[], SOURCE_FUNCTIONS[];

#endif
