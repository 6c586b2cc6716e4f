/* Guessing what a column holds, from its name, its declaration and its profile. */
#pragma once

#include "io/table.h"

/* Any kind but constant. */
enum kind guess_kind(const struct table *table, size_t column);
