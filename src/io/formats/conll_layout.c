#include "io/formats/conll_layout.h"

#include "base/number.h"

enum { LINES_TRIED = 3000 };

bool conll_starts_document(struct span line) {
    return span_starts(line, "-docstart-") || span_starts(line, "# newdoc");
}

static void split(struct span text, bool tabs, struct conll_line *line) {
    const char *at = text.start, *end = span_end(text);
    for (line->count = 0; at < end; line->count++) {
        const char *start = at;
        while (at < end && *at != '\t' && (tabs || *at != ' '))
            at++;
        if (line->count < MOST_TOKEN_COLUMNS)
            line->cells[line->count] = span_trim(span_between(start, at));
        for (at += at < end; !tabs && at < end && is_blank(*at);)
            at++;
    }
}

void conll_take_line(const struct source *source, const struct conll_layout *layout,
                     struct span *rest, struct conll_line *line) {
    line->text = span_take(rest, source->newline);
    line->text.size -= line->text.size && is_line_end(span_end(line->text)[-1]);
    const struct span text = span_trim(line->text);
    line->kind = !text.size ? LINE_BLANK : conll_starts_document(text) ? LINE_DOCUMENT : LINE_TOKEN;
    if (line->kind != LINE_TOKEN)
        return;
    split(text, layout->tabs, line);
    if (layout->tabs && line->count == 1 && layout->width > 1)
        split(text, false, line);
    const struct span first = line->cells[0];
    /* Outside CoNLL-U, "#" is also a word. */
    if (layout->form == CONLL_U
            ? *first.start == '#' ||
                  (is_digit(*first.start) &&
                   (memchr(first.start, '-', first.size) || memchr(first.start, '.', first.size)))
            : span_starts(text, "# ") &&
                  (line->count != layout->width || memmem(text.start, text.size, " = ", 3)))
        line->kind = LINE_COMMENT;
}

/* What the first lines are like. All but the first three count tokens. */
struct survey {
    size_t sequences, documents, longest;
    size_t tokens, alike, counting, numeric, delimited, blanks, entity_tags, known_tags;
    bool spans; /* some tag is such as B-PER */
    struct dictionary words;
};

static size_t commonest_width(const struct source *source, struct conll_layout *layout,
                              struct span rest) {
    size_t width = 0, lead = 0;
    struct conll_line line;
    for (size_t i = 0; rest.size && i < LINES_TRIED / 20; i++) {
        conll_take_line(source, layout, &rest, &line);
        if (line.kind != LINE_TOKEN || *line.text.start == '#')
            continue;
        if (!width && memchr(line.text.start, '\t', line.text.size)) {
            layout->tabs = true;
            split(span_trim(line.text), true, &line);
        }
        width = lead ? width : line.count;
        lead = line.count == width ? lead + 1 : lead - 1;
    }
    return width;
}

static void note_token(struct source *source, const struct conll_line *line, size_t position,
                       struct survey *survey) {
    const struct span first = line->cells[0], last = line->cells[line->count - 1];
    double number = 0;
    const bool counts = number_parse(first.start, first.size, '.', &number) &&
                        number == (double)position && line->count > 2;
    bool numeric = false, delimited = memchr(last.start, ' ', last.size);
    for (size_t j = 0; j < line->count; j++) {
        const struct span cell = line->cells[j];
        numeric |=
            j >= counts && j + 1 < line->count && number_parse(cell.start, cell.size, '.', &number);
        delimited |= cell.size > 1 &&
                     (memchr(cell.start, ',', cell.size) || memchr(cell.start, ';', cell.size));
        survey->blanks += span_among(cell, "_");
    }
    const bool spans = last.size > 2 && strchr("BIES", *last.start) && last.start[1] == '-';
    survey->alike++;
    survey->counting += counts;
    survey->numeric += numeric;
    survey->delimited += delimited;
    survey->spans |= spans;
    survey->entity_tags += spans || span_equal(last, span_of("O"));
    survey->known_tags += dictionary_find(&source->request->schema->classes, last) != NONE;
    source->failed |= dictionary_add(&survey->words, line->cells[counts], 0) == NONE;
}

static void take_survey(struct source *source, const struct conll_layout *layout, struct span rest,
                        struct survey *survey) {
    struct conll_line line = {};
    for (size_t i = 0, length = 0; rest.size && i < LINES_TRIED; i++) {
        conll_take_line(source, layout, &rest, &line);
        length = line.kind == LINE_BLANK || line.kind == LINE_DOCUMENT ? 0 : length;
        survey->documents += line.kind == LINE_DOCUMENT;
        if (line.kind != LINE_TOKEN)
            continue;
        survey->sequences += !length++;
        survey->longest = MAX(survey->longest, length);
        survey->tokens++;
        if (line.count && line.count == layout->width)
            note_token(source, &line, length, survey);
    }
}

/* A table can have blank lines too. Its first column holds a few categories, or never repeats. */
static bool looks_like_sequences(const struct conll_layout *layout, const struct survey *survey) {
    enum { MANY_SEQUENCES = 5, SHORT = 40, LONG = 200, MANY_TOKENS = 50, FEW_WORDS = 20 };
    const size_t tokens = survey->tokens, words = survey->words.size;
    if (layout->width < 2 || 4 * survey->alike < 3 * tokens || 2 * survey->delimited > tokens)
        return false;
    if (survey->documents || (survey->spans && 10 * survey->entity_tags >= 9 * survey->alike))
        return true;
    if (survey->sequences < 2 || 2 * survey->numeric > tokens ||
        2 * tokens < 3 * survey->sequences || tokens > LONG * survey->sequences ||
        (tokens >= MANY_TOKENS && words == tokens))
        return false;
    if (survey->sequences < MANY_SEQUENCES)
        return layout->width == 2 && survey->longest <= SHORT && 2 * words > tokens;
    return layout->width == 2 || words >= MIN(tokens / 4, FEW_WORDS);
}

/* Documents can be far longer than the lines that are surveyed. */
static bool marks_documents(const struct source *source, struct span rest) {
    size_t marks = 0;
    while (rest.size && marks < 2)
        marks += conll_starts_document(span_take(&rest, source->newline));
    return marks == 2;
}

struct conll_layout conll_guess(struct source *source, struct span head) {
    const struct request *request = source->request;
    struct conll_layout layout = {CONLL_COLUMNS, .width = 0};
    struct survey survey = {};
    layout.width = commonest_width(source, &layout, head);
    if (layout.width == CONLLU_COLUMNS) {
        layout.form = CONLL_U;
        take_survey(source, &layout, head, &survey);
        layout.likely =
            4 * survey.counting > 3 * survey.tokens && 4 * survey.blanks >= survey.tokens;
        dictionary_free(&survey.words);
        survey = (struct survey){};
    }
    if (!layout.likely && layout.width <= MOST_TOKEN_COLUMNS) {
        layout.form = CONLL_COLUMNS;
        take_survey(source, &layout, head, &survey);
        layout.numbered = 4 * survey.counting > 3 * survey.tokens;
        layout.likely = looks_like_sequences(&layout, &survey);
        dictionary_free(&survey.words);
    }
    /* Sentences that all have as many words seldom all end in a tag, unless that is a full stop. */
    const bool columns =
        layout.tabs || layout.form == CONLL_U || survey.documents ||
        (layout.width == 1
             ? survey.alike == survey.tokens
             : 4 * survey.alike >= 3 * survey.tokens && 2 * survey.known_tags > survey.tokens &&
                   (layout.width == 2 || layout.width == schema_width(request->schema)));
    if (request->model && !request->needs_labels && request->model->texts == 1 && !columns)
        return (struct conll_layout){CONLL_PLAIN, .width = 1};
    layout.documents = (layout.likely || strcmp(request->options->format, "auto") != 0 ||
                        request_has_schema(request)) &&
                       marks_documents(source, head);
    return layout;
}
