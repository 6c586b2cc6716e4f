#include "parallel/thread_pool.h"

#include "base/memory.h"
#include "platform/thread.h"

#include <stdatomic.h>

enum { YIELDS_BEFORE_SLEEP = 1000 };

struct thread_pool {
    thread_pool_task *task;
    void *context;
    /* Tasks are numbered on from job to job, so a late thread cannot claim one of a past job. */
    size_t first;
    atomic_size_t posted, claimed, done;
    atomic_bool leaving;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t size;
    struct thread threads[MOST_WORKERS];
};

static bool has_news(struct thread_pool *pool) {
    return pool->claimed < pool->posted || pool->leaving;
}

static bool is_finished(struct thread_pool *pool) {
    return pool->done == pool->posted;
}

/* Most waits are over sooner than a sleeper would wake. */
static bool ready_soon(struct thread_pool *pool, bool (*ready)(struct thread_pool *)) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (ready(pool))
            return true;
        sched_yield();
    }
    return false;
}

static void sleep_until(struct thread_pool *pool, bool (*ready)(struct thread_pool *)) {
    pthread_mutex_lock(&pool->lock);
    while (!ready(pool))
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static void announce(struct thread_pool *pool) {
    if (!pool->size)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static void do_tasks(struct thread_pool *pool) {
    for (size_t next = pool->claimed; next < pool->posted; next = pool->claimed) {
        if (!atomic_compare_exchange_strong(&pool->claimed, &next, next + 1))
            continue;
        pool->task(pool->context, next - pool->first);
        if (++pool->done == pool->posted)
            announce(pool);
    }
}

static void serve(void *argument) {
    struct thread_pool *pool = argument;
    for (bool last = false; !last;) {
        if (!ready_soon(pool, has_news))
            sleep_until(pool, has_news);
        last = pool->leaving;
        do_tasks(pool);
    }
}

struct thread_pool *thread_pool_new(size_t workers) {
    struct thread_pool *pool = nullptr;
    if (!NEW(pool, 1))
        return nullptr;
    *pool = (struct thread_pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .changed = PTHREAD_COND_INITIALIZER};
    while (pool->size + 1 < MIN(workers, MOST_WORKERS) &&
           thread_start(&pool->threads[pool->size], serve, pool))
        pool->size++;
    return pool;
}

void thread_pool_start(struct thread_pool *pool, thread_pool_task *task, void *context,
                       size_t tasks) {
    pool->task = task;
    pool->context = context;
    pool->first = pool->posted;
    pool->posted += tasks;
    announce(pool);
}

void thread_pool_dismiss(struct thread_pool *pool) {
    pool->leaving = true;
    announce(pool);
}

void thread_pool_hasten(struct thread_pool *pool) {
    for (size_t i = 0; i < pool->size; i++)
        thread_hasten(&pool->threads[i]);
}

void thread_pool_finish(struct thread_pool *pool) {
    do_tasks(pool);
    if (ready_soon(pool, is_finished))
        return;
    thread_pool_hasten(pool);
    sleep_until(pool, is_finished);
}

void thread_pool_free(struct thread_pool *pool) {
    if (!pool)
        return;
    thread_pool_finish(pool);
    thread_pool_dismiss(pool);
    for (size_t i = 0; i < pool->size; i++)
        thread_join(&pool->threads[i]);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
