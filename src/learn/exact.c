#include "learn/exact.h"

#include "base/decimal.h"
#include "encode/numbers.h"
#include "objective/rule.h"
#include "parallel/communicator.h"

enum { MOST_VALUES = 10000, MOST_SCORE_PLACES = 12 };

static bool may_be_exact(const struct training *training) {
    const percep_options *settings = &training->settings;
    const struct encoder *encoder = &training->model->encoder;
    return training->objective.rule->steps_by_rate && settings->scale == SCALE_NONE &&
           encoder->simd->real_size == sizeof(double) && settings->l1 == 0 && settings->l2 == 0 &&
           !communicator_present(&settings->communicator) && !encoder->schema.texts &&
           training->rows.rows <= MOST_VALUES && encoder->slots <= MOST_VALUES &&
           training->rows.rows * features_seen(encoder) <= MOST_VALUES;
}

static size_t places_in(const struct buffer *values) {
    return decimal_places((const double *)values->bytes, values->size / sizeof(double));
}

static double largest_in(const struct buffer *values) {
    double largest = 0;
    for (size_t i = 0; i < values->size / sizeof(double); i++)
        largest = fmax(largest, fabs(((const double *)values->bytes)[i]));
    return largest;
}

percep_status exact_open(struct exact *exact, struct training *training, struct small_table *table,
                         percep_error *error) {
    percep_model *model = training->model;
    const struct layer *start = model_state(model, STATE_CURRENT);
    const size_t earlier_places = model->score_places;
    model->score_places = 0;
    if (!may_be_exact(training))
        return PERCEP_OK;
    const size_t given = MAX(decimal_places(start->weights, start->count),
                             decimal_places(start->bias, start->outputs));
    const size_t rate = decimal_places(&training->settings.rate, 1);
    if (MAX(given, rate) > MOST_SCORE_PLACES || start->factor != 1)
        return PERCEP_OK;
    TRY(small_table_fill(table, training, error));
    const size_t inputs = MAX(places_in(&table->dense), places_in(&table->values));
    const size_t weights = MAX(given, rate + places_in(&table->weights) + inputs);
    const size_t scores = MAX(weights + inputs, decimal_places(&training->settings.margin, 1));
    /* Whole numbers are exact as they are. */
    if (!scores || scores > MOST_SCORE_PLACES)
        return PERCEP_OK;
    *exact = (struct exact){decimal_scale(weights), scores,
                            fmax(largest_in(&table->dense), largest_in(&table->values))};
    training->objective.score_scale = decimal_scale(scores);
    model->score_places = MAX(earlier_places ? earlier_places : MOST_DECIMAL_PLACES, scores);
    return PERCEP_OK;
}

static void round_layer(struct layer *layer, double scale) {
    decimals_round(layer->weights, layer->count, scale);
    decimals_round(layer->bias, layer->outputs, scale);
}

/* New rows may have more places than these, so a model rounds its scores as finely as it can: to
 * about 13 digits of the largest sum that training could meet. */
static void fit_score_places(const struct exact *exact, const struct layer *layer,
                             percep_model *model) {
    double reach = 0;
    for (size_t i = 0; i < layer->count; i++)
        reach += fabs(((const double *)layer->weights)[i]) * exact->largest_input;
    for (size_t k = 0; k < layer->outputs; k++)
        reach += fabs(layer->bias[k]);
    while (model->score_places > exact->score_places &&
           reach * decimal_scale(model->score_places) > 1e14)
        model->score_places--;
}

void exact_settle(const struct exact *exact, const struct lazy_weights *lazy, percep_model *model) {
    if (exact->weight_scale == 0)
        return;
    round_layer(lazy->current, exact->weight_scale);
    if (lazy->sum)
        round_layer(lazy->sum, exact->weight_scale);
    fit_score_places(exact, lazy->current, model);
}

void exact_settle_average(const struct exact *exact, const struct lazy_weights *lazy,
                          struct layer *average) {
    if (exact->weight_scale > 0 && lazy->sum && lazy->counters->steps > 0)
        round_layer(average, exact->weight_scale * lazy->counters->steps);
}
