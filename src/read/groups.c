/* Finding the identifier that repeats. Rows of one patient on both sides of a split are a leak,
 * and counting them as independent makes intervals too narrow. */
#include "read/table.h"

/* How many different identifiers there are once each loses its last number. */
static size_t count_stems(struct reader *reader, const struct dictionary *values) {
    struct dictionary stems = {0};
    for (size_t i = 0; i < values->size; i++)
        reader->guess_failed |=
            dictionary_add(&stems, identifier_stem(dictionary_span(values, i)), 1) == NONE;
    size_t count = stems.size;
    dictionary_free(&stems);
    return count;
}

/* 0 if the identifier does not repeat. */
static size_t count_groups(struct reader *reader, const struct column_profile *profile,
                           bool *by_stem) {
    enum { LEAST_STEMS = 5 };
    const size_t distinct = profile->values.size, present = profile->numbers + profile->strings;
    *by_stem = false;
    if (distinct < 2 || profile->missing > present)
        return 0;
    if (distinct < present)
        return distinct;
    size_t stems = profile->numbers ? distinct : count_stems(reader, &profile->values);
    *by_stem = stems >= LEAST_STEMS && 2 * stems <= present;
    /* It may repeat further on. A model's rows are not kept, so neither are all their names. */
    return *by_stem ? stems : !reader->start_is_all && !reader->model;
}

static bool needs_groups(const struct reader *reader) {
    const percep_options *options = &reader->options;
    if (reader->model)
        return options->task == PERCEP_EVALUATE;
    return options->task & (PERCEP_CROSS_VALIDATE | PERCEP_COMPARE) || options->validate > 0 ||
           settings_need_folds(options);
}

/* Of several identifiers, the one with the most values that repeat is likeliest the patient's. */
static size_t find_group(struct reader *reader, const struct sample *sample) {
    const struct layout *layout = &reader->layout;
    size_t best = NONE, most = 0;
    for (size_t j = 0; sample_column(sample, 0) && j < layout->names.size; j++) {
        bool by_stem = false, known = layout->columns[j].role == ROLE_GROUP;
        if (!known && (layout->columns[j].role != ROLE_UNUSED ||
                       guess_kind(layout, sample, j) != KIND_IDENTIFIER))
            continue;
        size_t groups = count_groups(reader, &sample->profiles[j], &by_stem);
        if (groups > most || known) {
            best = j;
            most = known ? SIZE_MAX : groups;
            reader->group_by_stem = by_stem;
        }
    }
    return best;
}

void groups_guess(struct reader *reader, const struct sample *sample) {
    struct layout *layout = &reader->layout;
    if (reader->options.group || !needs_groups(reader))
        return;
    size_t column = NONE;
    if (!reader->file)
        column = find_group(reader, sample);
    else if (reader->group_guessed)
        column = dictionary_find(&layout->names, span_of(buffer_string(&reader->group_name)));
    if (column == NONE ||
        (layout->columns[column].role != ROLE_UNUSED && layout->columns[column].role != ROLE_GROUP))
        return;
    reader->group_guessed = true;
    layout->columns[column].role = ROLE_GROUP;
}

percep_status groups_settle(struct reader *reader, percep_error *error) {
    percep_data *data = reader->data;
    if (!data->groups.size)
        return PERCEP_OK;
    const char *column = buffer_string(&reader->group_name);
    if (reader->group_guessed && data->groups.size == data->rows && !data->spool) {
        dictionary_free(&data->groups);
        buffer_free(&data->block.parts[PART_GROUPS]);
        return PERCEP_OK;
    }
    if (reader->group_guessed && data->groups.size < data->rows)
        notify(&reader->options.listener,
               "the identifier '%s' repeats%s, so rows are grouped by it (%zu groups)%s", column,
               reader->group_by_stem ? " but for its last number" : "", data->groups.size,
               reader->model ? "" : ", and no group is split between training and testing");
    buffer_text(&data->read_summary->group, column);
    return need_memory(!data->read_summary->group.failed && !reader->group_name.failed, error);
}
