#include "base/unicode.h"

#include <utf8proc.h>

/* Has no early exit, so that it is vectorised. */
static bool plain_ascii(struct span text) {
    unsigned char bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= (unsigned char)(text.start[i] | (text.start[i] - 1));
    return bits < 0x80;
}

size_t unicode_valid_size(struct span text) {
    enum { STRETCH = 512 };
    for (struct span rest = text; rest.size;) {
        struct span stretch = {rest.start, MIN(rest.size, STRETCH)};
        if (plain_ascii(stretch))
            rest = span_after(rest, stretch.size);
        while (rest.start < span_end(stretch)) {
            const char *here = rest.start;
            if (unicode_take(&rest) <= 0)
                return (size_t)(here - text.start);
        }
    }
    return text.size;
}

void unicode_normalise(struct buffer *out, struct span text, bool fold_case) {
    if (plain_ascii(text)) {
        char *place = buffer_extend(out, text.size);
        for (size_t i = 0; place && i < text.size; i++)
            place[i] = (char)(fold_case ? to_lower(text.start[i]) : text.start[i]);
        return;
    }
    utf8proc_uint8_t *mapped = nullptr;
    utf8proc_ssize_t size =
        utf8proc_map((const utf8proc_uint8_t *)text.start, (utf8proc_ssize_t)text.size, &mapped,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE |
                         (fold_case ? UTF8PROC_CASEFOLD : 0));
    if (size >= 0)
        buffer_add(out, mapped, (size_t)size);
    else
        out->failed = true;
    free(mapped);
}

bool unicode_inner_capital(struct span text) {
    for (bool after_small = false; text.size;) {
        utf8proc_category_t category = utf8proc_category(unicode_take(&text));
        if (after_small && category == UTF8PROC_CATEGORY_LU)
            return true;
        after_small = category == UTF8PROC_CATEGORY_LL;
    }
    return false;
}

size_t unicode_length(struct span text) {
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += (text.start[i] & 0xc0) != 0x80;
    return length;
}
