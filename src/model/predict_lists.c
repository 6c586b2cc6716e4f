/* Sets and sequences, predicted into memory of the library's. */
#include "model/score.h"

static percep_status keep_piece(void *context, size_t worker, const struct rows *rows,
                                const struct scored *scored, percep_error *error) {
    for (size_t i = 0; i < rows->count; i++) {
        const struct list list = lists_get(&scored->lists, i);
        int32_t *classes = lists_add(context, list.count);
        TRY(need_memory(classes, error));
        if (list.count)
            memcpy(classes, list.of, list.count * sizeof *classes);
    }
    return PERCEP_OK;
}

percep_status percep_predict_lists(const percep_model *model, const percep_data *data,
                                   const percep_options *options, percep_lists *predictions,
                                   percep_error *error) {
    *predictions = (percep_lists){};
    if (model_target(model) == TARGET_CLASS)
        return fail(error, PERCEP_BAD_USAGE,
                    "this model gives one class a row; use percep_predict");
    TRY(need_rows_in_order(data, error));
    struct lists lists = {};
    lists_clear(&lists);
    const struct scoring scoring = {.model = model,
                                    .view = view_of(data),
                                    .options = options_or_default(options, &(percep_options){}),
                                    .stage = "predicting",
                                    .context = &lists,
                                    .commit = keep_piece,
                                    .ignores_values = true};
    const percep_status status =
        lists.starts.failed ? fail_memory(error) : scoring_run(&scoring, error);
    if (status == PERCEP_OK)
        *predictions = (percep_lists){(size_t *)lists.starts.bytes, (int32_t *)lists.items.bytes};
    else
        lists_free(&lists);
    return status;
}
