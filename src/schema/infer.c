#include "schema/infer.h"

#include "data/select.h"
#include "parallel/communicator.h"
#include "schema/guess.h"
#include "schema/labels.h"

bool takes_constants(const percep_options *options) {
    return (options_want_signals(options) && !options->window) || options->no_bias ||
           options->scale == SCALE_NONE || options_textbook(options) ||
           options_given(options, "init") || options->task == PERCEP_SEPARABLE;
}

void inference_free(struct inference *inference) {
    buffer_free(&inference->grouping.name);
    buffer_free(&inference->findings);
    buffer_free(&inference->wordy);
}

struct assignment {
    struct request *request;
    struct source *source;
    const struct table *table;
    struct destination *columns;
    struct inference *inference;
    percep_data *data;
    size_t width;
    uint8_t *given; /* the roles that options give */
    uint8_t *kinds;
    size_t label;             /* NONE if the labels are in another file */
    const char *label_choice; /* "given", "named", "first" or "last" */
};

static struct span name_of(const struct assignment *job, size_t column) {
    return dictionary_span(&job->table->names, column);
}

/* Only a sample that is the whole data set shows a column to be empty or constant. */
static enum kind find_kind(const struct assignment *job, size_t column) {
    const struct column_profile *profile = table_profile(job->table, column);
    if (job->given[column] == ROLE_TEXT)
        return KIND_TEXT;
    enum kind kind = guess_kind(job->table, column, job->request->options->missing);
    if (!job->table->complete || !profile ||
        (job->table->declared.size && !(profile->numbers + profile->strings + profile->missing) &&
         kind != KIND_EMPTY))
        return kind == KIND_EMPTY && !(profile && job->request->reviewed) ? KIND_NUMBER : kind;
    if (!profile->values.size)
        return KIND_EMPTY;
    bool constant =
        profile->values.size == 1 && job->table->rows > 1 && !profile->missing &&
        (job->request->options->labels || !job->request->labels_outside || kind != KIND_NUMBER);
    return constant && !takes_constants(job->request->options) ? KIND_CONSTANT : kind;
}

/* "label" and "target" outrank "class", which is often a feature. Among the counted words of a
 * sparse file, all three are features. */
static size_t find_named_label(const struct assignment *job) {
    size_t label = NONE;
    for (size_t j = 0; j < job->width; j++) {
        bool word = job->table->sparse && job->kinds[j] == KIND_NUMBER;
        if (job->given[j] == NO_ROLE && !word && named_like_label(name_of(job, j)) &&
            (label == NONE || !span_among(name_of(job, j), "class")))
            label = j;
    }
    return label;
}

static size_t find_last_label(const struct assignment *job) {
    for (size_t j = job->width - job->table->late_columns; j--;)
        if (job->given[j] == NO_ROLE || job->given[j] == ROLE_CATEGORY)
            return j;
    return NONE;
}

/* As in the UCR archive: no header, a few whole numbers, and then a long run of measurements. */
static bool label_then_samples(const struct assignment *job) {
    enum { LEAST_SAMPLES = 16 };
    const struct column_profile *first = table_profile(job->table, 0);
    if (!first || job->table->named || job->width <= LEAST_SAMPLES || job->given[0] != NO_ROLE)
        return false;
    const struct column_profile *last = table_profile(job->table, job->width - 1);
    return first->values.size > 1 &&
           2 * first->values.size <= MIN(job->table->rows, ENOUGH_FRACTIONS + 40) &&
           (last->values.size > 2 * first->values.size || last->missing) &&
           (options_want_signals(job->request->options) ||
            2 * last->values.size > MIN(job->table->rows, ENOUGH_FRACTIONS));
}

static void choose_label(struct assignment *job) {
    const uint8_t *given = memchr(job->given, ROLE_LABEL, job->width);
    const bool label_first = (job->width == 2 && job->given[0] == NO_ROLE &&
                              job->kinds[0] != KIND_TEXT && job->kinds[1] == KIND_TEXT) ||
                             label_then_samples(job);
    job->label = given ? (size_t)(given - job->given) : NONE;
    job->label_choice = "given";
    if (given || job->request->labels_outside)
        return;
    job->label = job->table->label && job->given[job->table->label - 1] == NO_ROLE
                     ? job->table->label - 1
                     : find_named_label(job);
    job->label_choice = job->label != NONE ? "named" : label_first ? "first" : "last";
    if (job->label == NONE)
        job->label = label_first ? 0 : find_last_label(job);
}

/* Prepares the end of every message about the label column. */
static void list_likely_labels(const struct assignment *job) {
    enum { MOST_LISTED = 4, FEW_CLASSES = 12 };
    struct buffer *text = &job->request->label_advice;
    size_t listed = 0;
    for (size_t classes = 2; classes <= FEW_CLASSES && table_profile(job->table, 0); classes++)
        for (size_t j = 0; j < job->width && listed < MOST_LISTED; j++) {
            const struct column_profile *profile = &job->table->profiles[j];
            if (j != job->label && profile->values.size == classes && !profile->missing &&
                classes < job->table->rows)
                buffer_print(text, "%s'%.*s'",
                             listed++ ? " or " : "; if it is the wrong column, try --label ",
                             SPAN_SHOWN(name_of(job, j)));
        }
    if (!listed && job->width > 1)
        buffer_text(text, "; --label chooses the column");
    buffer_add(text, "", 1);
}

/* One column of words in front of numbers is a common layout with its label first. */
static void doubt_last_label(const struct assignment *job) {
    enum { FEW_CLASSES = 10 };
    const struct column_profile *label = table_profile(job->table, job->label);
    size_t numbers = 0;
    for (size_t j = 1; j < job->width; j++)
        numbers += job->kinds[j] == KIND_NUMBER;
    if (label && label->values.size > FEW_CLASSES && numbers + 1 == job->width &&
        job->given[0] == NO_ROLE && job->kinds[0] == KIND_CATEGORY)
        warn_user(&job->request->options->listener,
                  "the label is the last column, '%.*s', but only the first holds words; if those "
                  "are the classes, use --label 1",
                  SPAN_SHOWN(name_of(job, job->label)));
}

/* With the labels in another file, a copy of them here would give the answer away. */
static bool is_spare_label(const struct assignment *job, size_t column) {
    return job->request->options->labels && !job->table->sparse &&
           span_among(name_of(job, column), "label|target");
}

static enum role choose_role(const struct assignment *job, size_t column) {
    static const enum role roles[KIND_CONSTANT + 1] = {
        [KIND_NUMBER] = ROLE_NUMBER, [KIND_CATEGORY] = ROLE_CATEGORY, [KIND_TEXT] = ROLE_TEXT};
    if (column == job->label)
        return ROLE_LABEL;
    if (job->given[column] != NO_ROLE)
        return job->given[column];
    /* A file of labels may be a column of 0 and 1 for each class. */
    const struct column_profile *profile = table_profile(job->table, column);
    if (job->request->labels_only && !job->request->options->label &&
        (profile ? profile->values.size <= 2 && profile->numbers == job->table->rows
                 : job->kinds[column] == KIND_NUMBER))
        return ROLE_NUMBER;
    if (job->request->labels_only || is_spare_label(job, column))
        return ROLE_UNUSED;
    /* Codes lose nothing of a column that later rows may show to be something else. */
    const enum kind kind = job->kinds[column];
    const bool undecided = kind == KIND_IDENTIFIER ||
                           (kind == KIND_EMPTY && !job->table->complete) ||
                           (kind == KIND_NUMBER && job->inference->wordy.size > column &&
                            job->inference->wordy.bytes[column]);
    return undecided && job->request->reviewed ? ROLE_CATEGORY : roles[kind];
}

/* With nothing else to learn from, short strings that hardly repeat, such as names, are the text.
 */
static bool fall_back_on_strings(const struct assignment *job) {
    for (size_t j = job->width; j--;) {
        const struct column_profile *profile = table_profile(job->table, j);
        if (j != job->label && job->given[j] == NO_ROLE && job->kinds[j] == KIND_IDENTIFIER &&
            profile && !profile->numbers && !named_like_identifier(name_of(job, j))) {
            job->columns[j].role = ROLE_TEXT;
            return true;
        }
    }
    return false;
}

/* False if no column is an input. */
static bool choose_roles(const struct assignment *job) {
    bool any = job->request->labels_only;
    for (size_t j = 0; j < job->width; j++) {
        job->columns[j].role = choose_role(job, j);
        any |= role_is_input(job->columns[j].role);
    }
    return any || fall_back_on_strings(job);
}

/* null for a column that is used. */
static const char *reason_left_out(const struct assignment *job, size_t column) {
    const enum role role = job->columns[column].role;
    if (job->given[column] != NO_ROLE)
        return role == ROLE_UNUSED ? "ignored" : nullptr;
    if (role != ROLE_UNUSED && role != ROLE_GROUP)
        return nullptr;
    return is_spare_label(job, column) ? "label" : kind_names[job->kinds[column]];
}

static percep_status make_schema(const struct assignment *job, percep_error *error) {
    percep_data *data = job->data;
    struct read_summary *summary = data->read_summary;
    size_t places[ROLE_COUNT] = {};
    bool enough = true;
    for (size_t j = 0; enough && j < job->width; j++) {
        struct destination *column = &job->columns[j];
        column->place = places[column->role]++;
        enough = schema_add_column(&data->schema, name_of(job, j), column->role);
        const bool declared =
            job->table->declared.size && job->table->declared.bytes[j] == KIND_CATEGORY;
        const bool by_name = job->table->named && job->kinds[j] == KIND_IDENTIFIER &&
                             (named_like_identifier(name_of(job, j)) ||
                              dictionary_count(&job->table->names, j) == NAME_MADE_UP);
        const struct finding finding = {
            reason_left_out(job, j), job->given[j] != NO_ROLE, declared,
            by_name || (job->kinds[j] == KIND_IDENTIFIER && table_profile(job->table, j) &&
                        !job->table->profiles[j].strings && !job->table->named)};
        buffer_add(&job->inference->findings, &finding, sizeof finding);
    }
    job->inference->point = job->table->point;
    data->schema.named = job->table->named;
    if (job->label != NONE) {
        buffer_text(&summary->label, name_of(job, job->label).start);
        if (places[ROLE_LABEL] > 1)
            buffer_print(&summary->label, " and %zu more columns, as a set",
                         places[ROLE_LABEL] - 1);
        summary->label_choice = job->label_choice;
    }
    return need_memory(enough && !summary->label.failed && !job->inference->findings.failed &&
                           schema_set_missing(&data->schema, job->request->options->missing) &&
                           schema_finish(&data->schema),
                       error);
}

/* A caller gives labels and weights apart from its table. */
static percep_status refuse_file_roles(const struct assignment *job, percep_error *error) {
    for (size_t j = 0; j < job->width; j++)
        if (job->given[j] != NO_ROLE && job->given[j] >= ROLE_LABEL && job->given[j] != ROLE_GROUP)
            return fail(error, PERCEP_BAD_USAGE, "--%s is for files only",
                        role_names[job->given[j]]);
    return PERCEP_OK;
}

static percep_status assign(struct assignment *job, percep_error *error) {

    TRY(select_roles(&job->table->names, job->request->options, job->given, error));
    const struct buffer *marked = &job->table->label_columns;
    for (size_t i = 0; i < marked->size / sizeof(size_t); i++) {
        uint8_t *role = &job->given[((const size_t *)marked->bytes)[i]];
        *role = *role == NO_ROLE ? ROLE_LABEL : *role;
    }
    for (size_t j = 0; j < job->width; j++)
        job->kinds[j] = (uint8_t)find_kind(job, j);
    choose_label(job);
    if (job->request->labels_outside && !job->request->options->labels)
        TRY(refuse_file_roles(job, error));
    if (job->label == NONE && !job->request->labels_outside)
        return fail(error, PERCEP_BAD_USAGE, "no column is left to be the label");
    list_likely_labels(job);
    TRY(need_memory(!job->request->label_advice.failed, error));
    bool has_inputs = choose_roles(job);
    if (!job->request->reviewed)
        groups_guess(&job->inference->grouping, job->source);
    TRY(make_schema(job, error));
    if (job->label != NONE && table_profile(job->table, job->label) && job->width > 1 &&
        !schema_input_name(&job->data->schema, ROLE_LABEL, 1))
        TRY(labels_check(job->source, &job->table->profiles[job->label].values, false, error));
    if (!has_inputs)
        return fail(error, PERCEP_BAD_DATA, "%s has no column to learn from%s", job->table->name,
                    job->width == 1 ? ": each line is one cell; check --separator"
                                    : ", as all but the label are left out; --numeric, "
                                      "--categorical or --text keeps one");
    if (job->label != NONE && !strcmp(job->label_choice, "last"))
        doubt_last_label(job);
    return PERCEP_OK;
}

percep_status infer_schema(struct request *request, struct source *source,
                           struct inference *inference, percep_data *data, percep_error *error) {
    const size_t width = source->table.names.size;
    /* Samples are all measurements, whatever a review would make of one column of them. */
    const bool samples = source->table.channels ||
                         (options_want_signals(request->options) && !request->options->window);
    request->reviewed = !samples && !source->table.sparse && !request->labels_only &&
                        !communicator_present(&request->options->communicator);
    TRY(need_memory(NEW(source->binding.columns, width + 1), error));
    struct assignment job = {request,   source, &source->table, source->binding.columns,
                             inference, data,   .width = width};
    bool ready = NEW(job.given, job.width) && NEW(job.kinds, job.width);
    percep_status status = ready ? assign(&job, error) : fail_memory(error);
    free(job.given);
    free(job.kinds);
    return status;
}
