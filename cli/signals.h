/* What happens when the user or the system stops the program. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

/* `clean_up` runs on a thread of its own, and then the process dies of the signal. Call this before
 * any thread is started: threads inherit the blocked signals. */
void watch_fatal_signals(void (*clean_up)(void));

#endif
