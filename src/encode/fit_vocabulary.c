/* Choosing the n-grams of free text, in bounded memory. */
#include "base/team.h"
#include "encode/fit.h"
#include "encode/text.h"

#include <math.h>

enum {
    MOST_COUNTED = 1 << 21, /* past this, the rarest are forgotten */
    MOST_KEPT = 1 << 20,
    MOST_WEIGHTS = 1 << 24,
    MOST_WORDS = 1 << 16,
    FEW_ROWS = 1000, /* with more, an n-gram must occur in two rows */
};

struct gram {
    uint32_t key, rows, last_row;
};

struct census {
    size_t columns;
    uint32_t row;
    struct keymap numbers;
    struct buffer grams;
    struct dictionary *words; /* per column */
    struct census_seat {
        struct text_pad pad;
        struct buffer ends;
        struct dictionary *words;
    } seats[MOST_WORKERS];
};

static int commonest_first(const void *left, const void *right) {
    const struct gram *a = left, *b = right;
    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : (a->key > b->key) - (a->key < b->key);
}

static struct gram *gram_of(struct census *census, uint32_t key) {
    size_t number = keymap_add(&census->numbers, key);
    if (number == census->grams.size / sizeof(struct gram))
        buffer_add(&census->grams, &(struct gram){.key = key}, sizeof(struct gram));
    return number == NONE || census->grams.failed ? NULL
                                                  : (struct gram *)census->grams.bytes + number;
}

/* Consumes `grams`, which may name an n-gram more than once. */
static bool recount(struct census *census, struct buffer grams) {
    keymap_free(&census->numbers);
    census->grams = (struct buffer){0};
    bool enough = !grams.failed;
    for (size_t i = 0; enough && i < grams.size / sizeof(struct gram); i++) {
        struct gram old = ((struct gram *)grams.bytes)[i], *gram = gram_of(census, old.key);
        enough = gram;
        if (gram)
            gram->rows += old.rows;
    }
    buffer_free(&grams);
    return enough;
}

static void keep_commonest(struct census *census, size_t least_rows, size_t most) {
    struct gram *grams = (struct gram *)census->grams.bytes;
    size_t count = 0;
    for (size_t i = 0; i < census->grams.size / sizeof *grams; i++)
        if (grams[i].rows >= least_rows)
            grams[count++] = grams[i];
    if (count)
        qsort(grams, count, sizeof *grams, commonest_first);
    census->grams.size = MIN(count, most) * sizeof *grams;
}

static bool drop_rare_words(struct dictionary *words, size_t least, size_t most) {
    for (; least || words->size > most; least = least && words->size > most ? least * 2 : 0) {
        struct dictionary kept = {0};
        least = MAX(least, 1);
        bool enough = true;
        for (size_t i = 0; enough && i < words->size; i++)
            if (dictionary_count(words, i) >= least)
                enough = dictionary_add(&kept, dictionary_span(words, i),
                                        dictionary_count(words, i)) != NONE;
        dictionary_free(words);
        *words = kept;
        if (!enough)
            return false;
    }
    return true;
}

static percep_status list_grams(void *context, size_t worker, const struct rows *rows,
                                percep_error *error) {
    struct census *census = context;
    struct census_seat *seat = &census->seats[worker];
    TRY(need_memory(seat->words || NEW(seat->words, census->columns), error));
    seat->pad.keys.size = seat->ends.size = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const char *text = block_strings(rows->block, rows->index[i]);
        for (size_t column = 0; column < census->columns; column++, text += strlen(text) + 1) {
            text_grams(&seat->pad, column, span_of(text));
            const struct span *words = (const struct span *)seat->pad.words.bytes;
            for (size_t w = 0; w < seat->pad.words.size / sizeof *words; w++)
                TRY(need_memory(dictionary_add(&seat->words[column], words[w], 1) != NONE, error));
        }
        BUFFER_PUSH(&seat->ends, size_t, seat->pad.keys.size / sizeof(uint32_t));
    }
    return need_memory(!text_pad_failed(&seat->pad) && !seat->ends.failed, error);
}

static percep_status count_grams(void *context, size_t worker, const struct rows *rows,
                                 percep_error *error) {
    struct census *census = context;
    struct census_seat *seat = &census->seats[worker];
    const uint32_t *keys = (const uint32_t *)seat->pad.keys.bytes;
    for (size_t i = 0, at = 0; i < rows->count; i++) {
        census->row++;
        for (; at < ((size_t *)seat->ends.bytes)[i]; at++) {
            struct gram *gram = gram_of(census, keys[at]);
            TRY(need_memory(gram, error));
            gram->rows += gram->last_row != census->row;
            gram->last_row = census->row;
        }
        if (census->numbers.size >= MOST_COUNTED - MOST_COUNTED / 16) {
            keep_commonest(census, 2, MOST_KEPT);
            TRY(need_memory(recount(census, census->grams), error));
        }
    }
    for (size_t column = 0; column < census->columns; column++) {
        struct dictionary *words = &census->words[column];
        TRY(need_memory(dictionary_add_all(words, &seat->words[column]), error));
        dictionary_clear(&seat->words[column]);
        if (words->size > 4 * MOST_WORDS)
            TRY(need_memory(drop_rare_words(words, 2, 2 * MOST_WORDS), error));
    }
    return PERCEP_OK;
}

static percep_status keep_words(const struct fitting *fitting, struct census *census, size_t least,
                                percep_error *error) {
    struct buffer *list = &fitting->encoder->arrays[ARRAY_WORDS];
    for (size_t column = 0; column < census->columns; column++) {
        struct dictionary *words = &census->words[column];
        TRY(team_merge_names(&fitting->settings->team, words, error));
        TRY(need_memory(drop_rare_words(words, least, MOST_WORDS) && dictionary_sort(words),
                        error));
        for (size_t i = 0; i < words->size; i++)
            buffer_add(list, dictionary_name(words, i), dictionary_span(words, i).size + 1);
        buffer_add(list, "\n", 1);
    }
    return PERCEP_OK;
}

static percep_status fit(const struct fitting *fitting, struct census *census,
                         percep_error *error) {
    struct encoder *encoder = fitting->encoder;
    const percep_data *data = fitting->view.data;
    /* Each byte of text makes several n-grams. */
    struct scan scan =
        scan_plan(fitting->view, fitting->settings, "profiling", 16 * data_row_bytes(data));
    scan.context = census;
    scan.work = list_grams;
    scan.commit = count_grams;
    TRY(scan_run(&scan, error));
    if (team_present(&fitting->settings->team)) {
        TRY(team_gather(&fitting->settings->team, &census->grams, error));
        TRY(need_memory(recount(census, census->grams), error));
    }
    size_t least = fitting->rows > FEW_ROWS ? 2 : 1;
    keep_commonest(census, least, MIN(MOST_KEPT, MOST_WEIGHTS / fitting->outputs));
    for (size_t i = 0; i < census->grams.size / sizeof(struct gram); i++) {
        struct gram gram = ((struct gram *)census->grams.bytes)[i];
        BUFFER_PUSH(&encoder->arrays[ARRAY_GRAM_KEYS], uint32_t, gram.key);
        BUFFER_PUSH(&encoder->arrays[ARRAY_GRAM_WEIGHTS], float,
                    (float)(log((double)(fitting->rows + 1) / (gram.rows + 1.0)) + 1));
    }
    fitting->facts->mean_squared_norm += (double)census->columns;
    return keep_words(fitting, census, least, error);
}

static void free_words(struct dictionary *words, size_t columns) {
    for (size_t column = 0; words && column < columns; column++)
        dictionary_free(&words[column]);
    free(words);
}

percep_status fit_vocabulary(const struct fitting *fitting, percep_error *error) {
    struct census census = {.columns = fitting->encoder->schema.texts};
    TRY(need_memory(NEW(census.words, census.columns), error));
    percep_status status = fit(fitting, &census, error);
    for (size_t worker = 0; worker < MOST_WORKERS; worker++) {
        text_pad_free(&census.seats[worker].pad);
        buffer_free(&census.seats[worker].ends);
        free_words(census.seats[worker].words, census.columns);
    }
    free_words(census.words, census.columns);
    keymap_free(&census.numbers);
    buffer_free(&census.grams);
    return status;
}
