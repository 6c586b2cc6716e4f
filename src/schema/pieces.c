#include "schema/pieces.h"

#include "data/read_summary.h"
#include "data/spool.h"
#include "schema/bind.h"

bool reads_in_pieces(const struct reader *reader) {
    const struct source *source = &reader->parser.source;
    return request_is_one_pass(&reader->request) && !source->input.regular &&
           !source->input.staging && !source->table.channels &&
           reader->request.schema->target == TARGET_CLASS;
}

/* The first piece has settled what each column is, and the rest are read as a second file would be.
 * Nothing is held out, so groups are not kept. */
static percep_status bind_again(struct reader *reader, percep_error *error) {
    struct source *source = &reader->parser.source;
    percep_data *data = reader->parser.data;
    if (reader->request.reviewed) {
        free(source->binding.columns);
        source->binding = (struct binding){};
        TRY(bind_columns(source, error));
        TRY(bind_finish(source, data, error));
        if (reader->parser.format->ready)
            TRY(reader->parser.format->ready(source, error));
        reader->request.reviewed = false;
    }
    for (size_t j = 0; j < source->table.names.size; j++)
        if (source->binding.columns[j].role == ROLE_GROUP)
            source->binding.columns[j].role = ROLE_UNUSED;
    dictionary_free(&data->groups);
    return reader_open_spellings(reader, error);
}

static void forget_rows(percep_data *data) {
    struct read_summary *summary = data->read_summary;
    summary->earlier_rows += data->rows + summary->unlabelled.size / sizeof(size_t);
    summary->earlier_unlabelled = read_summary_unlabelled(summary);
    summary->unlabelled.size = data->rows = data->live_rows = 0;
    spool_free(data->spool);
    data->spool = nullptr;
    block_clear(&data->block);
    for (size_t k = 0; k < data->schema.classes.size; k++)
        dictionary_entry(&data->schema.classes, k)->count = 0;
}

static percep_status read_next(void *context, bool *more, percep_error *error) {
    struct reader *reader = context;
    percep_data *data = reader->parser.data;
    if (!reader->parser.spellings)
        TRY(bind_again(reader, error));
    forget_rows(data);
    while (reader->parser.source.paused && !data->live_rows)
        TRY(reader_collect(reader, parse_piece, error));
    data->read_summary->rows += data->rows;
    reader_tell_of_buckets(reader);
    *more = data->live_rows;
    return PERCEP_OK;
}

void pieces_attach(struct reader *reader) {
    reader->parser.data->pieces = (struct pieces_of_rows){reader, read_next, reader_free};
}
