/* The settings with which training goes on from a model. */
#include "learn/learn.h"

/* Saved settings that an option replaces, although it has another name. */
static const struct {
    const char *given, *saved;
} replaced[] = {
    {"shuffle", "no-shuffle"},      {"no-shuffle", "shuffle"},      {"rule", "margin"},
    {"sensitivity", "specificity"}, {"specificity", "sensitivity"},
};

static percep_status check_fixed(const percep_model *model, const percep_options *options,
                                 percep_error *error) {
    for (size_t i = 0; i < option_count; i++) {
        const char *name = option_table[i].about.name, *given = options->given[i];
        if (!given || !(option_table[i].traits & OPTION_FIXED))
            continue;
        const char *saved = json_string_value(json_object_get(model->settings, name));
        bool same =
            strcmp(name, "positive") == 0
                ? schema_find_class(&model->encoder.schema, span_of(given)) == model->positive
                : saved && strcmp(saved, given) == 0;
        if (!same)
            return fail(error, PERCEP_BAD_USAGE,
                        "--%s cannot change when training goes on from a model", name);
    }
    return PERCEP_OK;
}

percep_status settings_resume(const percep_model *model, const percep_options *options,
                              percep_options *merged, percep_error *error) {
    options_init(merged, options->task);
    merged->listener = options->listener;
    merged->team = options->team;
    TRY(check_fixed(model, options, error));
    json_t *saved = json_deep_copy(model->settings);
    TRY(need_memory(saved, error));
    for (size_t i = 0; i < COUNT_OF(replaced); i++)
        if (options_given(options, replaced[i].given) &&
            (options->rule == RULE_CLASSIC || strcmp(replaced[i].given, "rule") != 0))
            json_object_del(saved, replaced[i].saved);
    percep_status status = options_from_json(merged, saved, error);
    json_decref(saved);
    TRY(status);
    double rate = merged->rate;
    TRY(options_copy(merged, options, 0, error));
    if (merged->rate == 0) /* "auto" was settled on the first data. */
        merged->rate = rate;
    return PERCEP_OK;
}
