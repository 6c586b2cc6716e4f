#include "learn/gradient.h"

static bool make_room(struct row_errors *found, const struct layer *layer, size_t rows,
                      size_t real_size) {
    row_errors_free(found);
    const size_t spare = MOST_LANES;
    found->errors.values = allocate(rows * layer->stride + spare, real_size);
    found->losses = allocate(rows + layer->stride + spare, real_size);
    if (found->errors.values && found->losses && NEW(found->scores, rows * layer->outputs + spare))
        found->room = rows;
    return found->room;
}

bool row_errors_find(struct row_errors *found, const struct objective *objective,
                     const struct layer *layer, const struct labelled_batch *batch, size_t first,
                     size_t count) {
    const struct simd *simd = objective->simd;
    if (count > found->room && !make_room(found, layer, count, simd->real_size))
        return false;
    struct tile part = *batch->tile;
    part.rows = count;
    if (part.width)
        part.dense = (char *)part.dense + first * part.width * simd->real_size;
    if (part.starts)
        part.starts += first;
    if (count == 1)
        simd->score(layer, batch->tile, first, found->scores);
    else
        simd->score_tile(layer, &part, found->scores);
    found->errors.rows = count;
    found->errors.width = layer->stride;
    objective->loss->errors(objective, batch, first, found->scores, &found->errors, found->losses);
    return true;
}

void row_errors_free(struct row_errors *found) {
    free(found->errors.values);
    free(found->losses);
    free(found->scores);
    *found = (struct row_errors){};
}

void gradient_add_dense(const struct layer *gradient, const struct objective *objective,
                        const struct tile *tile, size_t first, const struct units *errors) {
    const size_t real_size = objective->simd->real_size, width = gradient->width;
    if (width)
        objective->simd->add_outer_products(
            &(struct units){gradient->weights, gradient->outputs, width}, width, errors,
            &(struct units){(char *)tile->dense + first * width * real_size, errors->rows, width});
    for (size_t k = 0; objective->bias && k < gradient->outputs; k++)
        gradient->bias[k] = add_reals(gradient->bias[k], (char *)errors->values + k * real_size,
                                      real_size, errors->rows, errors->width);
}
