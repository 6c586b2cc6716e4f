/* Workers take turns: each encodes a tile into its own cache while another
 * learns, then learns from that tile itself. */
#include "learn/epochs.h"
#include "encode/numbers.h"
#include "learn/measure.h"
#include "learn/resume.h"

#include "parallel/communicator.h"

#include <math.h>

enum { MOST_TRACED_WEIGHTS = 64 };

struct loop {
    struct training *training;
    struct label_scratch {
        alignas(LINE_BYTES) struct buffer classes;
        struct buffer weights;
        struct lists lists;
    } *scratch;
    struct buffer *history; /* null unless tracing */
    bool traces_weights;
    struct training_log *curves; /* null unless it takes the loss of each epoch */
    struct identity
        *identity; /* null unless this epoch hashes the rows, while they are in the cache */
    struct persistent_pool persistent;
};

static struct labelled_batch batch_of(const struct loop *loop, size_t worker,
                                      const struct rows *rows) {
    const struct label_scratch *scratch = &loop->scratch[worker];
    return (struct labelled_batch){.tile = &loop->training->batch_encoder.scratch[worker].tile,
                                   .classes = (const int32_t *)scratch->classes.bytes,
                                   .lists = scratch->lists.starts.size ? &scratch->lists : nullptr,
                                   .weights = (const double *)scratch->weights.bytes,
                                   .rows = rows,
                                   .worker = worker};
}

static percep_status encode_batch(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    const struct loop *loop = context;
    const struct training *training = loop->training;
    struct label_scratch *scratch = &loop->scratch[worker];
    TRY(batch_encoder_encode(&training->batch_encoder, worker, rows, error));
    if (loop->identity)
        identity_add(loop->identity, worker, rows);
    scratch->classes.size = scratch->weights.size = 0;
    int32_t *classes = buffer_extend(&scratch->classes, rows->count * sizeof *classes);
    TRY(need_memory(classes, error));
    const int32_t *labels = PART(rows->block, PART_LABELS, int32_t);
    for (size_t i = 0; i < rows->count; i++)
        classes[i] = training->class_of_label[labels[rows->index[i]]];
    if (model_target(training->model) != TARGET_CLASS)
        TRY(need_memory(lists_gather(&scratch->lists, rows, training->class_of_label), error));
    if (training->class_weights || block_has(rows->block, PART_WEIGHTS)) {
        double *weights = buffer_extend(&scratch->weights, rows->count * sizeof *weights);
        TRY(need_memory(weights, error));
        for (size_t i = 0; i < rows->count; i++)
            weights[i] = block_weight(rows->block, rows->index[i]) *
                         (training->class_weights ? training->class_weights[classes[i]] : 1);
    }
    const struct labelled_batch labelled = batch_of(loop, worker, rows);
    return training->learner->prepare ? training->learner->prepare(training, &labelled, error)
                                      : PERCEP_OK;
}

static percep_status learn_batch(void *context, size_t worker, const struct rows *rows,
                                 percep_error *error) {
    const struct loop *loop = context;
    struct training *training = loop->training;
    const struct labelled_batch labelled = batch_of(loop, worker, rows);
    return training->learner->learn(training, &labelled, error);
}

/* The weights move to another core's cache with each batch, so a batch must outweigh them. */
static size_t batch_rows_for_cache(const struct training *training, size_t rows) {
    enum {
        TIMES_THE_WEIGHTS = 32,
        MOST_BYTES = 2 << 20,
        MOST_BYTES_IN_ALL = 16 << 20,
        LEAST_BATCHES = 8
    };
    const percep_model *model = training->model;
    const size_t most = MIN(MOST_BYTES, MOST_BYTES_IN_ALL / training->batch_encoder.workers);
    const size_t wanted =
        MIN(TIMES_THE_WEIGHTS * model->layers[0].count * model_real_size(model), most);
    size_t row_bytes = batch_encoder_row_bytes(&model->encoder, training->rows.data);
    while (2 * rows * row_bytes <= wanted && 2 * rows * LEAST_BATCHES <= training->rows.rows)
        rows *= 2;
    return rows;
}

static percep_status scan_and_identify(struct loop *loop, const struct scan *scan,
                                       percep_error *error) {
    struct training *training = loop->training;
    const percep_options *settings = &training->settings;
    struct identity identity = {&scan->view.data->schema, identity_detail_of(training->model), {}};
    const bool all_rows =
        !communicator_total(&settings->communicator, scan->view.chosen != nullptr);
    training->identifies = false;
    loop->identity = all_rows ? &identity : nullptr;
    const percep_status status = scan_run(scan, error);
    loop->identity = nullptr;
    TRY(status);
    double *fingerprint = &training->model->progress.fingerprint;
    *fingerprint = identity_total(&identity, &settings->communicator);
    return all_rows ? PERCEP_OK
                    : data_identify(scan->view.data, settings, identity.detail, fingerprint, error);
}

static percep_status run_epoch(struct loop *loop, percep_error *error) {
    struct training *training = loop->training;
    const percep_options *settings = &training->settings;
    struct progress *progress = &training->model->progress;
    struct scan scan = model_scan_plan(training->model, training->rows, settings, "training");
    scan.workers = training->learner->shares_batches ? 1 : training->batch_encoder.workers;
    if (scan.workers > 1)
        scan.piece_rows = batch_rows_for_cache(training, scan.piece_rows);
    scan.context = loop;
    scan.work = encode_batch;
    scan.commit = learn_batch;
    scan.persistent = &loop->persistent;
    scan.shuffle = settings->shuffle;
    scan.seed = settings->seed;
    scan.epoch = progress->epochs;
    scan.from = (double)(progress->epochs - progress->earlier_epochs) / (double)settings->epochs;
    scan.to = scan.from + 1 / (double)settings->epochs;
    training->updates = 0;
    training->objective.total = 0;
    if (training->learner->begin_epoch)
        TRY(training->learner->begin_epoch(training, &scan, error));
    TRY(training->identifies ? scan_and_identify(loop, &scan, error) : scan_run(&scan, error));
    TRY(training->learner->end_epoch(training, error));
    progress->epochs++;
    double totals[] = {(double)training->updates, training->objective.total};
    communicator_sum(&settings->communicator, totals, COUNT_OF(totals));
    training->updates = (size_t)totals[0];
    training->loss = totals[1] / (double)training->total_rows;
    return PERCEP_OK;
}

static percep_status check_finite(const percep_model *model, percep_error *error) {
    for (size_t i = 0; i < model->depth; i++)
        if (!layer_finite(&model->layers[i], model_real_size(model)))
            return fail(error, PERCEP_BAD_DATA,
                        "the weights grew too large to hold; lower --rate, or use --scale auto");
    return PERCEP_OK;
}

static percep_status publish_latest(struct training *training, percep_error *error) {
    training->learner->publish(training);
    return check_finite(training->model, error);
}

/* Gives the model's layers the weights that training would return if it stopped now. */
static percep_status publish_kept(struct training *training, percep_error *error) {
    percep_model *model = training->model;
    /* The best weights on held-out rows may not be ones that converged. */
    bool superseded = model->progress.stop == STOP_CONVERGED && training->settings.validate > 0;
    if (isinf(model->progress.best_errors) || superseded)
        return publish_latest(training, error);
    model_assign(model, model->layers, model_state(model, STATE_BEST));
    return PERCEP_OK;
}

/* Pockets the latest weights if they are the best yet. Gives their share of errors. */
static percep_status keep_if_best(struct training *training, double *risk, percep_error *error) {
    percep_model *model = training->model;
    struct progress *progress = &model->progress;
    bool validating = training->settings.validate > 0;
    struct measure measure;
    TRY(publish_latest(training, error));
    TRY(take_measure(training, validating ? training->held_out : training->rows, &measure, error));
    *risk = measure.errors / measure.rows;
    if (measure.errors < progress->best_errors ||
        (validating && measure.errors == progress->best_errors &&
         measure.loss < progress->best_loss)) {
        progress->best_errors = measure.errors;
        progress->best_loss = measure.loss;
        struct layer *best = nullptr;
        TRY(model_need_state(model, STATE_BEST, &best, error));
        model_assign(model, best, model->layers);
    }
    return PERCEP_OK;
}

static bool out_of_patience(struct training *training, double badness) {
    struct progress *progress = &training->model->progress;
    bool improved = badness < progress->record - training->settings.tolerance;
    progress->stale_epochs = improved ? 0 : progress->stale_epochs + 1;
    progress->record = fmin(progress->record, badness);
    return progress->stale_epochs >= training->settings.patience;
}

static percep_status log_curves(const struct loop *loop, double risk, percep_error *error) {
    struct training_log *log = loop->curves;
    BUFFER_PUSH(&log->losses, double, loop->training->loss);
    if (loop->training->settings.validate > 0)
        BUFFER_PUSH(&log->validation_scores, double, 1 - risk);
    return need_memory(!log->losses.failed && !log->validation_scores.failed, error);
}

static percep_status decide_stop(const struct loop *loop, percep_error *error) {
    struct training *training = loop->training;
    const percep_options *settings = &training->settings;
    struct progress *progress = &training->model->progress;
    double risk = 0;
    if (settings->validate > 0 || settings->keep == KEEP_BEST)
        TRY(keep_if_best(training, &risk, error));
    if (loop->curves)
        TRY(log_curves(loop, risk, error));
    if (progress->stop != STOP_UNFINISHED)
        return PERCEP_OK;
    /* A penalty goes on moving the weights, and an average may not have caught up. */
    if (!training->updates && settings->l1 == 0 && settings->l2 == 0) {
        struct measure measure;
        TRY(publish_latest(training, error));
        TRY(take_measure(training, training->rows, &measure, error));
        if (measure.errors == 0) {
            progress->stop = STOP_CONVERGED;
            return PERCEP_OK;
        }
    }
    if (settings->validate > 0 && out_of_patience(training, risk))
        progress->stop = STOP_VALIDATION;
    else if (settings->validate == 0 && options_given(settings, "tolerance") &&
             out_of_patience(training, training->loss))
        progress->stop = STOP_TOLERANCE;
    else if (progress->epochs - progress->earlier_epochs >= settings->epochs)
        progress->stop = STOP_MAX_EPOCHS;
    return PERCEP_OK;
}

static percep_status trace_epoch(struct loop *loop, percep_error *error) {
    struct training *training = loop->training;
    const percep_model *model = training->model;
    struct measure measure, held_out = {};
    TRY(take_measure(training, training->rows, &measure, error));
    if (training->settings.validate > 0)
        TRY(take_measure(training, training->held_out, &held_out, error));
    struct epoch_record *record = buffer_extend(loop->history, sizeof *record);
    TRY(need_memory(record, error));
    *record =
        (struct epoch_record){model->progress.epochs, training->updates, (size_t)measure.errors,
                              (size_t)held_out.errors, .loss = measure.loss};
    return loop->traces_weights ? raw_weights_of(model, false, &record->raw, error) : PERCEP_OK;
}

static percep_status run_all(struct loop *loop, percep_error *error) {
    struct training *training = loop->training;
    const percep_options *settings = &training->settings;
    const percep_listener *listener = &settings->listener;
    struct progress *progress = &training->model->progress;
    bool epochs_left = progress->epochs - progress->earlier_epochs < settings->epochs;
    if (!epochs_left)
        notify(listener,
               "the model has had its %zu epochs on these rows; --more-epochs adds to them",
               settings->epochs);
    if (progress->stop == STOP_UNFINISHED || progress->stop == STOP_MAX_EPOCHS)
        progress->stop = epochs_left ? STOP_UNFINISHED : STOP_MAX_EPOCHS;
    while (progress->stop == STOP_UNFINISHED) {
        TRY(run_epoch(loop, error));
        training->progressive = nullptr;
        if (progress->earlier_epochs > 0 && progress->epochs == progress->earlier_epochs + 1)
            batch_encoder_notify(&training->batch_encoder, listener);
        TRY(decide_stop(loop, error));
        if (loop->history || listener->checkpoint)
            TRY(publish_kept(training, error));
        if (loop->history)
            TRY(trace_epoch(loop, error));
        if (listener->checkpoint)
            TRY(listener->checkpoint(listener->context, training->model, error));
    }
    return publish_kept(training, error);
}

static percep_status log_end(struct loop *loop, struct training_log *log, percep_error *error) {
    const struct training *training = loop->training;
    struct measure measure = {}, held_out = {};
    log->unmeasured =
        model_target(training->model) == TARGET_SET || training->rows.data->pieces.next;
    if (!log->unmeasured)
        TRY(take_measure(training, training->rows, &measure, error));
    log->validated = training->settings.validate > 0;
    if (log->validated)
        TRY(take_measure(training, training->held_out, &held_out, error));
    log->train_errors = (size_t)measure.errors;
    log->validation_errors = (size_t)held_out.errors;
    log->measured = (size_t)measure.rows;
    log->measured_held_out = (size_t)held_out.rows;
    log->traced = loop->history;
    return PERCEP_OK;
}

percep_status run_epochs(struct training *training, struct training_log *log, percep_error *error) {
    bool tracing = log && (training->settings.trace || training->settings.plots);
    struct loop loop = {.training = training, .history = tracing ? &log->history : nullptr};
    const struct progress *progress = &training->model->progress;
    const enum target target = model_target(training->model);
    training->progressive = log && target == TARGET_CLASS &&
                                    progress->epochs == progress->earlier_epochs &&
                                    !communicator_present(&training->settings.communicator)
                                ? &log->progressive
                                : nullptr;
    loop.curves = training->model->depth > 1 && target == TARGET_CLASS ? log : nullptr;
    if (tracing && training->model->kind->linear) {
        size_t features = features_seen(&training->model->encoder);
        loop.traces_weights =
            features <= 2 || features * percep_model_scores(training->model) <= MOST_TRACED_WEIGHTS;
    }
    percep_status status = NEW(loop.scratch, training->batch_encoder.workers)
                               ? run_all(&loop, error)
                               : fail_memory(error);
    thread_pool_free(loop.persistent.pool);
    /* One of many small batches proves nothing by a single answer. */
    if (status == PERCEP_OK && target == TARGET_CLASS && !training->settings.more_epochs &&
        !training->rows.data->pieces.next &&
        (training->settings.listener.notice ||
         communicator_present(&training->settings.communicator)))
        status = warn_of_one_answer(training, error);
    if (status == PERCEP_OK && log)
        status = log_end(&loop, log, error);
    for (size_t i = 0; loop.scratch && i < training->batch_encoder.workers; i++) {
        buffer_free(&loop.scratch[i].classes);
        buffer_free(&loop.scratch[i].weights);
        lists_free(&loop.scratch[i].lists);
    }
    free(loop.scratch);

    return status;
}
