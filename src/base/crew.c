#include "base/crew.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdatomic.h>

enum { YIELDS_BEFORE_SLEEP = 1000 };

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
    struct thread threads[MOST_WORKERS];
};

static bool has_news(struct crew *crew) {
    return crew->claimed < crew->posted || crew->leaving;
}

static bool is_finished(struct crew *crew) {
    return crew->done == crew->posted;
}

/* Most waits are over sooner than a sleeper would wake. */
static bool ready_soon(struct crew *crew, bool (*ready)(struct crew *)) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (ready(crew))
            return true;
        sched_yield();
    }
    return false;
}

static void sleep_until(struct crew *crew, bool (*ready)(struct crew *)) {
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

static void help(void *argument) {
    struct crew *crew = argument;
    for (bool last = false; !last;) {
        if (!ready_soon(crew, has_news))
            sleep_until(crew, has_news);
        last = crew->leaving;
        do_tasks(crew);
    }
}

struct crew *crew_new(size_t workers) {
    struct crew *crew = NULL;
    if (!NEW(crew, 1))
        return NULL;
    *crew = (struct crew){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    while (crew->helpers + 1 < MIN(workers, MOST_WORKERS) &&
           thread_start(&crew->threads[crew->helpers], help, crew))
        crew->helpers++;
    return crew;
}

void crew_start(struct crew *crew, crew_task *task, void *context, size_t tasks) {
    crew->task = task;
    crew->context = context;
    crew->first = crew->posted;
    crew->posted += tasks;
    announce(crew);
}

void crew_dismiss(struct crew *crew) {
    crew->leaving = true;
    announce(crew);
}

void crew_hasten(struct crew *crew) {
    for (size_t i = 0; i < crew->helpers; i++)
        thread_hasten(&crew->threads[i]);
}

void crew_finish(struct crew *crew) {
    do_tasks(crew);
    if (ready_soon(crew, is_finished))
        return;
    crew_hasten(crew);
    sleep_until(crew, is_finished);
}

void crew_free(struct crew *crew) {
    if (!crew)
        return;
    crew_finish(crew);
    crew_dismiss(crew);
    for (size_t i = 0; i < crew->helpers; i++)
        thread_join(&crew->threads[i]);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}
