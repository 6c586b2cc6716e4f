/* Writing a plan as C. Users' text reaches the output only through `write_quoted`, `write_remark`
 * and the identifiers made here. */
#pragma once

#include "base/number.h"
#include "codegen/check.h"
#include "codegen/summary.h"

enum { MOST_NAME_BYTES = 40 };

/* How the entries of a table are kept. */
struct storage {
    const char *type;
    size_t size;
    const char *reader; /* the macro that reads an entry from flash; "" where none is needed */
    bool whole, changes;
};

extern const struct storage float_storage, double_storage, short_storage, long_storage,
    changing_storage;

struct identifier {
    char text[4 * MOST_NAME_BYTES];
};

struct writer {
    const struct plan *plan;
    const struct plan_check *check;
    struct export_summary *summary; /* filled as the header is written */
    struct buffer out;
    struct identifier name, capitals;
    struct dictionary taken; /* the macros so far, without their prefix */
    const struct storage *input, *weight, *bias, *count;
    const char *sum_type, *feature_type;
    bool learns, has_categories, has_numbers, shifts_by_fill;
};

void writer_name(struct writer *writer, const char *name);
/* Like printf, and then $ becomes the model's name and @ that name in capitals. */
void emit(struct writer *writer, const char *format, ...) PRINTF_LIKE(2);
/* Joins the two in capitals, with a number if need be to differ from every earlier result. */
struct identifier fresh_macro(struct writer *writer, const char *first, const char *second);
void write_quoted(struct writer *writer, const char *text, size_t most_bytes);
/* Ends the line with a comment that quotes one or two texts. */
void write_remark(struct writer *writer, const char *first, const char *second);
struct number_text literal(const struct storage *storage, double value);
