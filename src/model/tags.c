#include "model/tags.h"

/* L and U are BILOU's names for E and S, and M is that of word segmenters for I. */
static bool read_place(struct span name, enum place *place) {
    static const char letters[] = "OBIESMLU";
    static const enum place places[] = {PLACE_OUTSIDE, PLACE_BEGIN,  PLACE_INSIDE, PLACE_END,
                                        PLACE_SINGLE,  PLACE_INSIDE, PLACE_END,    PLACE_SINGLE};
    const char *letter = name.size ? strchr(letters, name.start[0]) : nullptr;
    if (!letter || (name.size > 1 && (*letter == 'O' || !strchr("-_", name.start[1]))))
        return false;
    *place = places[letter - letters];
    return true;
}

bool tags_mark_entities(const struct dictionary *names) {
    bool spans = false;
    for (size_t i = 0; i < names->size; i++) {
        enum place place = PLACE_OUTSIDE;
        if (!read_place(dictionary_span(names, i), &place))
            return false;
        spans |= place != PLACE_OUTSIDE;
    }
    return spans;
}

bool tag_set_extend(struct tag_set *set, const struct dictionary *names) {
    for (size_t i = set->tags.size / sizeof(struct tag); i < names->size; i++) {
        const struct span name = dictionary_span(names, i);
        struct tag tag = OUTSIDE;
        if (read_place(name, &tag.place) && tag.place != PLACE_OUTSIDE) {
            tag.type =
                dictionary_add(&set->types, name.size > 2 ? span_after(name, 2) : span_of("_"), 0);
            set->tags.failed |= tag.type == NONE;
        }
        buffer_add(&set->tags, &tag, sizeof tag);
    }
    return !set->tags.failed;
}

void tag_set_free(struct tag_set *set) {
    buffer_free(&set->tags);
    dictionary_free(&set->types);
}

static bool is_open(struct tag tag) {
    return tag.place == PLACE_BEGIN || tag.place == PLACE_INSIDE;
}

static bool is_later(struct tag tag) {
    return tag.place == PLACE_INSIDE || tag.place == PLACE_END;
}

bool tag_continues(struct tag previous, struct tag next) {
    return is_open(previous) && is_later(next) && previous.type == next.type;
}

bool tag_may_follow(enum scheme scheme, struct tag previous, struct tag next) {
    if (scheme == SCHEME_IOB1)
        return next.place != PLACE_BEGIN || previous.type == next.type;
    return tag_continues(previous, next) ||
           (!is_later(next) && !(scheme == SCHEME_BIOES && is_open(previous)));
}
