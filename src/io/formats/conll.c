/* Sequences of tokens: CoNLL-U, columns with a blank line after each sequence or, for prediction, a
 * sequence a line. */
#include "data/targets.h"
#include "io/cells.h"
#include "io/format.h"
#include "io/formats/conll_layout.h"
#include "io/kinds.h"
#include "io/row.h"

#include <stdio.h>

struct conll {
    struct conll_layout layout;
    size_t tag_column; /* NONE if there is none */
    size_t documents;  /* begun before the next chunk */
};

static bool fits(struct source *source, struct span head) {
    return !request_has_schema(source->request) && conll_guess(source, head).likely;
}

static bool fits_line(struct source *source, struct span line) {
    return *line.start != '#' && conll_guess(source, line).form == CONLL_PLAIN;
}

static void skip_header(struct source *source, const struct conll_layout *layout) {
    struct span rest = source_head(source);
    struct conll_line line;
    conll_take_line(source, layout, &rest, &line);
    if (line.kind == LINE_TOKEN && line.count == layout->width &&
        span_among(line.cells[0], "word|words|token|tokens") &&
        span_among(line.cells[line.count - 1], "tag|tags|label|labels|ner_tags"))
        source_consume(source, rest.start);
}

static percep_status open_conll(struct source *source, percep_error *error) {
    static const char *const names[CONLLU_COLUMNS] = {"ID",    "FORM", "LEMMA",  "UPOS", "XPOS",
                                                      "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"};
    enum { FORM = 1, UPOS = 3 };
    struct conll_layout *layout = &((struct conll *)source->state)->layout;
    struct table *table = &source->table;
    const bool plain = source->eager || !strcmp(source->request->options->format, "lines");
    *layout = plain ? (struct conll_layout){CONLL_PLAIN, .width = 1}
                    : conll_guess(source, source_head(source));
    if (!layout->width || layout->width > MOST_TOKEN_COLUMNS)
        return fail(error, PERCEP_BAD_DATA, "%s needs a token a line, in 1 to %d columns",
                    table->name, MOST_TOKEN_COLUMNS);
    table->target = TARGET_SEQUENCE;
    table->exact = true;
    table->named = layout->form == CONLL_U;
    table->documents = layout->documents;
    table->label = table->named ? UPOS + 1 : layout->width > 1 ? layout->width : 0;
    for (size_t j = 0; j < layout->width; j++) {
        /* CoNLL-U's other columns are made after the tags, or with them. */
        const bool input = table->named ? j == FORM : j >= layout->numbered;
        TRY(table_add_column(table, span_of(table->named ? names[j] : ""), error));
        BUFFER_PUSH(&table->declared, char, input ? KIND_TEXT : KIND_ANNOTATION);
    }
    if (layout->form == CONLL_COLUMNS)
        skip_header(source, layout);
    return PERCEP_OK;
}

static percep_status ready(struct source *source, percep_error *error) {
    struct conll *conll = source->state;
    conll->tag_column = NONE;
    for (size_t j = 0; j < conll->layout.width; j++)
        if (source->binding.columns[j].role == ROLE_LABEL)
            conll->tag_column = j;
    return PERCEP_OK;
}

/* Up to the last blank line that follows a token. */
static size_t whole(const struct source *source, struct span text) {
    const struct conll *conll = source->state;
    size_t end = whole_lines(text), cut = 0;
    if (conll->layout.form == CONLL_PLAIN)
        return end;
    while (end) {
        size_t start = end - 1;
        while (start && text.start[start - 1] != source->newline)
            start--;
        struct span rest = {text.start + start, end - start};
        struct conll_line line;
        conll_take_line(source, &conll->layout, &rest, &line);
        if (cut && line.kind == LINE_TOKEN)
            return cut;
        cut = line.kind == LINE_BLANK ? end : line.kind == LINE_DOCUMENT ? 0 : cut;
        end = start;
    }
    return 0;
}

static percep_status next(struct source *source, struct chunk *chunk, percep_error *error) {
    struct conll *conll = source->state;
    TRY(chunk_read(source, chunk, whole, error));
    chunk->documents_before = conll->documents;
    for (struct span rest = {chunk->text.bytes, chunk->text.size};
         source->binding.grouped && rest.size;)
        conll->documents += conll_starts_document(span_trim(span_take(&rest, source->newline)));
    return PERCEP_OK;
}

/* The sequence in hand. */
struct sequence {
    struct row row;
    size_t tokens, document;
    struct buffer
        columns[MOST_TOKEN_COLUMNS + 1]; /* its inputs and then, if it is copied, its lines */
};

static struct buffer *copy_of(struct sequence *sequence) {
    const struct source *source = sequence->row.source;
    return source->binding.copies ? &sequence->columns[source->request->schema->texts] : nullptr;
}

static void copy_line(struct buffer *copy, const struct conll *conll,
                      const struct conll_line *line) {
    const bool replaces = line->kind == LINE_TOKEN && conll->tag_column != NONE;
    const struct span tag = replaces ? line->cells[conll->tag_column]
                                     : (struct span){span_end(span_trim(line->text)), 0};
    buffer_add(copy, line->text.start, (size_t)(tag.start - line->text.start));
    if (line->kind == LINE_TOKEN) {
        buffer_add(copy, conll->layout.tabs || conll->layout.width == 1 ? "\t" : " ", !replaces);
        BUFFER_PUSH(copy, char, TAG_MARK);
    }
    buffer_add(copy, span_end(tag), (size_t)(span_end(line->text) - span_end(tag)));
    buffer_add(copy, "\n", 1);
}

static percep_status take_token(struct sequence *sequence, const struct conll_line *line,
                                percep_error *error) {
    struct row *row = &sequence->row;
    const struct source *source = row->source;
    const size_t width = source->table.names.size;
    if (!sequence->tokens++)
        TRY(row_begin(row, line->text.start, error));
    if (sequence->tokens > MOST_TOKENS)
        return fail_in_row(row, error,
                           "the sequence that starts here is longer than the limit of %d tokens; "
                           "end each with a blank line",
                           MOST_TOKENS);
    size_t filled = 0;
    while (line->count == width && filled < width && line->cells[filled].size)
        filled++;
    if (filled < width)
        return fail_on_line(source, chunk_line(source, row->chunk, line->text.start), error,
                            "expected %zu field%s, none of them empty, and found %zu", width,
                            plural(width), line->count);
    for (size_t j = 0; j < width; j++) {
        const struct destination *column = &source->binding.columns[j];
        if (column->role == ROLE_LABEL && source->binding.labelled)
            TRY(row_take_target(row, line->cells[j], error));
        if (column->role != ROLE_TEXT)
            continue;
        buffer_add(&sequence->columns[column->place], line->cells[j].start, line->cells[j].size);
        buffer_add(&sequence->columns[column->place], "\n", 1);
    }
    return PERCEP_OK;
}

static percep_status end_sequence(struct sequence *sequence, percep_error *error) {
    struct row *row = &sequence->row;
    const struct source *source = row->source;
    for (size_t j = 0; j < source->request->schema->texts + source->binding.copies; j++) {
        struct buffer *column = &sequence->columns[j];
        TRY(need_memory(!column->failed, error));
        row->strings[j] = (struct span){column->bytes, column->size};
        column->size = 0;
    }
    if (source->binding.grouped) {
        char name[48];
        (void)snprintf(name, sizeof name, "%zu/%zu", source->request->file, sequence->document);
        TRY(row_take_group(row, span_of(name), error));
    }
    sequence->tokens = 0;
    return row_end(row, error);
}

static percep_status parse_columns(struct sequence *sequence, struct span rest,
                                   percep_error *error) {
    const struct source *source = sequence->row.source;
    const struct conll *conll = source->state;
    struct buffer *copy = copy_of(sequence);
    struct conll_line line;
    while (rest.size) {
        conll_take_line(source, &conll->layout, &rest, &line);
        if (line.kind == LINE_TOKEN)
            TRY(take_token(sequence, &line, error));
        if (copy)
            copy_line(copy, conll, &line);
        if (sequence->tokens &&
            (line.kind == LINE_BLANK || line.kind == LINE_DOCUMENT || !rest.size))
            TRY(end_sequence(sequence, error));
        sequence->document += line.kind == LINE_DOCUMENT;
    }
    return PERCEP_OK;
}

static percep_status parse_plain(struct sequence *sequence, struct span text, percep_error *error) {
    struct buffer *copy = copy_of(sequence);
    struct conll_line line = {LINE_TOKEN, .count = 1};
    for (const char *at = text.start; at < span_end(text); at++) {
        const char *start = at;
        while (!is_blank(*at) && !is_line_end(*at))
            at++;
        line.cells[0] = line.text = span_between(start, at);
        if (at > start)
            TRY(take_token(sequence, &line, error));
        if (at > start && copy)
            copy_line(copy, sequence->row.source->state, &line);
        if (!is_line_end(*at) || !sequence->tokens)
            continue;
        if (copy)
            buffer_add(copy, "\n", 1);
        TRY(end_sequence(sequence, error));
    }
    return PERCEP_OK;
}

static percep_status parse(const struct source *source, struct chunk *chunk, percep_error *error) {
    const struct conll *conll = source->state;
    const struct span text = {chunk->text.bytes, chunk->text.size};
    struct sequence sequence = {{.source = source, .chunk = chunk},
                                .document = chunk->documents_before};
    const percep_status status = conll->layout.form == CONLL_PLAIN
                                     ? parse_plain(&sequence, text, error)
                                     : parse_columns(&sequence, text, error);
    for (size_t j = 0; j < COUNT_OF(sequence.columns); j++)
        buffer_free(&sequence.columns[j]);
    return status;
}

const struct format conll_format = {.name = "conll",
                                    .state_size = sizeof(struct conll),
                                    .fits = fits,
                                    .fits_line = fits_line,
                                    .open = open_conll,
                                    .ready = ready,
                                    .next = next,
                                    .parse = parse};
