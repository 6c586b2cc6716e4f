#include "model/describe.h"

#include "model/weights.h"

#include <math.h>

void describe_outline(const percep_model *model, json_t **object) {
    json_put(object, "classes", json_names(model_classes(model)));
    if (model_classes(model)->size == 2)
        json_put(object, "positive", json_string(percep_model_class(model, model->positive)));
    json_t *settings = json_object();
    for (size_t i = 0; i < option_count; i++)
        if (model->settings.given[i])
            json_put(&settings, option_table[i].about.name, json_string(model->settings.given[i]));
    json_put(object, "settings", settings);
    json_put(object, "epochs", json_count((size_t)model->progress.epochs));
    json_put(object, "stop", json_string(stop_names[(size_t)model->progress.stop]));
    json_put(object, "probabilities", json_boolean(model->decision.slope > 0));
    if (model->decision.threshold != 0)
        json_put(object, "threshold", json_finite(model->decision.threshold));
}

json_t *describe_columns(const percep_schema *schema) {
    json_t *columns = json_array();
    for (size_t i = 0, category = 0; i < schema->names.size; i++) {
        json_t *column = json_object();
        json_put(&column, "name", json_string(dictionary_name(&schema->names, i)));
        json_put(&column, "role", json_string(role_names[schema_role(schema, i)]));
        if (schema_role(schema, i) == ROLE_CATEGORY)
            json_put(&column, "levels", json_names(&schema->levels[category++]));
        json_push(&columns, column);
    }
    return columns;
}

/* Weights in raw units cannot be compared with each other; these can. */
static json_t *strengths(const percep_model *model, const struct raw_weights *raw) {
    json_t *list = json_array();
    for (size_t i = 0; i < raw->count; i++) {
        double largest = 0;
        for (size_t k = 0; k < raw->outputs; k++)
            largest =
                fmax(largest, fabs(raw->weights[k * raw->count + i] / raw->features[i].scale));
        json_push(&list, json_finite(largest));
    }
    return list;
}

static percep_status put_weights(const percep_model *model, json_t **root, percep_error *error) {
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, false, &raw, error);
    if (status == PERCEP_OK) {
        raw_weights_put(&raw, true, root);
        json_put(root, "strengths", strengths(model, &raw));
    }
    raw_weights_free(&raw);
    if (model->depth > 1) { /* These would be the weights of the first hidden layer alone. */
        json_object_del(*root, "weights");
        json_object_del(*root, "bias");
        json_object_del(*root, "strengths");
    }
    if (model->encoder.schema.texts)
        describe_words(model, root);
    return status;
}

percep_status percep_model_describe(const percep_model *model, bool with_weights,
                                    percep_report **report, percep_error *error) {
    const percep_schema *schema = &model->encoder.schema;
    *report = NULL;
    json_t *root = json_object();
    describe_outline(model, &root);
    json_put(&root, "columns", describe_columns(schema));
    json_put(&root, "named", json_boolean(schema->named));
    json_put(&root, "inputs", json_count(schema->numbers + schema->categories + schema->texts));
    percep_status status = with_weights ? put_weights(model, &root, error) : PERCEP_OK;
    if (status != PERCEP_OK) {
        json_decref(root);
        return status;
    }
    return report_new(PERCEP_SHOW, root, report, error);
}
