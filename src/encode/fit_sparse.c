/* Fitting sparse numbers. A table that was merely saved as sparse gets dense, standardised
 * columns. Truly sparse data stays sparse: untouched if it lies in [-1, 1], as indicators and
 * tf-idf do, and otherwise with each feature divided by the typical size of its values. */
#include "encode/fit_sparse.h"
#include "parallel/communicator.h"

#include <math.h>

enum { ALWAYS_DENSE_INPUTS = 64, SMALL_WIDTH = 1 << 16, LANES = 16 };

struct totals {
    double entries, squares, beyond_one;
};

struct survey {
    struct number_scaler *scaler;
    struct totals totals, pieces[MOST_WORKERS];
    uint8_t *seen; /* `inputs` bytes a worker, or NULL */
    /* For each slot: how many rows have it, and the sum of its squares. */
    struct buffer slot_sums;
    bool compact;
};

static inline __attribute__((always_inline)) void total_values(percep_type type, const void *values,
                                                               size_t start, size_t end,
                                                               double *squares, double *beyond) {
    for (; start + LANES <= end; start += LANES)
        for (size_t lane = 0; lane < LANES; lane++) {
            double x = value_get(values, type, start + lane);
            squares[lane] += x == x ? x * x : 0;
            beyond[lane] = x * x > beyond[lane] ? x * x : beyond[lane];
        }
    for (size_t lane = 0; start + lane < end; lane++) {
        double x = value_get(values, type, start + lane);
        squares[lane] += x == x ? x * x : 0;
        beyond[lane] = x * x > beyond[lane] ? x * x : beyond[lane];
    }
}

static percep_status survey_piece(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    struct survey *survey = context;
    const struct block *block = rows->block;
    const void *values = PART(block, PART_VALUES, void);
    const size_t inputs = survey->scaler->base.schema->numbers;
    uint8_t *seen = survey->seen ? survey->seen + worker * inputs : NULL;
    struct totals totals = {0};
    double squares[LANES] = {0}, largest[LANES] = {0};
    for (size_t i = 0; i < rows->count;) {
        size_t start = block_start(block, rows->index[i]);
        for (i++; i < rows->count && rows->index[i] == rows->index[i - 1] + 1;)
            i++;
        size_t end = block_start(block, rows->index[i - 1] + 1);
        totals.entries += (double)(end - start);
        if (block->type == PERCEP_FLOAT32)
            total_values(PERCEP_FLOAT32, values, start, end, squares, largest);
        else if (block->type == PERCEP_FLOAT64)
            total_values(PERCEP_FLOAT64, values, start, end, squares, largest);
        else
            total_values(PERCEP_UINT8, values, start, end, squares, largest);
        for (size_t entry = start; seen && entry < end; entry++)
            seen[PART(block, PART_INDICES, uint32_t)[entry]] = 1;
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        totals.squares += squares[lane];
        totals.beyond_one += largest[lane] > 1 + 1e-6;
    }
    survey->pieces[worker] = totals;
    return PERCEP_OK;
}

static percep_status add_piece(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    struct survey *survey = context;
    survey->totals.entries += survey->pieces[worker].entries;
    survey->totals.squares += survey->pieces[worker].squares;
    survey->totals.beyond_one += survey->pieces[worker].beyond_one;
    return PERCEP_OK;
}

/* For a compact survey, where an input gets its slot when first met. */
static double *sums_of_input(struct survey *survey, size_t input) {
    size_t slot = keymap_add(&survey->scaler->slot_of, (uint32_t)input);
    if (slot == survey->slot_sums.size / (2 * sizeof(double)))
        buffer_add(&survey->slot_sums, (double[2]){0}, 2 * sizeof(double));
    return slot == NONE || survey->slot_sums.failed ? NULL
                                                    : (double *)survey->slot_sums.bytes + 2 * slot;
}

static percep_status sum_slots(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    enum { ENTRIES_AHEAD = 32 };
    struct survey *survey = context;
    const struct block block = *rows->block;
    const size_t inputs = survey->scaler->base.schema->numbers,
                 entries = block_start(&block, block.rows);
    double *const in_place = survey->compact ? NULL : (double *)survey->slot_sums.bytes;
    for (size_t i = 0; i < rows->count; i++) {
        size_t end = block_start(&block, rows->index[i] + 1);
        for (size_t entry = block_start(&block, rows->index[i]); entry < end; entry++) {
            size_t input = block_index(&block, entry);
            if (input >= inputs)
                return fail(error, PERCEP_BAD_DATA, "a sparse index lies outside the matrix");
            if (in_place && entry + ENTRIES_AHEAD < entries)
                __builtin_prefetch(in_place +
                                   2 * MIN(block_index(&block, entry + ENTRIES_AHEAD), inputs));
            double x = value_get(PART(&block, PART_VALUES, void), block.type, entry);
            double *sums = in_place ? in_place + 2 * input : sums_of_input(survey, input);
            TRY(need_memory(sums, error));
            sums[0] += fabs(x) > 0;
            sums[1] += x == x ? x * x : 0;
        }
    }
    return PERCEP_OK;
}

/* Gives every rank the same slots, in the same order. */
static percep_status merge_ranks(struct survey *survey, const percep_team *communicator,
                                 percep_error *error) {
    struct keymap *map = &survey->scaler->slot_of;
    struct buffer all = {0};
    for (size_t slot = 0; slot < map->size; slot++) {
        BUFFER_PUSH(&all, double, keymap_keys(map)[slot]);
        buffer_add(&all, (double *)survey->slot_sums.bytes + 2 * slot, 2 * sizeof(double));
    }
    keymap_free(map);
    survey->slot_sums.size = 0;
    percep_status status = communicator_gather(communicator, &all, error);
    for (size_t i = 0; status == PERCEP_OK && i < all.size / sizeof(double); i += 3) {
        const double *record = (double *)all.bytes + i;
        double *sums = sums_of_input(survey, (size_t)record[0]);
        status = need_memory(sums, error);
        for (size_t k = 0; sums && k < 2; k++)
            sums[k] += record[k + 1];
    }
    buffer_free(&all);
    return status;
}

static percep_status measure_slots(const struct fitting *fitting, struct survey *survey,
                                   struct scan scan, percep_error *error) {
    struct number_scaler *scaler = survey->scaler;
    const percep_team *communicator = &fitting->settings->communicator;
    size_t bytes = survey->compact ? 0 : 2 * scaler->base.schema->numbers * sizeof(double);
    TRY(need_memory(buffer_extend(&survey->slot_sums, bytes), error));
    memset(survey->slot_sums.bytes, 0, bytes);
    scan.work = NULL;
    scan.commit = sum_slots;
    TRY(scan_run(&scan, error));
    if (!survey->compact) {
        communicator_sum(communicator, (double *)survey->slot_sums.bytes,
                         2 * scaler->base.schema->numbers);
        return PERCEP_OK;
    }
    if (communicator_present(communicator))
        TRY(merge_ranks(survey, communicator, error));
    if (!scaler->slot_of.size) /* No slots would mean that every input is dense. */
        TRY(need_memory(sums_of_input(survey, 0), error));
    scaler->base.slots = scaler->slot_of.size;
    buffer_add(&scaler->base.arrays[ARRAY_SLOT_INPUTS], keymap_keys(&scaler->slot_of),
               scaler->slot_of.keys.size);
    return PERCEP_OK;
}

static percep_status scale_slots(const struct fitting *fitting, const struct survey *survey,
                                 percep_error *error) {
    struct number_scaler *scaler = survey->scaler;
    for (size_t slot = 0; slot < scaler->base.slots; slot++) {
        const double *sums = (double *)survey->slot_sums.bytes + 2 * slot;
        uint32_t input = survey->compact ? keymap_keys(&scaler->slot_of)[slot] : (uint32_t)slot;
        float scale = sums[0] > 0 ? (float)sqrt(sums[0] / sums[1]) : 1;
        if (2 * sums[0] > (double)fitting->rows) {
            scale = 0;
            BUFFER_PUSH(&scaler->base.arrays[ARRAY_COLUMN_INPUTS], uint32_t, input);
            TRY(need_memory(keymap_add(&scaler->column_of, input) != NONE, error));
        } else if (!isnormal(scale)) {
            return fail(error, PERCEP_BAD_DATA,
                        "the feature with index %u contains infinity or values too extreme to work "
                        "with; rescale it",
                        input);
        } else {
            fitting->facts->mean_squared_norm += sums[0] / (double)fitting->rows;
        }
        BUFFER_PUSH(&scaler->base.arrays[ARRAY_SLOT_SCALE], float, scale);
    }
    return PERCEP_OK;
}

static percep_status keep_seen(const struct fitting *fitting, const struct survey *survey,
                               size_t workers, percep_error *error) {
    size_t inputs = fitting->schema->numbers;
    struct buffer *kept = &survey->scaler->base.arrays[ARRAY_SLOT_SEEN];
    for (size_t worker = 1; worker < workers; worker++)
        for (size_t i = 0; i < inputs; i++)
            survey->seen[i] |= survey->seen[worker * inputs + i];
    buffer_add(kept, survey->seen, inputs);
    TRY(communicator_gather(&fitting->settings->communicator, kept, error));
    for (size_t member = inputs; member < kept->size; member += inputs)
        for (size_t i = 0; i < inputs; i++)
            kept->bytes[i] = (char)(kept->bytes[i] | kept->bytes[member + i]);
    kept->size = inputs;
    return PERCEP_OK;
}

/* Whether many weights would be spent on indices that no row has. */
static bool mostly_unused(const struct number_scaler *scaler, const struct fitting *fitting) {
    const struct buffer *seen = &scaler->base.arrays[ARRAY_SLOT_SEEN];
    size_t unused = 0;
    for (size_t i = 0; i < seen->size; i++)
        unused += !seen->bytes[i];
    return 4 * unused > 3 * seen->size && unused * fitting->outputs > 16 * SMALL_WIDTH;
}

static percep_status fit(const struct fitting *fitting, struct survey *survey,
                         percep_error *error) {
    struct number_scaler *scaler = survey->scaler;
    const percep_options *settings = fitting->settings;
    const size_t inputs = scaler->base.schema->numbers;
    struct scan scan = scan_plan(fitting->view, settings, "profiling", 0);
    scan.piece_rows = 1024;
    scan.context = survey;
    scan.work = survey_piece;
    scan.commit = add_piece;
    /* A matrix's width is the caller's choice, and later rows may use any of it. A file's indices
     * may be hashes, far apart. */
    size_t most = scaler->base.schema->indexed ? 64 * SMALL_WIDTH : 512 * SMALL_WIDTH;
    if (scaler->base.schema->indexed && inputs <= most)
        TRY(need_memory(survey->seen = allocate(scan.workers, inputs), error));
    TRY(scan_run(&scan, error));
    communicator_sum(&settings->communicator, &survey->totals.entries,
                     sizeof survey->totals / sizeof(double));

    double entries = survey->totals.entries, density = entries / (double)(fitting->rows * inputs);
    bool scaled = settings->scale == SCALE_AUTO && survey->totals.beyond_one > 0;
    if (inputs <= ALWAYS_DENSE_INPUTS || density >= (scaled ? 0.1 : 0.25))
        return PERCEP_OK;
    scaler->base.slots = inputs;
    survey->compact =
        inputs > most || (scaler->base.schema->indexed && (double)inputs > SMALL_WIDTH + entries);
    if (survey->seen && !survey->compact) {
        TRY(keep_seen(fitting, survey, scan.workers, error));
        survey->compact = mostly_unused(scaler, fitting);
        if (survey->compact)
            buffer_free(&scaler->base.arrays[ARRAY_SLOT_SEEN]);
    }
    if (scaled || survey->compact)
        TRY(measure_slots(fitting, survey, scan, error));
    if (scaled)
        return scale_slots(fitting, survey, error);
    fitting->facts->mean_squared_norm += survey->totals.squares / (double)fitting->rows;
    if (!isfinite(survey->totals.squares))
        return fail(error, PERCEP_BAD_DATA,
                    "the input contains infinity or values too extreme to work with");
    return PERCEP_OK;
}

percep_status fit_sparse(struct number_scaler *scaler, const struct fitting *fitting,
                         percep_error *error) {
    struct survey survey = {.scaler = scaler};
    percep_status status = fit(fitting, &survey, error);
    free(survey.seen);
    buffer_free(&survey.slot_sums);
    return status;
}
