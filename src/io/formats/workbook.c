#include "io/formats/workbook.h"

#include "io/input.h"

#include <utf8proc.h>

size_t parse_index(struct span text) {
    enum { MOST_DIGITS = 15 };
    size_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.start[i]) || i == MOST_DIGITS)
            return NONE;
        value = 10 * value + (size_t)(text.start[i] - '0');
    }
    return text.size ? value : NONE;
}

void string_start(struct xml *xml, const char *name, bool *phonetic) {
    *phonetic |= !strcmp(name, "rPh");
    xml->keeps_text = !*phonetic && !strcmp(name, "t");
}

void string_end(const char *name, bool *phonetic) {
    *phonetic = *phonetic && strcmp(name, "rPh") != 0;
}

struct span string_unescape(struct buffer *text) {
    enum { ESCAPE_BYTES = sizeof "_x000D_" - 1 };
    const char *at = buffer_string(text), *end = at + text->size;
    if (!strstr(at, "_x"))
        return span_between(at, end);
    char *out = text->bytes;
    while (at < end) {
        const bool escape = at[0] == '_' && at[1] == 'x' &&
                            strspn(at + 2, "0123456789abcdefABCDEF") == 4 && at[6] == '_';
        const int32_t code = escape ? (int32_t)strtol(at + 2, nullptr, 16) : 0;
        if (escape)
            out += utf8proc_encode_char(utf8proc_codepoint_valid(code) ? code : ' ',
                                        (utf8proc_uint8_t *)out);
        else
            *out++ = *at;
        at += escape ? ESCAPE_BYTES : 1;
    }
    return span_between(text->bytes, out);
}

struct reading {
    struct workbook *book;
    struct buffer path, bytes;
    struct buffer folder;         /* that links start from */
    size_t main, strings, styles; /* among the book's parts, or NONE */
    struct dictionary links;      /* to sheets; each count is a part */
    struct dictionary formats;    /* each count is an enum cell_style */
    bool phonetic, in_formats, in_styles;
};

static percep_status read_part(struct reading *job, const char *name, struct xml_steps steps,
                               percep_error *error) {
    struct archive *archive = &job->book->archive;
    bool found = false;
    TRY(archive_find(archive, name, &found, error));
    struct xml xml = {.steps = &steps, .context = job};
    percep_status status = PERCEP_OK;
    for (bool more = found; more && status == PERCEP_OK; more = archive->bytes_left) {
        job->bytes.size = 0;
        status = archive_read(archive, STAGE_BYTES, &job->bytes, error);
        if (status == PERCEP_OK)
            status = xml_parse(&xml, (struct span){job->bytes.bytes, job->bytes.size},
                               !archive->bytes_left, error);
    }
    xml_free(&xml);
    return status;
}

/* A name's count is set once. */
static percep_status define(struct dictionary *names, struct span name, size_t value,
                            percep_error *error) {
    return need_memory(
        dictionary_find(names, name) != NONE || dictionary_add(names, name, value) != NONE, error);
}

static percep_status take_link(struct xml *xml, const char *name, const char **attributes,
                               percep_error *error) {
    enum { LONGEST_PATH = 255 };
    struct reading *job = xml->context;
    const struct span target = xml_attribute(attributes, "Target");
    const char *type = strrchr(xml_attribute(attributes, "Type").start, '/');
    if (!type || target.size > LONGEST_PATH)
        return PERCEP_OK;
    const bool absolute = *target.start == '/';
    job->path.size = 0;
    buffer_print(&job->path, "%s%s", absolute ? "" : buffer_string(&job->folder),
                 target.start + absolute);
    const size_t part = dictionary_add(&job->book->parts, span_of(buffer_string(&job->path)), 0);
    TRY(need_memory(part != NONE && !job->path.failed, error));
    job->main = strcmp(type, "/officeDocument") ? job->main : part;
    job->strings = strcmp(type, "/sharedStrings") ? job->strings : part;
    job->styles = strcmp(type, "/styles") ? job->styles : part;
    if (!strcmp(type, "/worksheet"))
        TRY(define(&job->links, xml_attribute(attributes, "Id"), part, error));
    return PERCEP_OK;
}

static percep_status take_sheet(struct xml *xml, const char *name, const char **attributes,
                                percep_error *error) {
    enum { MOST_SHEETS = 10000 };
    struct reading *job = xml->context;
    struct workbook *book = job->book;
    book->dates_from_1904 |= span_among(xml_attribute(attributes, "date1904"), "1|true");
    const size_t link = dictionary_find(&job->links, xml_attribute(attributes, "id"));
    if (strcmp(name, "sheet") != 0 || link == NONE)
        return PERCEP_OK;
    if (book->sheets.size == MOST_SHEETS * sizeof(struct sheet))
        return fail(error, PERCEP_BAD_DATA, "it has more than the limit of %d sheets", MOST_SHEETS);
    const struct sheet sheet = {
        dictionary_add(&book->names, xml_attribute(attributes, "name"), 0),
        dictionary_count(&job->links, link),
        span_among(xml_attribute(attributes, "state"), "hidden|veryhidden")};
    buffer_add(&book->sheets, &sheet, sizeof sheet);
    return need_memory(sheet.name != NONE && !book->sheets.failed, error);
}

static percep_status start_shared(struct xml *xml, const char *name, const char **attributes,
                                  percep_error *error) {
    string_start(xml, name, &((struct reading *)xml->context)->phonetic);
    return PERCEP_OK;
}

static percep_status end_shared(struct xml *xml, const char *name, percep_error *error) {
    struct reading *job = xml->context;
    struct workbook *book = job->book;
    string_end(name, &job->phonetic);
    if (strcmp(name, "si") != 0)
        return PERCEP_OK;
    const struct span text = string_unescape(&xml->text);
    buffer_add(&book->strings, text.start, text.size);
    BUFFER_PUSH(&book->string_ends, size_t, book->strings.size);
    xml->text.size = 0;
    return need_memory(!book->strings.failed && !book->string_ends.failed && !xml->text.failed,
                       error);
}

/* A format such as `[$-409]d\-mmm;@` or `0.0 "days"`, by the letters that stand outside quotes,
 * brackets and escapes, and before any digit. */
static enum cell_style style_of_code(struct span code) {
    bool months = false, clock = false;
    for (const char *at = code.start; at < span_end(code) && !strchr("0#?@;", *at); at++) {
        const char letter = to_lower(*at), *close = strchr(at + 1, letter == '[' ? ']' : '"');
        if (letter == 'y' || letter == 'd')
            return STYLE_DATE;
        months |= letter == 'm';
        clock |= letter == 'h' || letter == 's' || span_starts(span_of(at), "[h");
        if ((letter == '[' || letter == '"') && close)
            at = close;
        at += strchr("\\_*", letter) != nullptr;
    }
    return clock ? STYLE_TIME : months ? STYLE_DATE : STYLE_NUMBER;
}

/* The numbers from 27 on are those of East Asian and Thai editions. */
static enum cell_style style_of_built_in(size_t id) {
    if ((id >= 18 && id <= 21) || (id >= 45 && id <= 47))
        return STYLE_TIME;
    const bool date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ||
                      (id >= 71 && id <= 81);
    return date ? STYLE_DATE : STYLE_NUMBER;
}

static percep_status take_style(struct xml *xml, const char *name, const char **attributes,
                                percep_error *error) {
    enum { LONGEST_CODE = 255 };
    struct reading *job = xml->context;
    const struct span id = xml_attribute(attributes, "numFmtId"),
                      code = xml_attribute(attributes, "formatCode");
    if (xml->depth == 2) {
        job->in_formats = !strcmp(name, "numFmts");
        job->in_styles = !strcmp(name, "cellXfs");
    } else if (job->in_formats && code.size <= LONGEST_CODE) {
        TRY(define(&job->formats, id, style_of_code(code), error));
    } else if (job->in_styles && !strcmp(name, "xf")) {
        const size_t own = dictionary_find(&job->formats, id);
        BUFFER_PUSH(&job->book->styles, char,
                    (char)(own == NONE ? style_of_built_in(parse_index(id))
                                       : dictionary_count(&job->formats, own)));
    }
    return need_memory(!job->book->styles.failed, error);
}

static percep_status read_parts(struct reading *job, percep_error *error) {
    const struct dictionary *parts = &job->book->parts;
    TRY(read_part(job, "_rels/.rels", (struct xml_steps){take_link, nullptr}, error));
    const char *main = job->main == NONE ? "" : dictionary_name(parts, job->main),
               *file = strrchr(main, '/') ? strrchr(main, '/') + 1 : main;
    if (!span_starts(span_of(file), "workbook") || strstr(file, ".bin"))
        return fail(error, PERCEP_BAD_DATA,
                    "this zip archive is no .xlsx workbook; unpack it, or save it as .xlsx or CSV");
    buffer_add(&job->folder, main, (size_t)(file - main));
    job->path.size = 0;
    buffer_print(&job->path, "%s_rels/%s.rels", buffer_string(&job->folder), file);
    TRY(need_memory(buffer_string(&job->path)[0] && !job->folder.failed, error));
    TRY(read_part(job, job->path.bytes, (struct xml_steps){take_link, nullptr}, error));
    const struct {
        size_t part;
        struct xml_steps steps;
    } list[] = {{job->main, {take_sheet, nullptr}},
                {job->strings, {start_shared, end_shared}},
                {job->styles, {take_style, nullptr}}};
    for (size_t i = 0; i < COUNT_OF(list); i++)
        if (list[i].part != NONE)
            TRY(read_part(job, dictionary_name(parts, list[i].part), list[i].steps, error));
    return PERCEP_OK;
}

percep_status workbook_read(struct workbook *book, percep_error *error) {
    struct reading job = {.book = book, .main = NONE, .strings = NONE, .styles = NONE};
    BUFFER_PUSH(&book->string_ends, size_t, 0);
    const percep_status status = buffer_reserve(&book->strings, 0) && !book->string_ends.failed
                                     ? read_parts(&job, error)
                                     : fail_memory(error);
    buffer_free(&job.path);
    buffer_free(&job.bytes);
    buffer_free(&job.folder);
    dictionary_free(&job.links);
    dictionary_free(&job.formats);
    return status;
}

void workbook_close(struct workbook *book) {
    archive_close(&book->archive);
    dictionary_free(&book->names);
    dictionary_free(&book->parts);
    buffer_free(&book->sheets);
    buffer_free(&book->strings);
    buffer_free(&book->string_ends);
    buffer_free(&book->styles);
}
