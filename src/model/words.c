#include "model/words.h"

#include "encode/text.h"
#include "model/score.h"

struct scorer {
    const percep_model *model;
    struct text_scratch text;
    struct entries entries;
    void *zeros;
    struct scored scored, blank;
};

static bool score_word(struct scorer *scorer, size_t column, const char *word,
                       struct scored *scored) {
    const struct encoder *encoder = &scorer->model->encoder;
    struct entries *entries = &scorer->entries;
    entries->slots.size = entries->values.size = 0;
    size_t starts[] = {0, text_encode(encoder, &scorer->text, column, span_of(word), entries)};
    if (text_scratch_failed(&scorer->text) || entries->slots.failed || entries->values.failed ||
        !buffer_reserve(&entries->slots, 0) || !buffer_reserve(&entries->values, 0))
        return false;
    struct tile tile = {1,
                        encoder->width,
                        scorer->zeros,
                        starts,
                        (uint32_t *)entries->slots.bytes,
                        entries->values.bytes};
    return score_tile(scorer->model, &tile, scored, nullptr) == PERCEP_OK;
}

static bool scorer_open(struct scorer *scorer, const percep_model *model) {
    *scorer =
        (struct scorer){.model = model, .zeros = allocate(model->encoder.width, sizeof(double))};
    return scorer->zeros && score_word(scorer, 0, "", &scorer->blank);
}

static void scorer_close(struct scorer *scorer) {
    free(scorer->zeros);
    text_scratch_free(&scorer->text);
    entries_free(&scorer->entries);
    scored_free(&scorer->scored);
    scored_free(&scorer->blank);
}

static void rank_word(struct scorer *scorer, size_t column, const char *word,
                      struct word_list *lists) {
    const percep_model *model = scorer->model;
    const size_t classes = percep_model_classes(model);
    for (size_t k = 0; k < classes; k++) {
        const bool one_score = percep_model_scores(model) == 1;
        size_t output = one_score ? 0 : k, place = WORDS_SHOWN;
        double weight = scorer->scored.scores[output] - scorer->blank.scores[output];
        weight = one_score && k != model->positive ? -weight : weight;
        struct strong_word *list = lists[k].of;
        for (; place && list[place - 1].weight < weight; place--)
            if (place < WORDS_SHOWN)
                list[place] = list[place - 1];
        if (place < WORDS_SHOWN)
            list[place] = (struct strong_word){word, nullptr, column, weight};
    }
}

static bool rank_words(struct scorer *scorer, struct word_list *lists) {
    const struct buffer *words = text_words(&scorer->model->encoder);
    for (size_t at = 0, column = 0; at < words->size;) {
        const char *word = words->bytes + at, *end = memchr(word, '\0', words->size - at);
        if (*word == '\n' || !end) {
            column++;
            at++;
            continue;
        }
        if (!score_word(scorer, column, word, &scorer->scored))
            return false;
        rank_word(scorer, column, word, lists);
        at += (size_t)(end - word) + 1;
    }
    return true;
}

struct word_list *strongest_words(const percep_model *model, struct arena *arena) {
    const percep_schema *schema = &model->encoder.schema;
    struct word_list *lists = nullptr;
    if (!schema->texts || schema->target == TARGET_SEQUENCE ||
        !ARENA_NEW(arena, lists, schema->classes.size))
        return nullptr;
    struct scorer scorer;
    arena->failed |= !scorer_open(&scorer, model) || !rank_words(&scorer, lists);
    scorer_close(&scorer);
    for (struct word_list *list = lists; list < lists + schema->classes.size; list++)
        while (list->count < WORDS_SHOWN && list->of[list->count].word) {
            struct strong_word *word = &list->of[list->count++];
            const char *column = schema_input_name(schema, ROLE_TEXT, word->input);
            word->word = arena_text(arena, word->word);
            word->column = column ? arena_text(arena, column) : nullptr;
        }
    return lists;
}

bool word_weights(const percep_model *model, const struct strong_word *word, double *weights,
                  size_t stride) {
    struct scorer scorer;
    const bool done =
        scorer_open(&scorer, model) && score_word(&scorer, word->input, word->word, &scorer.scored);
    for (size_t k = 0; done && k < percep_model_scores(model); k++)
        weights[k * stride] = scorer.scored.scores[k] - scorer.blank.scores[k];
    scorer_close(&scorer);
    return done;
}
