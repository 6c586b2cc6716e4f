/* The strongest words of a text model. A word's weight is spread over its character n-grams, so
 * each word is scored as a text of its own. */
#include "encode/text.h"
#include "model/describe.h"
#include "model/score.h"

#include <math.h>

enum { WORDS_SHOWN = 10 };

struct strong_word {
    const char *word;
    size_t column;
    double weight;
};

struct search {
    const percep_model *model;
    struct strong_word *strongest; /* WORDS_SHOWN per class, strongest first */
    struct text_scratch text;
    struct entries entries;
    void *zeros;
    struct scored scored, blank;
    struct buffer name;
    struct dictionary listed;
};

static bool score_word(struct search *search, size_t column, const char *word,
                       struct scored *scored) {
    const struct encoder *encoder = &search->model->encoder;
    struct entries *entries = &search->entries;
    entries->slots.size = entries->values.size = 0;
    size_t starts[] = {0, text_encode(encoder, &search->text, column, span_of(word), entries)};
    if (text_scratch_failed(&search->text) || entries->slots.failed || entries->values.failed ||
        !buffer_reserve(&entries->slots, 0) || !buffer_reserve(&entries->values, 0))
        return false;
    struct tile tile = {1,
                        encoder->width,
                        search->zeros,
                        starts,
                        (uint32_t *)entries->slots.bytes,
                        entries->values.bytes};
    return score_tile(search->model, &tile, scored, NULL) == PERCEP_OK;
}

static void rank_word(struct search *search, size_t column, const char *word) {
    const percep_model *model = search->model;
    const size_t classes = percep_model_classes(model);
    for (size_t k = 0; k < classes; k++) {
        size_t output = classes == 2 ? 0 : k, place = WORDS_SHOWN;
        double weight = search->scored.scores[output] - search->blank.scores[output];
        weight = classes == 2 && k != model->positive ? -weight : weight;
        struct strong_word *list = search->strongest + k * WORDS_SHOWN;
        for (; place && list[place - 1].weight < weight; place--)
            if (place < WORDS_SHOWN)
                list[place] = list[place - 1];
        if (place < WORDS_SHOWN)
            list[place] = (struct strong_word){word, column, weight};
    }
}

static bool rank_words(struct search *search) {
    const struct buffer *words = text_words(&search->model->encoder);
    if (!score_word(search, 0, "", &search->blank))
        return false;
    for (size_t at = 0, column = 0; at < words->size;) {
        const char *word = words->bytes + at, *end = memchr(word, '\0', words->size - at);
        if (*word == '\n' || !end) {
            column++;
            at++;
            continue;
        }
        if (!score_word(search, column, word, &search->scored))
            return false;
        rank_word(search, column, word);
        at += (size_t)(end - word) + 1;
    }
    return true;
}

static json_t *list_words(const struct search *search, size_t class) {
    json_t *list = json_array();
    for (size_t i = 0; i < WORDS_SHOWN; i++) {
        const struct strong_word *word = &search->strongest[class * WORDS_SHOWN + i];
        if (!word->word)
            break;
        const char *column =
            schema_input_name(&search->model->encoder.schema, ROLE_TEXT, word->column);
        json_push(&list, json_pack("{ss ss? so}", "word", word->word, "column", column, "weight",
                                   json_finite(word->weight)));
    }
    return list;
}

static bool list_as_feature(struct search *search, const struct strong_word *word, json_t *object) {
    const percep_schema *schema = &search->model->encoder.schema;
    struct buffer *name = &search->name;
    name->size = 0;
    if (schema->texts > 1 || schema->numbers || schema->categories)
        buffer_print(name, "%s:", schema_input_name(schema, ROLE_TEXT, word->column));
    buffer_text(name, word->word);
    size_t known = search->listed.size,
           number = dictionary_add(&search->listed, span_of(buffer_string(name)), 0);
    if (number != known || name->failed)
        return number != NONE && !name->failed;
    json_t *weights = json_object_get(object, "weights");
    bool enough =
        score_word(search, word->column, word->word, &search->scored) &&
        json_array_append_new(json_object_get(object, "features"), json_string(name->bytes)) == 0;
    for (size_t k = 0; enough && k < json_array_size(weights); k++)
        enough = json_array_append_new(
                     json_array_get(weights, k),
                     json_finite(search->scored.scores[k] - search->blank.scores[k])) == 0;
    return enough;
}

static json_t *find_words(struct search *search, json_t *object) {
    const size_t classes = percep_model_classes(search->model);
    if (!search->zeros || !NEW(search->strongest, classes * WORDS_SHOWN) || !rank_words(search))
        return NULL;
    for (size_t i = 0; json_object_get(object, "weights") && i < classes * WORDS_SHOWN; i++)
        if (search->strongest[i].word && !list_as_feature(search, &search->strongest[i], object))
            return NULL;
    json_t *lists = json_array();
    for (size_t k = 0; k < classes; k++)
        json_push(&lists, list_words(search, k));
    return lists;
}

void describe_words(const percep_model *model, json_t **object) {
    struct search search = {.model = model,
                            .zeros = allocate(model->encoder.width, sizeof(double))};
    json_put(object, "words", find_words(&search, *object));
    free(search.zeros);
    free(search.strongest);
    text_scratch_free(&search.text);
    entries_free(&search.entries);
    scored_free(&search.scored);
    scored_free(&search.blank);
    buffer_free(&search.name);
    dictionary_free(&search.listed);
}
