#include "select/relevance.h"

#include <math.h>

#include "base/sort.h"
#include "data/project.h"
#include "parallel/communicator.h"
#include "select/auto.h"

/* For each class: of a number, its rows, sum and sum of squares; of a category, the rows of each
 * level. */
struct tables {
    const percep_schema *schema;
    size_t classes, *starts;
    double *cells, *pivots;
};

static percep_status add_rows(void *context, size_t worker, const struct rows *rows,
                              percep_error *error) {
    const struct tables *tables = context;
    const struct block *block = rows->block;
    const size_t numbers = tables->schema->numbers, categories = tables->schema->categories;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->index[i], class = PART(block, PART_LABELS, uint32_t)[row];
        const double weight = block_weight(block, row);
        for (size_t j = 0; j < numbers; j++) {
            double x = value_get(PART(block, PART_VALUES, void), block->type, row * numbers + j),
                   *sums = tables->cells + tables->starts[j] + 3 * class;
            if (isnan(x))
                continue;
            tables->pivots[j] = isnan(tables->pivots[j]) ? x : tables->pivots[j];
            x -= tables->pivots[j];
            sums[0] += weight;
            sums[1] += weight * x;
            sums[2] += weight * x * x;
        }
        for (size_t j = 0; j < categories; j++) {
            const size_t level = MIN(PART(block, PART_CODES, uint32_t)[row * categories + j],
                                     tables->schema->levels[j].size);
            tables->cells[tables->starts[numbers + j] + level * tables->classes + class] += weight;
        }
    }
    return PERCEP_OK;
}

/* Wilson and Hilferty's normal score of a chi-square, by which columns of any kind compare. */
static double evidence(double chi_square, double freedom) {
    const double variance = 2 / (9 * freedom);
    return freedom > 0 && chi_square >= 0
               ? (cbrt(chi_square / freedom) - 1 + variance) / sqrt(variance)
               : -INFINITY;
}

static double number_relevance(const double *sums, size_t classes) {
    double rows = 0, sum = 0, squares = 0, between = 0, present = 0;
    for (const double *own = sums; own < sums + 3 * classes; own += 3) {
        rows += own[0];
        sum += own[1];
        squares += own[2];
        between += own[0] > 0 ? own[1] * own[1] / own[0] : 0;
        present += own[0] > 0;
    }
    return evidence(rows * (between - sum * sum / rows) / (squares - sum * sum / rows),
                    present - 1);
}

/* `totals` is room for each class. */
static double category_relevance(const double *cells, size_t levels, size_t classes,
                                 double *totals) {
    double rows = 0, ratios = 0, present = 0;
    memset(totals, 0, classes * sizeof *totals);
    for (size_t i = 0; i < levels * classes; i++) {
        totals[i % classes] += cells[i];
        rows += cells[i];
    }
    for (const double *own = cells; own < cells + levels * classes; own += classes) {
        double size = 0;
        for (size_t k = 0; k < classes; k++)
            size += own[k];
        for (size_t k = 0; k < classes; k++)
            ratios += own[k] > 0 ? own[k] * own[k] / (size * totals[k]) : 0;
        present += size > 0;
    }
    return evidence(rows * (ratios - 1), (present - 1) * ((double)classes - 1));
}

static int most_relevant_first(const void *left, const void *right) {
    const struct sparse_entry *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value) - (a->value > b->value)
                                : entries_by_index(left, right);
}

static percep_status choose(const struct learning *learning, struct tables *tables,
                            struct sparse_entry *ranked, uint8_t *kept, percep_error *error) {
    const percep_schema *schema = tables->schema;
    const size_t inputs = schema_inputs(schema), numbers = schema->numbers;
    for (size_t j = 0; j < inputs; j++) {
        tables->starts[j + 1] =
            tables->starts[j] +
            tables->classes * (j < numbers ? 3 : schema->levels[j - numbers].size + 1);
        tables->pivots[j] = NAN;
    }
    TRY(need_memory(NEW(tables->cells, tables->starts[inputs] + tables->classes), error));
    struct scan scan = scan_plan(learning->view, learning->options, "selecting", 0);
    scan.workers = 1;
    scan.context = tables;
    scan.commit = add_rows;
    TRY(scan_run(&scan, error));
    for (size_t j = 0; j < inputs; j++) {
        const double *cells = tables->cells + tables->starts[j];
        /* Rounded, so that the last bits of a cube root leave no mark. */
        ranked[j] = (struct sparse_entry){
            (uint32_t)j,
            (float)(j < numbers ? number_relevance(cells, tables->classes)
                                : category_relevance(cells, schema->levels[j - numbers].size + 1,
                                                     tables->classes,
                                                     tables->cells + tables->starts[inputs]))};
    }
    qsort(ranked, inputs, sizeof *ranked, most_relevant_first);
    for (size_t i = 0; i < learning->options->select; i++)
        kept[ranked[i].index] = 1;
    return PERCEP_OK;
}

percep_status learn_selected(const struct learning *learning, percep_model **model,
                             percep_error *error) {
    const percep_data *data = learning->view.data;
    const percep_options *options = learning->options;
    const size_t inputs = schema_inputs(&data->schema);
    if (!options->select || data->channels || options_want_signals(options) ||
        options->select >= inputs || learning->start || !data->schema.classes.size)
        return learn_chosen(learning, model, error);
    if (data->schema.texts || data->block.columns != data->schema.numbers)
        return fail(error, PERCEP_BAD_USAGE,
                    "--select chooses among columns of numbers and categories; for text or sparse "
                    "data, --l1 leaves features out");
    if (communicator_present(&options->communicator) || options->validate > 0)
        return fail(
            error, PERCEP_BAD_USAGE,
            "--select looks at every training row, so it does not go with --validate or --mpi");
    struct tables tables = {&data->schema, .classes = data->schema.classes.size};
    struct sparse_entry *ranked = nullptr;
    uint8_t *kept = nullptr;
    percep_schema schema = {};
    percep_data *projected = nullptr;
    percep_status status = NEW(tables.starts, inputs + 1) && NEW(tables.pivots, inputs) &&
                                   NEW(ranked, inputs) && NEW(kept, inputs)
                               ? choose(learning, &tables, ranked, kept, error)
                               : fail_memory(error);
    if (status == PERCEP_OK)
        status = schema_keep_inputs(&schema, &data->schema, kept)
                     ? data_project(data, &schema, options, &projected, error)
                     : fail_memory(error);
    struct learning narrow = *learning;
    narrow.view.data = projected;
    if (status == PERCEP_OK)
        status = learn_chosen(&narrow, model, error);
    percep_data_free(projected);
    schema_free(&schema);
    free(tables.starts);
    free(tables.pivots);
    free(tables.cells);
    free(ranked);
    free(kept);
    return status;
}
