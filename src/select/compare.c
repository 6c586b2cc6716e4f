#include "select/compare.h"

#include "base/unicode.h"

/* The textbook rule gets the scaling, shuffling and epochs that the others have, so that only the
 * rule differs. Each setting is a name, or a name, "=" and a value. */
#define CLASSIC "rule=classic scale=auto epochs=auto shuffle"

static const struct candidate {
    const char *name, *settings;
} candidates[] = {
    {"logistic", ""},
    {"margin", "rule=margin"},
    {"classic", CLASSIC},
    {"batch", CLASSIC " batch=all"},
    {"pocket", CLASSIC " keep=best"},
    {"averaged", CLASSIC " keep=average"},
    {"passive-aggressive", "rule=pa"},
    {"margin, rate 0.001", "rule=margin rate=0.001"},
    {"margin, rate 0.01", "rule=margin rate=0.01"},
    {"margin, rate 0.1", "rule=margin rate=0.1"},
    {"margin, rate 1", "rule=margin rate=1"},
    {"multilayer", "hidden=128"},
};

static percep_status configure(const struct candidate *candidate, const percep_options *options,
                               percep_options *settings, percep_error *error) {
    settings->listener = options->listener;
/* What there is to say of the rows is said once. */
if (candidate != candidates) settings->listener.notice = NULL;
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

static void add_word(struct names *words, const char *word, struct arena *arena) {
    char shown[4096];
    unicode_printable(shown, sizeof shown, word);
    words->of[words->count++] = arena_text(arena, shown);
}

/* The words of the command that trains with these settings. */
static struct names train_command(const percep_data *data, const percep_options *settings,
                                  struct arena *arena) {
    const struct buffer files = data->read_summary ? data->read_summary->files : (struct buffer){0};
    struct names words = {0};
    if (!ARENA_NEW(arena, words.of, 2 + files.size + 2 * option_count))
        return words;
    add_word(&words, "percep", arena);
    add_word(&words, "train", arena);
    for (size_t at = 0; at < files.size; at += strlen(files.bytes + at) + 1)
        add_word(&words, files.bytes + at, arena);
    struct buffer word = {0};
    bool ignoring_group = settings->group && settings->validate == 0;
    for (size_t i = 0; i < option_count; i++) {
        const char *name = option_table[i].about.name, *value = settings->given[i];
        bool is_ignore = strcmp(name, "ignore") == 0;
        if (span_among(span_of(name), ignoring_group ? "folds|repeats|json|plots|group"
                                                     : "folds|repeats|json|plots") ||
            !(value || (is_ignore && ignoring_group)))
            continue;
        buffer_print(&word, "--%s", name);
        add_word(&words, arena_take_text(arena, &word), arena);
        buffer_text(&word, value ? value : "");
        if (is_ignore && ignoring_group)
            buffer_print(&word, "%s%s", value ? "," : "", settings->group);
        if (word.size)
            add_word(&words, arena_take_text(arena, &word), arena);
    }
    arena->failed |= word.failed;
    buffer_free(&word);
    return words;
}

static percep_status try_candidate(const struct candidate *candidate, const percep_data *data,
                                   const percep_options *options, struct arena *arena,
                                   struct learner_result *result, percep_error *error) {
    percep_options settings;
    options_init(&settings, PERCEP_CROSS_VALIDATE);
    percep_status status = configure(candidate, options, &settings, error);
    if (status == PERCEP_OK)
        status = cross_validate(data, &settings, arena, &result->validation, error);
    result->name = candidate->name;
    result->command = train_command(data, &settings, arena);
    options_clear(&settings);
    return status;
}

struct metric_value comparison_score(const struct comparison *comparison, size_t learner) {
    return metric_named(comparison->learners[learner].validation.evaluation.metrics,
                        comparison->ranked_by);
}

percep_status compare_learners(const percep_data *data, const percep_options *options,
                               struct arena *arena, struct comparison *result,
                               percep_error *error) {
    /* Someone who weights the classes cares about the small ones. */
    *result =
        (struct comparison){.ranked_by = options->class_weight ? "balanced_accuracy" : "accuracy",
                            .count = COUNT_OF(candidates)};
    TRY(need_memory(ARENA_NEW(arena, result->learners, result->count), error));
    for (size_t i = 0; i < result->count; i++) {
        TRY(try_candidate(&candidates[i], data, options, arena, &result->learners[i], error));
        if (comparison_score(result, i).value > comparison_score(result, result->best).value)
            result->best = i;
    }
    return PERCEP_OK;
}
