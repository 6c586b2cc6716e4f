#include "learn/measure.h"

#include "parallel/communicator.h"

static percep_status tally(void *context, size_t worker, const struct rows *rows,
                           const struct scored *scored, percep_error *error) {
    struct measure *measure = context;
    const struct training *training = measure->training;
    const size_t outputs = percep_model_scores(training->model);
    const int32_t *labels = PART(rows->block, PART_LABELS, int32_t);
    for (size_t i = 0; i < rows->count; i++) {
        int32_t class = training->class_of_label[labels[rows->index[i]]];
        measure->errors += scored->classes[i] != class;
        measure->loss += training->objective.loss->value(
            &training->objective, scored->scores + i * outputs, (size_t)class);
    }
    measure->rows += (double)rows->count;
    return PERCEP_OK;
}

/* A sequence counts by its tokens. A set is one error, however many labels are wrong. */
static percep_status tally_lists(void *context, size_t worker, const struct rows *rows,
                                 const struct scored *scored, percep_error *error) {
    struct measure *measure = context;
    const struct training *training = measure->training;
    const struct objective *objective = &training->objective;
    struct lists truths = {};
    const bool gathered = lists_gather(&truths, rows, training->class_of_label),
               sets = model_target(training->model) == TARGET_SET;
    for (size_t i = 0; gathered && i < rows->count; i++) {
        const struct list truth = lists_get(&truths, i), predicted = lists_get(&scored->lists, i);
        const double *scores = sets ? scored->scores + i * objective->outputs : nullptr;
        const double loss = objective->loss->list_value(objective, truth, predicted, scores);
        size_t found = 0;
        for (size_t j = 0; sets && j < truth.count; j++)
            found += scores[truth.of[j]] >= 0;
        measure->loss += loss;
        measure->errors += sets ? found != truth.count || found != predicted.count : loss;
        measure->rows += sets ? 1 : (double)truth.count;
    }
    lists_free(&truths);
    return need_memory(gathered, error);
}

percep_status take_measure(const struct training *training, struct view view,
                           struct measure *measure, percep_error *error) {
    *measure = (struct measure){.training = training};
    struct scoring scoring = {
        .model = training->model,
        .view = view,
        .options = &training->settings,
        .batch_encoder = &training->batch_encoder,
        .context = measure,
        .commit = model_target(training->model) == TARGET_CLASS ? tally : tally_lists};
    TRY(scoring_run(&scoring, error));
    communicator_sum(&training->settings.communicator, &measure->errors, 3);
    measure->loss /= measure->rows;
    return PERCEP_OK;
}

struct answers {
    const struct training *training;
    int32_t first;
    bool varied, wrong;
};

/* Ends its scan at the second answer, which is nearly always in the first piece. */
static percep_status seek_second_answer(void *context, size_t worker, const struct rows *rows,
                                        const struct scored *scored, percep_error *error) {
    struct answers *answers = context;
    const int32_t *labels = PART(rows->block, PART_LABELS, int32_t);
    for (size_t i = 0; i < rows->count; i++) {
        if (answers->first >= 0 && scored->classes[i] != answers->first)
            answers->varied = true;
        answers->first = scored->classes[i];
        answers->wrong |=
            answers->training->class_of_label[labels[rows->index[i]]] != answers->first;
    }
    return answers->varied ? fail(error, PERCEP_CANCELLED, "found") : PERCEP_OK;
}

percep_status warn_of_one_answer(const struct training *training, percep_error *error) {
    percep_options alone = training->settings;
    alone.threads = 1;
    struct answers answers = {.training = training, .first = -1};
    struct scoring scoring = {.model = training->model,
                              .view = training->rows,
                              .options = &alone,
                              .batch_encoder = &training->batch_encoder,
                              .context = &answers,
                              .commit = seek_second_answer};
    percep_status status = scoring_run(&scoring, error);
    TRY(answers.varied ? PERCEP_OK : status);
    if (!communicator_total(&alone.communicator, answers.varied) && answers.wrong &&
        !training->interim)
        warn_user(&alone.listener, "the model predicts '%s' for every training row",
                  percep_model_class(training->model, (size_t)answers.first));
    return PERCEP_OK;
}
