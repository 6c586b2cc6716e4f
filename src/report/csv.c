#include "report/csv.h"

#include "base/number.h"
#include "base/printable.h"

static bool is_formula(struct span text) {
    double number = 0;
    struct span trimmed = span_trim(text);
    return trimmed.size && strchr("=+-@", *trimmed.start) && !span_among(trimmed, "+|-") &&
           !number_parse(trimmed.start, trimmed.size, '.', &number) &&
           !number_parse(trimmed.start, trimmed.size, ',', &number);
}

void write_csv_text(struct buffer *out, const char *text) {
    bool quoted = strpbrk(text, ",\"\r\n\t;") || !text[0];
    buffer_add(out, "\"", quoted);
    buffer_add(out, "'", is_formula(span_of(text)) || text[0] == '\t' || text[0] == '\r');
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"')
        plain++;
    buffer_add(out, text, plain);
    for (struct span rest = span_of(text + plain); rest.size;) {
        char character[8] = "", shown[32];
        const char *start = rest.start;
        int32_t code = unicode_take(&rest);
        memcpy(character, start, (size_t)(rest.start - start));
        bool line_end = code == '\n' || (code == '\r' && *rest.start == '\n');
        if ((code < ' ' || code > '~') && code != '\t' && !line_end) {
            unicode_printable(shown, sizeof shown, character);
            buffer_text(out, shown);
        } else {
            buffer_add(out, code == '"' ? "\"\"" : character, code == '"' ? 2 : 1);
        }
    }
    buffer_add(out, "\"", quoted);
}

static void write_heading(struct buffer *out, const char *prefix, const char *name) {
    struct buffer heading = {};
    buffer_print(&heading, "%s%s", prefix, name);
    buffer_text(out, ",");
    write_csv_text(out, buffer_string(&heading));
    out->failed |= heading.failed;
    buffer_free(&heading);
}

void csv_held_out(const struct cross_validation *result, struct buffer *out) {
    const struct names classes = result->evaluation.classes;
    const bool repeated = result->evaluation.repeats > 1;
    const size_t rated = result->predictions->probabilities ? classes.count : 0;
    buffer_text(out, repeated ? "row,repeat,fold" : "row,fold");
    for (size_t j = 0; j < result->copied.count; j++)
        write_heading(out, "", result->copied.of[j]);
    buffer_text(out, ",label,prediction");
    for (size_t k = 0; k < result->scores; k++)
        write_heading(out, result->scores == 1 ? "score" : "score_",
                      result->scores == 1 ? "" : classes.of[k]);
    for (size_t k = 0; k < rated; k++)
        write_heading(out, "probability_", classes.of[k]);
    for (const struct held_out_prediction *row = result->predictions;
         row < result->predictions + result->prediction_count; row++) {
        buffer_print(out, repeated ? "\n%zu,%zu," : "\n%zu,%.0zu", row->row + 1,
                     repeated * (row->repeat + 1));
        buffer_print(out, "%zu", row->fold + 1);
        for (size_t j = 0; j < result->copied.count + 2; j++) {
            buffer_text(out, ",");
            write_csv_text(out, j < result->copied.count    ? row->copied[j]
                                : j == result->copied.count ? row->label
                                                            : classes.of[row->predicted]);
        }
        for (size_t k = 0; k < result->scores + rated; k++)
            buffer_print(out, ",%s",
                         number_format(k < result->scores ? row->scores[k]
                                                          : row->probabilities[k - result->scores])
                             .text);
    }
    buffer_text(out, "\n");
}
