/* Excel's workbooks: a zip archive of XML parts. */
#include "io/format.h"
#include "io/formats/worksheet.h"

static bool fits(struct source *source, struct span start) {
    return span_starts(start, "pk\x03\x04");
}

static size_t count_sheets(const struct workbook *book) {
    return book->sheets.size / sizeof(struct sheet);
}

static const struct sheet *sheet_at(const struct workbook *book, size_t index) {
    return (const struct sheet *)book->sheets.bytes + index;
}

static const char *sheet_name(const struct workbook *book, size_t index) {
    return dictionary_name(&book->names, sheet_at(book, index)->name);
}

/* A name wins over a number. */
static size_t find_sheet(const struct workbook *book, const char *wanted) {
    for (size_t i = 0; i < count_sheets(book); i++)
        if (!strcasecmp(sheet_name(book, i), wanted))
            return i;
    const size_t number = parse_index(span_of(wanted));
    return number && number <= count_sheets(book) ? number - 1 : NONE;
}

/* The names of the sheets, but for hidden ones and `chosen`. */
static void list_sheets(const struct workbook *book, size_t chosen, struct buffer *list) {
    enum { MOST_BYTES = 300 };
    for (size_t i = 0; i < count_sheets(book) && list->size < MOST_BYTES; i++)
        if (i != chosen && !sheet_at(book, i)->hidden)
            buffer_print(list, "%s'%.60s'", list->size ? ", " : "", sheet_name(book, i));
}

static percep_status read_sheet(struct source *source, struct workbook *book, size_t index,
                                struct staging *staging, percep_error *error) {
    staging->name.size = 0;
    buffer_print(&staging->name, "%s, sheet '%.60s'", source->table.name, sheet_name(book, index));
    TRY(need_memory(buffer_string(&staging->name)[0], error));
    bool found = false;
    TRY(archive_find(&book->archive, dictionary_name(&book->parts, sheet_at(book, index)->part),
                     &found, error));
    if (!found)
        return fail(error, PERCEP_BAD_DATA, "the workbook lacks the sheet's part");
    return worksheet_read(book, source->request->options, staging, error);
}

static percep_status read_book(struct source *source, struct workbook *book,
                               struct staging *staging, struct buffer *others,
                               percep_error *error) {
    enum { MOST_EMPTY_SHEETS = 8 };
    const percep_options *options = source->request->options;
    size_t chosen = options->sheet ? find_sheet(book, options->sheet) : NONE;
    if (options->sheet && chosen == NONE) {
        list_sheets(book, NONE, others);
        return fail(error, PERCEP_BAD_USAGE, "--sheet '%s' is not in %s, which has %s",
                    options->sheet, source->table.name, buffer_string(others));
    }
    if (options->sheet)
        return read_sheet(source, book, chosen, staging, error);
    for (size_t i = 0, opened = 0;
         i < count_sheets(book) && !staging->extent.cells && opened < MOST_EMPTY_SHEETS; i++)
        if (!sheet_at(book, i)->hidden) {
            opened++;
            temporary_free(&staging->records);
            TRY(read_sheet(source, book, chosen = i, staging, error));
        }
    list_sheets(book, chosen, others);
    if (others->size)
        notify(&options->listener, "%s is read; --sheet chooses another: %s", staging->name.bytes,
               buffer_string(others));
    return need_memory(!others->failed, error);
}

static percep_status convert(struct source *source, struct staging *staging, percep_error *error) {
    struct temporary file = {};
    struct workbook book = {};
    struct buffer others = {};
    percep_status status = input_whole(&source->input, &file, &staging->source_bytes, error);
    if (status == PERCEP_OK)
        status = archive_open(&book.archive, file.file, staging->source_bytes, error);
    if (status == PERCEP_OK)
        status = workbook_read(&book, error);
    if (status == PERCEP_OK)
        status = read_book(source, &book, staging, &others, error);
    if (status == PERCEP_BAD_DATA && file.file)
        error_prefix(error, "%s", staging->name.bytes);
    buffer_free(&others);
    workbook_close(&book);
    temporary_free(&file);
    return status;
}

const struct format xlsx_format = {.name = "xlsx",
                                   .binary = true,
                                   .layout_options = TAKES_SHEET | TAKES_TOP | TAKES_TRANSPOSE,
                                   .fits = fits,
                                   .convert = convert};
