/* A context in a container with a CPU quota. The linker sends the library's fopen to a mock tree of
 * /proc and /sys, and gives it a host of 64 cores. A process reads its quota once, so each context
 * lives in a child. */
#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/recipe.h"
#include "../support/suite.h"

enum { HOST_CORES = 64, IMAGES = 64, WATCHDOG_SECONDS = 120, LOOK_MICROSECONDS = 10000 };

#define MOUNTS "/proc/self/mountinfo"
#define GROUPS "/proc/self/cgroup"
#define DISK "21 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
#define V2(root, folder) "30 21 0:26 " root " " folder " rw shared:4 master:2 - cgroup2 none rw\n"
#define V1(root, controllers)                                                                      \
    "31 21 0:27 " root " /cg/" controllers " ro - cgroup cgroup rw," controllers "\n"
#define V1_QUOTA(folder, quota, period)                                                            \
    folder "/cpu.cfs_quota_us", quota "\n", folder "/cpu.cfs_period_us", period "\n"

/* Paths and their contents, in turn. */
#define TREE(...) ((const char *[]){__VA_ARGS__, NULL})
#define CONTAINER(limit) TREE(MOUNTS, DISK V2("/", "/cg"), GROUPS, "0::/\n", "/cg/cpu.max", limit)

typedef struct report {
    unsigned cores, threads_started, yields;
} report;

static char mock_root[PATH_MAX / 2];
static unsigned host_cores = HOST_CORES;
static atomic_uint threads_started, yields;

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(fopen);
WRAP(pthread_create);
WRAP(sched_getaffinity);
WRAP(sched_yield);

FILE *__wrap_fopen(const char *path, const char *mode) {
    char mocked[PATH_MAX];
    snprintf(mocked, sizeof mocked, "%s%s", mock_root, path);
    return __real_fopen(mocked, mode);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    threads_started++;
    return __real_pthread_create(thread, attributes, run, argument);
}

int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *allowed) {
    (void)process;
    if (size * CHAR_BIT < host_cores) {
        errno = EINVAL;
        return -1;
    }
    CPU_ZERO_S(size, allowed);
    for (unsigned core = 0; core < host_cores; core++) CPU_SET_S(core, size, allowed);
    return 0;
}

int __wrap_sched_yield(void) {
    yields++;
    return __real_sched_yield();
}

static void write_mock_file(const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", mock_root, name);
    for (char *slash = path + strlen(mock_root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

/* 0 if the text starts otherwise. */
static long number_after(const char *label, const char *text) {
    return strncmp(text, label, strlen(label)) != 0 ? 0 : strtol(text + strlen(label), NULL, 10);
}

/* How often the other threads have gone to sleep, or -1 if one of them is awake. */
static long count_sleeps(void) {
    glob_t threads;
    if (glob("/proc/self/task/*/status", 0, NULL, &threads)) abort();
    long sleeps = 0, awake = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE *status = __real_fopen(threads.gl_pathv[i], "r");
        if (!status) continue;
        for (char line[256], state; fgets(line, sizeof line, status);) {
            if (number_after("Pid:", line) == getpid()) break;
            if (sscanf(line, "State: %c", &state) == 1) awake += state != 'S';
            sleeps += number_after("voluntary_ctxt_switches:", line);
        }
        fclose(status);
    }
    globfree(&threads);
    return awake > 1 ? -1 : sleeps; /* the one is the caller */
}

/* However long it takes. Threads that spin or poll for ever leave it to the watchdog. */
static void await_lasting_sleep(void) {
    for (long before = -1, now; (now = count_sleeps()) < 0 || now != before; before = now)
        usleep(LOOK_MICROSECONDS);
}

static void decode_and_rest(jp_context *context) {
    bytes file = make_photo(256, 256);
    jp_source sources[IMAGES];
    jp_image images[IMAGES] = {0};
    jp_result results[IMAGES];
    for (int i = 0; i < IMAGES; i++) sources[i] = (jp_source){.data = file.data, .size = file.size};
    jp_stream *stream;
    if (jp_stream_create(context, &stream) != JP_OK) abort();
    if (jp_decode(stream, sources, images, results, IMAGES, NULL) != JP_OK) abort();
    await_lasting_sleep();
    jp_stream_destroy(stream);
    free(file.data);
}

static void submit_and_rest(jp_context *context) {
    bytes file = make_photo(256, 256);
    jp_source source = {.data = file.data, .size = file.size};
    jp_image images[IMAGES] = {0};
    jp_result results[IMAGES];
    jp_request *requests[IMAGES];
    jp_stream *stream;
    if (jp_stream_create(context, &stream) != JP_OK) abort();
    for (int i = 0; i < IMAGES; i++) {
        if (jp_submit_decode(stream, &source, &images[i], &results[i], 1, NULL, NULL,
                             &requests[i]) != JP_OK)
            abort();
    }
    for (int i = 0; i < IMAGES; i++) {
        if (jp_request_wait(requests[i], -1) != JP_OK) abort();
        jp_request_free(requests[i]);
    }
    await_lasting_sleep();
    jp_stream_destroy(stream);
    free(file.data);
}

static report use_context(void (*work)(jp_context *)) {
    jp_context_options options = {.struct_size = sizeof options, .device = "cpu"};
    jp_context *context;
    if (jp_context_create(&options, &context) != JP_OK) abort();
    if (work) work(context);
    report seen = {.threads_started = threads_started, .yields = yields};
    seen.cores = (unsigned)number_after("CPU,", jp_context_device(context)->name);
    jp_context_destroy(context);
    return seen;
}

static report run_in(const char **tree, void (*work)(jp_context *)) {
    const char *temporary = getenv("TMPDIR");
    snprintf(mock_root, sizeof mock_root, "%s/jetpeg-XXXXXX", temporary ? temporary : "/tmp");
    assert_non_null(mkdtemp(mock_root));
    for (; *tree; tree += 2) write_mock_file(tree[0], tree[1]);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(WATCHDOG_SECONDS);
        report seen = use_context(work);
        _exit(write(ends[1], &seen, sizeof seen) != sizeof seen);
    }
    close(ends[1]);
    report seen;
    ssize_t size = read(ends[0], &seen, sizeof seen);
    close(ends[0]);
    int status;
    waitpid(child, &status, 0);
    nftw(mock_root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    assert_int_equal(status, 0);
    assert_int_equal(size, sizeof seen);
    return seen;
}

#define assert_cores(tree, expected) assert_int_equal(run_in(tree, NULL).cores, expected)

static void a_quota_is_rounded_up_and_never_adds_cores(void **state) {
    (void)state;
    assert_cores(CONTAINER("400000 100000\n"), 4);
    assert_cores(CONTAINER("200001 100000\n"), 3);
    assert_cores(CONTAINER("1000 100000\n"), 1);
    assert_cores(CONTAINER("100000 20000\n"), 5);
    assert_cores(CONTAINER("17592186044415 1000\n"), HOST_CORES);
}

static void without_a_readable_quota_every_core_counts(void **state) {
    (void)state;
    assert_cores(CONTAINER("max 100000\n"), HOST_CORES);
    assert_cores(CONTAINER(""), HOST_CORES);
    assert_cores(CONTAINER("100000\n"), HOST_CORES);
    assert_cores(CONTAINER("100000 0\n"), HOST_CORES);
    assert_cores(TREE(GROUPS, "0::/\n"), HOST_CORES);
    assert_cores(TREE(MOUNTS, V2("/", "/cg")), HOST_CORES);
    assert_cores(TREE(MOUNTS, "\n - \n1 2 - cgroup2\n1 2 3 / /\\ - cgroup\n" V2("/", "/cg"), GROUPS,
                      "\n0\n0:\n"),
                 HOST_CORES);
    assert_cores(
        TREE(MOUNTS, V1("/", "cpu"), GROUPS, "1:cpu:/\n", V1_QUOTA("/cg/cpu", "-1", "1000")),
        HOST_CORES);
}

static void the_least_quota_of_nested_groups_counts(void **state) {
    (void)state;
    assert_cores(TREE(MOUNTS, V2("/", "/cg"), GROUPS, "0::/pods/pod/a:b\n", "/cg/pods/cpu.max",
                      "9000 1000\n", "/cg/pods/pod/cpu.max", "3000 1000\n",
                      "/cg/pods/pod/a:b/cpu.max", "5000 1000\n", "/cg/pods/other/cpu.max",
                      "1000 1000\n", "/cpu.max", "1000 1000\n"),
                 3);
    assert_cores(TREE(MOUNTS, V2("/", "/cg"), GROUPS, "0::/pod/a:b\n", "/cg/pod/cpu.max",
                      "3000 1000\n", "/cg/pod/a:b/cpu.max", "2000 1000\n"),
                 2);
    assert_cores(TREE(MOUNTS, V1("/", "cpu"), GROUPS, "1:cpu:/pod/app\n",
                      V1_QUOTA("/cg/cpu/pod", "6000", "1000"),
                      V1_QUOTA("/cg/cpu/pod/app", "-1", "1000")),
                 6);
}

static void version_1_is_found_among_other_controllers(void **state) {
    (void)state;
    assert_cores(TREE(MOUNTS, V2("/", "/cg/unified") V1("/", "cpuset") V1("/", "cpuacct,cpu"),
                      GROUPS, "3:cpuset:/other\n2:cpuacct,cpu:/app\n0::/other\n",
                      V1_QUOTA("/cg/cpuacct,cpu/app", "350000", "50000"),
                      V1_QUOTA("/cg/cpuacct,cpu/other", "1000", "1000"),
                      V1_QUOTA("/cg/cpuset/app", "1000", "1000")),
                 7);
}

static void without_a_namespace_the_group_is_found_below_the_mounts_root(void **state) {
    (void)state;
    assert_cores(TREE(MOUNTS, V1("/docker/abc", "cpu"), GROUPS, "1:cpu:/docker/abc\n",
                      V1_QUOTA("/cg/cpu", "2000", "1000")),
                 2);
    assert_cores(TREE(MOUNTS, V2("/docker/abc", "/cg"), GROUPS, "0::/docker/abc/app\n",
                      "/cg/cpu.max", "8000 1000\n", "/cg/app/cpu.max", "3000 1000\n"),
                 3);
    assert_cores(TREE(MOUNTS, V2("/a\\134x2db.scope", "/my\\040groups"), GROUPS,
                      "0::/a\\x2db.scope\n", "/my groups/cpu.max", "4000 1000\n"),
                 4);
}

static void a_mount_of_another_group_does_not_count(void **state) {
    (void)state;
    assert_cores(TREE(MOUNTS, V2("/docker/abc", "/cg"), GROUPS, "0::/docker/abcd\n", "/cg/cpu.max",
                      "1000 1000\n", "/cgd/cpu.max", "1000 1000\n"),
                 HOST_CORES);
    assert_cores(TREE(MOUNTS, V2("/", "/cg"), GROUPS, "0::/../app\n", "/cg/cpu.max", "1000 1000\n"),
                 HOST_CORES);
}

static void a_host_may_have_more_cores_than_a_cpu_set_holds(void **state) {
    (void)state;
    host_cores = 2 * CPU_SETSIZE;
    report seen = run_in(CONTAINER("6000 1000\n"), NULL);
    host_cores = HOST_CORES;
    assert_int_equal(seen.cores, 6);
}

static void under_a_quota_few_threads_start_and_none_spins(void **state) {
    (void)state;
    report seen = run_in(CONTAINER("4000 1000\n"), decode_and_rest);
    assert_in_range(seen.threads_started, 3, 4);
    assert_int_equal(seen.yields, 0);
    assert_int_equal(run_in(CONTAINER("63500 1000\n"), decode_and_rest).yields, 0);
}

static void with_time_for_every_core_idle_threads_spin_and_then_sleep(void **state) {
    (void)state;
    report seen = run_in(CONTAINER("64000 1000\n"), decode_and_rest);
    assert_in_range(seen.threads_started, 5, HOST_CORES);
    assert_true(seen.yields > 0);
}

static void the_threads_that_carry_out_requests_follow_the_same_rules(void **state) {
    (void)state;
    report seen = run_in(CONTAINER("4000 1000\n"), submit_and_rest);
    /* Requests and their loops each get the quota's count, and others may wait for a device. */
    assert_in_range(seen.threads_started, 1, HOST_CORES / 2);
    assert_int_equal(seen.yields, 0);
    assert_true(run_in(CONTAINER("max 1000\n"), submit_and_rest).yields > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quota_is_rounded_up_and_never_adds_cores),
        cmocka_unit_test(without_a_readable_quota_every_core_counts),
        cmocka_unit_test(the_least_quota_of_nested_groups_counts),
        cmocka_unit_test(version_1_is_found_among_other_controllers),
        cmocka_unit_test(without_a_namespace_the_group_is_found_below_the_mounts_root),
        cmocka_unit_test(a_mount_of_another_group_does_not_count),
        cmocka_unit_test(a_host_may_have_more_cores_than_a_cpu_set_holds),
        cmocka_unit_test(under_a_quota_few_threads_start_and_none_spins),
        cmocka_unit_test(with_time_for_every_core_idle_threads_spin_and_then_sleep),
        cmocka_unit_test(the_threads_that_carry_out_requests_follow_the_same_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
