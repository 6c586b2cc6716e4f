/* Deciding what each column of a new table is for. */
#include "base/number.h"
#include "data/select.h"
#include "read/table.h"

#include <math.h>

struct assignment {
    struct reader *reader;
    const struct sample *sample; /* NULL if the file declares all its columns */
    size_t width;
    uint8_t *roles, *kinds;
    bool *guessed; /* the role was not given */
};

static const struct column_profile *profile_of(const struct assignment *job, size_t column) {
    return job->sample && job->sample->rows ? &job->sample->profiles[column] : NULL;
}

/* Row numbers, or long whole numbers that hardly repeat. Timestamps are longer still. */
static bool numbers_identify(const struct column_profile *profile) {
    const struct dictionary *values = &profile->values;
    double low = INFINITY, high = -INFINITY;
    size_t long_ones = 0, in_step = 0;
    for (size_t i = 0; i < values->size; i++) {
        double x = 0;
        struct span text = dictionary_span(values, i);
        if (!number_parse(text.start, text.size, '.', &x) || x != floor(x) ||
            memchr(text.start, '.', text.size))
            return false;
        in_step += x == high + 1;
        low = fmin(low, x);
        high = fmax(high, x);
        long_ones += x >= 1e5;
    }
    bool row_numbers =
        values->size == profile->numbers && low >= 0 && low <= 1 && in_step + 2 >= values->size;
    return values->size >= 20 && 5 * values->size > 4 * profile->numbers &&
           (row_numbers || (low >= 1000 && high < 1e9 && 2 * long_ones > values->size));
}

/* A textbook run takes its numbers as they are, a column of ones included. */
static bool takes_constants(const percep_options *options) {
    return options->no_bias || options->scale == SCALE_NONE || options->rule == RULE_CLASSIC ||
           options_given(options, "init") || options->task == PERCEP_SEPARABLE;
}

static enum kind find_kind(const struct assignment *job, size_t column) {
    const struct reader *reader = job->reader;
    const struct layout *layout = &reader->layout;
    const struct column_profile *profile = profile_of(job, column);
    struct span name = layout->named ? dictionary_span(&layout->names, column) : span_of("");
    enum kind kind = KIND_CATEGORY;
    if (layout->declared.size)
        kind = (enum kind)layout->declared.bytes[column];
    if (profile && !layout->declared.size)
        kind = profile_kind(profile, name);
    else if (profile && kind == KIND_TEXT && profile->values.size)
        kind = kind_of_strings(name, &profile->values);

    if (named_like_identifier(name))
        return KIND_IDENTIFIER;
    if (!profile)
        return kind;
    bool unnamed = dictionary_count(&layout->names, column),
         distinct = profile->values.size == job->sample->rows;
    if (!column && unnamed && job->width > 2 &&
        ((layout->named && distinct) || (kind == KIND_NUMBER && numbers_identify(profile))))
        return KIND_IDENTIFIER;
    if (kind == KIND_NUMBER && span_among(name, "date") && profile->values.size &&
        dictionary_span(&profile->values, 0).size == 8)
        return KIND_DATE;
    /* Later rows may differ, and then the encoder finds out. */
    if (!reader->start_is_all)
        return kind == KIND_EMPTY ? KIND_NUMBER : kind;
    if (!profile->values.size)
        return KIND_EMPTY;
    bool constant = profile->values.size == 1 && (kind == KIND_NUMBER || !profile->missing) &&
                    !(kind == KIND_NUMBER && profile->strings);
    return constant && !takes_constants(&reader->options) && job->sample->rows > 1 ? KIND_CONSTANT
                                                                                   : kind;
}

static size_t find_role(const struct assignment *job, enum role role) {
    const uint8_t *found = memchr(job->roles, (int)role, job->width);
    return found ? (size_t)(found - job->roles) : NONE;
}

static const char *choose_label(struct assignment *job) {
    const struct dictionary *names = &job->reader->layout.names;
    if (job->reader->outside_labels || find_role(job, ROLE_LABEL) != NONE)
        return "given";
    size_t label = NONE;
    for (size_t j = 0; j < job->width; j++)
        if (job->roles[j] == NO_ROLE && named_like_label(dictionary_span(names, j)))
            label =
                label == NONE || span_among(dictionary_span(names, j), "label|target") ? j : label;
    const char *how = label == NONE ? "last" : "named";
    /* `label<TAB>text` has its label first. */
    if (label == NONE && job->width == 2 && job->kinds[1] == KIND_TEXT &&
        job->kinds[0] != KIND_TEXT && job->roles[0] == NO_ROLE) {
        label = 0;
        how = "first";
    }
    for (size_t j = job->width; label == NONE && j--;)
        if (job->roles[j] == NO_ROLE || job->roles[j] == ROLE_CATEGORY)
            label = j;
    if (label != NONE)
        job->roles[label] = ROLE_LABEL;
    return how;
}

static void list_likely_labels(const struct assignment *job) {
    enum { MOST_LISTED = 4, FEW_CLASSES = 12 };
    struct buffer *text = &job->reader->likely_labels;
    size_t listed = 0;
    for (size_t classes = 2; classes <= FEW_CLASSES && profile_of(job, 0); classes++)
        for (size_t j = 0; j < job->width && listed < MOST_LISTED; j++) {
            const struct column_profile *profile = profile_of(job, j);
            if (job->roles[j] != ROLE_LABEL && profile->values.size == classes &&
                !profile->missing && classes < job->sample->rows)
                buffer_print(text, "%s'%.*s'",
                             listed++ ? " or " : "; if it is the wrong column, try --label ",
                             SPAN_SHOWN(dictionary_span(&job->reader->layout.names, j)));
        }
    if (!listed && job->width > 1)
        buffer_text(text, "; --label chooses the column");
}

/* How many different identifiers there are once each loses its last number. */
static size_t count_stems(const struct dictionary *values) {
    struct dictionary stems = {0};
    for (size_t i = 0; i < values->size; i++)
        (void)dictionary_add(&stems, identifier_stem(dictionary_span(values, i)), 1);
    size_t count = stems.size;
    dictionary_free(&stems);
    return count;
}

/* Rows of one patient on both sides of a split are a leak. Of several identifiers, the one with
 * the most values that repeat is likeliest to be the patient's. */
static void guess_group(struct assignment *job) {
    enum { LEAST_STEMS = 5 };
    struct reader *reader = job->reader;
    const percep_options *options = &reader->options;
    bool splits = options->task & (PERCEP_CROSS_VALIDATE | PERCEP_COMPARE) ||
                  options->validate > 0 || settings_need_folds(options);
    size_t best = NONE, most = 0;
    for (size_t j = 0; splits && !options->group && profile_of(job, 0) && j < job->width; j++) {
        const struct column_profile *profile = profile_of(job, j);
        if (job->kinds[j] != KIND_IDENTIFIER || (job->roles[j] != ROLE_UNUSED) || profile->missing)
            continue;
        size_t groups = profile->values.size;
        bool by_stem = groups == job->sample->rows && !profile->numbers;
        if (by_stem)
            groups = count_stems(&profile->values);
        by_stem &= groups >= LEAST_STEMS && 2 * groups <= job->sample->rows;
        if (!by_stem && profile->values.size == job->sample->rows) /* It may repeat further on. */
            groups = !reader->start_is_all;
        if (groups > most && profile->values.size > 1) {
            best = j;
            most = groups;
            reader->group_by_stem = by_stem;
        }
    }
    reader->group_guessed = best != NONE;
    if (best != NONE)
        job->roles[best] = ROLE_GROUP;
}

static void follow_kinds(struct assignment *job) {
    static const enum role roles[] = {[KIND_NUMBER] = ROLE_NUMBER,
                                      [KIND_CATEGORY] = ROLE_CATEGORY,
                                      [KIND_TEXT] = ROLE_TEXT,
                                      [KIND_CONSTANT] = ROLE_UNUSED};
    size_t inputs = 0, strings = NONE;
    for (size_t j = 0; j < job->width; j++) {
        job->guessed[j] = job->roles[j] == NO_ROLE;
        if (job->guessed[j])
            job->roles[j] =
                (uint8_t)(job->reader->labels_only ? ROLE_UNUSED : roles[job->kinds[j]]);
        inputs += job->roles[j] >= ROLE_NUMBER && job->roles[j] <= ROLE_TEXT;
        if (job->guessed[j] && job->kinds[j] == KIND_IDENTIFIER && profile_of(job, j) &&
            !profile_of(job, j)->numbers &&
            !named_like_identifier(dictionary_span(&job->reader->layout.names, j)))
            strings = j;
    }
    /* With nothing else to learn from, short strings such as names are the text. */
    if (!inputs && strings != NONE && !job->reader->labels_only)
        job->roles[strings] = ROLE_TEXT;
}

static percep_status make_schema(const struct assignment *job, const char *how,
                                 percep_error *error) {
    static const char *const reasons[] = {[KIND_IDENTIFIER] = "identifier",
                                          [KIND_DATE] = "date",
                                          [KIND_EMPTY] = "empty",
                                          [KIND_CONSTANT] = "constant"};
    const struct layout *layout = &job->reader->layout;
    percep_data *data = job->reader->data;
    percep_schema *schema = &data->schema;
    json_t *left_out = json_array();
    bool enough = true;
    for (size_t j = 0; enough && j < job->width; j++) {
        enough = schema_add_column(schema, dictionary_span(&layout->names, j), job->roles[j]);
        if (job->roles[j] == ROLE_UNUSED || (job->roles[j] == ROLE_GROUP && job->guessed[j]))
            json_push(&left_out,
                      json_pack("{ss ss}", "column", dictionary_name(&layout->names, j), "reason",
                                job->guessed[j] && reasons[job->kinds[j]] ? reasons[job->kinds[j]]
                                                                          : "ignored"));
    }
    schema->named = layout->named;
    const char *label = schema_input_name(schema, ROLE_LABEL, 0);
    if (label && enough) {
        json_put(&data->account, "label", json_string(label));
        json_put(&data->account, "label_choice", json_string(how));
    }
    json_put(&data->account, "numeric", json_count(schema->numbers));
    json_put(&data->account, "categorical", json_count(schema->categories));
    json_put(&data->account, "text", json_count(schema->texts));
    json_put(&data->account, "left_out", left_out);
    return need_memory(enough && data->account && schema_finish(schema), error);
}

static percep_status assign(struct assignment *job, percep_error *error) {
    struct reader *reader = job->reader;
    const percep_schema *schema = &reader->data->schema;
    TRY(select_roles(&reader->layout.names, &reader->options, job->roles, error));
    for (size_t j = 0; j < job->width; j++)
        job->kinds[j] = (uint8_t)(job->roles[j] == ROLE_TEXT ? KIND_TEXT : find_kind(job, j));
    const char *how = choose_label(job);
    size_t label = find_role(job, ROLE_LABEL);
    if (label == NONE && !reader->outside_labels)
        return fail(error, PERCEP_BAD_USAGE, "no column is left to be the label");
    list_likely_labels(job);
    follow_kinds(job);
    guess_group(job);
    TRY(make_schema(job, how, error));
    if (label != NONE && profile_of(job, label))
        TRY(check_labels(reader, &profile_of(job, label)->values, false, error));
    if (!reader->labels_only && !(schema->numbers + schema->categories + schema->texts))
        return fail(error, PERCEP_BAD_DATA, "%s has no column to learn from%s", reader->input.name,
                    job->width == 1 ? ": each line is one cell; check --separator"
                                    : ", as all but the label are left out; --numeric, "
                                      "--categorical or --text keeps one");
    for (size_t j = 0; j < job->width; j++)
        reader->layout.columns[j].role = job->roles[j];
    size_t places[ROLE_COUNT] = {0};
    for (size_t j = 0; j < job->width; j++)
        reader->layout.columns[j].place = places[job->roles[j]]++;
    return PERCEP_OK;
}

percep_status columns_assign(struct reader *reader, const struct sample *sample,
                             percep_error *error) {
    struct assignment job = {
        .reader = reader, .sample = sample, .width = reader->layout.names.size};
    bool ready =
        NEW(job.roles, job.width) && NEW(job.kinds, job.width) && NEW(job.guessed, job.width);
    percep_status status = ready ? assign(&job, error) : fail_memory(error);
    free(job.roles);
    free(job.kinds);
    free(job.guessed);
    return status;
}
