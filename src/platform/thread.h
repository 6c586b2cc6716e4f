/* Worker threads, and getting them a core in time. */
#pragma once

#include "platform/system.h"

#include <pthread.h>
#include <sched.h>

/* Only glibc can choose the cores of a thread before it starts. */
#if LINUX_TUNING && defined(__GLIBC__)
#define STEERS_THREADS 1
#endif

/* Stays where it is until the thread is joined. */
struct thread {
    pthread_t handle;
    void (*run)(void *context);
    void *context;
    pthread_mutex_t lock;
    bool ended; /* under `lock` */
#if STEERS_THREADS
    bool steered;
    cpu_set_t allowed;
#endif
};

/* A thread that cannot start is no fault: the others do its share. */
bool thread_start(struct thread *thread, void (*run)(void *context), void *context);
/* For a caller that is about to sleep until `thread` has done something. If that is queued behind
 * another, such as an idle BLAS thread that spins, it could wait milliseconds; this moves it to the
 * caller's core. */
void thread_hasten(struct thread *thread);
void thread_join(struct thread *thread);

/* How often the calling thread has lost its core to another; 0 where the system does not say. */
long thread_preemptions(void);
/* Sleeps on `condition`, with `lock` held, until `*done` or for `seconds`. */
void thread_wait(pthread_cond_t *condition, pthread_mutex_t *lock, const bool *done,
                 double seconds);
