/* JSON Lines: an object on each line. Each key that any line has is a column. */
#include "base/unicode.h"
#include "io/cells.h"
#include "io/format.h"
#include "io/formats/json_events.h"

enum { MOST_DEPTH = 32, MOST_KEYS = 100000, LONGEST_NAME = 1000 };

/* An open object or array. */
struct level {
    size_t name_size; /* of the path to it */
    size_t items;
    bool array;
};

struct cell {
    size_t column;
    struct span text;
};

struct job {
    struct source *source;
    struct chunk chunk;
    struct staging_rows rows;
    struct dictionary keys; /* each count is the last line that had it */
    struct buffer path, cells;
    struct level levels[MOST_DEPTH];
    size_t depth, line;
    percep_status status;
    percep_error *error;
};

static bool fits(struct source *source, struct span start) {
    struct cursor cursor = cursor_on(start, nullptr);
    if (!cells_seek_record(&(struct dialect){.separator = ' '}, &cursor))
        return false;
    const struct span line = span_trim((struct span){cursor.at, strcspn(cursor.at, "\r\n")});
    return *line.start == '{' && span_end(line)[-1] == '}' &&
           span_starts(span_trim(span_after(line, 1)), "\"");
}

/* Lines mostly repeat the keys of the one before, in order. */
static size_t find_key(struct job *job, struct span name) {
    const size_t count = job->cells.size / sizeof(struct cell),
                 next = count ? ((struct cell *)job->cells.bytes)[count - 1].column + 1 : 0;
    if (next < job->keys.size && span_equal(dictionary_span(&job->keys, next), name))
        return next;
    return dictionary_add(&job->keys, name, 0);
}

static percep_status add_cell(struct job *job, struct span text, percep_error *error) {
    const struct span name = {job->path.bytes, job->path.size};
    if (name.size > LONGEST_NAME)
        return fail(error, PERCEP_BAD_DATA, "key '%.*s' is longer than the limit of %d bytes",
                    SPAN_SHOWN(name), LONGEST_NAME);
    const struct cell cell = {find_key(job, name), text};
    TRY(need_memory(cell.column != NONE, error));
    if (cell.column == MOST_KEYS)
        return fail(error, PERCEP_BAD_DATA, "the lines have more than the limit of %d keys",
                    MOST_KEYS);
    size_t *last_line = &dictionary_entry(&job->keys, cell.column)->count;
    if (*last_line == job->line)
        return fail(error, PERCEP_BAD_DATA, "key '%.*s' appears twice", SPAN_SHOWN(name));
    if (!*last_line && unicode_valid_size(name) != name.size)
        return fail(error, PERCEP_BAD_DATA, "a key is not UTF-8, or holds a NUL");
    *last_line = job->line;
    buffer_add(&job->cells, &cell, sizeof cell);
    return need_memory(!job->cells.failed, error);
}

/* A list of strings, such as tags, is one cell. Each has given up its quotes, so there is room to
 * move it up against the one before. */
static bool join_string(struct job *job, struct span text) {
    if (!job->cells.size)
        return false;
    struct cell *last = (struct cell *)(job->cells.bytes + job->cells.size) - 1;
    if (!span_equal(dictionary_span(&job->keys, last->column),
                    (struct span){job->path.bytes, job->path.size}) ||
        !job->levels[job->depth - 1].items)
        return false;
    char *end = (char *)span_end(last->text);
    *end = ';';
    memmove(end + 1, text.start, text.size);
    last->text.size += 1 + text.size;
    return true;
}

/* {"a": {"b": 1}, "c": [2, 3]} has the columns a.b, c.1 and c.2. */
static percep_status take_event(struct job *job, enum json_event event, struct span text,
                                percep_error *error) {
    if (!job->depth && event != JSON_OBJECT)
        return fail(error, PERCEP_BAD_DATA, "the line is not a JSON object");
    struct level *level = job->levels + job->depth - (job->depth > 0);
    const char *dot = job->depth > 1 ? "." : "";
    if (event == JSON_END) {
        job->depth--;
        return PERCEP_OK;
    }
    if (event == JSON_KEY) {
        job->path.size = level->name_size;
        buffer_text(&job->path, dot);
        buffer_add(&job->path, text.start, text.size);
        return need_memory(!job->path.failed, error);
    }
    if (job->depth && level->array) {
        job->path.size = level->name_size;
        if (event == JSON_STRING && join_string(job, text))
            return PERCEP_OK;
        level->items++;
        if (event != JSON_STRING)
            buffer_print(&job->path, ".%zu", level->items);
        TRY(need_memory(!job->path.failed, error));
    }
    if (event == JSON_STRING || event == JSON_SCALAR)
        return add_cell(job, text, error);
    if (job->depth == MOST_DEPTH)
        return fail(error, PERCEP_BAD_DATA, "the object is nested deeper than the limit of %d",
                    MOST_DEPTH);
    job->levels[job->depth++] = (struct level){job->path.size, 0, event == JSON_ARRAY};
    return PERCEP_OK;
}

static bool step(void *context, enum json_event event, const char *text, size_t size) {
    struct job *job = context;
    job->status = take_event(job, event, (struct span){text, size}, job->error);
    return job->status == PERCEP_OK;
}

static int by_column(const void *left, const void *right) {
    const struct cell *a = left, *b = right;
    return (a->column > b->column) - (a->column < b->column);
}

static percep_status take_line(struct job *job, char *line, percep_error *error) {
    size_t place = 0;
    job->cells.size = job->path.size = 0;
    const char *fault = parse_json(line, step, job, &place);
    if (job->status == PERCEP_BAD_DATA)
        error_prefix(error, "%s, line %zu", job->source->table.name, job->line);
    TRY(job->status);
    if (fault)
        return fail_on_line(job->source, job->line, error, "the JSON is wrong at byte %zu: %s",
                            place + 1, fault);
    struct cell *cells = (struct cell *)job->cells.bytes;
    const size_t count = job->cells.size / sizeof *cells;
    for (size_t i = 1; i < count; i++)
        if (cells[i].column < cells[i - 1].column)
            qsort(cells, count, sizeof *cells, by_column), i = count;
    staging_begin_row(&job->rows, job->line);
    for (size_t i = 0; i < count; i++)
        staging_add(&job->rows, cells[i].column, cells[i].text);
    staging_end_row(&job->rows, true);
    return PERCEP_OK;
}

static percep_status take_lines(struct job *job, struct staging *staging, percep_error *error) {
    struct source *source = job->source;
    struct buffer *text = &job->chunk.text;
    size_t first_keys = 0;
    while (!job->chunk.last) {
        text->size = 0;
        job->line = source->line;
        TRY(chunk_read_lines(source, &job->chunk, error));
        TRY(check_utf8(source, (struct span){text->bytes, text->size}, job->line, error));
        TRY(report_progress(&source->request->options->listener, "unpacking", -1, error));
        for (struct span rest = {text->bytes, text->size}; rest.size; job->line++) {
            const struct span line = span_take(&rest, source->newline);
            *(char *)span_end(line) = '\0';
            if (line.start[strspn(line.start, " \t\r\n")])
                TRY(take_line(job, (char *)line.start, error));
            first_keys = first_keys ? first_keys : job->keys.size;
            if (job->rows.records.size > CHUNK_BYTES || !rest.size)
                TRY(staging_append(staging, &job->rows, error));
        }
    }
    for (size_t j = 0; j < job->keys.size; j++)
        TRY(table_add_column(&source->table, dictionary_span(&job->keys, j), error));
    /* A key that turns up late is no likelier to be the label for coming last. */
    source->table.late_columns = job->keys.size - first_keys;
    return PERCEP_OK;
}

static percep_status convert(struct source *source, struct staging *staging, percep_error *error) {
    struct job job = {.source = source, .rows.separator = staging->separator, .error = error};
    source->table.named = true;
    source->chunk_bytes = CHUNK_BYTES;
    const percep_status status =
        buffer_reserve(&job.path, 0) ? take_lines(&job, staging, error) : fail_memory(error);
    buffer_free(&job.chunk.text);
    buffer_free(&job.rows.records);
    buffer_free(&job.path);
    buffer_free(&job.cells);
    dictionary_free(&job.keys);
    return status;
}

const struct format jsonl_format = {
    .name = "jsonl", .layout_options = TAKES_ENCODING, .fits = fits, .convert = convert};
