/* Data that borrows a caller's matrix. */
#include "base/relay.h"
#include "base/unicode.h"
#include "data/data.h"

enum { TRANSPOSED_BYTES = 128 << 10 };

struct transposition {
    const percep_matrix *matrix;
    char *out;
    size_t piece_rows;
};

static inline __attribute__((always_inline)) void transpose_rows(const struct transposition *job,
                                                                 size_t first, size_t size) {
    enum { STRIP = 8 };
    const size_t rows = job->matrix->rows, columns = job->matrix->columns;
    const size_t last = MIN(first + job->piece_rows, rows);
    const char *values = job->matrix->values;
    char *out = job->out;
    for (size_t strip = 0; strip < columns; strip += STRIP)
        for (size_t i = first; i < last; i++)
            for (size_t j = strip; j < MIN(strip + STRIP, columns); j++)
                memcpy(out + (i * columns + j) * size, values + (j * rows + i) * size, size);
}

static percep_status transpose_piece(void *context, size_t worker, size_t piece,
                                     percep_error *error) {
    const struct transposition *job = context;
    if (job->matrix->type == PERCEP_FLOAT32)
        transpose_rows(job, piece * job->piece_rows, sizeof(float));
    else if (job->matrix->type == PERCEP_FLOAT64)
        transpose_rows(job, piece * job->piece_rows, sizeof(double));
    else
        transpose_rows(job, piece * job->piece_rows, 1);
    return PERCEP_OK;
}

static percep_status take_dense(const percep_matrix *matrix, size_t threads, struct block *block,
                                percep_error *error) {
    size_t row_bytes = matrix->columns * type_size(matrix->type), bytes = matrix->rows * row_bytes;
    block->columns = matrix->columns;
    if (!matrix->by_column || matrix->rows < 2 || matrix->columns < 2) {
        block_borrow(block, PART_VALUES, matrix->values, bytes);
        return PERCEP_OK;
    }
    struct transposition job = {matrix, buffer_extend(&block->parts[PART_VALUES], bytes),
                                MAX(TRANSPOSED_BYTES / row_bytes, 128)};
    TRY(need_memory(job.out, error));
    struct relay relay = {.context = &job,
                          .workers = relay_workers(threads, bytes),
                          .pieces = divide_up(matrix->rows, job.piece_rows),
                          .work = transpose_piece};
    return relay_run(&relay, error);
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
    schema->named = matrix->names != NULL;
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
                       : take_dense(matrix, threads, &data->block, error));
    return data_settle(data, error);
}

percep_status percep_data_from_matrix(const percep_matrix *matrix, const percep_options *options,
                                      percep_data **data, percep_error *error) {
    TRY(need_memory(NEW(*data, 1), error));
    percep_status status = take(matrix, options ? options->threads : 0, *data, error);
    if (status != PERCEP_OK) {
        percep_data_free(*data);
        *data = NULL;
    }
    return status;
}
