#include "select/train.h"

#include "encode/numbers.h"
#include "learn/resume.h"
#include "learn/settings.h"
#include "select/calibrate.h"
#include "select/one_pass.h"
#include "select/relevance.h"
#include "select/set_threshold.h"

/* The settings of a fresh run that stands in for one that goes on from a model. */
static percep_options afresh(const percep_options *options, const percep_model *model) {
    percep_options fresh = *options;
    fresh.more_epochs = 0;
    fresh.epochs = model->progress.stop == STOP_MAX_EPOCHS ? model->progress.epochs
                   : options_given(options, "epochs")      ? options->epochs
                                                           : 0;
    return fresh;
}

/* Nothing says which rows an earlier model has seen, unless they are these very ones. So a fresh
 * model is validated, and the earlier one then gets as many epochs. */
static percep_status learn_unvalidated(const struct learning *learning, percep_model **model,
                                       percep_error *error) {
    percep_options options = *learning->options;
    options.listener.checkpoint = nullptr;
    options.trace = options.plots = options.steps = false;
    options.epochs = options.more_epochs ? options.more_epochs : options.epochs;
    options.more_epochs = 0;
    struct training_log log = {};
    percep_model *probe = nullptr;
    percep_status status = learn_model(
        &(struct learning){learning->view, &options, nullptr, .log = &log}, &probe, error);
    if (status == PERCEP_OK) {
        options = *learning->options;
        options.listener.notice = nullptr;
        options.validate = 0;
        options.task = PERCEP_CROSS_VALIDATE;
        options.more_epochs = probe->progress.epochs;
        status = learn_model(
            &(struct learning){learning->view, &options, learning->start, .log = learning->log},
            model, error);
    }
    if (status == PERCEP_OK) {
        (*model)->progress.stop = probe->progress.stop;
        status =
            options_copy_named(&(*model)->settings, &probe->settings, "validate|patience", error);
    }
    if (status == PERCEP_OK && learning->log) {
        learning->log->validated = true;
        learning->log->validation_errors = log.validation_errors;
        learning->log->held_out_rows = log.held_out_rows;
        learning->log->measured_held_out = log.measured_held_out;
    }
    percep_model_free(probe);
    training_log_free(&log);
    return status;
}

static percep_status learn_weights(const struct learning *learning, percep_model **model,
                                   percep_error *error) {
    const percep_model *start = learning->start;
    if (!start || learning->options->validate == 0)
        return learn_selected(learning, model, error);
    double fingerprint = 0;
    TRY(data_identify(learning->view.data, learning->options, identity_detail_of(start),
                      &fingerprint, error));
    const bool held_out_before = fingerprint == start->progress.fingerprint &&
                                 !start->progress.earlier_epochs && start->settings.validate > 0;
    return held_out_before ? learn_model(learning, model, error)
                           : learn_unvalidated(learning, model, error);
}

/* A few more rows say less about a threshold than the many that set it. */
static bool keeps_decision(const struct learning *learning) {
    const percep_options *now = learning->options, *before = &learning->start->settings;
    const size_t earlier_rows = learning->start->encoder.rows;
    return now->calibrate == before->calibrate && now->sensitivity == before->sensitivity &&
           now->specificity == before->specificity &&
           (earlier_rows ? 2 * learning->view.rows < earlier_rows : now->more_epochs == 1);
}

percep_status train_model(const struct learning *learning, percep_model **model,
                          percep_error *error) {
    const enum target target = learning->view.data->schema.target;
    if (learning->start && model_target(learning->start) != target)
        return fail(error, PERCEP_BAD_DATA,
                    "the model predicts a %s for each row, and these rows have a %s",
                    target_names[model_target(learning->start)], target_names[target]);
    TRY(settings_check_target(learning->options, target, error));
    if (learning->view.data->pieces.next)
        return train_in_pieces(learning, model, error);
    TRY(learn_weights(learning, model, error));
    if (!settings_need_folds(learning->options) && target != TARGET_SET)
        return PERCEP_OK;
    if (learning->start && keeps_decision(learning)) {
        (*model)->decision = learning->start->decision;
        (*model)->decision.threshold *= percep_model_scores(*model) == 1 || target == TARGET_SET;
        return PERCEP_OK;
    }
    /* No fold may start from a model that could have seen its rows. */
    const percep_options fresh =
        learning->start ? afresh(learning->options, *model) : *learning->options;
    const struct learning folds = {.view = learning->view, .options = &fresh};
    return target == TARGET_SET ? choose_set_threshold(&folds, *model, error)
                                : calibrate(&folds, *model, error);
}

/* A reader leaves out the constant columns of a small file. In a large one they show only now. */
static struct names constant_columns(const struct encoder *encoder, struct arena *arena) {
    struct buffer list = {};
    struct names names = {};
    if (encoder->schema.names.size && numbers_of(encoder)->base.columns &&
        scaler_all_dense(numbers_of(encoder)) && !encoder->schema.texts)
        arena->failed |= !features_list(encoder, true, &list);
    const struct feature *features = (const struct feature *)list.bytes;
    ARENA_NEW(arena, names.of, list.size / sizeof *features);
    for (size_t i = 0; names.of && i < list.size / sizeof *features; i++)
        if (!features[i].used)
            names.of[names.count++] = arena_text(arena, features[i].column);
    buffer_free(&list);
    return names;
}

percep_status train_and_describe(struct learning learning, percep_model **model,
                                 struct arena *arena, struct training_result *result,
                                 percep_error *error) {
    const double began = seconds_now();
    learning.log = &result->log;
    TRY(train_model(&learning, model, error));
    result->train_seconds = seconds_now() - began;
    result->read_seconds = learning.view.data->read_seconds;
    result->outline = describe_outline(*model, arena);
    result->features = features_seen(&(*model)->encoder);
    result->constant = constant_columns(&(*model)->encoder, arena);
    result->trace = learning.options->trace;
    TRY(diagnose(&learning, *model, &result->diagnosis, error));
    /* A rank has its own share of the rows only, which may be none. */
    if (!learning.options->plots || !learning.view.rows || model_target(*model) != TARGET_CLASS)
        return PERCEP_OK;
    percep_options options = *learning.options;
    options.listener.notice = nullptr; /* Training has told of these rows already. */
    TRY(need_memory(ARENA_NEW(arena, result->fit, 1), error));
    return evaluate(*model, learning.view.data, &options, arena, result->fit, error);
}
