#include "signals.h"

#include "support.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static sigset_t fatal_signals;
static void (*clean_up_at_end)(void);

static void *await_fatal_signal(void *unused) {
    int number;
    sigwait(&fatal_signals, &number);
    clean_up_at_end();
    if (isatty(STDERR_FILENO)) dprintf(STDERR_FILENO, "\n"); /* leaves the progress bar */
    /* Dying of the signal tells a shell to stop its loop. A driver may have set its own handler. */
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process does not die of signals */
    return unused;
}

void watch_fatal_signals(void (*clean_up)(void)) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    clean_up_at_end = clean_up;
    /* These two would kill in the middle of a file. Ignored, they become errors of the write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&fatal_signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        sigaction(numbers[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) sigaddset(&fatal_signals, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &fatal_signals, NULL);
    pthread_t watcher;
    int error = pthread_create(&watcher, NULL, await_fatal_signal, NULL);
    if (error) {
        complain("cannot start a thread: %s", strerror(error));
        exit(EXIT_FAILURE);
    }
    pthread_detach(watcher);
}
