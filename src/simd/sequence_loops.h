/* Scoring the tokens of a sequence, and finding its best tags. */
#pragma once

#include "simd/vector.h"

#include <math.h>

/* Each loop below keeps this many lines of tags in registers, or one for the last. */
enum { TAG_LINES = 2 };

INLINE void score_token_lines(const struct layer *layer, size_t first, size_t lines,
                              const struct tile *tile, size_t row, real *scores) {
    enum { AHEAD = 24 };
    const real *w = (const real *)layer->weights + first, *values = tile->values;
    const uint32_t *slots = tile->slots;
    const size_t stride = layer->stride, end = tile->starts[row + 1];
    const size_t last = tile->starts[tile->rows] - 1;
    for (size_t i = tile->starts[row]; i < end; scores += stride) {
        vector sums[TAG_LINES * PARTS] = {};
        do {
            const real *later = w + slots[i + AHEAD < last ? i + AHEAD : last] * stride;
            UNROLLED for (size_t line = 0; line < lines; line++)
                __builtin_prefetch(later + line * LINE);
            UNROLLED for (size_t v = 0; v < lines * PARTS; v++) sums[v] +=
                load(w + slots[i] * stride + v * LANES) * values[i];
        } while (slots[i++] != TOKEN_END);
        UNROLLED for (size_t v = 0; v < lines * PARTS; v++)
            store(scores + first + v * LANES, sums[v]);
    }
}

static void score_tokens(const struct layer *layer, const struct tile *tile, size_t row,
                         void *scores) {
    size_t first = 0;
    for (; first + TAG_LINES * LINE <= layer->stride; first += TAG_LINES * LINE)
        score_token_lines(layer, first, TAG_LINES, tile, row, scores);
    if (first < layer->stride)
        score_token_lines(layer, first, 1, tile, row, scores);
}

/* Adds to some of a token's scores that of the best way to reach each from the token before. */
INLINE void advance_lines(const struct layer *transitions, size_t first, size_t lines,
                          const real *before, real *scores) {
    const real *w = (const real *)transitions->weights + first;
    vector best[TAG_LINES * PARTS];
    UNROLLED for (size_t v = 0; v < lines * PARTS; v++) best[v] = load(w + v * LANES) + before[0];
    for (size_t tag = 1; tag < transitions->outputs; tag++) {
        w += transitions->width;
        UNROLLED for (size_t v = 0; v < lines * PARTS; v++) {
            const vector way = load(w + v * LANES) + before[tag];
            best[v] = choose(way > best[v], way, best[v]);
        }
    }
    UNROLLED for (size_t v = 0; v < lines * PARTS; v++)
        store(scores + first + v * LANES, load(scores + first + v * LANES) + best[v]);
}

/* The first tag for which its score plus its weight, every `step`th of `weights`, is largest. */
INLINE int32_t best_tag(const real *scores, const real *weights, size_t step, size_t tags) {
    real best = -INFINITY;
    int32_t found = 0;
    for (size_t tag = 0; tag < tags; tag++) {
        const real way = weights[tag * step] + scores[tag];
        found = way > best ? (int32_t)tag : found;
        best = way > best ? way : best;
    }
    return found;
}

/* The forward pass keeps no pointers back: finding again the one that is followed costs less. */
static void viterbi(const struct layer layers[2], void *room, size_t tokens, int32_t *path) {
    enum { TOKENS_BETWEEN_SHIFTS = 32 };
    const struct layer *transitions = &layers[1];
    const size_t tags = transitions->outputs, width = transitions->width;
    const real zero = 0;
    real *scores = room;
    for (size_t tag = 0; tag < tags; tag++)
        scores[tag] += (real)layers[0].bias[tag];
    for (size_t token = 1; token < tokens; token++) {
        size_t first = 0;
        for (; first + TAG_LINES * LINE <= width; first += TAG_LINES * LINE)
            advance_lines(transitions, first, TAG_LINES, scores, scores + width);
        if (first < width)
            advance_lines(transitions, first, 1, scores, scores + width);
        scores += width;
        /* Sums over a long sequence would grow until they lost their differences. */
        if (token % TOKENS_BETWEEN_SHIFTS == 0) {
            const real top = scores[best_tag(scores, &zero, 0, tags)];
            for (size_t tag = 0; tag < tags; tag++)
                scores[tag] -= top;
        }
    }
    for (size_t tag = 0; tag < tags; tag++)
        scores[tag] += (real)transitions->bias[tag];
    path[tokens - 1] = best_tag(scores, &zero, 0, tags);
    for (size_t token = tokens - 1; token > 0; token--) {
        scores -= width;
        path[token - 1] =
            best_tag(scores, (const real *)transitions->weights + path[token], width, tags);
    }
}
