/* Numbers that stand for missing ones: those in the option "missing", and a model's sentinels. */
#pragma once

#include "data/block.h"
#include "io/source.h"

/* Blanks them in dense rows of doubles, and says how many there were for this input. */
size_t markers_blank(const struct request *request, struct block *block, size_t input);
bool markers_exist(const struct request *request);
/* Whether a cell of a category is missing. `literal` says that "NA" is a value. */
bool marks_no_category(const struct request *request, struct span cell, bool literal);
