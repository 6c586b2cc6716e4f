/* A scan that scores its rows. */
#include "data/project.h"
#include "model/score.h"

#include <math.h>

struct run {
    struct scoring scoring; /* with a batch encoder */
    struct scored *scratch;
};

static percep_status check_finite(const percep_model *model, const struct rows *rows,
                                  const double *scores, percep_error *error) {
    const size_t outputs = percep_model_scores(model);
    if (!scores || model->encoder.simd->all_finite(scores, rows->count * outputs))
        return PERCEP_OK;
    for (size_t i = 0; i < rows->count * outputs; i++)
        if (!isfinite(scores[i]))
            return fail(error, PERCEP_BAD_DATA,
                        "row %zu contains infinity or a value too large for the model",
                        block_row_number(rows->block, rows->index[i / outputs]) + 1);
    return PERCEP_OK;
}

static percep_status work(void *context, size_t worker, const struct rows *rows,
                          percep_error *error) {
    const struct run *run = context;
    const struct scoring *scoring = &run->scoring;
    struct scored *scored = &run->scratch[worker];
    TRY(score_rows(scoring, worker, rows, scored, error));
    TRY(check_finite(scoring->model, rows, scored->scores, error));
    return scoring->work ? scoring->work(scoring->context, worker, rows, scored, error) : PERCEP_OK;
}

static percep_status commit(void *context, size_t worker, const struct rows *rows,
                            percep_error *error) {
    const struct run *run = context;
    return run->scoring.commit(run->scoring.context, worker, rows, &run->scratch[worker], error);
}

struct scan model_scan_plan(const percep_model *model, struct view view,
                            const percep_options *options, const char *stage) {
    size_t outputs = 0;
    for (size_t i = 0; i < model->depth; i++)
        outputs = MAX(outputs, model->layers[i].outputs);
    size_t row_bytes =
        batch_encoder_row_bytes(&model->encoder, view.data) + outputs * sizeof(double);
    struct scan scan = scan_plan(view, options, stage, row_bytes);
    scan.result_bytes = outputs * sizeof(double);
    if (outputs > 8)
        scan.workers = scan_plan(view, options, stage, row_bytes * outputs / 8).workers;
    return scan;
}

static percep_status run_scan(const struct scoring *scoring, percep_error *error) {
    struct batch_encoder own = {};
    struct run run = {.scoring = *scoring};
    run.scoring.batch_encoder = scoring->batch_encoder ? scoring->batch_encoder : &own;
    struct scan scan =
        model_scan_plan(scoring->model, scoring->view, scoring->options, scoring->stage);
    percep_status status = PERCEP_OK;
    if (scoring->batch_encoder)
        scan.workers = MIN(scan.workers, scoring->batch_encoder->workers);
    else
        status = batch_encoder_open(&own, &scoring->model->encoder, scoring->view.data,
                                    scan.workers, error);
    scan.by_column = scoring_by_column(scoring);
    if (scan.by_column) {
        /* However wide the rows, a piece takes a good run of each column. */
        struct dense_rows source = block_dense(&scoring->view.data->block, true);
        size_t share = round_up(divide_up(source.rows, scan.workers), MOST_PANEL_ROWS);
        scan.piece_rows =
            MAX(scan.piece_rows, MIN(panel_band(&source, scoring->model->layers), share));
    }
    scan.context = &run;
    scan.work = work;
    scan.commit = scoring->commit ? commit : nullptr;
    if (status == PERCEP_OK)
        status = NEW(run.scratch, scan.workers) ? scan_run(&scan, error) : fail_memory(error);
    if (status == PERCEP_OK)
        batch_encoder_notify(&own, &scoring->options->listener);
    for (size_t i = 0; run.scratch && i < scan.workers; i++)
        scored_free(&run.scratch[i]);
    free(run.scratch);
    batch_encoder_close(&own);
    return status;
}

percep_status scoring_run(const struct scoring *scoring, percep_error *error) {
    if (scoring->view.data->pieces.next && !scoring->batch_encoder)
        return fail(error, PERCEP_BAD_USAGE,
                    "rows that were read from a pipe for one pass serve for just that pass");
    const percep_schema *own = &scoring->model->encoder.schema,
                        *given = &scoring->view.data->schema;
    const bool all_columns =
        scoring->model->settings.select && !scoring->model->settings.signal &&
        schema_inputs(given) > schema_inputs(own) &&
        scoring->view.data->block.columns == given->numbers &&
        own->names.size == (given->names.size ? given->names.size : given->numbers);
    if (!all_columns)
        return run_scan(scoring, error);
    /* The rows still have the columns that the model was selected from. */
    percep_data *projected = nullptr;
    struct scoring narrow = *scoring;
    percep_status status =
        data_project(scoring->view.data, own, scoring->options, &projected, error);
    narrow.view.data = projected;
    if (status == PERCEP_OK)
        status = run_scan(&narrow, error);
    percep_data_free(projected);
    return status;
}
