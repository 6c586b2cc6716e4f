/* Files that are read as they are scanned. */
#include "data/scan.h"
#include "schema/read.h"

struct lazy_scan {
    const struct scan *scan;
    struct buffer positions[MOST_WORKERS];
};

static struct rows all_rows(struct lazy_scan *job, size_t worker, const struct chunk *chunk) {
    struct buffer *positions = &job->positions[worker];
    for (size_t i = positions->size / sizeof(size_t); i < chunk->block.rows; i++)
        BUFFER_PUSH(positions, size_t, i);
    return (struct rows){.block = &chunk->block,
                         .index = (const size_t *)positions->bytes,
                         .count = chunk->block.rows};
}

static percep_status lazy_work(void *context, size_t worker, struct chunk *chunk,
                               percep_error *error) {
    struct lazy_scan *job = context;
    struct rows rows = all_rows(job, worker, chunk);
    TRY(need_memory(!job->positions[worker].failed, error));
    chunk->block.first_row = chunk->first_line - 1; /* near enough for a message, until its turn */
    return job->scan->work(job->scan->context, worker, &rows, error);
}

static percep_status lazy_commit(void *context, size_t worker, struct chunk *chunk,
                                 percep_error *error) {
    struct lazy_scan *job = context;
    struct rows rows = all_rows(job, worker, chunk);
    return job->scan->commit ? job->scan->commit(job->scan->context, worker, &rows, error)
                             : PERCEP_OK;
}

static percep_status scan_files(void *context, const struct scan *scan, percep_error *error) {
    struct reader *reader = context;
    if (reader->scanned)
        return fail(error, PERCEP_BAD_USAGE, "data from percep_data_open can be used only once");
    reader->scanned = true;
    enum { LEAST_ROW_BYTES = 2, MOST_RESULT_BYTES = 4 << 20 };
    struct lazy_scan job = {.scan = scan};
    percep_status status = reader_run(
        reader,
        &(struct chunk_steps){&job, scan->workers, lazy_work, lazy_commit,
                              LEAST_ROW_BYTES * (MOST_RESULT_BYTES / (scan->result_bytes + 1) + 1)},
        error);
    for (size_t i = 0; i < scan->workers; i++)
        buffer_free(&job.positions[i]);
    TRY(status);
    return groups_settle(&reader->inference.grouping, &reader->request, reader->parser.data, error);
}

percep_status percep_data_open(const char *const *paths, size_t count, const percep_schema *schema,
                               const percep_options *options, percep_data **data,
                               percep_error *error) {
    if (schema && schema->window)
        return percep_data_read(paths, count, schema, options, data, error);
    struct reader *reader = nullptr;
    percep_status status = reader_new(paths, count, schema, options, data, &reader, error);
    if (status == PERCEP_OK && !schema)
        status = fail(error, PERCEP_BAD_USAGE, "percep_data_open needs a model's schema");
    if (status == PERCEP_OK)
        status = reader_open_first_file(reader, error);
    if (status == PERCEP_OK) {
        (*data)->lazy = (struct lazy_rows){reader, scan_files, reader_free};
        (*data)->bytes = 2 * reader_expected_bytes(reader);
        return PERCEP_OK;
    }
    reader_free(reader);
    percep_data_free(*data);
    *data = nullptr;
    return status;
}
