/* A chunk's recent category cells, by their raw bytes. A hit needs no loop over the cell, and so
 * none of the mispredicted branches that splitting, trimming and hashing it would cost. */
#pragma once

#include "base/memory.h"

enum { RECENT_WORDS = 3, RECENT_BYTES = RECENT_WORDS * sizeof(uint64_t), RECENT_BITS = 10 };

/* Zeroed means empty. */
struct recent_cell {
    uint64_t words[RECENT_WORDS];
    uint32_t column; /* from 1 */
    int32_t code;
};

/* Takes the bytes before the first separator or control character up to CR into `cell`, and returns
 * their number: RECENT_BYTES if there is none so soon. That many bytes must be readable. */
static inline size_t recent_take(const char *at, char separator, struct recent_cell *cell) {
    const uint64_t ones = 0x0101010101010101, highs = ones << 7;
    uint64_t open = UINT64_MAX, size = 0;
    for (size_t i = 0; i < RECENT_WORDS; i++) {
        uint64_t word = 0;
        memcpy(&word, at + i * sizeof word, sizeof word);
        uint64_t others = word ^ ones * (uint8_t)separator;
        /* The lowest bit set is the top bit of the first byte that stops the cell. */
        uint64_t stops =
            (((others - ones) & ~others) | ((word - ones * ('\r' + 1)) & ~word)) & highs;
        uint64_t kept = (((stops & -stops) >> 7) - 1) & open;
        cell->words[i] = word & kept;
        size += (kept & ones) * ones >> 56;
        open = (uint64_t)((int64_t)kept >> 63);
    }
    return size;
}

static inline size_t recent_place(const struct recent_cell *cell) {
    uint64_t mixed = (cell->words[0] + cell->column) * 0x9e3779b97f4a7c15 ^
                     (cell->words[1] + 31 * cell->words[2]) * 0xc2b2ae3d27d4eb4f;
    return mixed >> (64 - RECENT_BITS);
}

static inline bool recent_equal(const struct recent_cell *a, const struct recent_cell *b) {
    uint64_t differences = a->column ^ b->column;
    for (size_t i = 0; i < RECENT_WORDS; i++)
        differences |= a->words[i] ^ b->words[i];
    return !differences;
}
