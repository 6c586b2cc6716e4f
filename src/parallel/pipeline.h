/* Threads for a job of many pieces. Each worker takes the next piece of a job, works on it
 * beside the others, and commits it in turn. Results therefore never depend on the thread count,
 * and a piece stays in the cache of the core that made it. Threads last for one call of the library
 * at most, so there is no pool to survive a fork. */
#pragma once

#include "base/error.h"
#include "parallel/thread_pool.h"
#include "platform/thread.h"

typedef percep_status pipeline_step(void *context, size_t worker, size_t piece,
                                    percep_error *error);

/* Threads kept from one run to the next, for a job like training, whose runs are short and whose
 * commits are much of the work. There a worker that keeps losing its core makes everyone wait for
 * its turns. So it rests, for longer each time, and jobs that share the cores each get one to
 * themselves. It starts zeroed, and thread_pool_free releases `pool`. */
struct persistent_pool {
    struct thread_pool *pool;
    double rest_until, rest_seconds;
};

struct pipeline {
    void *context;
    size_t workers;
    size_t pieces;                      /* `take` may lower this when it meets the end */
    pipeline_step *take;                /* optional; one at a time, in order */
    pipeline_step *work;                /* in parallel */
    pipeline_step *commit;              /* optional; one at a time, in order */
    struct persistent_pool *persistent; /* optional */

    /* Progress, reported as `from` to `to` of the stage; `to` is 0 if the end is unknown. */
    const percep_listener *listener;
    const char *stage;
    double from, to;
    size_t expected_pieces; /* when `pieces` is only a bound */
};

/* When several pieces fail, the error is that of the first. */
percep_status pipeline_run(struct pipeline *pipeline, percep_error *error);

/* Workers for a job of about `bytes`, given the "threads" option. Small jobs get one. */
size_t pipeline_workers(size_t threads, size_t bytes);
