#include "base/printable.h"

#include <stdio.h>
#include <utf8proc.h>

int32_t unicode_take(struct span *rest) {
    utf8proc_int32_t code = -1;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)rest->start,
                                             (utf8proc_ssize_t)rest->size, &code);
    *rest = span_after(*rest, size > 0 ? (size_t)size : 1);
    return size > 0 ? code : -1;
}

static bool acts_on_terminal(int32_t code) {
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders;
}

void unicode_printable(char *out, size_t capacity, const char *text) {
    enum { LONGEST = sizeof "\\x202e" };
    size_t size = 0;
    for (struct span rest = span_of(text); rest.size && size + LONGEST < capacity;) {
        const char *here = rest.start;
        int32_t code = unicode_take(&rest);
        if (acts_on_terminal(code)) {
            size += (size_t)snprintf(out + size, LONGEST, "\\x%02x",
                                     (uint16_t)(code < 0 ? (unsigned char)*here : code));
        } else {
            memcpy(out + size, here, (size_t)(rest.start - here));
            size += (size_t)(rest.start - here);
        }
    }
    out[size] = '\0';
}

size_t unicode_width(const char *text) {
    size_t width = 0;
    for (struct span rest = span_of(text); rest.size;)
        width += (size_t)utf8proc_charwidth(unicode_take(&rest));
    return width;
}
