/* A rule decides how far one row moves the weights: w += step * t * x, and b += step * t. With more
 * than two classes, t * s is the true class's score less that of its strongest rival. */
#pragma once

#include <stdbool.h>

/* A rule is asked only about rows with `lead` at or below `margin`. */
struct update_input {
    double lead;   /* t * s */
    bool mistaken; /* the prediction differs from the target */
    double margin, rate;
    double squared_norm; /* of all that a step of 1 adds, bias included; only if `needs_norm` */
};

struct rule {
    double (*step)(const struct update_input *row); /* 0 for no update */
    bool needs_norm;
};

extern const struct rule classic_rule, margin_rule, passive_aggressive_rule;
