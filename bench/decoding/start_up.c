/* The parent reads the clock and starts a child, which opens one side, decodes one file and reads
 * the same clock. Its checking and its exit are thus not timed. */
#include "start_up.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char CHILD_FLAG[] = "--start-up-child";
enum { CHILD_SIDE = 2, CHILD_THREADS, CHILD_FILE, CHILD_ARGUMENTS };
enum { ANSWER_DESCRIPTOR = 3 }; /* not stdout, where a driver may print */

typedef struct {
    verdict verdict;
    findings findings;
    double finished;
} answer;

static answer decode_first_image(decode_job job, const char *path) {
    const double began = seconds_now();
    const photo_set set = set_load(path);
    /* Loading decodes the reference, which no real program would do. */
    const double loading = seconds_now() - began;
    const config setup = {.threads = 1, .batch = 1, .slots = 1};
    const task *work = job.side->decode;
    answer made = {0};
    job.set = &set;
    if (!job.side->open(&job, &made.verdict)) return made;
    void *worker = work->start(&job, &setup, 0, &made.verdict);
    if (made.verdict.outcome == OUTCOME_OK && work->run(worker, 0, &made.verdict)) {
        made.finished = seconds_now() - loading;
        work->check(worker, &made.findings, &made.verdict);
    }
    return made;
}

void serve_start_up(int argc, char **argv) {
    if (argc != CHILD_ARGUMENTS || strcmp(argv[1], CHILD_FLAG) != 0) return;
    for (const side *const *which = all_sides; *which; which++) {
        if (strcmp((*which)->name, argv[CHILD_SIDE]) != 0 || !has_row(*which, ROW_START_UP)) {
            continue;
        }
        const decode_job job = {.side = *which,
                                .host_threads = strtoul(argv[CHILD_THREADS], NULL, 10)};
        const answer made = decode_first_image(job, argv[CHILD_FILE]);
        /* Tearing down a driver takes long, and would show nothing. */
        _exit(write(ANSWER_DESCRIPTOR, &made, sizeof made) != sizeof made);
    }
}

static const photo *typical_photo(const photo_set *set) {
    const photo *typical = set->photos;
    const long mean = (long)set->summary.mean_size;
    for (const photo *file = set->photos; file < set->photos + set->count; file++) {
        if (labs((long)file->size - mean) < labs((long)typical->size - mean)) typical = file;
    }
    return typical;
}

static pid_t start_child(const decode_job *job, int answers) {
    char threads[TEXT_SIZE];
    snprintf(threads, sizeof threads, "%zu", job->host_threads);
    char *arguments[CHILD_ARGUMENTS + 1] = {
        program_invocation_name, CHILD_FLAG, [CHILD_SIDE] = (char *)job->side->name,
        [CHILD_THREADS] = threads, [CHILD_FILE] = typical_photo(job->set)->path};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, answers, ANSWER_DESCRIPTOR);
    pid_t child = 0;
    const int error = posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environ);
    if (error) die(EXIT_FAILURE, "cannot start a process: %s", strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

static answer ask_child(const decode_job *job) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) die(EXIT_FAILURE, "cannot make a pipe: %s", strerror(errno));
    const pid_t child = start_child(job, ends[1]);
    close(ends[1]);
    answer got = {0};
    if (read(ends[0], &got, sizeof got) != sizeof got) {
        reject(&got.verdict, OUTCOME_FAILED, "the new process ended without an answer");
    }
    close(ends[0]);
    waitpid(child, NULL, 0);
    return got;
}

measurement time_start_up(const decode_job *job, size_t repeats) {
    const double first_began = seconds_now();
    measurement done = {.config = {.threads = 1, .batch = 1, .slots = 1}};
    for (size_t i = 0; i < repeats && done.verdict.outcome == OUTCOME_OK; i++) {
        const double began = seconds_now();
        const answer got = ask_child(job);
        done.verdict = got.verdict;
        done.findings = got.findings;
        done.rates[i] = 1 / (got.finished - began);
    }
    if (done.verdict.outcome == OUTCOME_OK) {
        done.repeats = repeats;
        done.rate = median(done.rates, repeats);
    }
    done.wall_seconds = seconds_now() - first_began;
    return done;
}
