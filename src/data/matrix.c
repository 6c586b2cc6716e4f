/* Data that borrows a caller's matrix. */
#include "base/unicode.h"
#include "data/data.h"
#include "parallel/pipeline.h"

#include <pthread.h>

enum { TRANSPOSED_BYTES = 128 << 10, LEAST_TRANSPOSED_ROWS = 64 };

struct transposition {
    const struct block *block;
    size_t threads, piece_rows;
    pthread_mutex_t lock;
    bool done;
};

static percep_status transpose_piece(void *context, size_t worker, size_t piece,
                                     percep_error *error) {
    const struct transposition *job = context;
    const struct dense_rows source = block_dense(job->block, true);
    const size_t first = piece * job->piece_rows, count = MIN(job->piece_rows, source.rows - first);
    uint8_t *out = PART(job->block, PART_VALUES, uint8_t);
    if (source.type != PERCEP_UINT8) {
        simd_choose(source.type == PERCEP_FLOAT64)->transpose(&source, first, count, out);
        return PERCEP_OK;
    }
    for (size_t j = 0; j < source.columns; j++)
        for (size_t i = first; i < first + count; i++)
            out[i * source.columns + j] = ((const uint8_t *)source.values)[j * source.rows + i];
    return PERCEP_OK;
}

percep_status data_need_rows(const percep_data *data, percep_error *error) {
    struct transposition *job = data->transposition;
    if (!job)
        return PERCEP_OK;
    struct pipeline pipeline = {.context = job,
                                .workers = pipeline_workers(job->threads, data->bytes),
                                .pieces = divide_up(data->rows, job->piece_rows),
                                .work = transpose_piece};
    pthread_mutex_lock(&job->lock);
    percep_status status = job->done ? PERCEP_OK : pipeline_run(&pipeline, error);
    job->done = status == PERCEP_OK;
    pthread_mutex_unlock(&job->lock);
    return status;
}

void transposition_free(struct transposition *transposition) {
    if (transposition)
        pthread_mutex_destroy(&transposition->lock);
    free(transposition);
}

static percep_status take_dense(const percep_matrix *matrix, size_t threads, percep_data *data,
                                percep_error *error) {
    struct block *block = &data->block;
    size_t row_bytes = matrix->columns * type_size(matrix->type), bytes = matrix->rows * row_bytes;
    block->columns = matrix->columns;
    if (!matrix->by_column || matrix->rows < 2 || matrix->columns < 2) {
        block_borrow(block, PART_VALUES, matrix->values, bytes);
        return PERCEP_OK;
    }
    /* The room for the copy is only address space until it is written. */
    TRY(need_memory(buffer_extend(&block->parts[PART_VALUES], bytes) && NEW(data->transposition, 1),
                    error));
    block->by_column = matrix->values;
    *data->transposition = (struct transposition){
        .block = block,
        .threads = threads,
        .piece_rows = round_up(divide_up(TRANSPOSED_BYTES, row_bytes), LEAST_TRANSPOSED_ROWS),
        .lock = PTHREAD_MUTEX_INITIALIZER};
    return PERCEP_OK;
}

/* Indices are checked where they are used, which saves a pass over them. */
static percep_status take_sparse(const percep_matrix *matrix, struct block *block,
                                 percep_error *error) {
    size_t *starts = buffer_extend(&block->parts[PART_STARTS], (matrix->rows + 1) * sizeof *starts);
    TRY(need_memory(starts, error));
    for (size_t row = 0; row <= matrix->rows; row++) {
        int64_t start = matrix->long_indices ? ((const int64_t *)matrix->starts)[row]
                                             : ((const int32_t *)matrix->starts)[row];
        if (start < (row ? (int64_t)starts[row - 1] : 0))
            return fail(error, PERCEP_BAD_DATA, "the starts of the sparse rows fall at row %zu",
                        row);
        starts[row] = (size_t)start;
    }
    size_t entries = starts[matrix->rows];
    block->long_indices = matrix->long_indices;
    block_borrow(block, PART_VALUES, matrix->values, entries * type_size(matrix->type));
    block_borrow(block, PART_INDICES, matrix->indices, entries * (matrix->long_indices ? 8 : 4));
    return PERCEP_OK;
}

static percep_status take_names(const percep_matrix *matrix, percep_schema *schema,
                                percep_error *error) {
    for (size_t i = 0; matrix->names && i < matrix->columns; i++) {
        struct span name = span_of(matrix->names[i]);
        if (unicode_valid_size(name) != name.size || dictionary_find(&schema->names, name) != NONE)
            return fail(error, PERCEP_BAD_DATA, "the name of column %zu is repeated or not UTF-8",
                        i + 1);
        TRY(need_memory(schema_add_column(schema, name, ROLE_NUMBER), error));
    }
    schema->named = matrix->names != nullptr;
    schema->numbers = matrix->columns;
    return PERCEP_OK;
}

static percep_status take(const percep_matrix *matrix, size_t threads, percep_data *data,
                          percep_error *error) {
    if (!matrix->columns || matrix->columns > INT32_MAX)
        return fail(error, PERCEP_BAD_DATA, "a matrix needs from 1 to %d columns, not %zu",
                    INT32_MAX, matrix->columns);
    TRY(take_names(matrix, &data->schema, error));
    data->block.rows = matrix->rows;
    data->block.type = matrix->type;
    TRY(matrix->starts ? take_sparse(matrix, &data->block, error)
                       : take_dense(matrix, threads, data, error));
    return data_settle(data, error);
}

percep_status percep_data_from_matrix(const percep_matrix *matrix, const percep_options *options,
                                      percep_data **data, percep_error *error) {
    TRY(need_memory(NEW(*data, 1), error));
    (*data)->channels = options && !matrix->starts ? options->channels : 0;
    percep_status status = take(matrix, options ? options->threads : 0, *data, error);
    if (status != PERCEP_OK) {
        percep_data_free(*data);
        *data = nullptr;
    }
    return status;
}
