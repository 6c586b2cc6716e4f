/* The files of SPSS, Stata and SAS, through ReadStat. */
#include "data/select.h"
#include "io/dates.h"
#include "io/format.h"

#include <readstat.h>

/* How the numbers of a display format count time. */
struct clock {
    const char *formats; /* how they start, in lower case; null ends a list */
    double unit;         /* in seconds */
    bool of_day;
};

struct package {
    const char *title;
    readstat_error_t (*parse)(readstat_parser_t *parser, const char *path, void *context);
    double days_to_1970;
    const struct clock *clocks;
};

struct variable {
    const struct clock *clock;
    size_t labels;                  /* its set of value labels, or NONE to keep its codes */
    const struct dictionary *known; /* the levels that a model has for it, or null */
};

struct job {
    struct source *source;
    const struct package *package;
    struct staging *staging;
    struct staging_rows rows;
    FILE *file;
    struct buffer variables;
    struct dictionary sets;
    struct dictionary codes; /* a set's number, then a code; each count is a place in `labels` */
    struct buffer labels, key;
    size_t row;
    percep_status status;
    percep_error *error;
};

static int open_file(const char *path, void *file) {
    return fseeko(file, 0, SEEK_SET);
}

static int leave_open(void *file) {
    return 0;
}

static readstat_off_t seek_file(readstat_off_t offset, readstat_io_flags_t from, void *file) {
    const int whence = from == READSTAT_SEEK_SET   ? SEEK_SET
                       : from == READSTAT_SEEK_CUR ? SEEK_CUR
                                                   : SEEK_END;
    return fseeko(file, offset, whence) ? -1 : ftello(file);
}

static ssize_t read_file(void *bytes, size_t size, void *file) {
    return (ssize_t)fread(bytes, 1, size, file);
}

static int answer(struct job *job, percep_status status) {
    job->status = status;
    return status == PERCEP_OK ? READSTAT_HANDLER_OK : READSTAT_HANDLER_ABORT;
}

static struct variable *variable_at(const struct job *job, size_t index) {
    return (struct variable *)job->variables.bytes + index;
}

static const struct clock *find_clock(const struct clock *clock, const char *format) {
    for (; format && clock->formats; clock++)
        for (struct span rest = span_of(clock->formats); rest.size;) {
            const struct span start = span_take(&rest, '|');
            if (!strncasecmp(format, start.start, start.size))
                return clock;
        }
    return nullptr;
}

static int take_variable(int index, readstat_variable_t *about, const char *set, void *context) {
    struct job *job = context;
    const char *name = readstat_variable_get_name(about);
    const struct variable variable = {
        find_clock(job->package->clocks, readstat_variable_get_format(about)),
        set ? dictionary_add(&job->sets, span_of(set), 0) : NONE, nullptr};
    buffer_add(&job->variables, &variable, sizeof variable);
    if (job->variables.failed || (set && variable.labels == NONE))
        return answer(job, fail_memory(job->error));
    return answer(job,
                  table_add_column(&job->source->table, span_of(name ? name : ""), job->error));
}

static struct span text_of(readstat_value_t value, struct number_text *room) {
    if (readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING)
        return span_of(readstat_string_value(value) ? readstat_string_value(value) : "");
    *room = readstat_value_type(value) == READSTAT_TYPE_FLOAT
                ? number_format_single(readstat_float_value(value))
                : number_format(readstat_double_value(value));
    return span_of(room->text);
}

static struct span key_of(struct job *job, size_t set, struct span code) {
    job->key.size = 0;
    BUFFER_PUSH(&job->key, size_t, set);
    buffer_add(&job->key, code.start, code.size);
    return job->key.failed ? span_of("") : (struct span){job->key.bytes, job->key.size};
}

static int take_label(const char *name, readstat_value_t value, const char *label, void *context) {
    struct job *job = context;
    struct number_text room;
    const size_t set = dictionary_add(&job->sets, span_of(name), 1);
    const struct span key = key_of(job, set, span_trim(text_of(value, &room)));
    bool enough = set != NONE && key.size;
    if (enough && label && *label && dictionary_find(&job->codes, key) == NONE) {
        enough = dictionary_add(&job->codes, key, job->labels.size) != NONE;
        buffer_add(&job->labels, label, strlen(label) + 1);
    }
    return answer(job, need_memory(enough && !job->labels.failed, job->error));
}

/* null if the code has none. */
static const char *label_of(struct job *job, const struct variable *variable, struct span code) {
    const size_t found =
        variable->labels == NONE
            ? NONE
            : dictionary_find(&job->codes, key_of(job, variable->labels, span_trim(code)));
    return found == NONE ? nullptr : job->labels.bytes + dictionary_count(&job->codes, found);
}

/* A scale whose ends alone have labels is a measurement. */
static int check_value(int row, readstat_variable_t *about, readstat_value_t value, void *context) {
    struct job *job = context;
    struct variable *variable = variable_at(job, (size_t)readstat_variable_get_index(about));
    struct number_text room;
    if (variable->labels == NONE || readstat_value_is_missing(value, about))
        return READSTAT_HANDLER_OK;
    const struct span code = text_of(value, &room);
    if (code.size && !label_of(job, variable, code))
        variable->labels = NONE;
    return READSTAT_HANDLER_OK;
}

static struct span cell_of(struct job *job, const struct variable *variable, readstat_value_t value,
                           struct number_text *room) {
    const struct clock *clock = variable->clock;
    if (clock && readstat_value_type_class(value) == READSTAT_TYPE_CLASS_NUMERIC) {
        const double seconds = readstat_double_value(value) * clock->unit;
        *room = clock->of_day ? time_format(seconds)
                              : date_format(seconds - job->package->days_to_1970 * DAY_SECONDS);
        return span_of(room->text);
    }
    const struct span code = text_of(value, room);
    const char *label = label_of(job, variable, code);
    const struct dictionary *known = variable->known;
    if (!label || (known && dictionary_find(known, span_of(label)) == NONE &&
                   dictionary_find(known, code) != NONE))
        return code;
    return span_of(label);
}

static percep_status keep_rows(struct job *job) {
    TRY(report_progress(&job->source->request->options->listener, "unpacking", -1, job->error));
    return staging_append(job->staging, &job->rows, job->error);
}

static int take_value(int row, readstat_variable_t *about, readstat_value_t value, void *context) {
    struct job *job = context;
    const size_t column = (size_t)readstat_variable_get_index(about);
    struct number_text room;
    if (!column)
        staging_begin_row(&job->rows, ++job->row);
    if (!readstat_value_is_missing(value, about))
        staging_add(&job->rows, column, cell_of(job, variable_at(job, column), value, &room));
    if (job->rows.records.size > 2 * (size_t)MOST_RECORD_BYTES)
        return answer(job, fail_on_line(job->source, job->row, job->error,
                                        "the row is longer than the limit of %d MB",
                                        MOST_RECORD_BYTES >> 20));
    if (column + 1 < job->source->table.names.size)
        return READSTAT_HANDLER_OK;
    staging_end_row(&job->rows, true);
    return job->rows.records.size > CHUNK_BYTES ? answer(job, keep_rows(job)) : READSTAT_HANDLER_OK;
}

/* ReadStat calls this step unchecked, and its own would take our file for a descriptor. */
static readstat_error_t ignore_progress(long size, readstat_progress_handler step, void *context,
                                        void *file) {

    return READSTAT_OK;
}

/* With no step for them, ReadStat makes no variables, and then reads from them. */
static int pass_over_variable(int index, readstat_variable_t *about, const char *set,
                              void *context) {
    return READSTAT_HANDLER_OK;
}

/* One pass over the file: for its values or, with no step for those, for its declarations. */
static percep_status pass(struct job *job, readstat_value_handler step, percep_error *error) {
    const char *encoding = job->source->request->options->encoding;
    readstat_parser_t *parser = readstat_parser_init();
    TRY(need_memory(parser, error));
    readstat_set_io_ctx(parser, job->file);
    readstat_set_open_handler(parser, open_file);
    readstat_set_close_handler(parser, leave_open);
    readstat_set_seek_handler(parser, seek_file);
    readstat_set_read_handler(parser, read_file);
    readstat_set_update_handler(parser, ignore_progress);
    readstat_set_variable_handler(parser, step ? pass_over_variable : take_variable);
    readstat_set_value_label_handler(parser, step ? nullptr : take_label);
    readstat_set_value_handler(parser, step);
    if (encoding)
        readstat_set_file_character_encoding(parser, encoding);
    const readstat_error_t result = job->package->parse(parser, "", job);
    readstat_parser_free(parser);
    TRY(job->status);
    TRY(need_memory(!job->key.failed, error));
    const char *name = job->source->table.name, *reason = readstat_error_message(result);
    if (result == READSTAT_ERROR_CONVERT_BAD_STRING || result == READSTAT_ERROR_UNSUPPORTED_CHARSET)
        return fail(error, PERCEP_BAD_DATA,
                    "%s: its text is in another encoding; name that, as in --encoding windows-1252",
                    name);
    if (result != READSTAT_OK)
        return fail(error, PERCEP_BAD_DATA, "%s is damaged, cut short or no %s file: %s", name,
                    job->package->title, reason);
    return PERCEP_OK;
}

/* Codes stay codes wherever a model, or an earlier file, has them so. */
static void follow_schema(struct job *job, const percep_schema *schema) {
    const struct dictionary *names = &job->source->table.names;
    for (size_t j = 0; j < names->size; j++)
        variable_at(job, j)->known = &schema->classes;
    for (size_t i = 0, category = 0; i < schema->names.size; i++) {
        const enum role role = schema_role(schema, i);
        const size_t column = column_named(names, dictionary_span(&schema->names, i));
        if (column < names->size && (role == ROLE_NUMBER || role == ROLE_WEIGHT))
            variable_at(job, column)->labels = NONE;
        if (column < names->size && role == ROLE_CATEGORY)
            variable_at(job, column)->known = &schema->levels[category];
        category += role == ROLE_CATEGORY;
    }
}

static percep_status choose_labelled(struct job *job, percep_error *error) {
    struct table *table = &job->source->table;
    const size_t width = table->names.size;
    uint8_t *kinds = buffer_extend(&table->declared, width);
    TRY(need_memory(kinds, error));
    uint8_t *roles = kinds;
    TRY(select_roles(&table->names, job->source->request->options, roles, error));
    bool any = false;
    for (size_t j = 0; j < width; j++) {
        size_t *set = &variable_at(job, j)->labels;
        if (*set != NONE && (!dictionary_count(&job->sets, *set) || roles[j] == ROLE_NUMBER ||
                             roles[j] == ROLE_WEIGHT))
            *set = NONE;
        any |= *set != NONE;
    }
    if (any)
        TRY(pass(job, check_value, error));
    for (size_t j = 0; j < width; j++)
        kinds[j] = variable_at(job, j)->labels == NONE ? KIND_EMPTY : KIND_CATEGORY;
    return PERCEP_OK;
}

static percep_status read_study(struct job *job, percep_error *error) {
    const struct request *request = job->source->request;
    job->source->table.named = true;
    TRY(pass(job, nullptr, error));
    if (!job->variables.size)
        return fail(error, PERCEP_BAD_DATA, "%s has no variables", job->source->table.name);
    if (request_has_schema(request))
        follow_schema(job, request->schema);
    else
        TRY(choose_labelled(job, error));
    TRY(pass(job, take_value, error));
    return keep_rows(job);
}

static percep_status convert(struct source *source, const struct package *package,
                             struct staging *staging, percep_error *error) {
    struct temporary file = {};
    struct job job = {source, package, staging, .rows.separator = staging->separator,
                      .error = error};
    percep_status status = input_whole(&source->input, &file, &staging->source_bytes, error);
    job.file = file.file;
    if (status == PERCEP_OK)
        status = read_study(&job, error);
    temporary_free(&file);
    buffer_free(&job.rows.records);
    buffer_free(&job.variables);
    buffer_free(&job.labels);
    buffer_free(&job.key);
    dictionary_free(&job.sets);
    dictionary_free(&job.codes);
    return status;
}

enum { DAYS_FROM_1960 = 3653, DAYS_FROM_1582 = 141428, MEAN_MONTH = 2629746 };

static bool fits_spss(struct source *source, struct span start) {
    return span_starts(start, "$fl2") || span_starts(start, "$fl3");
}

static percep_status convert_spss(struct source *source, struct staging *staging,
                                  percep_error *error) {
    static const struct clock clocks[] = {
        {"date|adate|edate|jdate|sdate|ymdhms|moyr|qyr|wkyr", 1, false}, {"time", 1, true}, {}};
    return convert(source, &(struct package){"SPSS", readstat_parse_sav, DAYS_FROM_1582, clocks},
                   staging, error);
}

/* Before Stata 13, a file starts with its version, its byte order and a 1. */
static bool fits_stata(struct source *source, struct span start) {
    const char *bytes = start.start;
    return span_starts(start, "<stata_dta>") ||
           (start.size > 2 && bytes[0] >= 104 && bytes[0] <= 115 &&
            (bytes[1] == 1 || bytes[1] == 2) && bytes[2] == 1);
}

static percep_status convert_stata(struct source *source, struct staging *staging,
                                   percep_error *error) {
    static const struct clock clocks[] = {{"%tc|%-tc", 1e-3, false},
                                          {"%td|%-td|%d|%-d", DAY_SECONDS, false},
                                          {"%tw|%-tw", 12.0 * MEAN_MONTH / 52, false},
                                          {"%tm|%-tm", MEAN_MONTH, false},
                                          {"%tq|%-tq", 3.0 * MEAN_MONTH, false},
                                          {"%th|%-th", 6.0 * MEAN_MONTH, false},
                                          {}};
    return convert(source, &(struct package){"Stata", readstat_parse_dta, DAYS_FROM_1960, clocks},
                   staging, error);
}

static bool is_transport_file(struct span start) {
    return span_starts(start, "header record*******lib");
}

static bool fits_sas(struct source *source, struct span start) {
    static const char magic[] = "\0\0\0\0\0\0\0\0\0\0\0\0\xc2\xea\x81\x60";
    return is_transport_file(start) ||
           (start.size >= sizeof magic && !memcmp(start.start, magic, sizeof magic - 1));
}

static percep_status convert_sas(struct source *source, struct staging *staging,
                                 percep_error *error) {
    static const struct clock clocks[] = {
        {"datetime|dateampm|e8601dt|b8601dt|is8601dt", 1, false},
        {"date|ddmmyy|mmddyy|yymm|monyy|weekdat|worddat|e8601da|b8601da|is8601da", DAY_SECONDS,
         false},
        {"time|hhmm|tod|e8601tm", 1, true},
        {}};
    const struct package package = {"SAS",
                                    is_transport_file(input_ahead(&source->input))
                                        ? readstat_parse_xport
                                        : readstat_parse_sas7bdat,
                                    DAYS_FROM_1960, clocks};
    return convert(source, &package, staging, error);
}

#define STUDY_FORMAT(package)                                                                      \
    const struct format package##_format = {.name = #package,                                      \
                                            .binary = true,                                        \
                                            .layout_options = TAKES_ENCODING,                      \
                                            .fits = fits_##package,                                \
                                            .convert = convert_##package}
STUDY_FORMAT(spss);
STUDY_FORMAT(stata);
STUDY_FORMAT(sas);
