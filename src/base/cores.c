/* Linux keeps a CPU quota in the process's control group, or in any group above it.
 * /proc/self/cgroup names the group, and /proc/self/mountinfo says where its files are. */
#include "base/cores.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Waking a thread takes about as long as a short loop, and a batch is a series of short loops. */
static const double SPIN_SECONDS = 100e-6;

/* The most that Linux can be built for. It refuses to fill a set that is too small. */
enum { MAX_CORES = 8192 };

enum version { CGROUP_V1, CGROUP_V2 };

struct mount {
    enum version version;
    char *root;   /* the group that it shows at its top */
    char *folder; /* where it shows it */
};

static pthread_once_t measured = PTHREAD_ONCE_INIT;
static double quota; /* in cores; infinite if there is none */
static double spin;

static unsigned allowed_cores(void) {
    cpu_set_t allowed[MAX_CORES / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed)) return 1;
    return (unsigned)CPU_COUNT_S(sizeof allowed, allowed);
}

/* Takes the comma list apart. The whole word must match, since there is also a "cpuset". */
static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ",\n"));) {
        if (strcmp(name, "cpu") == 0) return true;
    }
    return false;
}

/* A line is "4:cpu,cpuacct:/group" in version 1, and "0::/group" in version 2. */
static bool find_group(enum version version, char group[PATH_MAX]) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return false;
    char *line = NULL;
    bool found = false;
    for (size_t room = 0; !found && getline(&line, &room, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n");
        found = path && (version == CGROUP_V2 ? !*controllers : lists_cpu(controllers)) &&
                snprintf(group, PATH_MAX, "%s", path) < PATH_MAX;
    }
    free(line);
    fclose(file);
    return found;
}

/* The table of mounts writes white space and backslashes in octal, as "\040". */
static void unescape(char *text) {
    for (char *at = text; (at = strchr(at, '\\')); at++) {
        if (strspn(at + 1, "01234567") < 3) continue;
        *at = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
}

/* A line is "id parent device root folder options... - type source options". Returns whether the
 * mount can hold a CPU quota. */
static bool parse_mount(char *line, struct mount *mount) {
    char *tail = strstr(line, " - ");
    if (!tail) return false;
    *tail = '\0';
    tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    for (int field = 0; field < 4; field++) mount->root = strsep(&line, " ");
    mount->folder = strsep(&line, " ");
    if (!mount->folder) return false;
    unescape(mount->root);
    unescape(mount->folder);
    mount->version = strcmp(type, "cgroup2") == 0 ? CGROUP_V2 : CGROUP_V1;
    return mount->version == CGROUP_V2 || (strcmp(type, "cgroup") == 0 && lists_cpu(tail));
}

/* What follows `top` in `path`, or null if the path does not lie in it. */
static const char *path_within(const char *path, const char *top) {
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(path, top, length) != 0) return NULL;
    return path[length] == '/' || path[length] == '\0' ? path + length : NULL;
}

/* From the file's first line. What is missing, or is not a number, comes out as 0. */
static void read_numbers(const char *folder, const char *name, long long *numbers, int count) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX) return;
    FILE *file = fopen(path, "re");
    if (!file) return;
    char line[64], *at = fgets(line, sizeof line, file);
    for (int i = 0; at && i < count; i++) numbers[i] = strtoll(at, &at, 10);
    fclose(file);
}

/* A group may run for so many microseconds in each period. No quota is "max" or -1. */
static double quota_of_group(enum version version, const char *folder) {
    enum { RUN_TIME, PERIOD };
    long long times[2] = {0};
    if (version == CGROUP_V2) {
        read_numbers(folder, "cpu.max", times, 2);
    } else {
        read_numbers(folder, "cpu.cfs_quota_us", &times[RUN_TIME], 1);
        read_numbers(folder, "cpu.cfs_period_us", &times[PERIOD], 1);
    }
    if (times[RUN_TIME] <= 0 || times[PERIOD] <= 0) return INFINITY;
    return (double)times[RUN_TIME] / (double)times[PERIOD];
}

/* The least quota from the process's group up to the top of the mount. Without a namespace, a
 * container's group has its name on the host, and the mount's root begins with the same. */
static double quota_in_mount(const struct mount *mount) {
    char group[PATH_MAX], folder[PATH_MAX];
    if (!find_group(mount->version, group)) return INFINITY;
    const char *within = path_within(group, mount->root);
    /* A group outside the namespace is named through "/..", and the mount does not show it. */
    if (!within || path_within(within, "/..")) return INFINITY;
    if (snprintf(folder, sizeof folder, "%s%s", mount->folder, within) >= PATH_MAX) return INFINITY;
    double least = quota_of_group(mount->version, folder);
    for (char *slash; (slash = strrchr(folder + strlen(mount->folder), '/'));) {
        *slash = '\0';
        least = fmin(least, quota_of_group(mount->version, folder));
    }
    return least;
}

static double read_quota(void) {
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    if (!mounts) return INFINITY;
    double least = INFINITY;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, mounts) > 0;) {
        struct mount mount;
        if (parse_mount(line, &mount)) least = fmin(least, quota_in_mount(&mount));
    }
    free(line);
    fclose(mounts);
    return least;
}

/* Spinning uses up a quota, and then the whole group is stopped for the rest of the period. */
static void measure(void) {
    quota = read_quota();
    spin = quota < allowed_cores() ? 0 : SPIN_SECONDS;
}

/* The affinity is asked for anew, since a worker process often narrows its own after a fork. */
unsigned core_count(void) {
    pthread_once(&measured, measure);
    return (unsigned)fmin(ceil(quota), allowed_cores());
}

double spin_seconds(void) {
    pthread_once(&measured, measure);
    return spin;
}
