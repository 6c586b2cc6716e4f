/* A slot for each dense number that some training rows had and others lacked. */
#include "encode/missing.h"

#include "encode/numbers.h"

enum { ARRAY_INPUTS };

struct indicators {
    struct transformer base;
    struct keymap slot_of;
};

static percep_status fit(struct transformer *base, const struct fitting *fitting,
                         percep_error *error) {
    const struct number_scaler *scaler = numbers_of(base->encoder);
    for (size_t j = 0; fitting->settings->scale == SCALE_AUTO && j < scaler->base.columns; j++) {
        const double present = scaler_at(scaler, ARRAY_PRESENT, j),
                     rows = (double)base->encoder->rows;
        const uint32_t input = (uint32_t)scaler_input(scaler, j);
        if (present == 0 || present == rows ||
            keymap_find(&((struct indicators *)base)->slot_of, input) != NONE)
            continue;
        BUFFER_PUSH(&base->arrays[ARRAY_INPUTS], uint32_t, input);
        fitting->facts->mean_squared_norm += 1 - present / rows;
    }
    return PERCEP_OK;
}

static size_t column_of(const struct transformer *base, uint32_t input) {
    const struct number_scaler *scaler = numbers_of(base->encoder);
    return scaler_all_dense(scaler) ? input : keymap_find(&scaler->column_of, input);
}

static percep_status prepare(struct transformer *base, percep_error *error) {
    struct keymap *map = &((struct indicators *)base)->slot_of;
    const uint32_t *inputs = ARRAY(base, ARRAY_INPUTS, uint32_t);
    base->slots = ARRAY_SIZE(base, ARRAY_INPUTS, uint32_t);
    keymap_free(map);
    TRY(need_memory(keymap_add_all(map, inputs, base->slots), error));
    bool consistent = map->size == base->slots;
    for (size_t i = 0; i < base->slots; i++)
        consistent &= column_of(base, inputs[i]) <
                      ARRAY_SIZE(&numbers_of(base->encoder)->base, ARRAY_PRESENT, double);
    return need_consistent(consistent, error);
}

static void release(struct transformer *base) {
    keymap_free(&((struct indicators *)base)->slot_of);
}

size_t missing_slot(const struct encoder *encoder, size_t input) {
    const struct transformer *base = encoder->transformers[TRANSFORM_missing];
    const size_t slot = keymap_find(&((const struct indicators *)base)->slot_of, (uint32_t)input);
    return slot == NONE ? NONE : base->first_slot + slot;
}

/* They are listed after all columns, so that the weights of a matrix begin with its columns'. */
static void list(const struct transformer *base, bool every_index, struct buffer *features) {
    const percep_schema *schema = base->schema;
    const size_t first = features->size / sizeof(struct feature);
    for (size_t i = 0; i < base->slots; i++) {
        const uint32_t input = ARRAY(base, ARRAY_INPUTS, uint32_t)[i];
        const double present =
            scaler_at(numbers_of(base->encoder), ARRAY_PRESENT, column_of(base, input));
        feature_add(features,
                    (struct feature){
                        ROLE_NUMBER, input, .level = "missing", .place = base->first_slot + i,
                        .scale = 1, .used = true,
                        .deviation = indicator_deviation(present / (double)base->encoder->rows),
                        .mean = 1 - present / (double)base->encoder->rows, .position = input});
    }
    for (size_t column = 0, input = 0; base->slots && !features->failed &&
                                       (column = schema_next(schema, ROLE_NUMBER, column)) != NONE;
         column++) {
        const size_t slot = missing_slot(base->encoder, input++);
        if (slot == NONE)
            continue;
        struct feature *feature =
            (struct feature *)features->bytes + first + (slot - base->first_slot);
        feature->column = dictionary_name(&schema->names, column);
        feature->position = column;
    }
}

/* These two write a row's slots from `end` on, with room for one more, and return their end. */
[[gnu::always_inline]] static inline size_t mark_dense(const struct transformer *base,
                                                       const struct block *block, percep_type type,
                                                       size_t row, uint32_t *restrict slots,
                                                       size_t end) {
    const uint32_t *inputs = ARRAY(base, ARRAY_INPUTS, uint32_t);
    for (size_t i = 0; i < base->slots; i++) {
        slots[end] = (uint32_t)(base->first_slot + i);
        end += inputs[i] < block->columns && isnan(value_get(PART(block, PART_VALUES, void), type,
                                                             row * block->columns + inputs[i]));
    }
    return end;
}

static size_t mark_sparse(const struct transformer *base, const struct block *block, size_t row,
                          uint32_t *slots, size_t end) {
    const size_t full = end + base->slots;
    for (size_t entry = block_start(block, row); entry < block_start(block, row + 1); entry++) {
        if (!isnan(value_get(PART(block, PART_VALUES, void), block->type, entry)) ||
            block_index(block, entry) > UINT32_MAX)
            continue;
        const size_t slot = missing_slot(base->encoder, block_index(block, entry));
        if (slot != NONE && end < full)
            slots[end++] = (uint32_t)slot;
    }
    return end;
}

static bool apply(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out) {
    const struct transformer *base = binding->transformer;
    const struct block *block = rows->block;
    const size_t real_size = base->simd->real_size;
    if (!entries_reserve(out->entries, rows->count * base->slots + 1, real_size))
        return false;
    uint32_t *slots = (uint32_t *)out->entries->slots.bytes;
    size_t end = out->ends[0];
    for (size_t i = 0; i < rows->count; out->ends[++i] = end) {
        if (!block->columns)
            end = mark_sparse(base, block, rows->index[i], slots, end);
        else if (block->type == PERCEP_FLOAT32)
            end = mark_dense(base, block, PERCEP_FLOAT32, rows->index[i], slots, end);
        else if (block->type == PERCEP_FLOAT64)
            end = mark_dense(base, block, PERCEP_FLOAT64, rows->index[i], slots, end);
    }
    entries_end_with_ones(out->entries, real_size, out->ends[0], end);
    return true;
}

const struct transform missing_transform = {.arrays = {[ARRAY_INPUTS] = {"missing.input", "U32"}},
                                            .size = sizeof(struct indicators),
                                            .fit = fit,
                                            .prepare = prepare,
                                            .apply = apply,
                                            .list = list,
                                            .grow = fit,
                                            .release = release};
