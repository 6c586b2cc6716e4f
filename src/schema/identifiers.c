#include "schema/identifiers.h"

enum { LEAST_ROWS = 20, LEAST_CHANCE_CONFLICTS = 10 };

static double chance_conflicts(const struct candidate *column) {
    return (double)column->repetition->repeats * column->disagreement;
}

/* A study has its slips, so a few conflicts are allowed among many repeats. */
static bool label_stays(const struct candidate *column) {
    return (double)column->repetition->conflicts <= 0.02 * chance_conflicts(column);
}

static size_t distinct_of(const struct repetition *repetition) {
    return repetition->values.size * repetition->sampling;
}

/* How many pairs of values would coincide if they were measurements. */
static double chance_coincidences(const struct candidate *column) {
    const struct repetition *repetition = column->repetition;
    const double span =
        column->range ? range_high(column->range) - range_low(column->range) + 1 : INFINITY;
    return (double)distinct_of(repetition) * (double)repetition->values.size / (2 * span);
}

static bool counts_rows(const struct candidate *column) {
    const struct repetition *repetition = column->repetition;
    const double low = range_low(column->range);
    if (repetition->rows < LEAST_ROWS || low >= 1e9 || low < 0)
        return false;
    const bool stepping = 5 * repetition->steps >= 4 * repetition->rows;
    if (stepping && low <= 1 && !repetition->repeats)
        return true;
    /* The row numbers of tables that were joined start again. */
    const bool seldom_restarts =
        distinct_of(repetition) >= MAX(repetition->rows / 8, 2 * LEAST_ROWS);
    return !named_like_time(column->name) &&
           ((stepping && (!repetition->repeats || seldom_restarts)) ||
            chance_coincidences(column) >= 10 + 20 * (double)repetition->repeats);
}

/* Of a column whose values fix the label: a measurement would order the classes, and come in no
 * order itself. */
static percep_status numbers_subjects(const struct candidate *column, bool *subjects,
                                      percep_error *error) {
    const struct repetition *repetition = column->repetition;
    const size_t distinct = distinct_of(repetition);
    const bool in_runs = 4 * repetition->changes <= 5 * distinct;
    *subjects = named_like_numbering(column->name) && distinct >= 2 * column->classes;
    if (*subjects || distinct < MAX(10, 3 * column->classes) ||
        2 * repetition->repeats < repetition->values.size || named_like_time(column->name))
        return PERCEP_OK;
    if (column->levels) {
        size_t coded = 0;
        for (size_t i = 0; i < column->levels->size; i++)
            coded += strpbrk(dictionary_name(column->levels, i), "0123456789") != nullptr;
        *subjects = in_runs || 10 * coded > 9 * column->levels->size;
        return PERCEP_OK;
    }
    size_t changes = 0;
    TRY(repetition_label_changes(repetition, &changes, error));
    const bool sorted = 10 * repetition->rises >= 9 * repetition->rows && in_runs,
               dense = chance_coincidences(column) >= 5;
    *subjects = changes < 2 * column->classes ? in_runs && (sorted || dense) : sorted || dense;
    return PERCEP_OK;
}

static enum identity_verdict judge_named(const struct candidate *column) {
    enum { MANY_REPEATS = 10000 };
    const struct repetition *repetition = column->repetition;
    const size_t distinct = distinct_of(repetition);
    if (!repetition->repeats || distinct < 2)
        return IS_IDENTIFIER;
    /* One group for each class would leave a fold nothing to learn that class from. */
    if (label_stays(column) && column->classes)
        return distinct >= 2 * column->classes ? IS_GROUP : IS_IDENTIFIER;
    if (named_like_person(column->name))
        return IS_GROUP;
    return hardly_repeat(distinct, repetition->rows) &&
                   repetition->repeats * repetition->sampling < MANY_REPEATS
               ? IS_IDENTIFIER
               : IS_INPUT;
}

percep_status judge_identity(const struct candidate *column, enum identity_verdict *verdict,
                             percep_error *error) {
    const struct repetition *repetition = column->repetition;
    *verdict = IS_INPUT;
    if (column->named) {
        *verdict = judge_named(column);
    } else if (!repetition->stopped && column->range && counts_rows(column)) {
        *verdict = IS_IDENTIFIER;
    } else if (!repetition->stopped && chance_conflicts(column) >= LEAST_CHANCE_CONFLICTS &&
               label_stays(column)) {
        bool subjects = false;
        TRY(numbers_subjects(column, &subjects, error));
        *verdict = subjects                                                            ? IS_GROUP
                   : 2 * repetition->repeats > repetition->rows / repetition->sampling ? IS_LEAK
                                                                                       : IS_INPUT;
    }
    return PERCEP_OK;
}

percep_status count_stems(const struct dictionary *identifiers, const struct dictionary *classes,
                          size_t *stems, percep_error *error) {
    enum { LEAST_STEMS = 5 };
    struct dictionary found = {};
    bool enough = true;
    size_t rows = 0;
    for (size_t i = 0; enough && i < identifiers->size &&
                       2 * found.size <= MAX(identifiers->size, 2 * LEAST_STEMS);
         i++) {
        enough =
            dictionary_add(&found, identifier_stem(dictionary_span(identifiers, i)), 1) != NONE;
        rows += dictionary_count(identifiers, i);
    }
    /* With no more stems than this, they are likely the classes. */
    const bool groups = found.size >= MAX(LEAST_STEMS, 2 * classes->size) &&
                        2 * found.size <= MIN(rows, identifiers->size);
    *stems = groups ? found.size : 0;
    dictionary_free(&found);
    return need_memory(enough, error);
}
