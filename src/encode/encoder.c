#include "encode/encoder.h"

static bool keys_fit(const struct encoder *encoder, enum encoder_array array, size_t count) {
    size_t size = ARRAY_SIZE(encoder, array, uint32_t);
    for (size_t i = 0; i < size; i++)
        if (ARRAY(encoder, array, uint32_t)[i] >= encoder->schema.numbers)
            return false;
    return size == count;
}

static bool consistent(const struct encoder *encoder) {
    const struct buffer *arrays = encoder->arrays;
    const size_t numbers = encoder->schema.numbers, slots = encoder->number_slots;
    for (enum encoder_array array = ARRAY_SHIFT; array <= ARRAY_HIGH; array++)
        if (arrays[array].size != encoder->columns * sizeof(double))
            return false;
    bool all_dense = !slots && !arrays[ARRAY_COLUMN_INPUTS].size && encoder->columns == numbers;
    bool slots_in_place = slots == numbers && !arrays[ARRAY_SLOT_INPUTS].size;
    bool unscaled = !arrays[ARRAY_SLOT_SCALE].size && (all_dense || !encoder->columns);
    return numbers <= INT32_MAX &&
           (!slots || (!encoder->schema.categories && !encoder->schema.texts &&
                       !arrays[ARRAY_NGRAM_KEYS].size)) &&
           (all_dense || (keys_fit(encoder, ARRAY_COLUMN_INPUTS, encoder->columns) && slots)) &&
           (slots_in_place || keys_fit(encoder, ARRAY_SLOT_INPUTS, slots)) &&
           (unscaled || ARRAY_SIZE(encoder, ARRAY_SLOT_SCALE, float) == slots) &&
           (!arrays[ARRAY_SLOT_SEEN].size || arrays[ARRAY_SLOT_SEEN].size == slots) &&
           arrays[ARRAY_NGRAM_KEYS].size == arrays[ARRAY_NGRAM_WEIGHTS].size;
}

static bool prepare_scaling(struct encoder *encoder) {
    size_t size = encoder->wide ? sizeof(double) : encoder->simd->real_size;
    size_t padded = round_up(encoder->columns, LINE_BYTES / sizeof(float));
    free((void *)encoder->scaling.shift);
    char *memory = allocate(3 * padded, size);
    encoder->scaling = (struct scaling){.shift = memory};
    if (!memory)
        return false;
    for (size_t j = 0; j < encoder->columns; j++) {
        double shift = ARRAY(encoder, ARRAY_SHIFT, double)[j];
        double scale = ARRAY(encoder, ARRAY_SCALE, double)[j];
        real_set(memory, size, j, shift);
        real_set(memory, size, padded + j, scale);
        real_set(memory, size, 2 * padded + j,
                 (ARRAY(encoder, ARRAY_FILL, double)[j] - shift) * scale);
    }
    encoder->scaling =
        (struct scaling){memory, memory + padded * size, memory + 2 * padded * size, encoder->wide};
    return true;
}

static bool index_keys(struct keymap *map, const struct encoder *encoder,
                       enum encoder_array array) {
    keymap_free(map);
    return keymap_add_all(map, ARRAY(encoder, array, uint32_t),
                          ARRAY_SIZE(encoder, array, uint32_t));
}

percep_status encoder_prepare(struct encoder *encoder, percep_error *error) {
    const percep_schema *schema = &encoder->schema;
    for (enum encoder_array array = 0; array < ARRAY_COUNT; array++)
        TRY(need_memory(!encoder->arrays[array].failed, error));
    encoder->simd = simd_choose(encoder->double_precision);
    encoder->schema.single_precision = !encoder->double_precision;
    encoder->columns = ARRAY_SIZE(encoder, ARRAY_SHIFT, double);
    encoder->width = round_up(encoder->columns, LINE_BYTES / encoder->simd->real_size);
    if (!consistent(encoder))
        return fail(error, PERCEP_BAD_MODEL, "the parts of the encoder do not fit together");

    free(encoder->level_starts);
    TRY(need_memory(NEW(encoder->level_starts, schema->categories + 1), error));
    encoder->level_starts[0] = encoder->number_slots;
    for (size_t i = 0; i < schema->categories; i++)
        encoder->level_starts[i + 1] = encoder->level_starts[i] + schema->levels[i].size;
    encoder->slots =
        encoder->level_starts[schema->categories] + ARRAY_SIZE(encoder, ARRAY_NGRAM_KEYS, uint32_t);
    return need_memory(prepare_scaling(encoder) &&
                           index_keys(&encoder->column_of, encoder, ARRAY_COLUMN_INPUTS) &&
                           index_keys(&encoder->slot_of, encoder, ARRAY_SLOT_INPUTS) &&
                           index_keys(&encoder->ngram_of, encoder, ARRAY_NGRAM_KEYS),
                       error);
}

percep_status encoder_copy(struct encoder *copy, const struct encoder *encoder,
                           percep_error *error) {
    *copy = (struct encoder){.double_precision = encoder->double_precision,
                             .wide = encoder->wide,
                             .number_slots = encoder->number_slots};
    TRY(need_memory(schema_copy_columns(&copy->schema, &encoder->schema) &&
                        schema_copy_levels(&copy->schema, &encoder->schema) &&
                        dictionary_add_all(&copy->schema.classes, &encoder->schema.classes),
                    error));
    for (enum encoder_array array = 0; array < ARRAY_COUNT; array++)
        if (encoder->arrays[array].size)
            buffer_add(&copy->arrays[array], encoder->arrays[array].bytes,
                       encoder->arrays[array].size);
    return encoder_prepare(copy, error);
}

void encoder_free(struct encoder *encoder) {
    schema_free(&encoder->schema);
    for (enum encoder_array array = 0; array < ARRAY_COUNT; array++)
        buffer_free(&encoder->arrays[array]);
    free(encoder->level_starts);
    free((void *)encoder->scaling.shift);
    keymap_free(&encoder->column_of);
    keymap_free(&encoder->slot_of);
    keymap_free(&encoder->ngram_of);
    *encoder = (struct encoder){0};
}
