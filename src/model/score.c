#include "model/score.h"

#include "base/decimal.h"
#include "encode/numbers.h"
#include "encode/sparse_numbers.h"

#include <math.h>

double *scored_reserve(struct scored *scored, size_t count) {
    scored->score_room.size = 0;
    return scored->scores = buffer_extend(&scored->score_room, count * sizeof(double));
}

static int32_t *room_for_classes(struct scored *scored, size_t rows) {
    scored->class_room.size = 0;
    return scored->classes = buffer_extend(&scored->class_room, rows * sizeof(int32_t));
}

/* A label is in the set if its score is 0 or more, once the threshold is taken off. */
static percep_status decide_sets(const percep_model *model, size_t rows, struct scored *scored,
                                 percep_error *error) {
    const size_t outputs = model->layers[0].outputs;
    struct lists *lists = &scored->lists;
    lists_clear(lists);
    for (size_t row = 0; row < rows; row++) {
        double *scores = scored->scores + row * outputs;
        size_t count = 0;
        for (size_t k = 0; k < outputs; k++)
            count += (scores[k] -= model->decision.threshold) >= 0;
        int32_t *labels = lists_add(lists, MAX(count, model->never_empty));
        TRY(need_memory(labels, error));
        if (model->never_empty)
            *labels = scored->classes[row];
        for (size_t k = 0, found = 0; found < count; k++)
            if (scores[k] >= 0)
                labels[found++] = (int32_t)k;
    }
    return PERCEP_OK;
}

/* Goes on from the scores of the first layer. */
static percep_status decide(const percep_model *model, size_t rows, struct scored *scored,
                            percep_error *error) {
    if (model->kind->forward)
        TRY(model->kind->forward(model, rows, scored, error));
    const struct simd *simd = model->encoder.simd;
    const size_t outputs = model->layers[model->depth - 1].outputs;
    TRY(need_memory(room_for_classes(scored, rows), error));
    if (model->score_places && model->kind->linear)
        decimals_round(scored->scores, rows * outputs, decimal_scale(model->score_places));
    if (outputs == 1)
        simd->split(scored->scores, rows, model->decision.threshold, model->positive == 0,
                    scored->classes);
    for (size_t row = 0; outputs > 1 && row < rows; row++)
        scored->classes[row] = (int32_t)simd->largest(scored->scores + row * outputs, outputs);
    return model_target(model) == TARGET_SET ? decide_sets(model, rows, scored, error) : PERCEP_OK;
}

percep_status score_tile(const percep_model *model, const struct tile *tile, struct scored *scored,
                         percep_error *error) {
    if (model->kind->decode)
        return model->kind->decode(model, tile, scored, error);
    TRY(need_memory(scored_reserve(scored, tile->rows * model->layers[0].outputs), error));
    if (model->kind->score)
        TRY(model->kind->score(model, tile, scored, error));
    else
        model->encoder.simd->score_tile(model->layers, tile, scored->scores);
    return decide(model, tile->rows, scored, error);
}

static bool dense_only(const percep_model *model) {
    return model->encoder.affine && !model->encoder.slots && !model->kind->score;
}

static bool plain_numbers(const percep_model *model, const struct block *block) {
    return dense_only(model) && block->columns && block->columns == model->encoder.columns;
}

bool scoring_by_column(const struct scoring *scoring) {
    const percep_data *data = scoring->view.data;
    return data->block.by_column && scoring->ignores_values && scoring->view.rows == data->rows &&
           plain_numbers(scoring->model, &data->block);
}

/* Turning rows into panels pays where folding each score would cost more. */
static bool panels_pay(const percep_model *model, const struct rows *rows) {
    enum { LEAST_ROWS = 16, COLUMNS_AN_OUTPUT = 10 };
    const size_t outputs = model->layers[0].outputs;
    return rows->count >= LEAST_ROWS && rows_are_neighbours(rows) &&
           !numbers_of(&model->encoder)->base.wide &&
           model->encoder.columns <= MIN(COLUMNS_AN_OUTPUT * outputs, STRIP_COLUMNS);
}

/* With `classes_only`, a linear model of many classes writes its scores only to show a fault. */
static percep_status score_by_panels(const percep_model *model, const struct dense_rows *source,
                                     const struct rows *rows, bool classes_only,
                                     struct scored *scored, percep_error *error) {
    const struct encoder *encoder = &model->encoder;
    const struct layer *layer = model->layers;
    const bool decides = model->kind->linear && layer->outputs > 1 && !model->score_places &&
                         model_target(model) == TARGET_CLASS;
    if (!scored->panels)
        scored->panels = allocate(panel_room(source, layer), model_real_size(model));
    TRY(need_memory(scored->panels && room_for_classes(scored, rows->count), error));
    struct verdicts verdicts = {.classes = decides ? scored->classes : nullptr};
    scored->scores = nullptr;
    if (decides && classes_only &&
        encoder->simd->score_panels(source, rows->index[0], rows->count,
                                    &numbers_of(encoder)->scaling, layer, scored->panels,
                                    &verdicts))
        return PERCEP_OK;
    verdicts.scores = scored_reserve(scored, rows->count * layer->outputs);
    TRY(need_memory(verdicts.scores, error));
    encoder->simd->score_panels(source, rows->index[0], rows->count, &numbers_of(encoder)->scaling,
                                layer, scored->panels, &verdicts);
    return decides ? PERCEP_OK : decide(model, rows->count, scored, error);
}

static percep_status score_by_rows(const percep_model *model, const struct rows *rows,
                                   struct scored *scored, percep_error *error) {
    const struct encoder *encoder = &model->encoder;
    const struct layer *layer = model->layers;
    if (!scored->few_rows)
        scored->few_rows = allocate(SOURCE_ROWS * layer->width, model_real_size(model));
    TRY(need_memory(scored->few_rows && scored_reserve(scored, rows->count * layer->outputs),
                    error));
    struct rows some = {};
    for (size_t done = 0; done < rows->count; done += some.count) {
        struct dense_rows source;
        some = rows_after(*rows, done);
        TRY(need_memory(densify(&scored->densified, numbers_of(encoder), &some, &source), error));
        encoder->simd->score_source(&source, some.index, some.count, &numbers_of(encoder)->scaling,
                                    layer, scored->few_rows,
                                    scored->scores + done * layer->outputs);
    }
    return decide(model, rows->count, scored, error);
}

/* Every way gives the same bits. Scoring is so little work that writing a tile first can double it,
 * so plain numbers are scored where they lie. */
percep_status score_rows(const struct scoring *scoring, size_t worker, const struct rows *rows,
                         struct scored *scored, percep_error *error) {
    const percep_model *model = scoring->model;
    const struct batch_encoder *batch_encoder = scoring->batch_encoder;
    const bool by_column = scoring_by_column(scoring);
    const struct encoder *encoder = &model->encoder;
    const struct dense_rows source = block_dense(rows->block, by_column);
    const bool plain = plain_numbers(model, rows->block);
    if (by_column || (plain && panels_pay(model, rows)))
        return score_by_panels(model, &source, rows, scoring->ignores_scores, scored, error);
    /* Reading indices from a file, only the batch encoder counts those that the model has not seen.
     */
    const bool from_file = batch_encoder->data->lazy.scan;
    if (plain || (dense_only(model) && encoder->columns && !from_file))
        return score_by_rows(model, rows, scored, error);
    struct tile borrowed;
    if (model->kind->linear && !from_file && encoder->affine &&
        numbers_borrow(numbers_of(encoder), rows, &borrowed)) {
        TRY(score_tile(model, &borrowed, scored, error));
        if (encoder->simd->all_finite(scored->scores, rows->count * model->layers[0].outputs))
            return PERCEP_OK;
    }
    TRY(batch_encoder_encode(batch_encoder, worker, rows, error));
    return score_tile(model, &batch_encoder->scratch[worker].tile, scored, error);
}

void scored_free(struct scored *scored) {
    buffer_free(&scored->score_room);
    buffer_free(&scored->class_room);
    lists_free(&scored->lists);
    densified_free(&scored->densified);
    free(scored->units);
    free(scored->panels);
    free(scored->few_rows);
}

void model_probabilities(const percep_model *model, const double *scores, double *probabilities) {
    const struct decision *decision = &model->decision;
    const size_t classes = model_classes(model)->size;
    if (model_target(model) == TARGET_SET) {
        for (size_t k = 0; k < classes; k++)
            probabilities[k] = 1 / (1 + exp(-decision->slope * scores[k] - decision->offset));
        return;
    }
    if (classes == 2) {
        double odds = decision->slope * scores[0] + decision->offset;
        probabilities[model->positive] = 1 / (1 + exp(-odds));
        probabilities[!model->positive] = 1 / (1 + exp(odds));
        return;
    }
    double top = scores[model->encoder.simd->largest(scores, classes)], sum = 0;
    for (size_t k = 0; k < classes; k++) {
        probabilities[k] = exp(decision->slope * (scores[k] - top));
        sum += probabilities[k];
    }
    for (size_t k = 0; k < classes; k++)
        probabilities[k] /= sum;
}

percep_status model_need_probabilities(const percep_model *model, percep_error *error) {
    if (model->decision.slope > 0)
        return PERCEP_OK;
    return fail(error, PERCEP_BAD_USAGE,
                "this model has no probabilities; train it with --calibrate");
}
