/* From rows to scores, classes and probabilities. */
#pragma once

#include "data/targets.h"
#include "encode/batch_encoder.h"
#include "encode/densify.h"
#include "model/model.h"

/* One worker's results for a piece. */
struct scored {
    alignas(LINE_BYTES) double *scores; /* percep_model_scores a row */
    int32_t *classes;
    struct lists lists; /* of a model of sets or sequences; the latter has no scores or classes */
    struct buffer score_room, class_room;
    void *units; /* the outputs of a hidden layer */
    size_t units_bytes;
    struct densified densified;
    void *panels, *few_rows; /* room for the kernels that score plain numbers */
};

/* Scores an encoded tile. */
percep_status score_tile(const percep_model *model, const struct tile *tile, struct scored *scored,
                         percep_error *error);
/* Points `scores` at room for `count` of them, and returns that. null if there is no memory. */
double *scored_reserve(struct scored *scored, size_t count);
void scored_free(struct scored *scored);

typedef percep_status scored_step(void *context, size_t worker, const struct rows *rows,
                                  const struct scored *scored, percep_error *error);

/* A scan in order whose steps, each optional, also get the model's results. */
struct scoring {
    const percep_model *model;
    struct view view;
    const percep_options *options;
    const char *stage;
    const struct batch_encoder
        *batch_encoder; /* of this model and data, to reuse; if null, unseen values are told of */
    void *context;
    scored_step *work, *commit;
    bool ignores_values; /* the steps do not read the rows' PART_VALUES */
    bool ignores_scores; /* or the scores, which may then be null */
};

percep_status scoring_run(const struct scoring *scoring, percep_error *error);
/* Whether it reads a caller's matrix in column order, with no copy. */
bool scoring_by_column(const struct scoring *scoring);
/* Scores one piece, through a scoring that has a batch encoder. */
percep_status score_rows(const struct scoring *scoring, size_t worker, const struct rows *rows,
                         struct scored *scored, percep_error *error);

/* A scan that suits encoding the view's rows and multiplying them with the model's first layer. */
struct scan model_scan_plan(const percep_model *model, struct view view,
                            const percep_options *options, const char *stage);

/* Writes one probability per class, from one row's scores. */
void model_probabilities(const percep_model *model, const double *scores, double *probabilities);
percep_status model_need_probabilities(const percep_model *model, percep_error *error);
/* For predictions that go into arrays. */
percep_status need_rows_in_order(const percep_data *data, percep_error *error);
