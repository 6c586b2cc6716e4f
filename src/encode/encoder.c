#include "encode/encoder.h"

#include "parallel/communicator.h"

#define DECLARE(name) extern const struct transform name##_transform;
#define LIST(name) &name##_transform,
TRANSFORMS(DECLARE)

percep_status encoder_init(struct encoder *encoder, bool double_precision, percep_error *error) {
    static const struct transform *const transforms[] = {TRANSFORMS(LIST)};
    encoder->simd = simd_choose(double_precision);
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        TRY(need_memory(encoder->transformers[t] = allocate(1, transforms[t]->size), error));
        *encoder->transformers[t] =
            (struct transformer){transforms[t], &encoder->schema, .simd = encoder->simd};
    }
    return PERCEP_OK;
}

percep_status encoder_fit(struct encoder *encoder, struct view view, const percep_options *settings,
                          size_t outputs, struct encoder_facts *facts, percep_error *error) {
    *facts = (struct encoder_facts){0};
    TRY(encoder_init(encoder, settings->precision == PRECISION_DOUBLE, error));
    TRY(need_memory(schema_copy_columns(&encoder->schema, &view.data->schema), error));
    const struct fitting fitting = {
        &encoder->schema, view,    communicator_total(&settings->communicator, view.rows),
        settings,         outputs, facts};
    for (size_t t = 0; t < TRANSFORM_COUNT; t++)
        TRY(encoder->transformers[t]->transform->fit(encoder->transformers[t], &fitting, error));
    return encoder_prepare(encoder, error);
}

percep_status encoder_prepare(struct encoder *encoder, percep_error *error) {
    encoder->schema.single_precision = encoder->simd->real_size == sizeof(float);
    encoder->columns = encoder->slots = 0;
    encoder->affine = true;
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        struct transformer *transformer = encoder->transformers[t];
        for (size_t i = 0; i < MOST_ARRAYS; i++)
            TRY(need_memory(!transformer->arrays[i].failed, error));
        transformer->first_column = encoder->columns;
        transformer->first_slot = encoder->slots;
        TRY(transformer->transform->prepare(transformer, error));
        encoder->columns += transformer->columns;
        encoder->slots += transformer->slots;
        encoder->affine &= t == TRANSFORM_numbers || !(transformer->columns + transformer->slots);
    }
    encoder->width = round_up(encoder->columns, LINE_BYTES / encoder->simd->real_size);
    return PERCEP_OK;
}

percep_status encoder_copy(struct encoder *copy, const struct encoder *encoder,
                           percep_error *error) {
    TRY(encoder_init(copy, !encoder->schema.single_precision, error));
    TRY(need_memory(schema_copy_columns(&copy->schema, &encoder->schema) &&
                        schema_copy_levels(&copy->schema, &encoder->schema) &&
                        dictionary_add_all(&copy->schema.classes, &encoder->schema.classes),
                    error));
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        const struct transformer *source = encoder->transformers[t];
        copy->transformers[t]->slots = source->slots;
        copy->transformers[t]->wide = source->wide;
        TRY(need_memory(arrays_copy(copy->transformers[t]->arrays, source->arrays), error));
    }
    return encoder_prepare(copy, error);
}

void encoder_free(struct encoder *encoder) {
    for (size_t t = 0; t < TRANSFORM_COUNT && encoder->transformers[t]; t++) {
        struct transformer *transformer = encoder->transformers[t];
        if (transformer->transform->release)
            transformer->transform->release(transformer);
        arrays_free(transformer->arrays);
        free(transformer);
    }
    schema_free(&encoder->schema);
    *encoder = (struct encoder){0};
}

static int in_order(const void *left, const void *right) {
    const struct feature *a = left, *b = right;
    if (a->position != b->position)
        return a->position > b->position ? 1 : -1;
    return a->dense != b->dense ? b->dense - a->dense
                                : (a->place > b->place) - (a->place < b->place);
}

bool features_list(const struct encoder *encoder, bool every_index, struct buffer *features) {
    for (size_t t = 0; t < TRANSFORM_COUNT; t++)
        encoder->transformers[t]->transform->list(encoder->transformers[t], every_index, features);
    struct feature *list = (struct feature *)features->bytes;
    const size_t count = features->size / sizeof *list;
    size_t sorted = 1;
    while (sorted < count && in_order(&list[sorted - 1], &list[sorted]) <= 0)
        sorted++;
    if (sorted < count)
        qsort(list, count, sizeof *list, in_order);
    return !features->failed;
}

size_t features_count(const struct encoder *encoder) {
    const struct transformer *numbers = encoder->transformers[TRANSFORM_numbers];
    return encoder->schema.numbers + encoder->columns - numbers->columns + encoder->slots -
           numbers->slots;
}
