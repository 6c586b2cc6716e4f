/* The table that a student draws: what each row did to the weights. Zeroed means empty. */
#pragma once

#include "base/arena.h"
#include "model/weights.h"
#include "objective/objective.h"

struct step {
    size_t epoch, row; /* from 1; both are 0 for the start, which comes first */
    size_t class, prediction;
    bool updated; /* the row called for an update, which in a batch comes later */
};

/* What a row made of one unit. A linear model has sums alone, which are its scores. */
struct unit_values {
    double sum, activation, delta;
};

struct unit_step {
    struct unit_values values;
    double bias, weights[]; /* after the row */
};

/* Inputs and weights are as the rule sees them, after any scaling. */
struct step_log {
    struct arena arena;
    struct names inputs;
    struct feature *features; /* of the inputs; their text does not outlive the model */
    bool scaled, has_margin, exact;
    size_t depth, units[MOST_LAYERS];
    size_t step_bytes;
    struct buffer steps; /* each a struct step, the inputs, and a struct unit_step for each unit */
    size_t omitted;      /* steps past the limit */
};

/* Records the start, from STATE_CURRENT. Free the log even after a failure. */
percep_status step_log_open(struct step_log *log, const percep_model *model,
                            const percep_options *settings, percep_error *error);
/* `units` has those of each layer in turn. */
percep_status step_log_add(struct step_log *log, const percep_model *model,
                           const struct labelled_batch *labelled, size_t row,
                           const struct unit_values *units, bool updated, percep_error *error);
void step_log_free(struct step_log *log);

static inline size_t step_count(const struct step_log *log) {
    return log->step_bytes ? log->steps.size / log->step_bytes : 0;
}

static inline struct step *step_at(const struct step_log *log, size_t index) {
    return (struct step *)(log->steps.bytes + index * log->step_bytes);
}

static inline double *step_inputs(const struct step *step) {
    return (double *)(step + 1);
}

/* How many weights each unit of a layer has. */
static inline size_t step_fan_in(const struct step_log *log, size_t layer) {
    return layer ? log->units[layer - 1] : log->inputs.count;
}

struct unit_step *step_unit(const struct step_log *log, const struct step *step, size_t layer,
                            size_t unit);
