#include "select/stability.h"

#include "model/weights.h"

#include <math.h>

enum { MOST_WEIGHTS = 1 << 20, MOST_LISTED = 2000 };

struct spread {
    size_t feature, output;
    double sum, squares, above, below;
    double strength; /* the sum on the encoded scale, where weights can be compared */
};

static struct spread *spreads_of(struct stability *stability, const struct feature *feature) {
    struct buffer name = {0};
    feature_name(feature, &name);
    size_t known = stability->names.size;
    size_t number = dictionary_add(&stability->names, span_of(buffer_string(&name)), 0);
    bool failed = name.failed || number == NONE;
    buffer_free(&name);
    for (size_t k = 0; number == known && k < stability->outputs; k++)
        buffer_add(&stability->spreads, &(struct spread){.feature = number, .output = k},
                   sizeof(struct spread));
    if (failed || stability->spreads.failed)
        return NULL;
    return (struct spread *)stability->spreads.bytes + number * stability->outputs;
}

percep_status stability_add(struct stability *stability, const percep_model *model,
                            percep_error *error) {
    if (model->depth > 1 ||
        percep_model_features(model) * percep_model_scores(model) > MOST_WEIGHTS)
        return PERCEP_OK;
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, false, &raw, error);
    stability->outputs = raw.outputs;
    stability->folds++;
    for (size_t i = 0; status == PERCEP_OK && i < raw.count; i++) {
        struct spread *spreads = spreads_of(stability, &raw.features[i]);
        status = need_memory(spreads, error);
        for (size_t k = 0; spreads && k < raw.outputs; k++) {
            double weight = raw.weights[k * raw.count + i];
            spreads[k].sum += weight;
            spreads[k].squares += weight * weight;
            spreads[k].above += weight > 0;
            spreads[k].below += weight < 0;
            spreads[k].strength += weight / raw.features[i].scale;
        }
    }
    raw_weights_free(&raw);
    return status;
}

static int strongest_first(const void *left, const void *right) {
    const struct spread *a = left, *b = right;
    return (fabs(a->strength) < fabs(b->strength)) - (fabs(a->strength) > fabs(b->strength));
}

json_t *stability_list(const struct stability *stability, const struct dictionary *classes) {
    struct spread *spreads = (struct spread *)stability->spreads.bytes;
    size_t count = stability->spreads.size / sizeof *spreads;
    double folds = (double)stability->folds;
    if (count)
        qsort(spreads, count, sizeof *spreads, strongest_first);
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++) {
        const struct spread *spread = &spreads[i];
        double mean = spread->sum / folds;
        json_t *entry = json_object();
        json_put(&entry, "feature",
                 json_string(dictionary_name(&stability->names, spread->feature)));
        if (stability->outputs > 1)
            json_put(&entry, "class", json_string(dictionary_name(classes, spread->output)));
        json_put(&entry, "mean", json_finite(mean));
        json_put(&entry, "deviation",
                 json_finite(sqrt(fmax(0, spread->squares - mean * spread->sum) / (folds - 1))));
        json_put(&entry, "same_sign",
                 json_finite((mean > 0 ? spread->above : spread->below) / folds));
        json_put(&entry, "strength", json_finite(spread->strength / folds));
        json_push(&list, entry);
    }
    return list;
}

void stability_free(struct stability *stability) {
    dictionary_free(&stability->names);
    buffer_free(&stability->spreads);
}
