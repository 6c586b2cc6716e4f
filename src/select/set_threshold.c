#include "select/set_threshold.h"

#include "learn/classes.h"
#include "select/folds.h"

#include <math.h>

/* Scores are log odds, counted in bins from -8 to 4. */
enum { BINS_A_UNIT = 16, BINS_BELOW_ZERO = 8 * BINS_A_UNIT, BINS = 12 * BINS_A_UNIT };

struct histogram {
    const percep_data *data;
    size_t outputs;
    int32_t *class_of_label;
    struct lists truth;
    double rows, empty_rows, actual;
    /* Of each row's highest score, and of the others. */
    struct bin {
        double scores, right;
    } first[BINS], later[BINS];
};

static size_t bin_of(double score) {
    const double place = score * BINS_A_UNIT + BINS_BELOW_ZERO;
    return place > 0 ? (size_t)MIN(place, BINS - 1) : 0;
}

static percep_status count_piece(void *context, size_t worker, const struct rows *rows,
                                 const struct scored *scored, percep_error *error) {
    struct histogram *histogram = context;
    TRY(need_memory(lists_gather(&histogram->truth, rows, histogram->class_of_label), error));
    for (size_t i = 0; i < rows->count; i++) {
        const struct list truth = lists_get(&histogram->truth, i);
        const double *scores = scored->scores + i * histogram->outputs,
                     weight = block_weight(rows->block, rows->index[i]);
        const size_t first = (size_t)scored->classes[i];
        for (size_t k = 0; k < histogram->outputs; k++)
            (k == first ? histogram->first : histogram->later)[bin_of(scores[k])].scores += weight;
        for (size_t j = 0; j < truth.count; j++)
            ((size_t)truth.of[j] == first ? histogram->first
                                          : histogram->later)[bin_of(scores[truth.of[j]])]
                .right += weight;
        histogram->rows += weight;
        histogram->empty_rows += truth.count ? 0 : weight;
        histogram->actual += weight * (double)truth.count;
    }
    return PERCEP_OK;
}

static percep_status take_fold(void *context, const struct fold_result *result,
                               percep_error *error) {
    struct histogram *histogram = context;
    free(histogram->class_of_label);
    histogram->outputs = percep_model_scores(result->model);
    histogram->class_of_label = classes_of_labels(histogram->data, model_classes(result->model));
    TRY(need_memory(histogram->class_of_label, error));
    return scoring_run(&(struct scoring){.model = result->model,
                                         .view = result->view,
                                         .options = result->options,
                                         .context = histogram,
                                         .commit = count_piece},
                       error);
}

/* F1 is flat and ragged near its peak, so the peak is that of a moving mean. */
static double best_threshold(const struct histogram *histogram, bool never_empty) {
    enum { REACH = BINS_A_UNIT / 2 };
    double f1[BINS], predicted = 0, right = 0, best = 0;
    for (size_t bin = 0; never_empty && bin < BINS; bin++) {
        predicted += histogram->first[bin].scores;
        right += histogram->first[bin].right;
    }
    for (size_t bin = BINS; bin--;) {
        predicted +=
            histogram->later[bin].scores + (never_empty ? 0 : histogram->first[bin].scores);
        right += histogram->later[bin].right + (never_empty ? 0 : histogram->first[bin].right);
        f1[bin] = right > 0 ? 2 * right / (histogram->actual + predicted) : 0;
    }
    size_t chosen = BINS_BELOW_ZERO;
    for (size_t bin = REACH; bin + REACH < BINS; bin++) {
        /* Of equally good ones, the nearest to even odds. */
        double sum = -1e-9 * fabs((double)bin - BINS_BELOW_ZERO);
        for (size_t near = bin - REACH; near <= bin + REACH; near++)
            sum += f1[near];
        chosen = sum > best ? bin : chosen;
        best = fmax(sum, best);
    }
    return ((double)chosen - BINS_BELOW_ZERO) / BINS_A_UNIT;
}

percep_status choose_set_threshold(const struct learning *learning, percep_model *model,
                                   percep_error *error) {
    enum { LEAST_ROWS = 30, ENOUGH_HELD_OUT = 400 };
    const double most_empty = 0.02;
    const struct view view = learning->view;
    if (view.rows < LEAST_ROWS)
        return PERCEP_OK;
    struct histogram histogram = {.data = view.data};
    percep_options options = *learning->options;
    options.listener.notice = nullptr;
    struct fold_plan plan = {.learning = {view, &options, nullptr, .log = nullptr},
                             .repeats = 1,
                             .most_folds = divide_up(ENOUGH_HELD_OUT * options.folds, view.rows),
                             .stage = "choosing a threshold",
                             .train = learn_model,
                             .take = take_fold,
                             .context = &histogram};
    const percep_status status = folds_run(&plan, error);
    free(histogram.class_of_label);
    lists_free(&histogram.truth);
    /* Rows that cannot be divided, as those of one group, leave the threshold at even odds. */
    if (status != PERCEP_OK)
        return status == PERCEP_BAD_DATA ? PERCEP_OK : status;
    model->never_empty = histogram.empty_rows <= most_empty * histogram.rows;
    model->decision.offset = model->decision.threshold =
        best_threshold(&histogram, model->never_empty);
    return PERCEP_OK;
}
