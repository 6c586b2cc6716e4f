#include "schema/spelling.h"

#include <math.h>

#include "base/hash.h"
#include "base/number.h"
#include "base/unicode.h"
#include "data/block.h"
#include "data/buckets.h"
#include "parallel/communicator.h"
#include "schema/guess.h"
#include "schema/identifiers.h"

enum { SHORT_CODE = 2 };

/* Drops a last full stop, and makes each run of blanks one space. */
static void tidy(struct buffer *text) {
    size_t size = 0;
    for (size_t i = 0; i < text->size; i++)
        if (!is_blank(text->bytes[i]) || (size && text->bytes[size - 1] != ' '))
            text->bytes[size++] = (char)(is_blank(text->bytes[i]) ? ' ' : text->bytes[i]);
    size -= size > 1 && text->bytes[size - 1] == ' ';
    text->size = size - (size > 1 && text->bytes[size - 1] == '.');
}

/* Whether 1, +1, 1.0 and 1.000e+00 could stand for it. Otherwise it is a code, as 0117, 250.10 and
 * 1e5 may be. */
static bool is_whole_number(const struct spelling *spelling, struct span text, double *number) {
    if (!spelling->is_label && spelling->mode == SPELLING_EXACT)
        return false;
    if (!number_parse(text.start, text.size, '.', number) &&
        !(spelling->is_label && number_parse(text.start, text.size, ',', number)))
        return false;
    const bool padded = text.size > 1 && text.start[0] == '0' && is_digit(text.start[1]);
    const bool exponent = memchr(text.start, 'e', text.size) || memchr(text.start, 'E', text.size);
    return *number == floor(*number) && fabs(*number) < 1e15 && !padded &&
           (!exponent || memchr(text.start, '.', text.size));
}

/* What all spellings of a value share. */
static struct span make_key(const struct spelling *spelling, struct span text, bool fold_case,
                            struct buffer *key) {
    double number = 0;
    key->size = 0;
    if (is_whole_number(spelling, text, &number)) {
        buffer_text(key, number_format(number).text);
    } else if (spelling->mode == SPELLING_EXACT) {
        buffer_add(key, text.start, text.size);
    } else {
        unicode_normalise(key, text,
                          fold_case &&
                              (unicode_length(text) <= SHORT_CODE || !unicode_inner_capital(text)));
        tidy(key);
    }
    return span_of(buffer_string(key));
}

/* `a` and `b` have the same key. Short codes that differ in case may be two values, like genotypes.
 */
static percep_status check_case(const struct spelling *spelling, struct span a, struct span b,
                                const struct dictionary *keys, percep_error *error) {
    if (spelling->mode != SPELLING_AUTO)
        return PERCEP_OK;
    struct buffer first = {}, second = {};
    struct span code = make_key(spelling, a, false, &first);
    bool doubtful = unicode_length(code) <= SHORT_CODE &&
                    !span_equal(code, make_key(spelling, b, false, &second)) &&
                    !(span_among(code, "no") && dictionary_find(keys, span_of("yes")) != NONE);
    bool failed = first.failed || second.failed;
    buffer_free(&first);
    buffer_free(&second);
    TRY(need_memory(!failed, error));
    if (doubtful)
        return fail(
            error, PERCEP_BAD_DATA,
            "in column '%s', '%.*s' and '%.*s' differ only in case; use --spelling fold if they "
            "are one value, or --spelling exact if they are two",
            spelling->column, SPAN_SHOWN(a), SPAN_SHOWN(b));
    return PERCEP_OK;
}

static int32_t code_at(const struct buffer *codes, size_t number) {
    return ((const int32_t *)codes->bytes)[number];
}

/* Gives the spelling's key `*code` if it is new, and otherwise takes the key's code. */
static percep_status add_key(struct spelling *spelling, struct span text, int32_t *code,
                             percep_error *error) {
    struct buffer key = {};
    size_t known = spelling->keys.size,
           number = dictionary_add(&spelling->keys, make_key(spelling, text, true, &key), 0);
    if (number == known)
        BUFFER_PUSH(&spelling->key_codes, int32_t, *code);
    bool failed = key.failed || number == NONE || spelling->key_codes.failed;
    buffer_free(&key);
    TRY(need_memory(!failed, error));
    *code = code_at(&spelling->key_codes, number);
    return PERCEP_OK;
}

percep_status spelling_seed(struct spelling *spelling, percep_error *error) {
    spelling->known = spelling->values->size;
    for (size_t i = 0; i < spelling->known; i++) {
        int32_t code = (int32_t)i;
        dictionary_entry(spelling->values, i)->count = 0;
        if (!is_bucket(dictionary_span(spelling->values, i)))
            TRY(add_key(spelling, dictionary_span(spelling->values, i), &code, error));
    }
    return PERCEP_OK;
}

/* Identifiers that are grouped by their stems need their names too. */
static percep_status settle_hashing(struct spelling *spelling, percep_error *error) {
    const enum kind kind =
        kind_of_levels(spelling->values, span_of(spelling->column), spelling->point, nullptr);
    size_t stems = 0;
    TRY(count_stems(spelling->values, &(struct dictionary){}, &stems, error));
    spelling->hashing =
        kind == KIND_NUMBER || kind == KIND_TEXT || (kind == KIND_IDENTIFIER && stems)
            ? HASH_NEVER
            : HASH_ALWAYS;
    return PERCEP_OK;
}

static percep_status add_hashed(struct spelling *spelling, struct span text, size_t count,
                                int32_t *code, percep_error *error) {
    struct dictionary *values = spelling->values;
    const size_t seen = dictionary_find(&spelling->seen, text);
    size_t level = seen != NONE      ? (size_t)code_at(&spelling->seen_codes, seen)
                   : spelling->known ? dictionary_find(values, text)
                                     : NONE;
    if (level == NONE) {
        TRY(need_memory(spelling->bucket_codes || NEW(spelling->bucket_codes, 1 << BUCKET_BITS),
                        error));
        const size_t bucket = bucket_of(XXH3_64bits(text.start, text.size));
        uint32_t *known = &spelling->bucket_codes[bucket];
        if (!*known) {
            const struct bucket_name name = bucket_name(bucket);
            *known = (uint32_t)(dictionary_add(values, span_of(name.text), 0) + 1);
            TRY(need_memory(*known, error));
        }
        level = *known - 1;
    }
    dictionary_entry(values, level)->count += count;
    *code = (int32_t)level;
    return PERCEP_OK;
}

percep_status spelling_add(struct spelling *spelling, struct span text, size_t count, int32_t *code,
                           percep_error *error) {
    struct dictionary *values = spelling->values;
    if (values->size >= MOST_NAMED_LEVELS && spelling->hashing == HASH_CATEGORIES)
        TRY(settle_hashing(spelling, error));
    if (values->size >= MOST_NAMED_LEVELS && spelling->hashing == HASH_ALWAYS)
        return add_hashed(spelling, text, count, code, error);
    size_t known = spelling->seen.size, number = dictionary_add(&spelling->seen, text, count);
    TRY(need_memory(number != NONE, error));
    if (number == known) {
        *code = (int32_t)dictionary_find(values, text);
        if (*code < 0) {
            *code = (int32_t)values->size;
            TRY(add_key(spelling, text, code, error));
        }
        if ((size_t)*code < spelling->known)
            TRY(check_case(spelling, dictionary_span(values, (size_t)*code), text, &spelling->keys,
                           error));
        BUFFER_PUSH(&spelling->seen_codes, int32_t, *code);
        TRY(need_memory(!spelling->seen_codes.failed && ((size_t)*code < values->size ||
                                                         dictionary_add(values, text, 0) != NONE),
                        error));
    }
    *code = code_at(&spelling->seen_codes, number);
    dictionary_entry(values, (size_t)*code)->count += count;
    return PERCEP_OK;
}

void spelling_fetch_ahead(const struct spelling *spelling, const struct dictionary *spellings,
                          size_t number) {
    enum { AHEAD = 8 };
    dictionary_fetch_ahead(spelling->known ? spelling->values : &spelling->seen, spellings, number);
    if (!spelling->bucket_codes || number + 2 * AHEAD >= spellings->size)
        return;
    __builtin_prefetch(
        &spelling->bucket_codes[bucket_of(dictionary_entry(spellings, number + 2 * AHEAD)->hash)]);
    const uint32_t known =
        spelling->bucket_codes[bucket_of(dictionary_entry(spellings, number + AHEAD)->hash)];
    if (known)
        __builtin_prefetch(dictionary_entry(spelling->values, known - 1));
}

percep_status spelling_find(const struct spelling *spelling, struct span text, int32_t *code,
                            percep_error *error) {
    *code = (int32_t)dictionary_find(spelling->values, text);
    if (*code >= 0)
        return PERCEP_OK;
    struct buffer key = {};
    size_t number = dictionary_find(&spelling->keys, make_key(spelling, text, true, &key));
    bool failed = key.failed;
    buffer_free(&key);
    TRY(need_memory(!failed, error));
    if (number == NONE) {
        const size_t bucket = find_bucket(spelling->values, text);
        *code = bucket == NONE ? CODE_UNSEEN : (int32_t)bucket;
        return PERCEP_OK;
    }
    *code = code_at(&spelling->key_codes, number);
    return check_case(spelling, dictionary_span(spelling->values, (size_t)*code), text,
                      &spelling->keys, error);
}

struct settling {
    struct dictionary keys, values;
    struct buffer key, commonest; /* per key, a size_t into `seen` */
};

static percep_status find_commonest(struct spelling *spelling, struct settling *job,
                                    const percep_listener *listener, percep_error *error) {
    const struct dictionary *seen = &spelling->seen;
    for (size_t i = 0; i < seen->size; i++) {
        size_t number = dictionary_add(
            &job->keys, make_key(spelling, dictionary_span(seen, i), true, &job->key), 0);
        if (number == job->commonest.size / sizeof(size_t))
            BUFFER_PUSH(&job->commonest, size_t, i);
        TRY(need_memory(number != NONE && !job->key.failed && !job->commonest.failed, error));
        size_t *best = (size_t *)job->commonest.bytes + number;
        size_t count = dictionary_count(seen, i), most = dictionary_count(seen, *best);
        if (count > most ||
            (count == most && strcmp(dictionary_name(seen, i), dictionary_name(seen, *best)) < 0))
            *best = i;
    }
    for (size_t i = 0, told = 0; job->keys.size < seen->size && i < seen->size; i++) {
        struct span text = dictionary_span(seen, i);
        size_t number = dictionary_find(&job->keys, make_key(spelling, text, true, &job->key));
        TRY(need_memory(number != NONE, error));
        struct span best = dictionary_span(seen, ((size_t *)job->commonest.bytes)[number]);
        if (best.start == text.start)
            continue;
        TRY(check_case(spelling, best, text, &job->keys, error));
        if (!told++)
            notify(listener, "in column '%s', read '%.*s' as '%.*s'%s", spelling->column,
                   SPAN_SHOWN(text), SPAN_SHOWN(best),
                   seen->size > job->keys.size + 1 ? ", and folded other spellings" : "");
    }
    return PERCEP_OK;
}

static percep_status rename_values(struct spelling *spelling, struct settling *job,
                                   percep_error *error) {
    for (size_t code = 0; code < spelling->values->size; code++) {
        struct span name = dictionary_span(spelling->values, code);
        size_t number = dictionary_find(&job->keys, make_key(spelling, name, true, &job->key));
        if (code >= spelling->known && number != NONE)
            name = dictionary_span(&spelling->seen, ((size_t *)job->commonest.bytes)[number]);
        TRY(need_memory(
            dictionary_add(&job->values, name, dictionary_count(spelling->values, code)) == code &&
                !job->key.failed,
            error));
    }
    struct dictionary old = *spelling->values;
    *spelling->values = job->values;
    job->values = old;
    return PERCEP_OK;
}

percep_status spelling_settle(struct spelling *spelling, const percep_options *options,
                              percep_error *error) {
    if (!communicator_present(&options->communicator) &&
        spelling->seen.size <= named_levels(spelling->values).size)
        return PERCEP_OK;
    TRY(communicator_merge_names(&options->communicator, &spelling->seen, error));
    struct settling job = {};
    percep_status status = find_commonest(spelling, &job, &options->listener, error);
    if (status == PERCEP_OK)
        status = rename_values(spelling, &job, error);
    dictionary_free(&job.keys);
    dictionary_free(&job.values);
    buffer_free(&job.key);
    buffer_free(&job.commonest);
    return status;
}

void spelling_free(struct spelling *spelling) {
    dictionary_free(&spelling->seen);
    dictionary_free(&spelling->keys);
    buffer_free(&spelling->seen_codes);
    buffer_free(&spelling->key_codes);
    free(spelling->bucket_codes);
}
