/* Showing UTF-8 on a terminal, with no allocation. */
#pragma once

#include "base/span.h"

#include <stdint.h>

/* Copies `text`, cut to fit, with whatever a terminal would act on written as \xNN. */
void unicode_printable(char *out, size_t capacity, const char *text);
/* Columns on a terminal. */
size_t unicode_width(const char *text);
/* Takes one character off the front of `rest`. A broken byte gives -1. */
int32_t unicode_take(struct span *rest);
