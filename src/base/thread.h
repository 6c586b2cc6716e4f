/* Starting a helper thread. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* Stays where it is until the thread is joined. */
struct thread {
    pthread_t handle;
    void (*run)(void *context);
    void *context;
#ifdef __GLIBC__
    bool steered;
    cpu_set_t allowed;
#endif
};

/* A thread that cannot start is no fault: the others do its share. */
bool thread_start(struct thread *thread, void (*run)(void *context), void *context);
void thread_join(struct thread *thread);

/* How often the calling thread has lost its core to another; 0 where the system does not say. */
long thread_displacements(void);
