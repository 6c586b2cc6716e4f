/* Identifiers, strings, comments and numbers that are valid C and C++ whatever went into them. */
#include "codegen/writer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_REMARK_BYTES = 60 };

const struct storage float_storage = {"float", 4, .reader = "@_READ"};
const struct storage double_storage = {"double", 8, .reader = ""};
const struct storage short_storage = {"int16_t", 2, "@_READ16", .whole = true};
const struct storage long_storage = {"int32_t", 4, "@_READ32", .whole = true};
const struct storage changing_storage = {"float", 4, "", .changes = true};

static bool is_plain(char c) {
    return is_digit(c) || is_letter(c);
}

/* Words for the signs that often are all that tells two values apart, as in <=50K and >50K. */
static const char *sign_word(const char *text, const char *at) {
    bool at_edge = at == text || !at[1];
    switch (*at) {
    case '<':
        return at[1] == '=' ? "LE" : "LT";
    case '>':
        return at[1] == '=' ? "GE" : "GT";
    case '+':
        return "PLUS";
    case '-':
        return at_edge ? "MINUS" : "";
    default:
        return "";
    }
}

/* Appends the words of `text`, one underscore apart: C++ reserves names with two in a row. */
static void add_words(struct identifier *name, const char *text) {
    size_t size = strlen(name->text);
    const size_t end = size + MOST_NAME_BYTES;
    for (const char *at = text; *at && size < end; at++) {
        const char *word = is_plain(*at) ? at : sign_word(text, at);
        size_t length = word == at ? 1 : strlen(word);
        if (length && size && (word != at || at == text || !is_plain(at[-1])))
            name->text[size++] = '_';
        memcpy(name->text + size, word, length);
        size += length;
    }
    name->text[size] = '\0';
}

static struct identifier in_capitals(struct identifier name) {
    for (char *at = name.text; *at; at++)
        if (is_lower(*at))
            *at = (char)(*at - 'a' + 'A');
    return name;
}

void writer_name(struct writer *writer, const char *name) {
    static const char *const own_macros[] = {
        "PERCEP_H", "INPUTS",   "TERMS",       "CLASSES", "SCORES", "MISSING",
        "UNKNOWN",  "FLASH",    "READ",        "READ16",  "READ32", "SCALES",
        "OFFSETS",  "TO_FIXED", "SCORE_SCALE", "RATE",    "MARGIN"};
    add_words(&writer->name, name);
    if (!writer->name.text[0] || is_digit(writer->name.text[0])) {
        writer->name = (struct identifier){"model"};
        add_words(&writer->name, name);
    }
    writer->capitals = in_capitals(writer->name);
    for (size_t i = 0; i < COUNT_OF(own_macros); i++)
        writer->out.failed |= dictionary_add(&writer->taken, span_of(own_macros[i]), 1) == NONE;
}

struct identifier fresh_macro(struct writer *writer, const char *first, const char *second) {
    struct identifier name = {""};
    add_words(&name, first);
    if (!name.text[0])
        add_words(&name, "column");
    const size_t first_size = strlen(name.text);
    add_words(&name, second);
    if (!name.text[first_size])
        add_words(&name, "unnamed");
    name = in_capitals(name);
    const struct span stem = span_of(name.text);
    for (;;) {
        bool fresh = dictionary_find(&writer->taken, span_of(name.text)) == NONE;
        size_t entry = dictionary_add(&writer->taken, fresh ? span_of(name.text) : stem, 1);
        writer->out.failed |= entry == NONE;
        if (fresh || entry == NONE)
            return name;
        (void)snprintf(name.text + stem.size, sizeof name.text - stem.size, "_%zu",
                       dictionary_count(&writer->taken, entry));
    }
}

void emit(struct writer *writer, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    writer->out.failed |= (size_t)vsnprintf(text, sizeof text, format, arguments) >= sizeof text;
    va_end(arguments);
    for (const char *at = text; *at; at++)
        if (*at == '$' || *at == '@')
            buffer_text(&writer->out, *at == '$' ? writer->name.text : writer->capitals.text);
        else
            buffer_add(&writer->out, at, 1);
}

/* Escaping * keeps a comment whole, and escaping ? prevents trigraphs. */
void write_quoted(struct writer *writer, const char *text, size_t most_bytes) {
    size_t i = 0;
    buffer_text(&writer->out, "\"");
    for (; text[i] && i < most_bytes; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte > '~' || byte == '*') {
            buffer_print(&writer->out, "\\%03o", byte);
        } else {
            buffer_add(&writer->out, "\\", strchr("\"\\?", byte) != nullptr);
            buffer_add(&writer->out, &byte, 1);
        }
    }
    buffer_text(&writer->out, text[i] ? "\"..." : "\"");
}

void write_remark(struct writer *writer, const char *first, const char *second) {
    emit(writer, " /* ");
    write_quoted(writer, first, MOST_REMARK_BYTES);
    if (second) {
        emit(writer, " = ");
        write_quoted(writer, second, MOST_REMARK_BYTES);
    }
    emit(writer, " */\n");
}

struct number_text literal(const struct storage *storage, double value) {
    if (isnan(value))
        return (struct number_text){"NAN"};
    if (storage->whole)
        return number_format(value);
    bool single = storage->size == sizeof(float);
    struct number_text text = single ? number_format_single((float)value) : number_format(value);
    const size_t size = strlen(text.text);
    (void)snprintf(text.text + size, sizeof text.text - size, "%s%s",
                   strpbrk(text.text, ".e") ? "" : ".0", single ? "f" : "");
    return text;
}
