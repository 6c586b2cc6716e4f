#include "schema/review.h"

#include "io/kinds.h"
#include "parallel/communicator.h"

#include <math.h>

bool takes_constants(const percep_options *options) {
    return options->no_bias || options->scale == SCALE_NONE || options_textbook(options) ||
           options_given(options, "init") || options->task == PERCEP_SEPARABLE;
}

void summarise_columns(percep_data *data) {
    data->read_summary->inferred = true;
    data->read_summary->numbers = data->schema.numbers;
    data->read_summary->categories = data->schema.categories;
    data->read_summary->texts = data->schema.texts;
}

static enum kind review_category(const percep_data *data, const percep_options *options,
                                 const struct dictionary *levels) {
    size_t present = 0;
    for (size_t i = 0; i < levels->size; i++)
        present += dictionary_count(levels, i);
    if (levels->size == 1 && present == data->rows && !takes_constants(options))
        return KIND_CONSTANT;
    return hardly_repeat(levels->size, present) ? KIND_IDENTIFIER : KIND_CATEGORY;
}

static enum kind review_number(const struct block *block, size_t place) {
    for (size_t row = 0; row < block->rows; row++)
        if (!isnan(value_get(PART(block, PART_VALUES, void), block->type,
                             row * block->columns + place)))
            return KIND_NUMBER;
    return KIND_EMPTY;
}

/* Closes up the items of each row, but for those whose places are `gone`. */
static void remove_places(struct buffer *items, size_t item_size, const bool *gone, size_t width) {
    if (!memchr(gone, true, width))
        return;
    char *out = items->bytes;
    for (const char *row = out; row < items->bytes + items->size; row += width * item_size)
        for (size_t first = 0, last = 0; first < width; first = last + 1) {
            const bool *next = memchr(gone + first, true, width - first);
            last = next ? (size_t)(next - gone) : width;
            memmove(out, row + first * item_size, (last - first) * item_size);
            out += (last - first) * item_size;
        }
    items->size = (size_t)(out - items->bytes);
}

struct review {
    bool *gone[ROLE_COUNT]; /* by place, for numbers and categories */
    size_t count[ROLE_COUNT];
};

static percep_status review_column(percep_data *data, const percep_options *options,
                                   struct review *review, size_t column, size_t place,
                                   percep_error *error) {

    const enum role role = schema_role(&data->schema, column);
    const struct span name = dictionary_span(&data->schema.names, column);
    /* Rows in a spool or on other machines cannot be rewritten. Only identifiers do harm there. */
    const bool at_hand = !data->spool && !communicator_present(&options->communicator);
    enum kind kind = role == ROLE_CATEGORY
                         ? review_category(data, options, &data->schema.levels[place])
                     : at_hand ? review_number(&data->block, place)
                               : KIND_NUMBER;
    if (kind == KIND_IDENTIFIER && !at_hand)
        return fail(error, PERCEP_BAD_DATA,
                    "column '%.*s' hardly repeats after the first rows; use --ignore if it is an "
                    "identifier, or else --categorical",
                    SPAN_SHOWN(name));
    if (kind == KIND_NUMBER || kind == KIND_CATEGORY || !at_hand)
        return PERCEP_OK;
    review->gone[role][place] = true;
    review->count[role]++;
    data->schema.roles.bytes[column] = ROLE_UNUSED;
    return need_memory(read_summary_leave_out(data->read_summary, name, kind_names[kind]), error);
}

static void remove_columns(percep_data *data, const struct review *review) {
    percep_schema *schema = &data->schema;
    struct block *block = &data->block;
    remove_places(&block->parts[PART_VALUES], type_size(block->type), review->gone[ROLE_NUMBER],
                  block->columns);
    remove_places(&block->parts[PART_CODES], sizeof(int32_t), review->gone[ROLE_CATEGORY],
                  schema->categories);
    size_t kept = 0;
    for (size_t j = 0; j < schema->categories; j++)
        if (review->gone[ROLE_CATEGORY][j])
            dictionary_free(&schema->levels[j]);
        else
            schema->levels[kept++] = schema->levels[j];
    schema->categories = kept;
    schema->numbers -= review->count[ROLE_NUMBER];
    block->columns -= review->count[ROLE_NUMBER];
    summarise_columns(data);
}

percep_status review_columns(percep_data *data, const percep_options *options,
                             const struct buffer *columns, percep_error *error) {
    const percep_schema *schema = &data->schema;
    const size_t *undecided = (const size_t *)columns->bytes;
    const size_t count = columns->size / sizeof *undecided;
    if (!count)
        return PERCEP_OK;
    struct review review = {0};
    percep_status status = need_memory(NEW(review.gone[ROLE_NUMBER], schema->numbers) &&
                                           NEW(review.gone[ROLE_CATEGORY], schema->categories),
                                       error);
    size_t places[ROLE_COUNT] = {0};
    for (size_t column = 0, next = 0; status == PERCEP_OK && next < count; column++) {
        size_t place = places[schema_role(schema, column)]++;
        if (column == undecided[next]) {
            status = review_column(data, options, &review, column, place, error);
            next++;
        }
    }
    if (status == PERCEP_OK)
        remove_columns(data, &review);
    free(review.gone[ROLE_NUMBER]);
    free(review.gone[ROLE_CATEGORY]);
    return status;
}
