#include "select/auto.h"

#include "learn/classes.h"
#include "learn/compose.h"
#include "learn/settings.h"
#include "select/folds.h"
#include "select/merge.h"
#include "select/stacking.h"

enum { LEAST_ROWS = 40, FOLDS = 4, ENOUGH_HELD_OUT = 1500 };

/* The kernel keeps the option "auto", by which it takes centres for landmarks. */
static const struct candidate {
    const char *name, *settings;
} candidates[MOST_STACKED] = {{"linear", ""},
                              {"curves", "curves"},
                              {"kernel", "kernel=laplace auto"},
                              {"hidden layer", "hidden=64"}};

struct job {
    const struct learning *learning;
    percep_options options; /* of the candidate at hand */
    size_t classes, positive, present;
    struct buffer scores[MOST_STACKED], truth;
    double weights[MOST_STACKED];
    percep_model *parts[MOST_STACKED];
};

static percep_status take_options(struct job *job, const char *settings, percep_error *error) {
    options_clear(&job->options);
    return part_options(&job->options, job->learning->options, "auto", settings, error);
}

/* A fold whose model lacks a class is passed over, for every candidate alike. */
static percep_status take_fold(void *context, const struct fold_result *result,
                               percep_error *error) {
    struct job *job = context;
    const percep_model *model = result->model;
    if (percep_model_classes(model) != job->classes)
        return PERCEP_OK;
    buffer_add(&job->scores[job->present], result->scores,
               result->rows * percep_model_scores(model) * sizeof(double));
    if (job->present)
        return need_memory(!job->scores[job->present].failed, error);
    int32_t *class_of_label = classes_of_labels(job->learning->view.data, model_classes(model));
    for (size_t i = 0; class_of_label && i < result->rows; i++) {
        const size_t class = (size_t)class_of_label[result->outcomes[i].label];
        buffer_add(&job->truth,
                   &(struct stack_row){job->classes == 2 ? class == model->positive : class,
                                       result->outcomes[i].weight},
                   sizeof(struct stack_row));
    }
    free(class_of_label);
    return need_memory(class_of_label && !job->scores[0].failed && !job->truth.failed, error);
}

/* One that does not suit these rows gets no weight. */
static percep_status try_candidate(struct job *job, percep_error *error) {
    const struct view view = job->learning->view;
    TRY(take_options(job, candidates[job->present].settings, error));
    job->options.folds = FOLDS;
    job->options.listener.notice = nullptr;
    struct fold_plan plan = {.learning = {.view = view, .options = &job->options},
                             .repeats = 1,
                             .most_folds = view.rows / 2 >= ENOUGH_HELD_OUT ? FOLDS / 2 : FOLDS,
                             .stage = candidates[job->present].name,
                             .train = learn_model,
                             .take = take_fold,
                             .context = job};
    percep_error refusal;
    const percep_status status = folds_run(&plan, &refusal);
    job->weights[job->present] = status == PERCEP_OK && job->truth.size ? 1.0 / MOST_STACKED : 0;
    if (status == PERCEP_OK || status == PERCEP_BAD_USAGE || status == PERCEP_BAD_DATA)
        return PERCEP_OK;
    if (error)
        *error = refusal;
    return status;
}

/* Whether the blend is ahead of the linear model by more than a standard error. */
static percep_status blend_helps(const struct stack *stack, const double *weights, bool *helps,
                                 percep_error *error) {
    double *gaps = nullptr, squares = 0;
    TRY(need_memory(NEW(gaps, stack->rows), error));
    const double gain = stack_loss(stack, (double[MOST_STACKED]){1}, gaps, 1) -
                        stack_loss(stack, weights, gaps, -1);
    for (size_t i = 0; i < stack->rows; i++)
        squares += (gaps[i] - gain) * (gaps[i] - gain);
    free(gaps);
    double total = 0;
    for (size_t m = 0; m < MOST_STACKED; m++)
        total += weights[m];
    *helps = gain > fmax(sqrt(squares), 2) / (double)stack->rows && total > weights[0];
    return PERCEP_OK;
}

static percep_status weigh(struct job *job, struct trial *trials, percep_error *error) {
    const double least_weight = 0.05;
    struct stack stack = {MOST_STACKED, job->truth.size / sizeof(struct stack_row),
                          scores_for(TARGET_CLASS, job->classes),
                          .truth = (const struct stack_row *)job->truth.bytes};
    for (size_t m = 0; m < MOST_STACKED; m++)
        stack.scores[m] = (const double *)job->scores[job->weights[m] > 0 ? m : 0].bytes;
    for (size_t m = 0; m < MOST_STACKED; m++) {
        double alone[MOST_STACKED] = {};
        alone[m] = 1;
        trials[m].loss = job->weights[m] > 0 ? stack_loss(&stack, alone, nullptr, 0) : NAN;
    }
    stack_fit(&stack, job->weights);
    for (size_t m = 0; m < MOST_STACKED; m++)
        job->weights[m] *= job->weights[m] >= least_weight;
    stack_fit(&stack, job->weights);
    bool helps = false;
    TRY(blend_helps(&stack, job->weights, &helps, error));
    if (helps)
        return PERCEP_OK;
    /* Where every candidate is too sure of itself, the blend shrinks to nothing. The least wrong
     * one may still be well ahead of the linear model. */
    size_t best = 0;
    for (size_t m = 0; m < MOST_STACKED; m++) {
        best = trials[m].loss < trials[best].loss ? m : best;
        job->weights[m] = 0;
    }
    job->weights[best] = 1;
    TRY(blend_helps(&stack, job->weights, &helps, error));
    if (!helps)
        memcpy(job->weights, (double[MOST_STACKED]){1}, sizeof job->weights);
    return PERCEP_OK;
}

static percep_status choose(struct job *job, struct trial *trials, percep_error *error) {
    const struct learning *learning = job->learning;
    struct dictionary counts = {};
    const percep_status status = classes_count(learning->view, learning->options, &counts, error);
    job->classes = counts.size;
    dictionary_free(&counts);
    TRY(status);
    for (size_t m = 0; m < MOST_STACKED; m++)
        trials[m] = (struct trial){candidates[m].name, NAN, 0};
    /* Words have so many weights that the others gain nothing over a line. */
    const bool tries = learning->view.rows >= LEAST_ROWS && !learning->view.data->schema.texts;
    for (; tries && job->present < MOST_STACKED && (!job->present || job->weights[0] > 0);
         job->present++)
        TRY(try_candidate(job, error));
    if (job->weights[0] > 0)
        return weigh(job, trials, error);
    notify(&learning->options->listener,
           "--auto keeps to the linear model on free text, and where too few rows can be held out");
    job->weights[0] = 1;
    return PERCEP_OK;
}

static percep_status learn_blend(struct job *job, percep_model **model, percep_error *error) {
    const struct learning *learning = job->learning;
    struct trial trials[MOST_STACKED];
    TRY(choose(job, trials, error));
    /* The first part to be fitted speaks for all, and fills the log. */
    for (size_t m = 0, fitted = 0; m < MOST_STACKED; m++) {
        trials[m].weight = job->weights[m];
        if (job->weights[m] == 0)
            continue;
        TRY(take_options(job, candidates[m].settings, error));
        job->options.listener.notice = fitted ? nullptr : job->options.listener.notice;
        TRY(learn_model(&(struct learning){learning->view, &job->options,
                                           .log = fitted++ ? nullptr : learning->log,
                                           .interim = true},
                        &job->parts[m], error));
    }
    TRY(take_options(job, "auto", error));
    TRY(models_merge(job->parts, job->weights, MOST_STACKED, &job->options, model, error));
    if (learning->log)
        buffer_add(&learning->log->trials, trials, sizeof trials);
    TRY(need_memory(!learning->log || !learning->log->trials.failed, error));
    return log_errors(learning, *model, error);
}

percep_status learn_chosen(const struct learning *learning, percep_model **model,
                           percep_error *error) {
    if (!learning->options->automatic || learning->start || learning->view.data->channels ||
        options_want_signals(learning->options))
        return learn_model(learning, model, error);
    *model = nullptr;
    TRY(options_refuse(learning->options, "kernel", "--auto, which chooses that itself", error));
    TRY(percep_options_check(learning->options, error));
    struct job job = {.learning = learning};
    const percep_status status = learn_blend(&job, model, error);
    options_clear(&job.options);
    buffer_free(&job.truth);
    for (size_t m = 0; m < MOST_STACKED; m++) {
        buffer_free(&job.scores[m]);
        percep_model_free(job.parts[m]);
    }
    return status;
}
