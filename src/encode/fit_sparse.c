/* Fitting sparse numbers. A table that was merely saved as sparse gets dense, standardised
 * columns. Truly sparse data stays sparse: untouched if its values are about 1 in size, as
 * indicators, tf-idf and counts are, and otherwise with each feature divided by the typical size of
 * its values. */
#include "encode/fit_sparse.h"

#include "encode/tally.h"
#include "parallel/communicator.h"

#include <math.h>

enum { LANES = 16 };

struct totals {
    double entries, squares, beyond_one;
};

struct survey {
    struct number_scaler *scaler;
    struct totals totals, pieces[MOST_WORKERS];
    uint8_t *seen;      /* `inputs` bytes a worker, or null */
    struct tally tally; /* by slot */
    bool compact;
};

[[gnu::always_inline]] static inline void total_values(percep_type type, const void *values,
                                                       size_t start, size_t end, double *squares,
                                                       double *beyond) {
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
    uint8_t *seen = survey->seen ? survey->seen + worker * inputs : nullptr;
    struct totals totals = {};
    double squares[LANES] = {}, largest[LANES] = {};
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

static percep_status measure_slots(const struct fitting *fitting, struct survey *survey,
                                   percep_error *error) {
    struct number_scaler *scaler = survey->scaler;
    survey->tally =
        (struct tally){.inputs = scaler->base.schema->numbers, .compact = survey->compact};
    TRY(tally_run(&survey->tally, fitting, error));
    if (!survey->compact)
        return PERCEP_OK;
    if (!survey->tally.places.size) /* No slots would mean that every input is dense. */
        TRY(need_memory(tally_of(&survey->tally, 0), error));
    scaler->base.slots = survey->tally.places.size;
    buffer_add(&scaler->base.arrays[ARRAY_SLOT_INPUTS], keymap_keys(&survey->tally.places),
               survey->tally.places.keys.size);
    return PERCEP_OK;
}

static bool common(const struct input_sums *sums, const struct fitting *fitting) {
    return 2 * sums->count > (double)fitting->rows;
}

/* Whether every feature is near enough to 1 in size, and none needs its mean taken off. Counts of
 * words are like that. Scaling them would cost more than learning from them, and gain nothing. */
static bool all_mild(const struct fitting *fitting, const struct survey *survey) {
    enum { MOST_VALUE = 32, LEAST_MEASURED = 16, MOST_DEVIATIONS_FROM_ZERO = 3 };
    for (size_t slot = 0; slot < survey->scaler->base.slots; slot++) {
        const struct input_sums *sums = tally_at(&survey->tally, slot);
        const double rows = (double)fitting->rows, mean = sums->sizes / rows;
        const double variance = sums->squares / rows - mean * mean;
        if (!(sums->largest <= MOST_VALUE) ||
            (sums->count >= LEAST_MEASURED && !mild(typical_size_of(sums))) ||
            (common(sums, fitting) &&
             mean * mean > MOST_DEVIATIONS_FROM_ZERO * MOST_DEVIATIONS_FROM_ZERO * variance &&
             variance > 0))
            return false;
    }
    return true;
}

static void note_suspect(struct number_scaler *scaler, size_t input,
                         const struct input_sums *sums) {
    /* The others are at most a 40th of a wild value, and so bound the mean. */
    const double share =
        most_wild(fmax(sums->count, FEW_VALUES)) / sums->count + 1.0 / WILD_GAP_AMONG_ZEROS;
    if (sums->count < LEAST_NONZERO || sums->sizes > share * sums->count * sums->largest)
        return;
    const double tame = sums->largest / WILD_GAP_AMONG_ZEROS;
    const struct suspect suspect = {
        input, NONE, -tame, tame, .values = fmax(sums->count, FEW_VALUES), .sparse = true};
    buffer_add(&scaler->suspects, &suspect, sizeof suspect);
}

static percep_status scale_slots(const struct fitting *fitting, const struct survey *survey,
                                 percep_error *error) {
    struct number_scaler *scaler = survey->scaler;
    for (size_t slot = 0; slot < scaler->base.slots; slot++) {
        const struct input_sums *sums = tally_at(&survey->tally, slot);
        uint32_t input =
            survey->compact ? keymap_keys(&survey->tally.places)[slot] : (uint32_t)slot;
        float scale = (float)(1 / typical_size_of(sums));
        if (common(sums, fitting)) {
            scale = 0;
            BUFFER_PUSH(&scaler->base.arrays[ARRAY_COLUMN_INPUTS], uint32_t, input);
            TRY(need_memory(keymap_add(&scaler->column_of, input) != NONE, error));
        } else if (!isnormal(scale)) {
            return refuse_extreme(input, error);
        } else {
            fitting->facts->mean_squared_norm += sums->count / (double)fitting->rows;
            note_suspect(scaler, input, sums);
        }
        BUFFER_PUSH(&scaler->base.arrays[ARRAY_SLOT_SCALE], float, scale);
    }
    /* An input that later rows bring gets its scale then. */
    struct buffer *seen = &scaler->base.arrays[ARRAY_SLOT_SEEN];
    for (size_t slot = seen->size; !survey->compact && slot < scaler->base.slots; slot++)
        BUFFER_PUSH(seen, uint8_t, tally_at(&survey->tally, slot)->count > 0);
    return need_memory(!scaler->suspects.failed, error);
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
        TRY(measure_slots(fitting, survey, error));
    if (scaled && !all_mild(fitting, survey))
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
    tally_free(&survey.tally);
    return status;
}
