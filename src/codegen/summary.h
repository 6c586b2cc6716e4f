/* What an exported header holds and needs. It owns all of its text. */
#pragma once

#include "base/dictionary.h"

/* A macro that gives the position of an input, or the number of a level of the input before it. */
struct export_macro {
    size_t name, macro; /* where each starts in the summary's `text` */
    enum { MACRO_NUMBER, MACRO_CATEGORY, MACRO_LEVEL } kind;
    double scale, offset; /* of a number, with integers */
};

struct export_summary {
    char name[64];
    bool integers, signals;
    const char *input_type;
    struct dictionary classes;
    size_t inputs;
    struct buffer macros, text; /* `macros` holds struct export_macro */
    size_t flash_bytes, label_bytes, self_test_bytes, ram_bytes, stack_bytes;
    size_t rows, differences, clipped, self_test_rows; /* all 0 unless rows were checked */
};

static inline void export_summary_free(struct export_summary *summary) {
    dictionary_free(&summary->classes);
    buffer_free(&summary->macros);
    buffer_free(&summary->text);
}
