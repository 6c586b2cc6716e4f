#include "model/odds.h"

#include <math.h>

bool has_odds_ratios(const percep_model *model) {
    const struct encoder *encoder = &model->encoder;
    bool plain = model->kind == &linear_kind && percep_model_scores(model) == 1 &&
                 !strcmp(model->settings.rule, "logistic") &&
                 options_given(&model->settings, "rule");
    for (size_t t = 0; t < TRANSFORM_COUNT; t++)
        plain &= t == TRANSFORM_numbers || t == TRANSFORM_categories || t == TRANSFORM_missing ||
                 !(encoder->transformers[t]->columns + encoder->transformers[t]->slots);
    return plain;
}

size_t *reference_levels(const struct raw_weights *raw) {
    size_t *references = allocate(raw->count, sizeof *references);
    for (size_t first = 0, end = 0; references && first < raw->count; first = end) {
        const struct feature *own = &raw->features[first];
        size_t best = own->role == ROLE_CATEGORY ? first : NONE;
        for (end = first + 1;
             best != NONE && end < raw->count && raw->features[end].role == ROLE_CATEGORY &&
             raw->features[end].input == own->input;
             end++)
            best = raw->features[end].mean > raw->features[best].mean ? end : best;
        for (size_t i = first; i < end; i++)
            references[i] = best;
    }
    return references;
}

static const char *caveat_of(const percep_model *model, const double *errors) {
    const percep_options *settings = &model->settings;
    if (errors && errors[ERRORS_SEPARATED] != 0)
        return "some inputs separate the classes, so their true ratios cannot be estimated";
    if (!options_given(settings, "l2") || settings->l2 > 0 || settings->l1 > 0)
        return "a penalty has shrunk them toward 1; train with --l2 0 for ratios to quote";
    if (settings->select)
        return "--select chose the inputs on the same rows, which inflates them";
    if (!errors)
        return "they are not those of the optimum on one set of rows, or there are too many for "
               "intervals";
    return errors[ERRORS_WEIGHTED] != 0
               ? "the weights of rows or classes are not counts, so the intervals do not hold"
               : nullptr;
}

struct odds_ratios odds_ratios_of(const percep_model *model, const struct raw_weights *raw,
                                  struct arena *arena) {
    const struct buffer *array = &model->arrays[ARRAY_ERRORS];
    const double *errors =
        array->size ==
                (ERRORS_FIRST + model->encoder.columns + model->encoder.slots) * sizeof(double)
            ? (const double *)array->bytes
            : nullptr;
    const size_t *references = arena_keep(arena, reference_levels(raw));
    struct odds_ratios ratios = {.caveat = caveat_of(model, errors)};
    struct buffer name = {};
    ARENA_NEW(arena, ratios.of, raw->count);
    for (size_t i = 0; !arena->failed && i < raw->count; i++) {
        const struct feature *feature = &raw->features[i];
        if (references[i] == i || !feature->used)
            continue;
        const double weight =
            raw->weights[i] - (references[i] == NONE ? 0 : raw->weights[references[i]]);
        const double reach = errors ? 1.959963984540054 *
                                          errors[ERRORS_FIRST + flat_place(model, feature)] *
                                          feature->scale
                                    : NAN;
        feature_name(feature, &name);
        ratios.of[ratios.count++] = (struct odds_ratio){
            arena_take_text(arena, &name),
            references[i] == NONE ? nullptr : arena_text(arena, raw->features[references[i]].level),
            exp(weight), exp(weight - reach), exp(weight + reach)};
    }
    buffer_free(&name);
    return ratios;
}
