#include "io/chunk.h"

#include "io/cells.h"
#include "platform/system.h"

/* Reads until the chunk has whole records or the file ends. */
static percep_status fill(struct source *source, struct chunk *chunk, whole_records *whole,
                          size_t *size, percep_error *error) {
    struct buffer *text = &chunk->text;
    for (size_t wanted = MAX(source->chunk_bytes, 2 * text->size);;) {
        size_t had = text->size;
        /* Rows that have come do not wait for a slow pipe to fill their chunk. */
        if (source->input.patience > 0 &&
            !input_ready(&source->input, source->deadline - seconds_now())) {
            chunk->last = false;
            *size = whole(source, (struct span){text->bytes, text->size});
            if (*size || source->deadline > 0)
                return PERCEP_OK;
        }
        TRY(input_take(&source->input, wanted - had, text, error));
        chunk->last = text->size == had;
        if (!chunk->last && text->size < wanted && !source->eager)
            continue;
        *size = chunk->last ? text->size : whole(source, (struct span){text->bytes, text->size});
        if (*size || chunk->last)
            return PERCEP_OK;
        if (text->size > MOST_RECORD_BYTES)
            return fail_on_line(
                source, source->line, error,
                "the record is longer than the limit of %d MB; is a quote left open?",
                MOST_RECORD_BYTES >> 20);
        wanted = MIN(MAX(2 * text->size, wanted), MOST_RECORD_BYTES + 1);
    }
}

percep_status chunk_read(struct source *source, struct chunk *chunk, whole_records *whole,
                         percep_error *error) {
    struct buffer *text = &chunk->text;
    size_t size = 0;
    buffer_add(text, source->carry.bytes, source->carry.size);
    TRY(fill(source, chunk, whole, &size, error));
    source->carry.size = 0;
    buffer_add(&source->carry, text->bytes + size, text->size - size);
    text->size = size;
    if (!source->binary) {
        if (size && !is_line_end(text->bytes[size - 1]))
            buffer_add(text, "\n", 1);
        source->line += count_lines(source, (struct span){text->bytes, size});
    }
    return need_memory(!text->failed && !source->carry.failed, error);
}

static size_t lines(const struct source *source, struct span text) {
    return whole_lines(text);
}

percep_status chunk_read_lines(struct source *source, struct chunk *chunk, percep_error *error) {
    return chunk_read(source, chunk, lines, error);
}

size_t chunk_line(const struct source *source, const struct chunk *chunk, const char *at) {
    return chunk->first_line + (source->binary
                                    ? chunk->block.rows + chunk->unlabelled.size / sizeof(size_t)
                                    : count_lines(source, span_between(chunk->text.bytes, at)));
}

void chunk_count(const struct source *source, struct chunk *chunk, size_t column,
                 enum cell_count kind, size_t cells) {
    const size_t bytes = source->table.names.size * CELL_COUNTS * sizeof(size_t);
    if (!chunk->counts.size && buffer_extend(&chunk->counts, bytes))
        memset(chunk->counts.bytes, 0, bytes);
    if (chunk->counts.size && chunk->counts.bytes)
        ((size_t *)chunk->counts.bytes)[column * CELL_COUNTS + kind] += cells;
}

void chunk_free(struct chunk *chunk, const percep_schema *schema) {
    for (size_t j = 0; chunk->values && j <= group_values(schema); j++)
        dictionary_free(&chunk->values[j]);
    free(chunk->values);
    block_free(&chunk->block);
    buffer_free(&chunk->text);
    buffer_free(&chunk->room);
    buffer_free(&chunk->cells);
    buffer_free(&chunk->strings);
    buffer_free(&chunk->codes);
    buffer_free(&chunk->counts);
    buffer_free(&chunk->unlabelled);
}
