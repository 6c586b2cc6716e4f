/* Threads that can serve a long run of very short jobs, such as the steps of
 * back-propagation. A job's tasks go to whoever is free, so a thread that is not running holds
 * nobody up. */
#pragma once

#include <stddef.h>

enum { MOST_WORKERS = 64 };

typedef void thread_pool_task(void *context, size_t task);

struct thread_pool;

/* The caller is one of the `workers`. null if there is no memory. */
struct thread_pool *thread_pool_new(size_t workers);
/* Sets the threads to work, and returns. The job before must be finished. */
void thread_pool_start(struct thread_pool *pool, thread_pool_task *task, void *context,
                       size_t tasks);
/* No job will follow, so the threads leave when they find no task. */
void thread_pool_dismiss(struct thread_pool *pool);
/* thread_hasten for each thread. Only the pool's owner calls this. */
void thread_pool_hasten(struct thread_pool *pool);
/* Joins in, and returns when every task is done. */
void thread_pool_finish(struct thread_pool *pool);
void thread_pool_free(struct thread_pool *pool);
