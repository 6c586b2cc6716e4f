#include "encode/wild.h"

#include "encode/densify.h"
#include "encode/numbers.h"
#include "parallel/communicator.h"

struct range {
    double low, high;
};

/* A value that is not surely tame. */
struct outlier {
    struct wild_cell cell;
    size_t suspect;
};

struct search {
    const struct number_scaler *scaler;
    struct wild_search *job;
    struct suspect *suspects;
    size_t count;
    struct buffer dense;   /* a size_t each: the suspects that have a column */
    struct keymap slots;   /* the inputs of the others */
    struct buffer of_slot; /* and their numbers as suspects */
    struct buffer outliers;
    struct wild_scratch {
        alignas(LINE_BYTES) struct range *tame; /* of each suspect */
        struct buffer outliers;
        struct densified densified;
    } *scratch;
};

static void widen(struct range *range, double low, double high) {
    range->low = low < range->low ? low : range->low;
    range->high = high > range->high ? high : range->high;
}

static void add_outlier(const struct search *search, struct wild_scratch *scratch, size_t suspect,
                        const struct block *block, size_t row, double x) {
    const struct dictionary *classes = &search->job->view.data->schema.classes;
    const size_t label =
        block_has(block, PART_LABELS) ? (size_t)PART(block, PART_LABELS, int32_t)[row] : NONE;
    const struct outlier outlier = {
        {search->job->settings->communicator.rank, block_row_number(block, row),
         search->suspects[suspect].input,
         label < classes->size
             ? dictionary_find(search->job->class_counts, dictionary_span(classes, label))
             : NONE,
         .value = x},
        suspect};
    buffer_add(&scratch->outliers, &outlier, sizeof outlier);
}

/* A few rows at a time, so that a column's range stays in registers and the rows in the cache. */
[[gnu::always_inline]] static inline void look_at_columns(const struct search *search,
                                                          struct wild_scratch *scratch,
                                                          const struct dense_rows *source,
                                                          percep_type type, const struct rows *some,
                                                          const size_t *rows) {
    enum { STRIP_ROWS = 16 };
    for (size_t first = 0; first < some->count; first += STRIP_ROWS)
        for (size_t d = 0; d < search->dense.size / sizeof(size_t); d++) {
            const size_t number = ((const size_t *)search->dense.bytes)[d];
            const struct suspect suspect = search->suspects[number];
            struct range tame = scratch->tame[number];
            for (size_t i = first; i < MIN(first + STRIP_ROWS, some->count); i++) {
                const double x = value_get(source->values, type,
                                           some->index[i] * source->columns + suspect.column);
                if (x < suspect.least || x > suspect.most)
                    add_outlier(search, scratch, number, some->block, rows[i], x);
                else
                    widen(&tame, x, x);
            }
            scratch->tame[number] = tame;
        }
}

static void look_at_slots(const struct search *search, struct wild_scratch *scratch,
                          const struct block *block, size_t row) {
    const size_t start = block_start(block, row), end = block_start(block, row + 1);
    for (size_t entry = start; entry < end; entry++) {
        const size_t place = keymap_find(
            &search->slots, (uint32_t)(block->columns ? entry - start : block_index(block, entry)));
        if (place == NONE)
            continue;
        const size_t number = ((const size_t *)search->of_slot.bytes)[place];
        const double x = value_get(PART(block, PART_VALUES, void), block->type, entry);
        if (x < search->suspects[number].least || x > search->suspects[number].most)
            add_outlier(search, scratch, number, block, row, x);
        else
            widen(&scratch->tame[number], x, x);
    }
}

static percep_status look_at_piece(void *context, size_t worker, const struct rows *rows,
                                   percep_error *error) {
    const struct search *search = context;
    struct wild_scratch *scratch = &search->scratch[worker];
    struct rows some = {};
    for (size_t done = 0; search->dense.size && done < rows->count; done += some.count) {
        struct dense_rows source;
        some = rows_after(*rows, done);
        TRY(need_memory(densify(&scratch->densified, search->scaler, &some, &source), error));
        if (source.type == PERCEP_FLOAT32)
            look_at_columns(search, scratch, &source, PERCEP_FLOAT32, &some, rows->index + done);
        else if (source.type == PERCEP_FLOAT64)
            look_at_columns(search, scratch, &source, PERCEP_FLOAT64, &some, rows->index + done);
        else
            look_at_columns(search, scratch, &source, PERCEP_UINT8, &some, rows->index + done);
    }
    for (size_t i = 0; search->slots.size && i < rows->count; i++)
        look_at_slots(search, scratch, rows->block, rows->index[i]);
    return PERCEP_OK;
}

static percep_status index_suspects(struct search *search, percep_error *error) {
    for (size_t i = 0; i < search->count; i++) {
        const bool dense = search->suspects[i].column != NONE;
        BUFFER_PUSH(dense ? &search->dense : &search->of_slot, size_t, i);
        TRY(need_memory(dense ||
                            keymap_add(&search->slots, (uint32_t)search->suspects[i].input) != NONE,
                        error));
    }
    return need_memory(!search->dense.failed && !search->of_slot.failed, error);
}

/* Brings together what all workers and ranks saw. Nothing depends on the order of the outliers. */
static percep_status merge(struct search *search, size_t workers, percep_error *error) {
    const percep_team *communicator = &search->job->settings->communicator;
    struct buffer ranges = {};
    for (size_t worker = 0; worker < workers; worker++) {
        const struct buffer *outliers = &search->scratch[worker].outliers;
        buffer_add(&ranges, search->scratch[worker].tame, search->count * sizeof(struct range));
        buffer_add(&search->outliers, outliers->bytes, outliers->size);
        search->outliers.failed |= outliers->failed;
    }
    percep_status status = communicator_gather(communicator, &ranges, error);
    for (size_t i = 0; status == PERCEP_OK && i < ranges.size / sizeof(struct range); i++) {
        struct suspect *suspect = &search->suspects[i % search->count];
        suspect->low = fmin(suspect->low, ((struct range *)ranges.bytes)[i].low);
        suspect->high = fmax(suspect->high, ((struct range *)ranges.bytes)[i].high);
    }
    buffer_free(&ranges);
    TRY(status);
    return communicator_gather(communicator, &search->outliers, error);
}

static percep_status collect(struct search *search, percep_error *error) {
    struct scan scan = scan_plan(search->job->view, search->job->settings, "profiling", 0);
    scan.context = search;
    scan.work = look_at_piece;
    TRY(index_suspects(search, error));
    bool ready = NEW(search->scratch, scan.workers);
    for (size_t worker = 0; ready && worker < scan.workers; worker++) {
        ready = NEW(search->scratch[worker].tame, search->count);
        for (size_t i = 0; ready && i < search->count; i++)
            search->scratch[worker].tame[i] = (struct range){INFINITY, -INFINITY};
    }
    percep_status status = ready ? scan_run(&scan, error) : fail_memory(error);
    if (status == PERCEP_OK)
        status = merge(search, scan.workers, error);
    for (size_t worker = 0; search->scratch && worker < scan.workers; worker++) {
        free(search->scratch[worker].tame);
        buffer_free(&search->scratch[worker].outliers);
        densified_free(&search->scratch[worker].densified);
    }
    free(search->scratch);
    return status;
}

/* Puts each suspect's outliers side by side. `starts` has a place for each suspect and two more. */
static void group(const struct search *search, struct wild_cell *cells, size_t *starts) {
    const struct outlier *outliers = (const struct outlier *)search->outliers.bytes;
    const size_t count = search->outliers.size / sizeof *outliers;
    for (size_t i = 0; i < count; i++)
        starts[outliers[i].suspect + 2]++;
    for (size_t i = 2; i < search->count + 2; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++)
        cells[starts[outliers[i].suspect + 1]++] = outliers[i].cell;
}

/* Values that go with one class, more than chance allows, tell of it and are no accident. */
static bool informative(const struct wild_cell *cells, size_t count,
                        const struct dictionary *class_counts) {
    size_t class = NONE, lead = 0, alike = 0, rows = 0;
    for (size_t i = 0; i < count; i++) { /* Boyer and Moore's vote for the majority. */
        class = lead ? class : cells[i].class;
        lead += cells[i].class == class ? 1 : NONE;
    }
    for (size_t i = 0; i < count; i++)
        alike += cells[i].class == class;
    if (class == NONE || 2 * alike <= count)
        return false;
    for (size_t k = 0; k < class_counts->size; k++)
        rows += dictionary_count(class_counts, k);
    const double share = (double)dictionary_count(class_counts, class) / (double)rows,
                 excess = (double)alike - (double)count * share;
    return 2 * alike >= dictionary_count(class_counts, class) ||
           (alike >= 3 && excess > 3 * sqrt((double)count * share * (1 - share)));
}

/* Lets the tame range take in whatever lies near it, until few values are left beyond a gap. Those
 * are moved to the front of `cells`, and counted. */
static size_t find_gap(const struct suspect *suspect, double caution, struct wild_cell *cells,
                       size_t count, struct bounds *bounds) {
    const double gap = caution * (suspect->sparse ? WILD_GAP_AMONG_ZEROS : WILD_GAP);
    struct range tame = {suspect->low, suspect->high};
    while (count && tame.low <= tame.high) {
        const struct range before = tame;
        double reach = gap * (tame.high - tame.low), nearest = INFINITY;
        for (size_t i = 0; i < count; i++)
            nearest = fmin(nearest, fmax(tame.low - cells[i].value, cells[i].value - tame.high));
        if (nearest > reach && reach > 0 && (double)count <= most_wild(suspect->values)) {
            *bounds = (struct bounds){(double)suspect->input, tame.low - reach, tame.high + reach};
            for (size_t i = 0; i < count; i++) {
                cells[i].low = tame.low;
                cells[i].high = tame.high;
            }
            return count;
        }
        reach = fmax(reach, nearest);
        for (size_t i = count; i-- > 0;) {
            const struct wild_cell cell = cells[i];
            if (fmax(before.low - cell.value, cell.value - before.high) > reach)
                continue;
            widen(&tame, cell.value, cell.value);
            cells[i] = cells[--count];
            cells[count] = cell;
        }
    }
    return 0;
}

static int by_row(const void *left, const void *right) {
    const struct wild_cell *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->row != b->row ? (a->row < b->row ? -1 : 1)
                            : (a->input > b->input) - (a->input < b->input);
}

static percep_status sort_cells(struct wild_search *job, percep_error *error) {
    TRY(need_memory(!job->cells.failed && !job->bounds.failed, error));
    if (job->cells.size)
        qsort(job->cells.bytes, job->cells.size / sizeof(struct wild_cell),
              sizeof(struct wild_cell), by_row);
    return PERCEP_OK;
}

size_t wild_rows(const struct wild_search *search) {
    const struct wild_cell *cells = (const struct wild_cell *)search->cells.bytes;
    size_t rows = 0;
    for (size_t i = 0; i < search->cells.size / sizeof *cells; i++)
        rows += !i || cells[i].row != cells[i - 1].row || cells[i].rank != cells[i - 1].rank;
    return rows;
}

/* Among thousands of columns with long tails, many rows have a value beyond a gap. That is the
 * nature of such data, so the gap widens until only the wildest are left. */
static percep_status judge(const struct search *search, struct wild_cell *cells, size_t *starts,
                           percep_error *error) {
    struct wild_search *job = search->job;
    const size_t earlier_bounds = job->bounds.size;
    group(search, cells, starts);
    double caution = 1;
    do {
        job->cells.size = 0;
        job->bounds.size = earlier_bounds;
        for (size_t i = 0; i < search->count; i++) {
            struct bounds bounds;
            struct wild_cell *own = cells + starts[i];
            const size_t count =
                find_gap(&search->suspects[i], caution, own, starts[i + 1] - starts[i], &bounds);
            if (!count || informative(own, count, job->class_counts))
                continue;
            buffer_add(&job->cells, own, count * sizeof *own);
            buffer_add(&job->bounds, &bounds, sizeof bounds);
        }
        TRY(sort_cells(job, error));
        caution *= 4;
    } while (wild_rows(job) > job->most_rows);
    return PERCEP_OK;
}

static void search_free(struct search *search) {
    free(search->suspects);
    buffer_free(&search->dense);
    keymap_free(&search->slots);
    buffer_free(&search->of_slot);
    buffer_free(&search->outliers);
}

percep_status wild_find(const struct encoder *encoder, struct wild_search *search,
                        percep_error *error) {
    const struct buffer *suspects = &numbers_of(encoder)->suspects;
    search->cells.size = 0;
    if (!suspects->size)
        return PERCEP_OK;
    struct search state = {numbers_of(encoder), search,
                           duplicate(suspects->bytes, suspects->size, 1),
                           .count = suspects->size / sizeof(struct suspect)};
    struct wild_cell *cells = nullptr;
    size_t *starts = nullptr;
    percep_status status = state.suspects ? collect(&state, error) : fail_memory(error);
    if (status == PERCEP_OK)
        status =
            NEW(cells, state.outliers.size / sizeof(struct outlier)) && NEW(starts, state.count + 2)
                ? judge(&state, cells, starts, error)
                : fail_memory(error);
    free(cells);
    free(starts);
    search_free(&state);
    return status;
}

/* Several rounds of search may each have bounded one input. */
static percep_status suspect_bounded(struct search *search, const struct bounds *bounds,
                                     size_t count, percep_error *error) {
    const struct number_scaler *scaler = search->scaler;
    TRY(need_memory(NEW(search->suspects, count), error));
    struct keymap places = {};
    size_t place = 0;
    for (size_t i = 0;
         i < count && (place = keymap_add(&places, (uint32_t)bounds[i].input)) != NONE; i++) {
        const size_t input = (size_t)bounds[i].input;
        struct suspect *suspect = &search->suspects[place];
        if (place == search->count)
            search->suspects[search->count++] = (struct suspect){
                input,
                scaler_all_dense(scaler) ? input : keymap_find(&scaler->column_of, (uint32_t)input),
                -INFINITY,
                INFINITY,
                INFINITY,
                .high = -INFINITY};
        suspect->least = fmax(suspect->least, bounds[i].least);
        suspect->most = fmin(suspect->most, bounds[i].most);
    }
    keymap_free(&places);
    return need_memory(place != NONE, error);
}

percep_status wild_recall(const struct encoder *encoder, struct wild_search *search,
                          percep_error *error) {
    struct search state = {numbers_of(encoder), .job = search};
    const size_t count = ARRAY_SIZE(&state.scaler->base, ARRAY_BOUNDS, struct bounds);
    if (!count)
        return PERCEP_OK;
    percep_status status = suspect_bounded(
        &state, ARRAY(&state.scaler->base, ARRAY_BOUNDS, struct bounds), count, error);
    if (status == PERCEP_OK)
        status = collect(&state, error);
    for (size_t i = 0; status == PERCEP_OK && i < state.outliers.size / sizeof(struct outlier);
         i++) {
        struct outlier outlier = ((struct outlier *)state.outliers.bytes)[i];
        outlier.cell.low = state.suspects[outlier.suspect].low;
        outlier.cell.high = state.suspects[outlier.suspect].high;
        buffer_add(&search->cells, &outlier.cell, sizeof outlier.cell);
    }
    search_free(&state);
    TRY(status);
    return sort_cells(search, error);
}
