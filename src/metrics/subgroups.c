#include "metrics/subgroups.h"

#include "base/number.h"
#include "base/unicode.h"

enum { MOST_SUBGROUPS = 200, MOST_CELLS = 50000 /* subgroups times classes */ };

/* "2.0" is "2" and, unless spellings are exact, "Male" is "male". */
static struct span key_of(struct span cell, bool exact, struct buffer *key) {
    double number = 0;
    key->size = 0;
    if (cell.size && memchr(cell.start, '.', cell.size) &&
        number_parse(cell.start, cell.size, '.', &number) && number == (double)(int32_t)number)
        buffer_text(key, number_format(number).text);
    else if (exact)
        buffer_add(key, cell.start, cell.size);
    else
        unicode_normalise(key, cell, true);
    return span_of(buffer_string(key));
}

percep_status subgroups_find(struct subgroups *subgroups, const percep_data *data,
                             const struct block *block, size_t row, size_t *subgroup,
                             percep_error *error) {
    const struct span cell = span_of(data_cell(data, block, row, data->subgroup_cell));
    const size_t spelling = dictionary_find(&subgroups->cells, cell);
    if (spelling != NONE) {
        *subgroup = dictionary_count(&subgroups->cells, spelling);
        return PERCEP_OK;
    }
    const struct span name = !cell.size || span_among(cell, "?|nan") ? span_of("(missing)") : cell;
    const size_t known = subgroups->keys.size;
    *subgroup =
        dictionary_add(&subgroups->keys, key_of(name, data->schema.exact, &subgroups->key), 0);
    TRY(need_memory(*subgroup != NONE && !subgroups->key.failed &&
                        dictionary_add(&subgroups->cells, cell, *subgroup) != NONE,
                    error));
    if (*subgroup < known)
        return PERCEP_OK;
    const size_t most = MIN(MOST_SUBGROUPS, MOST_CELLS / MAX(data->schema.classes.size, 1));
    if (known >= most)
        return fail(error, PERCEP_BAD_USAGE,
                    "--by: column '%s' has more than %zu values; name one that has a few, such as "
                    "an age band",
                    data_cell_name(data, data->subgroup_cell), most);
    struct accumulator *state = buffer_extend(&subgroups->accumulators, sizeof *state);
    if (state)
        *state = (struct accumulator){};
    return need_memory(state && dictionary_add(&subgroups->names, name, known) != NONE, error);
}

percep_status subgroups_add(struct subgroups *subgroups, size_t subgroup,
                            const struct accumulator *whole, const percep_model *model,
                            const percep_data *data, struct outcome outcome, const double *scores,
                            percep_error *error) {
    struct accumulator *state = subgroup_state(subgroups, subgroup);
    if (!state->known) {
        TRY(accumulator_open(state, model, nullptr, error));
        state->positive = whole->positive;
    }
    return accumulator_add(state, model, data, outcome, scores, error);
}

void subgroups_free(struct subgroups *subgroups) {
    for (size_t i = 0; i < subgroups->accumulators.size / sizeof(struct accumulator); i++)
        accumulator_free(subgroup_state(subgroups, i));
    dictionary_free(&subgroups->cells);
    dictionary_free(&subgroups->keys);
    dictionary_free(&subgroups->names);
    buffer_free(&subgroups->accumulators);
    buffer_free(&subgroups->key);
}
