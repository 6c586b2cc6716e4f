#include "select/stability.h"

#include "metrics/interval.h"
#include "model/weights.h"

#include <math.h>

enum { MOST_WEIGHTS = 1 << 20, MOST_LISTED = 2000 };

struct weight_sums {
    size_t feature, output;
    double sum, squares;
    double strength; /* the sum on the encoded scale, where weights can be compared */
};

static struct weight_sums *spreads_of(struct stability *stability, const struct feature *feature) {
    struct buffer name = {};
    feature_name(feature, &name);
    size_t known = stability->names.size;
    size_t number = dictionary_add(&stability->names, span_of(buffer_string(&name)), 0);
    bool failed = name.failed || number == NONE;
    buffer_free(&name);
    for (size_t k = 0; number == known && k < stability->outputs; k++)
        buffer_add(&stability->spreads, &(struct weight_sums){.feature = number, .output = k},
                   sizeof(struct weight_sums));
    if (failed || stability->spreads.failed)
        return nullptr;
    return (struct weight_sums *)stability->spreads.bytes + number * stability->outputs;
}

percep_status stability_add(struct stability *stability, const percep_model *model,
                            percep_error *error) {
    if (!model->kind->linear || model->settings.signal ||
        percep_model_features(model) * percep_model_scores(model) > MOST_WEIGHTS)
        return PERCEP_OK;
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, false, &raw, error);
    stability->outputs = raw.outputs;
    stability->folds++;
    for (size_t i = 0; status == PERCEP_OK && i < raw.count; i++) {
        struct weight_sums *spreads = spreads_of(stability, &raw.features[i]);
        status = need_memory(spreads, error);
        for (size_t k = 0; spreads && k < raw.outputs; k++) {
            double weight = raw.weights[k * raw.count + i];
            spreads[k].sum += weight;
            spreads[k].squares += weight * weight;

            spreads[k].strength += weight / raw.features[i].scale;
        }
    }
    raw_weights_free(&raw);
    return status;
}

static int strongest_first(const void *left, const void *right) {
    const struct weight_sums *a = left, *b = right;
    return (fabs(a->strength) < fabs(b->strength)) - (fabs(a->strength) > fabs(b->strength));
}

size_t stability_list(const struct stability *stability, size_t folds_a_repeat,
                      const struct dictionary *classes, struct arena *arena,
                      struct weight_spread **list) {
    struct weight_sums *spreads = (struct weight_sums *)stability->spreads.bytes;
    size_t count = stability->spreads.size / sizeof *spreads;
    double folds = (double)stability->folds;
    if (count)
        qsort(spreads, count, sizeof *spreads, strongest_first);
    count = ARENA_NEW(arena, *list, MIN(count, MOST_LISTED)) ? MIN(count, MOST_LISTED) : 0;
    for (size_t i = 0; i < count; i++) {
        const struct weight_sums *spread = &spreads[i];
        const double mean = spread->sum / folds;
        const double squares = fmax(0, spread->squares - mean * spread->sum),
                     freedom = (double)folds_a_repeat - 1;
        const double reach = t_quantile(freedom) * sqrt(freedom * squares / folds);
        (*list)[i] = (struct weight_spread){
            .feature = arena_text(arena, dictionary_name(&stability->names, spread->feature)),
            .mean = mean,
            .deviation = sqrt(squares / (folds - 1)),
            .low = mean - reach,
            .high = mean + reach,
            .strength = spread->strength / folds};
        if (stability->outputs > 1)
            (*list)[i].class = arena_text(arena, dictionary_name(classes, spread->output));
    }
    return count;
}

void stability_free(struct stability *stability) {
    dictionary_free(&stability->names);
    buffer_free(&stability->spreads);
}
