/* Several learners, cross-validated on the same folds. */
#include "data/data.h"
#include "report/read_summary.h"

/* The textbook rule gets the scaling, shuffling and epochs that the others have, so that only the
 * rule differs. Each setting is a name, or a name, "=" and a value. */
#define CLASSIC "rule=classic scale=auto epochs=auto shuffle"

static const struct candidate {
    const char *name, *settings;
} candidates[] = {
    {"margin", ""},
    {"classic", CLASSIC},
    {"batch", CLASSIC " batch=all"},
    {"pocket", CLASSIC " keep=best"},
    {"averaged", CLASSIC " keep=average"},
    {"passive-aggressive", "rule=pa"},
    {"margin, rate 0.001", "rate=0.001"},
    {"margin, rate 0.01", "rate=0.01"},
    {"margin, rate 0.1", "rate=0.1"},
    {"margin, rate 1", "rate=1"},
    {"multilayer", "hidden=128"},
};

static percep_status configure(const struct candidate *candidate, const percep_options *options,
                               percep_options *settings, percep_error *error) {
    settings->listener = options->listener;
    for (struct span rest = span_of(candidate->settings); rest.size;) {
        struct span value = span_take(&rest, ' '), name = span_take(&value, '=');
        char texts[2][32] = {0};
        memcpy(texts[0], name.start, name.size);
        memcpy(texts[1], value.start, value.size);
        if (!options->no_shuffle || strcmp(texts[0], "shuffle") != 0)
            TRY(options_put(settings, texts[0], texts[1], error));
    }
    bool mlp = settings->hidden;
    for (size_t i = 0; i < option_count; i++) {
        const struct option_entry *entry = &option_table[i];
        bool applies =
            mlp ? !(entry->traits & OPTION_LINEAR) : strcmp(entry->about.name, "hidden") != 0;
        if (options->given[i] && applies)
            TRY(options_put(settings, entry->about.name, options->given[i], error));
    }
    return PERCEP_OK;
}

/* The words of the command that trains with these settings. */
static json_t *train_command(const percep_data *data, const percep_options *settings) {
    json_t *words = json_pack("[ss]", "percep", "train");
    const struct read_summary *read = data->read_summary;
    for (size_t at = 0; read && at < read->files.size; at += strlen(read->files.bytes + at) + 1)
        json_push(&words, json_printable(read->files.bytes + at));
    struct buffer word = {0};
    bool ignoring_group = settings->group && settings->validate == 0;
    for (size_t i = 0; i < option_count; i++) {
        const char *name = option_table[i].about.name, *value = settings->given[i];
        bool is_ignore = strcmp(name, "ignore") == 0;
        if (span_among(span_of(name), ignoring_group ? "folds|repeats|json|plots|group"
                                                     : "folds|repeats|json|plots") ||
            !(value || (is_ignore && ignoring_group)))
            continue;
        word.size = 0;
        buffer_print(&word, "--%s", name);
        json_push(&words, word.failed ? NULL : json_string(buffer_string(&word)));
        word.size = 0;
        buffer_text(&word, value ? value : "");
        if (is_ignore && ignoring_group)
            buffer_print(&word, "%s%s", value ? "," : "", settings->group);
        if (word.size)
            json_push(&words, word.failed ? NULL : json_printable(buffer_string(&word)));
    }
    buffer_free(&word);
    return words;
}

static percep_status try_candidate(const struct candidate *candidate, const percep_data *data,
                                   const percep_options *options, json_t **results,
                                   percep_error *error) {
    percep_options settings;
    percep_report *report = NULL;
    options_init(&settings, PERCEP_CROSS_VALIDATE);
    percep_status status = configure(candidate, options, &settings, error);
    if (status == PERCEP_OK)
        status = percep_cross_validate(data, &settings, &report, error);
    if (status == PERCEP_OK) {
        json_object_del(report->root, "stability");
        json_object_del(report->root, "data");
        json_put(&report->root, "name", json_string(candidate->name));
        json_put(&report->root, "command", train_command(data, &settings));
        json_push(results, json_incref(report->root));
    }
    percep_report_free(report);
    options_clear(&settings);
    return status;
}

percep_status percep_compare(const percep_data *data, const percep_options *options,
                             percep_report **report, percep_error *error) {
    percep_options defaults;
    options = options_or_default(options, &defaults);
    *report = NULL;
    json_t *results = json_array();
    percep_status status = PERCEP_OK;
    for (size_t i = 0; status == PERCEP_OK && i < COUNT_OF(candidates); i++)
        status = try_candidate(&candidates[i], data, options, &results, error);
    if (status != PERCEP_OK) {
        json_decref(results);
        return status;
    }
    /* Someone who weights the classes cares about the small ones. */
    const char *metric = options->class_weight ? "balanced_accuracy" : "accuracy";
    const json_t *best = json_array_get(results, 0);
    for (size_t i = 1; i < json_array_size(results); i++)
        if (json_number_at(json_array_get(results, i), metric) > json_number_at(best, metric))
            best = json_array_get(results, i);
    json_t *root = json_object();
    json_put(&root, "best", json_string(json_text_at(best, "name")));
    json_put(&root, "ranked_by", json_string(metric));
    json_put(&root, "command", json_deep_copy(json_object_get(best, "command")));
    json_put(&root, "results", results);
    if (data->read_summary)
        json_put(&root, "data", read_summary_json(data->read_summary));
    return report_new(PERCEP_COMPARE, root, report, error);
}
