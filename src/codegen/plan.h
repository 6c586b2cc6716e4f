/* A network as its exported header computes it. Every number here is one that the header holds
 * exactly, so the same plan is printed as C and run to check that C against the library. */
#pragma once

#include "base/random.h"
#include "codegen/network.h"

enum {
    FIXED_LIMIT = INT16_MAX,
    FIXED_MISSING = INT16_MIN,
    FIXED_ONE = 1 << 14, /* what a category feeds to its row of weights */
    /* The integer tanh takes x * 2^12, and interpolates in a table with steps of 1/32. */
    TANH_INPUT_BITS = 12,
    TANH_STEP_BITS = 7,
    TANH_STEPS = 192,
};

/* How a number reaches the first layer, from the cheapest way to the most careful. */
enum form {
    FORM_RAW,     /* as it is: the scaling is folded into the weights */
    FORM_CENTRED, /* less its mean, which would otherwise swamp the sum */
    FORM_SCALED,  /* shifted and scaled */
    FORM_FIXED,   /* the caller shifts, scales and rounds it */
};

/* With integers, a layer's sums are 2^exponent times their true value. Each product is shifted
 * right by `product`, and each sum by `unit` before its activation. */
struct shifts {
    int exponent, product, unit;
};

struct plan {
    percep_network *network;
    enum form form;
    bool wide; /* inputs are doubles, as floats cannot tell some column's values apart */
    struct shifts shifts[MOST_LAYERS];
    bool has_curve;
    double curve[TANH_STEPS + 1]; /* the table of the integer tanh */
    double *sums[2];              /* room to run it */
};

/* The plan is zeroed but for its network, which it owns. */
percep_status plan_start(struct plan *plan, percep_error *error);
void plan_free(struct plan *plan);
/* Changes what the first layer sees of an input, and its weights to make up for that. */
void plan_rebase(struct plan *plan, percep_input *input, double shift, double scale);
/* What the caller passes for a raw value, which for a category is the number of its level. */
double plan_passed(const struct plan *plan, const percep_input *input, double raw);
/* The same for a number as an integer, before it is clipped. */
double plan_unclipped(const percep_input *input, double raw);
/* Draws each input from its training range, as the caller would pass it. */
void plan_make_up_row(const struct plan *plan, struct random *random, double *passed);
/* The sums of the last of `depth` layers, for inputs as the caller passes them. */
const double *plan_run(const struct plan *plan, const double *passed, size_t depth);

static inline bool plan_is_fixed(const struct plan *plan) {
    return plan->form == FORM_FIXED;
}

static inline size_t plan_scores(const struct plan *plan) {
    return plan->network->layers[plan->network->depth - 1].outputs;
}
