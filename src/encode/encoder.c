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
            (struct transformer){transforms[t], &encoder->schema, encoder, .simd = encoder->simd};
    }
    return PERCEP_OK;
}

percep_status encoder_fit(struct encoder *encoder, struct view view, const percep_options *settings,
                          size_t outputs, struct encoder_facts *facts, percep_error *error) {
    *facts = (struct encoder_facts){};
    TRY(encoder_init(encoder, settings->precision == PRECISION_DOUBLE, error));
    TRY(need_memory(schema_copy_columns(&encoder->schema, &view.data->schema), error));
    encoder->rows = communicator_total(&settings->communicator, view.rows);
    const struct fitting fitting = {&encoder->schema, view,    encoder->rows,
                                    settings,         outputs, .facts = facts};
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
    const struct saved_shape *shape =
        encodes_signals(encoder)
            ? ARRAY(encoder->transformers[TRANSFORM_signal], SIGNAL_SHAPE, struct saved_shape)
            : &(struct saved_shape){};
    encoder->schema.window = shape->window;
    encoder->schema.step = shape->step;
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
    copy->rows = encoder->rows;
    return encoder_prepare(copy, error);
}

bool encoder_can_grow(const struct encoder *encoder) {
    bool can = encoder->rows;
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        const struct transformer *transformer = encoder->transformers[t];
        can &= transformer->transform->grow || !(transformer->columns + transformer->slots);
    }
    return can;
}

percep_status encoder_grow(struct encoder *grown, const struct encoder *encoder, struct view view,
                           const percep_options *settings, size_t outputs, percep_error *error) {
    TRY(encoder_check_inputs(encoder, view.data, error));
    TRY(encoder_copy(grown, encoder, error));
    const struct fitting fitting = {
        &grown->schema, view,    communicator_total(&settings->communicator, view.rows),
        settings,       outputs, &(struct encoder_facts){},
        encoder->rows};
    grown->rows += fitting.rows;
    for (size_t t = 0; t < TRANSFORM_COUNT; t++)
        if (grown->transformers[t]->transform->grow)
            TRY(grown->transformers[t]->transform->grow(grown->transformers[t], &fitting, error));
    return encoder_prepare(grown, error);
}

void encoder_move(struct encoder *target, struct encoder *source) {
    encoder_free(target);
    *target = *source;
    *source = (struct encoder){};
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        target->transformers[t]->schema = &target->schema;
        target->transformers[t]->encoder = target;
    }
}

percep_status encoder_check_inputs(const struct encoder *encoder, const percep_data *data,
                                   percep_error *error) {
    const percep_schema *model = &encoder->schema, *given = &data->schema;
    if ((model->target == TARGET_SEQUENCE) != (given->target == TARGET_SEQUENCE))
        return fail(error, PERCEP_BAD_DATA,
                    "a tagger takes sequences of tokens, and no other model does");
    if (schema_takes_token_features(model) != schema_takes_token_features(given) &&
        data->block.parts[PART_TEXT].size > data->rows)
        return fail(error, PERCEP_BAD_DATA, "the model learned from %s, and these tokens are not",
                    schema_takes_token_features(model) ? "tokens that are features"
                                                       : "tokens that are words");
    if (model->categories != given->categories || model->texts != given->texts)
        return fail(
            error, PERCEP_BAD_DATA,
            "the model needs %zu category and %zu text columns, and the data has %zu and %zu",
            model->categories, model->texts, given->categories, given->texts);
    if (data->channels && !encodes_signals(encoder))
        return fail(error, PERCEP_BAD_DATA,
                    "the rows are signals, and the model was not trained on signals");
    if (model->numbers != given->numbers && !given->indexed && !encodes_signals(encoder))
        return fail(error, PERCEP_BAD_DATA,
                    "the model needs %zu numeric columns, and the data has %zu", model->numbers,
                    given->numbers);
    return PERCEP_OK;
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
    *encoder = (struct encoder){};
}

static int in_order(const void *left, const void *right) {
    const struct feature *a = left, *b = right;
    /* Text has no position, and stays last. */
    const int a_part = a->position == NONE ? 2 : feature_marks_missing(a),
              b_part = b->position == NONE ? 2 : feature_marks_missing(b);
    if (a_part != b_part)
        return a_part - b_part;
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
    return encodes_signals(encoder) ? encoder->columns
                                    : encoder->schema.numbers + encoder->columns -
                                          numbers->columns + encoder->slots - numbers->slots;
}
