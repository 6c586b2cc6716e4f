#include "schema/review.h"

#include "base/number.h"
#include "data/spool.h"
#include "schema/verdicts.h"

struct review {
    const struct request *request;
    percep_data *data;
    struct verdict *verdicts;
    struct recast recast;
    bool by_stem;
};

static percep_status list_groups(void *context, size_t worker, const struct rows *rows,
                                 percep_error *error) {
    struct review *review = context;
    struct recast *recast = &review->recast;
    percep_data *data = review->data;
    for (size_t i = 0; i < rows->count; i++) {
        const uint32_t key =
            origin_key(&recast->group, rows->block, data->schema.categories, rows->index[i]);
        const size_t known = recast->group_keys.size, number = keymap_add(&recast->group_keys, key);
        if (number < known)
            continue;
        const struct dictionary *levels =
            review->by_stem ? &data->schema.levels[recast->group.place] : nullptr;
        const size_t group = dictionary_add(&data->groups,
                                            levels && key < levels->size
                                                ? identifier_stem(dictionary_span(levels, key))
                                                : (struct span){(const char *)&key, sizeof key},
                                            0);
        BUFFER_PUSH(&recast->group_codes, int32_t, (int32_t)group);
        TRY(need_memory(number != NONE && group != NONE && !recast->group_codes.failed, error));
    }
    return PERCEP_OK;
}

static percep_status plan_group(struct review *review, size_t column, percep_error *error) {
    struct read_summary *summary = review->data->read_summary;
    review->recast.group = review->verdicts[column].origin;
    review->by_stem = summary->by_stem = review->verdicts[column].by_stem;
    struct scan scan = scan_plan(view_of(review->data), review->request->options, "profiling", 0);
    scan.context = review;
    scan.commit = list_groups;
    TRY(scan_run(&scan, error));
    summary->groups = review->data->groups.size;
    buffer_text(&summary->group, dictionary_name(&review->data->schema.names, column));
    return need_memory(!summary->group.failed, error);
}

static bool plan_sentinels(struct review *review, size_t column) {
    struct recast *recast = &review->recast;
    struct read_summary *summary = review->data->read_summary;
    const struct range *range = &review->verdicts[column].range;
    const struct span name = dictionary_span(&review->data->schema.names, column);
    bool enough = true;
    for (size_t i = 0; enough && i < range->sentinel_count; i++) {
        const struct sentinel sentinel = {recast->inputs[ROLE_NUMBER].size / sizeof(struct origin),
                                          (float)range->sentinels[i].value};
        buffer_add(&recast->sentinels, &sentinel, sizeof sentinel);
        enough = !recast->sentinels.failed &&
                 read_summary_sentinel(summary, name, sentinel.value, range->sentinels[i].cells);
        recast->type = recast->type == PERCEP_UINT8 ? PERCEP_FLOAT32 : recast->type;
    }
    return enough;
}

static percep_status plan_column(struct review *review, size_t column, percep_error *error) {
    struct verdict *verdict = &review->verdicts[column];
    struct recast *recast = &review->recast;
    if (verdict->role == ROLE_GROUP && verdict->origin.role != ROLE_GROUP)
        return plan_group(review, column, error);
    if (!role_is_input(verdict->role))
        return PERCEP_OK;
    if (verdict->leaks && schema_inputs(&review->data->schema) > 1)
        warn_user(&review->request->options->listener,
                  "column '%s' alone gives the label away; if it would not be known in time for a "
                  "prediction, leave it out",
                  dictionary_name(&review->data->schema.names, column));
    TRY(need_memory(verdict->role != ROLE_NUMBER || plan_sentinels(review, column), error));
    recast->type = verdict->origin.numbers ? PERCEP_FLOAT64 : recast->type;
    buffer_add(&recast->inputs[verdict->role], &verdict->origin, sizeof verdict->origin);
    TRY(need_memory(!recast->inputs[verdict->role].failed, error));
    verdict->origin.numbers = nullptr;
    return PERCEP_OK;
}

static void recast_schema(struct review *review) {
    percep_schema *schema = &review->data->schema;
    struct origin *texts = (struct origin *)review->recast.inputs[ROLE_TEXT].bytes;
    size_t counts[ROLE_COUNT] = {};
    for (size_t j = 0; j < schema->names.size; j++) {
        const struct verdict *verdict = &review->verdicts[j];
        struct dictionary *levels = verdict->origin.role == ROLE_CATEGORY
                                        ? &schema->levels[verdict->origin.place]
                                        : nullptr;
        const size_t place = counts[verdict->role]++;
        schema->roles.bytes[j] = (char)verdict->role;
        if (levels && verdict->role == ROLE_CATEGORY)
            schema->levels[place] = *levels;
        else if (levels && verdict->role == ROLE_TEXT)
            texts[place].levels = *levels;
        else if (levels)
            dictionary_free(levels);
    }
    schema->numbers = counts[ROLE_NUMBER];
    schema->categories = counts[ROLE_CATEGORY];
    schema->texts = counts[ROLE_TEXT];
}

/* A spool's rows are recast as they are read back, but must count as large as they would in memory.
 */
static percep_status recast_spool(struct review *review, percep_error *error) {
    percep_data *data = review->data;
    const struct recast *recast = &review->recast;
    const size_t size = type_size(data->spool->type);
    const size_t before = data->block.columns * size + recast->old_categories * sizeof(int32_t);
    const size_t after =
        data->schema.numbers * MAX(size, type_size(recast->type)) +
        (data->schema.categories + (recast->group.role != ROLE_UNUSED)) * sizeof(int32_t);
    data->bytes += data->rows * (after - before);
    data->block.columns = data->schema.numbers;
    TRY(need_memory(data->spool->recast = duplicate(recast, 1, sizeof *recast), error));
    review->recast = (struct recast){};
    return PERCEP_OK;
}

static percep_status recast_data(struct review *review, percep_error *error) {
    percep_data *data = review->data;
    struct recast *recast = &review->recast;
    *recast = (struct recast){data->schema.categories, data->schema.texts, data->copied.size,
                              .type = PERCEP_UINT8};
    for (size_t j = 0; j < data->schema.names.size; j++)
        TRY(plan_column(review, j, error));
    recast_schema(review);
    if (recast->sentinels.size)
        buffer_add(&data->schema.sentinels, recast->sentinels.bytes, recast->sentinels.size);
    TRY(need_memory(!data->schema.sentinels.failed, error));
    if (data->spool)
        return recast_spool(review, error);
    TRY(need_memory(recast_block(recast, &data->block), error));
    return data_settle(data, error);
}

/* Rows on other machines cannot be rewritten. Only identifiers do harm there. */
static percep_status refuse_late_identifiers(const struct review *review,
                                             const struct finding *findings, percep_error *error) {
    const percep_schema *schema = &review->data->schema;
    for (size_t j = 0; j < schema->names.size; j++) {
        if (review->verdicts[j].role != ROLE_CATEGORY || findings[j].given || findings[j].declared)
            continue;
        const struct dictionary *levels = &schema->levels[review->verdicts[j].origin.place];
        if (hardly_repeat(levels->size, review->data->rows) && levels->size > SAMPLE_BYTES / 1024)
            return fail(error, PERCEP_BAD_DATA,
                        "column '%s' hardly repeats after the first rows; use --ignore if it is an "
                        "identifier, or else --categorical",
                        dictionary_name(&schema->names, j));
    }
    return PERCEP_OK;
}

static percep_status summarise(const struct review *review, percep_error *error) {
    const percep_schema *schema = &review->data->schema;
    struct read_summary *summary = review->data->read_summary;
    summary->inferred = true;
    summary->numbers = schema->numbers;
    summary->categories = schema->categories;
    summary->texts = schema->texts;
    for (size_t j = 0; j < schema->names.size; j++) {
        const struct span name = dictionary_span(&schema->names, j);
        if (!review->verdicts[j].reason)
            continue;
        TRY(need_memory(read_summary_leave_out(summary, name, review->verdicts[j].reason), error));
        const size_t counted = dictionary_find(summary->counts, name);
        if (counted != NONE)
            dictionary_entry(summary->counts, counted)->count = 0;
    }
    return PERCEP_OK;
}

static percep_status run(struct review *review, const struct inference *inference,
                         percep_error *error) {
    const percep_schema *schema = &review->data->schema;
    const struct finding *findings = (const struct finding *)inference->findings.bytes;
    size_t places[ROLE_COUNT] = {};
    for (size_t j = 0; j < schema->names.size; j++) {
        const enum role role = schema_role(schema, j);
        review->verdicts[j] =
            (struct verdict){{role, .place = places[role]++}, role, .reason = findings[j].reason};
    }
    if (review->request->reviewed) {
        TRY(verdicts_reach(review->request, inference, review->data, review->verdicts, error));
        TRY(recast_data(review, error));
    } else {
        TRY(refuse_late_identifiers(review, findings, error));
    }
    return summarise(review, error);
}

percep_status review_columns(const struct request *request, const struct inference *inference,
                             percep_data *data, percep_error *error) {
    if (!inference->findings.size)
        return PERCEP_OK;
    struct review review = {request, .data = data};
    TRY(need_memory(NEW(review.verdicts, data->schema.names.size), error));
    const percep_status status = run(&review, inference, error);
    for (size_t j = 0; j < data->schema.names.size; j++)
        free(review.verdicts[j].origin.numbers);
    free(review.verdicts);
    recast_free(&review.recast);
    return status;
}
