#include "encode/crosses.h"

#include "base/random.h"
#include "encode/numbers.h"
#include "encode/text.h"

enum { NO_SIDE = UINT32_MAX, MOST_NAMED_SLOTS = 1024 };

/* One of the features that the other transforms made. Sides are numbered here in order of use. */
struct factor {
    uint32_t side, level;
};
struct range {
    uint32_t a, b, first, slots, stride;
};

struct crosser {
    struct transformer base;
    struct factor *factors; /* for each dense column, then each earlier slot */
    struct range *ranges;
    struct keymap sides;
    struct dictionary names; /* of each cross; then of the pairs of values of those with few */
};

struct item {
    uint32_t level;
    float value;
};
struct scratch {
    struct buffer items[MOST_SIDES];
};

static void release(struct transformer *base) {
    struct crosser *crosser = (struct crosser *)base;
    free(crosser->factors);
    free(crosser->ranges);
    keymap_free(&crosser->sides);
    dictionary_free(&crosser->names);
    crosser->factors = nullptr;
    crosser->ranges = nullptr;
}

static void place_factor(const struct crosser *crosser, size_t place, size_t side,
                         uint32_t *levels) {
    const size_t number = keymap_find(&crosser->sides, (uint32_t)side);
    if (number != NONE)
        crosser->factors[place] = (struct factor){(uint32_t)number, levels[number]++};
}

static void find_factors(const struct crosser *crosser, uint32_t *levels) {
    const struct encoder *encoder = crosser->base.encoder;
    const percep_schema *schema = &encoder->schema;
    const struct number_scaler *scaler = numbers_of(encoder);
    const size_t columns = crosser->base.first_column;
    for (size_t i = 0; i < columns + crosser->base.first_slot; i++)
        crosser->factors[i].side = NO_SIDE;
    for (size_t j = 0; j < scaler->base.columns; j++)
        place_factor(crosser, j, scaler_input(scaler, j) >> (schema->indexed ? NAMESPACE_SHIFT : 0),
                     levels);
    for (size_t slot = 0; schema->indexed && slot < scaler->base.slots; slot++)
        place_factor(crosser, columns + slot,
                     scaler->slot_of.size ? keymap_keys(&scaler->slot_of)[slot] >> NAMESPACE_SHIFT
                                          : 0,
                     levels);
    for (size_t j = 0, slot = encoder->transformers[TRANSFORM_categories]->first_slot;
         j < schema->categories; j++)
        for (size_t level = 0; level < schema->levels[j].size; level++)
            place_factor(crosser, columns + slot++, schema->numbers + j, levels);
    const struct transformer *text = encoder->transformers[TRANSFORM_text];
    for (size_t i = 0; i < text->slots; i++)
        if (ngram_is_of_words(encoder, i))
            place_factor(crosser, columns + text->first_slot + i, side_of_words(schema), levels);
}

static void write_side(const percep_schema *schema, size_t side, struct buffer *name) {
    if (schema->indexed)
        buffer_print(name, "%c", side > ' ' && side < 127 ? (char)side : '_');
    else if (side == side_of_words(schema))
        buffer_text(name, schema->texts == 1 ? schema_input_name(schema, ROLE_TEXT, 0) : "(texts)");
    else if (!schema->names.size)
        buffer_print(name, "x%zu", side);
    else
        buffer_text(name, side < schema->numbers
                              ? schema_input_name(schema, ROLE_NUMBER, side)
                              : schema_input_name(schema, ROLE_CATEGORY, side - schema->numbers));
}

static bool has_named_slots(const percep_schema *schema, const struct cross *cross) {
    return !schema->indexed && !cross->hashed && cross->slots <= MOST_NAMED_SLOTS &&
           cross->b >= schema->numbers && cross->b < side_of_words(schema);
}

static const char *level_name(const percep_schema *schema, size_t side, size_t level) {
    return side < schema->numbers || level >= schema->levels[side - schema->numbers].size
               ? ""
               : dictionary_name(&schema->levels[side - schema->numbers], level);
}

/* Each name follows its own number and a NUL, so that none is merged with another. */
static bool add_name(struct dictionary *names, struct buffer *name) {
    buffer_print(name, "%c%zu", '\0', names->size);
    const bool added =
        !name->failed && dictionary_add(names, (struct span){name->bytes, name->size}, 0) != NONE;
    name->size = 0;
    return added;
}

static bool name_crosses(struct crosser *crosser, const struct cross *crosses, size_t count) {
    const percep_schema *schema = crosser->base.schema;
    struct buffer name = {};
    bool enough = true;
    for (size_t i = 0; enough && i < count; i++) {
        write_side(schema, crosses[i].a, &name);
        buffer_text(&name, ":");
        write_side(schema, crosses[i].b, &name);
        enough = add_name(&crosser->names, &name);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t slot = 0;
             enough && has_named_slots(schema, &crosses[i]) && slot < crosses[i].slots; slot++) {
            const size_t levels = MAX(crosser->ranges[i].stride, 1);
            buffer_print(&name, "%s%s%s", level_name(schema, crosses[i].a, slot / levels),
                         crosses[i].a < schema->numbers ? "" : ":",
                         level_name(schema, crosses[i].b, slot % levels));
            enough = add_name(&crosser->names, &name);
        }
    buffer_free(&name);
    return enough;
}

const char *cross_name(const struct encoder *encoder, size_t number) {
    return dictionary_name(
        &((const struct crosser *)encoder->transformers[TRANSFORM_crosses])->names, number);
}

size_t cross_stride(const struct encoder *encoder, size_t number) {
    return ((const struct crosser *)encoder->transformers[TRANSFORM_crosses])
        ->ranges[number]
        .stride;
}

static percep_status prepare(struct transformer *base, percep_error *error) {
    struct crosser *crosser = (struct crosser *)base;
    const percep_schema *schema = base->schema;
    size_t count = 0;
    const struct cross *crosses = crosses_of(base->encoder, &count);
    release(base);
    base->slots = 0;
    if (!count)
        return PERCEP_OK;
    TRY(need_memory(NEW(crosser->ranges, count) &&
                        NEW(crosser->factors, base->first_column + base->first_slot),
                    error));
    for (size_t i = 0; i < count; base->slots += crosses[i++].slots) {
        const size_t a = keymap_add(&crosser->sides, crosses[i].a),
                     b = keymap_add(&crosser->sides, crosses[i].b);
        TRY(need_memory(a != NONE && b != NONE, error));
        if (crosser->sides.size > MOST_SIDES)
            return fail(error, PERCEP_BAD_USAGE, "--cross takes up to %d columns or namespaces",
                        MOST_SIDES);
        TRY(need_consistent(
            crosses[i].a <= crosses[i].b &&
                crosses[i].b <
                    (schema->indexed ? NAMESPACES : side_of_words(schema) + (schema->texts > 0)) &&
                crosses[i].a < side_of_words(schema) && crosses[i].slots &&
                base->slots + crosses[i].slots < INT32_MAX,
            error));
        crosser->ranges[i] =
            (struct range){(uint32_t)a, (uint32_t)b, (uint32_t)(base->first_slot + base->slots),
                           .slots = crosses[i].slots};
    }
    uint32_t levels[MOST_SIDES] = {};
    find_factors(crosser, levels);
    for (size_t i = 0; i < count; i++) {
        struct range *range = &crosser->ranges[i];
        const bool hashed =
            crosses[i].hashed || (uint64_t)levels[range->a] * levels[range->b] > range->slots;
        range->stride = hashed ? 0 : MAX(levels[range->b], 1);
    }
    return need_memory(name_crosses(crosser, crosses, count), error);
}

static inline void add_item(const struct crosser *crosser, struct scratch *scratch, size_t place,
                            double value) {
    const struct factor factor = crosser->factors[place];
    if (factor.side == NO_SIDE || value == 0)
        return;
    const bool scaled =
        !crosser->base.schema->indexed ||
        crosser->base.encoder->transformers[TRANSFORM_numbers]->arrays[ARRAY_SLOT_SCALE].size;
    buffer_add(&scratch->items[factor.side],
               &(struct item){factor.level, (float)(scaled ? MIN(MAX(value, -PERCEP_MOST_FACTOR),
                                                                 PERCEP_MOST_FACTOR)
                                                           : value)},
               sizeof(struct item));
}

/* Within a namespace, each pair of different features counts once. */
static bool add_products(const struct transformer *base, const struct range *range,
                         const struct scratch *scratch, struct entries *entries) {
    const struct item *a = (const struct item *)scratch->items[range->a].bytes,
                      *b = (const struct item *)scratch->items[range->b].bytes;
    const size_t a_count = scratch->items[range->a].size / sizeof *a,
                 b_count = scratch->items[range->b].size / sizeof *b, size = base->simd->real_size;
    if (a_count * b_count > 1 &&
        !entries_reserve(entries, a_count * b_count + ARRAY_SIZE(base, 0, struct cross), size))
        return false;
    size_t end = entries_count(entries);
    for (size_t i = 0; i < a_count; i++)
        for (size_t j = range->a == range->b ? i + base->schema->indexed : 0; j < b_count;
             j++, end++) {
            ((uint32_t *)entries->slots.bytes)[end] =
                range->first + cross_slot(a[i].level, b[j].level, range->stride, range->slots);
            real_set(entries->values.bytes, size, end, a[i].value * b[j].value);
        }
    entries->slots.size = end * sizeof(uint32_t);
    entries->values.size = end * size;
    return true;
}

static bool apply(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out) {
    const struct crosser *crosser = (const struct crosser *)binding->transformer;
    const struct transformer *base = &crosser->base;
    const size_t size = base->simd->real_size, count = ARRAY_SIZE(base, 0, struct cross),
                 numbers = numbers_of(base->encoder)->base.columns;
    const char *dense = (const char *)out->dense.dense - base->first_column * size;
    struct scratch *scratch = out->scratch;
    bool enough = true;
    for (size_t i = 0; enough && i < rows->count; out->ends[++i] = entries_count(out->entries)) {
        for (size_t side = 0; side < crosser->sides.size; side++)
            scratch->items[side].size = 0;
        for (size_t j = 0; j < numbers; j++)
            add_item(crosser, scratch, j, real_get(dense, size, i * out->dense.width + j));
        for (size_t at = out->earlier ? out->earlier_ends[i] : 0;
             out->earlier && at < out->earlier_ends[i + 1]; at++)
            add_item(crosser, scratch,
                     base->first_column + ((const uint32_t *)out->earlier->slots.bytes)[at],
                     real_get(out->earlier->values.bytes, size, at));
        enough = entries_reserve(out->entries, count, size);
        for (size_t k = 0; enough && k < count; k++)
            enough = add_products(base, &crosser->ranges[k], scratch, out->entries);
    }
    for (size_t side = 0; side < crosser->sides.size; side++)
        enough &= !scratch->items[side].failed;
    return enough;
}

/* The slots of a cross with very many have no names of their own, and come only with `every_index`.
 */
static void list(const struct transformer *base, bool every_index, struct buffer *features) {
    const struct crosser *crosser = (const struct crosser *)base;
    const size_t count = ARRAY_SIZE(base, 0, struct cross);
    for (size_t i = 0, name = count; i < count; i++) {
        const struct cross *cross = &ARRAY(base, 0, struct cross)[i];
        const bool named = has_named_slots(base->schema, cross);
        for (size_t slot = 0; (named || every_index || cross->slots == 1) && slot < cross->slots;
             slot++)
            feature_add(features,
                        (struct feature){ROLE_CATEGORY, 0, dictionary_name(&crosser->names, i),
                                         named ? dictionary_name(&crosser->names, name++) : nullptr,
                                         .crossed = true, .place = crosser->ranges[i].first + slot,
                                         .scale = 1, .used = true, .position = NONE});
    }
}

static void trace_slots(const struct transformer *earlier, const struct transformer *grown,
                        size_t *slots) {
    for (size_t i = 0; i < ARRAY_SIZE(earlier, 0, struct cross); i++) {
        const struct range *old = &((const struct crosser *)earlier)->ranges[i],
                           *new = &((const struct crosser *)grown)->ranges[i];
        for (uint32_t slot = 0; slot < old->slots; slot++)
            *slots++ =
                new->first + MIN(old->stride ? cross_slot(slot / old->stride, slot % old->stride,
                                                          new->stride, new->slots)
                                             : slot,
                                 new->slots - 1);
    }
}

static void unbind(struct binding *binding) {
    for (size_t i = 0; i < binding->workers * MOST_SIDES; i++)
        buffer_free(
            &((struct scratch *)binding_scratch(binding, i / MOST_SIDES))->items[i % MOST_SIDES]);
}

const struct transform crosses_transform = {.arrays = {{"crosses", "U32"}},
                                            .size = sizeof(struct crosser),
                                            .scratch_size = sizeof(struct scratch),
                                            .fit = fit_crosses,
                                            .grow = grow_crosses,
                                            .trace_slots = trace_slots,
                                            .prepare = prepare,
                                            .apply = apply,
                                            .list = list,
                                            .unbind = unbind,
                                            .release = release};
