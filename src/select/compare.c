#include "select/compare.h"

#include <math.h>

#include "base/unicode.h"

/* The textbook rule gets the scaling, shuffling and epochs that the others have, so that only the
 * rule differs. Each setting is a name, or a name, "=" and a value. */
#define CLASSIC "rule=classic scale=auto epochs=auto"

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
    {"curves", "curves"},
    {"kernel", "kernel=laplace"},
    {"multilayer", "hidden=128"},
};

static percep_status configure(const struct candidate *candidate, const percep_options *options,
                               percep_options *settings, percep_error *error) {
    settings->listener = options->listener;
    /* What there is to say of the rows is said once. */
    if (candidate != candidates)
        settings->listener.notice = nullptr;
    TRY(options_put_list(settings, candidate->settings, error));
    if (options_textbook(settings) && !options->no_shuffle)
        TRY(options_put(settings, "shuffle", "", error));
    const bool mlp = settings->hidden;
    for (size_t i = 0; i < option_count; i++) {
        const struct option_entry *entry = &option_table[i];
        bool applies =
            mlp ? !(entry->traits & OPTION_LINEAR) : strcmp(entry->about.name, "hidden") != 0;
        if (options->given[i] && applies)
            TRY(options_put(settings, entry->about.name, options->given[i], error));
    }
    return PERCEP_OK;
}

#define NOT_FOR_TRAINING "folds|repeats|json|plots|metric"

static void add_word(struct names *words, const char *word, struct arena *arena) {
    char shown[4096];
    unicode_printable(shown, sizeof shown, word);
    words->of[words->count++] = arena_text(arena, shown);
}

/* The words of the command that trains with these settings. */
static struct names train_command(const percep_data *data, const percep_options *settings,
                                  struct arena *arena) {
    const struct buffer files = data->read_summary ? data->read_summary->files : (struct buffer){};
    struct names words = {};
    if (!ARENA_NEW(arena, words.of, 2 + files.size + 2 * option_count))
        return words;
    add_word(&words, "percep", arena);
    add_word(&words, "train", arena);
    for (size_t at = 0; at < files.size; at += strlen(files.bytes + at) + 1)
        add_word(&words, files.bytes + at, arena);
    struct buffer word = {};
    bool ignoring_group = settings->group && settings->validate == 0;
    for (size_t i = 0; i < option_count; i++) {
        const char *name = option_table[i].about.name, *value = settings->given[i];
        bool is_ignore = strcmp(name, "ignore") == 0;
        if (span_among(span_of(name),
                       ignoring_group ? NOT_FOR_TRAINING "|group" : NOT_FOR_TRAINING) ||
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

static struct metric_list metrics_of(const struct comparison *comparison, size_t learner) {
    return comparison->learners[learner].validation.evaluation.metrics;
}

struct metric_value comparison_score(const struct comparison *comparison, size_t learner) {
    return metric_named(metrics_of(comparison, learner), comparison->ranked_by);
}

/* How far one learner is ahead of another: by the ranking's metric or, if either lacks it, by one
 * that needs no probabilities. */
static struct metric_value lead_of(const struct comparison *comparison, size_t learner,
                                   size_t other, struct arena *arena) {
    const struct metric_list gaps =
        metrics_subtract(metrics_of(comparison, learner), metrics_of(comparison, other), arena);
    struct metric_value gap = metric_named(gaps, comparison->ranked_by);
    if (isnan(gap.value))
        gap = metric_named(gaps, comparison->fallback);
    return gap.loss ? (struct metric_value){.value = -gap.value, .low = -gap.high, .high = -gap.low}
                    : gap;
}

/* A learner that lacks the ranking's metric wins only if it is clearly ahead. */
static void rank_learners(struct comparison *result, struct arena *arena) {
    for (size_t i = 0; i < result->count; i++)
        if (!isnan(comparison_score(result, i).value) &&
            lead_of(result, i, result->best, arena).value > 0)
            result->best = i;
    for (size_t i = 0; i < result->count; i++) {
        const struct metric_value lead = lead_of(result, i, result->best, arena);
        const bool rated = !isnan(comparison_score(result, result->best).value);
        if (isnan(comparison_score(result, i).value) && (rated ? lead.low : lead.value) > 0)
            result->best = i;
    }
    for (size_t i = 0; i < result->count; i++)
        result->learners[i].tied =
            i != result->best && !(lead_of(result, result->best, i, arena).low > 0);
}

percep_status compare_learners(const percep_data *data, const percep_options *options,
                               struct arena *arena, struct comparison *result,
                               percep_error *error) {
    if (options->metric)
        TRY(metric_check_name(options->metric, error));
    /* Someone who weights the classes cares about the small ones, and not about probabilities. */
    *result = (struct comparison){options->metric         ? arena_text(arena, options->metric)
                                  : options->class_weight ? "balanced_accuracy"
                                                          : "log_loss",
                                  .count = 0};
    TRY(need_memory(ARENA_NEW(arena, result->learners, COUNT_OF(candidates)), error));
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        percep_error refusal;
        const percep_status status = try_candidate(&candidates[i], data, options, arena,
                                                   &result->learners[result->count], &refusal);
        result->count += status == PERCEP_OK;
        /* Not every learner suits every kind of data. */
        if (status == PERCEP_OK || (i && status == PERCEP_BAD_USAGE))
            continue;
        if (error)
            *error = refusal;
        return status;
    }
    result->fallback =
        result->learners->validation.evaluation.positive == NONE ? "balanced_accuracy" : "auc";
    if (isnan(comparison_score(result, 0).value) && options->metric)
        return fail(error, PERCEP_BAD_USAGE, "--metric %s does not apply to these classes",
                    options->metric);
    rank_learners(result, arena);
    return PERCEP_OK;
}
