/* Data copied from a caller's sequences of tokens. */
#include "base/unicode.h"
#include "data/data.h"
#include "data/targets.h"

static percep_status take(struct span text, percep_data *data, percep_error *error) {
    struct block *block = &data->block;
    const char *first = text.start;
    while (first < span_end(text) && !*first)
        first++;
    const bool features = first < span_end(text) && *first == '\t';
    data->schema.target = TARGET_SEQUENCE;
    data->schema.exact = true;
    TRY(need_memory(
        schema_add_column(&data->schema, span_of(features ? TOKEN_FEATURES : "word"), ROLE_TEXT),
        error));
    if (text.size && span_end(text)[-1])
        return fail(error, PERCEP_BAD_DATA, "the last sequence does not end in a NUL");
    buffer_add(&block->parts[PART_TEXT], text.start, text.size);
    for (struct span rest = text; rest.size;) {
        struct span sequence = span_take(&rest, '\0');
        block->rows++;
        block_end_ragged(block, PART_TEXT_STARTS, (size_t)(rest.start - text.start));
        if (unicode_valid_size(sequence) != sequence.size ||
            (sequence.size && span_end(sequence)[-1] != '\n'))
            return fail(error, PERCEP_BAD_DATA, "sequence %zu is not whole lines of UTF-8",
                        block->rows);
        for (size_t tokens = 1; sequence.size; tokens++) {
            if ((*span_take(&sequence, '\n').start == '\t') != features)
                return fail(error, PERCEP_BAD_DATA,
                            "sequence %zu mixes words with tokens that have features of their own",
                            block->rows);
            if (tokens > MOST_TOKENS)
                return fail(error, PERCEP_BAD_DATA,
                            "sequence %zu is longer than the limit of %d tokens", block->rows,
                            MOST_TOKENS);
        }
    }
    TRY(need_memory(!block_failed(block), error));
    return data_settle(data, error);
}

percep_status percep_data_from_sequences(const char *text, size_t size, percep_data **data,
                                         percep_error *error) {
    TRY(need_memory(NEW(*data, 1), error));
    const percep_status status = take((struct span){text, size}, *data, error);
    if (status != PERCEP_OK) {
        percep_data_free(*data);
        *data = nullptr;
    }
    return status;
}
