#include "separability/points.h"

#include "base/sort.h"

#include <math.h>

enum { LANES = 4, SAMPLE_ROWS = 255 };

static size_t entry_count(const struct points *points) {
    return points->entries.size / sizeof(struct point_entry);
}

bool points_add_entry(struct points *points, uint32_t slot, double value) {
    size_t place = keymap_add(&points->slots, slot);
    struct point_entry entry = {points->columns + place, value};
    buffer_add(&points->entries, &entry, sizeof entry);
    return place != NONE && !points->entries.failed;
}

bool points_end_row(struct points *points, size_t number, double sign, const double *dense) {
    size_t start = points->count ? point_at(points, points->count - 1)->end : 0;
    struct point point = {number, start, entry_count(points), sign};
    buffer_add(&points->rows, &point, sizeof point);
    buffer_add(&points->dense, dense, points->columns * sizeof *dense);
    points->count++;
    return !points->rows.failed && !points->dense.failed;
}

bool points_copy_row(struct points *points, const struct points *source, size_t row) {
    const struct point *point = point_at(source, row);
    const struct point_entry *entries = point_entries(source);
    for (size_t i = point->start; i < point->end; i++)
        if (!points_add_entry(points, (uint32_t)entries[i].feature, entries[i].value))
            return false;
    return points_end_row(points, point->number, point->sign, point_dense(source, row));
}

/* The median and the upper quartile of the distances from it, which an outlier cannot drag away as
 * it does a mean and a deviation. `reach` is the largest distance of any row from the first. */
static double centre_column(struct points *points, size_t column, double reach) {
    double sample[SAMPLE_ROWS];
    const size_t count = MIN(points->count, SAMPLE_ROWS);
    for (size_t i = 0; i < count; i++)
        sample[i] = point_dense(points, i * points->count / count)[column];
    qsort(sample, count, sizeof *sample, doubles_ascending);
    points->shift[column] = points->with_bias ? sample[(count - 1) / 2] : 0;
    for (size_t i = 0; i < count; i++)
        sample[i] = fabs(sample[i] - points->shift[column]);
    qsort(sample, count, sizeof *sample, doubles_ascending);
    double spread = sample[count * 3 / 4];
    return spread > 0 ? fmax(spread, reach * 1e-6) : reach;
}

bool points_finish(struct points *points) {
    const size_t features = points_features(points);
    if (!NEW(points->shift, features) || !NEW(points->scale, features))
        return false;
    double *sizes = points->scale;
    const double *first = point_dense(points, 0);
    for (size_t row = 0; row < points->count; row++)
        for (size_t j = 0; j < points->columns; j++) {
            double size = fabs(point_dense(points, row)[j] - (points->with_bias ? first[j] : 0));
            sizes[j] = MAX(sizes[j], size);
        }
    for (size_t j = 0; j < points->columns; j++)
        sizes[j] = centre_column(points, j, sizes[j]);
    for (size_t i = 0; i < entry_count(points); i++) {
        struct point_entry entry = point_entries(points)[i];
        sizes[entry.feature] = fmax(sizes[entry.feature], fabs(entry.value));
    }
    /* A power of two scales without rounding. */
    for (size_t j = 0; j < features; j++)
        points->scale[j] = isnormal(sizes[j]) ? ldexp(1, -ilogb(sizes[j])) : 1;
    return true;
}

void points_free(struct points *points) {
    buffer_free(&points->rows);
    buffer_free(&points->dense);
    buffer_free(&points->entries);
    keymap_free(&points->slots);
    free(points->shift);
    free(points->scale);
}

double point_dot(const struct points *points, size_t row, const double *vector) {
    const struct point *point = point_at(points, row);
    const struct point_entry *entries = point_entries(points);
    const double *x = point_dense(points, row), *shift = points->shift, *scale = points->scale;
    double lanes[LANES] = {}, sum = points->with_bias ? vector[points_features(points)] : 0;
    size_t j = 0;
    for (; j + LANES <= points->columns; j += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += (x[j + lane] - shift[j + lane]) * scale[j + lane] * vector[j + lane];
    for (; j < points->columns; j++)
        sum += (x[j] - shift[j]) * scale[j] * vector[j];
    for (size_t i = point->start; i < point->end; i++)
        sum += entries[i].value * scale[entries[i].feature] * vector[entries[i].feature];
    return point->sign * (sum + (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]));
}

void point_add(const struct points *points, size_t row, double step, double *vector) {
    const struct point *point = point_at(points, row);
    const struct point_entry *entries = point_entries(points);
    const double *x = point_dense(points, row);
    step *= point->sign;
    for (size_t j = 0; j < points->columns; j++)
        vector[j] += (x[j] - points->shift[j]) * points->scale[j] * step;
    for (size_t i = point->start; i < point->end; i++)
        vector[entries[i].feature] += entries[i].value * points->scale[entries[i].feature] * step;
    if (points->with_bias)
        vector[points_features(points)] += step;
}

double point_length(const struct points *points, size_t row) {
    const struct point *point = point_at(points, row);
    const struct point_entry *entries = point_entries(points);
    double squares = points->with_bias;
    for (size_t j = 0; j < points->columns; j++) {
        double z = (point_dense(points, row)[j] - points->shift[j]) * points->scale[j];
        squares += z * z;
    }
    for (size_t i = point->start; i < point->end; i++) {
        double z = entries[i].value * points->scale[entries[i].feature];
        squares += z * z;
    }
    return sqrt(squares);
}

void point_spread(const struct points *points, size_t row, double *vector) {
    const struct point *point = point_at(points, row);
    const size_t features = points_features(points);
    for (size_t j = 0; j < features; j++)
        vector[j] = j < points->columns ? point_dense(points, row)[j] : 0;
    for (size_t i = point->start; i < point->end; i++)
        vector[point_entries(points)[i].feature] += point_entries(points)[i].value;
    vector[features] = points->with_bias;
}
