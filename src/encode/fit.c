/* Fitting an encoder: the order of the steps, and the levels of category columns. */
#include "encode/fit.h"

#include "parallel/communicator.h"

static percep_status count_levels(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    const percep_schema *counted = context;
    for (size_t i = 0; i < rows->count; i++) {
        const int32_t *codes =
            PART(rows->block, PART_CODES, int32_t) + rows->index[i] * counted->categories;
        for (size_t j = 0; j < counted->categories; j++)
            if (codes[j] >= 0)
                dictionary_entry(&counted->levels[j], (size_t)codes[j])->count++;
    }
    return PERCEP_OK;
}

/* Keeps the levels that these rows have, so that nothing is known of held-out rows. */
static percep_status keep_levels(const struct fitting *fitting, percep_schema *counted,
                                 percep_error *error) {
    const percep_schema *schema = &fitting->view.data->schema;
    TRY(need_memory(schema_copy_columns(counted, schema) && schema_copy_levels(counted, schema),
                    error));
    for (size_t j = 0; j < counted->categories; j++)
        for (size_t level = 0; level < counted->levels[j].size; level++)
            dictionary_entry(&counted->levels[j], level)->count = 0;
    struct scan scan = scan_plan(fitting->view, fitting->settings, "profiling", 0);
    scan.context = counted;
    scan.commit = count_levels;
    TRY(scan_run(&scan, error));

    for (size_t j = 0; j < counted->categories; j++) {
        struct dictionary *all = &counted->levels[j], *kept = &fitting->encoder->schema.levels[j];
        TRY(communicator_merge_names(&fitting->settings->communicator, all, error));
        for (size_t level = 0; level < all->size; level++) {
            size_t count = dictionary_count(all, level);
            fitting->facts->mean_squared_norm += (double)count / (double)fitting->rows;
            if (count)
                TRY(need_memory(dictionary_add(kept, dictionary_span(all, level), count) != NONE,
                                error));
        }
        TRY(need_memory(dictionary_sort(kept), error));
    }
    return PERCEP_OK;
}

static percep_status fit_levels(const struct fitting *fitting, percep_error *error) {
    percep_schema counted = {0};
    percep_status status = keep_levels(fitting, &counted, error);
    schema_free(&counted);
    return status;
}

percep_status encoder_fit(struct encoder *encoder, struct view view, const percep_options *settings,
                          size_t outputs, struct encoder_facts *facts, percep_error *error) {
    const percep_data *data = view.data;
    const percep_schema *schema = &data->schema;
    *facts = (struct encoder_facts){0};
    *encoder = (struct encoder){.double_precision = settings->precision == PRECISION_DOUBLE};
    TRY(need_memory(schema_copy_columns(&encoder->schema, schema), error));
    struct fitting fitting = {
        encoder,  view,    communicator_total(&settings->communicator, view.rows),
        settings, outputs, facts};
    if (schema->numbers && !data->block.columns)
        TRY(fit_sparse(&fitting, error));
    TRY(fit_columns(&fitting, error));
    if (schema->categories)
        TRY(fit_levels(&fitting, error));
    if (schema->texts)
        TRY(fit_vocabulary(&fitting, error));
    return encoder_prepare(encoder, error);
}
