/* How a kernel's groups find their jobs. gpu/operation.h is the host's side.
 *
 *     JOB_KERNEL(name, threads, resident, struct some_job) {
 *         u32 group;
 *         struct some_job job = THIS_JOB(struct some_job, &group);
 *
 * declares a kernel with the buffers `source`, `target`, `other`, `another` and `table`. */
#ifndef JP_KERNELS_JOB_LIST_H
#define JP_KERNELS_JOB_LIST_H

#include "portable.h"

struct job_list {
    u64 jobs, starts, data; /* in `table`: the jobs, the first group of each, and their data */
    u32 count;
    u32 groups_each; /* 0 if the jobs differ in that */
};

#if defined(__CUDACC__) || defined(__OPENCL_VERSION__)
#include "dialect.h"

/* The first job also travels by value, so that a lone image needs no upload. */
#define JOB_KERNEL(name, threads, resident, job_type)                                              \
    struct name##_parameters {                                                                     \
        struct job_list list;                                                                      \
        job_type first;                                                                            \
    };                                                                                             \
    KERNEL(threads, resident)                                                                      \
    name(GLOBAL const u8 *source, GLOBAL u8 *target, GLOBAL const u8 *other,                       \
         GLOBAL const u8 *another, GLOBAL const u8 *table, struct name##_parameters parameters)

/* This group's job. `*group` gets its place among the job's groups. It awaits the earlier kernel.
 */
#define THIS_JOB(job_type, group)                                                                  \
    (await_earlier_kernel(),                                                                       \
     parameters.list.count == 1                                                                    \
         ? (*(group) = group_index(), parameters.first)                                            \
         : AT(const job_type, table,                                                               \
              parameters.list.jobs)[job_of_group(table, parameters.list, group)])

/* As THIS_JOB, into a SHARED variable, for a job that is too large for registers or is indexed at
 * run time. All threads must call it, and there must be one for each word of the job. */
#define SHARE_THIS_JOB(job, group)                                                                 \
    do {                                                                                           \
        if (parameters.list.count == 1) {                                                          \
            *(group) = group_index();                                                              \
            if (thread_index() == 0) (job) = parameters.first;                                     \
        } else {                                                                                   \
            u64 at =                                                                               \
                parameters.list.jobs + job_of_group(table, parameters.list, group) * sizeof(job);  \
            if (thread_index() < sizeof(job) / 4) {                                                \
                ((LOCAL u32 *)&(job))[thread_index()] = AT(const u32, table, at)[thread_index()];  \
            }                                                                                      \
        }                                                                                          \
        group_barrier();                                                                           \
        await_earlier_kernel();                                                                    \
    } while (0)

/* The data that jobs_add_data placed at `offset`. */
#define JOB_DATA(type, offset) AT(const type, table, parameters.list.data + (offset))

FUNCTION u32 job_of_group(GLOBAL const u8 *table, struct job_list list, u32 *group) {
    if (list.groups_each) {
        *group = group_index() % list.groups_each;
        return group_index() / list.groups_each;
    }
    GLOBAL const u32 *starts = AT(const u32, table, list.starts);
    u32 job = 0;
    for (u32 left = list.count; left > 1; left -= left / 2) {
        if (starts[job + left / 2] <= group_index()) job += left / 2;
    }
    *group = group_index() - starts[job];
    return job;
}
#endif

#endif
