/* Helper threads, and getting them a core in time. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* Stays where it is until the thread is joined. */
struct thread {
    pthread_t handle;
    void (*run)(void *context);
    void *context;
    pthread_mutex_t lock;
    bool ended; /* under `lock` */
#ifdef __GLIBC__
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
long thread_displacements(void);

double seconds_now(void);
