#include "model/score.h"

#include <math.h>

static double activate(int activation, double x) {
    if (activation == ACTIVATION_RELU)
        return x < 0 ? 0 : x;
    return activation == ACTIVATION_TANH ? tanh(x) : 1 / (1 + exp(-x));
}

/* Turns the scores of a hidden layer into the tile that the next layer takes. */
static bool pass_on(const percep_model *model, size_t layer, struct scored *scored,
                    struct tile *tile) {
    const size_t units = model->layers[layer].outputs, width = model->layers[layer + 1].width;
    const size_t real_size = model_real_size(model), bytes = tile->rows * width * real_size;
    if (bytes > scored->units_bytes) {
        free(scored->units);
        scored->units = allocate(bytes, 1);
        scored->units_bytes = scored->units ? bytes : 0;
    }
    for (size_t row = 0; scored->units && row < tile->rows; row++)
        for (size_t j = 0; j < width; j++)
            real_set(scored->units, real_size, row * width + j,
                     j < units ? activate(model->activation, scored->scores[row * units + j]) : 0);
    *tile = (struct tile){.rows = tile->rows, .width = width, .dense = scored->units};
    return scored->units;
}

static double *room_for_scores(struct scored *scored, size_t count) {
    scored->score_room.size = 0;
    return scored->scores = buffer_extend(&scored->score_room, count * sizeof(double));
}

static percep_status decide(const percep_model *model, size_t rows, struct scored *scored,
                            percep_error *error) {
    const struct kernels *kernels = model->encoder.kernels;
    const size_t outputs = model->layers[model->depth - 1].outputs;
    scored->class_room.size = 0;
    scored->classes = buffer_extend(&scored->class_room, rows * sizeof(int32_t));
    TRY(need_memory(scored->classes, error));
    const int32_t negative = model->positive == 0;
    const double threshold = model->decision.threshold;
    for (size_t row = 0; outputs == 1 && row < rows; row++) {
        scored->scores[row] -= threshold;
        scored->classes[row] = negative ^ (scored->scores[row] >= 0);
    }
    for (size_t row = 0; outputs > 1 && row < rows; row++)
        scored->classes[row] = (int32_t)kernels->largest(scored->scores + row * outputs, outputs);
    return PERCEP_OK;
}

percep_status score_tile(const percep_model *model, const struct tile *tile, struct scored *scored,
                         percep_error *error) {
    struct tile input = *tile;
    for (size_t i = 0; i < model->depth; i++) {
        TRY(need_memory(room_for_scores(scored, tile->rows * model->layers[i].outputs), error));
        model->encoder.kernels->score_tile(&model->layers[i], &input, scored->scores);
        if (i + 1 < model->depth)
            TRY(need_memory(pass_on(model, i, scored, &input), error));
    }
    return decide(model, tile->rows, scored, error);
}

/* Scoring plain numbers is so little work that writing a tile first would double it. */
static percep_status score_rows(const percep_model *model, const struct feed *feed, size_t worker,
                                const struct rows *rows, struct scored *scored,
                                percep_error *error) {
    const struct encoder *encoder = &model->encoder;
    const struct block *block = rows->block;
    struct tile borrowed;
    if (model->depth == 1 && !feed->data->lazy.scan && numbers_borrow(encoder, rows, &borrowed)) {
        TRY(score_tile(model, &borrowed, scored, error));
        if (reals_finite(scored->scores, sizeof(double), rows->count * model->layers[0].outputs))
            return PERCEP_OK;
    }
    if (model->depth > 1 || model->layers[0].outputs > 1 || encoder->slots || encoder->wide ||
        !block->columns) {
        TRY(feed_encode(feed, worker, rows, error));
        return score_tile(model, &feed->pads[worker].tile, scored, error);
    }
    TRY(need_memory(room_for_scores(scored, rows->count), error));
    struct dense_rows source = {PART(block, PART_VALUES, void), block->type, block->rows,
                                block->columns};
    encoder->kernels->score_source(&source, rows->index, rows->count, &encoder->scaling,
                                   model->layers, scored->scores);
    return decide(model, rows->count, scored, error);
}

void scored_free(struct scored *scored) {
    buffer_free(&scored->score_room);
    buffer_free(&scored->class_room);
    free(scored->units);
}

struct run {
    const struct scoring *scoring;
    const struct feed *feed;
    struct scored *seats;
};

static percep_status check_finite(const struct rows *rows, const double *scores, size_t outputs,
                                  percep_error *error) {
    for (size_t i = 0, fine = reals_finite(scores, sizeof *scores, rows->count * outputs); !fine;
         i++)
        if (!isfinite(scores[i]))
            return fail(error, PERCEP_BAD_DATA,
                        "row %zu contains infinity or a value too large for the model",
                        block_row_number(rows->block, rows->index[i / outputs]) + 1);
    return PERCEP_OK;
}

static percep_status work(void *context, size_t worker, const struct rows *rows,
                          percep_error *error) {
    const struct run *run = context;
    const struct scoring *scoring = run->scoring;
    struct scored *scored = &run->seats[worker];
    TRY(score_rows(scoring->model, run->feed, worker, rows, scored, error));
    TRY(check_finite(rows, scored->scores, percep_model_scores(scoring->model), error));
    return scoring->work ? scoring->work(scoring->context, worker, rows, scored, error) : PERCEP_OK;
}

static percep_status commit(void *context, size_t worker, const struct rows *rows,
                            percep_error *error) {
    const struct run *run = context;
    return run->scoring->commit(run->scoring->context, worker, rows, &run->seats[worker], error);
}

struct scan model_scan_plan(const percep_model *model, struct view view,
                            const percep_options *options, const char *stage) {
    size_t outputs = 0;
    for (size_t i = 0; i < model->depth; i++)
        outputs = MAX(outputs, model->layers[i].outputs);
    size_t row_bytes = feed_row_bytes(&model->encoder, view.data) + outputs * sizeof(double);
    struct scan scan = scan_plan(view, options, stage, row_bytes);
    if (outputs > 8)
        scan.workers = scan_plan(view, options, stage, row_bytes * outputs / 8).workers;
    return scan;
}

percep_status scoring_run(const struct scoring *scoring, percep_error *error) {
    struct feed own = {0};
    struct run run = {scoring, scoring->feed ? scoring->feed : &own, NULL};
    struct scan scan =
        model_scan_plan(scoring->model, scoring->view, scoring->options, scoring->stage);
    percep_status status = PERCEP_OK;
    if (scoring->feed)
        scan.workers = MIN(scan.workers, scoring->feed->workers);
    else
        status = feed_open(&own, &scoring->model->encoder, scoring->view.data, scan.workers, error);
    scan.context = &run;
    scan.work = work;
    scan.commit = scoring->commit ? commit : NULL;
    if (status == PERCEP_OK)
        status = NEW(run.seats, scan.workers) ? scan_run(&scan, error) : fail_memory(error);
    if (status == PERCEP_OK)
        feed_notify(&own, &scoring->options->listener);
    for (size_t i = 0; run.seats && i < scan.workers; i++)
        scored_free(&run.seats[i]);
    free(run.seats);
    feed_close(&own);
    return status;
}

void model_probabilities(const percep_model *model, const double *scores, double *probabilities) {
    const struct decision *decision = &model->decision;
    const size_t classes = model_classes(model)->size;
    if (classes == 2) {
        double odds = decision->slope * scores[0] + decision->offset;
        probabilities[model->positive] = 1 / (1 + exp(-odds));
        probabilities[!model->positive] = 1 / (1 + exp(odds));
        return;
    }
    double top = scores[model->encoder.kernels->largest(scores, classes)], sum = 0;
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
