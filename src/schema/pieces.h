/* Reading a pipe for one pass, in pieces that each take the place of the last. */
#pragma once

#include "schema/reader.h"

/* Whether the options and the open file call for that. */
bool reads_in_pieces(const struct reader *reader);
/* Gives the data, whose first piece has been read, the reader of the others. */
void pieces_attach(struct reader *reader);
