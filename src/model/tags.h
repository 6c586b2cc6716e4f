/* Tags that mark entities: O outside them, and inside a letter for the place and then the type, as
 * in B-PER. */
#pragma once

#include "base/dictionary.h"

enum place { PLACE_OUTSIDE, PLACE_BEGIN, PLACE_INSIDE, PLACE_END, PLACE_SINGLE };

struct tag {
    enum place place;
    size_t type; /* NONE outside */
};

#define OUTSIDE ((struct tag){PLACE_OUTSIDE, NONE})

/* The strictest comes first. Under IOB1, B only parts two entities of one type. */
enum scheme { SCHEME_BIOES, SCHEME_BIO, SCHEME_IOB1, SCHEME_COUNT };

/* Zeroed means empty. */
struct tag_set {
    struct buffer tags;
    struct dictionary types;
};

/* Whether every one of the names is such a tag. */
bool tags_mark_entities(const struct dictionary *names);
/* Reads the names that the set does not have yet. One that is no such tag counts as O. */
bool tag_set_extend(struct tag_set *set, const struct dictionary *names);
void tag_set_free(struct tag_set *set);

static inline struct tag tag_at(const struct tag_set *set, size_t number) {
    return ((const struct tag *)set->tags.bytes)[number];
}

/* OUTSIDE stands for what is before and after a sequence. */
bool tag_may_follow(enum scheme scheme, struct tag previous, struct tag next);
/* Whether both tokens are in one entity, as conlleval and seqeval read tags under any scheme. */
bool tag_continues(struct tag previous, struct tag next);
