#include "base/thread.h"

#include <sys/resource.h>

enum { STACK_BYTES = 1 << 20 };

/* On a quiet machine Linux queues a new thread behind its maker, and takes milliseconds to move it:
 * longer than most jobs. So it starts on any other core, and then may run where it likes. */
static void steer_away(struct thread *thread, pthread_attr_t *attributes) {
#ifdef __GLIBC__
    const int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof thread->allowed, &thread->allowed) != 0)
        return;
    cpu_set_t others = thread->allowed;
    CPU_CLR(here, &others);
    thread->steered =
        CPU_COUNT(&others) && pthread_attr_setaffinity_np(attributes, sizeof others, &others) == 0;
#endif
}

static void *begin(void *argument) {
    const struct thread *thread = argument;
#ifdef __GLIBC__
    if (thread->steered)
        (void)sched_setaffinity(0, sizeof thread->allowed, &thread->allowed);
#endif
    thread->run(thread->context);
    return NULL;
}

static bool create(struct thread *thread, bool steering) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (steering)
        steer_away(thread, &attributes);
    bool started = pthread_create(&thread->handle, &attributes, begin, thread) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool thread_start(struct thread *thread, void (*run)(void *context), void *context) {
    *thread = (struct thread){.run = run, .context = context};
    if (create(thread, true))
        return true;
    /* A sandbox may forbid choosing cores. */
    *thread = (struct thread){.run = run, .context = context};
    return create(thread, false);
}

void thread_join(struct thread *thread) {
    pthread_join(thread->handle, NULL);
}

long thread_displacements(void) {
#ifdef RUSAGE_THREAD
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) == 0)
        return usage.ru_nivcsw;
#endif
    return 0;
}
