/* Shares a grid's clusters out between jobs, in ascending order, so that a block may wait for an earlier one.
 */
#include "run.h"

#include <time.h>

enum {
    COUNTED_AT_ONCE = 4096, /* instructions, so that jobs seldom touch the shared total */
    PROGRESS_NANOSECONDS = 20000000,
};

static double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void show_progress(job *first)
{
    run *launch = first->run;
    if (!launch->given.progress || seconds_now() < first->next_progress)
        return;
    first->next_progress = seconds_now() + 1e-9 * PROGRESS_NANOSECONDS;
    if (!launch->given.progress(launch->given.context, launch->blocks_done, launch->instructions))
        gpusem_stop_run(launch, GPUSEM_ERROR_STOPPED, "the launch was cancelled");
}

static void add_to_totals(job *own, uint64_t *blocks_done)
{
    const uint64_t added = own->clock - own->counted;
    own->others = atomic_fetch_add(&own->run->instructions, added) + added - own->clock;
    own->counted = own->clock;
    own->run->blocks_done += *blocks_done;
    *blocks_done = 0;
}

/* A job holds one cluster at a time, or in a cooperative launch its whole share of the grid. */
static void run_clusters(job *own, cluster *clusters, size_t count)
{
    run *launch = own->run;
    uint64_t done = 0;
    for (bool is_running = true;
         is_running && !atomic_load_explicit(&launch->is_stopped, memory_order_relaxed);) {
        is_running = false;
        for (cluster *each = clusters; each < clusters + count; each++) {
            const uint64_t number = each->is_running ? UINT64_MAX : launch->next_cluster++;
            if (number < launch->cluster_count)
                gpusem_begin_cluster(each, number);
            if (!each->is_running)
                continue;
            gpusem_advance_cluster(each);
            is_running = true;
            done += each->is_running ? 0 : launch->cluster_blocks;
        }
        if (own->clock - own->counted < COUNTED_AT_ONCE)
            continue;
        add_to_totals(own, &done);
        if (own->number == 0)
            show_progress(own);
    }
    add_to_totals(own, &done);
}

static void *work(void *context)
{
    job *own = context;
    run *launch = own->run;
    const size_t count =
        launch->given.is_cooperative ? (launch->cluster_count - 1) / launch->given.jobs + 1 : 1;
    cluster *clusters = allocate(count, sizeof *clusters);
    bool has_room = clusters;
    for (size_t i = 0; has_room && i < count; i++)
        has_room = gpusem_create_cluster(&clusters[i], own);
    if (has_room)
        run_clusters(own, clusters, count);
    else
        gpusem_stop_run(launch, GPUSEM_ERROR_MEMORY, "out of memory");
    for (size_t i = 0; clusters && i < count; i++)
        gpusem_free_cluster(&clusters[i]);
    free(clusters);
    pthread_mutex_lock(&launch->lock);
    launch->running_jobs--;
    pthread_cond_signal(&launch->job_ended);
    pthread_mutex_unlock(&launch->lock);
    return NULL;
}

/* The caller's thread goes on showing progress, since that is how it can cancel. */
static void wait_for_jobs(job *first)
{
    run *launch = first->run;
    pthread_mutex_lock(&launch->lock);
    while (launch->running_jobs > 0) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += PROGRESS_NANOSECONDS;
        until = (struct timespec){until.tv_sec + until.tv_nsec / 1000000000, until.tv_nsec % 1000000000};
        pthread_cond_timedwait(&launch->job_ended, &launch->lock, &until);
        pthread_mutex_unlock(&launch->lock);
        show_progress(first);
        pthread_mutex_lock(&launch->lock);
    }
    pthread_mutex_unlock(&launch->lock);
}

void gpusem_run_grid(run *launch)
{
    const unsigned count = launch->given.jobs;
    job *jobs = allocate(count, sizeof *jobs);
    if (!jobs) {
        gpusem_stop_run(launch, GPUSEM_ERROR_MEMORY, "out of memory");
        return;
    }
    jobs->run = launch;
    for (unsigned i = 1; i < count; i++) {
        jobs[i].run = launch;
        jobs[i].number = i;
    }
    unsigned started = 1;
    pthread_mutex_lock(&launch->lock);
    while (started < count && pthread_create(&jobs[started].thread, NULL, work, &jobs[started]) == 0)
        started++;
    launch->running_jobs = started;
    pthread_mutex_unlock(&launch->lock);
    if (started < count)
        gpusem_stop_run(launch, GPUSEM_ERROR_MEMORY, "cannot start so many threads");
    work(jobs);
    wait_for_jobs(jobs);
    while (--started > 0)
        pthread_join(jobs[started].thread, NULL);
    free(jobs);
}
