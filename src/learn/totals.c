#include "learn/totals.h"

#include <math.h>

struct tally {
    const struct training *training;
    double *weights; /* of each class */
};

static percep_status add_weights(void *context, size_t worker, const struct rows *rows,
                                 percep_error *error) {
    const struct tally *tally = context;
    const struct training *training = tally->training;
    const int32_t *labels = PART(rows->block, PART_LABELS, int32_t);
    for (size_t i = 0; i < rows->count; i++) {
        const int32_t class = training->class_of_label[labels[rows->index[i]]];
        tally->weights[class] += block_weight(rows->block, rows->index[i]) *
                                 (training->class_weights ? training->class_weights[class] : 1);
    }
    return PERCEP_OK;
}

percep_status class_totals_of(const struct training *training, struct class_totals *totals,
                              percep_error *error) {
    const size_t classes = percep_model_classes(training->model);
    struct tally tally = {.training = training};
    TRY(need_memory(NEW(tally.weights, classes), error));
    struct scan scan = scan_plan(training->rows, &training->settings, nullptr, 1);
    scan.workers = 1;
    scan.context = &tally;
    scan.commit = add_weights;
    const percep_status status = scan_run(&scan, error);
    *totals = (struct class_totals){};
    for (size_t k = 0; k < classes; k++)
        totals->weight += tally.weights[k];
    for (size_t k = 0; k < classes; k++) {
        const double share = tally.weights[k] / totals->weight;
        totals->entropy -= share > 0 ? share * log(share) : 0;
    }
    free(tally.weights);
    TRY(status);
    if (!(totals->weight > 0 && isfinite(totals->weight)))
        return fail(error, PERCEP_BAD_DATA, "the rows' weights must have a finite sum above 0");
    return PERCEP_OK;
}
