#include "data/project.h"

#include "base/number.h"
#include "data/recast.h"

static enum role role_at(const percep_schema *schema, size_t column) {
    return schema->names.size ? schema_role(schema, column) : ROLE_NUMBER;
}

bool schema_keep_inputs(percep_schema *narrow, const percep_schema *schema, const uint8_t *kept) {
    *narrow = (percep_schema){.named = schema->named, .exact = schema->exact};
    const struct sentinel *sentinels = (const struct sentinel *)schema->sentinels.bytes;
    size_t places[ROLE_COUNT] = {[ROLE_CATEGORY] = schema->numbers};
    for (size_t j = 0; j < (schema->names.size ? schema->names.size : schema->numbers); j++) {
        const enum role role = role_at(schema, j);
        const size_t place = places[role]++;
        const bool dropped = role_is_input(role) && !kept[place];
        for (size_t i = 0;
             role == ROLE_NUMBER && !dropped && i < schema->sentinels.size / sizeof *sentinels; i++)
            if (sentinels[i].input == place)
                buffer_add(&narrow->sentinels,
                           &(struct sentinel){narrow->numbers, sentinels[i].value},
                           sizeof *sentinels);
        const struct number_text number = number_format((double)j + 1);
        if (!schema_add_column(narrow,
                               schema->names.size ? dictionary_span(&schema->names, j)
                                                  : span_of(number.text),
                               dropped ? ROLE_UNUSED : role))
            return false;
    }
    return !narrow->sentinels.failed && schema_set_missing(narrow, schema->missing) &&
           schema_finish(narrow);
}

struct projection {
    struct recast recast;
    struct block piece;
    struct block *whole;
};

/* A row that no scan visits gets a weight of 0, and the values of the next. */
static percep_status add_rows(void *context, size_t worker, const struct rows *rows,
                              percep_error *error) {
    struct projection *job = context;
    struct block *piece = &job->piece;
    block_clear(piece);
    piece->type = rows->block->type;
    piece->columns = rows->block->columns;
    struct buffer weights = {};
    for (size_t i = 0; i < rows->count; i++)
        for (size_t row = block_row_number(rows->block, rows->index[i]);
             job->whole->rows + piece->rows <= row &&
             block_append(piece, rows->block, rows->index[i], 1);)
            BUFFER_PUSH(&weights, double,
                        job->whole->rows + piece->rows > row
                            ? block_weight(rows->block, rows->index[i])
                            : 0);
    if (block_has(piece, PART_WEIGHTS) && weights.size == piece->parts[PART_WEIGHTS].size)
        memcpy(piece->parts[PART_WEIGHTS].bytes, weights.bytes, weights.size);
    piece->parts[PART_NUMBERS].size = 0;
    const bool enough = !weights.failed && recast_block(&job->recast, piece);
    buffer_free(&weights);
    job->whole->type = piece->type;
    return need_memory(enough && block_append(job->whole, piece, 0, piece->rows), error);
}

static bool plan(const percep_data *data, const percep_schema *narrow, percep_data *projected,
                 struct recast *recast) {
    percep_schema *schema = &projected->schema;
    bool enough = schema_copy_columns(schema, narrow) &&
                  dictionary_add_all(&schema->classes, &data->schema.classes) &&
                  dictionary_add_all(&projected->groups, &data->groups) &&
                  dictionary_add_all(&projected->copied, &data->copied);
    size_t places[ROLE_COUNT] = {};
    for (size_t j = 0, category = 0; enough && j < narrow->names.size; j++) {
        const enum role role = role_at(&data->schema, j);
        const struct origin origin = {role, .place = places[role]++};
        if (!role_is_input(role) || schema_role(narrow, j) != role)
            continue;
        buffer_add(&recast->inputs[role], &origin, sizeof origin);
        enough = !recast->inputs[role].failed &&
                 (role != ROLE_CATEGORY || dictionary_add_all(&schema->levels[category++],
                                                              &data->schema.levels[origin.place]));
    }
    projected->classes_in_order = data->classes_in_order;
    projected->time_cell = data->time_cell;
    projected->subgroup_cell = data->subgroup_cell;
    projected->block.columns = schema->numbers;
    return enough;
}

percep_status data_project(const percep_data *data, const percep_schema *narrow,
                           const percep_options *options, percep_data **projected,
                           percep_error *error) {

    TRY(need_memory(NEW(*projected, 1), error));
    struct projection job = {{data->schema.categories, .type = PERCEP_UINT8},
                             .whole = &(*projected)->block};
    struct scan scan = scan_plan(view_of(data), options, "selecting", 0);
    scan.context = &job;
    scan.commit = add_rows;
    const percep_status status =
        plan(data, narrow, *projected, &job.recast) ? scan_run(&scan, error) : fail_memory(error);
    recast_free(&job.recast);
    block_free(&job.piece);
    TRY(status);
    return data_settle(*projected, error);
}
