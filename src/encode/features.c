#include "encode/features.h"

static struct feature number_feature(const struct encoder *encoder, size_t input,
                                     const char *name) {
    struct feature feature = {ROLE_NUMBER, input, name, .place = input, .scale = 1};
    if (!encoder_all_dense(encoder))
        feature.place = keymap_find(&encoder->column_of, (uint32_t)input);
    feature.dense = feature.place != NONE;
    if (feature.dense) {
        feature.shift = ARRAY(encoder, ARRAY_SHIFT, double)[feature.place];
        feature.scale = ARRAY(encoder, ARRAY_SCALE, double)[feature.place];
        feature.used = ARRAY(encoder, ARRAY_LOW, double)[feature.place] != feature.shift ||
                       ARRAY(encoder, ARRAY_HIGH, double)[feature.place] != feature.shift;
        return feature;
    }
    feature.place = encoder->slot_of.size ? keymap_find(&encoder->slot_of, (uint32_t)input) : input;
    if (feature.place == NONE)
        return feature;
    if (encoder->arrays[ARRAY_SLOT_SCALE].size)
        feature.scale = ARRAY(encoder, ARRAY_SLOT_SCALE, float)[feature.place];
    feature.used = !encoder->arrays[ARRAY_SLOT_SEEN].size ||
                   ARRAY(encoder, ARRAY_SLOT_SEEN, uint8_t)[feature.place];
    return feature;
}

static void add(struct buffer *features, struct feature feature) {
    buffer_add(features, &feature, sizeof feature);
}

static int by_input(const void *left, const void *right) {
    const struct feature *a = left, *b = right;
    return (a->input > b->input) - (a->input < b->input);
}

static void list_unnamed(const struct encoder *encoder, bool every_index, struct buffer *features) {
    const struct keymap *map = &encoder->slot_of;
    bool placed_only = map->size && !every_index;
    for (size_t i = 0; i < (placed_only ? map->size : encoder->schema.numbers); i++)
        add(features, number_feature(encoder, placed_only ? keymap_keys(map)[i] : i, NULL));
    if (placed_only && !features->failed)
        qsort(features->bytes, map->size, sizeof(struct feature), by_input);
}

bool features_list(const struct encoder *encoder, bool every_index, struct buffer *features) {
    const percep_schema *schema = &encoder->schema;
    if (!schema->names.size)
        list_unnamed(encoder, every_index, features);
    for (size_t column = 0, number = 0, category = 0; column < schema->names.size; column++) {
        const char *name = dictionary_name(&schema->names, column);
        if (schema_role(schema, column) == ROLE_NUMBER)
            add(features, number_feature(encoder, number++, name));
        if (schema_role(schema, column) != ROLE_CATEGORY)
            continue;
        for (size_t level = 0; level < schema->levels[category].size; level++)
            add(features, (struct feature){ROLE_CATEGORY, category, name,
                                           dictionary_name(&schema->levels[category], level),
                                           .place = encoder->level_starts[category] + level,
                                           .scale = 1, .used = true});
        category++;
    }
    for (size_t slot = encoder->level_starts[schema->categories]; slot < encoder->slots; slot++)
        add(features, (struct feature){ROLE_TEXT, .place = slot, .scale = 1, .used = true});
    return !features->failed;
}

size_t features_count(const struct encoder *encoder) {
    return encoder->schema.numbers + encoder->slots - encoder->number_slots;
}

size_t features_seen(const struct encoder *encoder) {
    const struct keymap *map = &encoder->slot_of;
    if (!encoder->schema.indexed)
        return features_count(encoder);
    size_t seen = 0;
    for (size_t i = 0; i < (map->size ? map->size : encoder->schema.numbers); i++)
        seen += number_feature(encoder, map->size ? keymap_keys(map)[i] : i, NULL).used;
    return seen;
}

bool features_have_input(const struct encoder *encoder, size_t input) {
    if (input >= encoder->schema.numbers)
        return false;
    struct feature feature = number_feature(encoder, input, NULL);
    return feature.used || feature.shift != 0 || !encoder->schema.indexed;
}

void feature_name(const struct feature *feature, struct buffer *name) {
    if (feature->column)
        buffer_text(name, feature->column);
    else if (feature->role == ROLE_NUMBER)
        buffer_print(name, "%zu", feature->input);
    if (feature->level)
        buffer_print(name, "=%s", feature->level);
}
