#include "model/describe.h"
#include "model/kernel.h"

#include <math.h>

struct model_outline describe_outline(const percep_model *model, struct arena *arena) {
    struct model_outline outline = {
        .classes = arena_names(arena, model_classes(model)),
        .positive = percep_model_scores(model) == 1 ? model->positive : NONE,
        .target = model_target(model),
        .never_empty = model->never_empty,
        .epochs = model->progress.epochs,
        .stop = model->progress.stop,
        .probabilities = model->decision.slope > 0,
        .threshold = model->decision.threshold,
        .landmarks = model->kind == &kernel_kind ? kernel_of(model).count : 0,
        .holds_rows = holds_training_rows(model)};
    ARENA_NEW(arena, outline.settings, option_count);
    for (size_t i = 0; outline.settings && i < option_count; i++)
        if (model->settings.given[i])
            outline.settings[outline.setting_count++] = (struct setting){
                option_table[i].about.name, arena_text(arena, model->settings.given[i])};
    return outline;
}

bool outline_has(const struct model_outline *outline, const char *setting, const char *value) {
    for (size_t i = 0; i < outline->setting_count; i++)
        if (strcmp(outline->settings[i].name, setting) == 0)
            return strcmp(outline->settings[i].value, value) == 0;
    return false;
}

struct weight_table describe_weights(const struct raw_weights *raw, bool linear, size_t spare,
                                     struct arena *arena) {
    struct weight_table table = {.outputs = raw->outputs, .stride = raw->count + spare};
    struct buffer name = {};
    table.features.count = ARENA_NEW(arena, table.features.of, table.stride) ? raw->count : 0;
    for (size_t i = 0; i < table.features.count; i++) {
        feature_name(&raw->features[i], &name);
        table.features.of[i] = arena_take_text(arena, &name);
    }
    buffer_free(&name);
    if (linear && ARENA_NEW(arena, table.weights, raw->outputs * table.stride))
        table.bias = arena_keep(arena, duplicate(raw->bias, raw->outputs, sizeof(double)));
    for (size_t k = 0; table.weights && k < raw->outputs; k++)
        memcpy(table.weights + k * table.stride, raw->weights + k * raw->count,
               raw->count * sizeof(double));
    return table;
}

double scaled_weight(const struct raw_weights *raw, size_t output, size_t feature) {
    double weight = raw->weights[output * raw->count + feature];
    return weight == 0 ? 0 : weight / raw->features[feature].scale;
}

double feature_strength(const struct raw_weights *raw, size_t feature) {
    double strength = 0;
    for (size_t k = 0; k < raw->outputs; k++)
        strength = fmax(strength, fabs(scaled_weight(raw, k, feature)));
    return strength;
}

/* Lists each strong word as a feature, once. */
static void add_words(const percep_model *model, struct model_description *result,
                      struct arena *arena) {
    const percep_schema *schema = &model->encoder.schema;
    struct weight_table *table = &result->table;
    struct dictionary listed = {};
    struct buffer name = {};
    for (size_t i = 0; !arena->failed && i < schema->classes.size * WORDS_SHOWN; i++) {
        const struct strong_word *word = &result->words[i / WORDS_SHOWN].of[i % WORDS_SHOWN];
        if (!word->word)
            continue;
        if (schema->texts > 1 || schema->numbers || schema->categories)
            buffer_print(&name, "%s:", word->column);
        buffer_text(&name, word->word);
        const char *feature = arena_take_text(arena, &name);
        const size_t known = listed.size, number = dictionary_add(&listed, span_of(feature), 0);
        arena->failed |= number == NONE;
        if (number != known)
            continue;
        arena->failed |=
            !word_weights(model, word, table->weights + table->features.count, table->stride);
        table->features.of[table->features.count++] = feature;
    }
    dictionary_free(&listed);
    buffer_free(&name);
}

percep_status describe_model(const percep_model *model, bool with_weights, struct arena *arena,
                             struct model_description *result, percep_error *error) {
    const percep_schema *schema = &model->encoder.schema;
    const bool linear = model->kind->linear;
    result->outline = describe_outline(model, arena);
    TRY(need_memory(schema_copy_columns(&result->schema, schema) &&
                        schema_copy_levels(&result->schema, schema),
                    error));
    if (!with_weights || model->settings.signal)
        return PERCEP_OK;
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, false, &raw, error);
    if (status == PERCEP_OK) {
        result->words = strongest_words(model, arena);
        result->table = describe_weights(
            &raw, linear, result->words ? schema->classes.size * WORDS_SHOWN : 0, arena);
        if (linear && ARENA_NEW(arena, result->strengths, raw.count))
            result->strength_count = raw.count;
        for (size_t i = 0; i < result->strength_count; i++)
            result->strengths[i] = feature_strength(&raw, i);
        if (has_odds_ratios(model))
            result->odds_ratios = odds_ratios_of(model, &raw, arena);
        if (linear && result->words)
            add_words(model, result, arena);
    }
    raw_weights_free(&raw);
    return status;
}
