/* The command line's start, its console and its pipes. */
#include "posix.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <windows.h>

#include "signals.h"
#include "support.h"

/* The shell leaves "*.jpg" to the program. MinGW's start-up reads this. */
int _dowildcard = -1;

static UINT earlier_code_page;
static void (*clean_up_at_end)(void);

static HANDLE handle_of(int descriptor) {
    return (HANDLE)_get_osfhandle(descriptor);
}

static void restore_console(void) {
    SetConsoleOutputCP(earlier_code_page);
}

static void prepare_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) _setmode(stream, O_BINARY);
    DWORD mode;
    if (GetConsoleMode(handle_of(STDERR_FILENO), &mode))
        SetConsoleMode(handle_of(STDERR_FILENO), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    earlier_code_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8)) atexit(restore_console);
}

char *narrowed(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = must_have(malloc((size_t)size));
    WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

int wmain(int count, wchar_t **wide);

int wmain(int count, wchar_t **wide) {
    char **arguments = must_have(calloc((size_t)count + 1, sizeof *arguments));
    for (int i = 0; i < count; i++) arguments[i] = narrowed(wide[i]);
    prepare_streams();
    return main(count, arguments);
}

/* On a thread of its own. Windows then ends the process. */
static BOOL WINAPI on_console_event(DWORD event) {
    (void)event;
    clean_up_at_end();
    restore_console();
    return FALSE;
}

void watch_fatal_signals(void (*clean_up)(void)) {
    clean_up_at_end = clean_up;
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

/* MinGW's takes NUL for a terminal. */
int isatty(int descriptor) {
    return GetConsoleMode(handle_of(descriptor), &(DWORD){0});
}

void measure_console(int descriptor, struct winsize *size) {
    CONSOLE_SCREEN_BUFFER_INFO console;
    if (GetConsoleScreenBufferInfo(handle_of(descriptor), &console))
        size->ws_col = (unsigned short)console.dwSize.X;
}

/* Nothing waits for a pipe without reading it. The shortest sleep would starve a busy one. */
int poll(struct pollfd *wanted, size_t count, int milliseconds) {
    static const double EAGER_SECONDS = 2e-3;
    double start = seconds_now();
    for (DWORD bytes;
         PeekNamedPipe(handle_of(wanted->fd), NULL, 0, NULL, &bytes, NULL) && !bytes;) {
        double waited = seconds_now() - start;
        if (waited * 1000 >= milliseconds) return 0;
        Sleep(waited > EAGER_SECONDS);
    }
    return (int)count;
}
