#include "api/self_test/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "api/self_test/jobs.h"
#include "base/sizes.h"

enum { MAX_PATH_BYTES = 4096, MOST_STARTS = 3, RETRY_SECONDS = 24 * 60 * 60 };

/* Its file is one line: the first three fields, then the reason. */
struct record {
    enum { UNKNOWN = '?', PASSED = 'P', FAILED = 'F' } state;
    unsigned starts;   /* of tests that never ended, as when the driver crashes the process */
    long long expires; /* for a failure that may pass, such as a full disk; else 0 */
    char reason[200];
    uint64_t key;
};

/* For a process that cannot write files. */
static struct record records[MAX_DEVICES];
static size_t record_count;
static mutex record_lock;

/* FNV-1a, with the final zero. */
static uint64_t hash_text(uint64_t hash, const char *text) {
    do hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
    while (*text++);
    return hash;
}

static uint64_t kernels_hash;

static void hash_kernels(void) {
    kernels_hash = hash_text(0xcbf29ce484222325, jp_version());
    for (size_t i = 0; i < PROGRAM_COUNT; i++)
        kernels_hash = hash_text(kernels_hash, PROGRAMS[i].source);
}

static uint64_t key_of(const jp_device_info *info) {
    static once hashing;
    run_once(&hashing, hash_kernels);
    return hash_text(hash_text(hash_text(kernels_hash, info->platform), info->name), info->driver);
}

static bool find_file(uint64_t key, bool to_write, char *path) {
    char name[32];
    snprintf(name, sizeof name, "self-test-%016" PRIx64, key);
    return find_cache_file(name, to_write, path, MAX_PATH_BYTES);
}

/* A file that another process is still writing lacks the end of its line. */
static void read_record(struct record *record) {
    char path[MAX_PATH_BYTES], line[sizeof record->reason + 64] = "", *rest = line + 1;
    size_t size = sizeof line - 1;
    if (!find_file(record->key, false, path) || read_file_start(path, line, &size) ||
        !strchr(line, '\n')) {
        return;
    }
    if (line[0] == PASSED || line[0] == FAILED) record->state = line[0] == PASSED ? PASSED : FAILED;
    record->starts = (unsigned)strtoul(rest, &rest, 10);
    record->expires = strtoll(rest, &rest, 10);
    rest += strspn(rest, " ");
    snprintf(record->reason, sizeof record->reason, "%.*s", (int)strcspn(rest, "\n"), rest);
}

static void write_record(const struct record *record) {
    char path[MAX_PATH_BYTES], line[sizeof record->reason + 64];
    snprintf(line, sizeof line, "%c %u %lld %s\n", (char)record->state, record->starts,
             record->expires, record->reason);
    if (find_file(record->key, true, path)) write_small_file(path, line);
}

static struct record recall(uint64_t key) {
    struct record unknown = {.state = UNKNOWN, .key = key}, record = unknown;
    mutex_lock(&record_lock);
    for (size_t i = 0; i < record_count; i++) {
        if (records[i].key == key) record = records[i];
    }
    mutex_unlock(&record_lock);
    if (record.state == UNKNOWN) read_record(&record);
    return record.expires && record.expires < time(NULL) ? unknown : record;
}

static jp_status status_of(const struct record *record) {
    if (record->state != FAILED) return JP_OK;
    return FAIL(JP_ERROR_DEVICE, "it failed the self-test: %s", record->reason);
}

/* Keeps the outcome, which unless it is a pass has the last error as its reason. */
static jp_status conclude(struct record *record, bool passed, bool is_final) {
    *record = (struct record){.state = passed ? PASSED : FAILED,
                              .expires = is_final ? 0 : time(NULL) + RETRY_SECONDS,
                              .key = record->key};
    const char *reason = passed ? "" : jp_last_error();
    snprintf(record->reason, sizeof record->reason, "%.*s", (int)strcspn(reason, "\r\n"), reason);
    mutex_lock(&record_lock);
    if (record_count < COUNT_OF(records)) records[record_count++] = *record;
    mutex_unlock(&record_lock);
    write_record(record);
    return status_of(record);
}

static bool takes_self_test(const jp_device_info *info) {
    const char *setting = getenv("JETPEG_SELF_TEST");
    return info->backend == JP_BACKEND_OPENCL && !(setting && !strcmp(setting, "off"));
}

jp_status recall_failed_self_test(const jp_device_info *info) {
    if (!takes_self_test(info)) return JP_OK;
    struct record record = recall(key_of(info));
    return status_of(&record);
}

static jp_status test_if_unknown(struct device *device, uint64_t key, const jp_logger *logger) {
    struct record record = recall(key);
    if (record.state != UNKNOWN) return status_of(&record);
    if (record.starts >= MOST_STARTS) {
        set_error("%u processes crashed or were stopped while they ran it", record.starts);
        return conclude(&record, false, false);
    }
    write_log(logger, JP_LOG_INFO, "compiling and testing the kernels on %s, once for its driver",
              device->info.name);
    record.starts++;
    write_record(&record);
    const char *wrong_job;
    jp_status status = run_self_test(device, &wrong_job);
    if (status == JP_ERROR_MEMORY) { /* which says nothing about the driver */
        record.starts--;
        write_record(&record);
        return FAIL(status, "the self-test: %s", jp_last_error());
    }
    if (wrong_job) set_error("its driver gives wrong results in %s", wrong_job);
    return conclude(&record, status >= 0 && !wrong_job, status >= 0);
}

/* The processes of one job start together, and all but the first wait for its outcome. */
jp_status pass_self_test_once(struct device *device, const jp_logger *logger) {
    if (!takes_self_test(&device->info)) return JP_OK;
    struct record record = recall(key_of(&device->info));
    if (record.state != UNKNOWN) return status_of(&record);
    char path[MAX_PATH_BYTES];
    int lock = find_file(record.key, true, path) ? lock_file(path) : -1;
    jp_status status = test_if_unknown(device, record.key, logger);
    unlock_file(lock);
    return status;
}
