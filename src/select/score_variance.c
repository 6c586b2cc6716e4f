#include "select/score_variance.h"

#include "data/split.h"

#include <math.h>

enum { SHARED_ROWS = 256 };

/* Set by simulation, in tests/cli/test_cv_coverage.py. */
static const double excess_per_score_variance = 2;

percep_status score_variance_open(struct score_variance *variance, const percep_data *data,
                                  percep_error *error) {
    uint8_t *chosen = allocate(data->rows, 1);
    TRY(need_memory(chosen, error));
    variance->shared_rows = (struct view){data, chosen, MIN(data->live_rows, SHARED_ROWS)};
    for (size_t i = 0; i < variance->shared_rows.rows; i++) {
        size_t place = i * (data->live ? data->live_rows : data->rows) / variance->shared_rows.rows;
        chosen[data->live ? data->live[place] : place] = 1;
    }
    return PERCEP_OK;
}

percep_status score_variance_add(struct score_variance *variance, const double *scores,
                                 size_t count, size_t outputs, percep_error *error) {
    if (!variance->scores)
        TRY(need_memory(NEW(variance->scores, count), error));
    variance->count = count;
    variance->outputs = outputs;
    variance->models++;
    for (size_t i = 0; i < count; i++) {
        double gap = scores[i] - variance->scores[i].mean;
        variance->scores[i].mean += gap / (double)variance->models;
        variance->scores[i].deviations += gap * (scores[i] - variance->scores[i].mean);
    }
    return PERCEP_OK;
}

/* Compares the jackknife variance of a row's score with the variance of scores between rows. */
double score_variance_excess(const struct score_variance *variance, size_t folds) {
    double within = 0, between = 0;
    for (size_t output = 0; output < variance->outputs; output++) {
        double mean = 0;
        for (size_t i = output; i < variance->count; i += variance->outputs)
            mean += variance->scores[i].mean * (double)variance->outputs / (double)variance->count;
        for (size_t i = output; i < variance->count; i += variance->outputs) {
            between += (variance->scores[i].mean - mean) * (variance->scores[i].mean - mean);
            within +=
                variance->scores[i].deviations * (double)(folds - 1) / (double)variance->models;
        }
    }
    return within > 0 ? fmin(1, excess_per_score_variance * within / between) : 0;
}

void score_variance_free(struct score_variance *variance) {
    view_free(&variance->shared_rows);
    free(variance->scores);
}
