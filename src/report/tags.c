#include "report/tags.h"

#include "base/printable.h"
#include "report/csv.h"
#include "store/json.h"

/* Writes whatever a terminal would act on as \xNN. */
static void write_harmless(struct buffer *out, struct span text) {
    for (const char *plain = text.start; text.size;) {
        const char *start = text.start;
        const int32_t code = unicode_take(&text);
        const bool control =
            (code < ' ' && code != '\t' && code != '\n') || (code > '~' && code < 0xa0);
        if (control || !text.size)
            buffer_add(out, plain, (size_t)((control ? start : text.start) - plain));
        if (!control)
            continue;
        char character[8] = "", shown[32];
        memcpy(character, start, (size_t)(text.start - start));
        unicode_printable(shown, sizeof shown, character);
        buffer_text(out, shown);
        plain = text.start;
    }
}

static void fill_in_lines(const percep_model *model, struct span lines, struct list tags,
                          struct buffer *out) {
    for (size_t token = 0; token < tags.count; token++) {
        write_harmless(out, span_take(&lines, TAG_MARK));
        write_harmless(out, dictionary_span(model_classes(model), (size_t)tags.of[token]));
    }
    write_harmless(out, lines);
}

static void write_rows(const percep_model *model, bool json, size_t sequence, struct span words,
                       struct list tags, struct buffer *out) {
    struct buffer word = {};
    const struct number_text number = number_format((double)sequence);
    for (size_t token = 0; token < tags.count; token++) {
        const struct span text = span_take(&words, '\n');
        const char *tag = percep_model_class(model, (size_t)tags.of[token]);
        word.size = 0;
        buffer_add(&word, text.start, text.size);
        if (json) {
            json_t *row = json_pack("{so ss ss}", "sequence", json_count(sequence), "token",
                                    buffer_string(&word), "prediction", tag);
            buffer_text(out, ",\n");
            json_write(out, row);
            json_decref(row);
            continue;
        }
        buffer_text(out, number.text);
        buffer_add(out, ",", 1);
        write_csv_text(out, buffer_string(&word));
        buffer_add(out, ",", 1);
        write_csv_text(out, tag);
        buffer_add(out, "\n", 1);
    }
    out->failed |= word.failed;
    buffer_free(&word);
}

void write_tags(const percep_model *model, const percep_options *options, const struct rows *rows,
                const struct scored *scored, struct buffer *out) {
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->index[i];
        const struct list tags = lists_get(&scored->lists, i);
        if (options->to == EXPORT_CONLL)
            fill_in_lines(model,
                          span_of(block_string(rows->block, row, model->encoder.schema.texts)),
                          tags, out);
        else
            write_rows(model, options->json, block_row_number(rows->block, row) + 1,
                       span_of(block_strings(rows->block, row)), tags, out);
    }
}
