/* One-hot encoding: a slot for each level of each category column. The levels are in the schema. */
#include "encode/transform.h"

#include "parallel/communicator.h"

static percep_status count_levels(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    const percep_schema *counted = context;
    for (size_t i = 0; i < rows->count; i++) {
        const int32_t *codes =
            PART(rows->block, PART_CODES, int32_t) + rows->index[i] * counted->categories;
        for (size_t j = 0; j < counted->categories; j++)
            if (codes[j] >= 0)
                dictionary_entry(&counted->levels[j], (size_t)codes[j])->count++;
    }
    return PERCEP_OK;
}

/* Keeps the levels that these rows have, so that nothing is known of held-out rows. */
static percep_status keep_levels(const struct fitting *fitting, percep_schema *counted,
                                 percep_error *error) {
    const percep_schema *schema = &fitting->view.data->schema;
    TRY(need_memory(schema_copy_columns(counted, schema) && schema_copy_levels(counted, schema),
                    error));
    for (size_t j = 0; j < counted->categories; j++)
        for (size_t level = 0; level < counted->levels[j].size; level++)
            dictionary_entry(&counted->levels[j], level)->count = 0;
    struct scan scan = scan_plan(fitting->view, fitting->settings, "profiling", 0);
    scan.context = counted;
    scan.commit = count_levels;
    TRY(scan_run(&scan, error));

    for (size_t j = 0; j < counted->categories; j++) {
        struct dictionary *all = &counted->levels[j], *kept = &fitting->schema->levels[j];
        TRY(communicator_merge_names(&fitting->settings->communicator, all, error));
        for (size_t level = 0; level < all->size; level++) {
            size_t count = dictionary_count(all, level);
            fitting->facts->mean_squared_norm += (double)count / (double)fitting->rows;
            if (count)
                TRY(need_memory(dictionary_add(kept, dictionary_span(all, level), count) != NONE,
                                error));
        }
        TRY(need_memory(dictionary_sort(kept), error));
    }
    return PERCEP_OK;
}

static percep_status fit(struct transformer *transformer, const struct fitting *fitting,
                         percep_error *error) {
    percep_schema counted = {0};
    percep_status status =
        fitting->schema->categories ? keep_levels(fitting, &counted, error) : PERCEP_OK;
    schema_free(&counted);
    return status;
}

static percep_status prepare(struct transformer *transformer, percep_error *error) {
    transformer->slots = 0;
    for (size_t j = 0; j < transformer->schema->categories; j++)
        transformer->slots += transformer->schema->levels[j].size;
    return PERCEP_OK;
}

static void list(const struct transformer *transformer, bool every_index, struct buffer *features) {
    const percep_schema *schema = transformer->schema;
    for (size_t j = 0, column = 0, slot = transformer->first_slot; j < schema->categories;
         j++, column++) {
        column = schema_next(schema, ROLE_CATEGORY, column);
        for (size_t level = 0; level < schema->levels[j].size; level++)
            feature_add(features, (struct feature){
                                      ROLE_CATEGORY, j, dictionary_name(&schema->names, column),
                                      dictionary_name(&schema->levels[j], level), .place = slot++,
                                      .scale = 1, .used = true, .position = column});
    }
}

/* `shared` points at a table for each column: the slot of each of the data's codes from CODE_UNSEEN
 * on, or -1. */
static percep_status bind(struct binding *binding, percep_error *error) {
    const percep_schema *schema = binding->transformer->schema;
    int32_t **tables = NEW(*(int32_t ***)binding->shared, schema->categories);
    TRY(need_memory(tables, error));
    for (size_t j = 0, first = binding->transformer->first_slot; j < schema->categories; j++) {
        const struct dictionary *levels = &binding->data->schema.levels[j];
        TRY(need_memory(NEW(tables[j], levels->size - CODE_UNSEEN), error));
        tables[j][0] = tables[j][CODE_MISSING - CODE_UNSEEN] = -1;
        for (size_t code = 0; code < levels->size; code++) {
            size_t level = dictionary_find(&schema->levels[j], dictionary_span(levels, code));
            tables[j][code - CODE_UNSEEN] = level == NONE ? -1 : (int32_t)(first + level);
        }
        first += schema->levels[j].size;
    }
    return PERCEP_OK;
}

static void unbind(struct binding *binding) {
    int32_t **tables = *(int32_t ***)binding->shared;
    for (size_t j = 0; tables && j < binding->transformer->schema->categories; j++)
        free(tables[j]);
    free(tables);
}

static bool apply(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out) {
    const size_t columns = binding->transformer->schema->categories,
                 real_size = binding->transformer->simd->real_size;
    int32_t *const *tables = *(int32_t ***)binding->shared;
    if (!entries_reserve(out->entries, rows->count * columns, real_size))
        return false;
    int32_t *restrict slots = (int32_t *)out->entries->slots.bytes;
    size_t end = out->ends[0];
    for (size_t i = 0; i < rows->count; out->ends[++i] = end) {
        const int32_t *codes = PART(rows->block, PART_CODES, int32_t) + rows->index[i] * columns;
        const size_t full = end + columns;
        for (size_t j = 0; j < columns; j++) {
            slots[end] = tables[j][codes[j] - CODE_UNSEEN];
            end += slots[end] >= 0;
        }
        for (size_t j = 0; end < full && j < columns; j++)
            *out->unseen += tables[j][codes[j] - CODE_UNSEEN] < 0 && codes[j] != CODE_MISSING;
    }
    void *values = out->entries->values.bytes;
    for (size_t entry = out->ends[0]; entry < end; entry++)
        real_set(values, real_size, entry, 1);
    out->entries->slots.size = end * sizeof *slots;
    out->entries->values.size = end * real_size;
    return true;
}

const struct transform categories_transform = {
    .size = sizeof(struct transformer),
    .shared_size = sizeof(int32_t **),
    .fit = fit,
    .prepare = prepare,
    .apply = apply,
    .list = list,
    .bind = bind,
    .unbind = unbind,
    .unseen_notice = "ignored %zu category value%s unseen in training"};
