/* Keeps the library's log lines until a thread with the GIL fetches them. The library writes on any
 * thread, even inside another thread's call, so writing takes no lock and never the GIL. */
#include "native.h"

#include <stdatomic.h>

/* Lines wait only while calls are in work, but one call may have millions of images. */
enum { MOST_WAITING_LINES = 4096 };

struct line {
    struct line *earlier;
    jp_log_level level;
    char text[];
};

static _Atomic(struct line *) latest;
static atomic_uint waiting;

static void keep_line(void *Py_UNUSED(user), jp_log_level level, const char *text) {
    size_t size = strlen(text) + 1;
    struct line *line = waiting < MOST_WAITING_LINES ? malloc(sizeof *line + size) : NULL;
    if (!line) return;
    waiting++;
    line->level = level, line->earlier = latest;
    memcpy(line->text, text, size);
    while (!atomic_compare_exchange_weak(&latest, &line->earlier, line)) continue;
}

const jp_logger LOGGER = {.write = keep_line};

/* A list of (level, text), the oldest first. */
static PyObject *take_log(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    PyObject *list = PyList_New(0);
    for (struct line *line = latest ? atomic_exchange(&latest, NULL) : NULL, *earlier; line;
         line = earlier) {
        PyObject *item =
            list ? Py_BuildValue("iN", line->level, PyUnicode_FromFormat("%s", line->text)) : NULL;
        if (!item || PyList_Append(list, item)) Py_CLEAR(list);
        Py_XDECREF(item);
        earlier = line->earlier;
        free(line);
        waiting--;
    }
    if (list) PyList_Reverse(list);
    return list;
}

PyMethodDef LOG_FUNCTIONS[] = {{"take_log", take_log, METH_NOARGS, NULL}, {0}};
