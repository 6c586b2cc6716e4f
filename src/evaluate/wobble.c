#include "evaluate/wobble.h"

#include "data/split.h"

#include <math.h>

enum { PROBE_ROWS = 256 };

/* Set by simulation, in tests/cli/test_cv_coverage.py. */
static const double excess_per_wobble = 2;

percep_status wobble_open(struct wobble *wobble, const percep_data *data, percep_error *error) {
    uint8_t *chosen = allocate(data->rows, 1);
    TRY(need_memory(chosen, error));
    wobble->probe = (struct view){data, chosen, MIN(data->live_rows, PROBE_ROWS)};
    for (size_t i = 0; i < wobble->probe.rows; i++) {
        size_t place = i * (data->live ? data->live_rows : data->rows) / wobble->probe.rows;
        chosen[data->live ? data->live[place] : place] = 1;
    }
    return PERCEP_OK;
}

percep_status wobble_add(struct wobble *wobble, const double *scores, size_t count, size_t outputs,
                         percep_error *error) {
    if (!wobble->scores)
        TRY(need_memory(NEW(wobble->scores, count), error));
    wobble->count = count;
    wobble->outputs = outputs;
    wobble->models++;
    for (size_t i = 0; i < count; i++) {
        double gap = scores[i] - wobble->scores[i].mean;
        wobble->scores[i].mean += gap / (double)wobble->models;
        wobble->scores[i].deviations += gap * (scores[i] - wobble->scores[i].mean);
    }
    return PERCEP_OK;
}

/* Compares the jackknife variance of a row's score with the variance of scores between rows. */
double wobble_excess(const struct wobble *wobble, size_t folds) {
    double within = 0, between = 0;
    for (size_t output = 0; output < wobble->outputs; output++) {
        double mean = 0;
        for (size_t i = output; i < wobble->count; i += wobble->outputs)
            mean += wobble->scores[i].mean * (double)wobble->outputs / (double)wobble->count;
        for (size_t i = output; i < wobble->count; i += wobble->outputs) {
            between += (wobble->scores[i].mean - mean) * (wobble->scores[i].mean - mean);
            within += wobble->scores[i].deviations * (double)(folds - 1) / (double)wobble->models;
        }
    }
    return within > 0 ? fmin(1, excess_per_wobble * within / between) : 0;
}

void wobble_free(struct wobble *wobble) {
    view_free(&wobble->probe);
    free(wobble->scores);
}
