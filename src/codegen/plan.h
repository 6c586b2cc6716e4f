/* A model as its exported header computes it. Every number here is one that the header holds
 * exactly, so the same plan is printed as C and run to check that C against the library. */
#pragma once

#include "encode/features.h"
#include "model/model.h"

enum {
    FIXED_LIMIT = INT16_MAX,
    FIXED_MISSING = INT16_MIN,
    FIXED_ONE = 1 << 14, /* what a category feeds to its row of weights */
    /* The integer tanh takes x * 2^12, and interpolates in a table with steps of 1/32. */
    TANH_INPUT_BITS = 12,
    TANH_STEP_BITS = 7,
    TANH_STEPS = 192,
    MOST_SAMPLES = 8,
};

/* How a number reaches the first layer, from the cheapest way to the most careful. */
enum form {
    FORM_RAW,     /* as it is: the scaling is folded into the weights */
    FORM_CENTRED, /* less its mean, which would otherwise swamp the sum */
    FORM_SCALED,  /* shifted and scaled */
    FORM_FIXED,   /* the caller shifts, scales and rounds it */
};

struct plan_input {
    const struct feature *feature; /* its first */
    size_t row;                    /* its first in the first layer */
    size_t levels;                 /* 0 for a number */
    double shift, scale;           /* the first layer sees (x - shift) * scale */
    double fill, low, high;        /* in raw units */
};

struct plan_layer {
    size_t rows, outputs;
    double *weights; /* rows by outputs */
    double *bias;
    /* With integers: sums are 2^exponent times their true value. Each product is shifted right by
     * `product_shift`, and each sum by `unit_shift` before its activation. */
    int exponent, product_shift, unit_shift;
};

struct plan {
    const percep_model *model;
    enum form form;
    bool wide; /* inputs are doubles, as floats cannot tell some column's values apart */
    int activation;
    struct buffer features;
    size_t input_count, depth;
    struct plan_input *inputs;
    struct plan_layer layers[MOST_LAYERS];
    double *sums[2]; /* room to run it */
};

/* What a comparison with the library found. */
struct plan_check {
    size_t rows, differences, clipped;
    size_t samples; /* rows kept for the self-test */
    double *sample_inputs, sample_classes[MOST_SAMPLES];
};

/* plan.c */
percep_status plan_make(struct plan *plan, const percep_model *model, const percep_options *options,
                        percep_error *error);
/* Changes what the first layer sees of an input, and its weights to make up for that. */
void plan_rebase(struct plan *plan, struct plan_input *input, double shift, double scale);
void plan_free(struct plan *plan);

/* fixed.c */
percep_status plan_use_integers(struct plan *plan, percep_error *error);
double fixed_tanh_entry(size_t step);

/* check.c */
/* What the caller passes for a raw value, which for a category is the number of its level. */
double plan_passed(const struct plan *plan, const struct plan_input *input, double raw);
/* The sums of the last of `depth` layers, for inputs as the caller passes them. */
const double *plan_run(const struct plan *plan, const double *passed, size_t depth);
/* The caller frees `check->sample_inputs`. */
percep_status plan_compare(const struct plan *plan, const percep_data *data,
                           const percep_options *options, struct plan_check *check,
                           percep_error *error);

static inline bool plan_is_fixed(const struct plan *plan) {
    return plan->form == FORM_FIXED;
}

static inline size_t plan_input_rows(const struct plan_input *input) {
    return MAX(input->levels, 1);
}
