/* Which crosses there are, and how many slots each gets. */
#include "data/select.h"
#include "encode/crosses.h"
#include "encode/numbers.h"
#include "encode/text.h"
#include "encode/vocabulary.h"
#include "parallel/communicator.h"

enum { MOST_WEIGHTS = 1 << 23, MOST_PRODUCTS_A_ROW = 4096 };

size_t side_size(const struct encoder *encoder, size_t side) {
    const percep_schema *schema = &encoder->schema;
    if (side == side_of_words(schema)) {
        size_t words = 0;
        for (size_t i = 0;
             i < ARRAY_SIZE(encoder->transformers[TRANSFORM_text], ARRAY_NGRAM_KEYS, uint32_t); i++)
            words += ngram_is_of_words(encoder, i);
        return words;
    }
    if (!schema->indexed)
        return side < schema->numbers ? 1 : schema->levels[side - schema->numbers].size;
    const struct transformer *numbers = encoder->transformers[TRANSFORM_numbers];
    const size_t listed = ARRAY_SIZE(numbers, ARRAY_SLOT_INPUTS, uint32_t);
    size_t size = listed || side ? 0 : schema->numbers;
    for (size_t i = 0; i < listed; i++)
        size += ARRAY(numbers, ARRAY_SLOT_INPUTS, uint32_t)[i] >> NAMESPACE_SHIFT == side;
    return size;
}

static percep_status find_side(const struct encoder *encoder, struct span name, uint32_t *side,
                               percep_error *error) {
    const percep_schema *schema = &encoder->schema;
    if (schema->indexed) {
        *side = namespace_of_name(name);
        return side_size(encoder, *side)
                   ? PERCEP_OK
                   : fail(error, PERCEP_BAD_USAGE,
                          "--cross: no feature is in a namespace like '%.*s'", SPAN_SHOWN(name));
    }
    double position = 0;
    if (!schema->names.size) {
        const bool valid = number_parse(name.start, name.size, '.', &position) && position >= 1 &&
                           position <= (double)schema->numbers;
        *side = valid ? (uint32_t)position - 1 : 0;
        return valid ? PERCEP_OK
                     : fail(error, PERCEP_BAD_USAGE,
                            "--cross: these columns have no names, and '%.*s' is not the number of "
                            "one, from 1",
                            SPAN_SHOWN(name));
    }
    size_t column = 0;
    TRY(select_column(&schema->names, "cross", name, &column, error));
    const enum role role = schema_role(schema, column);
    if (!role_is_input(role))
        return fail(error, PERCEP_BAD_USAGE, "--cross takes inputs, and '%.*s' is none",
                    SPAN_SHOWN(name));
    if (role == ROLE_TEXT) {
        *side = (uint32_t)side_of_words(schema);
        return PERCEP_OK;
    }
    *side = role == ROLE_CATEGORY ? (uint32_t)schema->numbers : 0;
    for (size_t j = 0; j < column; j++)
        *side += schema_role(schema, j) == role;
    return PERCEP_OK;
}

static void add_cross(struct buffer *list, uint32_t a, uint32_t b) {
    const struct cross cross = {MIN(a, b), MAX(a, b), 0, 0};
    for (size_t at = 0; at < list->size; at += sizeof cross)
        if (!memcmp(list->bytes + at, &cross, sizeof cross))
            return;
    buffer_add(list, &cross, sizeof cross);
}

static percep_status list_all(const struct encoder *encoder, struct buffer *list,
                              percep_error *error) {
    const bool indexed = encoder->schema.indexed;
    const size_t sides =
        indexed ? NAMESPACES : side_of_words(&encoder->schema) + (encoder->schema.texts > 0);
    if (!indexed && sides > MOST_SIDES)
        return fail(error, PERCEP_BAD_USAGE,
                    "--cross all would make %zu pairs of %zu columns, and the limit is %d pairs; "
                    "name those to cross",
                    sides * (sides - 1) / 2, sides, MOST_SIDES * (MOST_SIDES - 1) / 2);
    bool present[NAMESPACES] = {};
    for (uint32_t a = 0; a < sides; a++)
        present[a] = side_size(encoder, a);
    for (uint32_t a = 0; a < sides; a++)
        for (uint32_t b = a + !indexed; present[a] && b < sides; b++)
            if (present[b])
                add_cross(list, a, b);
    return PERCEP_OK;
}

static percep_status list_named(const struct encoder *encoder, struct span rest,
                                struct buffer *list, percep_error *error) {
    while (rest.size) {
        struct span second = span_take(&rest, ',');
        const struct span first = span_take(&second, ':');
        uint32_t a = 0, b = 0;
        if (!first.size || !second.size)
            return fail(error, PERCEP_BAD_USAGE, "--cross takes all, or pairs such as a:b,a:c");
        TRY(find_side(encoder, span_trim(first), &a, error));
        TRY(find_side(encoder, span_trim(second), &b, error));
        if (MIN(a, b) == side_of_words(&encoder->schema))
            return fail(error, PERCEP_BAD_USAGE,
                        "--cross pairs words with numbers or categories, not with words");
        add_cross(list, a, b);
    }
    return PERCEP_OK;
}

static size_t room_for_a_cross(const struct transformer *base, const struct fitting *fitting) {
    return MOST_WEIGHTS / (fitting->outputs > 1 ? round_up(fitting->outputs, 16) : 1) /
               ARRAY_SIZE(base, 0, struct cross) +
           1;
}

percep_status grow_crosses(struct transformer *base, const struct fitting *fitting,
                           percep_error *error) {
    for (size_t i = 0; i < ARRAY_SIZE(base, 0, struct cross); i++) {
        struct cross *cross = &ARRAY(base, 0, struct cross)[i];
        const size_t pairs =
            side_size(base->encoder, cross->a) * side_size(base->encoder, cross->b);
        cross->hashed = !cross_stride(base->encoder, i);
        if (cross->hashed)
            continue;
        cross->slots = (uint32_t)MAX(MIN(pairs, room_for_a_cross(base, fitting)), cross->slots);
        cross->hashed = cross->slots < pairs;
    }
    return PERCEP_OK;
}

/* A hashed cross has two slots for each pair that the rows could hold, as far as there is room. */
static void share_slots(const struct transformer *base, const struct fitting *fitting,
                        double entries) {

    enum { WORDS_A_ROW = 16 };
    const size_t count = ARRAY_SIZE(base, 0, struct cross), room = room_for_a_cross(base, fitting);
    /* About how many features a side has in a row. */
    const double share = fmax(floor(entries / sqrt(2 * (double)count)), 1);
    const bool open_ended = fitting->view.data->pieces.next;
    size_t crowded = 0, hashed = 0;
    for (struct cross *cross = ARRAY(base, 0, struct cross);
         cross < ARRAY(base, 0, struct cross) + count; cross++) {
        const size_t pairs =
            side_size(base->encoder, cross->a) * side_size(base->encoder, cross->b);

        const size_t a_row =
            cross->b == side_of_words(base->schema) ? WORDS_A_ROW : (size_t)ceil(share * share);
        const size_t seen = open_ended ? pairs : MIN(pairs, fitting->rows * a_row);
        /* A hash table cannot grow, and a stream's namespaces will. */
        const bool ample = open_ended && base->schema->indexed;
        cross->slots = (uint32_t)MAX(ample ? room / 2 : MIN(MIN(pairs, 2 * seen), room), 1);
        cross->hashed = ample || cross->slots < pairs;
        hashed += cross->hashed;
        crowded += MIN(pairs, fitting->rows) > 2 * (size_t)cross->slots;
    }
    if (crowded)
        warn_user(&fitting->settings->listener,
                  "%zu of the %zu hashed crosses may have over two pairs of values to a weight; "
                  "name fewer in --cross",
                  crowded, hashed);
}

percep_status fit_crosses(struct transformer *base, const struct fitting *fitting,
                          percep_error *error) {
    const char *text = fitting->settings->cross;
    const percep_data *data = fitting->view.data;
    if (!text)
        return PERCEP_OK;
    if (fits_signals(fitting) ||
        (base->schema->numbers && !data->block.columns && !base->schema->indexed))
        return fail(error, PERCEP_BAD_USAGE,
                    "--cross takes a dense table, or a file in vw or svmlight format");
    const double entries = base->schema->indexed ? (double)data_row_bytes(data) / 8 : 0;
    if (entries * entries / 2 > MOST_PRODUCTS_A_ROW &&
        !communicator_present(&fitting->settings->communicator))
        return fail(error, PERCEP_BAD_USAGE,
                    "--cross would make up to %.0f products for a row, and the limit is %d",
                    entries * entries / 2, MOST_PRODUCTS_A_ROW);
    TRY(strcmp(text, "all") ? list_named(base->encoder, span_of(text), &base->arrays[0], error)
                            : list_all(base->encoder, &base->arrays[0], error));
    TRY(need_memory(!base->arrays[0].failed, error));
    if (!base->arrays[0].size)
        return fail(error, PERCEP_BAD_USAGE, "--cross needs two input columns");
    share_slots(base, fitting,
                communicator_present(&fitting->settings->communicator) ? 0 : entries);
    const size_t count = ARRAY_SIZE(base, 0, struct cross);
    fitting->facts->mean_squared_norm += (double)count;
    return PERCEP_OK;
}
