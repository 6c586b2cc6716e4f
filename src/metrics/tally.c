#include "metrics/tally.h"

#include "learn/classes.h"

#include <math.h>

struct outcome outcome_of(const struct rows *rows, size_t position, const struct scored *scored) {
    const struct block *block = rows->block;
    size_t row = rows->index[position];
    return (struct outcome){PART(block, PART_LABELS, int32_t)[row], scored->classes[position],
                            block_has(block, PART_GROUPS) ? PART(block, PART_GROUPS, uint32_t)[row]
                                                          : block_row_number(block, row),
                            block_weight(block, row)};
}

static size_t add_class(struct tally *tally, struct span name) {
    size_t known = tally->classes.size, class = dictionary_add(&tally->classes, name, 0);
    if (class == known)
        buffer_add(&tally->counts, (struct class_counts[BATCHES]){0},
                   sizeof(struct class_counts[BATCHES]));
    return tally->counts.failed ? NONE : class;
}

percep_status tally_open(struct tally *tally, const percep_model *model, const char *positive,
                         percep_error *error) {
    tally->known = percep_model_classes(model);
    tally->positive = model->positive;
    if (positive && tally->known != 2)
        return fail(error, PERCEP_BAD_USAGE, "--positive needs two classes, and there are %zu",
                    tally->known);
    if (positive)
        TRY(classes_positive(&model->encoder.schema, positive, &tally->positive, error));
    for (size_t k = 0; k < tally->known; k++)
        TRY(need_memory(add_class(tally, dictionary_span(model_classes(model), k)) != NONE, error));
    return need_memory(buffer_extend(&tally->probabilities, tally->known * sizeof(double)), error);
}

static size_t class_of_label(struct tally *tally, const percep_data *data, size_t label) {
    struct buffer *map = &tally->class_of_label;
    while (map->size / sizeof(size_t) <= label) {
        size_t class =
            add_class(tally, dictionary_span(&data->schema.classes, map->size / sizeof(size_t)));
        BUFFER_PUSH(map, size_t, class);
        if (class == NONE || map->failed)
            return NONE;
    }
    return ((size_t *)map->bytes)[label];
}

static bool count_group(struct tally *tally, size_t group) {
    while (tally->groups_seen.size <= group && !tally->groups_seen.failed)
        BUFFER_PUSH(&tally->groups_seen, char, 0);
    if (tally->groups_seen.failed)
        return false;
    tally->groups += !tally->groups_seen.bytes[group];
    tally->groups_seen.bytes[group] = 1;
    return true;
}

percep_status tally_add(struct tally *tally, const percep_model *model, const percep_data *data,
                        struct outcome outcome, const double *scores, percep_error *error) {
    size_t actual = class_of_label(tally, data, (size_t)outcome.label),
           predicted = (size_t)outcome.predicted;
    TRY(need_memory(actual != NONE && (!data->groups.size || count_group(tally, outcome.unit)),
                    error));
    size_t batch = outcome.unit % BATCHES;
    struct class_counts *counts = (struct class_counts *)tally->counts.bytes + batch;
    counts[actual * BATCHES].actual++;
    counts[actual * BATCHES].right += actual == predicted;
    counts[predicted * BATCHES].predicted++;
    tally->rows++;

    size_t cell = keymap_add(&tally->cells, (uint32_t)(actual << CELL_SHIFT | predicted));
    if (cell == tally->cell_counts.size / sizeof(size_t))
        BUFFER_PUSH(&tally->cell_counts, size_t, 0);
    TRY(need_memory(cell != NONE && !tally->cell_counts.failed, error));
    ((size_t *)tally->cell_counts.bytes)[cell]++;
    if (actual >= tally->known)
        return PERCEP_OK;

    if (model->decision.slope > 0) {
        double *probabilities = (double *)tally->probabilities.bytes;
        model_probabilities(model, scores, probabilities);
        tally->log_loss -= log(fmax(probabilities[actual], 0x1p-52));
        tally->rated_rows++;
    }
    if (tally->known > 2)
        return PERCEP_OK;
    /* Each fold has its own threshold, which has no part in how rows rank. */
    const double score = scores[0] + model->decision.threshold;
    return need_memory(ranking_add(&tally->ranking,
                                   tally->positive == model->positive ? score : -score,
                                   actual == tally->positive, batch),
                       error);
}

void tally_free(struct tally *tally) {
    dictionary_free(&tally->classes);
    buffer_free(&tally->class_of_label);
    buffer_free(&tally->counts);
    buffer_free(&tally->groups_seen);
    keymap_free(&tally->cells);
    buffer_free(&tally->cell_counts);
    ranking_free(&tally->ranking);
    buffer_free(&tally->probabilities);
}
