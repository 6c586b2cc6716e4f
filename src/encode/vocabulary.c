#include "encode/vocabulary.h"

#include "base/keymap.h"
#include "encode/ngrams.h"
#include "parallel/communicator.h"
#include "simd/elementary.h"

#include <math.h>

enum {
    MOST_COUNTED = 1 << 21, /* past this, the rarest are forgotten */
    MOST_KEPT = 1 << 20,
    MOST_WEIGHTS = 1 << 24,
    MOST_WORDS = 1 << 16,
    LEAST_ROWS_OF_A_WORD = 2, /* one row's word may be a name, so its spelling is never kept */
    FEW_ROWS = 1000,          /* with more, an n-gram must occur in two rows */
};

struct ngram {
    uint32_t key, rows, last_row;
};

struct census {
    struct buffer *arrays;
    const struct keymap *known; /* the n-grams of earlier rows */
    size_t columns;
    uint32_t row;
    struct keymap numbers;
    struct buffer ngrams;
    struct dictionary *words; /* per column */
    struct census_scratch {
        struct text_scratch scratch;
        struct buffer ends;
        struct dictionary *words;
        struct buffer
            *last_rows; /* per column: for each word, the last row of the piece that had it */
    } scratch[MOST_WORKERS];
};

static int commonest_first(const void *left, const void *right) {
    const struct ngram *a = left, *b = right;
    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : (a->key > b->key) - (a->key < b->key);
}

static struct ngram *ngram_of(struct census *census, uint32_t key) {
    size_t number = keymap_add(&census->numbers, key);
    if (number == census->ngrams.size / sizeof(struct ngram))
        buffer_add(&census->ngrams, &(struct ngram){.key = key}, sizeof(struct ngram));
    return number == NONE || census->ngrams.failed ? nullptr
                                                   : (struct ngram *)census->ngrams.bytes + number;
}

/* Consumes `grams`, which may name an n-gram more than once. */
static bool recount(struct census *census, struct buffer ngrams) {
    keymap_free(&census->numbers);
    census->ngrams = (struct buffer){};
    bool enough = !ngrams.failed;
    for (size_t i = 0; enough && i < ngrams.size / sizeof(struct ngram); i++) {
        struct ngram old = ((struct ngram *)ngrams.bytes)[i], *ngram = ngram_of(census, old.key);
        enough = ngram;
        if (ngram)
            ngram->rows += old.rows;
    }
    buffer_free(&ngrams);
    return enough;
}

static void keep_commonest(struct census *census, size_t least_rows, size_t most) {
    struct ngram *ngrams = (struct ngram *)census->ngrams.bytes;
    size_t count = 0;
    for (size_t i = 0; i < census->ngrams.size / sizeof *ngrams; i++)
        if (ngrams[i].rows >= least_rows)
            ngrams[count++] = ngrams[i];
    if (count)
        qsort(ngrams, count, sizeof *ngrams, commonest_first);
    census->ngrams.size = MIN(count, most) * sizeof *ngrams;
}

static bool drop_rare_words(struct dictionary *words, size_t least, size_t most) {
    for (; least || words->size > most; least = least && words->size > most ? least * 2 : 0) {
        struct dictionary kept = {};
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

static bool count_word(struct dictionary *words, struct buffer *last_rows, struct span word,
                       size_t row) {
    const size_t known = words->size, number = dictionary_add(words, word, 0);
    if (number == known) {
        last_rows->size = known * sizeof row;
        BUFFER_PUSH(last_rows, size_t, NONE);
    }
    if (number == NONE || last_rows->failed)
        return false;
    size_t *last = (size_t *)last_rows->bytes + number;
    dictionary_entry(words, number)->count += *last != row;
    *last = row;
    return true;
}

static percep_status list_ngrams(void *context, size_t worker, const struct rows *rows,
                                 percep_error *error) {
    struct census *census = context;
    struct census_scratch *scratch = &census->scratch[worker];
    TRY(need_memory(scratch->words || (NEW(scratch->last_rows, census->columns) &&
                                       NEW(scratch->words, census->columns)),
                    error));
    scratch->scratch.keys.size = scratch->ends.size = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const char *text = block_strings(rows->block, rows->index[i]);
        for (size_t column = 0; column < census->columns; column++, text += strlen(text) + 1) {
            text_ngrams(&scratch->scratch, column, span_of(text));
            const struct span *words = (const struct span *)scratch->scratch.words.bytes;
            for (size_t w = 0; w < scratch->scratch.words.size / sizeof *words; w++)
                TRY(need_memory(
                    count_word(&scratch->words[column], &scratch->last_rows[column], words[w], i),
                    error));
        }
        BUFFER_PUSH(&scratch->ends, size_t, scratch->scratch.keys.size / sizeof(uint32_t));
    }
    return need_memory(!text_scratch_failed(&scratch->scratch) && !scratch->ends.failed, error);
}

static percep_status count_ngrams(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    struct census *census = context;
    struct census_scratch *scratch = &census->scratch[worker];
    const uint32_t *keys = (const uint32_t *)scratch->scratch.keys.bytes;
    for (size_t i = 0, at = 0; i < rows->count; i++) {
        census->row++;
        for (; at < ((size_t *)scratch->ends.bytes)[i]; at++) {
            if (keymap_find(census->known, keys[at]) != NONE)
                continue;
            struct ngram *ngram = ngram_of(census, keys[at]);
            TRY(need_memory(ngram, error));
            ngram->rows += ngram->last_row != census->row;
            ngram->last_row = census->row;
        }
        if (census->numbers.size >= MOST_COUNTED - MOST_COUNTED / 16) {
            keep_commonest(census, 2, MOST_KEPT);
            TRY(need_memory(recount(census, census->ngrams), error));
        }
    }
    for (size_t column = 0; column < census->columns; column++) {
        struct dictionary *words = &census->words[column];
        TRY(need_memory(dictionary_add_all(words, &scratch->words[column]), error));
        dictionary_clear(&scratch->words[column]);
        if (words->size > 4 * MOST_WORDS)
            TRY(need_memory(drop_rare_words(words, 2, 2 * MOST_WORDS), error));
    }
    return PERCEP_OK;
}

/* Replaces the list with its own words and the new ones. */
static percep_status keep_words(const struct fitting *fitting, struct census *census,
                                percep_error *error) {
    struct buffer *list = &census->arrays[ARRAY_WORDS];
    struct span rest = {list->bytes, list->size};
    for (size_t column = 0; column < census->columns; column++) {
        struct dictionary *words = &census->words[column];
        TRY(communicator_merge_names(&fitting->settings->communicator, words, error));
        for (struct span own = rest.size ? span_take(&rest, '\n') : rest; own.size;)
            TRY(need_memory(
                dictionary_add(words, span_take(&own, '\0'), LEAST_ROWS_OF_A_WORD) != NONE, error));
        TRY(need_memory(drop_rare_words(words, LEAST_ROWS_OF_A_WORD, MOST_WORDS) &&
                            dictionary_sort(words),
                        error));
    }
    list->size = 0;
    for (const struct dictionary *words = census->words; words < census->words + census->columns;
         words++) {
        for (size_t i = 0; i < words->size; i++)
            buffer_add(list, dictionary_name(words, i), dictionary_span(words, i).size + 1);
        buffer_add(list, "\n", 1);
    }
    return PERCEP_OK;
}

static percep_status fit(const struct fitting *fitting, struct census *census,
                         percep_error *error) {

    const percep_data *data = fitting->view.data;
    /* Each byte of text makes several n-grams. */
    struct scan scan =
        scan_plan(fitting->view, fitting->settings, "profiling", 16 * data_row_bytes(data));
    scan.context = census;
    scan.work = list_ngrams;
    scan.commit = count_ngrams;
    TRY(scan_run(&scan, error));
    if (communicator_present(&fitting->settings->communicator)) {
        TRY(communicator_gather(&fitting->settings->communicator, &census->ngrams, error));
        TRY(need_memory(recount(census, census->ngrams), error));
    }
    size_t least = fitting->rows > FEW_ROWS ? 2 : 1;
    const size_t most = MIN(MOST_KEPT, MOST_WEIGHTS / fitting->outputs);
    keep_commonest(census, least, most - MIN(most, census->known->size));
    const double rows = (double)(fitting->earlier_rows + fitting->rows);
    for (size_t i = 0; i < census->ngrams.size / sizeof(struct ngram); i++) {
        struct ngram ngram = ((struct ngram *)census->ngrams.bytes)[i];
        BUFFER_PUSH(&census->arrays[ARRAY_NGRAM_KEYS], uint32_t, ngram.key);
        BUFFER_PUSH(&census->arrays[ARRAY_NGRAM_WEIGHTS], float,
                    (float)(portable_log((rows + 1) / (ngram.rows + 1.0)) + 1));
    }
    fitting->facts->mean_squared_norm += (double)census->columns;
    return keep_words(fitting, census, error);
}

static void free_words(struct dictionary *words, size_t columns) {
    for (size_t column = 0; words && column < columns; column++)
        dictionary_free(&words[column]);
    free(words);
}

percep_status fit_vocabulary(struct transformer *transformer, const struct keymap *known,
                             const struct fitting *fitting, percep_error *error) {
    if (!fitting->schema->texts || fitting->schema->target == TARGET_SEQUENCE)
        return PERCEP_OK;
    struct census census = {
        .arrays = transformer->arrays, .known = known, .columns = fitting->schema->texts};
    TRY(need_memory(NEW(census.words, census.columns), error));
    percep_status status = fit(fitting, &census, error);
    for (size_t worker = 0; worker < MOST_WORKERS; worker++) {
        text_scratch_free(&census.scratch[worker].scratch);
        buffer_free(&census.scratch[worker].ends);
        free_words(census.scratch[worker].words, census.columns);
        for (size_t j = 0; census.scratch[worker].last_rows && j < census.columns; j++)
            buffer_free(&census.scratch[worker].last_rows[j]);
        free(census.scratch[worker].last_rows);
    }
    free_words(census.words, census.columns);
    keymap_free(&census.numbers);
    buffer_free(&census.ngrams);
    return status;
}
