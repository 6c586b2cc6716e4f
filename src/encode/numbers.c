#include "encode/numbers.h"

#include "encode/fit_columns.h"
#include "encode/fit_sparse.h"
#include "encode/grow_sparse.h"
#include "encode/signal.h"
#include "encode/sparse_numbers.h"

struct scratch {
    struct densified densified;
    struct buffer unscaled;
};

static percep_status fit(struct transformer *base, const struct fitting *fitting,
                         percep_error *error) {
    if (fits_signals(fitting))
        return PERCEP_OK;
    if (base->schema->numbers && !fitting->view.data->block.columns)
        TRY(fit_sparse((struct number_scaler *)base, fitting, error));
    return fit_columns((struct number_scaler *)base, fitting, error);
}

static percep_status grow(struct transformer *base, const struct fitting *fitting,
                          percep_error *error) {
    buffer_free(&base->arrays[ARRAY_BOUNDS]);
    TRY(grow_sparse((struct number_scaler *)base, fitting, error));
    return fit_columns((struct number_scaler *)base, fitting, error);
}

static bool keys_fit(const struct number_scaler *scaler, enum number_array array, size_t count) {
    size_t size = ARRAY_SIZE(&scaler->base, array, uint32_t);
    for (size_t i = 0; i < size; i++)
        if (ARRAY(&scaler->base, array, uint32_t)[i] >= scaler->base.schema->numbers)
            return false;
    return size == count;
}

static bool consistent(const struct number_scaler *scaler) {
    const struct buffer *arrays = scaler->base.arrays;
    const size_t numbers = scaler->base.schema->numbers, slots = scaler->base.slots;
    for (enum number_array array = ARRAY_SHIFT; array <= ARRAY_ZEROS; array++) {
        const bool kept = array <= ARRAY_HIGH || scaler->base.encoder->rows;
        if (arrays[array].size != kept * scaler->base.columns * sizeof(double))
            return false;
    }
    for (size_t i = 0; i < ARRAY_SIZE(&scaler->base, ARRAY_BOUNDS, struct bounds); i++) {
        const double input = ARRAY(&scaler->base, ARRAY_BOUNDS, struct bounds)[i].input;
        if (!(input >= 0 && input < (double)numbers))
            return false;
    }
    bool all_dense = !slots && !arrays[ARRAY_COLUMN_INPUTS].size && scaler->base.columns == numbers;
    bool slots_in_place = slots == numbers && !arrays[ARRAY_SLOT_INPUTS].size;
    bool unscaled = !arrays[ARRAY_SLOT_SCALE].size && (all_dense || !scaler->base.columns);
    return numbers <= INT32_MAX &&
           (!slots || (!scaler->base.schema->categories && !scaler->base.schema->texts)) &&
           (all_dense || (keys_fit(scaler, ARRAY_COLUMN_INPUTS, scaler->base.columns) && slots)) &&
           (slots_in_place || keys_fit(scaler, ARRAY_SLOT_INPUTS, slots)) &&
           (unscaled || ARRAY_SIZE(&scaler->base, ARRAY_SLOT_SCALE, float) == slots) &&
           (!arrays[ARRAY_SLOT_SEEN].size || arrays[ARRAY_SLOT_SEEN].size == slots);
}

static bool prepare_scaling(struct number_scaler *scaler) {
    size_t size = scaler->base.wide ? sizeof(double) : scaler->base.simd->real_size;
    size_t padded = round_up(scaler->base.columns, LINE_BYTES / sizeof(float));
    free((void *)scaler->scaling.shift);
    char *memory = allocate(3 * padded, size);
    scaler->scaling = (struct scaling){.shift = memory};
    if (!memory)
        return false;
    for (size_t j = 0; j < scaler->base.columns; j++) {
        double shift = ARRAY(&scaler->base, ARRAY_SHIFT, double)[j];
        double scale = ARRAY(&scaler->base, ARRAY_SCALE, double)[j];
        real_set(memory, size, j, shift);
        real_set(memory, size, padded + j, scale);
        real_set(memory, size, 2 * padded + j,
                 (ARRAY(&scaler->base, ARRAY_FILL, double)[j] - shift) * scale);
    }
    scaler->scaling = (struct scaling){memory, memory + padded * size, memory + 2 * padded * size,
                                       scaler->base.wide};
    return true;
}

static bool index_keys(struct keymap *map, const struct buffer *keys) {
    keymap_free(map);
    return keymap_add_all(map, (const uint32_t *)keys->bytes, keys->size / sizeof(uint32_t));
}

static percep_status prepare(struct transformer *base, percep_error *error) {
    struct number_scaler *scaler = (struct number_scaler *)base;
    base->columns = ARRAY_SIZE(base, ARRAY_SHIFT, double);
    TRY(need_consistent(encodes_signals(base->encoder) ? !base->columns && !base->slots
                                                       : consistent(scaler),
                        error));
    return need_memory(prepare_scaling(scaler) &&
                           index_keys(&scaler->column_of, &base->arrays[ARRAY_COLUMN_INPUTS]) &&
                           index_keys(&scaler->slot_of, &base->arrays[ARRAY_SLOT_INPUTS]),
                       error);
}

static void release(struct transformer *base) {
    struct number_scaler *scaler = (struct number_scaler *)base;
    free((void *)scaler->scaling.shift);
    keymap_free(&scaler->column_of);
    keymap_free(&scaler->slot_of);
    buffer_free(&scaler->suspects);
}

static struct feature number_feature(const struct number_scaler *scaler, size_t input,
                                     const char *name) {
    struct feature feature = {ROLE_NUMBER,    input,      name,
                              .place = input, .scale = 1, .position = input};
    if (!scaler_all_dense(scaler))
        feature.place = keymap_find(&scaler->column_of, (uint32_t)input);
    feature.dense = feature.place != NONE;
    if (feature.dense) {
        feature.shift = ARRAY(&scaler->base, ARRAY_SHIFT, double)[feature.place];
        feature.scale = ARRAY(&scaler->base, ARRAY_SCALE, double)[feature.place];
        feature.fill = ARRAY(&scaler->base, ARRAY_FILL, double)[feature.place];
        feature.low = ARRAY(&scaler->base, ARRAY_LOW, double)[feature.place];
        feature.high = ARRAY(&scaler->base, ARRAY_HIGH, double)[feature.place];
        if (scaler->base.encoder->rows)
            feature.deviation = scaler_at(scaler, ARRAY_DEVIATION, feature.place) * feature.scale;
        feature.used = feature.low != feature.shift || feature.high != feature.shift;
        return feature;
    }
    feature.place = scaler->slot_of.size ? keymap_find(&scaler->slot_of, (uint32_t)input) : input;
    if (feature.place == NONE)
        return feature;
    feature.scaled = scaler->base.arrays[ARRAY_SLOT_SCALE].size;
    if (feature.scaled)
        feature.scale = ARRAY(&scaler->base, ARRAY_SLOT_SCALE, float)[feature.place];
    feature.used = !scaler->base.arrays[ARRAY_SLOT_SEEN].size ||
                   ARRAY(&scaler->base, ARRAY_SLOT_SEEN, uint8_t)[feature.place];
    return feature;
}

/* Whether training saw an input. */
static bool has_input(const struct number_scaler *scaler, size_t input) {
    if (input >= scaler->base.schema->numbers)
        return false;
    struct feature feature = number_feature(scaler, input, nullptr);
    return feature.used || feature.shift != 0 || !scaler->base.schema->indexed;
}

static void list(const struct transformer *base, bool every_index, struct buffer *features) {
    const struct number_scaler *scaler = (const struct number_scaler *)base;
    const percep_schema *schema = base->schema;
    const struct keymap *map = &scaler->slot_of;
    const bool placed_only = map->size && !every_index;
    if (encodes_signals(base->encoder))
        return;
    for (size_t i = 0; !schema->names.size && i < (placed_only ? map->size : schema->numbers); i++)
        feature_add(features,
                    number_feature(scaler, placed_only ? keymap_keys(map)[i] : i, nullptr));
    for (size_t column = 0, input = 0; (column = schema_next(schema, ROLE_NUMBER, column)) != NONE;
         column++) {
        struct feature feature =
            number_feature(scaler, input++, dictionary_name(&schema->names, column));
        feature.position = column;
        feature_add(features, feature);
    }
}

size_t features_seen(const struct encoder *encoder) {
    const struct number_scaler *scaler = numbers_of(encoder);
    const struct keymap *map = &scaler->slot_of;
    if (!encoder->schema.indexed || encodes_signals(encoder))
        return features_count(encoder);
    size_t seen = features_count(encoder) - encoder->schema.numbers;
    for (size_t i = 0; i < (map->size ? map->size : encoder->schema.numbers); i++)
        seen += number_feature(scaler, map->size ? keymap_keys(map)[i] : i, nullptr).used;
    return seen;
}

static bool apply(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out) {
    const struct number_scaler *scaler = (const struct number_scaler *)binding->transformer;
    const struct simd *simd = scaler->base.simd;
    const struct block *block = rows->block;
    struct scratch *scratch = out->scratch;
    struct densified *densified = &scratch->densified;
    struct tile tile = out->dense;
    /* Epochs need not pay for this count. */
    if (binding->data->schema.indexed && binding->data->lazy.scan)
        for (size_t entry = 0; entry < block_start(block, block->rows); entry++)
            *out->unseen += !has_input(scaler, block_index(block, entry));
    if (scaler->base.slots) {
        if (!numbers_encode(scaler, rows, out->entries, out->ends, &scratch->unscaled, densified))
            return false;
        if (densified->rows.rows) {
            simd->scale_rows(&densified->rows, densified->positions, &scaler->scaling, &tile);
            return true;
        }
    }
    for (size_t done = 0; scaler->base.columns && done < rows->count; done += tile.rows) {
        struct dense_rows source;
        struct rows some = rows_after(*rows, done);
        if (!densify(densified, scaler, &some, &source))
            return false;
        tile.rows = some.count;
        tile.dense = (char *)out->dense.dense + done * tile.width * simd->real_size;
        simd->scale_rows(&source, some.index, &scaler->scaling, &tile);
    }
    return true;
}

static void unbind(struct binding *binding) {
    for (size_t worker = 0; worker < binding->workers; worker++) {
        struct scratch *scratch = binding_scratch(binding, worker);
        densified_free(&scratch->densified);
        buffer_free(&scratch->unscaled);
    }
}

const struct transform numbers_transform = {
    .arrays = {[ARRAY_SHIFT] = {"columns.shift", "F64"},
               [ARRAY_SCALE] = {"columns.scale", "F64"},
               [ARRAY_FILL] = {"columns.fill", "F64"},
               [ARRAY_LOW] = {"columns.low", "F64"},
               [ARRAY_HIGH] = {"columns.high", "F64"},
               [ARRAY_DEVIATION] = {"columns.deviation", "F64"},
               [ARRAY_PRESENT] = {"columns.present", "F64"},
               [ARRAY_ZEROS] = {"columns.zeros", "F64"},
               [ARRAY_COLUMN_INPUTS] = {"columns.input", "U32"},
               [ARRAY_SLOT_INPUTS] = {"slots.input", "U32"},
               [ARRAY_SLOT_SCALE] = {"slots.scale", "F32"},
               [ARRAY_SLOT_SEEN] = {"slots.seen", "U8"},
               [ARRAY_BOUNDS] = {"numbers.bounds", "F64"}},
    .size = sizeof(struct number_scaler),
    .scratch_size = sizeof(struct scratch),
    .fit = fit,
    .prepare = prepare,
    .apply = apply,
    .list = list,
    .grow = grow,
    .unbind = unbind,
    .release = release,
    .unseen_notice = "ignored %zu value%s with an index unseen in training"};
