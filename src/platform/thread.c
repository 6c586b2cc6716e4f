#include "platform/thread.h"

#include <sys/resource.h>
#include <time.h>

enum { STACK_BYTES = 1 << 20 };

#if STEERS_THREADS

/* On a quiet machine Linux queues a new thread behind its maker, and takes milliseconds to move it:
 * longer than most jobs. So it starts on any other core, and then may run where it likes. */
static void steer_away(struct thread *thread, pthread_attr_t *attributes) {
    const int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof thread->allowed, &thread->allowed) != 0)
        return;
    cpu_set_t others = thread->allowed;
    CPU_CLR(here, &others);
    thread->steered =
        CPU_COUNT(&others) && pthread_attr_setaffinity_np(attributes, sizeof others, &others) == 0;
}

static void stop_steering(const struct thread *thread, pthread_t handle) {
    if (thread->steered)
        (void)pthread_setaffinity_np(handle, sizeof thread->allowed, &thread->allowed);
}

static bool stands_still(const struct thread *thread) {
    static const double patience = 20e-6;
    clockid_t clock = 0;
    if (pthread_getcpuclockid(thread->handle, &clock) != 0)
        return false;
    struct timespec used = {}, now = {};
    clock_gettime(clock, &used);
    const double began = seconds_now();
    while (clock_gettime(clock, &now) == 0 && now.tv_nsec == used.tv_nsec)
        if (seconds_now() - began > patience)
            return true;
    return false;
}

void thread_hasten(struct thread *thread) {
    /* The lock keeps it from ending. glibc would take an ended thread's handle for the caller's. */
    pthread_mutex_lock(&thread->lock);
    const int here = sched_getcpu();
    if (thread->steered && !thread->ended && here >= 0 && stands_still(thread)) {
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET(here, &own);
        (void)pthread_setaffinity_np(thread->handle, sizeof own, &own);
        stop_steering(thread, thread->handle);
    }
    pthread_mutex_unlock(&thread->lock);
}

/* A caller that sleeps may wake to find its core taken. */
static bool joins_soon(struct thread *thread) {
    static const double patience = 300e-6;
    for (const double began = seconds_now(); seconds_now() - began < patience; sched_yield()) {
        if (pthread_tryjoin_np(thread->handle, nullptr) == 0)
            return true;
        thread_hasten(thread);
    }
    return false;
}

long thread_preemptions(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nivcsw : 0;
}

#else

static void steer_away(struct thread *thread, pthread_attr_t *attributes) {
}
static void stop_steering(const struct thread *thread, pthread_t handle) {
}
void thread_hasten(struct thread *thread) {
}
static bool joins_soon(struct thread *thread) {
    return false;
}
long thread_preemptions(void) {
    return 0;
}

#endif

void thread_wait(pthread_cond_t *condition, pthread_mutex_t *lock, const bool *done,
                 double seconds) {
    enum { SECOND = 1000000000 };
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const long long nanoseconds = until.tv_nsec + (long long)(seconds * SECOND);
    until = (struct timespec){until.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
    while (!*done && pthread_cond_timedwait(condition, lock, &until) == 0)
        continue;
}

static void *begin(void *argument) {
    struct thread *thread = argument;
    stop_steering(thread, pthread_self());
    thread->run(thread->context);
    pthread_mutex_lock(&thread->lock);
    thread->ended = true;
    pthread_mutex_unlock(&thread->lock);
    return nullptr;
}

static bool create(struct thread *thread, void (*run)(void *), void *context, bool steering) {
    *thread = (struct thread){.run = run, .context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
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
    /* A sandbox may forbid choosing cores. */
    return create(thread, run, context, true) || create(thread, run, context, false);
}

void thread_join(struct thread *thread) {
    if (!joins_soon(thread))
        pthread_join(thread->handle, nullptr);
    pthread_mutex_destroy(&thread->lock);
}
