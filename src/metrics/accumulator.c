#include "metrics/accumulator.h"

#include "learn/classes.h"

#include <math.h>

enum { CELL_SHIFT = 16 }; /* a cell's key is its true class, shifted, plus the predicted one */

struct outcome outcome_of(const struct rows *rows, size_t position, const struct scored *scored) {
    const struct block *block = rows->block;
    const size_t row = rows->index[position], number = block_row_number(block, row);
    const bool grouped = block_has(block, PART_GROUPS);
    return (struct outcome){.label = PART(block, PART_LABELS, int32_t)[row],
                            .predicted = scored->classes[position],
                            .unit = grouped ? PART(block, PART_GROUPS, uint32_t)[row] : number,
                            .weight = block_weight(block, row),
                            .row = number,
                            .clustered = grouped};
}

static size_t add_class(struct accumulator *state, struct span name) {
    size_t known = state->classes.size, class = dictionary_add(&state->classes, name, 0);
    if (class == known)
        buffer_add(&state->counts, (struct class_counts[BATCHES]){},
                   sizeof(struct class_counts[BATCHES]));
    return state->counts.failed ? NONE : class;
}

percep_status accumulator_open(struct accumulator *state, const percep_model *model,
                               const char *positive, percep_error *error) {
    state->known = percep_model_classes(model);
    state->positive = model->positive;
    if (positive && state->known != 2)
        return fail(error, PERCEP_BAD_USAGE, "--positive needs two classes, and there are %zu",
                    state->known);
    if (positive)
        TRY(classes_positive(&model->encoder.schema, positive, &state->positive, error));
    for (size_t k = 0; k < state->known; k++)
        TRY(need_memory(add_class(state, dictionary_span(model_classes(model), k)) != NONE, error));
    return need_memory(buffer_extend(&state->probabilities, state->known * sizeof(double)), error);
}

static size_t class_of_label(struct accumulator *state, const percep_data *data, size_t label) {
    struct buffer *map = &state->class_of_label;
    while (map->size / sizeof(size_t) <= label) {
        size_t class =
            add_class(state, dictionary_span(&data->schema.classes, map->size / sizeof(size_t)));
        BUFFER_PUSH(map, size_t, class);
        if (class == NONE || map->failed)
            return NONE;
    }
    return ((size_t *)map->bytes)[label];
}

static bool count_cluster(struct accumulator *state, size_t cluster) {
    while (state->clusters_seen.size <= cluster && !state->clusters_seen.failed)
        BUFFER_PUSH(&state->clusters_seen, char, 0);
    if (state->clusters_seen.failed)
        return false;
    state->clusters += !state->clusters_seen.bytes[cluster];
    state->clusters_seen.bytes[cluster] = 1;
    return true;
}

static void add_losses(struct losses *losses, double own_probability, double squares) {
    losses->rows++;
    losses->log_loss -= log(MAX(own_probability, 0x1p-52));
    losses->brier += squares;
}

static void add_many(struct accumulator *state, const percep_model *model, size_t actual,
                     const double *scores, size_t batch) {
    double *probabilities = (double *)state->probabilities.bytes, squares = 0;
    model_probabilities(model, scores, probabilities);
    for (size_t k = 0; k < state->known; k++)
        squares += (probabilities[k] - (k == actual)) * (probabilities[k] - (k == actual));
    add_losses(&state->losses[batch], probabilities[actual], squares);
}

static bool add_two(struct accumulator *state, const percep_model *model, size_t actual,
                    double score, size_t batch) {
    const struct decision *decision = &model->decision;
    const bool rated = decision->slope > 0, positive = actual == state->positive;
    /* Each fold has its own threshold, which has no part in how rows rank. */
    score = rated ? decision->slope * score + decision->offset : score + decision->threshold;
    score = state->positive == model->positive ? score : -score;
    if (rated) {
        const double own = 1 / (1 + exp(positive ? -score : score));
        add_losses(&state->losses[batch], own, (1 - own) * (1 - own));
    }
    return ranking_add(&state->ranking, score, positive, batch);
}

percep_status accumulator_add(struct accumulator *state, const percep_model *model,
                              const percep_data *data, struct outcome outcome, const double *scores,
                              percep_error *error) {
    size_t actual = class_of_label(state, data, (size_t)outcome.label),
           predicted = (size_t)outcome.predicted;
    TRY(need_memory(actual != NONE && (!outcome.clustered || count_cluster(state, outcome.unit)),
                    error));
    size_t batch = outcome.unit % BATCHES;
    struct class_counts *counts = (struct class_counts *)state->counts.bytes + batch;
    counts[actual * BATCHES].actual++;
    counts[actual * BATCHES].right += actual == predicted;
    counts[predicted * BATCHES].predicted++;
    state->rows++;

    size_t cell = keymap_add(&state->cells, (uint32_t)(actual << CELL_SHIFT | predicted));
    if (cell == state->cell_counts.size / sizeof(size_t))
        BUFFER_PUSH(&state->cell_counts, size_t, 0);
    TRY(need_memory(cell != NONE && !state->cell_counts.failed, error));
    ((size_t *)state->cell_counts.bytes)[cell]++;
    if (actual >= state->known)
        return PERCEP_OK;

    if (state->known == 2)
        return need_memory(add_two(state, model, actual, scores[0], batch), error);
    if (model->decision.slope > 0)
        add_many(state, model, actual, scores, batch);
    return PERCEP_OK;
}

size_t accumulator_cell(const struct accumulator *state, size_t actual, size_t predicted) {
    size_t cell = keymap_find(&state->cells, (uint32_t)(actual << CELL_SHIFT | predicted));
    return cell == NONE ? 0 : ((const size_t *)state->cell_counts.bytes)[cell];
}

void accumulator_free(struct accumulator *state) {
    dictionary_free(&state->classes);
    buffer_free(&state->class_of_label);
    buffer_free(&state->counts);
    buffer_free(&state->clusters_seen);
    keymap_free(&state->cells);
    buffer_free(&state->cell_counts);
    ranking_free(&state->ranking);
    buffer_free(&state->probabilities);
}
