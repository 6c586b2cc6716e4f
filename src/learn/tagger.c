/* The averaged structured perceptron: where a rival's tags differ from the true ones, the weights
 * move towards the features of the true tags and away from the rival's. */
#include "model/tagger.h"
#include "base/random.h"
#include "learn/lazy_weights.h"
#include "learn/tag_scheme.h"
#include "model/tags.h"
#include "objective/sequence_hinge.h"

#define STATE_SUM "sum"

/* Of 256 features, so many are hidden at each visit. A word then cannot carry its tag alone, and
 * its affixes and neighbours learn enough to tag words that were never seen. */
enum { DROPPED = 70 };

/* How far one update moves the score of a tag, in margins of 1. */
static const double SCORE_STEP = 0.35;

struct tagger {
    struct lazy_weights features, steps; /* the two layers */
    size_t outside;
    unsigned dropped;
    struct entries entries; /* of the sequence in hand, without those dropped */
    struct buffer starts;   /* of its tokens among them */
    struct buffer scores, rival;
};

static void choose(struct training *training) {
    enum { USUAL_EPOCHS = 10, MOST_EPOCHS = 50, LEAST_SEQUENCES_VISITED = 80000 };
    percep_options *settings = &training->settings;
    if (settings->rate == 0)
        settings->rate = (float)(SCORE_STEP / training->facts.mean_squared_norm);
    if (!settings->epochs)
        settings->epochs =
            MIN(MAX(LEAST_SEQUENCES_VISITED / training->total_rows, USUAL_EPOCHS), MOST_EPOCHS);
}

static percep_status open_learner(struct training *training, percep_error *error) {
    percep_model *model = training->model;
    const struct dictionary *tags = model_classes(model);
    struct tagger *tagger = nullptr;
    training->learner_state = NEW(tagger, 1);
    TRY(need_memory(tagger, error));
    training->objective.loss = &sequence_loss;
    struct layer *current = model_state(model, STATE_CURRENT), *sum = nullptr;
    if (training->changed)
        TRY(forbid_invalid_steps(training, current, error));
    if (training->settings.keep == KEEP_AVERAGE)
        TRY(model_need_state(model, STATE_SUM, &sum, error));
    tagger->features = tagger->steps = (struct lazy_weights){.simd = model->encoder.simd,
                                                             .current = current,
                                                             .sum = sum,
                                                             .counters = &model->progress.counters};
    tagger->steps.current = current + 1;
    tagger->steps.sum = sum ? sum + 1 : nullptr;
    tagger->outside = tags_mark_entities(tags) ? dictionary_find(tags, span_of("O")) : NONE;
    tagger->dropped = options_textbook(&training->settings) ? 0 : DROPPED;
    return PERCEP_OK;
}

/* The features that are left grow, so that a token's scores keep their size. */
[[gnu::always_inline]] static inline void drop_as(size_t real_size, struct tagger *tagger,
                                                  const struct tile *tile, size_t row,
                                                  struct random random, struct tile *kept) {
    const unsigned dropped = tagger->dropped;
    const float growth = 256.0F / (float)(256 - dropped);
    const uint32_t *slots = tile->slots;
    uint32_t *kept_slots = kept->slots;
    size_t count = 0, *start = kept->starts;
    uint64_t bits = 0;
    for (size_t i = tile->starts[row], left = 0, end = tile->starts[row + 1]; i < end; i++) {
        bits = left++ % 8 ? bits >> 8 : random_bits(&random);
        kept_slots[count] = slots[i];
        real_set(kept->values, real_size, count, growth * real_get(tile->values, real_size, i));
        count += (bits & 255) >= dropped;
        if (slots[i] == TOKEN_END) {
            count += (bits & 255) < dropped;
            real_set(kept->values, real_size, count - 1, 1);
            *++start = count;
        }
    }
}

/* Gives a tile with a row for each token of the sequence. */
static bool drop_features(struct training *training, const struct tile *tile, size_t row,
                          struct tile *kept) {
    struct tagger *tagger = training->learner_state;
    const size_t real_size = tagger->features.simd->real_size;
    if (!entries_reserve(&tagger->entries, tile->starts[row + 1] - tile->starts[row], real_size) ||
        !buffer_reserve(&tagger->starts, (kept->rows + 1) * sizeof(size_t)))
        return false;
    kept->slots = (uint32_t *)tagger->entries.slots.bytes;
    kept->values = tagger->entries.values.bytes;
    kept->starts = (size_t *)tagger->starts.bytes;
    kept->starts[0] = 0;
    const struct random random = random_stream(training->settings.seed, RANDOM_DROPOUT,
                                               (uint64_t)tagger->features.counters->steps);
    if (real_size == sizeof(float))
        drop_as(sizeof(float), tagger, tile, row, random, kept);
    else
        drop_as(sizeof(double), tagger, tile, row, random, kept);
    return true;
}

static void add_to_step(struct lazy_weights *steps, const int32_t *tags, double amount) {
    const size_t real_size = steps->simd->real_size;
    const size_t at = layer_dense_at(steps->current, (size_t)tags[-1], (size_t)tags[0]);
    real_set(steps->current->weights, real_size, at,
             real_get(steps->current->weights, real_size, at) + amount);
    if (steps->sum)
        real_set(steps->sum->weights, real_size, at,
                 real_get(steps->sum->weights, real_size, at) + amount * steps->counters->clock);
}

static size_t update(struct tagger *tagger, const struct tile *tokens, const int32_t *truth,
                     const int32_t *rival, double step) {
    size_t wrong = 0;
    for (size_t t = 0; t < tokens->rows; t++) {
        if (truth[t] != rival[t]) {
            lazy_add(&tagger->features, tokens, t, (size_t)truth[t], step);
            lazy_add(&tagger->features, tokens, t, (size_t)rival[t], -step);
            wrong++;
        }
        if (t && (truth[t] != rival[t] || truth[t - 1] != rival[t - 1])) {
            add_to_step(&tagger->steps, truth + t, step);
            add_to_step(&tagger->steps, rival + t, -step);
        }
    }
    return wrong;
}

static percep_status learn(struct training *training, const struct labelled_batch *labelled,
                           percep_error *error) {
    struct tagger *tagger = training->learner_state;
    for (size_t row = 0; row < labelled->tile->rows; row++) {
        const struct list truth = lists_get(labelled->lists, row);
        if (!truth.count)
            continue;
        struct tile tokens = {.rows = truth.count};
        void *scores = tagger_room(training->model, truth.count, &tagger->scores);
        TRY(need_memory(scores && buffer_reserve(&tagger->rival, truth.count * sizeof(int32_t)) &&
                            drop_features(training, labelled->tile, row, &tokens),
                        error));
        const struct tile whole = {.rows = 1,
                                   .starts = (size_t[]){0, tokens.starts[truth.count]},
                                   .slots = tokens.slots,
                                   .values = tokens.values};
        int32_t *rival = (int32_t *)tagger->rival.bytes;
        sequence_rival(&training->objective, tagger->features.current,
                       &(struct sequence){&whole, truth, tagger->outside, scores}, rival);
        const double weight = labelled->weights ? labelled->weights[row] : 1;
        const size_t wrong =
            update(tagger, &tokens, truth.of, rival, training->objective.rate * weight);
        training->updates += wrong > 0;
        training->objective.total += (double)wrong / (double)truth.count;
        /* Later epochs count for more in the average, except in the textbook's. */
        lazy_tick(&tagger->features,
                  tagger->dropped ? (double)training->model->progress.epochs + 1 : 1);
    }
    return PERCEP_OK;
}

static percep_status do_nothing(struct training *training, percep_error *error) {
    return PERCEP_OK;
}

static void publish(struct training *training) {
    const struct tagger *tagger = training->learner_state;
    lazy_publish(&tagger->features, &training->model->layers[0]);
    lazy_publish(&tagger->steps, &training->model->layers[1]);
}

static void close_learner(struct training *training) {
    struct tagger *tagger = training->learner_state;
    if (!tagger)
        return;
    entries_free(&tagger->entries);
    buffer_free(&tagger->starts);
    buffer_free(&tagger->scores);
    buffer_free(&tagger->rival);
    free(tagger);
}

const struct learner tagger_learner = {.choose = choose,
                                       .initialise = do_nothing,
                                       .open = open_learner,
                                       .learn = learn,
                                       .end_epoch = do_nothing,
                                       .publish = publish,
                                       .close = close_learner};
