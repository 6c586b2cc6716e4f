#include "schema/verdicts.h"

#include "data/buckets.h"
#include "data/spool.h"
#include "schema/guess.h"

struct judging {
    const struct request *request;
    const struct inference *inference;
    const percep_data *data;
    struct verdict *verdicts;
    struct repetition *repetitions; /* one for each column */
    double disagreement;
};

static const struct finding *finding_of(const struct judging *job, size_t column) {
    return (const struct finding *)job->inference->findings.bytes + column;
}

static void leave_out(struct verdict *verdict, enum kind kind) {
    verdict->role = ROLE_UNUSED;
    verdict->reason = kind_names[kind];
}

static percep_status parse_levels(const struct judging *job, size_t column,
                                  const struct dictionary *levels, percep_error *error) {
    struct verdict *verdict = &job->verdicts[column];
    verdict->role = ROLE_NUMBER;
    TRY(need_memory(NEW(verdict->origin.numbers, levels->size), error));
    for (size_t i = 0; i < levels->size; i++) {
        double *number = &verdict->origin.numbers[i];
        const struct span level = dictionary_span(levels, i);
        if (cell_number(level, job->inference->point, number) == CELL_IS_WORD &&
            dictionary_count(levels, i))
            return fail(error, PERCEP_BAD_DATA,
                        "column '%s' holds '%.*s', which is not a finite number; fix the cell or, "
                        "if it means that the value is missing, list it in --missing",
                        dictionary_name(&job->data->schema.names, column), SPAN_SHOWN(level));
        if (!isnan(*number))
            range_add(&verdict->range, 0, *number, dictionary_count(levels, i));
    }
    return PERCEP_OK;
}

/* What a column of codes holds, by the rule that judged its first rows. */
static percep_status judge_levels(const struct judging *job, size_t column, percep_error *error) {
    struct verdict *verdict = &job->verdicts[column];
    const struct dictionary *levels = &job->data->schema.levels[verdict->origin.place];
    const struct span name = dictionary_span(&job->data->schema.names, column);
    const struct dictionary named = named_levels(levels);
    enum kind kind =
        finding_of(job, column)->declared
            ? KIND_CATEGORY
            : kind_of_levels(&named, name, job->inference->point, job->request->options->missing);
    if (named.size < levels->size && (kind == KIND_NUMBER || kind == KIND_TEXT))
        kind = KIND_CATEGORY;
    if (kind == KIND_NUMBER)
        return parse_levels(job, column, levels, error);
    if (kind == KIND_TEXT)
        verdict->role = ROLE_TEXT;
    else if (levels->size == 1 && dictionary_count(levels, 0) == job->data->rows &&
             !job->request->open_ended && job->data->rows > 1 &&
             !takes_constants(job->request->options))
        leave_out(verdict, KIND_CONSTANT);
    else if (kind != KIND_CATEGORY)
        leave_out(verdict, kind);
    return PERCEP_OK;
}

static percep_status judge_column(const struct judging *job, size_t column, percep_error *error) {
    enum { LEAST_ROWS_TO_LEAK = 30 };
    struct verdict *verdict = &job->verdicts[column];
    const struct finding *finding = finding_of(job, column);
    const percep_schema *schema = &job->data->schema;
    const bool coded = verdict->origin.role == ROLE_CATEGORY,
               as_they_are = takes_constants(job->request->options);
    const struct repetition *repetition = &job->repetitions[column];
    if (coded && !finding->named)
        TRY(judge_levels(job, column, error));
    if (verdict->role == ROLE_NUMBER)
        range_settle(&verdict->range, !keeps_marks(job->request->options->missing) && !as_they_are);
    if (verdict->role == ROLE_TEXT || verdict->origin.numbers ||
        verdict->reason == kind_names[KIND_DATE] || (!coded && as_they_are))
        return PERCEP_OK;

    const struct dictionary levels =
        coded ? named_levels(&schema->levels[verdict->origin.place]) : (struct dictionary){};
    const struct candidate candidate = {dictionary_span(&schema->names, column),
                                        finding->named,
                                        repetition,
                                        coded ? nullptr : &verdict->range,
                                        coded ? &levels : nullptr,
                                        schema->classes.size,
                                        job->disagreement};
    enum identity_verdict identity = IS_INPUT;
    TRY(judge_identity(&candidate, &identity, error));
    if (identity == IS_IDENTIFIER || identity == IS_GROUP)
        leave_out(verdict, KIND_IDENTIFIER);
    verdict->groups = identity == IS_GROUP ? repetition->values.size * repetition->sampling : 0;
    verdict->leaks =
        verdict->role != ROLE_UNUSED && !as_they_are && job->data->rows >= LEAST_ROWS_TO_LEAK &&
        (identity == IS_LEAK ||
         (range_separates(&verdict->range) && job->disagreement * (double)job->data->rows >= 10));
    if (coded && verdict->reason == kind_names[KIND_IDENTIFIER] && !verdict->groups) {
        TRY(count_stems(candidate.levels, &schema->classes, &verdict->groups, error));
        verdict->by_stem = verdict->groups;
    }
    /* In the first piece of a stream, values have not had the time to repeat. If they never do, one
     * pass learns nothing wrong from them. */
    if (coded && job->request->open_ended && verdict->reason == kind_names[KIND_IDENTIFIER] &&
        !verdict->groups && repetition->repeats) {
        verdict->role = ROLE_CATEGORY;
        verdict->reason = nullptr;
    }
    return PERCEP_OK;
}

/* With nothing else to learn from, a column that was not named as an identifier is the input. */
static void keep_an_input(const struct judging *job) {
    const size_t width = job->data->schema.names.size;
    for (size_t j = 0; j < width; j++)
        if (role_is_input(job->verdicts[j].role))
            return;
    for (size_t j = width; j--;) {
        struct verdict *verdict = &job->verdicts[j];
        if (verdict->reason != kind_names[KIND_IDENTIFIER] ||
            !role_is_input(verdict->origin.role) || finding_of(job, j)->named)
            continue;
        verdict->role =
            verdict->origin.role == ROLE_CATEGORY && (!verdict->groups || verdict->by_stem)
                ? ROLE_TEXT
                : verdict->origin.role;
        verdict->reason = nullptr;
        verdict->groups = 0;
        return;
    }
}

/* Visits lie within patients, so the identifier with the fewest values wins. A measurement that is
 * taken once for each patient passes for an identifier too, so of those with no such name the first
 * alone is one. */
static void choose_group(const struct judging *job) {
    struct verdict *best = nullptr;
    bool named = false, found = false;
    for (size_t j = 0; j < job->data->schema.names.size; j++)
        named |= job->verdicts[j].groups && finding_of(job, j)->named;
    for (size_t j = 0; j < job->data->schema.names.size; j++) {
        struct verdict *verdict = &job->verdicts[j];
        const bool hinted = finding_of(job, j)->named || verdict->origin.role == ROLE_CATEGORY ||
                            named_like_numbering(dictionary_span(&job->data->schema.names, j));
        if (verdict->groups && !hinted && (named || found)) {
            verdict->role = ROLE_NUMBER;
            verdict->reason = nullptr;
        } else if (verdict->groups) {
            best = !best || verdict->groups < best->groups ? verdict : best;
            found = true;
        }
    }
    if (best && !job->request->options->group)
        best->role = ROLE_GROUP;
}

static percep_status judge_all(struct judging *job, struct range *ranges, percep_error *error) {
    enum { WIDE = 256 };
    const percep_data *data = job->data;
    const percep_schema *schema = &data->schema;
    /* Bytes in their hundreds are pixels or counts, with no sentinel or identifier among them. */
    const bool pixels = schema->numbers > WIDE &&
                        (data->spool ? data->spool->type : data->block.type) == PERCEP_UINT8;
    size_t rows = 0;
    for (size_t k = 0; k < schema->classes.size; k++)
        rows += dictionary_count(&schema->classes, k);
    for (size_t k = 0; rows && k < schema->classes.size; k++) {
        const double share = (double)dictionary_count(&schema->classes, k) / (double)rows;
        job->disagreement += share * (1 - share);
    }
    for (size_t j = 0; j < schema->names.size; j++) {
        const struct origin origin = job->verdicts[j].origin;
        job->repetitions[j] = (struct repetition){
            origin, finding_of(job, j)->named,
            .stopped = finding_of(job, j)->given ||
                       (origin.role != ROLE_CATEGORY && (origin.role != ROLE_NUMBER || pixels))};
    }
    if (schema->numbers && !pixels)
        TRY(ranges_measure(data, job->request->options, ranges, error));
    TRY(repetitions_count(data, job->request->options, job->repetitions, schema->names.size,
                          error));
    for (size_t j = 0; j < schema->names.size; j++) {
        struct verdict *verdict = &job->verdicts[j];
        if (verdict->role == ROLE_NUMBER)
            verdict->range = ranges[verdict->origin.place];
        if (finding_of(job, j)->given)
            range_settle(&verdict->range, !keeps_marks(job->request->options->missing) &&
                                              !takes_constants(job->request->options));
        else if (verdict->role == ROLE_CATEGORY || (verdict->role == ROLE_NUMBER && !pixels))
            TRY(judge_column(job, j, error));
    }
    keep_an_input(job);
    choose_group(job);
    return PERCEP_OK;
}

percep_status verdicts_reach(const struct request *request, const struct inference *inference,
                             const percep_data *data, struct verdict *verdicts,
                             percep_error *error) {
    struct judging job = {request, inference, data, .verdicts = verdicts};
    struct range *ranges = nullptr;
    const size_t width = data->schema.names.size;
    const percep_status status = NEW(job.repetitions, width) && NEW(ranges, data->schema.numbers)
                                     ? judge_all(&job, ranges, error)
                                     : fail_memory(error);
    for (size_t j = 0; job.repetitions && j < width; j++)
        repetition_free(&job.repetitions[j]);
    free(job.repetitions);
    free(ranges);
    return status;
}
