/* One-hot encoding: a slot for each level of each category column. The levels are in the schema. */
#include "encode/encoder.h"

#include "parallel/communicator.h"

enum { ARRAY_ROWS }; /* a double per slot: how many rows had it; empty in format version 1 */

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
static percep_status keep_levels(struct transformer *transformer, const struct fitting *fitting,
                                 percep_schema *counted, percep_error *error) {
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

    struct buffer *rows = &transformer->arrays[ARRAY_ROWS];
    for (size_t j = 0, slot = 0; j < counted->categories; j++)
        for (size_t level = 0; level < fitting->schema->levels[j].size; level++)
            dictionary_entry(&fitting->schema->levels[j], level)->count =
                (size_t)ARRAY(transformer, ARRAY_ROWS, double)[slot++];
    rows->size = 0;
    for (size_t j = 0; j < counted->categories; j++) {
        struct dictionary *all = &counted->levels[j], *kept = &fitting->schema->levels[j];
        TRY(communicator_merge_names(&fitting->settings->communicator, all, error));
        for (size_t level = 0; level < all->size; level++) {
            dictionary_fetch_ahead(kept, all, level);
            size_t count = dictionary_count(all, level);
            fitting->facts->mean_squared_norm += (double)count / (double)fitting->rows;
            if (count)
                TRY(need_memory(dictionary_add(kept, dictionary_span(all, level), count) != NONE,
                                error));
        }
        /* Later levels come last, so that each keeps its number in an exported header. */
        TRY(need_memory(fitting->earlier_rows || dictionary_sort(kept), error));
        for (size_t level = 0; level < kept->size; level++)
            BUFFER_PUSH(rows, double, (double)dictionary_count(kept, level));
    }
    return PERCEP_OK;
}

static percep_status fit(struct transformer *transformer, const struct fitting *fitting,
                         percep_error *error) {
    percep_schema counted = {};
    percep_status status = fitting->schema->categories
                               ? keep_levels(transformer, fitting, &counted, error)
                               : PERCEP_OK;
    schema_free(&counted);
    return status;
}

static percep_status prepare(struct transformer *transformer, percep_error *error) {
    transformer->slots = 0;
    for (size_t j = 0; j < transformer->schema->categories; j++)
        transformer->slots += transformer->schema->levels[j].size;
    const size_t counts = ARRAY_SIZE(transformer, ARRAY_ROWS, double);
    bool consistent = counts == (transformer->encoder->rows ? transformer->slots : 0);
    for (size_t slot = 0; slot < counts; slot++) {
        const double rows = ARRAY(transformer, ARRAY_ROWS, double)[slot];
        consistent &= rows >= 0 && rows < 1e18;
    }
    return need_consistent(consistent, error);
}

static void trace_slots(const struct transformer *earlier, const struct transformer *grown,
                        size_t *slots) {
    for (size_t j = 0, first = grown->first_slot; j < grown->schema->categories;
         first += grown->schema->levels[j++].size)
        for (size_t level = 0; level < earlier->schema->levels[j].size; level++)
            *slots++ = first + level;
}

static double share_of(const struct transformer *transformer, size_t slot) {
    const double rows = (double)transformer->encoder->rows;
    return rows > 0 ? ARRAY(transformer, ARRAY_ROWS, double)[slot - transformer->first_slot] / rows
                    : 0;
}

static void list(const struct transformer *transformer, bool every_index, struct buffer *features) {
    const percep_schema *schema = transformer->schema;
    for (size_t j = 0, column = 0, slot = transformer->first_slot; j < schema->categories;
         j++, column++) {
        column = schema_next(schema, ROLE_CATEGORY, column);
        for (size_t level = 0; level < schema->levels[j].size; level++, slot++)
            feature_add(features, (struct feature){
                                      ROLE_CATEGORY, j, dictionary_name(&schema->names, column),
                                      dictionary_name(&schema->levels[j], level), .place = slot,
                                      .deviation = indicator_deviation(share_of(transformer, slot)),
                                      .mean = share_of(transformer, slot), .scale = 1, .used = true,
                                      .position = column});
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
            dictionary_fetch_ahead(&schema->levels[j], levels, code);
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
    entries_end_with_ones(out->entries, real_size, out->ends[0], end);
    return true;
}

const struct transform categories_transform = {
    .arrays = {[ARRAY_ROWS] = {"levels.rows", "F64"}},
    .size = sizeof(struct transformer),
    .shared_size = sizeof(int32_t **),
    .fit = fit,
    .prepare = prepare,
    .apply = apply,
    .list = list,
    .grow = fit,
    .trace_slots = trace_slots,
    .bind = bind,
    .unbind = unbind,
    .unseen_notice = "ignored %zu category value%s unseen in training"};
