#include "schema/groups.h"

#include "schema/guess.h"
#include "schema/identifiers.h"

/* 0 if the identifier does not repeat. */
static size_t count_groups(struct grouping *grouping, const struct source *source,
                           const struct column_profile *profile, bool *by_stem) {

    const size_t distinct = profile->values.size, present = profile->numbers + profile->strings;
    *by_stem = false;
    if (distinct < 2 || profile->missing > present)
        return 0;
    if (distinct < present)
        return distinct;
    size_t stems = 0;
    grouping->name.failed |= count_stems(&profile->values, &source->request->schema->classes,
                                         &stems, nullptr) != PERCEP_OK;
    *by_stem = stems;
    /* It may repeat further on. A model's rows are not kept, so neither are all their names. */
    return *by_stem ? stems : !source->table.complete && !source->request->model;
}

static bool needs_groups(const struct source *source) {
    const percep_options *options = source->request->options;
    if (source->request->labels_outside && !options->labels)
        return false;
    if (source->request->model)
        return options->task == PERCEP_EVALUATE;
    return options->task & (PERCEP_CROSS_VALIDATE | PERCEP_COMPARE) || options->validate > 0 ||
           settings_need_folds(options);
}

/* Visits lie within patients, so of several identifiers the one with the fewest values wins. */
static size_t find_group(struct grouping *grouping, const struct source *source) {
    const struct table *table = &source->table;
    size_t best = NONE, fewest = NONE;
    for (size_t j = 0; table->rows && j < table->names.size; j++) {
        bool by_stem = false, known = source->binding.columns[j].role == ROLE_GROUP;
        if (!known && (source->binding.columns[j].role != ROLE_UNUSED ||
                       guess_kind(table, j, nullptr) != KIND_IDENTIFIER ||
                       (table->named && !named_like_person(dictionary_span(&table->names, j)))))
            continue;
        size_t groups = count_groups(grouping, source, &table->profiles[j], &by_stem);
        if ((groups && groups < fewest) || known) {
            best = j;
            fewest = known ? 0 : groups;
            grouping->by_stem = by_stem;
        }
    }
    return best;
}

void groups_guess(struct grouping *grouping, struct source *source) {
    struct table *table = &source->table;
    if (source->request->options->group || !needs_groups(source))
        return;
    size_t column = NONE;
    if (!source->request->file)
        column = find_group(grouping, source);
    else if (grouping->guessed)
        column = dictionary_find(&table->names, span_of(buffer_string(&grouping->name)));
    if (column == NONE || (source->binding.columns[column].role != ROLE_UNUSED &&
                           source->binding.columns[column].role != ROLE_GROUP))
        return;
    grouping->guessed = true;
    source->binding.columns[column].role = ROLE_GROUP;
}

percep_status groups_settle(struct grouping *grouping, const struct request *request,
                            percep_data *data, percep_error *error) {
    if (!data->groups.size || data->read_summary->group.size)
        return PERCEP_OK;
    const char *column = buffer_string(&grouping->name);
    if (!request->options->group && data->groups.size == data->rows && !data->spool) {
        dictionary_free(&data->groups);
        buffer_free(&data->block.parts[PART_GROUPS]);
        return PERCEP_OK;
    }
    data->read_summary->groups = data->groups.size;
    data->read_summary->by_stem = grouping->by_stem;
    buffer_text(&data->read_summary->group, column);
    return need_memory(!data->read_summary->group.failed && !grouping->name.failed, error);
}
