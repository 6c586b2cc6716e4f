#include "metrics/plots.h"

#include "base/random.h"

#include <math.h>

enum { MOST_POINTS = 1000, GRID_CELLS = GRID_SIDE * GRID_SIDE };

static void find_strongest(struct plots *plots, const struct raw_weights *raw,
                           struct arena *arena) {
    struct strong {
        size_t feature;
        double strength;
    } top[MOST_STRONGEST + 1];
    size_t count = 0;
    for (size_t i = 0; i < raw->count; i++, count = MIN(count + 1, MOST_STRONGEST)) {
        const double strength = feature_strength(raw, i);
        size_t place = count;
        for (; place && top[place - 1].strength < strength; place--)
            top[place] = top[place - 1];
        top[place] = (struct strong){i, strength};
    }
    if (!ARENA_NEW(arena, plots->strongest.of, count) ||
        !ARENA_NEW(arena, plots->scaled, count * raw->outputs))
        return;
    struct buffer name = {};
    for (size_t i = 0; i < count; i++) {
        feature_name(&raw->features[top[i].feature], &name);
        plots->strongest.of[plots->strongest.count++] = arena_take_text(arena, &name);
        for (size_t k = 0; k < raw->outputs; k++)
            plots->scaled[i * raw->outputs + k] = scaled_weight(raw, k, top[i].feature);
    }
    buffer_free(&name);
}

static void describe(struct plots *plots, const percep_model *model, const struct raw_weights *raw,
                     struct arena *arena) {
    const percep_schema *schema = &model->encoder.schema;
    const bool linear = model->kind->linear && !model->settings.signal;
    *plots = (struct plots){.outline = describe_outline(model, arena),
                            .words = strongest_words(model, arena),
                            .features = raw->count,
                            .outputs = raw->outputs};
    if (linear)
        find_strongest(plots, raw, arena);
    if (raw->count <= MOST_NAMES)
        plots->table = describe_weights(raw, linear, 0, arena);
    if (raw->count == 2 && !model->settings.signal && !schema->categories && !schema->texts &&
        ARENA_NEW(arena, plots->points, MOST_POINTS))
        for (size_t axis = 0; axis < 2; axis++)
            plots->inputs[axis] = raw->features[axis].input;
}

percep_status plots_open(const percep_model *model, struct arena *arena, struct plots **plots,
                         percep_error *error) {
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, false, &raw, error);
    if (status == PERCEP_OK && ARENA_NEW(arena, *plots, 1)) {
        describe(*plots, model, &raw, arena);
        if (model->kind->linear)
            (*plots)->responses = responses_of(&raw, arena);
    }
    raw_weights_free(&raw);
    return status;
}

static double value_at(const struct block *block, size_t entry) {
    if (block->type == PERCEP_UINT8)
        return PART(block, PART_VALUES, uint8_t)[entry];
    return block->type == PERCEP_FLOAT32 ? PART(block, PART_VALUES, float)[entry]
                                         : PART(block, PART_VALUES, double)[entry];
}

static double input_of(const struct block *block, size_t row, size_t input) {
    if (block->columns)
        return input < block->columns ? value_at(block, block_start(block, row) + input) : 0;
    double sum = 0;
    for (size_t entry = block_start(block, row); entry < block_start(block, row + 1); entry++)
        sum += block_index(block, entry) == input ? value_at(block, entry) : 0;
    return sum;
}

/* A reservoir: every row has the same chance to be drawn, however many follow. */
void plots_add(struct plots *plots, const struct rows *rows) {
    for (size_t i = 0; plots->points && i < rows->count; i++) {
        const size_t row = rows->index[i];
        struct plot_point point = {{input_of(rows->block, row, plots->inputs[0]),
                                    input_of(rows->block, row, plots->inputs[1])},
                                   (size_t)PART(rows->block, PART_LABELS, int32_t)[row]};
        if (!isfinite(point.at[0]) || !isfinite(point.at[1]))
            continue;
        struct random random = {plots->rows_seen++};
        size_t place = random_below(&random, plots->rows_seen);
        if (plots->rows_seen <= MOST_POINTS)
            plots->points[plots->point_count++] = point;
        else if (place < MOST_POINTS)
            plots->points[place] = point;
    }
}

/* The range of the points along an axis, with room around it. */
static void find_range(const struct plot_point *points, size_t count, size_t axis, double *range) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, points[i].at[axis]);
        high = fmax(high, points[i].at[axis]);
    }
    double share = count < 20 ? 0.3 : 0.06;
    double room = high > low ? share * high - share * low : fmax(1, fabs(low) / 100);
    range[0] = low - room;
    range[1] = high + room;
}

/* The centres of a grid's cells as sparse rows, which suit any numbering of the inputs. */
struct lattice {
    double values[2 * GRID_CELLS];
    int32_t indices[2 * GRID_CELLS], starts[GRID_CELLS + 1];
};

/* Hidden layers bend the boundary, so it is found by trial. */
static bool find_regions(const struct plots *plots, const percep_model *model,
                         struct lattice *lattice) {
    const double *ranges = plots->ranges;
    for (size_t i = 0; i < COUNT_OF(lattice->values); i++) {
        size_t cell = i / 2, axis = i % 2, step = axis ? cell / GRID_SIDE : cell % GRID_SIDE;
        double along = ((double)step + 0.5) / GRID_SIDE;
        lattice->values[i] = (1 - along) * ranges[2 * axis] + along * ranges[2 * axis + 1];
        lattice->indices[i] = (int32_t)plots->inputs[axis];
        lattice->starts[cell + 1] = (int32_t)i + 1;
    }
    percep_matrix matrix = {.rows = GRID_CELLS,
                            .columns = model->encoder.schema.numbers,
                            .type = PERCEP_FLOAT64,
                            .values = lattice->values,
                            .starts = lattice->starts,
                            .indices = lattice->indices};
    percep_data *data = nullptr;
    bool done =
        percep_data_from_matrix(&matrix, nullptr, &data, nullptr) == PERCEP_OK &&
        percep_predict(model, data, nullptr, &(percep_predictions){.classes = plots->regions},
                       nullptr) == PERCEP_OK;
    percep_data_free(data);
    return done;
}

void plots_finish(struct plots *plots, const percep_model *model, const size_t *class_of_label,
                  struct arena *arena) {
    if (!plots->point_count)
        return;
    for (size_t i = 0; i < plots->point_count; i++) /* Until now each has held its label. */
        plots->points[i].class = class_of_label[plots->points[i].class];
    for (size_t axis = 0; axis < 2; axis++)
        find_range(plots->points, plots->point_count, axis, plots->ranges + 2 * axis);
    struct lattice *lattice = nullptr;
    if (!plots->table.weights && ARENA_NEW(arena, plots->regions, GRID_CELLS))
        arena->failed |= !NEW(lattice, 1) || !find_regions(plots, model, lattice);
    free(lattice);
}

size_t plots_run_length(const struct plots *plots, size_t cell) {
    size_t end = cell + 1;
    while (end % GRID_SIDE && plots->regions[end] == plots->regions[cell])
        end++;
    return end - cell;
}
