#include "io/source.h"

#include "base/unicode.h"
#include "io/cells.h"

size_t count_lines(const struct source *source, struct span text) {
    enum { STRETCH = 240 }; /* so that the count fits the bytes of a vector */
    const char newline = source->newline;
    size_t lines = 0, at = 0;
    for (; at + STRETCH <= text.size; at += STRETCH) {
        uint8_t some = 0;
        for (size_t i = 0; i < STRETCH; i++)
            some += text.start[at + i] == newline;
        lines += some;
    }
    for (; at < text.size; at++)
        lines += text.start[at] == newline;
    return lines;
}

percep_status check_utf8(const struct source *source, struct span text, size_t line,
                         percep_error *error) {
    size_t valid = unicode_valid_size(text);
    if (valid == text.size)
        return PERCEP_OK;
    line += count_lines(source, (struct span){text.start, valid});
    if (!text.start[valid])
        return fail_on_line(source, line, error,
                            "there is a NUL byte: the file is binary or damaged");
    return fail_on_line(
        source, line, error,
        "byte 0x%02x is not UTF-8; name the file's encoding, as in --encoding windows-1252",
        (unsigned char)text.start[valid]);
}

percep_status source_look(struct source *source, size_t bytes, size_t lines, percep_error *error) {
    struct input *input = &source->input;
    struct span text;
    bool all = false;
    for (;; bytes = source->eager ? text.size + 1 : MIN(2 * bytes, MOST_RECORD_BYTES + 1)) {
        TRY(input_look(input, bytes + !source->eager, error));
        text = input_ahead(input);
        all = input->ended && (source->eager || text.size <= bytes);
        /* A pipe hands over other amounts than a file, and must lead to the same guesses. */
        text.size = source->eager ? text.size : MIN(text.size, bytes);
        source->newline =
            memchr(text.start, '\n', text.size) || !memchr(text.start, '\r', text.size) ? '\n'
                                                                                        : '\r';
        if (all || (input->stalled && whole_lines(text)) || text.size > MOST_RECORD_BYTES ||
            count_lines(source, (struct span){text.start, whole_lines(text)}) >= lines)
            break;
    }
    size_t size = all ? text.size : whole_lines(text);
    if (!size && text.size > MOST_RECORD_BYTES)
        return fail(error, PERCEP_BAD_DATA,
                    "%s, line %zu: the line is longer than the limit of %d MB", input->name,
                    source->line, MOST_RECORD_BYTES >> 20);
    source->head.size = 0;
    buffer_add(&source->head, text.start, size);
    if (!size || !is_line_end(text.start[size - 1]))
        buffer_add(&source->head, "\n", 1);
    source->table.complete = all && source->request->files == 1;
    return need_memory(!source->head.failed, error);
}

void source_consume(struct source *source, const char *at) {
    struct span text = span_between(source->head.bytes, at);
    source->line += count_lines(source, text);
    input_skip(&source->input, MIN(text.size, input_ahead(&source->input).size));
    source->head.size -= text.size;
    memmove(source->head.bytes, at, source->head.size);
}

percep_status source_refuse_column_options(const struct source *source, const char *format,
                                           percep_error *error) {
    const percep_options *options = source->request->options;
    if (options->label || options->ignore || options->categorical || options->numeric ||
        options->text || options->weight || options->group || options->copy || options->time ||
        options->by)
        return fail(error, PERCEP_BAD_USAGE,
                    "%s is in %s format, which has no columns for options to name",
                    source->table.name, format);
    return PERCEP_OK;
}

void source_close(struct source *source) {
    input_close(&source->input);
    table_free(&source->table);
    free(source->binding.columns);
    free(source->state);
    buffer_free(&source->head);
    buffer_free(&source->carry);
    *source = (struct source){};
}
