#include "report/json/model.h"

#include "report/json/read_summary.h"

void json_put_outline(json_t **object, const struct model_outline *outline) {
    json_t *settings = json_object();
    for (size_t i = 0; i < outline->setting_count; i++)
        json_put(&settings, outline->settings[i].name, json_string(outline->settings[i].value));
    json_put(object, "classes", json_texts(outline->classes));
    if (outline->positive != NONE)
        json_put(object, "positive", json_string(outline->classes.of[outline->positive]));
    if (outline->target != TARGET_CLASS)
        json_put(object, "target", json_string(target_names[outline->target]));
    json_put(object, "settings", settings);
    json_put(object, "epochs", json_count(outline->epochs));
    json_put(object, "stop", json_string(stop_names[outline->stop]));
    json_put(object, "probabilities", json_boolean(outline->probabilities));
    if (outline->landmarks) {
        json_put(object, "landmarks", json_count(outline->landmarks));
        json_put(object, "holds_training_rows", json_boolean(outline->holds_rows));
    }
    if (outline->threshold != 0)
        json_put(object, "threshold", json_finite(outline->threshold));
}

void json_put_weights(json_t **object, struct weight_table table) {
    if (!table.weights)
        return;
    json_t *weights = json_array();
    for (size_t k = 0; k < table.outputs; k++)
        json_push(&weights, json_reals(table.weights + k * table.stride, table.features.count));
    json_put(object, "weights", weights);
    json_put(object, "bias", json_reals(table.bias, table.outputs));
}

void json_put_words(json_t **object, const struct word_list *lists, size_t classes) {
    if (!lists)
        return;
    json_t *all = json_array();
    for (const struct word_list *list = lists; list < lists + classes; list++) {
        json_t *words = json_array();
        for (const struct strong_word *word = list->of; word < list->of + list->count; word++)
            json_push(&words, json_pack("{ss ss? so}", "word", word->word, "column", word->column,
                                        "weight", json_finite(word->weight)));
        json_push(&all, words);
    }
    json_put(object, "words", all);
}

static void put_odds_ratios(json_t **root, const struct odds_ratios *ratios) {
    json_t *list = json_array();
    for (const struct odds_ratio *ratio = ratios->of; ratio < ratios->of + ratios->count; ratio++)
        json_push(&list, json_pack("{ss ss* so so so}", "feature", ratio->feature, "reference",
                                   ratio->reference, "value", json_finite(ratio->value), "low",
                                   json_finite(ratio->low), "high", json_finite(ratio->high)));
    json_put(root, "odds_ratios", list);
    if (ratios->caveat)
        json_put(root, "odds_ratios_caveat", json_string(ratios->caveat));
}

json_t *json_model(const percep_report *report) {
    const struct model_description *model = &report->model;
    const percep_schema *schema = &model->schema;
    json_t *root = json_object();
    json_put_outline(&root, &model->outline);
    json_put(&root, "columns", json_columns(schema));
    json_put(&root, "named", json_boolean(schema->named));
    if (schema->missing)
        json_put(&root, "missing", json_string(schema->missing));
    json_put(&root, "inputs", json_count(schema->numbers + schema->categories + schema->texts));
    if (model->table.features.of)
        json_put(&root, "features", json_texts(model->table.features));
    json_put_weights(&root, model->table);
    if (model->strengths)
        json_put(&root, "strengths", json_reals(model->strengths, model->strength_count));
    if (model->odds_ratios.of)
        put_odds_ratios(&root, &model->odds_ratios);
    json_put_words(&root, model->words, model->outline.classes.count);
    return root;
}

json_t *json_separability(const percep_report *report) {
    const struct separability *result = &report->separability;
    json_t *root = json_object();
    json_put(&root, "separable", json_boolean(result->separable));
    json_put(&root, "rows", json_count(result->rows));
    json_put(&root, "classes", json_texts(result->classes));
    json_put(&root, "positive", json_string(result->classes.of[result->positive]));
    json_put(&root, "through_origin", json_boolean(result->through_origin));
    json_put(&root, "filled", json_count(result->filled));
    if (result->separable) {
        json_put(&root, "features", json_texts(result->hyperplane.features));
        json_put_weights(&root, result->hyperplane);
        json_put(&root, "margin", json_finite(result->margin));
        json_put(&root, "radius", json_finite(result->radius));
        json_put(&root, "mistake_bound", json_finite(result->mistake_bound));
    } else {
        const struct witness_row *rows = result->witness;
        json_t *list = json_array();
        for (size_t i = 0; i < result->witness_rows; i++)
            json_push(&list,
                      json_pack("{so sf sb}", "row", json_count(rows[i].point.number + 1), "weight",
                                rows[i].weight, "positive", rows[i].point.sign > 0));
        json_put(&root, "witness", list);
        json_put(&root, "gap", json_finite(result->gap));
    }
    json_put_data(&root, report->data);
    return root;
}
