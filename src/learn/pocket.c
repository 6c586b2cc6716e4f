#include "learn/pocket.h"

#include "parallel/communicator.h"

/* An epoch may score every row once for every row. */
bool pocket_checks_updates(const struct training *training) {
    enum { MOST_PRODUCTS = 40000000, LEAST_FEATURES = 16 };
    const percep_options *settings = &training->settings;
    const struct encoder *encoder = &training->model->encoder;
    const double rows = (double)training->rows.rows;
    const size_t weights =
        MAX(encoder->columns + encoder->slots, LEAST_FEATURES) * training->objective.outputs;
    return settings->keep == KEEP_BEST && settings->validate == 0 &&
           !communicator_present(&settings->communicator) &&
           rows * rows * (double)weights <= MOST_PRODUCTS;
}

percep_status pocket_check(percep_model *model, const struct lazy_weights *lazy,
                           const struct small_table *table, struct scored *scored,
                           percep_error *error) {
    enum { ROWS_AT_A_TIME = 64 }; /* Most weights prove worse well before the last row. */
    const int32_t *classes = (const int32_t *)table->classes.bytes;
    double errors = 0;
    lazy_publish(lazy, model->layers);
    for (size_t first = 0; first < table->tile.rows && errors < model->progress.best_errors;
         first += ROWS_AT_A_TIME) {
        struct tile some = table->tile;
        some.rows = MIN(some.rows - first, ROWS_AT_A_TIME);
        some.dense = (char *)some.dense + first * some.width * model_real_size(model);
        some.starts = some.starts ? some.starts + first : nullptr;
        TRY(score_tile(model, &some, scored, error));
        size_t wrong = 0;
        for (size_t i = 0; i < some.rows; i++)
            wrong += scored->classes[i] != classes[first + i];
        errors += (double)wrong;
    }
    if (errors >= model->progress.best_errors)
        return PERCEP_OK;
    struct layer *best = nullptr;
    TRY(model_need_state(model, STATE_BEST, &best, error));
    model_assign(model, best, model->layers);
    model->progress.best_errors = errors;
    return PERCEP_OK;
}
