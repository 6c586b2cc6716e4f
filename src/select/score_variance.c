#include "select/score_variance.h"

#include "data/split.h"

#include <math.h>

enum { PROBE_ROWS = 256 };

/* Set by simulation, in tests/cli/test_cv_coverage.py. */
static const double excess_per_score_variance = 2;

percep_status score_variance_open(struct score_variance *score_variance, const percep_data *data,
                                  percep_error *error) {
    uint8_t *chosen = allocate(data->rows, 1);
    TRY(need_memory(chosen, error));
    score_variance->probe = (struct view){data, chosen, MIN(data->live_rows, PROBE_ROWS)};
    for (size_t i = 0; i < score_variance->probe.rows; i++) {
        size_t place = i * (data->live ? data->live_rows : data->rows) / score_variance->probe.rows;
        chosen[data->live ? data->live[place] : place] = 1;
    }
    return PERCEP_OK;
}

percep_status score_variance_add(struct score_variance *score_variance, const double *scores,
                                 size_t count, size_t outputs, percep_error *error) {
    if (!score_variance->scores)
        TRY(need_memory(NEW(score_variance->scores, count), error));
    score_variance->count = count;
    score_variance->outputs = outputs;
    score_variance->models++;
    for (size_t i = 0; i < count; i++) {
        double gap = scores[i] - score_variance->scores[i].mean;
        score_variance->scores[i].mean += gap / (double)score_variance->models;
        score_variance->scores[i].deviations += gap * (scores[i] - score_variance->scores[i].mean);
    }
    return PERCEP_OK;
}

/* Compares the jackknife variance of a row's score with the variance of scores between rows. */
double score_variance_excess(const struct score_variance *score_variance, size_t folds) {
    double within = 0, between = 0;
    for (size_t output = 0; output < score_variance->outputs; output++) {
        double mean = 0;
        for (size_t i = output; i < score_variance->count; i += score_variance->outputs)
            mean += score_variance->scores[i].mean * (double)score_variance->outputs /
                    (double)score_variance->count;
        for (size_t i = output; i < score_variance->count; i += score_variance->outputs) {
            between +=
                (score_variance->scores[i].mean - mean) * (score_variance->scores[i].mean - mean);
            within += score_variance->scores[i].deviations * (double)(folds - 1) /
                      (double)score_variance->models;
        }
    }
    return within > 0 ? fmin(1, excess_per_score_variance * within / between) : 0;
}

void score_variance_free(struct score_variance *score_variance) {
    view_free(&score_variance->probe);
    free(score_variance->scores);
}
