/* Getting a new or resumed model ready for the epoch loop. */
#include "learn/learn.h"

#include "config/registry.h"
#include "data/split.h"
#include "learn/adapt.h"
#include "learn/classes.h"
#include "learn/epochs.h"
#include "learn/logistic.h"
#include "learn/online.h"
#include "learn/resume.h"
#include "learn/ridge.h"
#include "learn/settings.h"
#include "learn/standard_errors.h"
#include "learn/totals.h"
#include "parallel/communicator.h"

#define DECLARE(name) extern const struct learner name##_learner;
MODEL_KINDS(DECLARE)

static const struct learner *learner_of(const percep_options *settings) {
    const struct model_kind *kind = model_kind_of(settings);
    const struct learner *learner = nullptr;
#define MATCH(kind_name) learner = strcmp(kind->name, #kind_name) ? learner : &kind_name##_learner;
    MODEL_KINDS(MATCH)
    return learner == &linear_learner && logistic_tunes_itself(settings) ? &logistic_learner
                                                                         : learner;
}

static percep_status hold_out(struct training *training, struct view view, percep_error *error) {
    const percep_options *settings = &training->settings;
    training->rows = view;
    if (settings->validate > 0) {
        struct split split;
        percep_status status =
            split_share(&split, view, settings, settings->validate,
                        random_stream(settings->seed, RANDOM_VALIDATION, 0), error);
        if (status == PERCEP_OK)
            status = split_view(&split, 0, true, &training->held_out, error);
        if (status == PERCEP_OK)
            status = split_view(&split, 0, false, &training->kept, error);
        training->rows = training->kept;
        if (status == PERCEP_OK)
            split_tell(&split, &settings->listener);
        split_free(&split);
        TRY(status);
        if (!communicator_total(&settings->communicator, training->held_out.rows))
            return fail(error, PERCEP_BAD_DATA,
                        "there are too few rows to hold any out for --validate");
    }
    training->total_rows = communicator_total(&settings->communicator, training->rows.rows);
    return PERCEP_OK;
}

static percep_status begin_model(struct training *training, const struct dictionary *classes,
                                 percep_error *error) {
    const percep_options *settings = &training->settings;
    /* The first of many small batches may hold only one of the declared classes, and so may an
     * exercise. */
    if (!(settings->more_epochs || settings->steps) || classes->size < 2 || !training->total_rows)
        TRY(classes_need_two(classes, error));
    TRY(model_new(&training->model, error));
    percep_model *model = training->model;
    size_t sizes[MOST_LAYERS], depth = 0;
    TRY(model_shape(settings, classes->size, sizes, &depth, error));
    TRY(adapt_fit(training, classes, sizes[0], error));
    TRY(need_memory(dictionary_add_all(&model->encoder.schema.classes, classes), error));
    TRY(classes_choose_positive(&model->encoder.schema, training->rows.data, settings,
                                &model->positive, error));
    TRY(model_add_layers(model, settings, error));
    return training->learner->initialise(training, error);
}

static percep_status add_classes(struct training *training, const struct dictionary *found,
                                 struct dictionary *all, percep_error *error) {
    const struct dictionary *old = model_classes(training->model);
    bool in_order = training->rows.data->classes_in_order;
    TRY(need_memory(dictionary_add_all(all, found) && dictionary_add_all(all, old), error));
    if (all->size == old->size && !in_order)
        return PERCEP_OK;
    if (all->size > MOST_CLASSES)
        return fail(error, PERCEP_BAD_DATA, "a model can have at most %d classes", MOST_CLASSES);
    TRY(need_memory(in_order || dictionary_sort(all), error));
    bool same = all->size == old->size;
    for (size_t k = 0; same && k < all->size; k++)
        same = span_equal(dictionary_span(all, k), dictionary_span(old, k));
    return same ? PERCEP_OK
                : model_replace_classes(training->model, all, training->learner->squares_state,
                                        error);
}

static percep_status continue_model(struct training *training, const percep_model *start,
                                    const struct dictionary *classes, percep_error *error) {
    if (!training->total_rows)
        return classes_need_two(classes, error);
    TRY(model_copy(start, &training->model, error));
    if (start->kind == &linear_kind)
        training->facts.mean_squared_norm = online_squared_norm(start);
    struct dictionary all = {};
    percep_status status = add_classes(training, classes, &all, error);
    dictionary_free(&all);
    return status;
}

static percep_status check_two_classes(const struct training *training, percep_error *error) {
    const percep_options *settings = &training->settings;
    size_t classes = percep_model_classes(training->model);
    const char *option = settings->positive          ? "positive"
                         : settings->sensitivity > 0 ? "sensitivity"
                         : settings->specificity > 0 ? "specificity"
                                                     : nullptr;
    if (option && classes != 2)
        return fail(error, PERCEP_BAD_USAGE, "--%s needs two classes, and there are %zu", option,
                    classes);
    return PERCEP_OK;
}

static percep_status open_learner(struct training *training, percep_error *error) {
    percep_model *model = training->model;
    const percep_options *settings = &training->settings;

    if (!model_state(model, STATE_CURRENT)) {
        struct layer *current = nullptr;
        TRY(model_need_state(model, STATE_CURRENT, &current, error));
        model_assign(model, current, model->layers);
        model->progress.counters = (struct counters){.factor = 1};
    }
    training->objective = (struct objective){.simd = model->encoder.simd,
                                             .outputs = percep_model_scores(model),
                                             .positive = model->positive,
                                             .joint = percep_model_scores(model) > 1 &&
                                                      settings->target == TARGET_CLASS &&
                                                      settings->multiclass == MULTICLASS_JOINT,
                                             .bias = !settings->no_bias,
                                             .margin = settings->margin,
                                             .rate = settings->rate};
    TRY(training->learner->open(training, error));
    const struct objective *objective = &training->objective;
    const bool log_odds =
        objective->loss->log_odds &&
        (objective->outputs == 1 || objective->joint || settings->target == TARGET_SET);
    model->decision = (struct decision){.slope = model->kind->probabilities || log_odds};
    TRY(settings_record(settings, &model->settings, error));
    model->settings.target = settings->target;
    return PERCEP_OK;
}

static percep_status weigh_rows(struct training *training, percep_error *error) {
    const percep_data *data = training->rows.data;
    training->mean_weight = 1;
    if (!block_has(&data->block, PART_WEIGHTS) &&
        schema_next(&data->schema, ROLE_WEIGHT, 0) == NONE)
        return PERCEP_OK;
    struct class_totals totals = {};
    if (training->rows.rows)
        TRY(class_totals_of(training, &totals, error));
    communicator_sum(&training->settings.communicator, &totals.weight, 1);
    training->mean_weight = totals.weight / (double)training->total_rows;
    return PERCEP_OK;
}

static percep_status open_labels(struct training *training, const struct dictionary *counts,
                                 percep_error *error) {
    const percep_options *settings = &training->settings;
    const percep_model *model = training->model;
    const percep_data *data = training->rows.data;
    training->class_of_label = classes_of_labels(data, model_classes(model));
    TRY(need_memory(training->class_of_label, error));
    if (settings->class_weight) {
        TRY(need_memory(NEW(training->class_weights, percep_model_classes(model)), error));
        TRY(classes_weights(&model->encoder.schema, counts, settings->class_weight,
                            training->class_weights, error));
    }
    return weigh_rows(training, error);
}

static percep_status open_encoder(struct training *training, percep_error *error) {
    const percep_options *settings = &training->settings;
    const percep_model *model = training->model;
    const percep_data *data = training->rows.data;
    size_t workers = model_scan_plan(model, training->rows, settings, nullptr).workers;
    TRY(batch_encoder_open(&training->batch_encoder, &model->encoder, data, workers, error));
    return settings->epochs > 1 ? batch_encoder_cache(&training->batch_encoder, settings, error)
                                : PERCEP_OK;
}

static percep_status log_rows(const struct training *training, struct view view,
                              const struct dictionary *counts, struct training_log *log,
                              percep_error *error) {
    const struct dictionary *classes = model_classes(training->model);
    log->training_rows = training->total_rows;
    log->held_out_rows =
        communicator_total(&training->settings.communicator, training->held_out.rows);
    log->rows = communicator_total(&training->settings.communicator, view.rows);
    log->filled = training->facts.filled;
    TRY(need_memory(NEW(log->class_counts, classes->size), error));
    for (size_t k = 0; k < classes->size; k++) {
        size_t found = dictionary_find(counts, dictionary_span(classes, k));
        log->class_counts[k] = found == NONE ? 0 : dictionary_count(counts, found);
    }
    return PERCEP_OK;
}

static percep_status prepare_and_run(struct training *training, const struct learning *learning,
                                     struct dictionary *counts, percep_error *error) {

    TRY(classes_count(learning->view, &training->settings, counts, error));
    if (training->settings.steps && !learning->start && !learning->view.data->classes_in_order)
        TRY(need_memory(classes_add_opposite(counts), error));
    if (training->settings.target == TARGET_SEQUENCE && counts->size > MOST_TAGS)
        return fail(error, PERCEP_BAD_DATA, "there are %zu tags, and the limit is %d", counts->size,
                    MOST_TAGS);
    TRY(hold_out(training, learning->view, error));
    TRY(learning->start ? continue_model(training, learning->start, counts, error)
                        : begin_model(training, counts, error));
    TRY(check_two_classes(training, error));
    TRY(progress_set(training, learning->view.chosen, error));
    if (learning->start)
        TRY(adapt_grow(training, counts, error));
    TRY(open_labels(training, counts, error));
    training->learner->choose(training);
    TRY(open_encoder(training, error));
    training->steps = learning->log && training->settings.steps ? &learning->log->steps : nullptr;
    TRY(open_learner(training, error));
    if (training->steps)
        TRY(step_log_open(training->steps, training->model, &training->settings, error));
    if (learning->log)
        TRY(log_rows(training, learning->view, counts, learning->log, error));
    TRY(run_epochs(training, learning->log, error));
    return learning->view.chosen ? PERCEP_OK : standard_errors_measure(training, error);
}

static percep_status choose_for_signals(struct training *training, const struct learning *learning,
                                        percep_error *error) {
    const percep_options *settings = &training->settings;
    if (settings->curves || settings->automatic || options_given(settings, "kernel") ||
        communicator_present(&settings->communicator))
        return fail(error, PERCEP_BAD_USAGE,
                    "signals have features of their own, and go without --curves, --kernel, --auto "
                    "and --mpi");
    const bool untuned = training->learner == &logistic_learner && !learning->start &&
                         !settings->epochs && settings->validate == 0 && settings->l1 == 0 &&
                         !options_given(settings, "l2") && !settings->no_bias &&
                         settings->target == TARGET_CLASS;
    if (untuned && (settings->select || learning->view.rows <= MOST_RIDGE_ROWS))
        training->learner = &ridge_learner;
    else if (settings->select && !learning->start)
        return fail(error, PERCEP_BAD_USAGE, "with signals, --select needs the default learner");
    return PERCEP_OK;
}

percep_status learn_model(const struct learning *learning, percep_model **model,
                          percep_error *error) {
    struct training training = {.interim = learning->interim, .derived = learning->derived};
    struct dictionary counts = {};
    *model = nullptr;
    if (learning->start &&
        (learning->options->automatic || options_given(learning->options, "kernel")))
        return fail(error, PERCEP_BAD_USAGE,
                    "--kernel and --auto learn from all their rows at once, so training cannot go "
                    "on from a model");
    percep_options given = *learning->options;
    given.target = learning->view.data->schema.target;
    TRY(settings_resolve(&given, &training.settings, error));
    training.settings.signal |=
        learning->view.data->channels || options_want_signals(&training.settings);
    training.learner = learner_of(&training.settings);
    if (training.settings.signal)
        TRY(choose_for_signals(&training, learning, error));

    if (training.learner->learn_at_once)
        return training.learner->learn_at_once(learning, &training.settings, model, error);
    const percep_status status = prepare_and_run(&training, learning, &counts, error);
    *model = training.model;
    training.learner->close(&training);
    batch_encoder_close(&training.batch_encoder);
    view_free(&training.kept);
    free(training.tame);
    view_free(&training.held_out);
    free(training.class_of_label);
    free(training.class_weights);
    dictionary_free(&counts);
    return status;
}
