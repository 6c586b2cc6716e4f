#include "model/voted.h"

#include "base/decimal.h"
#include "model/score.h"

enum { MOST_WEIGHTS = 1 << 24 };
/* A voter's tally is its votes and then its biases. Its weights lie as a layer's do. */
enum { TALLIES, SINGLE_WEIGHTS, DOUBLE_WEIGHTS };

static size_t weights_array(const percep_model *model) {
    return model_real_size(model) == sizeof(float) ? SINGLE_WEIGHTS : DOUBLE_WEIGHTS;
}

static size_t weight_bytes(const percep_model *model) {
    return model->layers[0].count * model_real_size(model);
}

static size_t tally_bytes(const percep_model *model) {
    return (model->layers[0].outputs + 1) * sizeof(double);
}

size_t voter_count(const percep_model *model) {
    return model->arrays[TALLIES].size / tally_bytes(model);
}

static double *tally_of(const percep_model *model, size_t voter) {
    return (double *)(model->arrays[TALLIES].bytes + voter * tally_bytes(model));
}

bool voters_fit(const percep_model *model) {
    return model->arrays[TALLIES].size == voter_count(model) * tally_bytes(model) &&
           model->arrays[weights_array(model)].size == voter_count(model) * weight_bytes(model);
}

percep_status voters_add(percep_model *model, const struct layer *layer, percep_error *error) {
    struct buffer *tallies = &model->arrays[TALLIES],
                  *weights = &model->arrays[weights_array(model)];
    if (voter_count(model) && *tally_of(model, voter_count(model) - 1) == 0) {
        weights->size -= weight_bytes(model);
        tallies->size -= tally_bytes(model);
    }
    if ((voter_count(model) + 1) * (layer->count + layer->outputs) > MOST_WEIGHTS)
        return fail(error, PERCEP_BAD_DATA,
                    "--keep voted stores the weights of every update, and in epoch %zu they pass "
                    "its limit of 16 million; lower --epochs, or use --keep average, which "
                    "predicts much the same",
                    model->progress.epochs + 1);
    buffer_add(weights, layer->weights, weight_bytes(model));
    BUFFER_PUSH(tallies, double, 0);
    buffer_add(tallies, layer->bias, layer->outputs * sizeof(double));
    return need_memory(!weights->failed && !tallies->failed, error);
}

void voters_count_row(percep_model *model) {
    ++*tally_of(model, voter_count(model) - 1);
}

/* Of two classes, the score is the positive one's share of the votes less the other's. Of more, it
 * is each class's share. A row that cannot be scored gets NaN. */
static percep_status score(const percep_model *model, const struct tile *tile,
                           struct scored *scored, percep_error *error) {
    const struct simd *simd = model->encoder.simd;
    struct layer voter = model->layers[0];
    const size_t outputs = voter.outputs, count = tile->rows * outputs;
    const double scale = decimal_scale(model->score_places);
    TRY(need_memory(scored_reserve(scored, 2 * count), error));
    double *shares = memset(scored->scores, 0, count * sizeof(double)), *own = shares + count;
    double total = 0;
    for (size_t v = 0; v < voter_count(model); v++) {
        const double votes = *tally_of(model, v);
        voter.weights = model->arrays[weights_array(model)].bytes + v * weight_bytes(model);
        voter.bias = tally_of(model, v) + 1;
        simd->score_tile(&voter, tile, own);
        if (model->score_places)
            decimals_round(own, count, scale);
        for (size_t row = 0; outputs == 1 && row < tile->rows; row++)
            shares[row] += copysign(votes, own[row] + 0.0);
        for (size_t at = 0; outputs > 1 && at < count; at += outputs)
            shares[at + simd->largest(own + at, outputs)] += votes;
        total += votes;
    }
    for (size_t i = 0; i < count; i++)
        shares[i] = total > 0 && isfinite(own[i]) ? shares[i] / total : NAN;
    return PERCEP_OK;
}

static percep_status prepare(percep_model *model, percep_error *error) {
    bool sound = voter_count(model) && voters_fit(model);
    for (size_t v = 0; sound && v < voter_count(model); v++)
        sound = *tally_of(model, v) >= 0 && *tally_of(model, v) < 1e18;
    return sound ? PERCEP_OK : fail(error, PERCEP_BAD_MODEL, "the model is damaged in its voters");
}

static bool wanted(const percep_options *settings) {
    return settings->keep == KEEP_VOTED;
}

const struct model_kind voted_kind = {.name = "voted",
                                      .title = "voted perceptron",
                                      .option = "keep",
                                      .wanted = wanted,
                                      .own_options = OPTION_LINEAR,
                                      .score = score,
                                      .arrays = {[TALLIES] = {"voters.tallies", "F64"},
                                                 [SINGLE_WEIGHTS] = {"voters.single", "F32"},
                                                 [DOUBLE_WEIGHTS] = {"voters.double", "F64"}},
                                      .prepare = prepare};
