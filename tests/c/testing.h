/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* The library has a macro of this name. */

#include <percep.h>
#include <stdio.h>
#include <stdlib.h>

/* Unlike cmocka's assertions, this tells the analyser that a failure does not return. */
static inline FILE *open_to_read(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        abort();
    }
    return file;
}

/* Options from a list of names and values that ends in null. */
static inline percep_status make_options(percep_task task, const char *const *pairs,
                                         percep_options **options, percep_error *error) {
    percep_status status = percep_options_new(task, options, error);
    for (; status == PERCEP_OK && *pairs; pairs += 2)
        status = percep_options_set(*options, pairs[0], pairs[1], error);
    return status;
}
