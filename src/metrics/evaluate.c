#include "metrics/evaluate.h"

#include "metrics/list_metrics.h"
#include "model/range.h"

#include <math.h>

enum { MOST_CONFUSION_CLASSES = 1000 };

static struct class_result class_result_of(struct class_counts total, size_t repeats) {
    return (struct class_result){(size_t)total.actual / repeats, total.right / total.actual,
                                 total.right / total.predicted, f1_of(total)};
}

static struct class_result *results_of(const struct buffer *counts, size_t items, size_t repeats,
                                       struct arena *arena) {
    struct class_result *results = nullptr;
    ARENA_NEW(arena, results, items);
    for (size_t i = 0; results && i < items; i++)
        results[i] = class_result_of(counts_over_batches(counts, i), repeats);
    return results;
}

struct evaluation evaluation_of_lists(const struct list_counts *counts, size_t repeats,
                                      struct arena *arena) {
    size_t rows = 0;
    for (size_t batch = 0; batch < BATCHES; batch++)
        rows += (size_t)counts->of_rows[batch].rows;
    return (struct evaluation){
        .rows = rows / repeats,
        .clusters = counts->clusters.size,
        .repeats = repeats,
        .classes = arena_names(arena, &counts->classes),
        .positive = NONE,
        .metrics = list_metrics_measure(counts, repeats, arena),
        .per_class = results_of(&counts->of_class, counts->classes.size, repeats, arena),
        .baseline = NAN,
        .target = counts->target,
        .types = arena_names(arena, &counts->tags.types),
        .per_type = results_of(&counts->of_type, counts->tags.types.size, repeats, arena)};
}

struct evaluation evaluation_of(struct accumulator *state, size_t repeats, bool with_curve,
                                struct arena *arena) {
    const size_t classes = state->classes.size;
    const struct class_counts *counts = (const struct class_counts *)state->counts.bytes;
    struct evaluation result = {.rows = state->rows / repeats,
                                .clusters = state->clusters,
                                .repeats = repeats,
                                .classes = arena_names(arena, &state->classes),
                                .positive = state->known == 2 ? state->positive : NONE};
    struct class_counts *totals = nullptr;
    if (!ARENA_NEW(arena, totals, classes) || !ARENA_NEW(arena, result.per_class, classes))
        return result;
    for (size_t k = 0; k < classes; k++) {
        struct class_counts *total = &totals[k];
        for (size_t i = k * BATCHES; i < (k + 1) * BATCHES; i++) {
            total->actual += counts[i].actual;
            total->predicted += counts[i].predicted;
            total->right += counts[i].right;
        }
        result.per_class[k] = class_result_of(*total, repeats);
        if (total->actual > totals[result.baseline_class].actual)
            result.baseline_class = k;
    }
    result.baseline = totals[result.baseline_class].actual / (double)state->rows;
    result.metrics =
        metrics_measure(state, totals, result.clusters ? result.clusters : result.rows, arena);
    if (classes <= MOST_CONFUSION_CLASSES && ARENA_NEW(arena, result.confusion, classes * classes))
        for (size_t cell = 0; cell < classes * classes; cell++)
            result.confusion[cell] =
                (double)accumulator_cell(state, cell / classes, cell % classes);
    if (with_curve && !isnan(metric_named(result.metrics, "auc").value))
        result.curves =
            curves_of(&state->ranking, !isnan(metric_named(result.metrics, "brier").value),
                      result.clusters ? result.clusters : result.rows, arena);
    return result;
}

void evaluation_add_subgroups(struct evaluation *result, struct subgroups *subgroups,
                              const percep_data *data, double excess, struct arena *arena) {
    if (!data->subgroup_cell)
        return;
    result->by = arena_text(arena, data_cell_name(data, data->subgroup_cell));
    arena->failed |= !dictionary_sort(&subgroups->names);
    ARENA_NEW(arena, result->subgroups, subgroups->names.size);
    for (size_t i = 0; !arena->failed && i < subgroups->names.size; i++) {
        struct accumulator *state =
            subgroup_state(subgroups, dictionary_count(&subgroups->names, i));
        state->excess = excess;
        if (!state->rows)
            continue;
        const struct evaluation own = evaluation_of(state, result->repeats, false, arena);
        result->subgroups[result->subgroup_count++] = (struct subgroup_result){
            arena_text(arena, dictionary_name(&subgroups->names, i)), own.rows, own.metrics};
    }
}

struct job {
    const percep_model *model;
    const percep_data *data;
    struct accumulator state;
    struct subgroups subgroups;
    struct range_watch watch;
    struct plots *plots;
};

static percep_status count_piece(void *context, size_t worker, const struct rows *rows,
                                 const struct scored *scored, percep_error *error) {
    struct job *job = context;
    const size_t outputs = percep_model_scores(job->model);
    if (!block_has(rows->block, PART_LABELS))
        return fail(error, PERCEP_BAD_DATA, "the rows have no labels to evaluate against");
    range_watch_add(&job->watch, rows);
    if (job->plots)
        plots_add(job->plots, rows);
    for (size_t i = 0; i < rows->count; i++) {
        const struct outcome outcome = outcome_of(rows, i, scored);
        const double *scores = scored->scores + i * outputs;
        TRY(accumulator_add(&job->state, job->model, job->data, outcome, scores, error));
        size_t subgroup = 0;
        if (!job->data->subgroup_cell)
            continue;
        TRY(subgroups_find(&job->subgroups, job->data, rows->block, rows->index[i], &subgroup,
                           error));
        TRY(subgroups_add(&job->subgroups, subgroup, &job->state, job->model, job->data, outcome,
                          scores, error));
    }
    return PERCEP_OK;
}

/* `by_batch` has the counts of each class; those from `known` on are not the model's. */
static percep_status check_labels(const struct dictionary *classes, size_t known,
                                  const struct buffer *by_batch, enum target target,
                                  const percep_listener *listener, percep_error *error) {
    enum { MOST_NAMED = 5 };
    const struct class_counts *counts = (const struct class_counts *)by_batch->bytes;
    size_t strangers = 0, all = 0;
    for (size_t i = 0; i < by_batch->size / sizeof *counts; i++) {
        all += (size_t)counts[i].actual;
        strangers += i >= known * BATCHES ? (size_t)counts[i].actual : 0;
    }
    if (!all)
        return fail(error, PERCEP_BAD_DATA, "there are no %s to evaluate",
                    target == TARGET_CLASS ? "rows" : "labels");
    if (strangers == all)
        return fail(error, PERCEP_BAD_DATA,
                    "no label matches the model: the data has labels such as '%s', and the model "
                    "knows '%s' and '%s'; check --label",
                    dictionary_name(classes, known), dictionary_name(classes, 0),
                    dictionary_name(classes, 1));
    struct buffer names = {};
    for (size_t k = known; k < MIN(classes->size, known + MOST_NAMED); k++)
        buffer_print(&names, "%s'%.*s'", names.size ? ", " : "",
                     SPAN_SHOWN(dictionary_span(classes, k)));
    if (strangers)
        warn_user(listener, "%zu %s%s counted as wrong for a label that the model never saw: %s%s",
                  strangers,
                  target == TARGET_SEQUENCE ? "token"
                  : target == TARGET_SET    ? "answer"
                                            : "row",
                  plural(strangers), buffer_string(&names),
                  classes->size > known + MOST_NAMED ? " and more" : "");
    buffer_free(&names);
    return PERCEP_OK;
}

static percep_status run(struct job *job, const percep_options *options, struct arena *arena,
                         struct evaluation *result, percep_error *error) {
    TRY(accumulator_open(&job->state, job->model, options->positive, error));
    if (options->plots)
        TRY(plots_open(job->model, arena, &job->plots, error));
    struct scoring scoring = {.model = job->model,
                              .view = view_of(job->data),
                              .options = options,
                              .stage = "evaluating",
                              .context = job,
                              .commit = count_piece};
    TRY(scoring_run(&scoring, error));
    TRY(check_labels(&job->state.classes, job->state.known, &job->state.counts, TARGET_CLASS,
                     &options->listener, error));
    *result = evaluation_of(&job->state, 1, options->plots, arena);
    result->groups =
        job->data->groups.size && result->clusters < result->rows ? result->clusters : 0;
    evaluation_add_subgroups(result, &job->subgroups, job->data, 0, arena);
    result->plots = job->plots;
    if (job->plots)
        plots_finish(job->plots, job->model, (size_t *)job->state.class_of_label.bytes, arena);
    return need_memory(!arena->failed, error);
}

static percep_status evaluate_lists(const percep_model *model, const percep_data *data,
                                    const percep_options *options, struct arena *arena,
                                    struct evaluation *result, percep_error *error) {
    TRY(options_refuse(options, "by|positive", "a model of sets or sequences", error));
    struct list_counts counts = {};
    percep_status status = list_counts_add(&counts, model, view_of(data), nullptr, options, error);
    if (status == PERCEP_OK)
        status = check_labels(&counts.classes, counts.known, &counts.of_class, counts.target,
                              &options->listener, error);
    if (status == PERCEP_OK)
        *result = evaluation_of_lists(&counts, 1, arena);
    result->groups = result->clusters < result->rows ? result->clusters : 0;
    list_counts_free(&counts);
    return status;
}

percep_status evaluate(const percep_model *model, const percep_data *data,
                       const percep_options *options, struct arena *arena,
                       struct evaluation *result, percep_error *error) {
    if (model_target(model) != TARGET_CLASS)
        return evaluate_lists(model, data, options, arena, result, error);
    if (data->schema.target != TARGET_CLASS)
        return fail(error, PERCEP_BAD_DATA,
                    "the model predicts one label a row, and these rows have lists");
    struct job job = {.model = model, .data = data};
    range_watch_open(&job.watch, &model->encoder, &options->listener);
    percep_status status = run(&job, options, arena, result, error);
    accumulator_free(&job.state);
    subgroups_free(&job.subgroups);
    return range_watch_close(&job.watch, status, error);
}

percep_status evaluate_against(const percep_model *other, const percep_data *data,
                               const percep_options *options, struct arena *arena,
                               struct evaluation *result, percep_error *error) {
    percep_options settings = *options;
    settings.plots = false;
    settings.positive = result->positive == NONE ? nullptr : result->classes.of[result->positive];
    struct evaluation theirs = {};
    TRY(evaluate(other, data, &settings, arena, &theirs, error));
    if (theirs.target != result->target || theirs.rows != result->rows ||
        theirs.clusters != result->clusters)
        return fail(error, PERCEP_BAD_USAGE,
                    "--against: the two models read other labels or groups from these rows; name "
                    "them with --label and --group");
    result->difference = metrics_subtract(result->metrics, theirs.metrics, arena);
    return need_memory(!arena->failed, error);
}
