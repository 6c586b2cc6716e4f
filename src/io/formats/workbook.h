/* What the sheets of an Excel workbook share: their names, the strings and the number formats. */
#pragma once

#include "base/dictionary.h"
#include "io/formats/archive.h"
#include "io/formats/xml.h"

enum cell_style { STYLE_NUMBER, STYLE_DATE, STYLE_TIME };

struct sheet {
    size_t name, part; /* among the workbook's `names` and `parts` */
    bool hidden;
};

/* Zeroed means closed. */
struct workbook {
    struct archive archive;
    struct dictionary names, parts;
    struct buffer sheets; /* struct sheet; those with cells alone, in the order of their tabs */
    struct buffer strings, string_ends;
    struct buffer styles; /* an enum cell_style a byte */
    bool dates_from_1904;
};

/* The archive must be open. */
percep_status workbook_read(struct workbook *book, percep_error *error);
void workbook_close(struct workbook *book);

/* The steps through a string's runs of text, which leave it in `xml->text`. `phonetic` says that
 * the open element is a reading aid, which is no part of the string. */
void string_start(struct xml *xml, const char *name, bool *phonetic);
void string_end(const char *name, bool *phonetic);
/* Undoes escapes such as "_x000D_" in `text`. */
struct span string_unescape(struct buffer *text);
/* NONE unless the text is a whole number. */
size_t parse_index(struct span text);
