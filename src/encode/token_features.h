/* The features of each token of a sequence: its word, shape and affixes, and its neighbours'. */
#pragma once

#include "base/keymap.h"
#include "encode/transform.h"

/* A feature is known by a hash, so a model holds no word. A key with this bit is too particular to
 * learn from one token. The key 0 is that of TOKEN_END, which every token has. */
enum { KEY_NEEDS_REPEAT = 1 };

/* Turns sequences into entries, and remembers what it has worked out for each word. Set the first
 * four members and zero the rest. */
struct token_encoder {
    const struct keymap *known;
    struct keymap *growing; /* `known` itself if it takes in new features; otherwise null */
    const float *scales;    /* of the caller's own features, by slot; null if all are 1 */
    size_t real_size;

    struct dictionary spellings;
    struct buffer words, sequence, cells, normal;
    bool failed;
};

/* Appends a row's entries, a token after another. False if there is no memory. */
bool token_encoder_add(struct token_encoder *encoder, const char *text, size_t columns,
                       struct entries *entries);
/* Also makes it ready for other slots. */
void token_encoder_free(struct token_encoder *encoder);
