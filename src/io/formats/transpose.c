#include "io/formats/transpose.h"

#include "io/formats/dialect.h"

struct job {
    struct source *source;
    struct dialect dialect;
    struct buffer text, room, cells;
    struct buffer starts; /* for each row, where its next cell is */
    size_t width;
    bool lacks_corner; /* R writes no name over its row names */
    struct staging_rows rows;
};

static percep_status read_text(struct job *job, percep_error *error) {
    const size_t most = memory_limit() / 4;
    for (size_t had = NONE; had != job->text.size;) {
        if ((had = job->text.size) > most)
            return fail(error, PERCEP_BAD_DATA,
                        "%s is larger than %zu MB, a quarter of the memory, which is the limit for "
                        "--transpose",
                        job->source->table.name, most >> 20);
        TRY(input_take(&job->source->input, CHUNK_BYTES, &job->text, error));
    }
    buffer_add(&job->text, "\n", 1);
    TRY(need_memory(!job->text.failed && buffer_reserve(&job->room, job->text.size), error));
    return check_utf8(job->source, (struct span){job->text.bytes, job->text.size},
                      job->source->line, error);
}

static size_t count_filled(const struct buffer *cells) {
    size_t filled = cells->size / sizeof(struct span);
    while (filled && !((const struct span *)cells->bytes)[filled - 1].size)
        filled--;
    return filled;
}

/* Skips titles and comments, and the lines around a table from GEO, which start with "!". */
static percep_status find_rows(struct job *job, percep_error *error) {
    struct source *source = job->source;
    struct cursor cursor = cursor_on((struct span){job->text.bytes, job->text.size}, nullptr);
    size_t skipped = 0;
    while (cells_seek_record(&job->dialect, &cursor)) {
        const char *start = cursor.at;
        cursor.room = job->room.bytes;
        job->cells.size = 0;
        const size_t count = cells_record(&job->dialect, &cursor, &job->cells);
        TRY(need_memory(!job->cells.failed && !job->starts.failed, error));
        const size_t filled = count_filled(&job->cells);
        const bool top = !job->starts.size, short_one = count + 1 == job->width && count > 1;
        if (*start == '!' || (top && (filled == 1 || (count < job->width && !short_one)))) {
            skipped++;
            continue;
        }
        job->lacks_corner |= top && short_one;
        if (cursor.fault || filled > job->width || (count < job->width && !top))
            return fail_on_line(
                source, source->line + count_lines(source, span_between(job->text.bytes, start)),
                error,
                cursor.fault ? "a quote is out of place" : "expected %zu fields and found %zu",
                job->width, count);
        TRY(table_check_width(job->starts.size / sizeof start + 1, error));
        buffer_add(&job->starts, (const void *)&start, sizeof start);
    }
    if (skipped)
        notify(&source->request->options->listener, "%s: skipped %zu title or comment line%s",
               source->table.name, skipped, plural(skipped));
    return need_memory(!job->starts.failed, error);
}

static percep_status write_columns(struct job *job, struct staging *staging, percep_error *error) {
    const char **starts = (const char **)job->starts.bytes;
    for (size_t j = 0; j < job->width; j++) {
        staging_begin_row(&job->rows, j + 1);
        for (size_t i = !j && job->lacks_corner; i < job->starts.size / sizeof *starts; i++) {
            struct cursor cursor = {starts[i], job->text.bytes + job->text.size, job->room.bytes,
                                    CELL_FINE, nullptr};
            staging_add(&job->rows, i, cells_take(&job->dialect, &cursor));
            cells_next(&job->dialect, &cursor);
            starts[i] = cursor.at;
        }
        staging_end_row(&job->rows, false);
        TRY(staging_append(staging, &job->rows, error));
        TRY(report_progress(&job->source->request->options->listener, "transposing",
                            (double)j / (double)job->width, error));
    }
    return PERCEP_OK;
}

static percep_status find_shape(struct job *job, struct staging *staging, percep_error *error) {
    struct source *source = job->source;
    const struct staging *before = source->input.staging;
    double share = 0;
    if (before)
        job->dialect = (struct dialect){.separator = before->separator};
    else
        TRY(dialect_guess(source_head(source), source->request->options->separator, true,
                          &job->dialect, &share, error));
    staging->separator = (char)(job->dialect.separator == ' ' ? '\t' : job->dialect.separator);
    staging->point = (char)(before ? before->point : 0);
    job->rows.separator = staging->separator;
    struct sample sample = {};
    const bool enough = sample_split(&sample, &job->dialect, source_head(source), RECORDS_WEIGHED);
    job->width = enough && sample.count ? sample_shape(&sample).width : 1;
    sample_free(&sample);
    return need_memory(enough, error);
}

percep_status transpose_text(struct source *source, struct staging *staging, percep_error *error) {
    struct job job = {.source = source};
    percep_status status = find_shape(&job, staging, error);
    if (status == PERCEP_OK)
        status = read_text(&job, error);
    if (status == PERCEP_OK)
        status = find_rows(&job, error);
    if (status == PERCEP_OK)
        status = write_columns(&job, staging, error);
    buffer_free(&job.text);
    buffer_free(&job.room);
    buffer_free(&job.cells);
    buffer_free(&job.starts);
    buffer_free(&job.rows.records);
    return status;
}
