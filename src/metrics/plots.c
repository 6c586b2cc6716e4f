#include "metrics/plots.h"

#include "base/random.h"
#include "model/describe.h"
#include "model/weights.h"

#include <math.h>

enum { MOST_WEIGHTS = 20, MOST_NAMES = 7, MOST_POINTS = 1000 };
enum { GRID_SIDE = 120, GRID_CELLS = GRID_SIDE * GRID_SIDE };

struct point {
    double at[2];
    size_t label;
};

static json_t *name_of(const struct feature *feature) {
    struct buffer name = {0};
    feature_name(feature, &name);
    json_t *result = name.failed ? NULL : json_string(buffer_string(&name));
    buffer_free(&name);
    return result;
}

/* On the scale that the learner saw, where weights can be compared. */
static double scaled_weight(const struct raw_weights *raw, size_t output, size_t feature) {
    double weight = raw->weights[output * raw->count + feature];
    return weight == 0 ? 0 : weight / raw->features[feature].scale;
}

static json_t *strongest_weights(const struct raw_weights *raw) {
    struct strong {
        size_t feature;
        double strength;
    } top[MOST_WEIGHTS + 1];
    size_t count = 0;
    for (size_t i = 0; i < raw->count; i++, count = MIN(count + 1, MOST_WEIGHTS)) {
        double strength = 0;
        for (size_t k = 0; k < raw->outputs; k++)
            strength = fmax(strength, fabs(scaled_weight(raw, k, i)));
        size_t place = count;
        for (; place && top[place - 1].strength < strength; place--)
            top[place] = top[place - 1];
        top[place] = (struct strong){i, strength};
    }
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *entry = json_object(), *scaled = json_array();
        for (size_t k = 0; k < raw->outputs; k++)
            json_push(&scaled, json_finite(scaled_weight(raw, k, top[i].feature)));
        json_put(&entry, "feature", name_of(&raw->features[top[i].feature]));
        json_put(&entry, "scaled", scaled);
        json_push(&list, entry);
    }
    return list;
}

static void put_features(struct plots *plots, const struct raw_weights *raw) {
    const percep_schema *schema = &plots->model->encoder.schema;
    const bool linear = plots->model->depth == 1;
    plots->plane = raw->count == 2 && !schema->categories && !schema->texts;
    json_put(&plots->root, "features", json_count(raw->count));
    if (linear)
        json_put(&plots->root, "strongest", strongest_weights(raw));
    if (raw->count > MOST_NAMES)
        return;
    json_t *names = json_array();
    for (size_t i = 0; i < raw->count; i++)
        json_push(&names, name_of(&raw->features[i]));
    json_put(&plots->root, "names", names);
    for (size_t axis = 0; plots->plane && axis < 2; axis++)
        plots->inputs[axis] = raw->features[axis].input;
    if (linear)
        raw_weights_put(raw, false, &plots->root);
}

percep_status plots_open(struct plots *plots, const percep_model *model, const percep_data *data,
                         const percep_options *options, percep_error *error) {
    if (!options->plots)
        return PERCEP_OK;
    *plots = (struct plots){.model = model, .data = data, .root = json_object()};
    describe_outline(model, &plots->root);
    if (model->encoder.schema.texts)
        describe_words(model, &plots->root);
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, false, &raw, error);
    if (status == PERCEP_OK)
        put_features(plots, &raw);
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
    for (size_t i = 0; plots->plane && !plots->points.failed && i < rows->count; i++) {
        const size_t row = rows->index[i];
        struct point point = {{input_of(rows->block, row, plots->inputs[0]),
                               input_of(rows->block, row, plots->inputs[1])},
                              (size_t)PART(rows->block, PART_LABELS, int32_t)[row]};
        if (!isfinite(point.at[0]) || !isfinite(point.at[1]))
            continue;
        struct random random = {plots->rows_seen++};
        size_t place = random_below(&random, plots->rows_seen);
        if (plots->rows_seen <= MOST_POINTS)
            buffer_add(&plots->points, &point, sizeof point);
        else if (place < MOST_POINTS)
            ((struct point *)plots->points.bytes)[place] = point;
    }
}

static size_t class_named(const json_t *classes, const char *name) {
    size_t k = 0;
    while (k < json_array_size(classes) &&
           strcmp(json_string_value(json_array_get(classes, k)), name) != 0)
        k++;
    return k;
}

/* The range of the points along an axis, with room around it. */
static void find_range(const struct point *points, size_t count, size_t axis, double *range) {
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
    int32_t indices[2 * GRID_CELLS], starts[GRID_CELLS + 1], classes[GRID_CELLS];
};

static bool classify_lattice(const struct plots *plots, const double *ranges,
                             struct lattice *lattice) {
    for (size_t i = 0; i < COUNT_OF(lattice->values); i++) {
        size_t cell = i / 2, axis = i % 2, step = axis ? cell / GRID_SIDE : cell % GRID_SIDE;
        double along = ((double)step + 0.5) / GRID_SIDE;
        lattice->values[i] = (1 - along) * ranges[2 * axis] + along * ranges[2 * axis + 1];
        lattice->indices[i] = (int32_t)plots->inputs[axis];
        lattice->starts[cell + 1] = (int32_t)i + 1;
    }
    percep_matrix matrix = {.rows = GRID_CELLS,
                            .columns = plots->model->encoder.schema.numbers,
                            .type = PERCEP_FLOAT64,
                            .values = lattice->values,
                            .starts = lattice->starts,
                            .indices = lattice->indices};
    percep_data *data = NULL;
    bool done =
        percep_data_from_matrix(&matrix, NULL, &data, NULL) == PERCEP_OK &&
        percep_predict(plots->model, data, NULL, &(percep_predictions){.classes = lattice->classes},
                       NULL) == PERCEP_OK;
    percep_data_free(data);
    return done;
}

/* Hidden layers bend the boundary, so it is found by trial: for each row of a grid, from the
 * bottom, the runs of cells that get one class, as [class, cells]. */
static json_t *regions(const struct plots *plots, const double *ranges) {
    struct lattice *lattice = NULL;
    json_t *rows =
        NEW(lattice, 1) && classify_lattice(plots, ranges, lattice) ? json_array() : NULL;
    for (size_t y = 0; rows && y < GRID_SIDE; y++) {
        const int32_t *classes = lattice->classes + y * GRID_SIDE;
        json_t *runs = json_array();
        for (int x = 1, start = 0; x <= GRID_SIDE; x++)
            if (x == GRID_SIDE || classes[x] != classes[start]) {
                json_push(&runs, json_pack("[ii]", classes[start], x - start));
                start = x;
            }
        json_push(&rows, runs);
    }
    free(lattice);
    return rows;
}

static void put_plane(struct plots *plots, const json_t *classes) {
    const struct point *points = (const struct point *)plots->points.bytes;
    const size_t count = plots->points.size / sizeof *points;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *point = json_reals(points[i].at, 2);
        const char *label = dictionary_name(&plots->data->schema.classes, points[i].label);
        json_push(&point, json_count(class_named(classes, label)));
        json_push(&list, point);
    }
    double ranges[4];
    find_range(points, count, 0, ranges);
    find_range(points, count, 1, ranges + 2);
    json_put(&plots->root, "points", list);
    json_put(&plots->root, "ranges", json_reals(ranges, COUNT_OF(ranges)));
    if (plots->model->depth > 1)
        json_put(&plots->root, "regions", regions(plots, ranges));
}

json_t *plots_join(struct plots *plots, json_t *metrics) {
    if (!plots->model)
        return metrics;
    if (plots->points.size)
        put_plane(plots, json_object_get(metrics, "classes"));
    json_put(&metrics, "plots", plots->points.failed ? NULL : json_incref(plots->root));
    return metrics;
}

void plots_free(struct plots *plots) {
    json_decref(plots->root);
    buffer_free(&plots->points);
}
