#include "data/scan.h"

#include "data/order.h"

enum { PIECE_BYTES = 384 << 10, SHORT_ROW_BYTES = 640, MOST_PIECE_ROWS = 4096 };

struct scratch {
    struct buffer index;
    struct spool_cache spooled;
    struct rows rows;
};

struct visit {
    const struct scan *scan;
    struct order order;
    struct scratch *scratch;
};

struct scan scan_plan(struct view view, const percep_options *options, const char *stage,
                      size_t row_bytes) {
    const percep_data *data = view.data;
    row_bytes = MAX(row_bytes, data_row_bytes(data));
    size_t piece_rows = MOST_PIECE_ROWS;
    while (piece_rows > 1 && piece_rows * row_bytes > PIECE_BYTES)
        piece_rows /= 2;
    size_t bytes = data->lazy.scan ? data->bytes : view.rows * row_bytes;
    return (struct scan){.view = view,
                         .workers = pipeline_workers(options->threads, bytes),
                         .piece_rows = piece_rows,
                         .listener = &options->listener,
                         .stage = stage,
                         .to = 1};
}

struct rows rows_part(const struct rows *rows, size_t part) {
    if (!rows->order)
        return *rows;
    size_t starts[STRETCHES], first = part * rows->count / rows->windows;
    order_runs(rows->order, rows->first_window + part, starts);
    for (size_t i = 0; i < STRETCHES && starts[i] < rows->block->rows; i++)
        block_prefetch(rows->block, starts[i], MIN(starts[i] + RUN_ROWS, rows->block->rows));
    return (struct rows){.block = rows->block,
                         .index = rows->index + first,
                         .count = (part + 1) * rows->count / rows->windows - first,
                         .fetched = true};
}

static percep_status list_rows(const struct visit *visit, size_t piece, struct scratch *scratch,
                               percep_error *error) {
    const percep_data *data = visit->scan->view.data;
    size_t first = piece * visit->scan->piece_rows;
    size_t count = MIN(visit->scan->piece_rows, visit->order.places - first);
    size_t *index = buffer_extend(&scratch->index, count * sizeof *index);
    TRY(need_memory(index, error));
    scratch->rows = (struct rows){.block = &data->block,
                                  .index = index,
                                  .count = order_rows(&visit->order, first, count, index)};
    if (data->spool) {
        scratch->rows.block = &scratch->spooled.block;
        return spool_read(data->spool, index, scratch->rows.count, &scratch->spooled, error);
    }
    for (size_t i = 0; data->live && i < scratch->rows.count; i++)
        index[i] = data->live[index[i]];
    if (visit->order.windows && count >= WINDOW_ROWS && !data->live &&
        data_row_bytes(data) <= SHORT_ROW_BYTES) {
        scratch->rows.order = &visit->order;
        scratch->rows.first_window = first / WINDOW_ROWS;
        scratch->rows.windows = count / WINDOW_ROWS;
    }
    return PERCEP_OK;
}

static percep_status work(void *context, size_t worker, size_t piece, percep_error *error) {
    const struct visit *visit = context;
    const struct scan *scan = visit->scan;
    struct scratch *scratch = &visit->scratch[worker];
    scratch->index.size = 0;
    TRY(list_rows(visit, piece, scratch, error));
    if (scan->view.chosen) {
        size_t *index = (size_t *)scratch->index.bytes, count = 0;
        for (size_t i = 0; i < scratch->rows.count; i++) {
            index[count] = index[i];
            count += scan->view.chosen[block_row_number(scratch->rows.block, index[i])] != 0;
        }
        scratch->rows.count = count;
    }
    if (!scan->work || !scratch->rows.count)
        return PERCEP_OK;
    return scan->work(scan->context, worker, &scratch->rows, error);
}

static percep_status commit(void *context, size_t worker, size_t piece, percep_error *error) {
    const struct visit *visit = context;
    const struct rows *rows = &visit->scratch[worker].rows;
    return rows->count ? visit->scan->commit(visit->scan->context, worker, rows, error) : PERCEP_OK;
}

percep_status scan_run(const struct scan *scan, percep_error *error) {
    const percep_data *data = scan->view.data;
    if (data->lazy.scan)
        return data->lazy.scan(data->lazy.context, scan, error);
    if (!scan->by_column)
        TRY(data_need_rows(data, error));

    struct visit visit = {.scan = scan};
    struct random random = random_stream(scan->seed, RANDOM_ORDER, scan->epoch);
    bool ready = NEW(visit.scratch, scan->workers) &&
                 order_init(&visit.order, data->live_rows, scan->shuffle ? &random : nullptr);

    struct pipeline pipeline = {.context = &visit,
                                .workers = scan->workers,
                                .pieces = divide_up(visit.order.places, scan->piece_rows),
                                .work = work,
                                .commit = scan->commit ? commit : nullptr,
                                .persistent = scan->persistent,
                                .listener = scan->listener,
                                .stage = scan->stage,
                                .from = scan->from,
                                .to = scan->to};
    percep_status status = ready ? pipeline_run(&pipeline, error) : fail_memory(error);
    for (size_t i = 0; visit.scratch && i < scan->workers; i++) {
        buffer_free(&visit.scratch[i].index);
        spool_cache_free(&visit.scratch[i].spooled);
    }
    free(visit.scratch);
    order_free(&visit.order);
    return status;
}
