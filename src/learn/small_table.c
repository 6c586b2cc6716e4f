#include "learn/small_table.h"

struct filling {
    struct small_table *table;
    const struct training *training;
    struct batch_encoder encoder; /* its own, so that no unseen value is counted twice */
};

static percep_status add_rows(void *context, size_t worker, const struct rows *rows,
                              percep_error *error) {
    const struct filling *filling = context;
    const struct training *training = filling->training;
    struct small_table *table = filling->table;
    const size_t real_size = model_real_size(training->model);
    const size_t held = table->slots.size / sizeof(uint32_t);
    TRY(batch_encoder_encode(&filling->encoder, worker, rows, error));
    const struct tile *tile = &filling->encoder.scratch[worker].tile;
    buffer_add(&table->dense, tile->dense, rows->count * tile->width * real_size);
    for (size_t i = 0; i < rows->count; i++) {
        const int32_t label = PART(rows->block, PART_LABELS, int32_t)[rows->index[i]];
        const int32_t class = training->class_of_label[label];
        BUFFER_PUSH(&table->classes, int32_t, class);
        BUFFER_PUSH(&table->weights, double,
                    block_weight(rows->block, rows->index[i]) *
                        (training->class_weights ? training->class_weights[class] : 1));
        if (tile->starts)
            BUFFER_PUSH(&table->starts, size_t, held + tile->starts[i + 1]);
    }
    if (tile->starts) {
        buffer_add(&table->slots, tile->slots, tile->starts[rows->count] * sizeof(uint32_t));
        buffer_add(&table->values, tile->values, tile->starts[rows->count] * real_size);
    }
    return PERCEP_OK;
}

percep_status small_table_fill(struct small_table *table, const struct training *training,
                               percep_error *error) {
    const struct encoder *encoder = &training->model->encoder;
    if (table->tile.rows)
        return PERCEP_OK;
    struct filling filling = {.table = table, .training = training};
    struct scan scan =
        model_scan_plan(training->model, training->rows, &training->settings, nullptr);
    scan.workers = 1;
    scan.context = &filling;
    scan.commit = add_rows;
    if (encoder->slots)
        BUFFER_PUSH(&table->starts, size_t, 0);
    percep_status status =
        batch_encoder_open(&filling.encoder, encoder, training->rows.data, 1, error);
    if (status == PERCEP_OK)
        status = scan_run(&scan, error);
    batch_encoder_close(&filling.encoder);
    TRY(status);
    table->tile = (struct tile){training->rows.rows,
                                encoder->width,
                                table->dense.bytes,
                                (size_t *)table->starts.bytes,
                                (uint32_t *)table->slots.bytes,
                                table->values.bytes};
    return need_memory(!table->dense.failed && !table->starts.failed && !table->slots.failed &&
                           !table->values.failed && !table->classes.failed &&
                           !table->weights.failed,
                       error);
}

void small_table_free(struct small_table *table) {
    buffer_free(&table->dense);
    buffer_free(&table->starts);
    buffer_free(&table->slots);
    buffer_free(&table->values);
    buffer_free(&table->classes);
    buffer_free(&table->weights);
}
