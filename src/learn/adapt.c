#include "learn/adapt.h"

#include "base/number.h"
#include "encode/numbers.h"
#include "encode/wild.h"
#include "model/grow.h"
#include "parallel/communicator.h"

enum {
    MOST_ROUNDS = 4, /* a wild value can hide a lesser one */
    MOST_NAMED = 8,
    ROWS_FOR_EACH_WILD = 25,
};

static void name_cells(const struct training *training, const struct wild_search *search) {
    const percep_listener *listener = &training->settings.listener;
    const struct wild_cell *cells = (const struct wild_cell *)search->cells.bytes;
    const size_t count = search->cells.size / sizeof *cells, rows = wild_rows(search);
    size_t named = 0;
    for (size_t i = 0; i < count && named < MOST_NAMED; i++) {
        const struct wild_cell *cell = &cells[i];
        if (i && cell->row == cell[-1].row)
            continue;
        named++;
        const char *name =
            schema_input_name(&training->rows.data->schema, ROLE_NUMBER, cell->input);
        struct buffer row = {};
        /* A rank numbers only its own share of the rows. */
        if (communicator_present(&training->settings.communicator))
            buffer_text(&row, "a row");
        else
            buffer_print(&row, "row %zu",
                         read_summary_row(training->rows.data->read_summary, cell->row) + 1);
        warn_user(listener,
                  "%s is left out of training: it has %s in column '%s', whose other values lie "
                  "between %s and %s",
                  buffer_string(&row), number_format_rounded(cell->value, 6).text,
                  name ? name : number_format((double)cell->input).text,
                  number_format_rounded(cell->low, 6).text,
                  number_format_rounded(cell->high, 6).text);
        buffer_free(&row);
    }
    if (count > named)
        warn_user(listener,
                  "more values are as wild: %zu in all, in %zu row%s left out of training", count,
                  rows, plural(rows));
}

static percep_status mark_rows(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    uint8_t *chosen = context;
    for (size_t i = 0; i < rows->count; i++)
        chosen[block_row_number(rows->block, rows->index[i])] = 1;
    return PERCEP_OK;
}

/* Makes the training rows a view that has its own list of them. */
static percep_status own_rows(struct training *training, percep_error *error) {
    const struct view view = training->rows;
    if (training->tame)
        return PERCEP_OK;
    TRY(need_memory(NEW(training->tame, view.data->rows), error));
    if (view.chosen) {
        memcpy(training->tame, view.chosen, view.data->rows);
    } else if (view.rows == view.data->rows) {
        memset(training->tame, 1, view.rows);
    } else {
        struct scan scan = scan_plan(view, &training->settings, "profiling", 0);
        scan.context = training->tame;
        scan.work = mark_rows;
        TRY(scan_run(&scan, error));
    }
    training->rows.chosen = training->tame;
    return PERCEP_OK;
}

static percep_status leave_out(struct training *training, const struct wild_search *search,
                               percep_error *error) {
    const percep_team *communicator = &training->settings.communicator;
    const struct wild_cell *cells = (const struct wild_cell *)search->cells.bytes;
    TRY(own_rows(training, error));
    for (size_t i = 0; i < search->cells.size / sizeof *cells; i++)
        if (cells[i].rank == communicator->rank && training->tame[cells[i].row]) {
            training->tame[cells[i].row] = 0;
            training->rows.rows--;
        }
    training->total_rows = communicator_total(communicator, training->rows.rows);
    name_cells(training, search);
    return PERCEP_OK;
}

/* Fits `encoder` afresh or, with `earlier`, grows it from that. */
static percep_status fit_tame(struct training *training, const struct encoder *earlier,
                              struct encoder *encoder, size_t outputs, struct wild_search *search,
                              percep_error *error) {
    const percep_options *settings = &training->settings;
    /* A call that brings a single row keeps it, or there would be nothing to learn from. */
    search->most_rows =
        training->derived || options_want_signals(settings)
            ? 0
            : MIN(training->total_rows / ROWS_FOR_EACH_WILD + 3, training->total_rows / 2);
    for (size_t round = 1;; round++) {
        TRY(earlier
                ? encoder_grow(encoder, earlier, training->rows, settings, outputs, error)
                : encoder_fit(encoder, training->rows, settings, outputs, &training->facts, error));
        search->view = training->rows;
        if (round == MOST_ROUNDS || !search->most_rows)
            break;
        TRY(wild_find(encoder, search, error));
        if (!search->cells.size)
            break;
        search->most_rows -= wild_rows(search);
        TRY(leave_out(training, search, error));
        encoder_free(encoder);
    }
    /* A run that is resumed on these rows must leave out the same ones. */
    struct buffer *bounds = &encoder->transformers[TRANSFORM_numbers]->arrays[ARRAY_BOUNDS];
    if (search->bounds.size)
        buffer_add(bounds, search->bounds.bytes, search->bounds.size);
    return need_memory(!bounds->failed, error);
}

static struct wild_search search_for(const struct training *training,
                                     const struct dictionary *counts) {
    return (struct wild_search){training->rows, &training->settings, .class_counts = counts};
}

static void search_free(struct wild_search *search) {
    buffer_free(&search->cells);
    buffer_free(&search->bounds);
}

percep_status adapt_fit(struct training *training, const struct dictionary *counts, size_t outputs,
                        percep_error *error) {
    struct wild_search search = search_for(training, counts);
    percep_status status =
        fit_tame(training, nullptr, &training->model->encoder, outputs, &search, error);
    search_free(&search);
    return status;
}

static percep_status grow(struct training *training, struct encoder *grown,
                          struct wild_search *search, percep_error *error) {
    percep_model *model = training->model;
    if (!model_can_grow(model))
        return PERCEP_OK;
    TRY(fit_tame(training, &model->encoder, grown, model->layers[0].outputs, search, error));
    return model_grow(model, grown, training->learner->squares_state, error);
}

static percep_status recall(struct training *training, struct wild_search *search,
                            percep_error *error) {
    TRY(encoder_check_inputs(&training->model->encoder, training->rows.data, error));
    TRY(wild_recall(&training->model->encoder, search, error));
    return search->cells.size && wild_rows(search) < training->total_rows
               ? leave_out(training, search, error)
               : PERCEP_OK;
}

percep_status adapt_grow(struct training *training, const struct dictionary *counts,
                         percep_error *error) {
    const struct progress *progress = &training->model->progress;
    struct wild_search search = search_for(training, counts);
    struct encoder grown = {};
    percep_status status = progress->epochs == progress->earlier_epochs
                               ? grow(training, &grown, &search, error)
                               : recall(training, &search, error);
    encoder_free(&grown);
    search_free(&search);
    return status;
}
