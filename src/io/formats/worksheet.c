/* Parsing XML takes most of the time, so a sheet is cut between rows, and each piece is wrapped as
 * a document of its own for one worker to parse. */
#include "io/formats/worksheet.h"

#include "io/dates.h"
#include "io/source.h"
#include "parallel/pipeline.h"

enum { SHEET_ROWS = 1 << 20, SHEET_COLUMNS = 1 << 14, LONGEST_PREFIX = 16 };

enum cell_type { CELL_NUMBER, CELL_SHARED, CELL_BOOLEAN, CELL_STRING };

struct piece {
    alignas(LINE_BYTES) const struct workbook *book;
    struct buffer bytes;
    struct xml xml;
    struct staging_rows rows;
    bool in_row, phonetic;

    /* The open cell. */
    size_t column;
    enum cell_type type;
    enum cell_style style;
    bool formula;
};

struct job {
    struct workbook *book;
    struct staging *staging;
    struct pipeline pipeline;
    struct piece *pieces;
    struct buffer carry;
    char prefix[LONGEST_PREFIX + 1]; /* of the sheet's tags, such as "x:" */
};

static percep_status refuse_cell(const struct piece *piece, const char *fault,
                                 percep_error *error) {
    char letters[4] = "", *first = letters + 3;
    for (size_t rest = piece->column + 1; rest; rest = (rest - 1) / 26)
        *--first = (char)('A' + (rest - 1) % 26);
    const size_t row = piece->rows.open.line;
    return fail(error, PERCEP_BAD_DATA, "%s %s%.0zu %s", row ? "cell" : "a cell in column", first,
                row, fault);
}

static percep_status start_cell(struct piece *piece, const char **attributes, percep_error *error) {
    size_t column = piece->column + 1;
    piece->type = CELL_NUMBER;
    piece->style = STYLE_NUMBER;
    piece->formula = false;
    piece->xml.text.size = 0;
    for (; *attributes; attributes += 2) {
        const char *value = attributes[1];
        const int key = attributes[0][1] ? 0 : attributes[0][0];
        if (key == 'r') {
            size_t number = 0;
            for (; is_upper(*value) && number <= SHEET_COLUMNS; value++)
                number = 26 * number + (size_t)(*value - 'A' + 1);
            column = number > column ? number - 1 : NONE;
        } else if (key == 's') {
            const size_t style = parse_index(span_of(value));
            if (style < piece->book->styles.size)
                piece->style = (enum cell_style)piece->book->styles.bytes[style];
        } else if (key == 't') {
            piece->type = *value == 'n'         ? CELL_NUMBER
                          : *value == 'b'       ? CELL_BOOLEAN
                          : !strcmp(value, "s") ? CELL_SHARED
                                                : CELL_STRING;
        }
    }
    if (column >= SHEET_COLUMNS)
        return fail(error, PERCEP_BAD_DATA,
                    "row %zu has cells out of order, or past the limit of %d columns",
                    piece->rows.open.line, SHEET_COLUMNS);
    piece->column = column;
    return PERCEP_OK;
}

static percep_status start_element(struct xml *xml, const char *name, const char **attributes,
                                   percep_error *error) {
    enum { ROW_DEPTH = 3 };
    struct piece *piece = xml->context;
    const int letter = name[0] && name[1] ? 0 : name[0];
    if (xml->depth == ROW_DEPTH && !strcmp(name, "row")) {
        const size_t line = parse_index(xml_attribute(attributes, "r"));
        if (line != NONE && line > SHEET_ROWS)
            return fail(error, PERCEP_BAD_DATA, "row %zu is past the limit of %d rows", line,
                        SHEET_ROWS);
        staging_begin_row(&piece->rows, line == NONE ? 0 : line);
        piece->in_row = true;
        piece->column = NONE;
    } else if (piece->in_row && letter == 'c' && xml->depth == ROW_DEPTH + 1) {
        return start_cell(piece, attributes, error);
    } else if (letter == 'v') {
        xml->keeps_text = true;
    } else if (letter == 'f') {
        piece->formula = true;
    } else {
        string_start(xml, name, &piece->phonetic);
    }
    return PERCEP_OK;
}

/* Excel writes 5.1 as 5.0999999999999996, which matters where numbers name classes. */
static bool has_excess_digits(struct span text) {
    enum { LEAST_DIGITS = 16, RUN = 4 };
    if (text.size < LEAST_DIGITS)
        return false;
    const char *run = span_end(text) - RUN - 2;
    return !memcmp(run, "0000", RUN) || !memcmp(run, "9999", RUN);
}

static struct number_text format_number(const struct piece *piece, double value) {
    /* Excel counts a 29 February 1900, which there was not. */
    enum { DAYS_TO_1970 = 25569, DAYS_TO_1904 = 1462, FALSE_LEAP_DAY = 60 };
    if (piece->style == STYLE_NUMBER)
        return number_format(value);
    if (piece->style == STYLE_TIME)
        return time_format(value * DAY_SECONDS);
    value += piece->book->dates_from_1904 ? DAYS_TO_1904 : value < FALSE_LEAP_DAY;
    return date_format((value - DAYS_TO_1970) * DAY_SECONDS);
}

static percep_status end_cell(struct piece *piece, percep_error *error) {
    const struct workbook *book = piece->book;
    struct span text = {piece->xml.text.bytes, piece->xml.text.size};
    if (!text.size && piece->formula && piece->type != CELL_STRING)
        return refuse_cell(
            piece, "has a formula with no value; open and save the workbook in a spreadsheet",
            error);
    if (!text.size)
        return PERCEP_OK;
    struct number_text number;
    double value = 0;
    if (piece->type == CELL_SHARED) {
        const size_t *ends = (const size_t *)book->string_ends.bytes,
                     index = parse_index(span_trim(text));
        if (index >= book->string_ends.size / sizeof *ends - 1)
            return refuse_cell(piece, "names a string that the workbook lacks", error);
        text = (struct span){book->strings.bytes + ends[index], ends[index + 1] - ends[index]};
    } else if (piece->type == CELL_STRING) {
        text = string_unescape(&piece->xml.text);
    } else if (piece->type == CELL_BOOLEAN) {
        text = span_of(span_among(text, "0|false") ? "FALSE" : "TRUE");
    } else if ((piece->style != STYLE_NUMBER ||
                (has_excess_digits(text) && memchr(text.start, '.', text.size))) &&
               number_parse(text.start, text.size, '.', &value)) {
        number = format_number(piece, value);
        text = span_of(number.text);
    }
    staging_add(&piece->rows, piece->column, text);
    return PERCEP_OK;
}

static percep_status end_element(struct xml *xml, const char *name, percep_error *error) {
    enum { ROW_DEPTH = 3 };
    struct piece *piece = xml->context;
    if (piece->in_row && xml->depth == ROW_DEPTH && !strcmp(name, "c"))
        return end_cell(piece, error);
    if (piece->in_row && xml->depth < ROW_DEPTH) {
        staging_end_row(&piece->rows, false);
        piece->in_row = false;
    }
    string_end(name, &piece->phonetic);
    return PERCEP_OK;
}

static const char *last_tag_in(const char *start, const char *end) {
    while (end > start)
        if (*--end == '<')
            return end;
    return nullptr;
}

/* Where the last row that starts after `from` does; 0 if none does. The first piece shows the
 * prefix. */
static size_t find_cut(struct job *job, const struct buffer *bytes, size_t from) {
    const char *start = bytes->bytes + from, *end = bytes->bytes + bytes->size;
    if (!from) {
        const char *data = memmem(start, bytes->size, "sheetData", strlen("sheetData"));
        const char *tag = data ? last_tag_in(start, data) : nullptr;
        if (!tag || data - tag - 1 > LONGEST_PREFIX)
            return 0;
        (void)snprintf(job->prefix, sizeof job->prefix, "%.*s", (int)(data - tag - 1), tag + 1);
        start = data;
    }
    char tag[LONGEST_PREFIX + sizeof "<row"];
    const size_t size = (size_t)snprintf(tag, sizeof tag, "<%srow", job->prefix);
    for (const char *at = end; (at = last_tag_in(start + 1, at));)
        if (at + size < end && !memcmp(at, tag, size) && !is_letter(at[size]))
            return (size_t)(at - bytes->bytes);
    return 0;
}

static percep_status take(void *context, size_t worker, size_t number, percep_error *error) {
    struct job *job = context;
    struct archive *archive = &job->book->archive;
    struct buffer *bytes = &job->pieces[worker].bytes;
    bytes->size = 0;
    if (number)
        buffer_print(bytes, "<%sworksheet><%ssheetData>", job->prefix, job->prefix);
    const size_t from = bytes->size;
    buffer_add(bytes, job->carry.bytes, job->carry.size);
    TRY(need_memory(!bytes->failed, error));
    size_t cut = 0;
    while (!cut) {
        if (bytes->size >= MOST_RECORD_BYTES)
            return fail(error, PERCEP_BAD_DATA, "a row's XML is longer than the limit of %d MB",
                        MOST_RECORD_BYTES >> 20);
        TRY(archive_read(archive, MAX(CHUNK_BYTES, bytes->size), bytes, error));
        if (!archive->bytes_left) {
            job->pipeline.pieces = number + 1;
            return PERCEP_OK;
        }
        cut = find_cut(job, bytes, from);
    }
    job->carry.size = 0;
    buffer_add(&job->carry, bytes->bytes + cut, bytes->size - cut);
    bytes->size = cut;
    buffer_print(bytes, "</%ssheetData></%sworksheet>", job->prefix, job->prefix);
    return need_memory(!bytes->failed && !job->carry.failed, error);
}

static percep_status parse(void *context, size_t worker, size_t number, percep_error *error) {
    static const struct xml_steps steps = {start_element, end_element};
    struct job *job = context;
    struct piece *piece = &job->pieces[worker];
    piece->book = job->book;
    piece->rows.separator = job->staging->separator;
    piece->xml.steps = &steps;
    piece->xml.context = piece;
    return xml_parse(&piece->xml, (struct span){piece->bytes.bytes, piece->bytes.size}, true,
                     error);
}

static percep_status keep(void *context, size_t worker, size_t number, percep_error *error) {
    struct job *job = context;
    return staging_append(job->staging, &job->pieces[worker].rows, error);
}

percep_status worksheet_read(struct workbook *book, const percep_options *options,
                             struct staging *staging, percep_error *error) {
    const size_t bytes = book->archive.part_bytes,
                 workers = pipeline_workers(options->threads, 2 * bytes);
    struct job job = {.book = book, .staging = staging};
    job.pipeline = (struct pipeline){.context = &job,
                                     .workers = workers,
                                     .pieces = SIZE_MAX,
                                     .take = take,
                                     .work = parse,
                                     .commit = keep,
                                     .listener = &options->listener,
                                     .stage = "unpacking",
                                     .to = 1,
                                     .expected_pieces = bytes / CHUNK_BYTES + 1};
    TRY(need_memory(NEW(job.pieces, workers), error));
    const percep_status status = pipeline_run(&job.pipeline, error);
    for (size_t i = 0; i < workers; i++) {
        buffer_free(&job.pieces[i].bytes);
        buffer_free(&job.pieces[i].rows.records);
        xml_free(&job.pieces[i].xml);
    }
    free(job.pieces);
    buffer_free(&job.carry);
    return status;
}
