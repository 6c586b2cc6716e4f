/* What the plots of a page need beyond the metrics. Everything in it is bounded in size. */
#pragma once

#include "model/score.h"

/* Zeroed means that no plots are wanted, and the calls below do nothing. */
struct plots {
    const percep_model *model;
    const percep_data *data;
    json_t *root;
    bool plane;       /* the model has two features, both numbers */
    size_t inputs[2]; /* of those two */
    struct buffer points;
    size_t rows_seen;
};

percep_status plots_open(struct plots *plots, const percep_model *model, const percep_data *data,
                         const percep_options *options, percep_error *error);
/* Takes labelled rows, in order. */
void plots_add(struct plots *plots, const struct rows *rows);
/* Puts "plots" in `metrics`, which lists the "classes", and returns it. NULL if out of memory. */
json_t *plots_join(struct plots *plots, json_t *metrics);
void plots_free(struct plots *plots);
