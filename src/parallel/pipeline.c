#include "parallel/pipeline.h"

#include "base/memory.h"

#include <stdatomic.h>

enum { BYTES_PER_WORKER = 1 << 20, YIELDS_BEFORE_SLEEP = 400 };

struct run {
    struct pipeline *pipeline;
    struct thread_pool *pool;
    pthread_mutex_t taking, turning;
    pthread_cond_t turned, ended;
    bool over; /* under `turning` */
    size_t next;
    atomic_size_t turn, first_failure;
    percep_error error;
};

struct worker {
    struct run *run;
    long pieces;      /* since it began or last rested */
    long preemptions; /* until then */
};

static bool ready(struct run *run, size_t piece) {
    return run->turn == piece || run->first_failure < piece;
}

/* Turns come every few microseconds, sooner than a sleeper wakes. Yielding keeps the wait short
 * without starving another process that shares the core. */
static bool await_turn(struct run *run, size_t worker, size_t piece) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && !ready(run, piece); i++)
        sched_yield();
    if (!ready(run, piece)) {
        if (worker == 0 && run->pool)
            thread_pool_hasten(run->pool);
        pthread_mutex_lock(&run->turning);
        while (!ready(run, piece))
            pthread_cond_wait(&run->turned, &run->turning);
        pthread_mutex_unlock(&run->turning);
    }
    return run->first_failure > piece;
}

static void finish_piece(struct run *run, size_t piece, const percep_error *failure) {
    pthread_mutex_lock(&run->turning);
    if (!failure) {
        run->turn = piece + 1;
    } else if (piece < run->first_failure) {
        run->first_failure = piece;
        run->error = *failure;
    }
    pthread_cond_broadcast(&run->turned);
    pthread_mutex_unlock(&run->turning);
}

static percep_status take_piece(struct run *run, size_t worker, size_t *piece,
                                percep_error *error) {
    struct pipeline *pipeline = run->pipeline;
    percep_status status = PERCEP_OK;
    pthread_mutex_lock(&run->taking);
    *piece = run->first_failure == NONE ? run->next++ : NONE;
    if (*piece < pipeline->pieces && pipeline->take)
        status = pipeline->take(pipeline->context, worker, *piece, error);
    if (status != PERCEP_OK)
        pipeline->pieces = *piece;
    else if (*piece >= pipeline->pieces)
        *piece = NONE;
    pthread_mutex_unlock(&run->taking);
    return status;
}

static percep_status do_piece(struct run *run, size_t worker, size_t piece, percep_error *error) {
    const struct pipeline *pipeline = run->pipeline;
    if (worker == 0) {
        double share = (double)piece / (double)pipeline->expected_pieces;
        double done = pipeline->from + MIN(share, 1) * (pipeline->to - pipeline->from);
        TRY(report_progress(pipeline->listener, pipeline->stage, pipeline->to > 0 ? done : -1,
                            error));
    }
    TRY(pipeline->work(pipeline->context, worker, piece, error));
    if (pipeline->commit && await_turn(run, worker, piece)) {
        TRY(pipeline->commit(pipeline->context, worker, piece, error));
        finish_piece(run, piece, nullptr);
    }
    return PERCEP_OK;
}

/* A passing disturbance costs one short rest. Call this with `turning` locked. */
static void plan_rest(struct persistent_pool *kept) {
    static const double shortest = 0.005, longest = 0.04, soon = 0.02;
    const double now = seconds_now();
    if (now < kept->rest_until)
        return;
    const bool again = now < kept->rest_until + soon;
    kept->rest_seconds = again ? MIN(2 * kept->rest_seconds, longest) : shortest;
    kept->rest_until = now + kept->rest_seconds;
}

static void give_way(struct worker *worker) {
    enum { LEAST_PREEMPTIONS = 2, PIECES_A_PREEMPTION = 8 };
    struct run *run = worker->run;
    const bool crowded = thread_preemptions() - worker->preemptions >=
                         LEAST_PREEMPTIONS + worker->pieces / PIECES_A_PREEMPTION;
    /* A new worker also looks, for what is left of an earlier rest. */
    if (worker->pieces++ && !crowded)
        return;
    pthread_mutex_lock(&run->turning);
    if (crowded)
        plan_rest(run->pipeline->persistent);
    const double left = run->pipeline->persistent->rest_until - seconds_now();
    if (left > 0)
        thread_wait(&run->ended, &run->turning, &run->over, left);
    pthread_mutex_unlock(&run->turning);
    worker->pieces = 1;
    worker->preemptions = thread_preemptions();
}

static void serve(struct run *run, size_t number) {
    const bool gives_way = number && run->pipeline->persistent;
    struct worker worker = {run, 0, gives_way ? thread_preemptions() : 0};
    percep_error error;
    for (size_t piece = 0; piece != NONE;) {
        if (gives_way)
            give_way(&worker);
        percep_status status = take_piece(run, number, &piece, &error);
        if (status == PERCEP_OK && piece != NONE)
            status = do_piece(run, number, piece, &error);
        if (status != PERCEP_OK)
            finish_piece(run, piece, &error);
    }
}

static void serve_task(void *run, size_t task) {
    serve(run, task + 1);
}

percep_status pipeline_run(struct pipeline *pipeline, percep_error *error) {
    struct run run = {.pipeline = pipeline,
                      .taking = PTHREAD_MUTEX_INITIALIZER,
                      .turning = PTHREAD_MUTEX_INITIALIZER,
                      .turned = PTHREAD_COND_INITIALIZER,
                      .ended = PTHREAD_COND_INITIALIZER,
                      .first_failure = NONE};
    if (!pipeline->expected_pieces)
        pipeline->expected_pieces = pipeline->pieces;
    const size_t workers = MIN(pipeline->workers, pipeline->pieces);
    struct thread_pool *own = nullptr,
                       **pool = pipeline->persistent ? &pipeline->persistent->pool : &own;
    if (workers > 1 && !*pool)
        *pool = thread_pool_new(workers);
    run.pool = workers > 1 ? *pool : nullptr;
    if (run.pool)
        thread_pool_start(run.pool, serve_task, &run, workers - 1);
    if (own)
        thread_pool_dismiss(own);
    serve(&run, 0);
    if (run.pool) {
        pthread_mutex_lock(&run.turning);
        run.over = true;
        pthread_cond_broadcast(&run.ended);
        pthread_mutex_unlock(&run.turning);
        thread_pool_finish(run.pool);
    }
    thread_pool_free(own);
    if (error && run.first_failure != NONE)
        *error = run.error;
    return run.error.status;
}

static size_t default_threads(void) {
    const size_t cores = usable_cores();
    /* joblib and batch schedulers set this to a worker's share of the machine. */
    const char *cap = getenv("OMP_NUM_THREADS");
    size_t share = cap ? strtoul(cap, nullptr, 10) : 0;
    return share ? MIN(share, cores) : cores;
}

size_t pipeline_workers(size_t threads, size_t bytes) {
    size_t worthwhile = MIN(bytes / BYTES_PER_WORKER, MOST_WORKERS);
    if (worthwhile < 2)
        return 1;
    size_t allowed = threads ? threads : default_threads();
    return MIN(allowed, worthwhile);
}
