#include "base/crew.h"

#include "base/memory.h"
#include "base/relay.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { YIELDS_BEFORE_SLEEP = 1000, STACK_BYTES = 1 << 20 };

struct crew {
    crew_task *task;
    void *context;
    /* Tasks are numbered on from job to job, so a late helper cannot claim one of a past job. */
    size_t first;
    atomic_size_t posted, claimed, done;
    atomic_bool leaving;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t helpers;
    pthread_t threads[MOST_WORKERS];
};

static bool has_news(struct crew *crew) {
    return crew->claimed < crew->posted || crew->leaving;
}

static bool is_finished(struct crew *crew) {
    return crew->done == crew->posted;
}

/* Most waits are over sooner than a sleeper would wake. */
static void await(struct crew *crew, bool (*ready)(struct crew *)) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (ready(crew))
            return;
        sched_yield();
    }
    pthread_mutex_lock(&crew->lock);
    while (!ready(crew))
        pthread_cond_wait(&crew->changed, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

static void announce(struct crew *crew) {
    if (!crew->helpers)
        return;
    pthread_mutex_lock(&crew->lock);
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

static void do_tasks(struct crew *crew) {
    for (size_t next = crew->claimed; next < crew->posted; next = crew->claimed) {
        if (!atomic_compare_exchange_strong(&crew->claimed, &next, next + 1))
            continue;
        crew->task(crew->context, next - crew->first);
        if (++crew->done == crew->posted)
            announce(crew);
    }
}

static void *help(void *argument) {
    struct crew *crew = argument;
    while (!crew->leaving) {
        do_tasks(crew);
        await(crew, has_news);
    }
    return NULL;
}

struct crew *crew_new(size_t workers) {
    struct crew *crew = NULL;
    if (!NEW(crew, 1))
        return NULL;
    *crew = (struct crew){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    pthread_attr_t attributes;
    if (workers < 2 || pthread_attr_init(&attributes) != 0)
        return crew;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    /* A thread that cannot start is no fault: the others do its share. */
    while (crew->helpers + 1 < MIN(workers, MOST_WORKERS) &&
           pthread_create(&crew->threads[crew->helpers], &attributes, help, crew) == 0)
        crew->helpers++;
    pthread_attr_destroy(&attributes);
    return crew;
}

void crew_start(struct crew *crew, crew_task *task, void *context, size_t tasks) {
    crew->task = task;
    crew->context = context;
    crew->first = crew->posted;
    crew->posted += tasks;
    announce(crew);
}

void crew_finish(struct crew *crew) {
    do_tasks(crew);
    await(crew, is_finished);
}

void crew_free(struct crew *crew) {
    if (!crew)
        return;
    crew_finish(crew);
    crew->leaving = true;
    announce(crew);
    for (size_t i = 0; i < crew->helpers; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}
