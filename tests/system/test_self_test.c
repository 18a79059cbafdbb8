/* An OpenCL driver is used only once it has given the right results, and the outcome is kept.
 * Each trial is a process of its own, which is this program with arguments. */
#include <fnmatch.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/suite.h"
#include "../support/weak_driver.h"

static char caches[] = "/tmp/jetpeg-self-test-XXXXXX";

/* Prints what became of the device. */
static int open_as_asked(const char *id, const char *driver, const char *fault) {
    weak = (weakness){.driver_version = driver,
                      .is_gpu = true,
                      .idle_kernel = fault,
                      .miscompiled_kernel = strcmp(fault, "miscompiled") ? NULL : "convert_tiles",
                      .broken_compiler = !strcmp(fault, "no compiler"),
                      .crashes = !strcmp(fault, "crash")};
    jp_context *context;
    jp_status status = jp_context_create(&(jp_context_options){.device = id}, &context);
    printf("%s: ", weak.builds ? "tested" : "known");
    if (status < 0) printf("%s", jp_last_error());
    if (status >= 0 && jp_context_device(context)->backend == JP_BACKEND_OPENCL) printf("used");
    jp_context_destroy(context);
    printf(", %s", jp_list_refused_devices(NULL, 0) ? "listed as refused" : "listed");
    return EXIT_SUCCESS;
}

struct trial {
    pid_t process;
    FILE *output;
};

static struct trial start_trial(const char *id, const char *driver, const char *fault) {
    struct trial trial = {.output = tmpfile()};
    const char *arguments[] = {"/proc/self/exe", id, driver, fault, caches, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(trial.output), STDOUT_FILENO);
    assert_int_equal(
        posix_spawn(&trial.process, *arguments, &actions, NULL, (char **)arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return trial;
}

static const char *outcome_of(struct trial trial) {
    static char text[1024];
    waitpid(trial.process, NULL, 0);
    rewind(trial.output);
    text[fread(text, 1, sizeof text - 1, trial.output)] = '\0';
    fclose(trial.output);
    return text;
}

static void assert_outcome(const char *id, const char *driver, const char *fault,
                           const char *pattern) {
    const char *outcome = outcome_of(start_trial(id, driver, fault));
    if (fnmatch(pattern, outcome, 0)) fail_msg("with \"%s\": %s", fault, outcome);
}

static void a_pass_is_kept_for_that_driver_version_alone(device *dev) {
    assert_outcome(dev->info.id, "1.0", "", "tested: used, listed");
    assert_outcome(dev->info.id, "1.0", "", "known: used, listed");
    assert_outcome(dev->info.id, "1.1", "", "tested: used, listed");
}

static void a_miscompiled_kernel_is_refused_by_name_and_by_auto(device *dev) {
    assert_outcome(dev->info.id, "2.0", "miscompiled",
                   "tested: *wrong results in converting,*refused");
    assert_outcome(dev->info.id, "2.0", "", "known: *wrong results in converting,*refused");
    assert_outcome("auto", "2.0", "", "known: , listed as refused");
    assert_outcome("auto", "2.1", "miscompiled", "*: , listed*");
}

static void every_family_of_kernels_is_tested(device *dev) {
    static const char *const KERNELS_AND_JOBS[][2] = {{"copy_rows", "copying"},
                                                      {"paint_pixels", "decoding"},
                                                      {"convert_colors", "decoding to sRGB"},
                                                      {"stuff_bodies", "encoding"},
                                                      {"resize_pass", "resizing"},
                                                      {"warp_cubic", "bicubic"},
                                                      {"orient_tiles", "turning"},
                                                      {"threshold_units", "thresholding"},
                                                      {"convert_tiles", "converting"}};
    for (size_t i = 0; i < COUNT(KERNELS_AND_JOBS); i++) {
        const char *kernel = KERNELS_AND_JOBS[i][0];
        char pattern[64];
        snprintf(pattern, sizeof pattern, "tested: *wrong results in %s*", KERNELS_AND_JOBS[i][1]);
        assert_outcome(dev->info.id, kernel, kernel, pattern);
    }
}

static void a_driver_that_cannot_build_the_kernels_is_refused(device *dev) {
    assert_outcome(dev->info.id, "3.0", "no compiler", "tested: *cannot build*refused");
    assert_outcome(dev->info.id, "3.0", "no compiler", "known: *cannot build*refused");
}

static void a_relative_cache_folder_is_passed_over_for_the_one_at_home(device *dev) {
    char path[sizeof caches + 20];
    snprintf(path, sizeof path, "%s/.cache/jetpeg", caches);
    assert_outcome(dev->info.id, "relative", "no compiler", "tested: *");
    assert_int_equal(access(path, F_OK), 0);
}

static void a_driver_that_keeps_crashing_is_given_up(device *dev) {
    for (int i = 0; i < 3; i++) assert_outcome(dev->info.id, "4.0", "crash", "");
    assert_outcome(dev->info.id, "4.0", "crash", "known: *3 processes crashed*refused");
}

static void processes_that_start_together_test_once(device *dev) {
    struct trial trials[6];
    size_t tests = 0;
    for (size_t i = 0; i < COUNT(trials); i++) trials[i] = start_trial(dev->info.id, "5.0", "");
    for (size_t i = 0; i < COUNT(trials); i++) {
        const char *outcome = outcome_of(trials[i]);
        assert_non_null(strstr(outcome, "used"));
        tests += strstr(outcome, "tested") != NULL;
    }
    assert_int_equal(tests, 1);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int main(int argc, char **argv) {
    static const test tests[] = {
        TEST(a_pass_is_kept_for_that_driver_version_alone, ON_OPENCL),
        TEST(a_miscompiled_kernel_is_refused_by_name_and_by_auto, ON_OPENCL),
        TEST(every_family_of_kernels_is_tested, ON_OPENCL),
        TEST(a_driver_that_cannot_build_the_kernels_is_refused, ON_OPENCL),
        TEST(a_relative_cache_folder_is_passed_over_for_the_one_at_home, ON_OPENCL),
        TEST(a_driver_that_keeps_crashing_is_given_up, ON_OPENCL),
        TEST(processes_that_start_together_test_once, ON_OPENCL),
    };
    if (argc == 5) {
        /* The driver starts first, so that it keeps its own cache where it was. */
        jp_list_devices(NULL, 0);
        setenv("HOME", argv[4], 1);
        setenv("XDG_CACHE_HOME", strcmp(argv[2], "relative") ? argv[4] : "relative", 1);
        if (chdir(argv[4])) return EXIT_FAILURE;
        unsetenv("JETPEG_SELF_TEST");
        return open_as_asked(argv[1], argv[2], argv[3]);
    }
    if (!mkdtemp(caches)) return EXIT_FAILURE;
    int status = run_suite(tests, COUNT(tests));
    nftw(caches, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return status;
}
